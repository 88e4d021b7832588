"""The genotypes and the kinship of the lines that parents are drawn from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats, as_stored, stacked
from gs_core.domain.messages import Message
from gs_core.features.data import Dataset, DataSpec
from gs_core.methods.genetics.imputation import filled_from_neighbours
from gs_core.methods.genetics.matrix import MarkerMatrix
from gs_core.methods.models.combined.kinship import ADDITIVE, PEDIGREE, Kinship
from gs_core.methods.models.contract import Inputs

# An imputed dosage counts as a call if it lies this near a whole number.
SURE_DOSAGE = 0.25


@dataclass(frozen=True, eq=False)
class ScoredLines:
    """New candidates' `genotypes` at a model's markers, counting the model's alleles.

    `is_shared` marks the markers that their files have. `donors` are the lines that their missing calls are imputed
    from, if the training imputed from neighbours. `imputed` are the dosages that they were scored from, if those were
    imputed from linkage.
    """

    genotypes: Genotypes
    is_shared: np.ndarray
    donors: Genotypes | None
    imputed: Genotypes | None = None


@dataclass(frozen=True, eq=False)
class Population:
    """A training's lines, of which those `trained` have records, and any `scored` candidates.

    `data` names the files of both. A line that is in both has the calls with which it was scored.
    """

    data: DataSpec
    dataset: Dataset
    inputs: Inputs
    trained: pd.Index
    scored: ScoredLines | None = None

    @cached_property
    def genotyped(self) -> pd.Index:
        """The lines with markers or, if there are no markers, those of the relationship matrix."""
        if self.scored is None:
            return self.dataset.genotyped
        return self.dataset.genotyped.union(self.scored.genotypes.line_index)

    def calls(self, lines: pd.Index) -> Genotypes:
        """Give these genotyped lines' calls at the model's markers, with the missing ones left missing."""
        return self._joined(lines, self.dataset.require_genotypes(), self._scored_among(lines))

    def sure_calls(self, lines: pd.Index) -> np.ndarray:
        """Give these lines' `calls` as floats, and fill each gap that was imputed from linkage with little doubt."""
        calls = as_floats(self.calls(lines).dosages)
        if not (self.dataset.imputed or (self.scored and self.scored.imputed)):
            return calls
        dosages = as_floats(self.markers(lines).select(lines).dosages())
        is_sure = np.abs(dosages - np.rint(dosages)) <= SURE_DOSAGE
        return np.where(np.isnan(calls) & is_sure, np.rint(dosages), calls)

    def markers(self, lines: pd.Index) -> MarkerMatrix:
        """Give a matrix that holds these genotyped lines, with missing calls imputed as in training."""
        trained = self.inputs.markers
        scored = self._scored_among(lines)
        if self.scored is None or scored is None:
            return trained
        if self.scored.imputed:
            scored = self.scored.imputed.select(scored.lines)
        if self.scored.donors:
            scored = filled_from_neighbours(scored, self.scored.donors)
        return MarkerMatrix(self._joined(lines, trained.genotypes, scored), trained.panel)

    def coancestries(self, parents: pd.Index, notes: list[Message]) -> np.ndarray:
        """Return the parents × parents coancestries: their additive relationships divided by the ploidy.

        A parent without markers is related to the others through the pedigree, and to none if it is not in it. With
        neither markers nor a pedigree, all are NaN. What is unknown is added to `notes`.
        """
        ploidy = self.dataset.genotypes.ploidy if self.dataset.genotypes else 2
        is_genotyped = parents.isin(self.genotyped)
        if is_genotyped.all():
            return self._genomic_relationships(parents) / ploidy
        kinship = Kinship(self.trained, self.inputs)
        if not kinship.kernel_names:
            notes.append(Message("crosses.kinship_unknown"))
            return np.full((len(parents), len(parents)), np.nan)
        if kinship.markers is None:
            notes += self._pedigree_notes(parents)
        markers = self.markers(parents[is_genotyped]) if kinship.markers else None
        group = kinship.group(parents, markers)
        (relationships,) = kinship.between(group, group, {ADDITIVE if kinship.markers else PEDIGREE: 1.0})
        return relationships / ploidy

    def _genomic_relationships(self, parents: pd.Index) -> np.ndarray:
        """Give VanRaden's relationships. With scored parents, only the markers that those were called at count."""
        if self.scored is None or self._scored_among(parents) is None:
            rows = self.inputs.relatives.select(parents)
            return rows.products(rows) / rows.matrix.scale  # type: ignore[arg-type]
        markers = self.markers(parents)
        Z = markers.select(parents).centred()[:, self.scored.is_shared].astype(float)
        p = markers.panel.frequencies[self.scored.is_shared]
        return Z @ Z.T / (markers.panel.ploidy * np.sum(p * (1 - p)))

    def _pedigree_notes(self, parents: pd.Index) -> list[Message]:
        """Say that kinship comes from the pedigree, and name the parents whose own parents it does not give."""
        pedigree = self.dataset.pedigree
        if pedigree is None or self.dataset.relationship:
            return []
        notes = [Message("crosses.kinship_from_pedigree")]
        has_known_parent = (pedigree.reindex(parents).fillna("") != "").any(axis=1)
        founders = parents[~has_known_parent.to_numpy()]
        if len(founders):
            notes.append(Message("crosses.ancestry_unknown", count=len(founders), parents=founders))
        return notes

    def _scored_among(self, lines: pd.Index) -> Genotypes | None:
        if self.scored is None:
            return None
        scored = lines[lines.isin(self.scored.genotypes.line_index)]
        return self.scored.genotypes.select(scored) if len(scored) else None

    def _joined(self, lines: pd.Index, trained: Genotypes, scored: Genotypes | None) -> Genotypes:
        """Take the lines, in order, from the `scored` genotypes or else from the `trained` ones."""
        panel_markers = self.inputs.markers.panel.markers
        if scored is None:
            return trained.select(lines).at_markers(panel_markers)
        others = trained.select(lines.difference(scored.line_index)).at_markers(panel_markers)
        dosages = stacked(others.dosages, as_stored(as_floats(scored.dosages)))
        return replace(others, lines=(*others.lines, *scored.lines), dosages=dosages).select(lines)
