"""Chooses the terms that the data can support, and estimates their variances."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from gs_core.genetics.matrix import MarkerRows
from gs_core.mixed.components import are_distinct
from gs_core.mixed.series.cells import Cells
from gs_core.mixed.series.likelihood import Block
from gs_core.mixed.series.noise import LineMeans, Noise, line_means
from gs_core.mixed.series.parameters import LEAST_ERROR, LINE_BY_TRIAL, MOST_TRIALS, PLOT_ERROR
from gs_core.mixed.series.reml import Variances, estimate_variances
from gs_core.models.combined.kinship import OWN, Group, Kinship
from gs_core.models.combined.records import Series
from gs_core.models.combined.unmarked import missed_share, unmarked_variance

# Up to the first number of lines, REML is exact. More are dealt into blocks, of which a sample is taken.
EXACT_LINES, BLOCK_LINES, MOST_LINES = 1500, 800, 10_000
# So many relatives go into a block together.
RUN_OF_RELATIVES = 20
# Further bounds on that sample: pairs of cells of one line, and cells × trials.
MOST_PAIRS, MOST_CELLS_BY_TRIALS = 3_000_000, 10_000_000
# Degrees of freedom: the least that measure a variance at all, and enough to split a line's own effect from its error.
FEWEST_DEGREES, PLENTY_OF_DEGREES = 10, 200
# In deviance. Trials keep errors of their own if that gains the first, a 5% test of a variance at its bound. A fit
# that gains less than the second is already that of equal errors.
TRIALS_DIFFER, NO_GAIN = 2.71, 1e-3
# Before the records are seen. No panel catches every gene, so the first kernel alone is the less likely.
ODDS_ON_ALL_KERNELS = 2.0
# With one record a line, the further kernels stay if they lower the first one's penalised deviance by this much. Where
# a sparse panel gives reason to expect them, it takes evidence to drop them. Elsewhere it takes evidence to keep them.
WITH_SPARSE_PANEL, OTHERWISE = -2.0, 2.0
# Bounds on `missed_share`. Between them a panel is sparse; unlinked markers say nothing of genes off the panel.
DENSE, UNLINKED = 0.2, 0.85
# Of the kernels' variance: the largest own effect that is inferred from markers alone.
MOST_UNMARKED = 0.25
LEAST_KNOWN_ERROR = 1e-3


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
    places = _sample(series, families)
    sample = cells.of_lines(np.concatenate(places))
    kernels = [_kernels_among(kinship.tested.at(own), kinship) for own in places]
    noise_terms = _noise_terms(cells)

    def fitted(names: list[str], *, trials_differ: bool, near: Variances | None = None) -> Variances:
        blocks = _blocks(kernels, names)
        return estimate_variances(sample, blocks, noise_terms, trials_differ=trials_differ, near=near)

    relating = _distinct(kernels)
    repeats = cells.degrees_between_trials + cells.error_degrees.sum()
    enough = min(max(cells.n_lines / 2, FEWEST_DEGREES), PLENTY_OF_DEGREES) if relating else 1
    measures_own = repeats >= enough
    names = [*relating, OWN] if measures_own else relating
    if not names:
        return _at_face_value(cells)
    found = fitted(names, trials_differ=True)
    trials_differ = found.gain_of_departures > TRIALS_DIFFER
    if not trials_differ and found.gain_of_departures > NO_GAIN:
        found = fitted(names, trials_differ=False, near=found)
    if len(names) > 1:
        plain = fitted(names[:1], trials_differ=trials_differ, near=found)
        if measures_own:
            found = _averaged(found, plain)
        else:
            found = _without_repeats(found, plain, kinship.tested.calls.rows if kinship.tested.calls else None)
    knows_errors = found.terms[PLOT_ERROR] + found.terms.get(LINE_BY_TRIAL, 0) > LEAST_KNOWN_ERROR
    means = line_means(cells, found.noise)
    return Estimate(found.genetic, found.terms, found.noise, means, found.converged, knows_errors)


def _averaged(full: Variances, plain: Variances) -> Variances:
    """The mean of the fits with all the kernels and with the first alone, each weighted by how probable it is."""
    share = float(expit((plain.deviance - full.deviance) / 2 + np.log(ODDS_ON_ALL_KERNELS)))

    def by_name(of_full: dict[str, float], of_plain: dict[str, float]) -> dict[str, float]:
        return {name: share * value + (1 - share) * of_plain.get(name, 0) for name, value in of_full.items()}

    noise = Noise(
        by_name(full.noise.interactions, plain.noise.interactions),
        share * full.noise.scales + (1 - share) * plain.noise.scales,
        share * full.noise.line_by_trial + (1 - share) * plain.noise.line_by_trial,
        share * full.noise.plot_error + (1 - share) * plain.noise.plot_error,
    )
    likelier = full if share > 0.5 else plain
    return replace(
        likelier, terms=by_name(full.terms, plain.terms), genetic=by_name(full.genetic, plain.genetic), noise=noise
    )


def _without_repeats(full: Variances, plain: Variances, genotyped: MarkerRows | None) -> Variances:
    """Chooses between all the kernels and the first alone, and adds the own effect that the panel's gaps imply."""
    gain = plain.deviance - full.deviance
    if genotyped is None:
        return full if gain > OTHERWISE else plain
    missed = missed_share(genotyped)
    if gain > (WITH_SPARSE_PANEL if DENSE < missed < UNLINKED else OTHERWISE):
        return _with_own_effect(full, unmarked_variance(genotyped, full.genetic))
    if missed <= DENSE:
        # The records cannot show whether so little is missed or nothing, so both count alike.
        return _with_own_effect(plain, unmarked_variance(genotyped, plain.genetic) / 2)
    return plain


def _with_own_effect(found: Variances, variance: float) -> Variances:
    """With this much of the error, but at most half, taken to be the lines' own effects."""
    error = found.terms[PLOT_ERROR]
    variance = min(variance, error / 2, MOST_UNMARKED * sum(found.genetic.values()))
    genetic = found.genetic | {OWN: variance}
    noise = replace(found.noise, plot_error=found.noise.plot_error * (1 - variance / error))
    return replace(found, genetic=genetic, terms=genetic | found.terms | {PLOT_ERROR: error - variance}, noise=noise)


def _blocks(kernels: list[dict[str, np.ndarray]], names: list[str]) -> list[Block]:
    blocks, start = [], 0
    for among in kernels:
        n_lines = len(among[OWN])
        blocks.append(Block(slice(start, start + n_lines), {name: among[name] for name in names}))
        start += n_lines
    return blocks


def _noise_terms(cells: Cells) -> list[str]:
    """Line × trial needs lines in several trials, and replicates that tell it from the plots' error."""
    splits = cells.degrees_between_trials >= FEWEST_DEGREES and cells.error_degrees.sum() >= FEWEST_DEGREES
    return [*cells.separable_interactions(), *([LINE_BY_TRIAL] if splits else []), PLOT_ERROR]


def _at_face_value(cells: Cells) -> Estimate:
    """With one record of each line and no relatives, a line is taken to be what it showed."""
    ones = np.ones(cells.n_trials)
    noise = Noise({}, ones, 0 * ones, LEAST_ERROR * ones)
    return Estimate({OWN: 1.0}, {}, noise, line_means(cells, noise), converged=True, knows_errors=False)


def _sample(series: Series, families: pd.Series) -> list[np.ndarray]:
    """The places of the lines in each block.

    Lines are dealt in runs of one family, or of similar names. A block then compares both siblings and many families,
    as the whole data do. Blocks of a few whole families would miss what the markers explain across families.
    """
    cells = series.cells
    sizes = (
        cells.n_lines / MOST_LINES,
        np.sum(cells.trials_of_line**2) / MOST_PAIRS,
        len(cells) * min(cells.n_trials, MOST_TRIALS) / MOST_CELLS_BY_TRIALS,
    )
    thinning = max(1, *sizes)
    if cells.n_lines <= EXACT_LINES and thinning == 1:
        return [np.arange(cells.n_lines)]
    order = np.argsort(families.reindex(series.lines, fill_value="").to_numpy(str), kind="stable")
    n_blocks = int(np.ceil(cells.n_lines / BLOCK_LINES))
    dealt_to = np.arange(cells.n_lines) // RUN_OF_RELATIVES % n_blocks
    kept = [np.sort(order[dealt_to == block]) for block in range(n_blocks)]
    if thinning == 1:
        return kept
    n_kept = int(np.ceil(n_blocks / thinning))
    generator = np.random.default_rng(0)
    chosen = [kept[place] for place in np.sort(generator.permutation(n_blocks)[:n_kept])]
    share = n_blocks / thinning / n_kept
    return [np.sort(generator.permutation(block)[: max(int(share * len(block)), 50)]) for block in chosen]


def _kernels_among(group: Group, kinship: Kinship) -> dict[str, np.ndarray]:
    names = [*kinship.kernel_names, OWN]
    matrices = kinship.between(group, group, *({name: 1.0} for name in names))
    return {name: matrix.astype(float, copy=False) for name, matrix in zip(names, matrices, strict=True)}


def _distinct(kernels: list[dict[str, np.ndarray]]) -> list[str]:
    """The kernels that relate some lines more than others, and otherwise than the kernels before them do."""
    names = [name for name in kernels[0] if name != OWN]
    found = np.any([are_distinct([block[name] for name in names]) for block in kernels], axis=0)
    return [name for name, is_distinct in zip(names, found, strict=True) if is_distinct]
