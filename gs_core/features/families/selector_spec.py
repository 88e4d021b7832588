"""What a selector of plants is to learn from, and what is proposed when the user has chosen nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message, tr_count
from gs_core.domain.plants import Plants
from gs_core.domain.spelling import spelled_alike
from gs_core.features.families.plant_file import PlantFile
from gs_core.methods.selection.plants.network import NetworkSettings

MEASURED = "measured"
CLASSED = "classes"


@dataclass(frozen=True)
class SelectorSpec:
    """The plants and traits from which to learn the breeder's decisions, and how to validate what is learned.

    `classes` asks for a second selector, in which each measured trait named gives way to a column of classes, or to its
    own thirds if that is "". With `train_replicates`, the other replicates validate; else `n_folds` folds do.
    """

    plants: PlantFile
    traits: tuple[str, ...]
    classes: dict[str, str] = field(default_factory=dict)
    train_replicates: tuple[str, ...] = ()
    n_folds: int = 5
    network: NetworkSettings = field(default_factory=NetworkSettings)
    seed: int = 0
    version: int = 1

    @property
    def title(self) -> str:
        """The name of the run in lists."""
        return tr_count(
            "Selector from {file}, on {count:,} trait",
            "Selector from {file}, on {count:,} traits",
            len(self.traits),
            file=self.plants.file.name,
        )

    @property
    def versions(self) -> dict[str, list[str]]:
        """The traits of the selector on measurements and, if one is asked for, of that on classes."""
        versions = {MEASURED: list(self.traits)}
        if self.classes:
            versions[CLASSED] = list(dict.fromkeys(self.classes.get(trait) or trait for trait in self.traits))
        return versions


def replicates_decided(plants: Plants) -> list[str]:
    """The replicates in which any plant has a decision."""
    decided = plants.replicates[plants.replicates.index.isin(plants.decisions.dropna().index)]
    return sorted(set(decided) - {""}, key=natural_order)


def can_validate_by_replicate(plants: Plants) -> bool:
    """Whether there are decisions in one replicate to train on, and in another to validate on."""
    return len(replicates_decided(plants)) > 1


def propose_replicates(plants: Plants, earlier: Sequence[str]) -> tuple[str, ...]:
    """The replicates to train on: those of the `earlier` that have decisions, or else the first that has."""
    decided = replicates_decided(plants)
    return tuple([name for name in earlier if name in decided] or decided[:1])


def lost_selector_notes(plants: Plants, earlier: SelectorSpec | None) -> list[Message]:
    """Name the traits that the last selector learned from, and that this file lacks."""
    chosen = earlier.traits if earlier else ()
    in_file = spelled_alike(chosen, plants.records.columns)
    return [Message("trait.now_absent", trait=trait) for trait in chosen if trait not in in_file]


def respelled_selector(spec: SelectorSpec, columns: Sequence[str]) -> SelectorSpec:
    """The same selector, with its traits spelled as in these columns. One that they lack keeps its name."""
    names = spelled_alike([*spec.traits, *spec.classes.values()], columns)
    traits = tuple(dict.fromkeys(names.get(trait, trait) for trait in spec.traits))
    classes = {names.get(trait, trait): names.get(column, column) for trait, column in spec.classes.items()}
    return replace(spec, traits=traits, classes=classes)


def propose_selector(entry: PlantFile, plants: Plants, earlier: SelectorSpec | None) -> SelectorSpec:
    """The last selector's choices as far as this file allows them, or else all traits and cross-validation."""
    known = list(plants.records)
    last = respelled_selector(earlier or SelectorSpec(entry, ()), known)
    traits = [trait for trait in last.traits if trait in known] or known
    classes = {}
    for trait, column in last.classes.items():
        if trait in traits and plants.is_measured(trait):
            classes[trait] = column if column in known and column not in traits else ""
    replicates: tuple[str, ...] = ()
    if last.train_replicates and can_validate_by_replicate(plants):
        replicates = propose_replicates(plants, last.train_replicates)
    return replace(last, plants=entry, traits=tuple(traits), classes=classes, train_replicates=replicates)
