"""Models whose kernel is a sum of kernels, weighted by REML."""

from abc import abstractmethod
from dataclasses import asdict, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.mixed.components import are_distinct, fit_components
from gs_core.methods.mixed.kernel import Ratio
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.kernel import kernels
from gs_core.methods.models.kernel.additive import gblup_effects
from gs_core.methods.models.kernel.base import KernelModel
from gs_core.methods.models.kernel.kernels import (
    LEAST_FOR_DOMINANCE,
    Additive,
    Gaussian,
    Kernel,
    Known,
    Lines,
    Measured,
    Sum,
    ancestry_in,
    is_heterozygous,
)
from gs_core.methods.models.refitted import Refitted

LINES_FOR_WEIGHTS, NEGLIGIBLE = 1500, 1e-4
BANDWIDTHS = (0.4, 2.0, 10.0)


class KernelSum(Refitted, KernelModel):
    uses_markers = True

    @abstractmethod
    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]: ...

    def reach(self, inputs: Inputs) -> pd.Index:
        """The lines that it can predict."""
        return inputs.markers.line_index

    def kernel(self, lines: Lines, others: Lines) -> np.ndarray:  # type: ignore[override]
        return self.total.between(lines, others)

    def diagonal(self, lines: Lines) -> np.ndarray:  # type: ignore[override]
        return self.total.diagonal(lines)

    def _as_trained(self, inputs: Inputs) -> Known:
        has_markers = self.uses_markers and inputs.genotypes is not None and self.inputs.genotypes is not None
        return Known(self.reach(inputs), inputs.markers_on(self.inputs.markers.panel) if has_markers else None)

    def _relates_all_alike(self, lines: Lines) -> bool:
        first_pair = self.kernel(lines[:1], lines[1:2]).item()
        return np.allclose(self.mean_row * len(lines), self.diagonal(lines) + first_pair * (len(lines) - 1))

    def learn(self, context: Context) -> None:
        known = self._as_trained(self.inputs)
        values = self.lead_values(known.line_index)
        lines, learned = known.select(values.index), self.learned
        self.parts = self.kernels(lines, values)
        if "weights" not in learned:
            learned |= _weights(self.parts, lines, values)
        self.total = Sum(self.parts, learned["weights"])
        ratio = Ratio(**learned["ratio"]) if "ratio" in learned else None
        self._solve(lines, values["value"].to_numpy(), values["weight"].to_numpy(), ratio)
        if not self.uses_markers and self._relates_all_alike(lines):
            raise InputError(Message("model.pedigree_uninformative", trait=self.records["trait"].iloc[0]))
        learned["ratio"], self.is_non_additive = asdict(self.solution.ratio), not self.total.is_additive
        if len(self.parts) > 1:
            shares, left_out = zip(self.parts, learned["weights"], strict=True), learned.get("left_out", [])
            variances = {
                kernel.name: weight * self.solution.genetic for kernel, weight in shares if kernel.name not in left_out
            }
            notes = []
            if not learned["converged"]:
                notes.append(Message("model.kernel_weights_not_converged"))
            if left_out:
                notes.append(Message("model.kernels_left_out", kernels=left_out))
            variances["residual"] = self.solution.residual
            self.report = replace(self.report, variances=variances, notes=(*self.report.notes, *notes))


def _weights(parts: list[Kernel], lines: Lines, values: pd.DataFrame) -> dict[str, Any]:
    """From a sample of the lines, if they are many."""
    if len(parts) == 1:
        return {"weights": [1.0], "converged": True}
    rows = np.sort(np.random.default_rng(0).permutation(len(lines))[:LINES_FOR_WEIGHTS])
    sample, own = lines[rows], values.iloc[rows]
    terms = [kernel.between(sample, sample).astype(float, copy=False) for kernel in parts]
    sample.last_products.clear()
    distinct, variances = are_distinct(terms), np.zeros(len(terms))
    fit = fit_components([*compress(terms, distinct), np.diag(1 / own["weight"].to_numpy())], own["value"].to_numpy())
    variances[distinct] = fit.covariances.ravel()[:-1]
    variances[variances * [term.diagonal().mean() for term in terms] < NEGLIGIBLE * own["value"].var()] = 0
    weights = variances / variances.sum() if variances.any() else np.eye(len(parts))[distinct.argmax()]
    left_out = [kernel.name for kernel in compress(parts, ~distinct & (weights == 0))]
    return {"weights": weights.tolist(), "converged": fit.converged, "left_out": left_out}


class Yang(KernelSum):
    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [kernels.weighted("genetic", self.inputs.markers.panel, np.ones(lines.markers.n_markers))]


class Dominance(KernelSum):
    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        # Without heterozygotes, the dominance kernel is an additive one in disguise.
        shows = is_heterozygous(lines.markers, LEAST_FOR_DOMINANCE)
        return [Additive(), kernels.dominance(self.inputs.markers.panel)] if shows else [Additive()]

    def learn(self, context: Context) -> None:
        super().learn(context)
        if len(self.parts) == 1:
            note = Message("model.no_heterozygotes")
            self.report = replace(self.report, notes=(*self.report.notes, note))


class Epistasis(KernelSum):
    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [Additive(), Additive(2)]


class Omics(KernelSum):
    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [Additive(), *(Measured(name, table) for name, table in self.inputs.omics.items())]


class MultiKernel(Omics):
    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        inputs = self.inputs
        found = [*super().kernels(lines, values), *map(Gaussian, BANDWIDTHS)]
        if self.learned.setdefault("heterozygous", is_heterozygous(lines.markers)):
            found.append(kernels.dominance(inputs.markers.panel))
        if inputs.relationship or (inputs.pedigree is not None and inputs.hybrids is None):
            found.append(ancestry_in(inputs, inbred=not self.learned["heterozygous"]))
        return found


class TraitWeighted(KernelSum):
    """G, with a share moved to the markers that GBLUP gives the largest variances, in proportion to those."""

    knows_errors = False

    def __init__(self, *, top_share: float, weight: float) -> None:
        self.top_share, self.weight = top_share, weight

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        panel = self.inputs.markers.panel
        plain = panel.frequencies * (1 - panel.frequencies)
        variances = gblup_effects(lines.markers, values["value"].to_numpy(), values["weight"].to_numpy()) ** 2 * plain
        top = np.where(variances >= np.quantile(variances, 1 - self.top_share), variances, 0)
        shares = (1 - self.weight) * plain / plain.sum() + self.weight * (top / top.sum() if top.any() else 0)
        return [kernels.weighted("genetic", panel, shares)]
