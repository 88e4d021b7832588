"""The choices that a scan starts with, and those that follow from the rest of the project."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gs_core.domain.traits import Target
from gs_core.features.data import DataSpec
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.markers.tested import ScanFilter
from gs_core.features.prediction import Adjustment, PredictionSpec
from gs_core.methods.genetics.qc import MarkerRules


def propose_markers(
    data: DataSpec, traits: Sequence[str], earlier: MarkersSpec | None, training_draft: PredictionSpec | None
) -> MarkersSpec:
    """Propose the choices of the `earlier` scan, or else the defaults for the traits of the draft for training.

    Only those traits are kept that are among the data's `traits`. With no earlier choice, the first is proposed.
    """
    before = earlier or MarkersSpec(training_draft or PredictionSpec(data, (), ()))
    kept = [trait for trait in before.training.traits if trait in traits]
    proposed = kept if before.training.traits else traits[:1]
    training = PredictionSpec(data, tuple(proposed), (), before.training.lower_is_better, optima=before.training.optima)
    return replace(before, training=training, with_blocks=True, tested=scan_filter(data, before.tested.fewest_carriers))


def scan_training(
    data: DataSpec, targets: Mapping[str, Target], adjustments: Mapping[str, Adjustment]
) -> PredictionSpec:
    """Return the `training` of a scan of the traits in `targets`, with those `adjustments` that are for them."""
    used = {trait: adjustment for trait, adjustment in adjustments.items() if trait in targets}
    return PredictionSpec(data, tuple(targets), (), adjustments=used).with_targets(targets)


def scan_filter(data: DataSpec, fewest_carriers: int) -> ScanFilter:
    """Test the markers with enough carriers. The data's limit on allele frequency also holds if the user raised it."""
    return ScanFilter(fewest_carriers, by_frequency=data.markers.min_maf > MarkerRules.min_maf)
