"""Hybrids as their parents' general combining abilities (GCA) and the specific one of the pair (SCA)."""

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.genetics.ancestry import is_diallel
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.kernel.base import TARGETS_AT_ONCE
from gs_core.methods.models.kernel.kernels import Kernel, Lines
from gs_core.methods.models.kernel.sums import KernelSum

SIDES = ("mother", "father")


def _group_relationships(parents: pd.Index, inputs: Inputs) -> np.ndarray:
    """Return VanRaden's G among a group of parents, centred and scaled by the group's allele frequencies p.

    A parent without markers is related to no other.
    """
    G = np.eye(len(parents))
    if inputs.genotypes is None:
        return G
    is_genotyped = parents.isin(inputs.markers.line_index)
    if is_genotyped.sum() < 2:
        return G
    lines = inputs.markers.select(parents[is_genotyped])
    ploidy = inputs.markers.panel.ploidy
    p = (inputs.markers.panel.means + lines.transposed_times(np.ones(len(lines))) / len(lines)) / ploidy
    products = lines.products(lines).astype(float)
    products -= products.mean(axis=0)
    products -= products.mean(axis=1)[:, None]
    if products.trace() > 1e-9:
        products /= ploidy * np.sum(p * (1 - p))
        G *= products.diagonal().mean()
        G[np.ix_(is_genotyped, is_genotyped)] = products
    return G


class Parents:
    """The hybrids' mothers (side 0) and fathers (side 1). In a diallel, both sides are the same group.

    By side, `names` lists the parents and `G` has their relationships. `codes` is sides × hybrids, and gives each
    parent's place in `names`.
    """

    def __init__(self, inputs: Inputs) -> None:
        assert inputs.hybrids is not None
        self.hybrids = inputs.hybrids
        self.is_diallel = is_diallel(inputs.hybrids)
        groups = [self.hybrids[list(SIDES) if self.is_diallel else [side]] for side in SIDES]
        self.names = [pd.Index(sorted(set(group.to_numpy().ravel()))) for group in groups]
        self.G = [_group_relationships(names, inputs) for names in self.names]
        self.codes = np.array(
            [names.get_indexer(self.hybrids[side]) for names, side in zip(self.names, SIDES, strict=True)]
        )

    def of(self, lines: Lines) -> np.ndarray:
        """Return the codes of these hybrids' parents, as sides × hybrids."""
        rows = self.hybrids.index.get_indexer(lines.lines)
        if (rows < 0).any():
            raise InputError(Message("model.unknown_crosses", lines=lines.lines[rows < 0]))
        return self.codes[:, rows]


class Combining(Kernel):
    """The covariance between hybrids from the GCA of the `sides` named or, if none is named, from the SCA."""

    def __init__(self, name: str, parents: Parents, sides: tuple[int, ...]) -> None:
        self.name = name
        self.parents = parents
        self.sides = sides
        self.is_additive = bool(sides)

    def _cells(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the covariances of hybrids whose parents have the codes `first` and `second`, which broadcast."""
        G = self.parents.G
        if self.sides:
            return np.sum([G[a][first[a], second[b]] for a in self.sides for b in self.sides], axis=0)
        same = G[0][first[0], second[0]] * G[1][first[1], second[1]]
        if not self.parents.is_diallel:
            return same
        reciprocal = G[0][first[0], second[1]] * G[0][first[1], second[0]]
        return same + reciprocal

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        return self._cells(self.parents.of(lines)[:, :, None], self.parents.of(others)[:, None])

    def diagonal(self, lines: Lines) -> np.ndarray:
        return self._cells(self.parents.of(lines), self.parents.of(lines))


class CombiningAbility(KernelSum):
    """value = mean + GCA of the mother + GCA of the father + SCA + error, fitted by REML.

    GCAs covary as the parents' genomic relationships do, and SCAs as the products of those on the two sides.
    """

    uses_markers = False

    def predictable_lines(self, inputs: Inputs) -> pd.Index:
        assert self.inputs.hybrids is not None
        return self.inputs.hybrids.index

    def lines_used(self) -> pd.Index:
        return self.parents.names[0].union(self.parents.names[1])

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        self.parents = Parents(self.inputs)
        general = {"GCA": (0, 1)} if self.parents.is_diallel else {"GCA of mothers": (0,), "GCA of fathers": (1,)}
        return [Combining(name, self.parents, sides) for name, sides in (general | {"SCA": ()}).items()]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Tabulate each hybrid's GCAs and SCA, and each parent's GCA."""
        parents = self.parents
        hybrids = parents.hybrids.copy()
        by_side = []
        for side, side_name in enumerate(SIDES):
            gca, n_tested = self._general_abilities(side)
            hybrids[f"gca_{side_name}"] = gca[parents.codes[side]]
            label = "either" if parents.is_diallel else side_name
            by_side.append(
                pd.DataFrame({"parent": parents.names[side], "side": label, "gca": gca, "hybrids_tested": n_tested})
            )
        hybrids["sca"] = self._specific_abilities(hybrids.index)
        gca_table = by_side[0] if parents.is_diallel else pd.concat(by_side)
        return {"hybrids": hybrids.reset_index(names="line"), "gca": gca_table}

    def _general_abilities(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each parent of one side, the BLUP of its GCA and the number of its hybrids that were tested."""
        assert isinstance(self.training, Lines)
        tested_parents = self.parents.of(self.training)
        if self.parents.is_diallel:
            weight = self.learned["weights"][0]
        else:
            weight = self.learned["weights"][side]
            tested_parents = tested_parents[[side]]
        relationships = self.parents.G[side]
        gca = weight * sum(relationships[:, codes] @ self.solution.coefficients for codes in tested_parents)
        return gca, np.bincount(tested_parents.ravel(), minlength=len(gca))

    def _specific_abilities(self, names: pd.Index) -> np.ndarray:
        """Return the BLUP of each of these hybrids' SCA, which is the last of the kernels."""
        assert isinstance(self.training, Lines)
        hybrids = self.training.matrix.select(names)
        batches = []
        for start in range(0, len(hybrids), TARGETS_AT_ONCE):
            covariances = self.parts[-1].between(hybrids[start : start + TARGETS_AT_ONCE], self.training)
            batches.append(covariances @ self.solution.coefficients)
        return self.learned["weights"][-1] * np.hstack(batches)
