"""All that a user chooses before a prediction run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from gs_core.domain.context import Device
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.domain.traits import Target
from gs_core.features.data import DataSpec, Facts, FileRef
from gs_core.methods.catalogue import ModelKey, find_model
from gs_core.methods.catalogue.entry import FIXED_MARKERS, SEVERAL_TRAITS
from gs_core.methods.catalogue.settings import Settings
from gs_core.methods.composite.predictors import PREDICTORS, Predictors
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.validation.splits import ENVIRONMENT_SCHEMES, Scheme

MAX_FOLDS = 1000
MAX_REPEATS = 100
# The draft with the records that the user has chosen to keep as typed when training.
KEPT_RECORDS = "kept records"


@dataclass(frozen=True)
class ModelChoice:
    """A model of the catalogue, by name, with any settings that differ from its defaults."""

    name: str
    settings: Settings = field(default_factory=dict)

    @property
    def key(self) -> ModelKey:
        """The model's identity in a run."""
        return ModelKey(self.name, self.settings)


@dataclass(frozen=True)
class Validation:
    """How accuracy is measured: who is held out, and which further checks are made.

    The scheme `auto` stands for the one that suits the data and the lines to rank. A file of `folds` takes the place
    of the scheme. `ndcg_k` is the top 10% unless given.

    With `past_weather`, a year is predicted from the mean weather of earlier years, and not from its own. With
    `helpers_known`, held-out lines keep their records of the helper traits. `curves` also fits fewer lines and markers.
    `all_predictors` also validates each model on tag SNPs and on haplotypes.

    `by_default` marks a scheme that `auto` chose. Where it holds out trials or years, it scores only the families to
    rank. It is chosen again once the trials are fitted, since some may prove unfit.
    """

    scheme: Scheme = "kfold"
    n_folds: int = 5
    repeats: int = 1
    folds: FileRef | None = None
    ndcg_k: int | None = None
    past_weather: bool = False
    helpers_known: bool = False
    curves: bool = False
    all_predictors: bool = False
    by_default: bool = False

    @property
    def by_environment(self) -> bool:
        """Whether the scheme predicts lines in particular environments, rather than their overall values."""
        return self.scheme in ENVIRONMENT_SCHEMES

    def __post_init__(self) -> None:
        if self.past_weather and self.scheme != "forward":
            raise InputError(Message("scheme.past_weather_needs_forward"))
        if self.helpers_known and self.scheme == "replay":
            raise InputError(Message("scheme.replay_knows_no_helpers"))
        if not 2 <= self.n_folds <= MAX_FOLDS:
            raise InputError(Message("scheme.bad_folds", most=MAX_FOLDS))
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(Message("scheme.bad_repeats", most=MAX_REPEATS))
        if self.ndcg_k is not None and self.ndcg_k < 1:
            raise InputError(Message("scheme.bad_ndcg_k"))


@dataclass(frozen=True)
class PredictionSpec:
    """The data, traits and models of a run, which ranks the lines if `rank` and is validated if it has a `validation`.

    Families of None mean all, and "" stands for the lines that have no family. `helpers` are traits that only serve
    the models of several traits. A trait in `optima` is ranked by its nearness to that value, in the files' unit.

    With `use_design`, plot data are first turned into each trial's BLUEs, by the trait's entry in `adjustments`.
    With or without a design, that entry says which records to keep as typed, and how to transform the trait.
    """

    data: DataSpec
    traits: tuple[str, ...]
    models: tuple[ModelChoice, ...]
    lower_is_better: tuple[str, ...] = ()
    train_families: tuple[str, ...] | None = None
    rank_families: tuple[str, ...] | None = None
    rank: bool = True
    validation: Validation | None = None
    seed: int = 0
    device: Device = "auto"
    use_design: bool = True
    adjustments: dict[str, Adjustment] = field(default_factory=dict)
    version: int = 1
    helpers: tuple[str, ...] = ()
    predictors: Predictors = field(default_factory=Predictors)
    fixed_markers: tuple[str, ...] = ()
    optima: dict[str, float] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        title = f"{', '.join(self.traits)}: {', '.join(model.key.title for model in self.models)}"
        if self.validation and self.validation.all_predictors:
            return tr("{title}, SNPs against haplotypes", title=title)
        if self.predictors.kind != "snps":
            return tr("{title}, on {predictors:term}", title=title, predictors=PREDICTORS[self.predictors.kind])
        return title

    def target(self, trait: str) -> Target:
        """Say what is wanted of one of the traits."""
        return Target.of(lower_is_better=trait in self.lower_is_better, optimum=self.optima.get(trait))

    def with_targets(self, targets: Mapping[str, Target]) -> "PredictionSpec":
        """Rank the traits by these targets, one for each. The spec stays equal if it has them already."""
        lower_is_better = tuple(trait for trait, target in targets.items() if target.lower_is_better)
        if set(lower_is_better) == set(self.lower_is_better) & set(targets):
            lower_is_better = self.lower_is_better
        optima = {trait: target.optimum for trait, target in targets.items() if target.optimum is not None}
        return replace(self, lower_is_better=lower_is_better, optima=optima)

    def with_traits_renamed(self, present_name: Callable[[str], str]) -> "PredictionSpec":
        """Call each trait by the name that it has in a later version of the data."""
        return replace(
            self,
            traits=tuple(dict.fromkeys(map(present_name, self.traits))),
            lower_is_better=tuple(map(present_name, self.lower_is_better)),
            helpers=tuple(dict.fromkeys(map(present_name, self.helpers))),
            adjustments={present_name(trait): adjustment for trait, adjustment in self.adjustments.items()},
            optima={present_name(trait): optimum for trait, optimum in self.optima.items()},
        )

    def in_present_names(self, facts: Facts) -> "PredictionSpec":
        """Call the traits and families by their names in the data to which the `facts` apply."""
        return replace(
            self.with_traits_renamed(facts.trait_name),
            train_families=facts.family_names(self.data, self.train_families),
            rank_families=facts.family_names(self.data, self.rank_families),
        )

    def with_one_model(self, model: ModelChoice) -> "PredictionSpec":
        """Make a copy for a single model, on all SNPs, without validation or the choices that it cannot use."""
        abilities = find_model(model.name).abilities
        return replace(
            self,
            models=(model,),
            validation=None,
            predictors=Predictors(),
            helpers=self.helpers if SEVERAL_TRAITS in abilities else (),
            fixed_markers=self.fixed_markers if FIXED_MARKERS in abilities else (),
        )
