"""Imputes lines from the population: which donors give the templates, and which model serves which panel."""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.pedigree import all_parents
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.imputation.anchors import Anchors
from gs_core.methods.imputation.donors import Donors, donors_of
from gs_core.methods.imputation.filling import Filling
from gs_core.methods.imputation.mosaic import MosaicModel
from gs_core.methods.imputation.panels import Panel
from gs_core.methods.imputation.templates import Population, Templates, are_inbred

# More donors than this are thinned evenly, and so are those that would take more cells, templates × markers.
MOST_TEMPLATES = 1000
MOST_CELLS = 50_000_000
FEWEST_TEMPLATES = 100
MOST_PHASED = 300
# If under this share of the donors are heterozygous, phasing them is not worth its time.
FEW_HETEROZYGOUS = 0.1
# The settings are tuned on as many lines as have this many calls, within these bounds.
TUNING_CALLS = 12_000
TUNING_LINES = (4, 80)
# They are not tuned for a panel in which the population fills under this share of all the gaps.
FEW_GAPS = 0.01


@dataclass(frozen=True, eq=False)
class _Pool:
    """The templates of one set of donors, with the model that has been tuned for each panel so far."""

    templates: Templates
    models: dict[tuple[Panel, bool], MosaicModel]


class FromPopulation:
    """Fills each set of markers from the lines that have it. Templates and settings are found when first needed."""

    def __init__(self, population: Population, panels: list[Panel], has_parents: np.ndarray) -> None:
        """`has_parents` marks the lines that will be imputed from their parents, unless they do not fit those."""
        gaps = 1 - population.genotypes.call_rates
        self._is_worth_tuning = {
            panel: gaps[panel.rows][~has_parents[panel.rows]].sum() >= FEW_GAPS * gaps.sum() for panel in panels
        }
        self._population = population
        self._donors = donors_of(population.genotypes, panels)
        self._pools: dict[Donors, _Pool] = {}

    @property
    def fills(self) -> np.ndarray:
        """For each marker, whether it is placed and has donors."""
        return np.any([donors.fills for donors in self._donors], axis=0) & self._population.linkage.placed

    @property
    def fewest_donors(self) -> int:
        """The number of lines in the smallest set of donors."""
        return min(len(donors.rows) for donors in self._donors)

    def fill(self, calls: np.ndarray, rows: np.ndarray, panel: Panel) -> Filling:
        """Impute lines of one panel, from their `calls`, which are lines × all markers."""
        filling = Filling.empty(calls.shape)
        is_inbred = are_inbred(calls, self._population.frequencies)
        # Predictions of a line's own calls should come from the donors that fill most of its gaps, so those go last.
        for donors in sorted(self._donors, key=lambda donors: np.count_nonzero(donors.fills & ~panel.typed)):
            has_gaps = (np.isnan(calls) & donors.fills & self._population.linkage.placed).any(axis=1)
            for inbred in np.unique(is_inbred[has_gaps]):
                lines = np.flatnonzero(has_gaps & (is_inbred == inbred))
                model = self._model(donors, panel, inbred=bool(inbred))
                estimate = model.estimate(calls[lines], rows[lines], 1 if inbred else 2)
                filling.take(lines, estimate, calls[lines], donors.fills)
        return filling

    def _model(self, donors: Donors, panel: Panel, *, inbred: bool) -> MosaicModel:
        """Give the model for the inbred or the heterozygous lines of a panel, tuned on some of them."""
        if donors not in self._pools:
            self._pools[donors] = _Pool(self._templates(donors), {})
        pool = self._pools[donors]
        if (panel, inbred) not in pool.models:
            anchors = Anchors.of(self._population.linkage, donors.typed, panel.typed)
            model = pool.models.get((panel, not inbred)) or MosaicModel.of(anchors, pool.templates)
            rows = panel.rows[spread_over(len(panel.rows), 5 * TUNING_LINES[1])]
            rows = rows[self._population.are_inbred(rows) == inbred]
            rows = rows[spread_over(len(rows), int(np.clip(TUNING_CALLS / max(panel.typed.sum(), 1), *TUNING_LINES)))]
            if len(rows) and self._is_worth_tuning[panel]:
                model = model.tuned(self._population.calls(rows), rows, 1 if inbred else 2)
            pool.models[panel, inbred] = model
        return pool.models[panel, inbred]

    def _templates(self, donors: Donors) -> Templates:
        """Make templates of as many donors as time and memory allow. Recorded parents are taken first."""
        population = self._population
        most = int(np.clip(MOST_CELLS / len(donors.typed), FEWEST_TEMPLATES, MOST_TEMPLATES))
        rows = self._thinned(donors.rows, most)
        is_inbred = population.are_inbred(rows)
        if (~is_inbred).mean() < FEW_HETEROZYGOUS:
            return population.templates(rows, rows[:0])
        to_phase = self._thinned(rows[~is_inbred], min(MOST_PHASED, most // 2))
        return population.templates(rows[is_inbred], to_phase)

    def _thinned(self, rows: np.ndarray, most: int) -> np.ndarray:
        """Keep at most this many of the rows: parents for up to half, and others at even steps."""
        if len(rows) <= most:
            return rows
        parents = all_parents(self._population.pedigree)
        first = rows[self._population.genotypes.line_index[rows].isin(parents)]
        first = first[spread_over(len(first), most // 2)]
        others = np.setdiff1d(rows, first)
        return np.union1d(first, others[spread_over(len(others), most - len(first))])
