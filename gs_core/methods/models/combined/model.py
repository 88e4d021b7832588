"""Combined BLUP, the default model, as a `Model`.

A cell is one line's mean in one trial. The model is fitted to standardised cells, and `unit` converts its results back
to the trait's unit. The tested lines are those with records.
"""

from dataclasses import fields

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.methods.devices.threads import threads_for
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.matrix import MarkerMatrix
from gs_core.methods.mixed.series.noise import LineMeans
from gs_core.methods.models.combined.kinship import LINE_EFFECT, Kinship
from gs_core.methods.models.combined.records import Series, series_of, unlinked_lines
from gs_core.methods.models.combined.shared_errors import error_factors
from gs_core.methods.models.combined.solution import LINES_AT_ONCE, Part, Solution
from gs_core.methods.models.combined.variances import LEAST_GENETIC, Estimate, estimate
from gs_core.methods.models.contract import FitReport, Inputs, Model, State
from gs_core.methods.models.marker_effects import effects_table
from gs_core.methods.models.saved_inputs import inputs_state, restore_inputs

# A note names each trial whose weight is less than this share of the median trial's.
LIGHT_TRIAL = 0.2


class Combined(Model):
    """Predicts a line's mean over the training trials. Genetic values are deviations from the tested lines' mean.

    `methods.mixed.series` states the model. A genetic value is the sum of terms with an additive marker kernel, a
    Gaussian marker kernel and the pedigree's kernel, and of an independent effect of the line.
    """

    uses_relatives = True
    is_non_additive = True
    allows_for_imputation = True

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        series = series_of(records, inputs.environments)
        kinship = Kinship(series.lines, inputs, uses_relatives=self.uses_relatives)
        context.progress(0.1)
        with threads_for(0):
            estimated = estimate(series, kinship, inputs.families)
        context.progress(0.6)
        self.inputs = inputs
        self.solution = Solution(kinship, estimated.genetic, estimated.means)
        # One unit of the standardised cells equals this many of the trait's units, in the average trial.
        self.unit = series.unit * float(estimated.noise.scales.mean())
        self.knows_errors = estimated.knows_errors
        self.has_variance = sum(estimated.genetic.values()) > LEAST_GENETIC
        self.unlinked = unlinked_lines(series, kinship.is_related)
        self.trials = self._trial_table(series, estimated)
        self.report = self._report(estimated)

    def _trial_table(self, series: Series, estimated: Estimate) -> pd.DataFrame:
        """Tabulate each trial's size, mean, scale, error SD and weight.

        `mean` is what the average tested line would have given there, and `weight` is relative to the median trial's.
        """
        cells = series.cells
        noise = estimated.noise
        scales = series.unit * noise.scales
        errors = np.bincount(cells.trial, noise.of_cells(cells)) / cells.lines_in_trial
        weights = 1 / (errors * scales)
        table = {
            "environment": series.trials,
            "lines": cells.lines_in_trial,
            "mean": series.trial_means + scales * (self.solution.posterior.trial_effects + self.solution.whole.mean),
            "scale": scales / self.unit,
            "error_sd": scales * np.sqrt(errors) if estimated.knows_errors else np.nan,
            "weight": weights / np.median(weights),
        }
        return pd.DataFrame(table)

    def _report(self, estimated: Estimate) -> FitReport:
        notes = []
        if not self.has_variance:
            notes.append(Message("model.lines_do_not_differ"))
        elif not estimated.knows_errors:
            notes.append(Message("model.errors_unknown"))
        elif not self.solution.has_right_errors:
            notes.append(Message("model.too_diverse_for_errors", n_lines=len(self.solution.basis)))
        elif len(self.unlinked):
            notes.append(Message("model.unlinked_trials", count=len(self.unlinked)))
        converged = estimated.converged and self.solution.converged
        if not converged:
            notes.append(Message("model.not_converged"))
        light = self.trials.loc[self.trials["weight"] < LIGHT_TRIAL, "environment"]
        if len(light):
            notes.append(Message("model.noisy_trials", trials=light))
        variances = {term: variance * self.unit**2 for term, variance in estimated.terms.items()}
        return FitReport(float(self.trials["mean"].mean()), variances, tuple(notes), {"converged": converged})

    def line_values(self) -> pd.DataFrame:
        """Return each tested line's unshrunk `value`, free of the trials' effects, and its `error` variance.

        `variance_beyond_relatives` adds the variance of the line's independent genetic effect to the error's.
        """
        means = self.solution.means
        solution = self.solution
        deviations = means.values - means.shares @ solution.posterior.trial_effects - solution.whole.mean
        errors = self.unit**2 / means.precisions
        line_variance = self.unit**2 * solution.genetic.get(LINE_EFFECT, 0)
        table = {
            "value": self.report.mean + self.unit * deviations,
            "error": errors,
            "variance_beyond_relatives": errors + line_variance,
        }
        return pd.DataFrame(table, solution.kinship.tested.names.rename("line"))

    def _markers(self, inputs: Inputs) -> MarkerMatrix | None:
        """Return the inputs' genotypes on the model's panel, if both have markers."""
        trained = self.solution.kinship.markers
        return inputs.markers_on(trained.panel) if trained and inputs.genotypes else None

    def _in_trait_unit(self, effects: np.ndarray) -> np.ndarray:
        """Convert genetic effects from the scale of the cells. They are zero if the lines do not differ."""
        scale = self.unit if self.has_variance else 0.0
        return scale * effects

    def _estimates(self, part: Part, lines: pd.Index, inputs: Inputs, *, with_errors: bool) -> pd.DataFrame:
        """Return each line's `value` and, if they are wanted and known, its `error_variance` and `reliability`.

        `part` is the whole genetic value or its additive part. Lines of unlinked trials get NaN for the last two.
        """
        tables = []
        for group in self.solution.groups(lines, self._markers(inputs)):
            deviations = part.deviations(group)
            table = pd.DataFrame({"value": self._in_trait_unit(part.values(deviations))}, group.names)
            if with_errors and self._gives_errors:
                explained = part.explained(deviations).variances().clip(0, deviations.variances)
                table["error_variance"] = self.unit**2 * (deviations.variances - explained)
                table["reliability"] = self._reliability(explained, deviations.variances)
                table.loc[group.names.intersection(self.unlinked), ["error_variance", "reliability"]] = np.nan
            tables.append(table)
        return pd.concat(tables).loc[lines]

    @property
    def _gives_errors(self) -> bool:
        """Whether prediction error variances and reliabilities can be given."""
        return self.knows_errors and self.has_variance and self.solution.has_right_errors

    def _reliability(self, explained: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """Return the explained share of each variance, or NaN where the variance is about 0, as in identical sibs."""
        least = 1e-5 * sum(self.solution.genetic.values())
        return np.clip(explained / np.where(variances > least, variances, np.nan), 0, 1)

    def _predict(self, targets: pd.DataFrame, inputs: Inputs, *, with_errors: bool) -> pd.DataFrame:
        codes, names = pd.factorize(targets["line"])
        table = self._estimates(self.solution.whole, pd.Index(names), inputs, with_errors=with_errors)
        table.insert(0, "predicted", self.report.mean + table.pop("value"))
        return table.iloc[codes].set_axis(targets.index)

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return self._predict(targets, inputs, with_errors=True)

    def predict_values(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return self._predict(targets, inputs, with_errors=False)

    def breeding_values(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        if not self.solution.additive.weights:
            return None
        table = self._estimates(self.solution.additive, lines, inputs, with_errors=True)
        names = {
            "value": "breeding_value",
            "reliability": "breeding_value_reliability",
            "error_variance": "breeding_value_error_variance",
        }
        return table.reindex(columns=list(names)).rename(columns=names)

    def reliability_within_families(self, inputs: Inputs) -> pd.Series | None:
        families = inputs.families[inputs.families.duplicated(keep=False)].sort_values(kind="stable")
        if families.empty or not self._gives_errors:
            return None
        # Whole families share a batch, because each batch costs a pass over the tested lines' markers.
        batches = families.map(families.groupby(families).size().cumsum() // LINES_AT_ONCE)
        return pd.concat(
            [self._reliability_within(batch, self._markers(inputs)) for _, batch in families.groupby(batches)]
        )

    def _reliability_within(self, families: pd.Series, markers: MarkerMatrix | None) -> pd.Series:
        """Return the reliability of each line's deviation from its family's mean, for a batch of whole families."""
        solution = self.solution
        group = self.solution.kinship.group(families.index, markers)
        deviations = solution.whole.deviations(group)
        variances = deviations.targets.with_own_line.copy()
        by_family = families.groupby(families).indices.values()
        for members in by_family:
            siblings = group.at(members[spread_over(len(members), LINES_AT_ONCE)])
            (among,) = solution.kinship.between(group.at(members), siblings, solution.genetic)
            with_family = among.mean(axis=1, dtype=float)
            # Var(g − family mean) = Var(g) − 2 Cov(g, family mean) + Var(family mean).
            variances[members] += with_family.mean() - 2 * with_family
        explained = solution.whole.explained(deviations).less_group_means(by_family).variances()
        return pd.Series(self._reliability(explained, variances), families.index)

    def error_factors(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        if not self._gives_errors:
            return None
        return self.unit * error_factors(self.solution, lines, self._markers(inputs))

    def marker_effects(self) -> pd.DataFrame | None:
        solution = self.solution
        kinship = self.solution.kinship
        if kinship.markers is None:
            return None
        effects = kinship.marker_effects(solution.posterior.coefficients, solution.genetic)
        return effects_table(kinship.markers.panel, self._in_trait_unit(effects))

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"trial_weights": self.trials} if len(self.trials) > 1 else {}

    def state(self) -> State:
        """Save the lines' means and the variances, which are far smaller than the factorised equations."""
        solution = self.solution
        kinship = self.solution.kinship
        facts = {
            "tested": list(kinship.tested.names),
            "genetic": dict(solution.genetic),
            "unlinked": list(self.unlinked),
            "unit": self.unit,
            "knows_errors": self.knows_errors,
            "has_variance": self.has_variance,
            "report": self.report.to_facts(),
        }
        arrays = {f"means/{field.name}": getattr(solution.means, field.name) for field in fields(LineMeans)}
        return State(facts, arrays) | inputs_state(self.inputs, kinship.tested.names.union(kinship.anchor_names))

    def restore(self, state: State) -> None:
        facts = state.facts
        self.inputs = restore_inputs(state)
        kinship = Kinship(pd.Index(facts["tested"]), self.inputs, uses_relatives=self.uses_relatives)
        self.solution = Solution(kinship, facts["genetic"], LineMeans(**state.arrays_under("means/")))
        self.unit = facts["unit"]
        self.knows_errors = facts["knows_errors"]
        self.has_variance = facts["has_variance"]
        self.unlinked = pd.Index(facts["unlinked"], dtype=str)
        self.trials = pd.DataFrame()
        self.report = FitReport.from_facts(facts["report"])


class PhenotypesAlone(Combined):
    """Combined BLUP with every line unrelated to the others."""

    uses_relatives = False
