"""From held-out predictions to metrics with their uncertainty, pooled and within groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from gs_core.domain.rounding import is_constant
from gs_core.methods.mixed.intervals import NORMAL_REACH, student_reach
from gs_core.methods.validation.metrics import ERROR_METRICS, METRICS, correlation, measure

POOLED, WITHIN_FAMILY, WITHIN_ENVIRONMENT = "pooled", "within-family", "within-environment"
# Within the ranked families that are trained on, where others are not.
TRAINED_FAMILIES = "trained-families"
GROUPED_BY = {WITHIN_FAMILY: "family", WITHIN_ENVIRONMENT: "environment"}
MIN_FAMILY_LINES = 5
# With fewer families than this, their spread says too little, and lines are resampled instead.
MIN_FAMILIES_FOR_SPREAD = 5
RESAMPLES = 200
SMALL_FAMILY, SAME_FOLD = 20, "r_same_fold"
Measure = Callable[[np.ndarray, np.ndarray], dict[str, float]]


@dataclass(frozen=True)
class Group:
    """Lines × repeats. `ranks` is false where no fold told any two of these lines apart."""

    observed: np.ndarray
    predicted: np.ndarray
    ranks: bool

    def scores(self, measured: Measure, repeat: int, lines: np.ndarray | slice = slice(None)) -> list[float]:
        scores = measured(self.observed[lines], self.predicted[lines, repeat])
        return [value if self.ranks or name in ERROR_METRICS else np.nan for name, value in scores.items()]

    def mean_scores(self, measured: Measure) -> np.ndarray:
        return _mean([self.scores(measured, repeat) for repeat in range(self.predicted.shape[1])])


def group_of(rows: pd.DataFrame) -> Group:
    """In order of line and environment. There is one for each family and model, so pandas's pivot would be slow."""
    line, place, repeat, fold = (
        pd.factorize(rows[name], sort=True)[0] for name in ("line", "environment", "repeat", "fold")
    )
    _, first, cell = np.unique(line * (place.max() + 1) + place, return_index=True, return_inverse=True)
    own, predicted = rows["predicted"].to_numpy(), np.full((len(first), repeat.max() + 1), np.nan)
    predicted[cell, repeat] = own + rows["offset"].to_numpy()
    fit = repeat * (fold.max() + 1) + fold
    folds = [own[fit == at] for at in np.flatnonzero(np.bincount(fit) > 1)]
    return Group(rows["observed"].to_numpy()[first], predicted, not folds or not all(map(is_constant, folds)))


def _mean(scores: list) -> np.ndarray:
    return pd.DataFrame(scores).mean().to_numpy()


def score(rows: pd.DataFrame, scope: str, *, lower_is_better: bool, k: int | None) -> pd.DataFrame:
    """metric, value, se, low, high (95%) and n, for one model and trait. An undefined metric has no row.

    `rows` has repeat, fold, line, environment, family, observed, predicted and offset. Each repeat is scored over all
    its folds together, and repeats are averaged. `n` counts what was predicted, or the groups within groups.
    """
    measured = partial(measure, lower_is_better=lower_is_better, k=k)
    if scope == WITHIN_ENVIRONMENT:
        rows = rows.assign(offset=rows.groupby(["repeat", "environment"])["offset"].transform("mean"))
    parts = [rows] if scope == POOLED else groups_in(rows, scope)
    if not parts:
        return pd.DataFrame(columns=["metric", "value", "se", "low", "high", "n"])
    groups = [group_of(part) for part in parts]
    by_group = pd.DataFrame([group.mean_scores(measured) for group in groups], columns=list(METRICS))
    if len(groups) >= MIN_FAMILIES_FOR_SPREAD:
        se, reach = by_group.sem(), student_reach(np.maximum(by_group.count() - 1, 1))
    else:
        se, reach = _resampled_se(groups, measured), np.array(NORMAL_REACH)
    value = by_group.mean()
    table = pd.DataFrame({"value": value, "se": se, "low": value - reach * se, "high": value + reach * se})
    table["n"] = len(groups[0].observed) if scope == POOLED else by_group.count()
    if scope == WITHIN_FAMILY and has_small_families(rows):
        table.loc[SAME_FOLD] = _same_fold_r(rows)
    return table.dropna(subset="value").astype({"n": int}).rename_axis("metric").reset_index()


def has_small_families(rows: pd.DataFrame) -> bool:
    """Holding out a good line lowers what its siblings predict for it. In small families that drags r down."""
    sizes = [family["line"].nunique() for family in groups_in(rows, WITHIN_FAMILY)]
    return bool(sizes) and bool(np.median(sizes) < SMALL_FAMILY)


def _same_fold_r(rows: pd.DataFrame) -> list[float]:
    """The correlation among siblings held out together, which one fit predicted and that drag cannot reach."""
    rows = rows[rows["family"] != ""]
    cells = rows.groupby(["repeat", "fold", "family"])[["observed", "predicted"]]
    deviations = (rows[["observed", "predicted"]] - cells.transform("mean")).to_numpy().T
    n_free = (len(rows) - cells.ngroups) / rows["repeat"].nunique()
    if n_free < MIN_FAMILY_LINES or np.ptp(deviations[1]) <= 1e-10 * rows["predicted"].abs().max():
        return [np.nan] * 5
    r = measure(*deviations)["r"]
    se = (1 - r**2) / np.sqrt(n_free - 1)
    reach = se * student_reach(n_free - 1)
    return [r, se, r - reach, r + reach, rows["family"].nunique()]


def groups_in(rows: pd.DataFrame, scope: str) -> list[pd.DataFrame]:
    groups = rows[rows[GROUPED_BY[scope]] != ""].groupby(GROUPED_BY[scope])
    return [group for _, group in groups if group["line"].nunique() >= MIN_FAMILY_LINES]


def _resampled_se(groups: list[Group], measured: Measure) -> pd.Series:
    """A bootstrap of the lines in each group, which takes the repeats in turn."""
    generator = np.random.default_rng(0)
    draws = []
    for draw in range(RESAMPLES):
        scores = []
        for group in groups:
            n_lines, n_repeats = group.predicted.shape
            scores.append(group.scores(measured, draw % n_repeats, generator.integers(n_lines, size=(n_lines,))))
        draws.append(scores[0] if len(scores) == 1 else _mean(scores))
    return pd.DataFrame(draws, columns=list(METRICS)).std()


def fold_correlations(rows: pd.DataFrame, within: str) -> pd.DataFrame:
    """repeat, fold, scope and r, for one model and trait: what lets models be compared on equal folds."""
    found = []
    rows = rows.assign(predicted=rows["predicted"] + rows["offset"])
    for (repeat, fold), tested in rows.groupby(["repeat", "fold"], sort=False):
        observed, predicted, lines = (tested[name].to_numpy() for name in ("observed", "predicted", "line"))
        groups = tested.groupby(GROUPED_BY[within]).indices
        large = [at for name, at in groups.items() if name != "" and len(set(lines[at])) >= MIN_FAMILY_LINES]
        for scope, parts in ((POOLED, [np.arange(len(tested))]), (within, large)):
            pairs = [(observed[at], predicted[at]) for at in parts if len(at) > 2]
            r = [correlation(*pair) for pair in pairs if not any(map(is_constant, pair))]
            found.append((repeat, fold, scope, pd.Series(r, dtype=float).mean()))
    return pd.DataFrame(found, columns=["repeat", "fold", "scope", "r"]).dropna()
