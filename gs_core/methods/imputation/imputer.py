"""Fills every gap in joined genotypes by the best method that the map, the pedigree and the ploidy allow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, are_missing, as_floats, blocks
from gs_core.domain.messages import Message
from gs_core.methods.devices.threads import threads_for
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.genetics.qc import marker_statistics
from gs_core.methods.imputation.filling import Filling
from gs_core.methods.imputation.from_ld import FromLD
from gs_core.methods.imputation.from_parents import FromParents
from gs_core.methods.imputation.from_population import FromPopulation
from gs_core.methods.imputation.map_check import MapCheck, checked_map
from gs_core.methods.imputation.panels import Panel, panels_of
from gs_core.methods.imputation.templates import Population, StatedPhase

PARENTS = "parents"
POPULATION = "population"
LOCAL_LD = "local LD"
# The markers' means and variances are those of at most this many lines of each panel.
SAMPLED_LINES = 500
# With this many dense lines, local LD adds to what the population's haplotypes tell. It adds to what the parents'
# tell if some of them are of the family, since those show where a parent's own calls are wrong.
DONORS_FOR_BLEND = 60
SIBS_FOR_BLEND = 10


@dataclass(frozen=True, eq=False)
class Imputed:
    """The lines in some `rows` of the genotypes, with their `calls` and what was `predicted`, both lines × markers.

    At a line's own call, a prediction has not seen that call, or is NaN. `doubt` is each line's expected sum of
    squared errors over its gaps. `methods` names what filled each line, and `is_doubted` marks those that fit the
    population better than their recorded parents.
    """

    rows: np.ndarray
    calls: np.ndarray
    predicted: np.ndarray
    doubt: np.ndarray
    methods: np.ndarray
    is_doubted: np.ndarray

    @cached_property
    def dosages(self) -> np.ndarray:
        """The calls, with the gaps filled to a hundredth."""
        return np.where(np.isnan(self.calls), self.predicted.round(2), self.calls)


class Imputer:
    """Imputes any of the lines of `genotypes` from the others. Calls are never changed.

    Placed markers of diploids follow the Li and Stephens model: with the parents as templates where they are dense, and
    the population otherwise. Polyploids, and markers without a place that the calls bear out, follow local LD.
    `linkage` is the `given_linkage` as the check of the map leaves it.
    """

    def __init__(
        self,
        genotypes: Genotypes,
        linkage: Linkage,
        pedigree: pd.DataFrame | None = None,
        stated_phase: StatedPhase | None = None,
    ) -> None:
        self.genotypes = genotypes
        self.given_linkage = linkage
        self.pedigree = pedigree
        self.stated_phase = stated_phase
        self.panels = sorted(panels_of(genotypes.dosages), key=lambda panel: -len(panel.rows))
        if not genotypes.call_rates.all():
            self.panels.append(Panel(np.flatnonzero(genotypes.call_rates == 0), np.zeros(len(genotypes.markers), bool)))
        self.panel_numbers = np.empty(len(genotypes.lines), int)
        for number, panel in enumerate(self.panels):
            self.panel_numbers[panel.rows] = number
        sample = np.concatenate([panel.rows[spread_over(len(panel.rows), SAMPLED_LINES)] for panel in self.panels])
        statistics = marker_statistics(genotypes.select(genotypes.line_index[sample]))
        self.means = statistics["mean"].to_numpy(np.float32)
        self.variances = statistics["variance"].to_numpy(np.float32)

        self.map_check: MapCheck | None = None
        if genotypes.ploidy == 2 and linkage.placed.any():
            self.map_check = checked_map(genotypes, linkage)
            linkage = self.map_check.linkage
        self.linkage = linkage
        population = Population(genotypes, linkage, pedigree, self.means / genotypes.ploidy, stated_phase)
        self.from_parents = FromParents(population, self._completed)
        self._from_population = FromPopulation(population, self.panels, self.from_parents.has_parents)
        self.by_haplotypes = self._from_population.fills & (genotypes.ploidy == 2)
        self._second_opinion = FromLD(genotypes, self.panels, np.flatnonzero(self.by_haplotypes))
        self._without_map = FromLD(genotypes, self.panels, np.flatnonzero(~self.by_haplotypes & ~self.never_called))

    @property
    def notes(self) -> tuple[Message, ...]:
        """What the check of the map has to say."""
        return self.map_check.notes if self.map_check else ()

    def in_blocks(self, rows: np.ndarray) -> Iterator[Imputed]:
        """Impute the lines in these rows, in order, a block at a time."""
        for part in blocks(len(rows), len(self.genotypes.markers)):
            yield self.imputed(rows[part])

    def imputed(self, rows: np.ndarray) -> Imputed:
        """Impute the lines in these rows, which must be few enough to hold as floats."""
        # The matrices are many and small, and the other cores have chains to run and files to compress.
        with threads_for(0):
            return self._imputed(rows)

    def _imputed(self, rows: np.ndarray) -> Imputed:
        calls = as_floats(self.genotypes.dosages[rows])
        filling = Filling.empty(calls.shape)
        methods = np.full(len(rows), LOCAL_LD, object)
        is_doubted = np.zeros(len(rows), bool)
        for number in np.unique(self.panel_numbers[rows]):
            panel = self.panels[number]
            lines = np.flatnonzero(self.panel_numbers[rows] == number)
            if self.by_haplotypes.any():
                of_panel, from_parents = self._by_haplotypes(calls[lines], rows[lines], panel)
                methods[lines] = np.where(from_parents, PARENTS, POPULATION)
                is_doubted[lines] = ~from_parents & self.from_parents.has_parents[rows[lines]]
            else:
                of_panel = filling.at(lines)
            self._without_map.fill(of_panel, calls[lines], rows[lines], panel, self.pedigree)
            filling.put(lines, of_panel)
        filling.predicted[:, self.never_called] = self.genotypes.ploidy / 2
        return Imputed(rows, calls, filling.predicted, filling.doubt, methods, is_doubted)

    def _by_haplotypes(self, calls: np.ndarray, rows: np.ndarray, panel: Panel) -> tuple[Filling, np.ndarray]:
        """Fill the placed markers of lines of one panel, and mark the lines that were filled from their parents.

        A line whose calls cast doubt on its parents is imputed both ways, and keeps what predicts those calls better.
        """
        filling = Filling.empty(calls.shape)
        from_parents = np.zeros(len(rows), bool)
        blends = self._from_population.fewest_donors >= DONORS_FOR_BLEND
        for ancestors, lines in self.from_parents.by_family(rows).items():
            of_family, is_doubted = self.from_parents.fill(calls[lines], ancestors, panel)
            if blends and self.from_parents.dense_sibs[ancestors] >= SIBS_FOR_BLEND:
                self._second_opinion.blend(of_family, calls[lines], panel)
            filling.put(lines, of_family)
            from_parents[lines] = ~is_doubted
        others = np.flatnonzero(~from_parents)
        if len(others):
            of_population = self._from_population.fill(calls[others], rows[others], panel)
            if blends:
                self._second_opinion.blend(of_population, calls[others], panel)
            from_parents[others] = filling.at(others).beats(of_population, calls[others])
            is_taken = ~from_parents[others]
            filling.put(others[is_taken], of_population.at(is_taken))
        return filling, from_parents

    def _completed(self, rows: np.ndarray) -> np.ndarray:
        """Predict the placed markers of the lines in these rows from the population."""
        predicted = np.empty((len(rows), len(self.genotypes.markers)), np.float32)
        for number in np.unique(self.panel_numbers[rows]):
            lines = np.flatnonzero(self.panel_numbers[rows] == number)
            for part in blocks(len(lines), len(self.genotypes.markers)):
                some = rows[lines[part]]
                calls = as_floats(self.genotypes.dosages[some])
                predicted[lines[part]] = self._from_population.fill(calls, some, self.panels[number]).predicted
        return predicted

    @cached_property
    def never_called(self) -> np.ndarray:
        """For each marker, whether no line has a call. Such a marker gets half the ploidy in every line."""
        found = ~np.any([panel.typed for panel in self.panels], axis=0)
        for rows in blocks(len(self.genotypes.lines), int(found.sum())):
            found[found] = are_missing(self.genotypes.dosages[rows, found]).all(axis=0)
        return found
