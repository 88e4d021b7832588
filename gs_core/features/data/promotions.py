"""Plants that were promoted to clones, as they are stored among a project's facts."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gs_core.features.data.files import FileRef
from gs_core.ingest.phenotypes.plants import PlantOptions


@dataclass(frozen=True)
class Series:
    """The breeder's way of numbering clones: a `prefix`, and a count from `first` with at least `width` digits."""

    prefix: str
    first: int = 1
    width: int = 4

    def number(self, count: int) -> str:
        """Write one number of the series, such as RB26-0007."""
        return f"{self.prefix}{count:0{self.width}}"


@dataclass(frozen=True)
class Clone:
    """A clone's number, and the mother plant from which it was cut. An unknown family or parent is "".

    `labels` say where the plant stood, and `key` is its key in the promotion's file of plants.
    """

    number: str
    family: str
    mother: str
    father: str
    labels: dict[str, str]
    key: str


@dataclass(frozen=True)
class Promotion:
    """Some plants became these `clones`, which were numbered one after another in the `series`.

    `source` names the records of the plants, and `scored` has the number of plants of each family in them. Where those
    records are a file of plants, the `file` and its `options` let the plants be found again after a correction.
    """

    series: Series
    clones: tuple[Clone, ...]
    source: str
    scored: dict[str, int]
    file: FileRef | None = None
    options: PlantOptions = field(default_factory=PlantOptions)


@dataclass(frozen=True)
class ClonesWithdrawn:
    """These clones were promoted by mistake. Their numbers stay taken, and their plants can be promoted again."""

    numbers: tuple[str, ...]
    reason: str


def withdrawn_numbers(facts: Iterable[object]) -> set[str]:
    """Gather the numbers that these facts withdraw."""
    return {number for fact in facts if isinstance(fact, ClonesWithdrawn) for number in fact.numbers}
