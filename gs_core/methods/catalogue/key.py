"""The identity of a model within a run, and the label that stands for it in tables."""

from dataclasses import dataclass, field, replace

from gs_core.domain.messages import Message
from gs_core.methods.catalogue.entry import Entry
from gs_core.methods.catalogue.listing import CATALOGUE, entry_of
from gs_core.methods.catalogue.settings import Settings
from gs_core.methods.composite.predictors import PREDICTORS, PredictorKind
from gs_core.methods.models.choices import Part

_BEFORE_PREDICTORS = "+"
_NO_WEATHER = "-no-weather"
_PART_ALONE: dict[Part, str] = {"kernels": "-kernels-alone", "net": "-net-alone"}


@dataclass(frozen=True)
class ModelKey:
    """A model of the catalogue or a baseline, by `name`, or one of the variants that a validation compares it with.

    A variant is fitted on other `predictors` than the run's, or without `weather`, or is one `part` of a network with
    kernels. A run fits a model with one set of `settings`, so they take no part in comparisons or in the label.
    """

    name: str
    settings: Settings = field(default_factory=dict, compare=False)
    predictors: PredictorKind | None = None
    weather: bool = True
    part: Part | None = None

    @classmethod
    def from_label(cls, label: str) -> "ModelKey":
        """Read a label from a table's column `model` or from a summary. The key has no settings."""
        for part, suffix in _PART_ALONE.items():
            if label.endswith(suffix):
                return cls.from_label(label.removesuffix(suffix)).alone(part)
        rest = label.removesuffix(_NO_WEATHER)
        weather = rest == label
        for kind in PREDICTORS:
            if rest.endswith(_BEFORE_PREDICTORS + kind):
                return cls(rest.removesuffix(_BEFORE_PREDICTORS + kind), predictors=kind, weather=weather)
        return cls(rest, weather=weather)

    @property
    def label(self) -> str:
        """The text in a table's column `model`, such as `gblup`, `gblup+tags` or `reaction-norm-no-weather`."""
        label = self.name
        if self.predictors is not None:
            label += _BEFORE_PREDICTORS + self.predictors
        if not self.weather:
            label += _NO_WEATHER
        if self.part is not None:
            label += _PART_ALONE[self.part]
        return label

    @property
    def name_message(self) -> Message:
        """The name that a user reads, such as "GBLUP, on tag SNPs", in the form that can be stored."""
        name = Message("model_name.title", title=self.entry.title)
        if self.predictors is not None:
            name = Message("model_name.on_predictors", model=name, predictors=PREDICTORS[self.predictors])
        if not self.weather:
            name = Message("model_name.no_weather", model=name)
        if self.part == "kernels":
            name = Message("model_name.kernels_alone", model=name)
        elif self.part == "net":
            name = Message("model_name.net_alone", model=name)
        return name

    @property
    def title(self) -> str:
        """That name in the reader's language."""
        return self.name_message.worded("page")

    @property
    def entry(self) -> Entry:
        """What the catalogue says of the model. A variant shares its model's entry."""
        return entry_of(self.name)

    @property
    def can_be_chosen(self) -> bool:
        """Whether a user can choose it: it is neither a variant nor a model that serves only as a baseline."""
        return self.name in CATALOGUE and self.predictors is None and self.weather and self.part is None

    def on(self, predictors: PredictorKind | None) -> "ModelKey":
        """The same model on these predictors or, given None, on the run's."""
        return replace(self, predictors=predictors)

    def alone(self, part: Part) -> "ModelKey":
        """The kernels or the network of the same model, without the other."""
        return replace(self, part=part)

    def with_weather(self) -> "ModelKey":
        """The same model, given the weather."""
        return replace(self, weather=True)

    def without_weather(self) -> "ModelKey":
        """The same model, with the weather withheld."""
        return replace(self, weather=False)


def title_of(label: str) -> str:
    """Give the title, in the reader's language, of the model that a label in a table or a summary stands for."""
    return ModelKey.from_label(label).title
