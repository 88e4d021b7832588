"""From held-out predictions to metrics with their uncertainty, pooled and within groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from gs_core.domain.rounding import is_constant
from gs_core.methods.mixed.intervals import NORMAL_REACH, student_reach
from gs_core.methods.validation.metrics import ERROR_METRICS, METRICS, correlation, measure

POOLED = "pooled"
WITHIN_FAMILY = "within-family"
WITHIN_ENVIRONMENT = "within-environment"
# Within the ranked families that are trained on, where others are not.
TRAINED_FAMILIES = "trained-families"
GROUPED_BY = {WITHIN_FAMILY: "family", WITHIN_ENVIRONMENT: "environment"}
MIN_FAMILY_LINES = 5
# With fewer families than this, their spread says too little, and lines are resampled instead.
MIN_FAMILIES_FOR_SPREAD = 5
RESAMPLES = 200
SMALL_FAMILY = 20
SAME_FOLD = "r_same_fold"
Measure = Callable[[np.ndarray, np.ndarray], dict[str, float]]


@dataclass(frozen=True)
class Group:
    """The observed values of some lines, and their predictions as lines × repeats.

    `has_ranking` is false where no fold told any two of these lines apart.
    """

    observed: np.ndarray
    predicted: np.ndarray
    has_ranking: bool

    def scores(self, metrics_of: Measure, repeat: int, lines: np.ndarray | slice = slice(None)) -> list[float]:
        """Return the metrics of one repeat. Without a ranking, only the error metrics are defined."""
        scores = metrics_of(self.observed[lines], self.predicted[lines, repeat])
        return [value if self.has_ranking or name in ERROR_METRICS else np.nan for name, value in scores.items()]

    def mean_scores(self, metrics_of: Measure) -> np.ndarray:
        """Return the metrics averaged over repeats."""
        return _mean([self.scores(metrics_of, repeat) for repeat in range(self.predicted.shape[1])])


def group_of(rows: pd.DataFrame) -> Group:
    """Arrange held-out rows by line and environment, with a column of predictions for each repeat."""
    # This runs for each family and model, so pandas's pivot would be slow.
    line = pd.factorize(rows["line"], sort=True)[0]
    environment = pd.factorize(rows["environment"], sort=True)[0]
    repeat = pd.factorize(rows["repeat"], sort=True)[0]
    fold = pd.factorize(rows["fold"], sort=True)[0]
    cell_codes = line * (environment.max() + 1) + environment
    _, first_rows, cell = np.unique(cell_codes, return_index=True, return_inverse=True)
    deviations = rows["predicted"].to_numpy()
    predicted = np.full((len(first_rows), repeat.max() + 1), np.nan)
    predicted[cell, repeat] = deviations + rows["offset"].to_numpy()

    fit = repeat * (fold.max() + 1) + fold
    by_fit = [deviations[fit == code] for code in np.flatnonzero(np.bincount(fit) > 1)]
    has_ranking = not by_fit or not all(map(is_constant, by_fit))
    return Group(rows["observed"].to_numpy()[first_rows], predicted, has_ranking)


def _mean(scores: list) -> np.ndarray:
    """Average rows of scores, skipping NaN."""
    return pd.DataFrame(scores).mean().to_numpy()


def score(rows: pd.DataFrame, scope: str, *, lower_is_better: bool, k: int | None) -> pd.DataFrame:
    """Return metric, value, se, low, high (95%) and n for one model and trait. An undefined metric has no row.

    `rows` has repeat, fold, line, environment, family, observed, predicted and offset. Each repeat is scored over all
    its folds together, and repeats are averaged. `n` counts what was predicted, or the groups within groups.
    """
    metrics_of = partial(measure, lower_is_better=lower_is_better, k=k)
    if scope == WITHIN_ENVIRONMENT:
        rows = rows.assign(offset=rows.groupby(["repeat", "environment"])["offset"].transform("mean"))
    parts = [rows] if scope == POOLED else groups_in(rows, scope)
    if not parts:
        return pd.DataFrame(columns=["metric", "value", "se", "low", "high", "n"])
    groups = [group_of(part) for part in parts]
    by_group = pd.DataFrame([group.mean_scores(metrics_of) for group in groups], columns=list(METRICS))
    if len(groups) >= MIN_FAMILIES_FOR_SPREAD:
        se = by_group.sem()
        multiplier = student_reach(np.maximum(by_group.count() - 1, 1))
    else:
        se = _resampled_se(groups, metrics_of)
        multiplier = np.array(NORMAL_REACH)
    value = by_group.mean()
    table = pd.DataFrame({"value": value, "se": se, "low": value - multiplier * se, "high": value + multiplier * se})
    table["n"] = len(groups[0].observed) if scope == POOLED else by_group.count()
    if scope == WITHIN_FAMILY and has_small_families(rows):
        table.loc[SAME_FOLD] = _same_fold_r(rows)
    return table.dropna(subset="value").astype({"n": int}).rename_axis("metric").reset_index()


def has_small_families(rows: pd.DataFrame) -> bool:
    """Tell whether the median family is small enough to bias r within families.

    Holding out a good line lowers what its siblings predict for it. In small families that drags r down.
    """
    sizes = [family["line"].nunique() for family in groups_in(rows, WITHIN_FAMILY)]
    return bool(sizes) and bool(np.median(sizes) < SMALL_FAMILY)


def _same_fold_r(rows: pd.DataFrame) -> list[float]:
    """Return r, se, low, high and n among siblings that were held out together.

    One fit predicted them all, so the bias of small families does not affect this correlation.
    """
    rows = rows[rows["family"] != ""]
    cells = rows.groupby(["repeat", "fold", "family"])[["observed", "predicted"]]
    deviations = (rows[["observed", "predicted"]] - cells.transform("mean")).to_numpy().T
    degrees_of_freedom = (len(rows) - cells.ngroups) / rows["repeat"].nunique()
    if degrees_of_freedom < MIN_FAMILY_LINES or np.ptp(deviations[1]) <= 1e-10 * rows["predicted"].abs().max():
        return [np.nan] * 5
    r = measure(*deviations)["r"]
    se = (1 - r**2) / np.sqrt(degrees_of_freedom - 1)
    half_width = se * student_reach(degrees_of_freedom - 1)
    return [r, se, r - half_width, r + half_width, rows["family"].nunique()]


def groups_in(rows: pd.DataFrame, scope: str) -> list[pd.DataFrame]:
    """Split the rows by family or by environment, and keep the groups that are large enough to score."""
    groups = rows[rows[GROUPED_BY[scope]] != ""].groupby(GROUPED_BY[scope])
    return [group for _, group in groups if group["line"].nunique() >= MIN_FAMILY_LINES]


def _resampled_se(groups: list[Group], metrics_of: Measure) -> pd.Series:
    """Return standard errors from a bootstrap of the lines in each group, which takes the repeats in turn."""
    generator = np.random.default_rng(0)
    draws = []
    for draw in range(RESAMPLES):
        scores = []
        for group in groups:
            n_lines, n_repeats = group.predicted.shape
            scores.append(group.scores(metrics_of, draw % n_repeats, generator.integers(n_lines, size=(n_lines,))))
        draws.append(scores[0] if len(scores) == 1 else _mean(scores))
    return pd.DataFrame(draws, columns=list(METRICS)).std()


def fold_correlations(rows: pd.DataFrame, within: str) -> pd.DataFrame:
    """Return repeat, fold, scope and r for one model and trait, so that models can be compared on equal folds."""
    results = []
    rows = rows.assign(predicted=rows["predicted"] + rows["offset"])
    for (repeat, fold), tested in rows.groupby(["repeat", "fold"], sort=False):
        lines = tested["line"].to_numpy()
        large_groups = []
        for name, members in tested.groupby(GROUPED_BY[within]).indices.items():
            if name != "" and len(set(lines[members])) >= MIN_FAMILY_LINES:
                large_groups.append(members)
        results.append((repeat, fold, POOLED, _mean_correlation(tested, [np.arange(len(tested))])))
        results.append((repeat, fold, within, _mean_correlation(tested, large_groups)))
    return pd.DataFrame(results, columns=["repeat", "fold", "scope", "r"]).dropna()


def _mean_correlation(rows: pd.DataFrame, groups: list[np.ndarray]) -> float:
    """Average r over the groups of row positions in which it is defined. NaN if there are none."""
    observed = rows["observed"].to_numpy()
    predicted = rows["predicted"].to_numpy()
    correlations = []
    for members in groups:
        if len(members) > 2 and not is_constant(observed[members]) and not is_constant(predicted[members]):
            correlations.append(correlation(observed[members], predicted[members]))
    return pd.Series(correlations, dtype=float).mean()
