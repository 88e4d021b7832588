"""The kernels of the default model, for any line that has markers, a pedigree or neither.

As in single-step GBLUP (Fernando, Dekkers and Garrick 2014), the genetic value of a line without markers is a pedigree
regression on genotyped relatives, the anchors, plus a residual (`rest`) whose covariances come from the pedigree alone.
A line with neither markers nor a pedigree is unrelated to all others. The tested lines are those with records.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from gs_core.domain.pedigree import all_parents
from gs_core.methods.genetics.ancestry import set_unrelated_variances
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.matrix import MarkerMatrix, precision_for
from gs_core.methods.models.combined.calls import Calls, Filler
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.kernel.kernels import LinePool, Lines, ancestry_in, is_heterozygous

ADDITIVE = "additive"
GAUSSIAN = "Gaussian"
PEDIGREE = "pedigree"
LINE_EFFECT = "line"
BANDWIDTH = 2.0
MOST_ANCHORS = 3000
# Clones and inbred sibs of one parent make the pedigree's matrix singular.
JITTER = 1e-6
# A kernel's variance, by the kernel's name.
Weights = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Group:
    """Some lines, prepared for computing kernels.

    `calls` has the dosages of the genotyped lines. `regressions` is anchors × the lines without markers. A group
    `is_as_tested` if it was taken from the tested lines, with the very genotypes that the model was fitted to.
    """

    names: pd.Index
    is_genotyped: np.ndarray
    calls: Calls | None
    regressions: np.ndarray
    is_as_tested: bool = False

    def __len__(self) -> int:
        return len(self.names)

    def at(self, places: np.ndarray) -> "Group":
        """Select the lines at these positions."""
        is_genotyped = self.is_genotyped[places]
        among_genotyped = (np.cumsum(self.is_genotyped) - 1)[places[is_genotyped]]
        among_others = (np.cumsum(~self.is_genotyped) - 1)[places[~is_genotyped]]
        calls = self.calls.at(among_genotyped) if self.calls and len(among_genotyped) else None
        return Group(self.names[places], is_genotyped, calls, self.regressions[:, among_others], self.is_as_tested)


class Kinship:
    """The kernels, learned from the `tested` lines. Without `uses_relatives`, lines are independent.

    The anchors are the genotyped lines through which the pedigree joins the others to the markers.
    """

    def __init__(self, tested: pd.Index, inputs: Inputs, *, uses_relatives: bool = True) -> None:
        genotyped = inputs.genotypes.line_index if inputs.genotypes and uses_relatives else pd.Index([], dtype=str)
        related = inputs.related_lines if uses_relatives and inputs.hybrids is None else pd.Index([], dtype=str)
        self.anchor_names = _anchors(genotyped, related, inputs.pedigree)
        marked = tested[tested.isin(genotyped)]
        sample = marked if len(marked) else self.anchor_names
        self.markers = inputs.markers if len(sample) else None
        self.filler = Filler(self.markers.select(sample)) if self.markers else None
        inbred = self.markers is not None and not is_heterozygous(self.markers.select(sample))
        self.ancestry = ancestry_in(inputs, inbred=inbred) if len(related) else None
        self.tested = replace(self._new_group(tested, self.markers), is_as_tested=True)
        self.is_related = self.tested.is_genotyped | (related.get_indexer(tested) >= 0)

    @property
    def kernel_names(self) -> list[str]:
        names = [ADDITIVE, GAUSSIAN] if self.markers else []
        return [*names, PEDIGREE] if self.ancestry else names

    def group(self, names: pd.Index, markers: MarkerMatrix | None) -> Group:
        """Prepare the named lines for the kernels. `markers` are their genotypes, on the model's panel."""
        places = self.tested.names.get_indexer(names)
        if markers is self.markers and (places >= 0).all():
            return self.tested.at(places)
        return self._new_group(names, markers)

    def _new_group(self, names: pd.Index, markers: MarkerMatrix | None) -> Group:
        is_genotyped = markers.line_index.get_indexer(names) >= 0 if markers else np.zeros(len(names), bool)
        calls = None
        if markers and self.filler and is_genotyped.any():
            calls = self.filler.calls(markers.select(names[is_genotyped]))
        others = names[~is_genotyped]
        regressions = np.zeros((len(self.anchor_names), len(others)))
        if regressions.size:
            regressions = cho_solve(self._anchor_factor, self._by_pedigree(self.anchor_names, others))
        return Group(names, is_genotyped, calls, regressions)

    def additive_part(self, weights: Weights) -> dict[str, float]:
        """Return the weights of the additive kernels, counting the linear term of the Gaussian's Taylor series."""
        additive = {name: weights[name] for name in (ADDITIVE, PEDIGREE) if name in weights}
        if self.markers and GAUSSIAN in weights:
            per_product = 2 * BANDWIDTH / self.markers.panel.mean_squared_distance
            first_term = float(weights[GAUSSIAN] * np.exp(-BANDWIDTH) * per_product * self.markers.scale)
            additive[ADDITIVE] = additive.get(ADDITIVE, 0) + first_term
        return additive

    def between(self, lines: Group, others: Group, *weightings: Weights) -> list[np.ndarray]:
        """Return a new matrix, lines × others, for each weighted sum of the kernels."""
        dtype = precision_for(len(self.tested))
        if lines.calls and others.calls and lines.is_genotyped.all() and others.is_genotyped.all():
            sums: list[np.ndarray] = [
                part.astype(dtype, copy=False) for part in self._by_markers(lines.calls, others.calls, weightings)
            ]
        else:
            sums = [np.zeros((len(lines), len(others)), dtype) for _ in weightings]
            if self.markers:
                self._fill_by_markers(sums, lines, others, weightings)
        rows, columns = _same_lines(lines.names, others.names)
        by_pedigree = None
        if any(PEDIGREE in weights for weights in weightings):
            by_pedigree = self._by_pedigree(lines.names, others.names)
        for total, weights in zip(sums, weightings, strict=True):
            total[rows, columns] += weights.get(LINE_EFFECT, 0)
            if by_pedigree is not None:
                total += weights.get(PEDIGREE, 0) * by_pedigree
        return sums

    def variances(self, lines: Group, weights: Weights) -> np.ndarray:
        """Return the diagonal of one weighted sum of the kernels."""
        variances = np.full(len(lines), weights.get(LINE_EFFECT, 0.0))
        if self.ancestry:
            variances += weights.get(PEDIGREE, 0) * self.ancestry.diagonal(_as_lines(lines.names))
        if self.markers and lines.calls:
            additive = weights.get(ADDITIVE, 0) * lines.calls.squared_lengths / self.markers.scale
            variances[lines.is_genotyped] += additive + weights.get(GAUSSIAN, 0)
        others = lines.names[~lines.is_genotyped]
        if self.markers and len(others):
            rest = self.ancestry.diagonal(_as_lines(others)) if self.ancestry else np.ones(len(others))
            through_anchors = np.zeros(len(others))
            if lines.regressions.size:
                rest = rest - np.sum(lines.regressions * self._by_pedigree(self.anchor_names, others), axis=0)
                (among,) = self._by_markers(self._anchors, self._anchors, [weights])
                through_anchors = np.sum(lines.regressions * (among @ lines.regressions), axis=0)
            variances[~lines.is_genotyped] += through_anchors + self._rest_weight(weights) * rest
        return variances

    def marker_effects(self, coefficients: np.ndarray, weights: Weights) -> np.ndarray:
        """Back-solve marker effects as Z'Py. Lines without markers contribute through the anchors."""
        assert self.markers is not None
        tested = self.tested
        totals = np.zeros(len(self.markers.columns))
        if tested.calls:
            totals += tested.calls.transposed_times(coefficients[tested.is_genotyped])
        if tested.regressions.size:
            totals += self._anchors.transposed_times(tested.regressions @ coefficients[~tested.is_genotyped])
        return totals * self.additive_part(weights).get(ADDITIVE, 0) / self.markers.scale

    def _by_markers(self, lines: Calls, others: Calls, weightings: Sequence[Weights]) -> list[np.ndarray]:
        """Return each weighted sum of the additive and Gaussian kernels, between genotyped lines."""
        assert self.markers is not None
        products = lines.products(others)
        rows, columns = _same_lines(lines.rows.lines, others.rows.lines)
        # A line's product with itself also includes the variance of its missing calls, which imputation leaves out.
        products[rows, columns] += np.minimum(lines.hidden[rows], others.hidden[columns])
        sums = [products * float(weights.get(ADDITIVE, 0) / self.markers.scale) for weights in weightings]
        if any(GAUSSIAN in weights for weights in weightings):
            # In place, turn the cross-products into −BANDWIDTH × squared distance / mean squared distance.
            products *= 2
            products -= lines.squared_lengths[:, None].astype(products.dtype)
            products -= others.squared_lengths.astype(products.dtype)
            products *= BANDWIDTH / self.markers.panel.mean_squared_distance
            gaussian = np.exp(products, out=products)
            for total, weights in zip(sums, weightings, strict=True):
                if GAUSSIAN in weights:
                    total += float(weights[GAUSSIAN]) * gaussian
        return sums

    def _fill_by_markers(
        self, sums: list[np.ndarray], lines: Group, others: Group, weightings: Sequence[Weights]
    ) -> None:
        """Write the marker kernels into `sums`, for groups in which some lines lack markers.

        With B the regressions, K a marker kernel and A the pedigree matrix, the block of genotyped × other lines is K
        B. That of other × other lines is B' K B plus a multiple of A − B' A B, the residual's covariance.
        """
        rows = lines.is_genotyped
        columns = others.is_genotyped
        if lines.calls and others.calls:
            for total, part in zip(sums, self._by_markers(lines.calls, others.calls, weightings), strict=True):
                total[np.ix_(rows, columns)] = part
        if lines.calls and others.regressions.size:
            for total, part in zip(sums, self._by_markers(lines.calls, self._anchors, weightings), strict=True):
                total[np.ix_(rows, ~columns)] = part @ others.regressions
        if others.calls and lines.regressions.size:
            for total, part in zip(sums, self._by_markers(self._anchors, others.calls, weightings), strict=True):
                total[np.ix_(~rows, columns)] = lines.regressions.T @ part
        if rows.all() or columns.all():
            return
        rest = self._by_pedigree(lines.names[~rows], others.names[~columns])
        through_anchors = [np.zeros_like(rest) for _ in weightings]
        if lines.regressions.size:
            rest -= lines.regressions.T @ self._by_pedigree(self.anchor_names, others.names[~columns])
            among = self._by_markers(self._anchors, self._anchors, weightings)
            through_anchors = [lines.regressions.T @ part @ others.regressions for part in among]
        for total, part, weights in zip(sums, through_anchors, weightings, strict=True):
            total[np.ix_(~rows, ~columns)] = part + self._rest_weight(weights) * rest

    def _rest_weight(self, weights: Weights) -> float:
        """Return the weight that gives a line without markers or relatives the variance of a genotyped line."""
        assert self.markers is not None
        additive = self.markers.panel.variances.sum() / self.markers.scale
        variance = weights.get(ADDITIVE, 0) * additive + weights.get(GAUSSIAN, 0) * (1 - np.exp(-BANDWIDTH))
        return float(variance / (self.ancestry.founder if self.ancestry else 1))

    def _by_pedigree(self, names: pd.Index, others: pd.Index) -> np.ndarray:
        if self.ancestry:
            return self.ancestry.between(_as_lines(names), _as_lines(others))
        return set_unrelated_variances(np.zeros((len(names), len(others))), names, others, np.ones(len(names), bool), 1)

    @cached_property
    def _anchors(self) -> Calls:
        assert self.markers is not None and self.filler is not None
        return self.filler.calls(self.markers.select(self.anchor_names))

    @cached_property
    def _anchor_factor(self) -> tuple[np.ndarray, bool]:
        among = self._by_pedigree(self.anchor_names, self.anchor_names)
        return cho_factor(among + JITTER * np.diag(among.diagonal()))


def _anchors(genotyped: pd.Index, related: pd.Index, pedigree: pd.DataFrame | None) -> pd.Index:
    """Choose the anchors: the genotyped lines of the pedigree, up to MOST_ANCHORS with parents first.

    The result is empty if every line of the pedigree has markers.
    """
    names = genotyped.intersection(related).sort_values()
    if len(names) == len(related):
        return names[:0]
    is_parent = names.isin(all_parents(pedigree))
    parents = names[is_parent][:MOST_ANCHORS]
    others = names[~is_parent]
    return parents.union(others[spread_over(len(others), MOST_ANCHORS - len(parents))])


def _as_lines(names: pd.Index) -> Lines:
    return LinePool(names, None).select(names)


def _same_lines(names: pd.Index, others: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """For the lines that are in both, return their positions in `names` and in `others`."""
    columns = others.get_indexer(names)
    return np.flatnonzero(columns >= 0), columns[columns >= 0]
