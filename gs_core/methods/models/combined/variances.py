"""Chooses the terms that the data can support, and estimates their variances."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.methods.mixed.series.averaging import averaged_over_fits, averaged_over_heritability
from gs_core.methods.mixed.series.cells import Cells
from gs_core.methods.mixed.series.likelihood import Block
from gs_core.methods.mixed.series.noise import LineMeans, Noise, line_means
from gs_core.methods.mixed.series.parameters import LEAST_ERROR, LINE_BY_TRIAL, PLOT_ERROR
from gs_core.methods.mixed.series.reml import Variances, estimate_variances
from gs_core.methods.models.combined.kinship import ADDITIVE, GAUSSIAN, OWN, Kinship
from gs_core.methods.models.combined.records import Series
from gs_core.methods.models.combined.sample import Sample
from gs_core.methods.models.combined.unmarked import variances_of_a_gene

# Degrees of freedom: the least that measure a variance at all, and enough to split a line's own effect from its error.
FEWEST_DEGREES, PLENTY_OF_DEGREES = 10, 200
# In deviance. Trials keep errors of their own if that gains the first, a 5% test of a variance at its bound. A fit
# that gains less than the second is already that of equal errors.
TRIALS_DIFFER, NO_GAIN = 2.71, 1e-3
# Prior odds, against the first kernel alone. No panel catches every gene.
ALL_KERNELS, OFF_THE_PANEL = 2.0, 2.0
# With one record a line, free shares of the kernels mostly fit chance. Beside genes off the panel they would stand for
# epistasis alone, and their Gaussian kernel takes up error, so they need still more evidence.
FREE_SHARES, FREE_SHARES_FOR_EPISTASIS = 0.5, 0.05
# Of the variance within trials. A smaller genetic variance counts as none, and a smaller error as unknown.
LEAST_GENETIC, LEAST_KNOWN_ERROR = 1e-4, 1e-3


@dataclass(frozen=True, eq=False)
class Estimate:
    """On the scale of the cells. `genetic` has the kernels' variances, and `terms` those and the noise's.

    Without `knows_errors`, nothing in the data tells genetic differences from error.
    """

    genetic: dict[str, float]
    terms: dict[str, float]
    noise: Noise
    means: LineMeans
    converged: bool
    knows_errors: bool


def estimate(series: Series, kinship: Kinship, families: pd.Series) -> Estimate:
    cells = series.cells
    repeats = cells.degrees_between_trials + cells.error_degrees.sum()
    has_repeats = repeats >= min(max(cells.n_lines / 2, FEWEST_DEGREES), PLENTY_OF_DEGREES)
    sample = Sample(series, kinship, families, has_repeats=has_repeats)
    fits, relating = _Fits(sample, _noise_terms(cells)), sample.distinct_kernels()
    if relating and not has_repeats:
        found = fits.without_repeats(relating)
    elif repeats >= 1:
        found = fits.with_own_effect(relating)
    else:
        return _at_face_value(cells)
    knows_errors = found.terms[PLOT_ERROR] + found.terms.get(LINE_BY_TRIAL, 0) > LEAST_KNOWN_ERROR
    means = line_means(cells, found.noise)
    return Estimate(found.genetic, found.terms, found.noise, means, found.converged, knows_errors)


class _Fits:
    """REML fits of one sample. The first settles whether the trials have errors of their own."""

    def __init__(self, sample: Sample, noise_terms: list[str]) -> None:
        self.sample, self.noise_terms, self.trials_differ = sample, noise_terms, True

    def with_own_effect(self, relating: list[str]) -> Variances:
        full = self._first_fit([*relating, OWN])
        if not relating:
            return full
        plain = self._fit(self.sample.blocks(relating[:1]), near=full)
        return averaged_over_fits([(full, ALL_KERNELS), (plain, 1.0)])

    def without_repeats(self, relating: list[str]) -> Variances:
        """Only relatives then tell merit from error, and few lines leave that split wide open."""
        sample, full = self.sample, self._first_fit(relating)
        off_panel = self._off_the_panel(full) if relating[:2] == [ADDITIVE, GAUSSIAN] else None
        accounts = [(full, FREE_SHARES_FOR_EPISTASIS if off_panel and len(relating) == 2 else FREE_SHARES)]
        if len(relating) > 1:
            accounts.append((self._fit(sample.blocks(relating[:1]), near=full), 1.0))
        if off_panel:
            accounts.append((off_panel, OFF_THE_PANEL))
        found = averaged_over_fits(accounts)
        if sample.is_exact and sum(found.genetic.values()) > LEAST_GENETIC:
            return averaged_over_heritability(found, sample.cells, sample.blocks(list(found.genetic)))
        return found

    def _first_fit(self, names: list[str]) -> Variances:
        found = self._fit(self.sample.blocks(names))
        self.trials_differ = found.gain_of_departures > TRIALS_DIFFER
        if not self.trials_differ and found.gain_of_departures > NO_GAIN:
            return self._fit(self.sample.blocks(names), near=found)
        return found

    def _fit(self, blocks: list[Block], near: Variances | None = None) -> Variances:
        cells = self.sample.cells
        return estimate_variances(cells, blocks, self.noise_terms, trials_differ=self.trials_differ, near=near)

    def _off_the_panel(self, near: Variances) -> Variances | None:
        """One genetic variance, shared out as that of a gene between the markers. None if they cannot show how."""
        genotyped = self.sample.first_block.calls
        gene = variances_of_a_gene(genotyped.rows) if genotyped else None
        if gene is None:
            return None
        seen = {name: gene[name] for name in (ADDITIVE, GAUSSIAN)}
        found = self._fit(self.sample.summed_blocks(ADDITIVE, seen), near)
        genetic = {name: float(found.genetic[ADDITIVE] * share) for name, share in gene.items()}
        # The fit took the own effect for error.
        error = found.terms[PLOT_ERROR]
        genetic[OWN] = min(genetic[OWN], error / 2)
        terms = found.terms | genetic | {PLOT_ERROR: error - genetic[OWN]}
        noise = replace(found.noise, plot_error=found.noise.plot_error * (1 - genetic[OWN] / error))
        return replace(found, genetic=genetic, terms=terms, noise=noise)


def _noise_terms(cells: Cells) -> list[str]:
    """Line × trial needs lines in several trials, and replicates that tell it from the plots' error."""
    splits = cells.degrees_between_trials >= FEWEST_DEGREES and cells.error_degrees.sum() >= FEWEST_DEGREES
    return [*cells.separable_interactions(), *([LINE_BY_TRIAL] if splits else []), PLOT_ERROR]


def _at_face_value(cells: Cells) -> Estimate:
    """With one record of each line and no relatives, a line is taken to be what it showed."""
    ones = np.ones(cells.n_trials)
    noise = Noise({}, ones, 0 * ones, LEAST_ERROR * ones)
    return Estimate({OWN: 1.0}, {}, noise, line_means(cells, noise), converged=True, knows_errors=False)
