"""One trial: its entries' BLUEs from a fit with entries fixed, and its quality from one with entries random."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.errors import InputError, counted, quoted
from gs_core.methods.trials.corrections import Spatial
from gs_core.methods.trials.design import design_of
from gs_core.methods.trials.layout import (
    BLOCK,
    SharedSpots,
    fully_labelled,
    one_record_a_plot,
    plot_columns,
    replicates_only_count,
)
from gs_core.methods.trials.model import AMONG_FIXED, RESIDUAL, MixedFit, fit_model
from gs_core.methods.trials.spatial import neighbour_means
from gs_core.methods.trials.terms import Term, covariate, factor

ENTRY, CHECKS, FAMILY = "entry", "checks", "family"
MIN_ERROR_DEGREES = 3
# With entries fixed, only replicated plots tell of the field. Below this share of them, they tell too little.
MIN_REPLICATED_SHARE = 0.05
FALSE_ALARM = 0.05
# The fewest plots that give a standard error. It lends the error of a reported mean one degree of freedom.
PLOTS_IN_A_REPORTED_MEAN = 2


def entry_terms(table: pd.DataFrame, entry: str, name: str) -> tuple[list[Term], Term]:
    """The fixed term of the checks, which are no sample of the candidates' population, and the random one."""
    checks = table["is_check"]
    if not checks.any() or table.loc[~checks, entry].nunique() < 2:
        return [], factor(name, table, [entry])
    return [factor(CHECKS, table, [entry], checks)], factor(name, table, [entry], ~checks)


def candidate_mean(fit: MixedFit) -> float:
    return fit.mean - float(fit.contribution([CHECKS]).mean())


@dataclass(frozen=True)
class TrialQuality:
    """How good one trial is. A figure that the trial cannot give is NaN."""

    design: str
    records: int
    entries: int
    mean: float
    heritability: float
    accuracy: float
    cv_percent: float
    converged: bool


class Trial:
    """Raises `InputError`, with a message that lacks the trial's name, where a fit is impossible."""

    def __init__(
        self,
        plots: pd.DataFrame,
        covariates: pd.DataFrame,
        spatial: Spatial,
        on_step: Callable[[], None] = lambda: None,
    ) -> None:
        self.notes: list[str] = []
        self.on_step = on_step
        self.plots, covariates = self._usable(plots[~plots["excluded"]], covariates)
        self.y = self.plots["value"].to_numpy(float)
        try:
            design = design_of(self.plots, covariates, splines=spatial == "splines")
        except SharedSpots:
            self.notes.append("Many plots share a row and column, so rows and columns were not used.")
            design = design_of(self.plots.assign(row="", column=""), covariates, splines=False)
        self.design = design
        self.fixed = [*design.fixed, *design.corrections]
        n_plots = design.plot_codes.max() + 1
        spare = n_plots - self.plots["line"].nunique()
        used = sum(term.size - (term.codes is not None) for term in self.fixed if term.name != "cycle")
        self.has_error = spare - used >= MIN_ERROR_DEGREES
        n_variances = 1 + sum(term.size > 1 for term in design.ground)
        replicated = spare - used >= MIN_ERROR_DEGREES * n_variances and spare >= MIN_REPLICATED_SHARE * n_plots
        if spatial != "none" and design.field is None:
            self.notes.append("Without rows and columns, no spatial correction was made.")
        elif spatial == "neighbours":
            self.fixed.append(self._neighbours())
        # Where no error is left, the field's terms have taken it for trend.
        self.has_blues = replicated and self._plot_error(self.fixed_fit) > 0
        self.has_reported_errors = not self.has_error and "se" in self.plots and self.plots["se"].notna().any()
        self._note_weaknesses()

    def _usable(self, plots: pd.DataFrame, covariates: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        plots = fully_labelled(plots, self.notes)
        plots = one_record_a_plot(plots, plot_columns(plots, "line"), self.notes)
        if replicates_only_count(plots):
            self.notes.append("The replicates are scattered over the field, so they were taken as mere plot counts.")
            plots = plots.assign(plot=plots["plot"] + "/" + plots["replicate"], replicate="")
        for name in list(covariates):
            lacking = covariates.loc[plots.index, name].isna()
            if lacking.all():
                self.notes.append(f"The covariate {quoted(name)} was not recorded here, and was not used.")
                covariates = covariates.drop(columns=name)
            elif lacking.any():
                self.notes.append(f"{quoted(name)} is missing for {counted(int(lacking.sum()), 'record')}: left out.")
                plots = plots[~lacking]
        if plots["line"].nunique() < 2:
            raise InputError("fewer than two entries have a value, so there is nothing to compare.")
        return plots, covariates.loc[plots.index]

    def _note_weaknesses(self) -> None:
        if self.has_reported_errors:
            return
        if not self.has_error:
            self.notes.append("Too few entries have more than one plot to measure error or heritability.")
        if not self.has_blues:
            self.notes.append("With so little replication, adjusted means, which are not shrunk, stand in for BLUEs.")
        elif unlinked := [name for name in BLOCK if self.fixed_fit.left_out.get(name) == AMONG_FIXED]:
            self.notes.append(f"No entry links one {unlinked[0]} to another, so the BLUEs include their differences.")
        if self.design.follows_families:
            self.notes.append(
                "Blocks coincide with families, so only checks and replicated entries can tell a good family from a "
                "good block. Compare families with care. The heritability is that of lines within families."
            )

    def _neighbours(self) -> Term:
        """Papadakis's covariates: what the plots on either side show once their entries are allowed for."""
        field, fit = self.design.field, self._fit_random()
        assert field is not None
        deviations = fit.residuals + fit.contribution(["plot", "row", "column"])
        return covariate("neighbours", neighbour_means(deviations, field.rows, field.columns, field.grids))

    def _fit_random(self) -> MixedFit:
        plots, design = self.plots, self.design
        checks, entries = entry_terms(plots, "line", ENTRY)
        genetic = [entries] if self.has_error else []
        if design.follows_families:
            genetic.append(factor(FAMILY, plots, ["family"], ~plots["is_check"] & (plots["family"] != "")))
        random = [*genetic, *design.ground, *design.repeats]
        return fit_model(self.y, [*checks, *self.fixed], random, on_step=self.on_step)

    @cached_property
    def random_fit(self) -> MixedFit:
        return self._fit_random()

    @cached_property
    def fixed_fit(self) -> MixedFit:
        entries, random = factor(ENTRY, self.plots, ["line"]), [*self.design.ground, *self.design.repeats]
        return fit_model(self.y, self.fixed, random, leading=entries, on_step=self.on_step)

    def _plot_error(self, fit: MixedFit) -> float:
        """The error variance of one plot's mean."""
        variances, records = fit.variances, len(self.y) / (self.design.plot_codes.max() + 1)
        cycles = self.plots["cycle"].nunique()
        shared = variances.get("plot × cycle", 0) / cycles + variances.get("plant", 0) * min(cycles / records, 1)
        return variances.get("plot", 0) + shared + variances[RESIDUAL] / records

    @cached_property
    def blues(self) -> pd.DataFrame:
        """By line: blue, se, and the number of plots. With no estimate of error, se is NaN."""
        if self.has_reported_errors:
            return self._reported_means()
        lines = self.plots["line"].to_numpy()
        n_plots = pd.Series(self.design.plot_codes).groupby(lines).nunique()
        if self.has_blues:
            table, known = self.fixed_fit.blues(ENTRY), True
        else:
            error = self._plot_error(self.random_fit)
            means = pd.Series(self.y - self._nuisance()).groupby(lines).mean()
            table, known = pd.DataFrame({"blue": means, "se": np.sqrt(error / n_plots)}), self.has_error and error > 0
        return table.assign(se=table["se"] if known else np.nan, plots=n_plots).rename_axis("line")

    def _reported_means(self) -> pd.DataFrame:
        """The means with the errors that came with them. One that lacks its error has the trial's median."""
        lines = self.plots["line"].to_numpy()
        precisions = self.plots["se"].fillna(self.plots["se"].median()).to_numpy() ** -2.0
        means = self.y - self._nuisance()
        totals = pd.DataFrame({"precision": precisions, "weighted": precisions * means}).groupby(lines).sum()
        columns = {"blue": totals["weighted"] / totals["precision"], "se": totals["precision"] ** -0.5}
        return pd.DataFrame(columns).assign(plots=PLOTS_IN_A_REPORTED_MEAN, is_reported=True).rename_axis("line")

    def _nuisance(self) -> np.ndarray:
        """What the design and the corrections add to each record, as a deviation."""
        nuisance = self.random_fit.contribution(term.name for term in (*self.fixed, *self.design.ground))
        return nuisance - nuisance.mean()

    @property
    def _predicts(self) -> bool:
        return ENTRY in self.random_fit and self._plot_error(self.random_fit) > 0

    def blups(self) -> pd.DataFrame:
        """By candidate: blup as a deviation, and reliability. Empty if the trial cannot give them."""
        fit = self.random_fit
        if not self._predicts:
            return pd.DataFrame(columns=["blup", "reliability"], dtype=float)
        table = fit.blups(ENTRY)[["blup", "reliability"]]
        if FAMILY not in fit:
            return table
        families = pd.Series(fit.contribution([FAMILY])).groupby(self.plots["line"].to_numpy()).mean()
        return table.assign(blup=table["blup"] + families, reliability=np.nan)

    def diagnostics(self) -> pd.DataFrame:
        """By record: the field's trend, the residual, and whether it is an outlier by Bonferroni's rule."""
        fit, corrections = self.random_fit, {term.name for term in self.design.corrections}
        trend = fit.contribution(
            term.name for term in (*self.fixed, *self.design.ground) if term.name not in corrections
        )
        scores, degrees = fit.solution.studentised_residuals(), fit.solution.problem.n_free - 1
        limit = scipy.stats.t.isf(FALSE_ALARM / 2 / len(scores), max(degrees, 1))
        columns = {"trend": trend - trend.mean(), "residual": fit.residuals, "score": scores}
        table = pd.DataFrame(columns | {"outlier": np.abs(scores) > limit}, index=self.plots.index)
        if field := self.design.field:
            names = [label + " " + self.plots[label] for label in field.within]
            grid = names[0].str.cat(names[1:], sep=", ") if names[1:] else names[0] if names else ""
            table = table.assign(y=field.rows, x=field.columns, grid=grid)
        return table

    def quality(self) -> TrialQuality:
        """The trial's design, size, heritability and coefficient of variation."""
        fit = self.random_fit
        heritability = fit.heritability(ENTRY) if self._predicts else np.nan
        error = np.nan
        if self.has_error:
            error = self._plot_error(self.fixed_fit if self.has_blues else fit)
        # A coefficient of variation needs a scale with a true zero.
        has_cv = self.y.min() >= 0 and error > 0
        return TrialQuality(
            design=self.design.name,
            records=len(self.y),
            entries=self.plots["line"].nunique(),
            mean=float(self.y.mean()),
            heritability=heritability,
            accuracy=float(np.sqrt(heritability)),
            cv_percent=float(100 * np.sqrt(error) / self.y.mean()) if has_cv else np.nan,
            converged=fit.solution.converged and (not self.has_blues or self.fixed_fit.solution.converged),
        )
