"""Chooses the terms that the data can support, and estimates their variances.

Several REML fits with different kernels are averaged, by their likelihoods and prior odds. `repeats` counts the degrees
of freedom from repeated records of the same lines, within and between trials. A gene "off the panel" is a QTL that is
not itself a marker: see `unmarked`.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.methods.mixed.series.averaging import averaged_over_fits, averaged_over_heritability
from gs_core.methods.mixed.series.cells import Cells
from gs_core.methods.mixed.series.likelihood import Block
from gs_core.methods.mixed.series.noise import LineMeans, Noise, line_means
from gs_core.methods.mixed.series.parameters import LEAST_ERROR, LINE_BY_TRIAL, PLOT_ERROR
from gs_core.methods.mixed.series.reml import Variances, estimate_variances
from gs_core.methods.models.combined.kinship import ADDITIVE, GAUSSIAN, LINE_EFFECT, Kinship
from gs_core.methods.models.combined.records import Series
from gs_core.methods.models.combined.sample import Sample
from gs_core.methods.models.combined.unmarked import variances_of_a_gene

# Degrees of freedom: the fewest to estimate a variance from, and enough to separate a line's independent effect from
# error however many lines there are.
FEWEST_DEGREES = 10
PLENTY_OF_DEGREES = 200
# Trials get separate error variances if that lowers the deviance by more than this: a 5% test at a boundary.
TRIALS_DIFFER = 2.71
# If it lowers the deviance by less than this, the fit already has equal errors and need not be repeated.
NO_GAIN = 1e-3
# Prior odds of each fit, against the fit of the first kernel alone. ALL_KERNELS is for repeated records, and
# OFF_THE_PANEL for kernels in the proportions that a gene off the panel would give.
ALL_KERNELS = 2.0
OFF_THE_PANEL = 2.0
# Prior odds of a free variance for each kernel, with one record a line, where such a fit mostly follows noise. If the
# off-panel fit is also a candidate, free variances add only epistasis, and the Gaussian kernel tends to absorb error,
# so the odds are lower still.
FREE_SHARES = 0.5
FREE_SHARES_FOR_EPISTASIS = 0.05
# Shares of the variance within trials. A smaller genetic variance counts as zero, and a smaller error as unknown.
LEAST_GENETIC = 1e-4
LEAST_KNOWN_ERROR = 1e-3


@dataclass(frozen=True, eq=False)
class Estimate:
    """Estimated variances, on the scale of the standardised cells.

    `genetic` has the kernels' variances, and `terms` has those and the non-genetic ones. `knows_errors` is False if the
    data cannot separate genetic differences from error.
    """

    genetic: dict[str, float]
    terms: dict[str, float]
    noise: Noise
    means: LineMeans
    converged: bool
    knows_errors: bool


def estimate(series: Series, kinship: Kinship, families: pd.Series) -> Estimate:
    """Estimate the variances by REML, with as many terms as the replication and the relationships support."""
    cells = series.cells
    repeats = cells.degrees_between_trials + cells.error_degrees.sum()
    has_repeats = repeats >= repeats_needed(cells.n_lines)
    sample = Sample(series, kinship, families, has_repeats=has_repeats)
    fits = _Fits(sample, _noise_terms(cells))
    kernels = sample.distinct_kernels()
    if kernels and not has_repeats:
        fit = fits.without_repeats(kernels)
    elif repeats >= 1:
        fit = fits.with_line_effect(kernels)
    else:
        return _unshrunk(cells)
    knows_errors = fit.terms[PLOT_ERROR] + fit.terms.get(LINE_BY_TRIAL, 0) > LEAST_KNOWN_ERROR
    means = line_means(cells, fit.noise)
    return Estimate(fit.genetic, fit.terms, fit.noise, means, fit.converged, knows_errors)


def repeats_needed(n_lines: int) -> float:
    """Give the degrees of freedom from repeated records at which the lines' independent effects are fitted."""
    return min(max(n_lines / 2, FEWEST_DEGREES), PLENTY_OF_DEGREES)


class _Fits:
    """REML fits of one sample. The first fit decides, for all later ones, whether trials differ in error variance."""

    def __init__(self, sample: Sample, noise_terms: list[str]) -> None:
        self.sample = sample
        self.noise_terms = noise_terms
        self.trials_differ = True

    def with_line_effect(self, kernels: list[str]) -> Variances:
        """Average a fit of all kernels and an independent line effect with a fit of the first kernel alone."""
        full = self._first_fit([*kernels, LINE_EFFECT])
        if not kernels:
            return full
        plain = self._fit(self.sample.blocks(kernels[:1]), near=full)
        return averaged_over_fits([(full, ALL_KERNELS), (plain, 1.0)])

    def without_repeats(self, kernels: list[str]) -> Variances:
        """Average several fits of the kernels, for lines that have about one record each.

        Only relatives then tell genetic value from error, and few lines leave that split uncertain.
        """
        sample = self.sample
        full = self._first_fit(kernels)
        off_panel = self._off_the_panel(full) if kernels[:2] == [ADDITIVE, GAUSSIAN] else None
        candidates = [(full, FREE_SHARES_FOR_EPISTASIS if off_panel and len(kernels) == 2 else FREE_SHARES)]
        if len(kernels) > 1:
            candidates.append((self._fit(sample.blocks(kernels[:1]), near=full), 1.0))
        if off_panel:
            candidates.append((off_panel, OFF_THE_PANEL))
        fit = averaged_over_fits(candidates)
        if sample.is_exact and sum(fit.genetic.values()) > LEAST_GENETIC:
            return averaged_over_heritability(fit, sample.cells, sample.blocks(list(fit.genetic)))
        return fit

    def _first_fit(self, names: list[str]) -> Variances:
        """Fit these kernels, and test whether the trials differ in error variance."""
        fit = self._fit(self.sample.blocks(names))
        self.trials_differ = fit.gain_of_departures > TRIALS_DIFFER
        if not self.trials_differ and fit.gain_of_departures > NO_GAIN:
            return self._fit(self.sample.blocks(names), near=fit)
        return fit

    def _fit(self, blocks: list[Block], near: Variances | None = None) -> Variances:
        cells = self.sample.cells
        return estimate_variances(cells, blocks, self.noise_terms, trials_differ=self.trials_differ, near=near)

    def _off_the_panel(self, near: Variances) -> Variances | None:
        """Fit one genetic variance, split among the kernels as that of a gene between the markers would be.

        The result is None if the markers cannot show that split.
        """
        genotyped = self.sample.first_block.calls
        gene = variances_of_a_gene(genotyped.rows) if genotyped else None
        if gene is None:
            return None
        kernel_shares = {name: gene[name] for name in (ADDITIVE, GAUSSIAN)}
        fit = self._fit(self.sample.summed_blocks(ADDITIVE, kernel_shares), near)
        genetic = {name: float(fit.genetic[ADDITIVE] * share) for name, share in gene.items()}
        # The fit counted the line's independent effect as error. Move that variance over, up to half of the error.
        error = fit.terms[PLOT_ERROR]
        genetic[LINE_EFFECT] = min(genetic[LINE_EFFECT], error / 2)
        terms = fit.terms | genetic | {PLOT_ERROR: error - genetic[LINE_EFFECT]}
        noise = replace(fit.noise, plot_error=fit.noise.plot_error * (1 - genetic[LINE_EFFECT] / error))
        return replace(fit, genetic=genetic, terms=terms, noise=noise)


def _noise_terms(cells: Cells) -> list[str]:
    """List the non-genetic terms that the data can separate.

    Line × trial needs lines in several trials, and replicates that tell it from the plots' error.
    """
    is_separable = cells.degrees_between_trials >= FEWEST_DEGREES and cells.error_degrees.sum() >= FEWEST_DEGREES
    terms = list(cells.separable_interactions())
    if is_separable:
        terms.append(LINE_BY_TRIAL)
    return [*terms, PLOT_ERROR]


def _unshrunk(cells: Cells) -> Estimate:
    """Take each line's record as its genetic value, for data with one record a line and no relatives."""
    ones = np.ones(cells.n_trials)
    noise = Noise({}, ones, np.zeros(cells.n_trials), LEAST_ERROR * ones)
    return Estimate({LINE_EFFECT: 1.0}, {}, noise, line_means(cells, noise), converged=True, knows_errors=False)
