"""The result of training a selector of plants."""

from dataclasses import dataclass, fields, replace
from typing import Annotated

import pandas as pd

from gs_core.domain.messages import Message, phrase
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.families.selector_spec import MEASURED, SelectorSpec
from gs_core.methods.selection.plants.scores import ClassificationScores, verdict
from gs_core.methods.selection.plants.selector import METHODS, Method, Selector

SCORE_COLUMNS = [field.name for field in fields(ClassificationScores)]

ON_CLASSES = {"network": phrase("Neural network on classes"), "logistic": phrase("Logistic regression on classes")}


@dataclass(frozen=True)
class ScoredMethod:
    """One method on one version of the traits, with its scores on held-out plants."""

    version: str
    method: Method
    scores: ClassificationScores

    @property
    def title(self) -> str:
        """The method's name, as a phrase. A field list's choices store it."""
        return METHODS[self.method] if self.version == MEASURED else ON_CLASSES[self.method]

    @property
    def verdict(self) -> Message:
        """Whether the method can be trusted, in words."""
        return verdict(self.scores, self.title)


@dataclass(frozen=True, kw_only=True)
class SelectorSummary(Summary):
    """`selectors` has, for each version of the traits, the selector trained on all the `decided` plants.

    `scores_of_choice` are those of taking the method that errs least, free of the luck of being the best. A stored
    run may lack them.
    """

    spec: SelectorSpec
    selectors: dict[str, Selector]
    decided: int
    scores_of_choice: ClassificationScores | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectorResult(Result):
    """`metrics` and `predictions` are of held-out plants. `distributions` has the decided plants' measured traits."""

    summary: SelectorSummary
    metrics: Annotated[pd.DataFrame, Columns("version", "method", *SCORE_COLUMNS)]
    predictions: Annotated[pd.DataFrame, Columns("plant", "fold", "selected", "version", "method", "probability")]
    odds_ratios: Annotated[pd.DataFrame, Columns("input", "odds_ratio", "low", "high", "version")]
    distributions: Annotated[pd.DataFrame, Columns("trait", "value", "selected", "class")]

    @property
    def methods(self) -> list[ScoredMethod]:
        """The rows of `metrics`."""
        return [
            ScoredMethod(row["version"], row["method"], ClassificationScores.from_row(row))
            for _, row in self.metrics.iterrows()
        ]

    def odds_of(self, version: str) -> pd.DataFrame:
        """The odds ratios on one version of the traits, with the inputs named in the reader's language."""
        titles: dict[str, str] = {}
        for feature in self.summary.selectors[version].features:
            titles.update(zip(feature.names, feature.titles, strict=True))
        odds = self.odds_ratios[self.odds_ratios["version"] == version]
        return odds.assign(input=odds["input"].replace(titles))

    @property
    def proposed(self) -> ScoredMethod:
        """The method that errs least, with the scores of that choice where the run has them."""
        best = min(self.methods, key=lambda method: method.scores.error_rate)
        return replace(best, scores=self.summary.scores_of_choice or best.scores)

    @property
    def offered(self) -> dict[str, ScoredMethod]:
        """By title, the methods that can pick plants, each with the scores by which to judge it."""
        return {method.title: method for method in (*self.methods, self.proposed)}

    def predictions_of(self, method: ScoredMethod) -> pd.DataFrame:
        """One method's held-out predictions."""
        rows = self.predictions
        return rows[(rows["version"] == method.version) & (rows["method"] == method.method)]
