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
from gs_core.methods.models.contract import FitReport, Inputs
from gs_core.methods.models.kernel import kernels
from gs_core.methods.models.kernel.additive import gblup_effects
from gs_core.methods.models.kernel.base import KernelModel
from gs_core.methods.models.kernel.kernels import (
    LEAST_FOR_DOMINANCE,
    Additive,
    Gaussian,
    Kernel,
    LinePool,
    Lines,
    Measured,
    Sum,
    ancestry_in,
    is_heterozygous,
)
from gs_core.methods.models.refitted import Refitted

LINES_FOR_WEIGHTS = 1500
# A kernel that explains less than this share of the values' variance gets a weight of zero.
NEGLIGIBLE = 1e-4
BANDWIDTHS = (0.4, 2.0, 10.0)


class KernelSum(Refitted, KernelModel):
    """A kernel model with var(g) = genetic × a weighted sum of kernels, whose weights add up to 1."""

    uses_markers = True

    @abstractmethod
    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        """Return the kernels to sum, given the training lines and their values and weights."""

    def predictable_lines(self, inputs: Inputs) -> pd.Index:
        """Return the lines that the model can predict from these inputs."""
        return inputs.markers.line_index

    def kernel(self, lines: Lines, others: Lines) -> np.ndarray:  # type: ignore[override]
        return self.total.between(lines, others)

    def diagonal(self, lines: Lines) -> np.ndarray:  # type: ignore[override]
        return self.total.diagonal(lines)

    def _lines_as_trained(self, inputs: Inputs) -> LinePool:
        has_markers = self.uses_markers and inputs.genotypes is not None and self.inputs.genotypes is not None
        return LinePool(
            self.predictable_lines(inputs), inputs.markers_on(self.inputs.markers.panel) if has_markers else None
        )

    def _relates_all_alike(self, lines: Lines) -> bool:
        """Tell whether every training line is, on average, as related to the others as the first two are."""
        first_pair = self.kernel(lines[:1], lines[1:2]).item()
        return np.allclose(self.mean_row * len(lines), self.diagonal(lines) + first_pair * (len(lines) - 1))

    def learn(self, context: Context) -> None:
        pool = self._lines_as_trained(self.inputs)
        values = self.lead_values(pool.line_index)
        lines = pool.select(values.index)
        self.parts = self.kernels(lines, values)
        if "weights" not in self.learned:
            self.learned |= _weights(self.parts, lines, values)
        self.total = Sum(self.parts, self.learned["weights"])
        ratio = Ratio(**self.learned["ratio"]) if "ratio" in self.learned else None
        self._solve(lines, values["value"].to_numpy(), values["weight"].to_numpy(), ratio)
        if not self.uses_markers and self._relates_all_alike(lines):
            raise InputError(Message("model.pedigree_uninformative", trait=self.records["trait"].iloc[0]))
        self.learned["ratio"] = asdict(self.solution.ratio)
        self.is_non_additive = not self.total.is_additive
        if len(self.parts) > 1:
            self.report = self._report_by_kernel()

    def _report_by_kernel(self) -> FitReport:
        """Return the report with the genetic variance split among the kernels, and notes on their weights."""
        left_out = self.learned.get("left_out", [])
        variances = {}
        for kernel, weight in zip(self.parts, self.learned["weights"], strict=True):
            if kernel.name not in left_out:
                variances[kernel.name] = weight * self.solution.genetic
        variances["residual"] = self.solution.residual
        notes = list(self.report.notes)
        if not self.learned["converged"]:
            notes.append(Message("model.kernel_weights_not_converged"))
        if left_out:
            names = [Message("model.kernel", name=name) for name in left_out]
            notes.append(Message("model.kernels_left_out", kernels=names))
        return replace(self.report, variances=variances, notes=tuple(notes))


def _weights(parts: list[Kernel], lines: Lines, values: pd.DataFrame) -> dict[str, Any]:
    """Estimate the kernels' weights by REML, on a sample of the lines if they are many.

    The result has `weights`, `converged`, and as `left_out` the names of kernels that repeat earlier ones.
    """
    if len(parts) == 1:
        return {"weights": [1.0], "converged": True}
    rows = np.sort(np.random.default_rng(0).permutation(len(lines))[:LINES_FOR_WEIGHTS])
    sample = lines[rows]
    sampled = values.iloc[rows]
    terms = [kernel.between(sample, sample).astype(float, copy=False) for kernel in parts]
    sample.last_products.clear()
    distinct = are_distinct(terms)
    variances = np.zeros(len(terms))
    fit = fit_components(
        [*compress(terms, distinct), np.diag(1 / sampled["weight"].to_numpy())], sampled["value"].to_numpy()
    )
    variances[distinct] = fit.covariances.ravel()[:-1]
    explained = variances * [term.diagonal().mean() for term in terms]
    variances[explained < NEGLIGIBLE * sampled["value"].var()] = 0
    if not variances.any():
        # The sum needs a kernel, so the first distinct one takes all the weight.
        variances[distinct.argmax()] = 1
    weights = variances / variances.sum()
    left_out = [kernel.name for kernel in compress(parts, ~distinct & (weights == 0))]
    return {"weights": weights.tolist(), "converged": fit.converged, "left_out": left_out}


class Yang(KernelSum):
    """GBLUP on standardised dosages, so that rare and common alleles count equally (Yang et al. 2010)."""

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [kernels.weighted("genetic", self.inputs.markers.panel, np.ones(lines.markers.n_markers))]


class Dominance(KernelSum):
    """An additive and a dominance kernel."""

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        # Without heterozygotes, the dominance kernel is an additive one in disguise.
        has_heterozygotes = is_heterozygous(lines.markers, LEAST_FOR_DOMINANCE)
        return [Additive(), kernels.dominance(self.inputs.markers.panel)] if has_heterozygotes else [Additive()]

    def learn(self, context: Context) -> None:
        super().learn(context)
        if len(self.parts) == 1:
            note = Message("model.no_heterozygotes")
            self.report = replace(self.report, notes=(*self.report.notes, note))


class Epistasis(KernelSum):
    """An additive and an additive × additive kernel."""

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [Additive(), Additive(2)]


class Omics(KernelSum):
    """An additive kernel, and one for each table of omics."""

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        return [Additive(), *(Measured(name, table) for name, table in self.inputs.omics.items())]


class MultiKernel(Omics):
    """Additive, omics and Gaussian kernels, with dominance and the pedigree where the data have them."""

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        inputs = self.inputs
        parts = [*super().kernels(lines, values), *map(Gaussian, BANDWIDTHS)]
        if self.learned.setdefault("heterozygous", is_heterozygous(lines.markers)):
            parts.append(kernels.dominance(inputs.markers.panel))
        if inputs.relationship or (inputs.pedigree is not None and inputs.hybrids is None):
            parts.append(ancestry_in(inputs, inbred=not self.learned["heterozygous"]))
        return parts


class TraitWeighted(KernelSum):
    """GBLUP with a trait-specific G.

    A first GBLUP gives the variance that each marker explains. The `top_share` of the markers then get the share
    `weight` of G, in proportion to those variances.
    """

    knows_errors = False

    def __init__(self, *, top_share: float, weight: float) -> None:
        self.top_share = top_share
        self.weight = weight

    def kernels(self, lines: Lines, values: pd.DataFrame) -> list[Kernel]:
        panel = self.inputs.markers.panel
        dosage_variances = panel.frequencies * (1 - panel.frequencies)
        variances = (
            gblup_effects(lines.markers, values["value"].to_numpy(), values["weight"].to_numpy()) ** 2
            * dosage_variances
        )
        top = np.where(variances >= np.quantile(variances, 1 - self.top_share), variances, 0)
        shares = (1 - self.weight) * dosage_variances / dosage_variances.sum()
        if top.any():
            shares += self.weight * (top / top.sum())
        return [kernels.weighted("genetic", panel, shares)]
