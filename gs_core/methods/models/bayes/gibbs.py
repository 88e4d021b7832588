"""The compiled Gibbs pass over the markers, in the terms of `sweeps`.

Nearly all of the time goes on reading and writing the residuals r. So the markers are taken in runs. The products x'Wr
of a run are found first, four markers at a time. As effects move, these products are corrected through x'Wx, and r
itself is updated at the end of the run. The draws are those of a sampler that updates r after every marker.

A helper with `fastmath` has `forceinline` too. Otherwise numba keeps two copies that round differently, and the run
that compiles them draws other effects than the runs that load them.
"""

import numpy as np
from numba import njit

# The number of markers in a run, a multiple of four.
RUN = 32


def products_in_runs(calls: np.ndarray, centres: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return x'Wx between each marker and those of its run, as markers × places in the run."""
    products = np.zeros((len(calls), RUN), np.float32)
    roots = np.sqrt(weights)
    for first in range(0, len(calls), RUN):
        run = slice(first, first + RUN)
        scaled = (calls[run] - centres[run, None]) * roots
        products[run, : len(scaled)] = scaled @ scaled.T
    return products


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _fill_dots(calls: np.ndarray, centres: np.ndarray, weighted: np.ndarray, dots: np.ndarray) -> None:
    """Fill `dots` with x'Wr for each marker of a run. The last marker fills up an incomplete set of four.

    A set has a marker from each quarter of the run. Memory is then read in four long streams, which the processor
    fetches ahead better than many short ones.
    """
    quarter = (len(calls) + 3) // 4
    last = len(calls) - 1
    for first in range(quarter):
        second = min(first + quarter, last)
        third = min(first + 2 * quarter, last)
        fourth = min(first + 3 * quarter, last)
        a, b, c, d = calls[first], calls[second], calls[third], calls[fourth]
        with_a = with_b = with_c = with_d = np.float32(0)
        for line in range(len(weighted)):
            with_a += np.float32(a[line]) * weighted[line]
            with_b += np.float32(b[line]) * weighted[line]
            with_c += np.float32(c[line]) * weighted[line]
            with_d += np.float32(d[line]) * weighted[line]
        dots[first], dots[second], dots[third], dots[fourth] = with_a, with_b, with_c, with_d
    # The dosages were not centred, which the sum of Wr makes up for.
    total = np.float32(0)
    for line in range(len(weighted)):
        total += weighted[line]
    for at in range(len(calls)):
        dots[at] -= centres[at] * total


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _update_residuals(
    calls: np.ndarray,
    centres: np.ndarray,
    moved: np.ndarray,
    changes: np.ndarray,
    weights: np.ndarray,
    weighted: np.ndarray,
) -> None:
    """Update the weighted residuals in place, after the effects of four markers, `moved`, have had these `changes`."""
    a, b, c, d = calls[moved[0]], calls[moved[1]], calls[moved[2]], calls[moved[3]]
    of_a, of_b, of_c, of_d = changes[0], changes[1], changes[2], changes[3]
    at_centres = np.float32(0)
    for at in range(4):
        at_centres += changes[at] * centres[moved[at]]
    for line in range(len(weighted)):
        gain = of_a * np.float32(a[line]) + of_b * np.float32(b[line])
        gain += of_c * np.float32(c[line]) + of_d * np.float32(d[line])
        weighted[line] -= weights[line] * (gain - at_centres)


@njit(cache=True, nogil=True, error_model="numpy")
def _posteriors(
    precisions: np.ndarray, variances: np.ndarray, multiples: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the parts of each component's posterior that do not depend on r, as components × markers.

    They are the effect's posterior variance, and the component's odds at a score of zero.
    """
    posterior_variances = np.empty((len(multiples), len(variances)))
    odds = np.empty_like(posterior_variances)
    for component in range(len(multiples)):
        multiple, share = multiples[component], shares[component]
        for marker in range(len(variances)):
            prior = variances[marker] * multiple
            shrinkage = 1 / (1 + prior * precisions[marker])
            posterior_variances[component, marker] = prior * shrinkage
            odds[component, marker] = share * np.sqrt(shrinkage)
    return posterior_variances, odds


@njit(cache=True, nogil=True, error_model="numpy")
def draw_effects(
    calls: np.ndarray,
    centres: np.ndarray,
    squares: np.ndarray,
    weights: np.ndarray,
    weighted: np.ndarray,
    effects: np.ndarray,
    products: np.ndarray,
    components: np.ndarray,
    variances: np.ndarray,
    multiples: np.ndarray,
    shares: np.ndarray,
    residual: float,
    uniforms: np.ndarray,
    normals: np.ndarray,
) -> None:
    """Make one Gibbs pass: draw each marker's component with its effect integrated out, and then the effect.

    `products` comes from `products_in_runs`, and `multiples` rise.
    """
    posterior_variances, odds = _posteriors(squares / residual, variances, multiples, shares)
    widest = len(multiples) - 1
    running_odds = np.empty(widest)
    dots = np.zeros(RUN, np.float32)
    moved = np.zeros(RUN, np.int64)
    changes = np.empty(RUN, np.float32)
    for first in range(0, len(effects), RUN):
        end = min(first + RUN, len(effects))
        _fill_dots(calls[first:end], centres[first:end], weighted, dots)
        changes[:] = 0
        n_moved = 0
        for marker in range(first, end):
            # The score is x'Wr / residual, with the marker's effect left in r.
            score = (dots[marker - first] + squares[marker] * effects[marker]) / residual
            total = 0.0
            for narrower in range(widest):
                # Exponents are relative to that of the widest component, so that none overflows.
                narrowing = posterior_variances[narrower, marker] - posterior_variances[widest, marker]
                total += odds[narrower, marker] * np.exp(0.5 * score * score * narrowing)
                running_odds[narrower] = total
            drawn = uniforms[marker] * (total + odds[widest, marker])
            component = 0
            for narrower in range(widest):
                component += running_odds[narrower] < drawn
            variance = posterior_variances[component, marker]
            new = variance * score + np.sqrt(variance) * normals[marker]
            if new != effects[marker]:
                change = np.float32(new - effects[marker])
                for place in range(RUN):
                    dots[place] -= products[marker, place] * change
                moved[n_moved] = marker
                changes[n_moved] = change
                n_moved += 1
            effects[marker] = new
            components[marker] = component
        # An incomplete set of four ends with changes of zero.
        for at in range(0, n_moved, 4):
            _update_residuals(calls, centres, moved[at : at + 4], changes[at : at + 4], weights, weighted)
