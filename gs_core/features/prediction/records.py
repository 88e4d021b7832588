"""From a trait's plots to the records that a model is given, made afresh from whichever plots it may learn from."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError, quoted
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.rounding import is_constant
from gs_core.features.prediction.blues import TrialFits, blue_records
from gs_core.methods.trials.corrections import Adjustment, corrected_plots, screen_inputs
from gs_core.methods.trials.series import UNNAMED
from gs_core.methods.trials.transformation import transformation_notes, transformed

CELL = ["line", "environment"]


def without_design(adjustment: Adjustment) -> Adjustment:
    """The part of an adjustment that applies to plain records: the screening and the transformation."""
    return Adjustment(kept=adjustment.kept, screened=adjustment.screened, transformation=adjustment.transformation)


def in_varying_trials(records: pd.DataFrame) -> np.ndarray:
    """The records that have a value, in a trial whose values are not all the same."""
    present = records.dropna(subset="value")
    is_flat = present.groupby("environment")["value"].agg(is_constant).astype(bool)
    return (records["value"].notna() & records["environment"].isin(is_flat.index[~is_flat])).to_numpy()


class TraitRecords:
    """One trait's plots. `cells` has the line, environment and trait of each: of each line in each trial, `by_design`.

    The methods take a mask over `cells`. Gross errors, other units and weights are judged from those cells alone.
    A trial's design is fitted to all of its plots, since the field is the same for every line in it.
    """

    def __init__(self, phenotypes: Phenotypes, trait: str, adjustment: Adjustment, *, by_design: bool) -> None:
        self.phenotypes, self.trait, self.by_design = phenotypes, trait, by_design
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
        self, cells: np.ndarray, context: Context | None = None, notes: list[str] | None = None
    ) -> pd.DataFrame:
        """line, environment, trait, value and weight, under the index of `cells`, without what is set aside."""
        chosen = cells[self._cell_of_plot]
        if not chosen.any():
            return self.cells[cells].assign(value=np.nan, weight=np.nan)
        if not self.by_design:
            values = transformed(self._screened(chosen)[self.trait], self.adjustment.transformation, self.trait)
            return self.cells[cells].assign(value=values.to_numpy(), weight=1.0).dropna(subset="value")
        found: list[str] = []
        blues = self._blues(chosen, context or Context(), found)
        wanted = self.cells[cells].rename(columns={"environment": "trial"}).reset_index(names="cell")
        records = blue_records(wanted.merge(blues).set_index("cell").rename_axis(None), self.trait, found)
        if notes is not None:
            notes += [f"{quoted(self.trait)}: {note}" for note in found]
        return records

    def set_aside(self, cells: np.ndarray) -> pd.DataFrame:
        """The plots of these cells that are set aside or rescaled, by file and row."""
        return self._screening(cells[self._cell_of_plot])[1]

    def has_true_zero(self, cells: np.ndarray) -> bool:
        """Whether a per cent means anything: the trait is not transformed, and none of these plots is negative.

        The plots decide, because the BLUEs of a count or a 0/1 trait can fall a little below zero.
        """
        if self.adjustment.transformation != "none":
            return False
        return bool(self._screened(cells[self._cell_of_plot])[self.trait].min() >= 0)

    def scale_notes(self, cells: np.ndarray) -> list[str]:
        """Says which scale the records are on or, for a skewed count, proposes one."""
        chosen = cells[self._cell_of_plot]
        values, trials = self._screened(chosen)[self.trait], self._plots.loc[chosen, "environment"]
        return transformation_notes(values, trials, self.adjustment.transformation, self.trait)

    def _screening(self, chosen: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows that screening these plots changes, and the list of them. Each model of a fold asks for the same."""
        key = hashlib.sha256(np.packbits(chosen).tobytes()).digest()
        if key not in self._screenings:
            keys = self._plots.index[chosen]
            alone = replace(self.phenotypes, plots=self.phenotypes.plots.loc[keys], values=self._values[chosen])
            screened, findings = screen_inputs(alone, self.trait, self.adjustment)
            is_changed = (screened.values != alone.values) & alone.values.notna()
            self._screenings[key] = screened.values[is_changed.any(axis=1)], findings
        return self._screenings[key]

    def _screened(self, chosen: np.ndarray) -> pd.DataFrame:
        """The traits of these plots. Those that this one's records use are on the common scale, or NaN if set aside."""
        changed, _ = self._screening(chosen)
        values = self._values[chosen].copy()
        values.loc[changed.index] = changed
        return values

    def _blues(self, chosen: np.ndarray, context: Context, notes: list[str]) -> pd.DataFrame:
        values = self._with_rest_of_trials(chosen).reindex(self.phenotypes.plots.index)
        as_screened = replace(self.adjustment, screened=False)
        plots, covariates = corrected_plots(replace(self.phenotypes, values=values), self.trait, as_screened, notes)
        try:
            return self._fits.blues(plots, covariates, context, notes)
        except InputError as error:
            cure = "Or train without the trial design (--no-design)."
            raise InputError(f"{quoted(self.trait)} in {error} {cure}") from error

    def _with_rest_of_trials(self, chosen: np.ndarray) -> pd.DataFrame:
        """The screened traits of these plots and, on the same scale, of the other plots in their trials."""
        values, trials = self._screened(chosen), self._plots["environment"]
        whole_trials = self._screened(trials.isin(trials[chosen].unique()).to_numpy())
        scales = (values / whole_trials.loc[values.index]).groupby(trials[chosen]).median()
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
        """The records as they would be if the files held nothing but the cells that this mask allows."""
        cells = self.cells & allowed
        return self.records if (cells == self.cells).all() else self.source.records(cells)
