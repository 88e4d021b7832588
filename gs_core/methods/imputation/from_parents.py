"""Imputes lines from their parents: who belongs to which family, and what each family's model has learned."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.imputation.anchors import Anchors
from gs_core.methods.imputation.family import FamilyModel, best_rate, dense_ancestors
from gs_core.methods.imputation.filling import Filling
from gs_core.methods.imputation.panels import Panel
from gs_core.methods.imputation.templates import Population, Templates

Ancestors = tuple[str, ...]
# A line can stand as a parent if it has calls at this share of the markers.
DENSE = 0.6
# A family's model is learned from at most this many lines, and the rate of jumps from a few lines of a few families.
LEARNING_LINES = 40
RATE_FAMILIES = 10
RATE_LINES = 12
# A line may have other parents if, where they all have one allele, over this share of its calls have the other,
# and more than a few stray ones.
DOUBTED = 0.05
STRAY_CALLS = 2
SURE = 0.05


class FromParents:
    """Fills the placed markers of the lines that descend from dense ones.

    `completed` gives the dosages of the lines in some rows without gaps, and is asked for those of the parents.
    `ancestors` has each row's nearest dense ancestors, and `dense_sibs` counts the dense lines of each family.
    """

    def __init__(self, population: Population, completed: Callable[[np.ndarray], np.ndarray]) -> None:
        genotypes = population.genotypes
        self._population = population
        self._completed = completed
        ancestors = dense_ancestors(population.pedigree, set(genotypes.line_index[genotypes.call_rates >= DENSE]))
        self.ancestors: list[Ancestors] = [ancestors.get(line, ()) for line in genotypes.lines]
        self.has_parents = np.array([bool(of_line) for of_line in self.ancestors], bool)
        self.dense_sibs = Counter(self.ancestors[row] for row in np.flatnonzero(genotypes.call_rates >= DENSE))
        self._anchors: dict[Panel, Anchors] = {}
        self._families: dict[Panel, dict[Ancestors, np.ndarray]] = {}
        self._learned: dict[tuple[Panel, Ancestors], tuple[np.ndarray, np.ndarray]] = {}
        self._rates: dict[Panel, float] = {}

    def by_family(self, rows: np.ndarray) -> dict[Ancestors, np.ndarray]:
        """Give the positions among these rows of each family's lines."""
        positions: dict[Ancestors, list[int]] = {}
        for position, row in enumerate(rows):
            positions.setdefault(self.ancestors[row], []).append(position)
        return {ancestors: np.array(found) for ancestors, found in positions.items() if ancestors}

    def are_phased(self, ancestors: Ancestors) -> bool:
        """Whether any of these ancestors is heterozygous, and so has two haplotypes."""
        rows = self._population.genotypes.rows_of(ancestors)
        return bool(np.isin(self._templates.owners, rows).sum() > len(rows))

    def fill(self, calls: np.ndarray, ancestors: Ancestors, panel: Panel) -> tuple[Filling, np.ndarray]:
        """Impute lines of one family and panel. Also mark those whose calls cast doubt on their parents."""
        model = replace(self._model(ancestors, panel), rate=self._rate(panel))
        filling = Filling.empty(calls.shape)
        filling.take(np.arange(len(calls)), model.estimate(calls), calls, self._population.linkage.placed)
        return filling, _are_doubted(calls, model.anchors, model.alleles)

    @cached_property
    def _templates(self) -> Templates:
        """The haplotypes of all the ancestors."""
        ancestors = sorted({line for ancestors in self.ancestors for line in ancestors})
        return self.templates_of(self._population.genotypes.rows_of(ancestors))

    def templates_of(self, rows: np.ndarray) -> Templates:
        """Give the haplotypes of some dense lines. At a gap in a line's calls, each has half its imputed dosage."""
        population = self._population
        is_inbred = population.are_inbred(rows)
        templates = population.templates(rows[is_inbred], rows[~is_inbred])
        for row, dosages in zip(rows, self._completed(rows), strict=True):
            for template in np.flatnonzero(templates.owners == row):
                gaps = np.isnan(templates.alleles[template])
                templates.alleles[template, gaps] = np.nan_to_num(dosages[gaps] / 2, nan=0.5)
        return templates

    def _model(self, ancestors: Ancestors, panel: Panel) -> FamilyModel:
        """Give a family's model. Only what it has learned is kept, since a programme may have thousands of families."""
        population = self._population
        if panel not in self._anchors:
            self._anchors[panel] = Anchors.of(population.linkage, population.linkage.placed, panel.typed)
        anchors = self._anchors[panel]
        is_theirs = np.isin(self._templates.owners, population.genotypes.rows_of(ancestors))
        alleles = self._templates.alleles[is_theirs].take(anchors.columns, axis=1)
        if (panel, ancestors) not in self._learned:
            calls = self._sample(ancestors, panel, LEARNING_LINES)
            is_doubted = _are_doubted(calls, anchors, alleles)
            model = FamilyModel.learned(anchors, alleles, calls if is_doubted.mean() > 0.5 else calls[~is_doubted])
            self._learned[panel, ancestors] = model.prior, model.errors
        return FamilyModel(anchors, alleles, *self._learned[panel, ancestors])

    def _rate(self, panel: Panel) -> float:
        """Give the rate of jumps for all families of a panel, which is chosen on the largest ones."""
        if panel not in self._rates:
            families = self._members(panel)
            largest = sorted(families, key=lambda ancestors: -len(families[ancestors]))[:RATE_FAMILIES]
            n_lines = RATE_LINES * RATE_FAMILIES // len(largest)
            tried = [(self._model(ancestors, panel), self._sample(ancestors, panel, n_lines)) for ancestors in largest]
            self._rates[panel] = best_rate(tried)
        return self._rates[panel]

    def _members(self, panel: Panel) -> dict[Ancestors, np.ndarray]:
        """Give the rows of each family's lines on a panel."""
        if panel not in self._families:
            self._families[panel] = {family: panel.rows[at] for family, at in self.by_family(panel.rows).items()}
        return self._families[panel]

    def _sample(self, ancestors: Ancestors, panel: Panel, most: int) -> np.ndarray:
        """Give the calls of some of a family's lines on a panel."""
        rows = self._members(panel)[ancestors]
        return self._population.calls(rows[spread_over(len(rows), most)])


def _are_doubted(calls: np.ndarray, anchors: Anchors, alleles: np.ndarray) -> np.ndarray:
    """Mark the lines that too often carry an allele which none of the parents' haplotypes has."""
    at_anchors = calls[:, anchors.anchor_columns]
    all_other = alleles[:, anchors.at].max(axis=0) < SURE
    all_counted = alleles[:, anchors.at].min(axis=0) > 1 - SURE
    n_foreign = np.count_nonzero((all_other & (at_anchors > 0.5)) | (all_counted & (at_anchors < 1.5)), axis=1)
    n_telling = np.count_nonzero((all_other | all_counted) & ~np.isnan(at_anchors), axis=1)
    return n_foreign > np.maximum(DOUBTED * n_telling, STRAY_CALLS)
