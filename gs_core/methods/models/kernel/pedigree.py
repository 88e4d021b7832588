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
# A deregressed record is left out of the second step below this weight. The average tested line weighs 1.
LEAST_INFORMATION = 0.05


class PedigreeBLUP(KernelSum):
    """The animal model: genetic values covary as the pedigree's relationships, A, or as an uploaded matrix."""

    uses_markers = False

    def __init__(self, *, inbred: YesOrNo) -> None:
        self.inbred = inbred == "yes"

    def predictable_lines(self, inputs: Inputs) -> pd.Index:
        known = self.inputs.related_lines
        return known.union(inputs.genotypes.line_index) if inputs.genotypes else known

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [ancestry_in(self.inputs, inbred=self.inbred)]


class Blended(KernelSum):
    """GBLUP with the kernel (1 − pedigree_share) × G + pedigree_share × A."""

    def __init__(self, *, inbred: YesOrNo, pedigree_share: float) -> None:
        self.inbred = inbred == "yes"
        self.share = pedigree_share

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [Sum([Additive(), ancestry_in(self.inputs, inbred=self.inbred)], [1 - self.share, self.share])]


class Joined(Kernel):
    """The single-step relationship matrix, H (Legarra, Aguilar and Misztal 2009).

    A line without markers is its regression, by pedigree, on the `genotyped` lines, plus a residual that only the
    pedigree relates. G is blended with a `share` of A, and then tuned to `level` + `slope` × G, which has the mean
    diagonal and the overall mean of A. `excess` is the tuned G minus A, among the genotyped lines.
    """

    name = "genetic"

    def __init__(self, ancestry: Kernel, genotyped: Lines, share: float) -> None:
        self.ancestry = ancestry
        self.genotyped = genotyped
        self.blend = Sum([Additive(), ancestry], [1 - share, share])
        A = ancestry.between(genotyped, genotyped)
        G = self.blend.between(genotyped, genotyped)
        self.slope = (A.diagonal().mean() - A.mean()) / (G.diagonal().mean(dtype=float) - G.mean(dtype=float))
        self.level = A.mean() - self.slope * G.mean(dtype=float)
        self.factor = cho_factor(A + JITTER * np.eye(len(A)))
        self.excess = self.level + self.slope * G - A

    def _genomic(self, lines: Lines, others: Lines) -> np.ndarray:
        """Return the blended and tuned G between genotyped lines."""
        return self.level + self.slope * self.blend.between(lines, others)

    def _split(self, lines: Lines) -> tuple[np.ndarray, Lines, np.ndarray]:
        """Return a mask of the genotyped `lines`, the ungenotyped ones, and their regressions on `self.genotyped`.

        The regressions are genotyped × ungenotyped lines.
        """
        markers = lines.matrix.markers
        is_genotyped = lines.lines.isin(markers.line_index if markers else [])
        ungenotyped = lines[~is_genotyped]
        return is_genotyped, ungenotyped, cho_solve(self.factor, self.ancestry.between(self.genotyped, ungenotyped))

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        (genotyped_rows, ungenotyped, regressions) = self._split(lines)
        (genotyped_columns, other_ungenotyped, other_regressions) = self._split(others)
        H = np.empty((len(lines), len(others)))
        H[np.ix_(~genotyped_rows, ~genotyped_columns)] = (
            self.ancestry.between(ungenotyped, other_ungenotyped) + regressions.T @ self.excess @ other_regressions
        )
        if genotyped_rows.any() and genotyped_columns.any():
            H[np.ix_(genotyped_rows, genotyped_columns)] = self._genomic(
                lines[genotyped_rows], others[genotyped_columns]
            )
        if genotyped_rows.any() and len(other_ungenotyped):
            H[np.ix_(genotyped_rows, ~genotyped_columns)] = (
                self._genomic(lines[genotyped_rows], self.genotyped) @ other_regressions
            )
        if genotyped_columns.any() and len(ungenotyped):
            H[np.ix_(~genotyped_rows, genotyped_columns)] = (
                self._genomic(others[genotyped_columns], self.genotyped) @ regressions
            ).T
        return H

    def diagonal(self, lines: Lines) -> np.ndarray:
        is_genotyped, ungenotyped, regressions = self._split(lines)
        variances = np.empty(len(lines))
        variances[~is_genotyped] = self.ancestry.diagonal(ungenotyped) + (
            regressions * (self.excess @ regressions)
        ).sum(axis=0)
        if is_genotyped.any():
            variances[is_genotyped] = self.level + self.slope * self.blend.diagonal(lines[is_genotyped])
        return variances


class SingleStep(PedigreeBLUP):
    """Single-step GBLUP: one model of genotyped and ungenotyped lines, with the kernel H."""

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
    """Pedigree BLUP of all lines, and then GBLUP of the genotyped lines' deregressed values.

    Those are the records that would have given the genotyped lines their pedigree BLUPs, had they stood alone. If no
    ungenotyped relative has records, or the first step finds a variance of zero, it is plain GBLUP.
    """

    knows_errors = False

    def __init__(self, *, inbred: YesOrNo) -> None:
        self.first_step = PedigreeBLUP(inbred=inbred)

    def values_to_train_on(self, records: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return training_values(records, inputs)

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        ungenotyped = inputs.related_lines.difference(inputs.markers.line_index)
        if records["line"].isin(ungenotyped).any():
            self.first_step.fit(records, inputs, context)
            if not self.first_step.solution.ratio.at_zero:
                names, values, weights = self._deregressed(inputs)
                self._solve(inputs.markers.select(names), values, weights)
                return
        super().fit(records, inputs, context)

    def _deregressed(self, inputs: Inputs) -> tuple[pd.Index, np.ndarray, np.ndarray]:
        """Return the genotyped lines with enough information, their deregressed values, and the weights of those.

        A is the pedigree's matrix among genotyped lines. A weight is that of the line's records, plus what the
        records of its ungenotyped relatives tell about it.
        """
        first_step = self.first_step
        trained = first_step.training
        assert isinstance(trained, Lines)
        ratio = first_step.solution.ratio.value
        is_ungenotyped = ~trained.lines.isin(inputs.markers.line_index)
        names = inputs.markers.line_index.intersection(inputs.related_lines.union(trained.lines)).sort_values()
        genotyped = trained.matrix.select(names)
        ungenotyped = trained[is_ungenotyped]

        A = first_step.kernel(genotyped, genotyped)
        with_ungenotyped = first_step.kernel(genotyped, ungenotyped)
        regressions = cho_solve(cho_factor(A + JITTER * np.eye(len(A))), with_ungenotyped)
        # The covariance of the ungenotyped lines' records, given the genotyped lines' values.
        noise = first_step.kernel(ungenotyped, ungenotyped) - with_ungenotyped.T @ regressions
        noise += np.diag(ratio / first_step.weights[is_ungenotyped])
        weights = ratio * (regressions * np.linalg.solve(noise, regressions.T).T).sum(axis=1)
        weights += pd.Series(first_step.weights, trained.lines).reindex(names, fill_value=0).to_numpy()

        kept = weights > LEAST_INFORMATION
        if kept.sum() < MIN_TRAINING_LINES:
            raise InputError(Message("model.too_few_deregressed"))
        blups = first_step.kernel(genotyped[kept], trained) @ first_step.solution.coefficients
        shrinkage = np.linalg.solve(A[np.ix_(kept, kept)] + JITTER * np.eye(kept.sum()), blups) * ratio / weights[kept]
        return names[kept], first_step.report.mean + blups + shrinkage, weights[kept]
