"""Relationships expected from a pedigree, as A = LL' with a sparse L (Henderson 1976), and hybrids' genotypes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from gs_core.domain.genotypes import Genotypes, as_floats, as_stored, blocks


def everyone_in(pedigree: pd.DataFrame) -> pd.Index:
    return pedigree.index.union(pd.Index(pedigree.to_numpy().ravel()).unique()).drop("", errors="ignore")


class Ancestry:
    """`pedigree` has mother and father, "" if unknown. With `inbred`, every line is taken as fully homozygous."""

    def __init__(self, pedigree: pd.DataFrame, *, inbred: bool = False) -> None:
        self.line_index, self.founder = everyone_in(pedigree), 2.0 if inbred else 1.0
        n = len(self.line_index)
        parents = np.array([self.line_index.get_indexer(own) for _, own in pedigree.reindex(self.line_index).items()])
        known = parents >= 0
        halves = sparse.csr_array((np.full(known.sum(), 0.5), (np.nonzero(known)[1], parents[known])), (n, n))
        shares = step = sparse.eye_array(n, format="csr")
        generation = np.zeros(n, int)
        while (step := halves @ step).nnz:
            shares, generation = shares + step, generation + (np.diff(step.indptr) > 0)
        # What a line adds to its parents' mean depends on how inbred they are, so generations go in order.
        own, diagonal = np.zeros(n), np.zeros(n)
        for at in range(generation.max() + 1):
            members = np.flatnonzero(generation == at)
            inherited = shares[members].power(2) @ own
            of_parents = (diagonal[parents[:, members]] * known[:, members]).sum(axis=0)
            own[members] = np.maximum(2 - inherited if inbred else 1 - of_parents / 4, 0)
            diagonal[members] = inherited + own[members]
        # A last, empty row stands for lines that are not in the pedigree.
        self.root = sparse.vstack([shares * np.sqrt(own), sparse.csr_array((1, n))], format="csr")
        self._diagonal = np.append(diagonal, self.founder)

    def between(self, lines: pd.Index, others: pd.Index) -> np.ndarray:
        """A line that is not in the pedigree is related to none but itself."""
        rows, columns = self.line_index.get_indexer(lines), self.line_index.get_indexer(others)
        return with_strangers((self.root[rows] @ self.root[columns].T).toarray(), lines, others, rows < 0, self.founder)

    def diagonal(self, lines: pd.Index) -> np.ndarray:
        return self._diagonal[self.line_index.get_indexer(lines)]


def with_strangers(
    matrix: np.ndarray, lines: pd.Index, others: pd.Index, strange: np.ndarray, own: float
) -> np.ndarray:
    """Gives each of the `strange` lines the value `own` with itself."""
    columns = others.get_indexer(lines)
    met = strange & (columns >= 0)
    matrix[met, columns[met]] = own
    return matrix


def with_hybrids(genotypes: Genotypes, hybrids: pd.DataFrame) -> Genotypes:
    """Each hybrid gets its parents' mean dosage: its genotype if they are inbred, and else that to be expected."""
    mothers, fathers = (genotypes.rows_of(hybrids[side]) for side in ("mother", "father"))
    parts = [
        as_stored((as_floats(genotypes.dosages[mothers[rows]]) + as_floats(genotypes.dosages[fathers[rows]])) / 2)
        for rows in blocks(len(hybrids), len(genotypes.markers))
    ]
    parts = [genotypes.dosages, *parts]
    whole = all(part.dtype == np.int8 for part in parts)
    dosages = np.vstack(parts if whole else list(map(as_floats, parts)))
    return replace(genotypes, lines=(*genotypes.lines, *hybrids.index), dosages=dosages)


def is_diallel(hybrids: pd.DataFrame) -> bool:
    """Whether some parents stand on both sides."""
    return bool(hybrids["mother"].isin(hybrids["father"]).any())


def every_cross(hybrids: pd.DataFrame) -> pd.DataFrame:
    """The hybrids, then the rest of their factorial or half diallel, named after their parents."""
    sides = [sorted(set(hybrids[side])) for side in ("mother", "father")]
    made = set(zip(hybrids["mother"], hybrids["father"], strict=True))
    if is_diallel(hybrids):
        sides, made = [sorted({*sides[0], *sides[1]})] * 2, made | {(father, mother) for mother, father in made}
    pairs = pd.MultiIndex.from_product(sides, names=["mother", "father"])
    rest = pairs[~pairs.isin(made)].to_frame(index=False)
    rest = rest[rest["mother"] < rest["father"]] if is_diallel(hybrids) else rest
    rest = rest.set_axis(rest["mother"] + " × " + rest["father"]).rename_axis(None)
    return pd.concat([hybrids, rest[~rest.index.isin(hybrids.index)]])
