"""What a finished marker run found for one trait."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.features.markers.carriers import COUNTED, OTHER, in_letters, markers_of, require_haplotypes
from gs_core.features.markers.result import MarkersResult, TraitSummary


@dataclass(frozen=True, eq=False)
class TraitFindings:
    """One trait's rows of a run's tables. Asking for blocks that the run lacks raises an InputError."""

    result: MarkersResult
    trait: str

    @property
    def summary(self) -> TraitSummary:
        """The trait's thresholds and counts."""
        return self.result.summary.traits[self.trait]

    @property
    def markers(self) -> pd.DataFrame:
        """The tests of the markers, in map order."""
        return self._of_trait(self.result.markers)

    @property
    def windows(self) -> pd.DataFrame | None:
        """The windows' shares of the genetic variance, if all markers were also fitted at once."""
        return None if self.result.windows is None else self._of_trait(self.result.windows)

    @property
    def blocks(self) -> pd.DataFrame:
        """The blocks with their tests, in map order."""
        return require_haplotypes(self.result.blocks).merge(self._of_trait(require_haplotypes(self.result.block_tests)))

    @property
    def places(self) -> pd.DataFrame:
        """The mapped markers with their blocks, in map order."""
        return require_haplotypes(self.result.places)

    @property
    def peak(self) -> pd.Series:
        """The test of the most significant marker that is on a mapped chromosome."""
        markers = self.markers
        return markers[markers["chromosome"].isin(self.places["chromosome"])].nsmallest(1, "p_value").iloc[0]

    @property
    def has_optimum(self) -> bool:
        """Whether a value in between is best, so that no allele is the better one for every line."""
        return self.trait in self.result.summary.spec.training.optima

    def better_allele(self, marker: str) -> str:
        """Return `COUNTED` or `OTHER`: the marker's allele that moves the trait in the better direction."""
        counted_lowers = self.markers.set_index("marker").at[marker, "effect"] < 0
        return COUNTED if counted_lowers == self.summary.lower_is_better else OTHER

    def haplotypes(self, block: str, genotypes: Genotypes, copies: pd.DataFrame) -> pd.DataFrame:
        """Tabulate a block's haplotypes with their effects, their alleles in letters, and their carriers (`lines`).

        `copies` is the block's `haplotype_copies`.
        """
        haplotypes = require_haplotypes(self.result.haplotypes)
        effects = self._of_trait(require_haplotypes(self.result.haplotype_effects))
        table = haplotypes[haplotypes["block"] == block].merge(effects)
        markers = markers_of(self.result, block)
        table["alleles"] = [in_letters(alleles, genotypes, markers) for alleles in table["alleles"]]
        table["lines"] = (copies >= 1).sum().to_numpy()
        return table

    def important_blocks(self) -> pd.DataFrame:
        """Tabulate the blocks whose importance passes the threshold for any trait of the run.

        `for <trait>` is a block's importance, and `traits` counts the thresholds that it passes. Blocks that pass
        more come first, and then those that matter more for this trait.
        """
        by_trait = self.result.summary.traits
        thresholds = pd.Series({trait: summary.importance_threshold for trait, summary in by_trait.items()})
        scores = require_haplotypes(self.result.block_tests).pivot(index="block", columns="trait", values="importance")
        n_passed = scores.gt(thresholds).sum(axis=1)
        table = scores[thresholds.index].add_prefix("for ").assign(traits=n_passed)[n_passed > 0]
        table = table.join(self.blocks.set_index("block")[["chromosome", "start", "end"]])
        return table.sort_values(["traits", f"for {self.trait}"], ascending=False).reset_index()

    def _of_trait(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["trait"] == self.trait]
