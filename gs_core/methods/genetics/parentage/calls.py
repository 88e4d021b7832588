"""The calls on which parentage is judged: whole dosages at a sample of markers that serves every panel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.parentage.inheritance import as_called, first_generation, heterozygosity, trio_statistics
from gs_core.methods.genetics.qc import dose_counts

MARKERS_A_LINE = 3000
MOST_PANELS = 8
# A fractional dosage further than this from a whole one is a guess, and counts as missing.
NEARLY_WHOLE = 0.3
# A line is inbred if it has under this share of the heterozygosity that random mating would give it.
INBRED = 0.35
# Linked markers repeat each other's evidence, so a likelihood counts as no more than this many markers.
INDEPENDENT_MARKERS = 300


@dataclass(frozen=True, eq=False)
class Calls:
    """Lines × markers of `codes`: the dosage, or the ploidy plus one for a missing call. Lines go by their rows."""

    codes: np.ndarray
    ploidy: int

    @classmethod
    def of(cls, genotypes: Genotypes, *, varying: bool = True) -> "Calls":
        """Take a sample of the markers that vary, or else of those that do not.

        Rare alleles stay, since they show a stranger in a family.
        """
        ploidy = genotypes.ploidy
        n_dosages = (dose_counts(genotypes.dosages, ploidy) > 0).sum(axis=0)
        wanted = np.flatnonzero(n_dosages > 1 if varying else n_dosages == 1)
        columns = _serving_every_panel(genotypes.dosages, wanted, MARKERS_A_LINE, genotypes.call_rates)
        codes = np.empty((len(genotypes.lines), len(columns)), np.int8)
        for rows in blocks(*genotypes.dosages.shape):
            dosages = as_floats(genotypes.dosages[rows][:, columns])
            whole = np.rint(dosages)
            codes[rows] = np.where(np.abs(dosages - whole) <= NEARLY_WHOLE, whole, ploidy + 1)
        return cls(codes, ploidy)

    def thinned(self, markers_a_line: int) -> "Calls":
        """Take fewer markers, for a quick screen."""
        is_called = self.codes <= self.ploidy
        every_marker = np.arange(self.codes.shape[1])
        gaps = np.where(is_called, np.float16(0), np.float16(np.nan))
        columns = _serving_every_panel(gaps, every_marker, markers_a_line, is_called.sum(axis=1))
        return Calls(np.ascontiguousarray(self.codes[:, columns]), self.ploidy)

    @cached_property
    def dosage_shares(self) -> np.ndarray:
        """The share of the lines with each dosage, as markers × dosages. None is zero."""
        counts = dose_counts(self.codes, self.ploidy).T + 0.5
        return counts / counts.sum(axis=1, keepdims=True)

    @cached_property
    def frequencies(self) -> np.ndarray:
        """The frequency of each marker's counted allele."""
        return self.dosage_shares @ np.arange(self.ploidy + 1) / self.ploidy

    @cached_property
    def is_inbred(self) -> np.ndarray:
        """Whether each line is inbred."""
        return self.heterozygosity < INBRED

    @cached_property
    def heterozygosity(self) -> np.ndarray:
        """Each line's heterozygosity, as a share of what random mating would give it."""
        expected = 2 * self.frequencies * (1 - self.frequencies)
        of_code = np.append(heterozygosity(self.ploidy), 0)
        found = np.empty(len(self.codes))
        for rows in blocks(*self.codes.shape):
            codes = self.codes[rows]
            found[rows] = of_code[codes].sum(axis=1) / np.maximum((codes <= self.ploidy) @ expected, 1e-9)
        return found

    @cached_property
    def log_odds_of_one_parent(self) -> np.ndarray:
        """The log odds of a line's code given one parent's, against none, as markers × line's code × parent's code.

        The line is direct offspring, and its other parent comes at random from the population.
        """
        others = scipy.stats.binom.pmf(np.arange(self.ploidy + 1), self.ploidy, self.frequencies[:, None])
        chances = np.einsum("lpo,mo->mlp", as_called(first_generation(self.ploidy)), others)
        log_odds = np.log(chances / self.dosage_shares[:, :, None])
        return np.pad(log_odds, ((0, 0), (0, 1), (0, 1))).astype(np.float32)

    def trios(self, lines: np.ndarray, mothers: np.ndarray, fathers: np.ndarray) -> pd.DataFrame:
        """Sum the `trio_statistics` of each trio over the markers called in all three.

        `lod_direct` and `lod_later` are the log10 odds of the line's calls given the pair, against the population.
        `heterozygosity` is the line's, as a share of what direct offspring would have.
        """
        from gs_core.methods.genetics.parentage.kernels import count_trios

        statistics = trio_statistics(self.ploidy)
        weights = np.stack([np.pad(table, (0, 1)).ravel() for table in statistics.values()], axis=1, dtype=np.float32)
        log_shares = np.pad(np.log(self.dosage_shares), ((0, 0), (0, 1)))
        trios = np.column_stack([lines, mothers, fathers]).astype(np.int64)
        sums = np.empty((len(trios), len(statistics) + 1), np.float32)
        for part in blocks(len(trios), len(weights)):
            counts = count_trios(self.codes, trios[part], log_shares)
            sums[part] = np.column_stack([counts[:, :-1] @ weights, counts[:, -1]])
        table = pd.DataFrame(sums, columns=[*statistics, "log_population"])
        table[["line", "mother", "father"]] = trios
        scale = lod_scale(table["markers"].to_numpy())
        table["lod_direct"] = scale * (table.pop("log_direct") - table["log_population"])
        log_later = np.max([table.pop(f"log_{kind}") for kind in ("f2", "to_mother", "to_father", "inbred")], axis=0)
        table["lod_later"] = scale * (log_later - table.pop("log_population"))
        table["heterozygosity"] = (table.pop("heterozygous") + 0.5) / (table.pop("heterozygous_expected") + 0.5)
        return table

    def lod_of_one_parent(self, lines: np.ndarray, parents: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the LOD of each line's parent with an ungenotyped mate, at the markers called in the other too."""
        lods = np.empty(len(lines))
        markers = np.arange(self.codes.shape[1])
        for part in blocks(len(lines), len(markers)):
            line, parent, other = (self.codes[rows[part]] for rows in (lines, parents, others))
            compared = np.maximum.reduce([line, parent, other]) <= self.ploidy
            log_odds = self.log_odds_of_one_parent[markers, line, parent].sum(axis=1, where=compared)
            lods[part] = lod_scale(compared.sum(axis=1)) * log_odds
        return lods


def lod_scale(n_markers: np.ndarray) -> np.ndarray:
    """Return the factor from natural log odds, summed over so many markers, to a LOD."""
    return INDEPENDENT_MARKERS / np.maximum(n_markers, INDEPENDENT_MARKERS) / np.log(10)


def _serving_every_panel(dosages: np.ndarray, columns: np.ndarray, wanted: int, call_rates: np.ndarray) -> np.ndarray:
    """Choose among `columns`, so that a line on any panel keeps about `wanted` markers, or all that it has.

    The markers that most lines have come first, since they link the panels.
    """
    if len(columns) <= wanted:
        return columns
    by_rate = np.argsort(call_rates, kind="stable")
    sample = by_rate[spread_over(len(by_rate), 200)]
    is_called = ~np.isnan(as_floats(dosages[sample][:, columns]))
    chosen = np.zeros(len(columns), bool)
    for _ in range(MOST_PANELS):
        has = is_called[:, chosen].sum(axis=1)
        is_short = has < 0.7 * np.minimum(is_called.sum(axis=1), wanted)
        if not is_short.any():
            break
        # The sparsest of these lines, with those like it, stands for a panel.
        sparsest = is_called[is_short.argmax()]
        is_alike = (is_called & sparsest).sum(axis=1) >= 0.7 * (is_called | sparsest).sum(axis=1)
        free = np.flatnonzero((is_called[is_alike].mean(axis=0) >= 0.5) & ~chosen)
        chosen[free[spread_over(len(free), wanted - has[is_short.argmax()])]] = True
    return columns[chosen]
