"""Models on a pedigree: alone, blended with G, joined to it in one step, or before it in two."""

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.models.choices import YesOrNo
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.kernel.additive import GBLUP
from gs_core.methods.models.kernel.kernels import Additive, Kernel, Lines, Sum, ancestry_in
from gs_core.methods.models.kernel.sums import KernelSum
from gs_core.methods.models.line_values import MIN_TRAINING_LINES
from gs_core.methods.models.training_values import training_values

MOST_GENOTYPED = 10_000
# Clones and inbred sibs of one parent make the pedigree's matrix singular.
JITTER = 1e-8
# Beside the average tested line: one with less to tell is left out of the second step.
LEAST_INFORMATION = 0.05


class PedigreeBLUP(KernelSum):
    uses_markers = False

    def __init__(self, *, inbred: YesOrNo) -> None:
        self.inbred = inbred == "yes"

    def reach(self, inputs: Inputs) -> pd.Index:
        known = self.inputs.related_lines
        return known.union(inputs.genotypes.line_index) if inputs.genotypes else known

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [ancestry_in(self.inputs, inbred=self.inbred)]


class Blended(KernelSum):
    def __init__(self, *, inbred: YesOrNo, pedigree_share: float) -> None:
        self.inbred = inbred == "yes"
        self.share = pedigree_share

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [Sum([Additive(), ancestry_in(self.inputs, inbred=self.inbred)], [1 - self.share, self.share])]


class Joined(Kernel):
    """H (Legarra, Aguilar and Misztal 2009): a line without markers is its regression on the `genotyped`, by
    pedigree, plus a rest that only the pedigree relates. G is blended with A, then tuned to A's means."""

    name = "genetic"

    def __init__(self, ancestry: Kernel, genotyped: Lines, share: float) -> None:
        self.ancestry, self.genotyped = ancestry, genotyped
        self.blend = Sum([Additive(), ancestry], [1 - share, share])
        A, G = ancestry.between(genotyped, genotyped), self.blend.between(genotyped, genotyped)
        self.slope = (A.diagonal().mean() - A.mean()) / (G.diagonal().mean(dtype=float) - G.mean(dtype=float))
        self.level = A.mean() - self.slope * G.mean(dtype=float)
        self.factor = cho_factor(A + JITTER * np.eye(len(A)))
        self.excess = self.level + self.slope * G - A

    def _genomic(self, lines: Lines, others: Lines) -> np.ndarray:
        return self.level + self.slope * self.blend.between(lines, others)

    def _split(self, lines: Lines) -> tuple[np.ndarray, Lines, np.ndarray]:
        """Which have markers; the others; and their regressions, as genotyped × others."""
        markers = lines.matrix.markers
        marked = lines.lines.isin(markers.line_index if markers else [])
        return marked, lines[~marked], cho_solve(self.factor, self.ancestry.between(self.genotyped, lines[~marked]))

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        (rows, rest, ours), (columns, other_rest, theirs) = self._split(lines), self._split(others)
        H = np.empty((len(lines), len(others)))
        H[np.ix_(~rows, ~columns)] = self.ancestry.between(rest, other_rest) + ours.T @ self.excess @ theirs
        if rows.any() and columns.any():
            H[np.ix_(rows, columns)] = self._genomic(lines[rows], others[columns])
        if rows.any() and len(other_rest):
            H[np.ix_(rows, ~columns)] = self._genomic(lines[rows], self.genotyped) @ theirs
        if columns.any() and len(rest):
            H[np.ix_(~rows, columns)] = (self._genomic(others[columns], self.genotyped) @ ours).T
        return H

    def diagonal(self, lines: Lines) -> np.ndarray:
        marked, rest, regressions = self._split(lines)
        found = np.empty(len(lines))
        found[~marked] = self.ancestry.diagonal(rest) + (regressions * (self.excess @ regressions)).sum(axis=0)
        if marked.any():
            found[marked] = self.level + self.slope * self.blend.diagonal(lines[marked])
        return found


class SingleStep(PedigreeBLUP):
    uses_markers = True

    def __init__(self, *, inbred: YesOrNo, pedigree_share: float) -> None:
        self.inbred = inbred == "yes"
        self.share = pedigree_share

    def lines_used(self) -> pd.Index:
        return self.inputs.related_lines.union(super().lines_used())

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        genotyped = self.inputs.markers.line_index.intersection(self.lines_used()).sort_values()
        if len(genotyped) > MOST_GENOTYPED:
            raise InputError(Message("model.too_many_genotyped", most=MOST_GENOTYPED, n_lines=len(genotyped)))
        return [Joined(ancestry_in(self.inputs, inbred=self.inbred), lines.matrix.select(genotyped), self.share)]


class TwoStep(GBLUP):
    """GBLUP on the records that would have given the genotyped lines their pedigree BLUPs, had they stood alone."""

    knows_errors = False

    def __init__(self, *, inbred: YesOrNo) -> None:
        self.first = PedigreeBLUP(inbred=inbred)

    def values_to_train_on(self, records: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return training_values(records, inputs)

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        first, ungenotyped = self.first, inputs.related_lines.difference(inputs.markers.line_index)
        if not records["line"].isin(ungenotyped).any():
            return super().fit(records, inputs, context)
        first.fit(records, inputs, context)
        trained, ratio = first.training, first.solution.ratio.value
        marked = trained.lines.isin(inputs.markers.line_index)
        if first.solution.ratio.at_zero:
            return super().fit(records, inputs, context)
        assert isinstance(trained, Lines)
        names = inputs.markers.line_index.intersection(inputs.related_lines.union(trained.lines)).sort_values()
        lines, rest = trained.matrix.select(names), trained[~marked]
        A, with_rest = first.kernel(lines, lines), first.kernel(lines, rest)
        factor = cho_factor(A + JITTER * np.eye(len(A)))
        regressions = cho_solve(factor, with_rest)
        noise = first.kernel(rest, rest) - with_rest.T @ regressions + np.diag(ratio / first.weights[~marked])
        weights = ratio * (regressions * np.linalg.solve(noise, regressions.T).T).sum(axis=1)
        weights += pd.Series(first.weights, trained.lines).reindex(names, fill_value=0).to_numpy()
        kept = weights > LEAST_INFORMATION
        if kept.sum() < MIN_TRAINING_LINES:
            raise InputError(Message("model.too_few_deregressed"))
        blups = first.kernel(lines[kept], trained) @ first.solution.coefficients
        undone = np.linalg.solve(A[np.ix_(kept, kept)] + JITTER * np.eye(kept.sum()), blups) * ratio / weights[kept]
        return self._solve(inputs.markers.select(names[kept]), first.report.mean + blups + undone, weights[kept])
