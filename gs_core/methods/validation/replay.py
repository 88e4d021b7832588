"""The replay: for each year, rank from the years before it alone, and see how that ranking did in its trials."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.rounding import is_constant, with_ties
from gs_core.methods.mixed.intervals import NORMAL_REACH, student_reach
from gs_core.methods.validation.metrics import top_count
from gs_core.methods.validation.scoring import MIN_FAMILIES_FOR_SPREAD, RESAMPLES
from gs_core.methods.validation.splits import Split
from gs_core.methods.validation.twins import with_twins

RETESTED = "retested"
NEW = "new"
ALL = "all"
# Ends the name of a group that is cut to the lines that GBLUP can rank.
GENOTYPED = "-genotyped"
CHECKS = "checks"
TRIAL_MEAN = "trial mean"
# A best tenth needs ten lines.
FEWEST_LINES = 10
# A ranking from less than this share of the records says little about the ranking from all of them.
LEAST_SHARE = 0.1
COLUMNS = [
    *["lines", "years", "trials", "n_lines", "r", "r_low", "r_high", "gain", "gain_low", "gain_high"],
    *["reference", "lead", "lead_low", "lead_high", "percent", "percent_low", "percent_high"],
]


def replay_splits(
    records: pd.DataFrame,
    years: pd.Series,
    candidates: pd.Index,
    related: pd.Index,
    trainable: pd.Index,
    usable: np.ndarray,
    fewest_trials: int = 1,
) -> list[Split]:
    """Make a split for each year that has a trial to score and enough earlier records. There may be none.

    `years` is by environment, and a trial without one takes no part. A year's `candidates` are scored if they have an
    earlier record, or are `related` to others by markers or a pedigree. The earlier years need ten `trainable` lines,
    `fewest_trials`, and a tenth of all the records. Only the `usable` records count towards any of these numbers.
    """
    lines = records["line"]
    year_of_record = records["environment"].map(years)
    starts_cell = (~records[usable].duplicated(["line", "environment"])).reindex(records.index, fill_value=False)
    is_candidate = lines.isin(candidates)
    is_related = lines.isin(related)
    is_trainable = lines.isin(trainable)
    splits = []
    for year in sorted(year_of_record.dropna().unique()):
        earlier = year_of_record < year
        training_cells = records[earlier & is_trainable & starts_cell]
        if training_cells["line"].nunique() < FEWEST_LINES or training_cells["environment"].nunique() < fewest_trials:
            continue
        if len(training_cells) < LEAST_SHARE * (is_trainable & starts_cell).sum():
            continue
        tested = (year_of_record == year) & is_candidate & (is_related | lines.isin(lines[earlier & usable].unique()))
        trial_sizes = records.loc[tested & starts_cell, "environment"].value_counts()
        tested &= records["environment"].map(trial_sizes) >= FEWEST_LINES
        if tested.any():
            splits.append(Split(1, f"{year:.0f}", tested.to_numpy(), earlier.to_numpy()))
    return splits


def were_tested(lines: pd.Series, records: pd.DataFrame, split: Split, twins: pd.Series) -> pd.Series:
    """Whether each line has a record in the years trained on, under its own name or a twin's."""
    return lines.isin(with_twins(records.loc[split.training, "line"].unique(), twins))


@dataclass(frozen=True, eq=False)
class TrialScores:
    """Scores as trials × bootstrap draws, where the first draw is the data as they are.

    `best` is the observed mean of the best tenth, and `mean` that of all the lines.
    """

    r: np.ndarray
    best: np.ndarray
    mean: np.ndarray


def replay_scores(
    rows: pd.DataFrame, levels: pd.DataFrame, *, lower_is_better: bool, has_true_zero: bool = True
) -> pd.DataFrame:
    """Score the retested lines, the new lines and all lines: a row each, if some trial holds ten of them.

    `rows` has fold (the year), environment, line, retested, observed and predicted, for one model and trait. `levels`
    has, by environment, the mean of the `checks`, NaN without any, and the `trial mean`.

    Each figure is a mean over trials. `gain` is the best tenth's lead over the lines that it was chosen from, and
    `lead` that over the reference; both are positive where it did better. `percent` is its mean in per cent of the
    reference, and is absent unless the trait `has_true_zero`. The reference is the checks if half the trials have any.
    """
    levels = levels.loc[rows["environment"].unique()]
    reference = CHECKS if levels[CHECKS].notna().mean() >= 0.5 else TRIAL_MEAN
    groups = {RETESTED: rows[rows["retested"]], NEW: rows[~rows["retested"]], ALL: rows}
    results = []
    for name, group in groups.items():
        group = group[group.groupby("environment")["line"].transform("size") >= FEWEST_LINES]
        if len(group):
            figures = _figures(group, levels[reference], -1 if lower_is_better else 1, has_true_zero=has_true_zero)
            results.append({"lines": name, "reference": reference, **figures})
    return pd.DataFrame(results, columns=COLUMNS)


def _figures(rows: pd.DataFrame, reference: pd.Series, sign: int, *, has_true_zero: bool) -> dict[str, float]:
    """Return the counts, r, gain, lead and percent of one group of lines, each estimate with its interval."""
    years = rows.groupby("environment")["fold"].first()
    scores = _trial_scores(rows, sign)
    figures = {"years": years.nunique(), "trials": len(years), "n_lines": rows["line"].nunique()}
    if np.isfinite(scores.r[:, 0]).any():
        # Predictions that do not differ rank no better than chance.
        figures |= _with_interval("r", np.nan_to_num(scores.r), years)
    figures |= _with_interval("gain", sign * (scores.best - scores.mean), years)

    has_level = reference[years.index].notna().to_numpy()
    if not has_level.any():
        return figures
    level = reference[years.index].to_numpy()[has_level, None]
    years = years[has_level]
    best = scores.best[has_level]
    figures |= _with_interval("lead", sign * (best - level), years)
    if has_true_zero and level.mean() > 0:
        # A ratio of the means, with each trial's part in it: single trials' ratios are wild where a level is near zero.
        ratio = best[:, 0].mean() / level.mean()
        figures |= _with_interval("percent", 100 * (ratio + (best - ratio * level) / level.mean()), years)
    return figures


def _trial_scores(rows: pd.DataFrame, sign: int) -> TrialScores:
    """Score each trial under a Bayesian bootstrap of the lines, in which a line has one weight in all its trials."""
    codes, names = pd.factorize(rows["line"], sort=True)
    weights = np.random.default_rng(0).exponential(size=(len(names), 1 + RESAMPLES))
    weights[:, 0] = 1
    observed = rows["observed"].to_numpy()
    predicted = rows["predicted"].to_numpy()
    r = []
    best = []
    mean = []
    for _, members in sorted(rows.groupby("environment").indices.items()):
        shares = weights[codes[members]] / weights[codes[members]].sum(axis=0)
        r.append(_correlations(observed[members], predicted[members], shares))
        best.append(_best_tenth(observed[members], sign * with_ties(predicted[members]), shares))
        mean.append(observed[members] @ shares)
    return TrialScores(np.array(r), np.array(best), np.array(mean))


def _correlations(observed: np.ndarray, predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the weighted correlation under each column of `shares`, or NaN if either variable is constant."""
    if is_constant(observed) or is_constant(predicted):
        return np.full(shares.shape[1], np.nan)
    x = predicted[:, None] - predicted @ shares
    y = observed[:, None] - observed @ shares
    return (shares * x * y).sum(axis=0) / np.sqrt((shares * x**2).sum(axis=0) * (shares * y**2).sum(axis=0))


def _best_tenth(observed: np.ndarray, merit: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The observed mean of the tenth, rounded up, with the highest `merit`. Tied lines share their places."""
    order = np.argsort(-merit, kind="stable")
    tie_starts = np.flatnonzero(np.diff(merit[order], prepend=np.inf))
    tie_shares = np.add.reduceat(shares[order], tie_starts)
    tie_means = np.add.reduceat(shares[order] * observed[order, None], tie_starts) / tie_shares
    wanted = top_count(len(observed)) / len(observed)
    share_above = tie_shares.cumsum(axis=0) - tie_shares
    taken = np.clip(wanted - share_above, 0, tie_shares)
    return (taken * tie_means).sum(axis=0) / wanted


def _with_interval(name: str, by_trial: np.ndarray, years: pd.Series) -> dict[str, float]:
    """The mean over trials, with the widest of the 95% intervals from lines, from trials and from years.

    Trials share their lines and their year, so the spread between trials alone would give too narrow an interval.
    """
    values = pd.Series(by_trial[:, 0], years.index)
    half_widths = [NORMAL_REACH * by_trial[:, 1:].mean(axis=0).std(ddof=1)]
    for units in (values, values.groupby(years).mean()):
        if len(units) >= MIN_FAMILIES_FOR_SPREAD:
            half_widths.append(student_reach(len(units) - 1) * units.sem())
    mean = float(values.mean())
    half_width = float(max(half_widths))
    return {name: mean, f"{name}_low": mean - half_width, f"{name}_high": mean + half_width}
