"""Chooses the terms that the data can support, and estimates their variances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from gs_core.mixed.components import are_distinct
from gs_core.mixed.series.cells import Cells
from gs_core.mixed.series.likelihood import Block
from gs_core.mixed.series.noise import LineMeans, Noise, line_means
from gs_core.mixed.series.parameters import LEAST_ERROR, LINE_BY_TRIAL, MOST_TRIALS, PLOT_ERROR
from gs_core.mixed.series.reml import Variances, estimate_variances
from gs_core.models.combined.kinship import ADDITIVE, GAUSSIAN, OWN, Group, Kinship
from gs_core.models.combined.records import Series
from gs_core.models.combined.unmarked import variances_of_a_gene

# Up to the first number of lines, REML is exact. More are dealt into blocks, of which a sample is taken.
EXACT_LINES, MOST_LINES = 1500, 10_000
# The lines in a block, and the relatives that go into it together. Without repeated records, only the likeness of close
# relatives shows what the markers miss, so more of them stay together.
BLOCKS, BLOCKS_WITHOUT_REPEATS = (800, 20), (1500, 75)
# Further bounds on that sample: pairs of cells of one line, and cells × trials.
MOST_PAIRS, MOST_CELLS_BY_TRIALS = 3_000_000, 10_000_000
# Degrees of freedom: the least that measure a variance at all, and enough to split a line's own effect from its error.
FEWEST_DEGREES, PLENTY_OF_DEGREES = 10, 200
# In deviance. Trials keep errors of their own if that gains the first, a 5% test of a variance at its bound. A fit
# that gains less than the second is already that of equal errors.
TRIALS_DIFFER, NO_GAIN = 2.71, 1e-3
# How likely each account of the genes is before the records are seen, beside that of the first kernel alone. No panel
# catches every gene. With one record a line, free shares of the kernels mostly fit chance, so they count for less.
ALL_KERNELS, OFF_THE_PANEL, ALL_KERNELS_WITHOUT_REPEATS = 2.0, 2.0, 0.5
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
    repeats = cells.degrees_between_trials + cells.error_degrees.sum()
    has_repeats = repeats >= min(max(cells.n_lines / 2, FEWEST_DEGREES), PLENTY_OF_DEGREES)
    places = _sample(series, families, *(BLOCKS if has_repeats else BLOCKS_WITHOUT_REPEATS))
    sample = cells.of_lines(np.concatenate(places))
    kernels = [_kernels_among(kinship.tested.at(own), kinship) for own in places]
    noise_terms = _noise_terms(cells)

    def fitted(names: list[str], *, trials_differ: bool, near: Variances | None = None) -> Variances:
        blocks = _blocks(kernels, names)
        return estimate_variances(sample, blocks, noise_terms, trials_differ=trials_differ, near=near)

    relating = _distinct(kernels)
    measures_own = has_repeats if relating else repeats >= 1
    names = [*relating, OWN] if measures_own else relating
    if not names:
        return _at_face_value(cells)
    found = fitted(names, trials_differ=True)
    trials_differ = found.gain_of_departures > TRIALS_DIFFER
    if not trials_differ and found.gain_of_departures > NO_GAIN:
        found = fitted(names, trials_differ=False, near=found)
    accounts = [(found, ALL_KERNELS if measures_own else ALL_KERNELS_WITHOUT_REPEATS)]
    if len(names) > 1:
        accounts.append((fitted(names[:1], trials_differ=trials_differ, near=found), 1.0))
    if not measures_own and names[:2] == [ADDITIVE, GAUSSIAN]:
        genotyped = kinship.tested.at(places[0]).calls
        if genotyped and (gene := variances_of_a_gene(genotyped.rows)):
            mixed = [{ADDITIVE: gene[ADDITIVE] * own[ADDITIVE] + gene[GAUSSIAN] * own[GAUSSIAN]} for own in kernels]
            as_one = estimate_variances(
                sample, _blocks(mixed, [ADDITIVE]), noise_terms, trials_differ=trials_differ, near=found
            )
            accounts.append((_shared_out(as_one, gene), OFF_THE_PANEL))
    found = _averaged(accounts)
    knows_errors = found.terms[PLOT_ERROR] + found.terms.get(LINE_BY_TRIAL, 0) > LEAST_KNOWN_ERROR
    means = line_means(cells, found.noise)
    return Estimate(found.genetic, found.terms, found.noise, means, found.converged, knows_errors)


def _averaged(accounts: Sequence[tuple[Variances, float]]) -> Variances:
    """The mean of several fits, each weighted by its likelihood and by the prior odds that it comes with."""
    fits = [fit for fit, _ in accounts]
    weights = softmax([np.log(odds) - fit.deviance / 2 for fit, odds in accounts])

    def by_name(of_fits: Sequence[dict[str, float]]) -> dict[str, float]:
        names = dict.fromkeys(name for own in of_fits for name in own)
        return {name: float(weights @ [own.get(name, 0) for own in of_fits]) for name in names}

    noise = Noise(
        by_name([fit.noise.interactions for fit in fits]),
        weights @ [fit.noise.scales for fit in fits],
        weights @ [fit.noise.line_by_trial for fit in fits],
        weights @ [fit.noise.plot_error for fit in fits],
    )
    genetic = by_name([fit.genetic for fit in fits])
    terms = genetic | by_name([fit.terms for fit in fits])
    return replace(fits[weights.argmax()], terms=terms, genetic=genetic, noise=noise)


def _shared_out(found: Variances, gene: dict[str, float]) -> Variances:
    """The variance of a fit's one kernel, shared out as a `gene`'s is. The own effect takes up to half the error."""
    genetic = {name: float(found.genetic[ADDITIVE] * share) for name, share in gene.items()}
    error = found.terms[PLOT_ERROR]
    genetic[OWN] = min(genetic[OWN], error / 2)
    noise = replace(found.noise, plot_error=found.noise.plot_error * (1 - genetic[OWN] / error))
    return replace(
        found, genetic=genetic, terms=found.terms | genetic | {PLOT_ERROR: error - genetic[OWN]}, noise=noise
    )


def _blocks(kernels: list[dict[str, np.ndarray]], names: list[str]) -> list[Block]:
    blocks, start = [], 0
    for among in kernels:
        n_lines = len(among[names[0]])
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


def _sample(series: Series, families: pd.Series, block_lines: int, run_of_relatives: int) -> list[np.ndarray]:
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
    n_blocks = int(np.ceil(cells.n_lines / block_lines))
    dealt_to = np.arange(cells.n_lines) // run_of_relatives % n_blocks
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
