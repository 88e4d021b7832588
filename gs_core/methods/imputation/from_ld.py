"""Imputes without a map, by local LD, with errors that allow for how unlike the dense lines each line is."""

from functools import cached_property

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.methods.imputation.filling import Filling
from gs_core.methods.imputation.local_ld import LocalLD
from gs_core.methods.imputation.novelty import Novelty
from gs_core.methods.imputation.panels import Panel

# If local LD fills under this share of the markers, how unlike the dense lines a line is does not matter.
FEW_MARKERS = 0.01


class FromLD:
    """Predicts the markers in some `columns`. Each method takes lines of one panel, as lines × all markers."""

    def __init__(self, genotypes: Genotypes, panels: list[Panel], columns: np.ndarray) -> None:
        self._genotypes = genotypes
        self._panels = panels
        self._columns = columns
        self._novelties: dict[Panel, Novelty | None] = {}

    def blend(self, filling: Filling, calls: np.ndarray, panel: Panel) -> None:
        """Average what haplotypes have given for these lines' gaps with what local LD gives.

        Each weighs by the inverse square of its expected error, so that the better counts for nearly all where the two
        differ much. The line's doubt becomes the lesser of the two.
        """
        columns = self._columns
        dosages, errors = self._predicted(calls, panel)
        is_gap = np.isnan(calls[:, columns])
        doubt = (errors * is_gap).sum(axis=1)
        weights = filling.doubt**2 / (filling.doubt**2 + doubt**2 + 1e-12)
        filling.predicted[:, columns] += weights[:, None] * np.where(is_gap, dosages - filling.predicted[:, columns], 0)
        filling.doubt[:] = np.minimum(filling.doubt, doubt)

    def fill(
        self, filling: Filling, calls: np.ndarray, rows: np.ndarray, panel: Panel, pedigree: pd.DataFrame | None
    ) -> None:
        """Fill the gaps that are still open from local LD or, wherever that is the surer, with the parents' mean."""
        columns = self._columns
        is_gap = np.isnan(calls[:, columns]) & np.isnan(filling.predicted[:, columns])
        lines = np.flatnonzero(is_gap.any(axis=1))
        if not len(lines):
            return
        dosages, errors = self._predicted(calls[lines], panel)
        means, variances = parents_means(self._genotypes, pedigree, rows[lines], columns)
        is_surer = variances < errors
        cells = np.ix_(lines, columns)
        filling.predicted[cells] = np.where(is_gap[lines], np.where(is_surer, means, dosages), filling.predicted[cells])
        filling.doubt[lines] += (np.where(is_surer, variances, errors) * is_gap[lines]).sum(axis=1)
        if novelty := self._novelty(panel):
            is_ours = np.isin(novelty.columns, columns)
            own = novelty.columns[is_ours]
            at_calls = novelty.predicted(calls)[:, is_ours].clip(0, self._genotypes.ploidy)
            filling.predicted[:, own] = np.where(np.isnan(at_calls), filling.predicted[:, own], at_calls)

    @cached_property
    def _local_ld(self) -> LocalLD:
        return LocalLD(self._genotypes, self._columns)

    def _novelty(self, panel: Panel) -> Novelty | None:
        if panel not in self._novelties:
            matters = np.count_nonzero(~panel.typed[self._columns]) >= FEW_MARKERS * len(panel.typed)
            self._novelties[panel] = Novelty.of(self._genotypes, panel, self._panels) if matters else None
        return self._novelties[panel]

    def _predicted(self, calls: np.ndarray, panel: Panel) -> tuple[np.ndarray, np.ndarray]:
        """Give dosages and their expected squared errors, as lines × the columns."""
        dosages, errors = self._local_ld.predict(calls)
        if novelty := self._novelty(panel):
            errors += np.outer(novelty.excess(calls).astype(np.float32), ~panel.typed[self._columns])
        return dosages, errors


def parents_means(
    genotypes: Genotypes, pedigree: pd.DataFrame | None, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the mean of each line's two parents at these markers, and the most that its dosage may vary around it.

    Both are NaN where a parent has no call. In diploids the variance is that of inbred progeny, and in polyploids
    that of an F1 under bivalent pairing.
    """
    ploidy = genotypes.ploidy
    means = np.full((len(rows), len(columns)), np.nan, np.float32)
    variances = means.copy()
    if pedigree is None:
        return means, variances
    recorded = pedigree.reindex(genotypes.line_index[rows])
    parents = np.array([genotypes.line_index.get_indexer(recorded[side]) for side in ("mother", "father")])
    lines = np.flatnonzero((parents >= 0).all(axis=0))
    mothers, fathers = (as_floats(genotypes.dosages[side[lines]].take(columns, axis=1)) for side in parents)
    means[lines] = (mothers + fathers) / 2
    if ploidy == 2:
        variances[lines] = means[lines] * (2 - means[lines])
    else:
        heterozygosity = mothers * (ploidy - mothers) + fathers * (ploidy - fathers)
        variances[lines] = heterozygosity / (4 * max(ploidy - 1, 1))
    return means, variances
