"""A column of a shortlist, with all that is needed to work its values out again."""

from dataclasses import dataclass

from gs_core.domain.messages import tr
from gs_core.domain.traits import MORE, Target
from gs_core.features.prediction import PredictionSpec
from gs_core.features.scoring import ScoringSpec

# Ends the label of a trait with an optimum, where an index also uses that trait to predict the others.
AS_PREDICTOR = " (as a predictor)"


@dataclass(frozen=True)
class ListColumn:
    """One trait's values, over all environments or in one `environment`, from the first model of a `training`.

    `scoring` names the further candidates that the model scores. If it has a `refit`, the model is trained on the
    markers that those have. An optimum in `target` is on the fitted scale, for the mean over environments. With
    `follows_project`, the target gives way to the project's.

    `stands_in` marks a column that the list took from an analysis of trials or families, which gives no breeding
    values. Its training is then the default model's.
    """

    label: str
    trait: str
    training: PredictionSpec
    environment: str = ""
    scoring: ScoringSpec | None = None
    breeding_values: bool = False
    target: Target = MORE
    follows_project: bool = False
    stands_in: bool = False

    @property
    def model(self) -> str:
        """The name of the model that gives the values."""
        return self.training.models[0].name


def label_in_words(label: str) -> str:
    """Give a column's stored label as the reader sees it."""
    if label.endswith(AS_PREDICTOR):
        return tr("{trait} (as a predictor)", trait=label.removesuffix(AS_PREDICTOR))
    return label
