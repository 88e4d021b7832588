"""What a scan hands over to prediction: markers to fix, and haplotypes or tag SNPs to learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gs_core.domain.genotypes import Genotypes
from gs_core.features.data import Dataset
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.prediction import ModelChoice, PredictionSpec, Validation
from gs_core.methods.catalogue import ENTRIES, STANDARD, find_model
from gs_core.methods.catalogue.entry import FIXED_MARKERS
from gs_core.methods.composite.predictors import PREDICTORS, PredictorKind, Predictors
from gs_core.methods.genetics.qc import TOO_RARE, MarkerRules, marker_fates, marker_statistics


def comparison_spec(spec: MarkersSpec, trait: str) -> PredictionSpec:
    """Return the cross-validation that compares GBLUP on all SNPs, on tag SNPs and on the scan's haplotype blocks."""
    return replace(
        spec.training,
        traits=(trait,),
        models=(ModelChoice(STANDARD),),
        validation=Validation(n_folds=5, repeats=10, all_predictors=True),
        predictors=Predictors(blocks=spec.blocks),
    )


def is_too_rare_to_fix(genotypes: Genotypes, markers: Sequence[str], rules: MarkerRules) -> bool:
    """Whether quality control drops any of the markers as too rare, so that no model could fit it."""
    fates = marker_fates(marker_statistics(genotypes.at_markers(markers)), rules)
    return bool((fates == TOO_RARE).any())


def with_fixed_markers(
    draft: PredictionSpec | None, spec: MarkersSpec, trait: str, markers: Iterable[str]
) -> PredictionSpec:
    """Return the `draft` for training, or else the scan's training, with these markers as further fixed effects."""
    before = draft or replace(spec.training, validation=Validation())
    return replace(
        before,
        traits=(trait,),
        models=tuple(ModelChoice(entry.name) for entry in ENTRIES if FIXED_MARKERS in entry.abilities),
        fixed_markers=tuple(dict.fromkeys([*before.fixed_markers, *markers])),
        predictors=Predictors(),
    )


def takes_fixed_markers(dataset: Dataset, models: Iterable[ModelChoice]) -> bool:
    """Whether the data have markers, and any of the models can fit some as fixed effects."""
    if dataset.genotypes is None:
        return False
    return any(FIXED_MARKERS in find_model(model.name).abilities for model in models)


def predictor_kinds(dataset: Dataset) -> dict[PredictorKind, str]:
    """Return the titles of the predictors to choose among: none without a map, and haplotypes only for diploids."""
    if dataset.genotypes is None or dataset.marker_map is None:
        return {}
    is_diploid = dataset.genotypes.ploidy == 2
    return {kind: title for kind, title in PREDICTORS.items() if kind != "haplotypes" or is_diploid}
