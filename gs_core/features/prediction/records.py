"""Turns a trait's plots into training records, anew for each subset of plots that a model may learn from."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.rounding import is_constant
from gs_core.features.prediction.blues import TrialFits, blue_records
from gs_core.methods.trials.corrections import Adjustment, corrected_plots, screen_inputs
from gs_core.methods.trials.series import UNNAMED
from gs_core.methods.trials.transformation import transformation_notes, transformed

CELL = ["line", "environment"]


def without_design(adjustment: Adjustment) -> Adjustment:
    """Keep the part of an adjustment that applies to plain records: the screening and the transformation."""
    return Adjustment(kept=adjustment.kept, screened=adjustment.screened, transformation=adjustment.transformation)


def in_varying_trials(records: pd.DataFrame) -> np.ndarray:
    """Mark the records that have a value, in a trial whose values are not all the same."""
    present = records.dropna(subset="value")
    is_flat = present.groupby("environment")["value"].agg(is_constant).astype(bool)
    return (records["value"].notna() & records["environment"].isin(is_flat.index[~is_flat])).to_numpy()


class TraitRecords:
    """Makes training records from any subset of one trait's plots.

    `cells` has the line, environment and trait of each possible record. With `by_design`, a cell is a line in a trial,
    and its value is a BLUE. Otherwise a cell is a plot.

    The public methods take a mask over `cells`. Gross errors, other units and weights are judged from those cells
    alone. A trial's design is fitted to all of its plots, since the field is the same for every line in it.
    """

    def __init__(self, phenotypes: Phenotypes, trait: str, adjustment: Adjustment, *, by_design: bool) -> None:
        self.phenotypes = phenotypes
        self.trait = trait
        self.by_design = by_design
        self.adjustment = adjustment if by_design else without_design(adjustment)
        plots = phenotypes.plots[["line", "trial"]].assign(value=phenotypes.values[trait]).dropna(subset="value")
        environments = plots["trial"].replace("", UNNAMED) if by_design else plots["trial"]
        self._plots = plots.assign(environment=environments).sort_values([*CELL, "value"])
        self._values = phenotypes.values.loc[self._plots.index]
        starts_cell = ~self._plots.duplicated(CELL) if by_design else np.ones(len(plots), bool)
        self._cell_of_plot = np.cumsum(np.asarray(starts_cell)) - 1
        self.cells = self._plots.loc[starts_cell, CELL].assign(trait=trait).reset_index(drop=True)
        self._fits = TrialFits(self.adjustment.spatial)
        self._screenings: dict[bytes, tuple[pd.DataFrame, pd.DataFrame]] = {}

    def records(
        self, cells: np.ndarray, context: Context | None = None, notes: list[Message] | None = None
    ) -> pd.DataFrame:
        """Give the line, environment, trait, value and weight of these cells, except those that are set aside."""
        plot_mask = cells[self._cell_of_plot]
        if not plot_mask.any():
            return self.cells[cells].assign(value=np.nan, weight=np.nan)
        if not self.by_design:
            values = transformed(self._screened(plot_mask)[self.trait], self.adjustment.transformation, self.trait)
            return self.cells[cells].assign(value=values.to_numpy(), weight=1.0).dropna(subset="value")
        trial_notes: list[Message] = []
        blues = self._blues(plot_mask, context or Context(), trial_notes)
        wanted = self.cells[cells].rename(columns={"environment": "trial"}).reset_index(names="cell")
        blues_by_cell = wanted.merge(blues).set_index("cell").rename_axis(None)
        records = blue_records(blues_by_cell, self.trait, trial_notes)
        if notes is not None:
            notes += [Message("prediction.about_trait", trait=self.trait, note=note) for note in trial_notes]
        return records

    def set_aside(self, cells: np.ndarray) -> pd.DataFrame:
        """List the plots of these cells that are set aside or rescaled, by file and row."""
        _, findings = self._screening(cells[self._cell_of_plot])
        return findings

    def has_true_zero(self, cells: np.ndarray) -> bool:
        """Whether percentages are meaningful: the trait is not transformed, and none of these plots is negative.

        The plots decide, because the BLUEs of a count or a 0/1 trait can fall a little below zero.
        """
        if self.adjustment.transformation != "none":
            return False
        return bool(self._screened(cells[self._cell_of_plot])[self.trait].min() >= 0)

    def scale_notes(self, cells: np.ndarray) -> list[Message]:
        """Say which scale the records are on or, for a skewed count, propose one."""
        plot_mask = cells[self._cell_of_plot]
        values = self._screened(plot_mask)[self.trait]
        trials = self._plots.loc[plot_mask, "environment"]
        return transformation_notes(values, trials, self.adjustment.transformation, self.trait)

    def _screening(self, plot_mask: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Screen these plots. Returns the rows of values that change, and a table of the changes.

        The answer is cached, because each model of a fold asks for the same.
        """
        key = hashlib.sha256(np.packbits(plot_mask).tobytes()).digest()
        if key not in self._screenings:
            plots = self.phenotypes.plots.loc[self._plots.index[plot_mask]]
            subset = replace(self.phenotypes, plots=plots, values=self._values[plot_mask])
            screened, findings = screen_inputs(subset, self.trait, self.adjustment)
            is_changed = (screened.values != subset.values) & subset.values.notna()
            self._screenings[key] = screened.values[is_changed.any(axis=1)], findings
        return self._screenings[key]

    def _screened(self, plot_mask: np.ndarray) -> pd.DataFrame:
        """Give these plots' values of all traits after screening: on the common scale, or NaN if set aside."""
        changed, _ = self._screening(plot_mask)
        values = self._values[plot_mask].copy()
        values.loc[changed.index] = changed
        return values

    def _blues(self, plot_mask: np.ndarray, context: Context, notes: list[Message]) -> pd.DataFrame:
        """Fit the trials that these plots lie in, and give their BLUEs."""
        values = self._with_rest_of_trials(plot_mask).reindex(self.phenotypes.plots.index)
        # The values are screened already, and must not be screened a second time.
        adjustment = replace(self.adjustment, screened=False)
        plots, covariates = corrected_plots(replace(self.phenotypes, values=values), self.trait, adjustment, notes)
        try:
            return self._fits.blues(plots, covariates, context, notes)
        except InputError as error:
            raise InputError(Message("prediction.design_unfit", trait=self.trait, cause=error.message)) from error

    def _with_rest_of_trials(self, plot_mask: np.ndarray) -> pd.DataFrame:
        """Give the screened values of these plots and, on the same scale, those of the other plots in their trials.

        Screening whole trials may rescale a trial differently from screening these plots alone. The other plots are
        therefore multiplied by the trial's median ratio between the two screenings.
        """
        values = self._screened(plot_mask)
        trials = self._plots["environment"]
        whole_trials = self._screened(trials.isin(trials[plot_mask].unique()).to_numpy())
        scales = (values / whole_trials.loc[values.index]).groupby(trials[plot_mask]).median()
        rest = whole_trials.drop(values.index)
        return pd.concat([values, rest * scales.reindex(trials[rest.index]).fillna(1).to_numpy()])


@dataclass(frozen=True, eq=False)
class LearnedRecords:
    """The `cells` of a trait that a run may learn from, as a mask over the source's, and their `records`."""

    source: TraitRecords
    cells: np.ndarray
    records: pd.DataFrame

    @property
    def by_cell(self) -> pd.DataFrame:
        """A row for every cell of the source, with no value where it is not learned from."""
        return self.source.cells.join(self.records["value"])

    def within(self, allowed: np.ndarray) -> pd.DataFrame:
        """Make the records as they would be if the files held nothing but the cells that this mask allows."""
        cells = self.cells & allowed
        return self.records if (cells == self.cells).all() else self.source.records(cells)
