"""How far each trial can be trusted: by its own error, its missing plots, and its agreement with the others."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.seasons.variances import VarianceFit

# From the worst to the best. A trial is unusable if it could not be fitted at all.
Verdict = Literal["unusable", "poor", "doubtful", "unjudged", "fair", "good"]
VERDICTS = get_args(Verdict)
POOR_HERITABILITY = 0.2
GOOD_HERITABILITY = 0.5
POOR_MISSING_SHARE = 0.5
FAIR_MISSING_SHARE = 0.2
# A trial is noisy if its means have this many times the error variance of the median trial's.
NOISY = 2.0
# A trial with fewer new lines may have a low heritability by chance, or because its lines were all chosen as good.
FEW_LINES = 20
# Agreement is measured on at least this many lines. A trial disagrees if its lines differ by less than LEAST_SLOPE of
# what the other trials predict, and if that falls short of the prediction by SHORTFALL_ERRORS standard errors.
FEWEST_LINES_TO_AGREE = 10
LEAST_SLOPE = 0.3
SHORTFALL_ERRORS = 3.0


def heritability_of_means(cells: pd.DataFrame) -> pd.Series:
    """Estimate each trial's heritability from the `value` and `se` of its candidates' means alone."""
    candidates = cells[~cells["is_check"]]
    errors = (candidates["se"] ** 2).groupby(candidates["trial"]).mean()
    return (1 - errors / candidates.groupby("trial")["value"].var()).clip(0, 1)


def agreement(fit: VarianceFit) -> pd.DataFrame:
    """Compare each trial's means with what the lines' other trials predict of them.

    `agreement` is the correlation, and `disagrees` says whether the trial clearly fails to bear the prediction out.
    Trials with too few such lines have no row.
    """
    means = fit.at.means
    covariance = fit.at.covariance
    groups = slice(fit.n_group_columns)
    of_groups = covariance.shared[:, groups] @ fit.at.shared_effects[groups, 0]
    observed = means.value - fit.at.trial_effects[means.trial] - of_groups[means.line]
    cells = pd.DataFrame({"observed": observed, "predicted": _from_other_trials(fit, observed)}).dropna()
    rows = {}
    for trial, of_trial in cells.groupby(means.trials[means.trial[cells.index]]):
        if len(of_trial) < FEWEST_LINES_TO_AGREE or (of_trial.std() < 1e-9).any():
            continue
        r = of_trial["observed"].corr(of_trial["predicted"])
        spread_ratio = of_trial["observed"].std() / of_trial["predicted"].std()
        slope = r * spread_ratio
        slope_error = spread_ratio * np.sqrt(max(1 - r**2, 0) / (len(of_trial) - 2))
        rows[trial] = (r, slope < LEAST_SLOPE and 1 - slope > SHORTFALL_ERRORS * slope_error)
    return pd.DataFrame(rows.values(), pd.Index(rows, dtype=str), ["agreement", "disagrees"])


def _from_other_trials(fit: VarianceFit, observed: np.ndarray) -> np.ndarray:
    """Predict each cell from its line's other trials of that year and of earlier ones, or give NaN if there are none.

    Later trials are left out: they hold only the lines that did well in this one, which would hide its agreement.
    """
    means = fit.at.means
    covariance = fit.at.covariance
    through_relatives = (covariance.shared[:, fit.n_group_columns :] ** 2).sum(axis=1)
    of_one_line = replace(covariance, own=covariance.own + through_relatives)
    all_years = means.table["year"].to_numpy(float)
    predicted = np.full(len(means), np.nan)
    for batch in means.batches:
        V = of_one_line.blocks(means, batch)
        years = all_years[batch]
        is_used = ~(years[:, None, :] > years[:, :, None]) & ~np.eye(batch.shape[1], dtype=bool)
        # Row c has the weights of the other cells in a sum, on which cell c is then regressed.
        weights = is_used / np.diagonal(V, axis1=1, axis2=2)[:, None, :]
        sums = (weights @ observed[batch][:, :, None])[:, :, 0]
        with_cell = (weights * V).sum(axis=2)
        of_sum = (weights @ V * weights).sum(axis=2)
        predicted[batch] = sums * with_cell / np.where(of_sum > 0, of_sum, np.nan)
    return predicted


def judge(trial: pd.Series) -> tuple[Verdict, Message]:
    """Give a trial's verdict and the reason for it.

    `trial` has new_lines, which had no trial in an earlier year, missing_share, heritability, agreement, disagrees, and
    relative_error, which is the error variance of its means over that of the median trial's. What is unknown is NaN.
    """
    heritability = trial["heritability"]
    is_noisy = trial["relative_error"] >= NOISY
    if trial["missing_share"] > POOR_MISSING_SHARE:
        return "poor", Message("trial_verdict.plots_missing", share=trial["missing_share"])
    if heritability < POOR_HERITABILITY and is_noisy:
        return "poor", Message("trial_verdict.noisy", heritability=heritability, times=np.sqrt(trial["relative_error"]))
    if heritability < POOR_HERITABILITY and trial["new_lines"] >= FEW_LINES:
        return "poor", Message("trial_verdict.lines_alike", heritability=heritability)
    if trial["disagrees"]:
        return "doubtful", Message("trial_verdict.disagrees", r=trial["agreement"])
    if heritability < POOR_HERITABILITY:
        return "fair", Message("trial_verdict.few_close_lines", heritability=heritability)
    if heritability < GOOD_HERITABILITY:
        return "fair", Message("trial_verdict.modest_heritability", heritability=heritability)
    if trial["missing_share"] > FAIR_MISSING_SHARE:
        return "fair", Message("trial_verdict.plots_missing", share=trial["missing_share"])
    if pd.notna(heritability):
        return "good", Message("trial_verdict.tells_lines_apart")
    if trial["agreement"] >= np.sqrt(POOR_HERITABILITY):
        return "good", Message("trial_verdict.agrees", r=trial["agreement"])
    if pd.notna(trial["agreement"]):
        return "fair", Message("trial_verdict.agrees_weakly", r=trial["agreement"])
    return "unjudged", Message("trial_verdict.no_evidence")
