"""A block's common haplotypes, and each line's copies of them, from unphased diploid calls."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.methods.genetics.ld import Mapped

MOST_HAPLOTYPES, LEAST_FREQUENCY, EM_STEPS = 12, 0.02, 5
# The odds of a wrong call, and the share of a block's calls that may be wrong in a line that still counts as explained.
ERROR, TOLERATED = 0.002, 0.05
# Where a smaller share of the lines is heterozygous in a block, they count as inbred.
LEAST_HETEROZYGOUS = 0.2
CODES = np.arange(3)


@dataclass(frozen=True, eq=False)
class Haplotypes:
    """`alleles` is haplotypes × markers, 1 for the counted allele, and the commonest comes first.

    `inbred` is of the lines that they were found in, so that a new line's copies do not depend on its company.
    """

    alleles: np.ndarray
    frequencies: np.ndarray
    inbred: bool = False

    def _pairs(self, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair's copies of each haplotype; wrong calls, as lines × pairs; and the lines that one explains."""
        first, second = np.triu_indices(len(self.alleles))
        copies = np.eye(len(self.alleles))[first] + np.eye(len(self.alleles))[second]
        made, seen = (
            (own[:, :, None] == CODES).reshape(len(own), -1).astype(np.float32)
            for own in (copies @ self.alleles, calls)
        )
        n_called = seen.sum(axis=1)
        wrong = n_called[:, None] - seen @ made.T
        return copies, wrong, wrong.min(axis=1) <= TOLERATED * n_called

    def copies(self, calls: np.ndarray) -> np.ndarray:
        """Lines × haplotypes: the copies expected over all pairs that fit a line. Where none fits, it has only rare
        haplotypes, or one beside the common one that its homozygous calls allow. NaN without any call."""
        copies, wrong, explained = self._pairs(calls)
        priors = np.where(copies.max(axis=1) == 2, 1, 2) * np.exp(copies @ np.log(self.frequencies + 1e-6))
        # Where heterozygotes are rare, a line without one is far likelier to be homozygous than chance has it.
        if self.inbred:
            priors = np.where(copies.max(axis=1) == 2, np.sqrt(priors), 0.1 * priors)
        odds = priors * np.exp(np.log(ERROR) * (wrong - wrong.min(axis=1, keepdims=True)))
        found = odds @ copies / odds.sum(axis=1, keepdims=True)
        allowed = self.allowed(calls[~explained]) * self.frequencies
        found[~explained] = allowed / np.maximum(allowed.sum(axis=1, keepdims=True), 1e-12)
        found[np.isnan(calls).all(axis=1)] = np.nan
        return found

    def allowed(self, calls: np.ndarray) -> np.ndarray:
        """Lines × haplotypes: whether a line could carry it."""
        return (calls == 0) @ self.alleles.T + (calls == 2) @ (1 - self.alleles).T == 0


def _commonest(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = pd.Series([row.tobytes() for row in rows.astype(np.int8)]).value_counts().sort_index()
    counts = counts.sort_values(ascending=False, kind="stable")[:MOST_HAPLOTYPES]
    return np.array([np.frombuffer(key, np.int8) for key in counts.index], float), counts.to_numpy()


def find_haplotypes(calls: np.ndarray) -> Haplotypes:
    """Those of fully homozygous lines, then those that remain when a known one is taken from a line (Clark 1990)."""
    major = np.rint(np.nansum(calls, axis=0) / (2 * np.maximum((~np.isnan(calls)).sum(axis=0), 1)))
    sample, alleles = calls[:: -(-len(calls) // 1000)], major[None, :].astype(float)
    if (plain := np.isin(sample, (0, 2)).all(axis=1)).any():
        known, counts = _commonest(sample[plain] / 2)
        alleles = known[(counts >= LEAST_FREQUENCY * plain.sum()) & (counts > 1) | (np.arange(len(known)) == 0)]
    while len(alleles) < MOST_HAPLOTYPES:
        found = Haplotypes(alleles, np.ones(len(alleles)))
        rest = sample[~found._pairs(sample)[2]]
        if len(rest) < max(2, LEAST_FREQUENCY * len(sample)):
            break
        line, carried = np.nonzero(found.allowed(rest))
        proposed = np.vstack([rest[line] - alleles[carried], rest[~(rest == 1).any(axis=1)] / 2])
        if not len(proposed):
            break
        tried = _commonest(np.where(np.isnan(proposed), major, proposed))[0][:4]
        gains = [Haplotypes(np.vstack([alleles, own]), found.frequencies)._pairs(rest)[2].sum() for own in tried]
        if max(gains) < max(2, LEAST_FREQUENCY * len(sample)):
            break
        alleles = np.vstack([alleles, tried[np.argmax(gains)]])
    frequencies = np.full(len(alleles), 1 / len(alleles))
    inbred = bool(np.mean((calls == 1).any(axis=1)) < LEAST_HETEROZYGOUS)
    for _ in range(EM_STEPS):
        frequencies = np.nansum(Haplotypes(alleles, frequencies, inbred).copies(sample), axis=0) / (2 * len(sample))
    order = np.argsort(-frequencies, kind="stable")[: max(1, (frequencies >= LEAST_FREQUENCY).sum())]
    return Haplotypes(alleles[order], frequencies[order], inbred)


def haplotype_table(mapped: Mapped, blocks: pd.DataFrame) -> pd.DataFrame:
    """A row for each haplotype of each block: its name, its alleles as a text of 0 and 1, and its frequency."""
    if mapped.genotypes.ploidy != 2:
        raise InputError("Haplotypes cannot be told from the unphased dosages of polyploids. Use all SNPs or tag SNPs.")
    rows = []
    for block in blocks.itertuples():
        found = find_haplotypes(mapped.calls(slice(block.first, block.first + block.n_markers)))
        for at, (alleles, frequency) in enumerate(
            zip(found.alleles.astype(int), found.frequencies, strict=True), start=1
        ):
            rows.append(
                (block.block, f"{block.block} H{at}", "".join(map(str, alleles)), frequency, block.first, found.inbred)
            )
    return pd.DataFrame(rows, columns=["block", "haplotype", "alleles", "frequency", "first", "inbred"])


def haplotype_genotypes(mapped: Mapped, table: pd.DataFrame, *, with_single_markers: bool = False) -> Genotypes:
    """Each haplotype as a marker whose dosage is its copies and, if asked, the markers that are in no block."""
    parts, alone = [], np.ones(len(mapped.places), bool)
    for first, rows in table.groupby("first", sort=False):
        alleles = np.array([list(text) for text in rows["alleles"]], float)
        span = slice(first, first + alleles.shape[1])
        known = Haplotypes(alleles, rows["frequency"].to_numpy(), rows["inbred"].iloc[0])
        parts.append(known.copies(mapped.calls(span)).astype(np.float32))
        alone[span] = False
    alone &= with_single_markers
    dosages = np.hstack([*parts, as_floats(np.take(mapped.genotypes.dosages, mapped.columns[alone], axis=1))])
    return Genotypes(mapped.genotypes.lines, (*table["haplotype"], *mapped.places.index[alone]), dosages)
