"""What a user may choose to train on these data: traits, families, models, adjustments and devices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gs_core.domain.context import Device
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data import Dataset
from gs_core.features.prediction.lines import families_of_candidates, line_table
from gs_core.features.prediction.spec import ModelChoice
from gs_core.methods.catalogue import ENTRIES, GROUPS, find_model, recommended
from gs_core.methods.catalogue.entry import SEVERAL_TRAITS, Entry
from gs_core.methods.catalogue.settings import Settings
from gs_core.methods.devices.finding import CUDA_COMMAND, available_devices, cpu_info, has_idle_card, may_have_card
from gs_core.methods.devices.libraries import lack_of
from gs_core.methods.models.classes import has_classes
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.transformation import proposed_transformation


@dataclass(frozen=True, eq=False)
class ModelOffer:
    """The models whose needs the data meet: the `recommended` ones, and the `others` by the title of their group.

    The numbers of lines, markers and records are those of the first trait.
    """

    recommended: list[Entry]
    others: dict[str, list[Entry]]
    n_lines: int
    n_markers: int
    n_records: int

    def seconds(self, entry: Entry, settings: Settings) -> float:
        """Estimate the time of one fit of a model."""
        return entry.seconds(self.n_lines, self.n_markers, self.n_records, settings)


@dataclass(frozen=True)
class DeviceOffer:
    """The `names` of the devices to choose from, the default first, and `advice` if a card cannot be used yet."""

    names: dict[Device, str]
    advice: Message | None


def proposed_traits(dataset: Dataset, earlier: Sequence[str]) -> list[str]:
    """Propose the traits chosen earlier that these data still have. The first trait never stands in for one of them."""
    traits = list(dataset.phenotypes.traits)
    return [trait for trait in earlier if trait in traits] if earlier else traits[:1]


def candidate_families(dataset: Dataset) -> list[str]:
    """List the families to choose from for training and ranking. "" stands for the candidates that have none."""
    return sorted(set(families_of_candidates(line_table(dataset))), key=natural_order)


def model_offer(dataset: Dataset, traits: Sequence[str]) -> ModelOffer:
    """Find the models that can be fitted to these traits, but for those whose library is known to be lacking."""
    records = dataset.phenotypes.records_of(traits[0]) if traits else dataset.phenotypes.records
    needs_met = set(dataset.offers)
    if len(traits) > 1:
        needs_met.add("traits")
    if has_classes(records):
        needs_met.add("classes")
    leading = list(recommended(needs_met))
    usable = [entry for entry in ENTRIES if set(entry.needs) <= needs_met and entry not in leading]
    usable = [entry for entry in usable if not entry.known_lack()]
    groups = {title: [entry for entry in entries if entry in usable] for title, entries in GROUPS.items()}
    return ModelOffer(
        recommended=leading,
        others={title: entries for title, entries in groups.items() if entries},
        n_lines=records["line"].nunique(),
        n_markers=len(dataset.genotypes.markers) if dataset.genotypes else 0,
        n_records=len(records),
    )


def helper_offer(dataset: Dataset, traits: Sequence[str], models: Sequence[ModelChoice]) -> list[str] | None:
    """List the traits that could help to predict these. None if no chosen model uses several traits."""
    if not any(SEVERAL_TRAITS in find_model(choice.name).abilities for choice in models):
        return None
    return [trait for trait in dataset.phenotypes.traits if trait not in traits]


def offers_transformation(phenotypes: Phenotypes, trait: str) -> bool:
    """Whether a trait's plain records look like a skewed count, for which a transformation is worth offering."""
    records = phenotypes.records_of(trait)
    return proposed_transformation(records["value"], records["environment"]) != "none"


def training_adjustments(
    traits: Sequence[str], chosen: Mapping[str, Adjustment], screening: Adjustment
) -> dict[str, Adjustment]:
    """Give each trait its `chosen` adjustment, or the default one, and also keep the records that `screening` keeps."""
    adjustments = {}
    for trait in traits:
        adjustment = chosen.get(trait, Adjustment())
        kept = tuple(dict.fromkeys([*adjustment.kept, *screening.kept]))
        adjustments[trait] = replace(adjustment, kept=kept, screened=adjustment.screened and screening.screened)
    return adjustments


def device_offer() -> DeviceOffer:
    """Look for this computer's devices. If it may have a card, that is slow the first time, since it imports torch."""
    devices = available_devices() if may_have_card() else [cpu_info()]
    advice = Message("device.idle_card", command=CUDA_COMMAND) if has_idle_card(devices) else None
    if advice:
        advice = lack_of("torch", Message("library.card")) or advice
    names: dict[Device, str] = {"auto": "Automatic"}
    names |= {device.kind: device.name for device in devices}
    return DeviceOffer(names, advice)
