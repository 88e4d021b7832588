"""The variances that a trial is planned with: a project's own, or typical ones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.designs import PlanningVariances
from gs_core.features.designs.spec import Basis
from gs_core.features.trials import CombinedSummary, TrialsResult
from gs_core.methods.trials.across import INTERACTION
from gs_core.methods.trials.model import RESIDUAL
from gs_core.methods.trials.single import ENTRY

TYPICAL = PlanningVariances()
TYPICAL_HERITABILITY = TYPICAL.line / (TYPICAL.line + TYPICAL.line_by_site + TYPICAL.field + TYPICAL.error)
HERITABILITIES = (0.05, 0.65)
FIELD_TERMS = ("block", "row", "column")


def typical_basis(heritability: float = TYPICAL_HERITABILITY) -> Basis:
    """Give the typical variances, with those of the field and the error scaled to this heritability of one plot."""
    noise = TYPICAL.line / heritability - TYPICAL.line - TYPICAL.line_by_site
    scale = noise / (TYPICAL.field + TYPICAL.error)
    return Basis(replace(TYPICAL, field=round(scale * TYPICAL.field, 6), error=round(scale * TYPICAL.error, 6)))


def heritability_of(variances: PlanningVariances) -> float:
    """Give the genetic share of the variance of one plot, in a trial without incomplete blocks."""
    return variances.line / (variances.line + variances.line_by_site + variances.field + variances.error)


def basis_from(result: TrialsResult, unit: str = "") -> Basis | None:
    """Take the variances from the trials of one trait. None if they measure no error or no genetic variance.

    The error and the field's variance are the medians over the trials. With one trial, or none that measures G × E, the
    entries' variance is divided between the line and G × E in the typical ratio.
    """
    summary = result.summary
    if not isinstance(summary, CombinedSummary) or not summary.variances.get(ENTRY):
        return None
    if summary.spec.adjustment.transformation != "none":
        return None
    noise = pd.DataFrame([_noise_of(result, trial) for trial in summary.trials], columns=["field", "error"]).dropna()
    if noise.empty:
        return None
    line = summary.variances[ENTRY]
    has_interaction = INTERACTION in summary.variances
    if has_interaction:
        line_by_site = summary.variances[INTERACTION]
    else:
        line_by_site = line * TYPICAL.line_by_site / (TYPICAL.line + TYPICAL.line_by_site)
        line -= line_by_site
    variances = PlanningVariances(line, line_by_site, float(noise["field"].median()), float(noise["error"].median()))
    is_on_ratio_scale = result.plots["value"].min() >= 0 and summary.mean > 0
    return Basis(variances, summary.trait, unit, summary.mean if is_on_ratio_scale else None, has_interaction)


def _noise_of(result: TrialsResult, trial: str) -> tuple[float, float]:
    """Give the variance of one trial's field within replicates, and that of a plot's error. NaN if it has none."""
    quality = result.trials.set_index("trial").loc[trial]
    fit = result.summary.trials[trial].random
    if pd.isna(quality["heritability"]) or not fit.variances.get(RESIDUAL):
        return np.nan, np.nan
    error = (quality["cv_percent"] * quality["mean"] / 100) ** 2
    if pd.isna(error):
        n_plots = result.trial_entries.loc[result.trial_entries["trial"] == trial, "plots"].sum()
        error = fit.variances.get("plot", 0) + fit.variances[RESIDUAL] * min(n_plots / fit.records, 1)
    if result.summary.spec.adjustment.spatial == "none":
        return sum(fit.variances.get(term, 0) for term in FIELD_TERMS), error
    # The variances of splines are not on the scale of a plot, so the fitted trend stands in for them.
    plots = result.plots[result.plots["trial"] == trial]
    within_replicates = plots["trend"] - plots.groupby("replicate")["trend"].transform("mean")
    return float(within_replicates.var()), error
