"""All that a user chooses before crosses are predicted."""

import math
from dataclasses import dataclass, field, replace

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.domain.traits import Direction
from gs_core.features.crosses.list_column import ListColumn, label_in_words
from gs_core.features.data import DataSpec, StatedStatus
from gs_core.features.prediction import ModelChoice, PredictionSpec
from gs_core.methods.catalogue import DEFAULT, find_model
from gs_core.methods.catalogue.entry import BREEDING_VALUES, CHOOSES, MARKER_EFFECTS, NON_ADDITIVE
from gs_core.methods.genetics.linkage import MapRules
from gs_core.methods.selection.crosses.variance import Progeny

MAX_PARENTS = 500


def suits_crosses(model: ModelChoice) -> bool:
    """Whether the model itself gives breeding values and additive marker effects."""
    abilities = find_model(model.name).abilities
    if MARKER_EFFECTS not in abilities or CHOOSES in abilities:
        return False
    return BREEDING_VALUES in abilities or NON_ADDITIVE not in abilities


@dataclass(frozen=True)
class CrossesSpec:
    """The traits, parents and progeny of a prediction of crosses.

    `weights` say what one more unit of each trait is worth. For a single trait, only the sign counts. `directions`
    are those that the traits of an index had when their weights were set.

    `training` gives the data and how to learn from them. Its traits and directions give way to the weights, but its
    `optima` hold: the weight of such a trait is what one unit of distance from the optimum costs.

    With the `columns` of a shortlist, those give the values and the targets. The weights are then by their labels,
    and `training` is the first column's. `shortlist` is the ID of the list that the parents and columns follow, if
    any. `shortlist_state` is a key to the state of that list when they were last taken from it.

    Without named `parents`, the best `top` of the ranked lines that still exist are taken, or of `all_lines`.
    `statuses` are those that the user has stated. If `progeny` is None, it is doubled haploids for inbred parents, and
    otherwise a clonal F1.
    """

    training: PredictionSpec
    weights: dict[str, float]
    parents: tuple[str, ...] = ()
    top: int = 20
    progeny: Progeny | None = None
    selected_share: float = 0.1
    map: MapRules = field(default_factory=MapRules)
    rough_sd: bool = False
    version: int = 1
    all_lines: bool = False
    statuses: dict[str, StatedStatus] = field(default_factory=dict)
    directions: dict[str, Direction] = field(default_factory=dict)
    columns: tuple[ListColumn, ...] = ()
    shortlist: str = ""
    shortlist_state: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if not any(self.weights.values()) or not all(map(math.isfinite, self.weights.values())):
            raise InputError(Message("crosses.no_weight"))
        if not 2 <= self.n_parents <= MAX_PARENTS:
            raise InputError(Message("crosses.bad_parent_count", most=MAX_PARENTS))
        if not 0 < self.selected_share < 1:
            raise InputError(Message("crosses.bad_share"))

    @property
    def data(self) -> DataSpec:
        """The files to read, and how to read them."""
        return self.training.data

    @property
    def n_parents(self) -> int:
        """The number of parents that are named or asked for."""
        return len(set(self.parents)) or self.top

    @property
    def additive(self) -> PredictionSpec:
        """The training that is run: the first chosen model that suits crosses, or else the default model."""
        model = next(filter(suits_crosses, self.training.models), ModelChoice(DEFAULT))
        return replace(self.training.with_one_model(model), traits=tuple(self.weights), lower_is_better=())

    def with_parents(self, parents: tuple[str, ...]) -> "CrossesSpec":
        """Name the parents by hand. If those are other lines, the crosses no longer follow a shortlist."""
        if set(parents) == set(self.parents):
            return self
        return replace(self, parents=parents, shortlist="")

    def direction_of(self, trait: str) -> Direction | None:
        """Say what was wanted of one of the training's traits. None if only its weight in an index is known."""
        if trait in self.training.optima:
            return "optimum"
        if len(self.weights) > 1:
            return self.directions.get(trait)
        return "less" if self.weights[trait] < 0 else "more"

    @property
    def criterion(self) -> str:
        """What the crosses are ranked on: the name of the one trait, or "index"."""
        return tr("index") if len(self.weights) > 1 else next(iter(self.weights))

    @property
    def title(self) -> str:
        """The name of the job in lists of runs."""
        traits = [label_in_words(label) for label in self.weights]
        if self.parents:
            return tr("Crosses of {n_parents} lines for {traits:commas}", n_parents=self.n_parents, traits=traits)
        return tr("Crosses of the best {n_parents} lines for {traits:commas}", n_parents=self.n_parents, traits=traits)
