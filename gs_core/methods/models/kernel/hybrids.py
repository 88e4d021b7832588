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
    """VanRaden's G by the group's own allele frequencies. A parent without markers is related to none."""
    G = np.eye(len(parents))
    if inputs.genotypes is None or (marked := parents.isin(inputs.markers.line_index)).sum() < 2:
        return G
    lines, ploidy = inputs.markers.select(parents[marked]), inputs.markers.panel.ploidy
    p = (inputs.markers.panel.means + lines.transposed_times(np.ones(len(lines))) / len(lines)) / ploidy
    products = lines.products(lines).astype(float)
    products -= products.mean(axis=0)
    products -= products.mean(axis=1)[:, None]
    if products.trace() > 1e-9:
        products /= ploidy * np.sum(p * (1 - p))
        G *= products.diagonal().mean()
        G[np.ix_(marked, marked)] = products
    return G


class Parents:
    """In a diallel, both sides are one group."""

    def __init__(self, inputs: Inputs) -> None:
        assert inputs.hybrids is not None
        self.hybrids, self.is_diallel = inputs.hybrids, is_diallel(inputs.hybrids)
        groups = [self.hybrids[list(SIDES) if self.is_diallel else [side]] for side in SIDES]
        self.names = [pd.Index(sorted(set(group.to_numpy().ravel()))) for group in groups]
        self.G = [_group_relationships(names, inputs) for names in self.names]
        self.codes = np.array(
            [names.get_indexer(self.hybrids[side]) for names, side in zip(self.names, SIDES, strict=True)]
        )

    def of(self, lines: Lines) -> np.ndarray:
        if (rows := self.hybrids.index.get_indexer(lines.lines)).min(initial=0) < 0:
            raise InputError(Message("model.unknown_crosses", lines=lines.lines[rows < 0]))
        return self.codes[:, rows]


class Combining(Kernel):
    """The GCA of the `sides` named or, with none, the SCA."""

    def __init__(self, name: str, parents: Parents, sides: tuple[int, ...]) -> None:
        self.name, self.parents, self.sides, self.is_additive = name, parents, sides, bool(sides)

    def _cells(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        G = self.parents.G
        if self.sides:
            return np.sum([G[a][first[a], second[b]] for a in self.sides for b in self.sides], axis=0)
        same = G[0][first[0], second[0]] * G[1][first[1], second[1]]
        return same + G[0][first[0], second[1]] * G[0][first[1], second[0]] if self.parents.is_diallel else same

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        return self._cells(self.parents.of(lines)[:, :, None], self.parents.of(others)[:, None])

    def diagonal(self, lines: Lines) -> np.ndarray:
        return self._cells(self.parents.of(lines), self.parents.of(lines))


class CombiningAbility(KernelSum):
    uses_markers = False

    def reach(self, inputs: Inputs) -> pd.Index:
        assert self.inputs.hybrids is not None
        return self.inputs.hybrids.index

    def lines_used(self) -> pd.Index:
        return self.parents.names[0].union(self.parents.names[1])

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        self.parents = Parents(self.inputs)
        general = {"GCA": (0, 1)} if self.parents.is_diallel else {"GCA of mothers": (0,), "GCA of fathers": (1,)}
        return [Combining(name, self.parents, sides) for name, sides in (general | {"SCA": ()}).items()]

    def tables(self) -> dict[str, pd.DataFrame]:
        assert isinstance(self.training, Lines)
        parents, weights, coefficients = self.parents, self.learned["weights"], self.solution.coefficients
        trained, table, abilities = parents.of(self.training), parents.hybrids.copy(), []
        for at, side in enumerate(SIDES):
            own = trained if parents.is_diallel else trained[[at]]
            gca = weights[0 if parents.is_diallel else at] * sum(
                parents.G[at][:, codes] @ coefficients for codes in own
            )
            table[f"gca_{side}"] = gca[parents.codes[at]]
            tested = np.bincount(own.ravel(), minlength=len(gca))
            columns = {"parent": parents.names[at], "side": "either" if parents.is_diallel else side}
            abilities.append(pd.DataFrame(columns | {"gca": gca, "hybrids_tested": tested}))
        everyone = self.training.matrix.select(table.index)
        batches = (everyone[at : at + TARGETS_AT_ONCE] for at in range(0, len(everyone), TARGETS_AT_ONCE))
        table["sca"] = weights[-1] * np.hstack(
            [self.parts[-1].between(own, self.training) @ coefficients for own in batches]
        )
        return {"hybrids": table.reset_index(names="line"), "gca": pd.concat(abilities[: 2 - parents.is_diallel])}
