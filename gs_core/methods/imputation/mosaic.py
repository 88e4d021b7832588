"""Imputes lines whose parents are not known, from the haplotypes of many dense lines.

An inbred line is one mosaic of the templates. A heterozygous line is two, which are found in turns: each gamete sees
the calls less what the other is expected to carry. That is loopy belief propagation, and its cost grows with the
number of templates, where the exact model's grows with the square.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from gs_core.methods.devices.threads import usable_cores
from gs_core.methods.imputation.anchors import Anchors
from gs_core.methods.imputation.filling import Estimate
from gs_core.methods.imputation.templates import Templates, allele_frequencies

TURNS = 4
# The model is tested with one in this many of a line's calls hidden. Leaving a call out of the last step alone would
# flatter it, since the call has by then shaped the prior and the other gamete.
HIDDEN_STEP = 6
# Work of fewer cells than this, anchors × templates, is not worth a thread.
THREADED_CELLS = 300_000


@dataclass(frozen=True)
class Copying:
    """How a line copies the templates.

    `rate` is in jumps a morgan, and `error` is the chance that an allele differs from its template's. With the chance
    `focus`, a jump lands on the templates that the line's other chromosomes copy, which finds unrecorded parents.
    """

    rate: float = 4.0
    error: float = 0.01
    focus: float = 0.9


# What is tried for each setting, in this order. A step has to lower the error by the share `WORTHWHILE`.
STEPS = {
    "rate": (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0),
    "error": (0.001, 0.003, 0.01, 0.03, 0.06, 0.12, 0.2),
    "focus": (0.0, 0.5, 0.9, 0.99),
}
WORTHWHILE = 0.003
# Fewer calls than this cannot choose the settings.
CALLS_FOR_TUNING = 600
# Tuning starts from the cheapest model, which copies all templates alike.
START = Copying(8.0, 0.01, 0.0)


@dataclass(frozen=True, eq=False)
class MosaicModel:
    """Templates at the markers of the `anchors`, and how they are copied.

    `alleles` is templates × markers, and `at_anchors` is anchors × templates. `owners` has the row of each template's
    line, since no line may copy itself. `inflation` is how many times the squared errors exceed the model's variances.
    """

    anchors: Anchors
    alleles: np.ndarray
    at_anchors: np.ndarray
    frequencies: np.ndarray
    owners: np.ndarray
    copying: Copying
    inflation: float = 1.0

    @classmethod
    def of(cls, anchors: Anchors, templates: Templates) -> "MosaicModel":
        """Lay templates out for the chains, with settings that suit most breeding populations."""
        from gs_core.methods.imputation.chains import UNKNOWN

        alleles = templates.alleles.take(anchors.columns, axis=1)
        frequencies = allele_frequencies(alleles, 0.5)
        np.nan_to_num(alleles, copy=False, nan=UNKNOWN)
        at_anchors = np.ascontiguousarray(alleles[:, anchors.at].T)
        return cls(anchors, alleles, at_anchors, frequencies, templates.owners, Copying())

    def tuned(self, calls: np.ndarray, rows: np.ndarray, n_gametes: int) -> "MosaicModel":
        """Choose the settings that best predict some hidden calls of these lines, by steps up and down."""
        at_anchors = calls[:, self.anchors.anchor_columns]
        if np.count_nonzero(~np.isnan(at_anchors)) < CALLS_FOR_TUNING:
            return self
        errors: dict[Copying, float] = {}
        variances: dict[Copying, float] = {}

        def error_of(copying: Copying) -> float:
            if copying not in errors:
                dosages, of_dosages = replace(self, copying=copying)._tested(at_anchors, rows, n_gametes)
                errors[copying] = float(np.nansum((dosages - at_anchors) ** 2))
                variances[copying] = float(np.nansum(of_dosages))
            return errors[copying]

        best = START
        for name in (*STEPS, "rate"):
            values = STEPS[name]
            start = values.index(getattr(best, name))
            for onward in (values[start + 1 :], values[:start][::-1]):
                for value in onward:
                    tried = replace(best, **{name: value})
                    if error_of(tried) >= (1 - WORTHWHILE) * error_of(best):
                        break
                    best = tried
                if getattr(best, name) != values[start]:
                    break
        return replace(self, copying=best, inflation=(error_of(best) + 1) / (variances[best] + 1))

    def estimate(self, calls: np.ndarray, rows: np.ndarray, n_gametes: int) -> Estimate:
        """Impute the lines in these `rows` of the genotypes, from their `calls`, which are lines × all markers."""
        anchors = self.anchors
        at_anchors = calls[:, anchors.anchor_columns]
        chances = np.zeros((len(calls), len(anchors.columns)), np.float32)
        in_gaps, gap_variances = self._run(at_anchors, rows, n_gametes, chances)
        in_tests, test_variances = self._tested(at_anchors, rows, n_gametes)
        is_gap = np.isnan(at_anchors)
        dosages = 2 * chances
        dosages[:, anchors.at] = np.where(is_gap, in_gaps, in_tests)
        return Estimate(anchors, dosages, self.inflation * np.where(is_gap, gap_variances, test_variances))

    def _tested(self, calls: np.ndarray, rows: np.ndarray, n_gametes: int) -> tuple[np.ndarray, np.ndarray]:
        """Hide some of each line's calls at the anchors. Give their dosages and variances, and NaN elsewhere."""
        is_called = ~np.isnan(calls)
        is_hidden = is_called & ((np.cumsum(is_called, axis=1) + rows[:, None]) % HIDDEN_STEP == 0)
        dosages, variances = self._run(np.where(is_hidden, np.nan, calls), rows, n_gametes, None)
        return np.where(is_hidden, dosages, np.nan), np.where(is_hidden, variances, np.nan)

    def _run(
        self, calls: np.ndarray, rows: np.ndarray, n_gametes: int, chances: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the dosages and their variances at the anchors, from the lines' `calls` there.

        `chances`, lines × markers, gets that of the counted allele between the anchors.
        """
        from gs_core.methods.imputation.chains import between_anchors

        anchors = self.anchors
        jumps = anchors.jumps(self.copying.rate).astype(np.float32)
        by_gamete = np.empty((len(calls), n_gametes, len(anchors.at)), np.float32)

        def impute(line: int) -> None:
            copied, by_gamete[line] = self._gametes(np.rint(calls[line]), self.owners != rows[line], jumps, n_gametes)
            if chances is not None:
                between_anchors(copied, self.alleles, self.frequencies, anchors.at, anchors.fractions, chances[line])

        with ThreadPoolExecutor(usable_cores()) as pool:
            each = pool.map if self.at_anchors.size > THREADED_CELLS else map
            list(each(impute, range(len(calls))))
        return 2 * by_gamete.mean(axis=1), (2 / n_gametes) ** 2 * (by_gamete * (1 - by_gamete)).sum(axis=1)

    def _gametes(
        self, calls: np.ndarray, may_copy: np.ndarray, jumps: np.ndarray, n_gametes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find one line's gametes from its calls at the anchors.

        Returns the share of each template at each anchor, and each gamete's chance of the counted allele there, given
        all the other calls.
        """
        from gs_core.methods.imputation.chains import one_gamete

        # A line that is the only donor has nothing but itself to copy.
        even = may_copy / may_copy.sum() if may_copy.any() else np.full(len(may_copy), 1 / len(may_copy))
        chromosomes = self.anchors.chromosomes
        starts = np.flatnonzero(np.isinf(self.anchors.morgans))
        priors = np.tile(even.astype(np.float32), (len(starts), 1))
        focus = self.copying.focus if len(starts) > 1 else 0
        frequencies = self.frequencies[self.anchors.at]
        copied = np.empty((n_gametes, *self.at_anchors.shape), np.float32)
        left_out = np.tile(frequencies, (n_gametes, 1))
        by_alleles = _call_likelihoods(calls, self.copying.error, n_gametes)
        for turn in range(TURNS if focus or n_gametes > 1 else 1):
            if focus and turn:
                # A chromosome's own calls would count twice if they were in its prior.
                by_chromosome = np.add.reduceat(copied, starts, axis=1).sum(axis=0)
                elsewhere = np.maximum(by_chromosome.sum(axis=0) - by_chromosome, 0)
                priors[:] = focus * elsewhere / elsewhere.sum(axis=1, keepdims=True) + (1 - focus) * even
            for gamete in range(n_gametes):
                other = left_out[gamete - 1, :, None]
                likelihoods = by_alleles[:, 0] + other * (by_alleles[:, 1] - by_alleles[:, 0])
                one_gamete(
                    self.at_anchors,
                    frequencies,
                    likelihoods,
                    priors,
                    chromosomes,
                    jumps,
                    copied[gamete],
                    left_out[gamete],
                )
        return copied[0] if n_gametes == 1 else copied.mean(axis=0), left_out


def _call_likelihoods(calls: np.ndarray, error: float, n_gametes: int) -> np.ndarray:
    """Give each call's likelihood, as anchors × the other gamete's allele × this gamete's allele.

    A missing call tells nothing, and nor does a heterozygous call of an inbred line.
    """
    counted = np.array([error, 1 - error])
    if n_gametes == 1:
        by_call = [np.tile(1 - counted, (2, 1)), np.ones((2, 2)), np.tile(counted, (2, 1))]
    else:
        none = np.outer(1 - counted, 1 - counted)
        both = np.outer(counted, counted)
        # A wrong call may be the opposite homozygote, far more often than two wrong alleles would make it.
        by_call = [np.maximum(none, error / 4), 1 - none - both, np.maximum(both, error / 4)]
    return np.array([*by_call, np.ones((2, 2))], np.float32)[np.nan_to_num(calls, nan=3).astype(int)]
