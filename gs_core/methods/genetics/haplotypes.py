"""A block's common haplotypes, and each line's copies of them, from unphased diploid calls."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.methods.genetics.ld import Mapped

MOST_HAPLOTYPES = 12
LEAST_FREQUENCY = 0.02
EM_STEPS = 5
# The odds of a wrong call, and the share of a block's calls that may be wrong in a line that still counts as explained.
ERROR = 0.002
TOLERATED = 0.05
# Where a smaller share of the lines is heterozygous in a block, they count as inbred.
LEAST_HETEROZYGOUS = 0.2
CODES = np.arange(3)


@dataclass(frozen=True, eq=False)
class Haplotypes:
    """The common haplotypes of one block, commonest first.

    `alleles` is haplotypes × markers, with 1 for the counted allele. `inbred` describes the lines in which they were
    found, so that the copies given to a new line do not depend on the other new lines.
    """

    alleles: np.ndarray
    frequencies: np.ndarray
    inbred: bool = False

    def _match_diplotypes(self, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Compare each line's calls with every diplotype, that is, every pair of haplotypes.

        Returns the copies (diplotypes × haplotypes), the mismatched calls (lines × diplotypes), and whether some
        diplotype explains each line.
        """
        first, second = np.triu_indices(len(self.alleles))
        copies = np.eye(len(self.alleles))[first] + np.eye(len(self.alleles))[second]
        expected = _one_hot(copies @ self.alleles)
        observed = _one_hot(calls)
        n_called = observed.sum(axis=1)
        mismatches = n_called[:, None] - observed @ expected.T
        return copies, mismatches, mismatches.min(axis=1) <= TOLERATED * n_called

    def explains(self, calls: np.ndarray) -> np.ndarray:
        """Return whether some pair of these haplotypes matches each line's calls, within the tolerated errors."""
        return self._match_diplotypes(calls)[2]

    def copies(self, calls: np.ndarray) -> np.ndarray:
        """Return each line's expected copies of each haplotype, as lines × haplotypes.

        `calls` is lines × markers, coded 0, 1, 2 or NaN. The expectation is over the posterior of diplotypes. A line
        that none explains gets one copy, shared by frequency among the haplotypes that its homozygous calls allow, or
        none if they allow none. A line without any call gets NaN.
        """
        copies, mismatches, explained = self._match_diplotypes(calls)
        homozygous = copies.max(axis=1) == 2
        priors = np.where(homozygous, 1, 2) * np.exp(copies @ np.log(self.frequencies + 1e-6))
        # Among inbred lines, homozygotes are far commoner than Hardy-Weinberg proportions predict.
        if self.inbred:
            priors = np.where(homozygous, np.sqrt(priors), 0.1 * priors)
        odds = priors * np.exp(np.log(ERROR) * (mismatches - mismatches.min(axis=1, keepdims=True)))
        expected = odds @ copies / odds.sum(axis=1, keepdims=True)
        allowed = self.allowed(calls[~explained]) * self.frequencies
        expected[~explained] = allowed / np.maximum(allowed.sum(axis=1, keepdims=True), 1e-12)
        expected[np.isnan(calls).all(axis=1)] = np.nan
        return expected

    def allowed(self, calls: np.ndarray) -> np.ndarray:
        """Return lines × haplotypes: whether the haplotype agrees with all of the line's homozygous calls."""
        return (calls == 0) @ self.alleles.T + (calls == 2) @ (1 - self.alleles).T == 0


def _one_hot(dosages: np.ndarray) -> np.ndarray:
    """Expand each dosage to three indicator columns, which are all zero for a missing call."""
    return (dosages[:, :, None] == CODES).reshape(len(dosages), -1).astype(np.float32)


def _commonest(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the commonest distinct rows, at most `MOST_HAPLOTYPES`, and their counts."""
    counts = pd.Series([row.tobytes() for row in rows.astype(np.int8)]).value_counts().sort_index()
    counts = counts.sort_values(ascending=False, kind="stable")[:MOST_HAPLOTYPES]
    return np.array([np.frombuffer(key, np.int8) for key in counts.index], float), counts.to_numpy()


def find_haplotypes(calls: np.ndarray) -> Haplotypes:
    """Find a block's common haplotypes from diploid calls: lines × markers, coded 0, 1, 2 or NaN.

    The search starts with the haplotypes of fully homozygous lines, and adds those that remain when a known one is
    subtracted from an unexplained line (Clark 1990). EM then estimates their frequencies. Both use at most 1,000 evenly
    spaced lines.
    """
    major = np.rint(np.nansum(calls, axis=0) / (2 * np.maximum((~np.isnan(calls)).sum(axis=0), 1)))
    stride = (len(calls) + 999) // 1000
    sample = calls[::stride]
    alleles = major[None, :].astype(float)
    homozygous = np.isin(sample, (0, 2)).all(axis=1)
    if homozygous.any():
        seen, counts = _commonest(sample[homozygous] / 2)
        keep = (counts >= LEAST_FREQUENCY * homozygous.sum()) & (counts > 1)
        keep[0] = True
        alleles = seen[keep]
    fewest_lines = max(2, LEAST_FREQUENCY * len(sample))
    while len(alleles) < MOST_HAPLOTYPES:
        known = Haplotypes(alleles, np.ones(len(alleles)))
        unexplained = sample[~known.explains(sample)]
        if len(unexplained) < fewest_lines:
            break
        line, carried = np.nonzero(known.allowed(unexplained))
        complements = unexplained[line] - alleles[carried]
        of_homozygotes = unexplained[~(unexplained == 1).any(axis=1)] / 2
        proposed = np.vstack([complements, of_homozygotes])
        if not len(proposed):
            break
        candidates = _commonest(np.where(np.isnan(proposed), major, proposed))[0][:4]
        gains = [
            Haplotypes(np.vstack([alleles, candidate]), known.frequencies).explains(unexplained).sum()
            for candidate in candidates
        ]
        if max(gains) < fewest_lines:
            break
        alleles = np.vstack([alleles, candidates[np.argmax(gains)]])
    frequencies = np.full(len(alleles), 1 / len(alleles))
    inbred = bool(np.mean((calls == 1).any(axis=1)) < LEAST_HETEROZYGOUS)
    for _ in range(EM_STEPS):
        frequencies = np.nansum(Haplotypes(alleles, frequencies, inbred).copies(sample), axis=0) / (2 * len(sample))
    order = np.argsort(-frequencies, kind="stable")[: max(1, (frequencies >= LEAST_FREQUENCY).sum())]
    return Haplotypes(alleles[order], frequencies[order], inbred)


def haplotype_table(mapped: Mapped, blocks: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each haplotype of each block: its name, its alleles as a text of 0 and 1, and its frequency."""
    if mapped.genotypes.ploidy != 2:
        raise InputError(Message("blocks.polyploid_haplotypes"))
    rows = []
    for block in blocks.itertuples():
        found = find_haplotypes(mapped.calls(slice(block.first, block.first + block.n_markers)))
        for index, alleles in enumerate(found.alleles.astype(int)):
            name = f"{block.block} H{index + 1}"
            allele_text = "".join(map(str, alleles))
            rows.append((block.block, name, allele_text, found.frequencies[index], block.first, found.inbred))
    return pd.DataFrame(rows, columns=["block", "haplotype", "alleles", "frequency", "first", "inbred"])


def haplotype_genotypes(mapped: Mapped, table: pd.DataFrame, *, with_single_markers: bool = False) -> Genotypes:
    """Recode genotypes so that each haplotype of `table` is a marker, whose dosage is its expected copies.

    With `with_single_markers`, the mapped markers that lie in no block follow the haplotypes.
    """
    parts = []
    single_markers = np.ones(len(mapped.places), bool)
    for first, rows in table.groupby("first", sort=False):
        alleles = np.array([list(text) for text in rows["alleles"]], float)
        span = slice(first, first + alleles.shape[1])
        known = Haplotypes(alleles, rows["frequency"].to_numpy(), rows["inbred"].iloc[0])
        parts.append(known.copies(mapped.calls(span)).astype(np.float32))
        single_markers[span] = False
    if not with_single_markers:
        single_markers[:] = False
    dosages = np.hstack([*parts, as_floats(np.take(mapped.genotypes.dosages, mapped.columns[single_markers], axis=1))])
    return Genotypes(mapped.genotypes.lines, (*table["haplotype"], *mapped.places.index[single_markers]), dosages)
