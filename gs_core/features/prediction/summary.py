"""The numbers and sentences of a prediction run, which are written as `summary.json`."""

from dataclasses import dataclass

from gs_core.domain.messages import Message
from gs_core.domain.traits import Target
from gs_core.features.common.result import Summary
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.catalogue.settings import Settings


@dataclass(frozen=True, kw_only=True)
class AttentionAgreement:
    """How far the networks of an ensemble, each trained from another seed, agree on an attention map.

    Of the `members`, `flat` have no peak, and `same_peak` peak within one window of the mean map's peak.
    `r` is the mean correlation between the maps that have a peak, or None if fewer than two have one.
    """

    r: float | None
    same_peak: int
    members: int
    flat: int


@dataclass(frozen=True, kw_only=True)
class FitSummary:
    """One model, fitted to all the records of one trait. Genetic values are deviations from `mean`.

    The fields that are None by default are those that only some models report, in `FitReport.details`.
    """

    model: str
    trait: str
    settings: Settings
    mean: float
    variances: dict[str, float]
    notes: tuple[Message, ...]
    non_additive: bool

    # Mixed models.
    converged: bool | None = None
    marker_variance: float | None = None
    fixed_effects: dict[str, float] | None = None
    lines_for_variances: int | None = None
    # Models of several traits. `traits` gives the order of the matrices' rows and columns.
    traits: list[str] | None = None
    genetic_covariances: list[list[float]] | None = None
    residual_covariances: list[list[float]] | None = None
    # Bayesian regressions.
    burn_in: int | None = None
    passes: int | None = None
    # Machine learning. `tuned` has the hyperparameters that were chosen, and `agreement` is by the map's axis.
    tuned: dict[str, int | float] | None = None
    device: str | None = None
    best_epochs: list[int] | None = None
    # A network's weight in its blend with the kernels.
    network_share: float | None = None
    agreement: dict[str, AttentionAgreement] | None = None
    # Ensembles: each member's weight, and a sentence on what was chosen.
    blend: dict[str, float] | None = None
    choice: Message | None = None
    # Models on tag SNPs or haplotypes.
    predictors: str | None = None
    n_predictors: int | None = None


@dataclass(frozen=True, kw_only=True)
class TraitSummary:
    """What one trait was trained on. `adjusted_for` describes the trials' model, or is None for plain records.

    A trait with an `optimum`, which is on the scale of the predictions, is ranked by its nearness to that.
    """

    trait: str
    lower_is_better: bool
    optimum: float | None = None
    training_lines: int
    records: int
    environments: int
    adjusted_for: Message | None

    @property
    def target(self) -> Target:
        """What is wanted of the trait."""
        return Target.of(lower_is_better=self.lower_is_better, optimum=self.optimum)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A model's gain in predictive ability over a baseline, with its 95% interval and a sentence on it."""

    gain: float | None
    low: float | None
    high: float | None
    verdict: Message


@dataclass(frozen=True, kw_only=True)
class WeatherComparison(Comparison):
    """A model's gain over the same model without weather. It `helped` if the interval lies above zero."""

    helped: bool


@dataclass(frozen=True, kw_only=True)
class PartsComparison:
    """The predictive ability within environments of a network's kernels alone, of the network alone, and of both."""

    kernels_alone: float
    net_alone: float
    both: float


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What the validation found for one model and trait.

    `verdict` is the `sentences` joined.
    `shortcut` compares the model with one that sees only how related the lines are.
    """

    model: str
    trait: str
    verdict: Message
    sentences: tuple[Message, ...]
    small_families: bool
    shortcut: Comparison | None = None
    weather: WeatherComparison | None = None
    parts: PartsComparison | None = None


@dataclass(frozen=True, kw_only=True)
class WeatherUse:
    """The windows of days in which weather was averaged, and which weather the held-out trials were given."""

    windows: tuple[str, ...]
    of_held_out_trials: Message


@dataclass(frozen=True, kw_only=True)
class LineCounts:
    """The numbers of lines that have genotypes, phenotypes and both."""

    genotyped: int
    phenotyped: int
    both: int


@dataclass(frozen=True, kw_only=True)
class PredictionSummary(Summary):
    """`spec` names the validation scheme that was used, where the user may have asked for `auto`.

    A run with a single fit repeats its `model`, `trait`, `mean` and `variances` here. `other_traits` says what was
    known of the held-out lines' other traits. `markers` counts the markers by what the filters did with them.
    `imputation` says how sparse panels were imputed before those filters, if they were.
    """

    spec: PredictionSpec
    model: str | None = None
    trait: str | None = None
    mean: float | None = None
    variances: dict[str, float] | None = None
    fits: tuple[FitSummary, ...]
    traits: tuple[TraitSummary, ...]
    verdicts: tuple[Verdict, ...] | None = None
    other_traits: Message | None = None
    markers: dict[str, int] | None = None
    imputation: Message | None = None
    weather: WeatherUse | None = None
    lines: LineCounts
