"""All that a user chooses before the next lines to phenotype are picked."""

from dataclasses import dataclass, field

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.features.data import DataSpec, StatedStatus
from gs_core.features.prediction import DEFAULT_MODELS, PredictionSpec

MAX_SIZE = 1000
DEFAULT_HERITABILITY = 0.5
MIN_HERITABILITY = 0.01
MAX_HERITABILITY = 0.99


@dataclass(frozen=True)
class TrainingSetSpec:
    """How many lines to phenotype, and among which.

    Lines with records of `trait` are in the training set already; without a trait, none is. The other lines of
    `families` that still exist, by the trials and the stated `statuses`, are the candidates.

    `heritability` is the narrow-sense heritability of a line's mean, old or new. If it is None, the default model
    estimates it from the records of `trait`.
    """

    data: DataSpec
    size: int = 50
    trait: str | None = None
    families: tuple[str, ...] | None = None
    heritability: float | None = None
    seed: int = 0
    version: int = 1
    statuses: dict[str, StatedStatus] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 2 <= self.size <= MAX_SIZE:
            raise InputError(Message("training_set.bad_size", most=MAX_SIZE))
        if self.heritability is not None and not MIN_HERITABILITY <= self.heritability <= MAX_HERITABILITY:
            raise InputError(Message("training_set.bad_heritability"))

    @property
    def training(self) -> PredictionSpec | None:
        """The fit that estimates the heritability, or None if it is stated or there is no trait."""
        if self.heritability is not None or not self.trait:
            return None
        return PredictionSpec(self.data, (self.trait,), DEFAULT_MODELS, seed=self.seed)

    @property
    def title(self) -> str:
        """The name of the job in lists of runs."""
        if self.trait:
            return tr("The next {size:,} lines to phenotype for {trait}", size=self.size, trait=self.trait)
        return tr("The next {size:,} lines to phenotype", size=self.size)
