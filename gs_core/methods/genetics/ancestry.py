"""Relationships expected from a pedigree, as A = LL' with a sparse L (Henderson 1976), and hybrids' genotypes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from gs_core.domain.genotypes import Genotypes, as_floats, as_stored, blocks, stacked


def everyone_in(pedigree: pd.DataFrame) -> pd.Index:
    """Return every name in the pedigree, whether as a line or as a parent."""
    return pedigree.index.union(pd.Index(pedigree.to_numpy().ravel()).unique()).drop("", errors="ignore")


class Ancestry:
    """The numerator relationship matrix A of a pedigree, held as its sparse factor `root`, with A = root root'.

    `pedigree` is indexed by line and has a mother and a father, "" if unknown. With `inbred`, every line is taken as
    fully homozygous. `founder` is the diagonal of A for a line without known parents.
    """

    def __init__(self, pedigree: pd.DataFrame, *, inbred: bool = False) -> None:
        self.line_index = everyone_in(pedigree)
        self.founder = 2.0 if inbred else 1.0
        n = len(self.line_index)
        parents = np.array(
            [self.line_index.get_indexer(names) for _, names in pedigree.reindex(self.line_index).items()]
        )
        known = parents >= 0
        halves = sparse.csr_array((np.full(known.sum(), 0.5), (np.nonzero(known)[1], parents[known])), (n, n))
        # Lines × ancestors: the expected share of the genome from each, summed over paths of growing length.
        contributions = sparse.eye_array(n, format="csr")
        paths = halves @ contributions
        generation = np.zeros(n, int)
        while paths.nnz:
            contributions = contributions + paths
            generation += np.diff(paths.indptr) > 0
            paths = halves @ paths
        # A line's Mendelian sampling variance depends on how inbred its parents are, so generations go in order.
        mendelian = np.zeros(n)
        diagonal = np.zeros(n)
        for current in range(generation.max() + 1):
            members = np.flatnonzero(generation == current)
            inherited = contributions[members].power(2) @ mendelian
            of_parents = (diagonal[parents[:, members]] * known[:, members]).sum(axis=0)
            mendelian[members] = np.maximum(2 - inherited if inbred else 1 - of_parents / 4, 0)
            diagonal[members] = inherited + mendelian[members]
        # A last, empty row stands for lines that are not in the pedigree.
        self.root = sparse.vstack([contributions * np.sqrt(mendelian), sparse.csr_array((1, n))], format="csr")
        self._diagonal = np.append(diagonal, self.founder)

    def between(self, lines: pd.Index, others: pd.Index) -> np.ndarray:
        """Return the block of A for `lines` × `others`. A line outside the pedigree is related only to itself."""
        rows = self.line_index.get_indexer(lines)
        columns = self.line_index.get_indexer(others)
        relationships = (self.root[rows] @ self.root[columns].T).toarray()
        return set_unrelated_variances(relationships, lines, others, rows < 0, self.founder)

    def diagonal(self, lines: pd.Index) -> np.ndarray:
        """Return the diagonal of A for these lines: 1 plus the inbreeding coefficient."""
        return self._diagonal[self.line_index.get_indexer(lines)]


def set_unrelated_variances(
    matrix: np.ndarray, lines: pd.Index, others: pd.Index, is_unrelated: np.ndarray, variance: float
) -> np.ndarray:
    """Give each line that `is_unrelated` this `variance`, in place, in a matrix of `lines` × `others`."""
    columns = others.get_indexer(lines)
    on_both_axes = is_unrelated & (columns >= 0)
    matrix[on_both_axes, columns[on_both_axes]] = variance
    return matrix


def with_hybrids(genotypes: Genotypes, hybrids: pd.DataFrame) -> Genotypes:
    """Append hybrids to the genotypes, each with its parents' mean dosage.

    That is the hybrid's genotype if the parents are inbred, and otherwise its expectation.
    """
    mothers = genotypes.rows_of(hybrids["mother"])
    fathers = genotypes.rows_of(hybrids["father"])
    parts = [
        as_stored((as_floats(genotypes.dosages[mothers[rows]]) + as_floats(genotypes.dosages[fathers[rows]])) / 2)
        for rows in blocks(len(hybrids), len(genotypes.markers))
    ]
    dosages = stacked(genotypes.dosages, *parts)
    return replace(genotypes, lines=(*genotypes.lines, *hybrids.index), dosages=dosages)


def is_diallel(hybrids: pd.DataFrame) -> bool:
    """Return whether any parent is used both as a mother and as a father."""
    return bool(hybrids["mother"].isin(hybrids["father"]).any())


def every_cross(hybrids: pd.DataFrame) -> pd.DataFrame:
    """Return the hybrids, then the unmade crosses of their factorial or half diallel, named "mother × father"."""
    mothers = sorted(set(hybrids["mother"]))
    fathers = sorted(set(hybrids["father"]))
    made = set(zip(hybrids["mother"], hybrids["father"], strict=True))
    diallel = is_diallel(hybrids)
    if diallel:
        mothers = fathers = sorted({*mothers, *fathers})
        made |= {(father, mother) for mother, father in made}
    pairs = pd.MultiIndex.from_product([mothers, fathers], names=["mother", "father"])
    rest = pairs[~pairs.isin(made)].to_frame(index=False)
    if diallel:
        rest = rest[rest["mother"] < rest["father"]]
    rest = rest.set_axis(rest["mother"] + " × " + rest["father"]).rename_axis(None)
    return pd.concat([hybrids, rest[~rest.index.isin(hybrids.index)]])
