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

    The error and the field's variance are pooled by the trials' repeat plots. With one trial, or none that measures
    G × E, the entries' variance is divided between the line and G × E in the typical ratio.
    """
    summary = result.summary
    if not isinstance(summary, CombinedSummary) or not summary.variances.get(ENTRY):
        return None
    if summary.spec.adjustment.transformation != "none":
        return None
    noise = pd.DataFrame([_noise_of(result, trial) for trial in summary.trials], columns=["field", "error", "degrees"])
    noise = noise.dropna()
    if noise.empty:
        return None
    field, error = np.average(noise[["field", "error"]], axis=0, weights=noise["degrees"])
    line = summary.variances[ENTRY]
    has_interaction = INTERACTION in summary.variances
    if has_interaction:
        line_by_site = summary.variances[INTERACTION]
    else:
        line_by_site = line * TYPICAL.line_by_site / (TYPICAL.line + TYPICAL.line_by_site)
        line -= line_by_site
    variances = PlanningVariances(line, line_by_site, float(field), float(error))
    is_on_ratio_scale = result.plots["value"].min() >= 0 and summary.mean > 0
    return Basis(variances, summary.trait, unit, summary.mean if is_on_ratio_scale else None, has_interaction)


def _noise_of(result: TrialsResult, trial: str) -> tuple[float, float, float]:
    """Give one trial's variances of the field within replicates and of a plot's error, and its repeat plots.

    Both come from the fit with entries random, which learns the field from all plots. NaN if it measures no error.
    """
    fit = result.summary.trials[trial].random
    plots_of_entries = result.trial_entries.loc[result.trial_entries["trial"] == trial, "plots"]
    degrees = (plots_of_entries - 1).sum()
    if ENTRY not in fit.variances or not fit.variances.get(RESIDUAL) or degrees < 1:
        return np.nan, np.nan, np.nan
    records_a_plot = max(fit.records / plots_of_entries.sum(), 1)
    error = fit.variances.get("plot", 0) + fit.variances[RESIDUAL] / records_a_plot
    if result.summary.spec.adjustment.spatial == "none":
        return sum(fit.variances.get(term, 0) for term in FIELD_TERMS), error, degrees
    # The variances of splines are not on the scale of a plot, so the fitted trend stands in for them.
    plots = result.plots[result.plots["trial"] == trial]
    within_replicates = plots["trend"] - plots.groupby("replicate")["trend"].transform("mean")
    return float(within_replicates.var()), error, degrees
