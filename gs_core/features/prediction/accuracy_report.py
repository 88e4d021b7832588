"""Chooses which of a validation's figures are shown for a fit, and under which titles."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.messages import Message, phrase
from gs_core.features.prediction.fit_result import FitResult
from gs_core.features.prediction.result import rows_where
from gs_core.methods.catalogue import MAIN_EFFECT
from gs_core.methods.models.family_mean import FAMILY_MEAN
from gs_core.methods.validation.classifying import CLASS_METRICS
from gs_core.methods.validation.hybrid_splits import PARENTS_TESTED
from gs_core.methods.validation.metrics import METRICS
from gs_core.methods.validation.replay import CHECKS, GENOTYPED, TRIAL_MEAN
from gs_core.methods.validation.scoring import (
    MIN_FAMILY_LINES,
    POOLED,
    SAME_FOLD,
    TRAINED_FAMILIES,
    WITHIN_ENVIRONMENT,
    WITHIN_FAMILY,
)
from gs_core.methods.validation.verdict import REPLAYED

# The sets of lines within which predictions are compared, the most telling first.
SCOPE_TITLES = {
    WITHIN_ENVIRONMENT: phrase("Within environments"),
    WITHIN_FAMILY: phrase("Within families"),
    POOLED: phrase("Pooled"),
    PARENTS_TESTED[2]: phrase("Two parents tested"),
    PARENTS_TESTED[1]: phrase("One parent tested"),
    PARENTS_TESTED[0]: phrase("No parent tested"),
}
HYBRID_TITLES = {
    PARENTS_TESTED[2]: phrase("Predictive ability, two parents tested"),
    PARENTS_TESTED[1]: phrase("Predictive ability, one parent tested"),
    PARENTS_TESTED[0]: phrase("Predictive ability, no parent tested"),
}
REPLAY_GROUP_TITLES = REPLAYED | {
    group + GENOTYPED: Message("replay.genotyped_lines", lines=title) for group, title in REPLAYED.items()
}
MOST_HEADLINE_FIGURES = 3


@dataclass(frozen=True)
class HeadlineFigure:
    """A predictive ability with its 95% interval, whose ends are NaN if it has none. `title` is an English phrase."""

    title: str
    r: float
    low: float
    high: float


@dataclass(frozen=True)
class Headline:
    """The figures that stand above a ranking, and a `caution` to read with them.

    With `by_parents_tested`, there is one figure for each number of a hybrid's parents that were tested.
    """

    figures: tuple[HeadlineFigure, ...]
    by_parents_tested: bool
    caution: Message | None


@dataclass(frozen=True, eq=False)
class ReplayReport:
    """One trait's `rows` of a replay, by group of lines, with each group's title in the column `lines`.

    `reference` names what the lead of the best tenth is measured from: the checks, or else the trial mean.
    """

    rows: pd.DataFrame
    reference: str

    @property
    def has_checks(self) -> bool:
        """Whether every lead is measured from checks."""
        return self.reference == CHECKS


def headline(fit: FitResult) -> Headline:
    """Choose the predictive abilities that say most about a validated fit, with the baselines to judge them by."""
    model = fit.model
    r = _predictive_abilities(fit)
    by_environment = WITHIN_ENVIRONMENT in r.index.get_level_values("scope")
    parent_scopes = [scope for scope in reversed(PARENTS_TESTED) if (model, scope) in r.index]
    by_parents_tested = len(parent_scopes) > 1 and not by_environment
    if by_environment:
        titles = {
            (model, WITHIN_ENVIRONMENT): phrase("Predictive ability within environments"),
            (fit.key.alone("kernels").label, WITHIN_ENVIRONMENT): phrase("Its kernels alone"),
            (fit.key.alone("net").label, WITHIN_ENVIRONMENT): phrase("Its net alone"),
            (fit.key.without_weather().label, WITHIN_ENVIRONMENT): phrase("The same model without weather"),
            (MAIN_EFFECT, WITHIN_ENVIRONMENT): phrase("Main-effect GBLUP"),
        }
        if fit.verdict and fit.verdict.parts:
            titles[model, WITHIN_ENVIRONMENT] = phrase("Predictive ability within environments, net and kernels")
    elif by_parents_tested:
        titles = {(model, scope): HYBRID_TITLES[scope] for scope in parent_scopes}
    else:
        titles = {
            (model, WITHIN_FAMILY): phrase("Predictive ability within families"),
            (model, POOLED): phrase("Pooled over all lines"),
            (model, TRAINED_FAMILIES): phrase("Within the families trained on"),
            (FAMILY_MEAN, POOLED): phrase("Family mean alone, pooled"),
        }
    titles = {key: title for key, title in titles.items() if key in r.index}
    figures = [
        HeadlineFigure(title, r.at[key, "value"], r.at[key, "low"], r.at[key, "high"]) for key, title in titles.items()
    ]
    caution = None
    if (model, POOLED) in titles and (model, WITHIN_FAMILY) not in titles:
        caution = Message("verdict.no_family_to_score", fewest=MIN_FAMILY_LINES)
    if not by_environment:
        figures = figures[:MOST_HEADLINE_FIGURES]
    return Headline(tuple(figures), by_parents_tested, caution)


def _predictive_abilities(fit: FitResult) -> pd.DataFrame:
    """The trait's r by model and scope. Small families get that among siblings held out together, as in the verdict."""
    metrics = fit.trait_rows(fit.run.metrics)
    r = rows_where(metrics, metric="r").set_index(["model", "scope"])
    if fit.verdict and fit.verdict.small_families:
        r.update(rows_where(metrics, metric=SAME_FOLD).set_index(["model", "scope"])[["value", "low", "high"]])
    return r


def scopes_in(metrics: pd.DataFrame) -> list[str]:
    """List the scopes in which these metrics compare the models, the most telling first."""
    return [scope for scope in SCOPE_TITLES if scope in set(metrics["scope"])]


def metric_titles(metrics: pd.DataFrame) -> dict[str, str]:
    """Give the English titles of the metrics that every validation has, and then those of the others in this table."""
    optional = {SAME_FOLD: phrase("r, held out together")} | CLASS_METRICS
    return METRICS | {name: title for name, title in optional.items() if name in set(metrics["metric"])}


def predictions_in_scope(fit: FitResult, scope: str) -> pd.DataFrame:
    """Select a fit's held-out predictions: all of them or, in a scope of hybrids, those with so many parents tested."""
    rows = fit.rows(fit.run.predictions)
    if scope in PARENTS_TESTED:
        return rows[rows["parents_tested"] == PARENTS_TESTED.index(scope)]
    return rows


def replay_report(replay: pd.DataFrame) -> ReplayReport:
    """Arrange one trait's rows of the table `replay`, with the models side by side for each group of lines."""
    rows = pd.concat(replay[replay["lines"] == group] for group in REPLAY_GROUP_TITLES)
    reference = CHECKS if (rows["reference"] == CHECKS).all() else TRIAL_MEAN
    return ReplayReport(rows.assign(lines=rows["lines"].map(REPLAY_GROUP_TITLES)), reference)
