"""The compiled loops of the Li and Stephens (2003) model, in which a chromosome is a mosaic of template haplotypes.

A chain walks along some markers, the anchors. Before each, it draws its template anew from a prior with the chance in
`jumps`, which is 1 at the start of a chromosome. A template's allele is the chance that it carries the counted one.
"""

import numpy as np
from numba import njit

# A template's allele where it has no call.
UNKNOWN = -1.0
# A marker's allele frequency counts as a template of this weight, and decides where no likely template has a call.
FREQUENCY_WEIGHT = 1e-4
# Between anchors, a template with less weight than this is passed over.
NEGLIGIBLE = 2e-5


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def one_gamete(
    alleles: np.ndarray,
    frequencies: np.ndarray,
    likelihoods: np.ndarray,
    priors: np.ndarray,
    chromosomes: np.ndarray,
    jumps: np.ndarray,
    copied: np.ndarray,
    left_out: np.ndarray,
) -> None:
    """Run the forward-backward algorithm for one gamete, or for an inbred line.

    `alleles` is anchors × templates. `likelihoods` is anchors × 2: that of the call if the gamete has the other allele,
    and if it has the counted one. `priors` has a row for each of the anchors' `chromosomes`.

    Writes the posterior of each template into `copied`, and into `left_out` the chance of the counted allele given all
    calls but the anchor's own.
    """
    n_anchors, n_templates = alleles.shape
    one = np.float32(1)
    zero = np.float32(0)
    forward = np.zeros(n_templates, np.float32)
    total = one
    for anchor in range(n_anchors):
        jump = jumps[anchor]
        stay = (one - jump) / total
        prior = priors[chromosomes[anchor]]
        frequency = frequencies[anchor]
        if_other = likelihoods[anchor, 0]
        gain = likelihoods[anchor, 1] - if_other
        total = zero
        for template in range(n_templates):
            allele = alleles[anchor, template]
            before_call = stay * forward[template] + jump * prior[template]
            copied[anchor, template] = before_call
            forward[template] = before_call * (if_other + gain * (allele if allele >= zero else frequency))
            total += forward[template]

    backward = np.zeros(n_templates, np.float32)
    stay = zero
    jump = one
    for anchor in range(n_anchors - 1, -1, -1):
        prior = priors[chromosomes[anchor]]
        frequency = frequencies[anchor]
        if_other = likelihoods[anchor, 0]
        gain = likelihoods[anchor, 1] - if_other
        all_weight = known_weight = counted_weight = total = after_jump = zero
        for template in range(n_templates):
            allele = alleles[anchor, template]
            # A template without prior weight, such as the line itself, has no bound on its fit, and would overflow.
            beyond = stay * backward[template] + jump if prior[template] > zero else zero
            weight = copied[anchor, template] * beyond
            all_weight += weight
            known_weight += weight if allele >= zero else zero
            counted_weight += weight * max(allele, zero)
            emission = if_other + gain * (allele if allele >= zero else frequency)
            copied[anchor, template] = weight * emission
            total += weight * emission
            backward[template] = beyond * emission
            after_jump += prior[template] * backward[template]
        scale = one / total
        for template in range(n_templates):
            copied[anchor, template] *= scale
        fallback = FREQUENCY_WEIGHT * all_weight
        left_out[anchor] = (counted_weight + fallback * frequency) / (known_weight + fallback)
        jump = jumps[anchor]
        stay = (one - jump) / after_jump


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def two_gametes(
    genotypes: np.ndarray,
    calls: np.ndarray,
    errors: np.ndarray,
    prior: np.ndarray,
    moves: np.ndarray,
    pairs: np.ndarray,
    left_out: np.ndarray,
) -> None:
    """Run the forward-backward algorithm over ordered pairs of templates, for each line of `calls`.

    `calls` is lines × anchors, negative where missing. `genotypes` is anchors × 3 × templates × templates: the chance
    that a pair gives each dosage. With the chance in `errors`, a call is drawn at random. `prior` is symmetric.
    `moves` is anchors × 3: the chance that neither gamete jumps, that one named gamete does, and that both do. One
    that jumps alone draws its template given the other's, so the chain is reversible, and the same step serves both
    directions.

    Writes the posterior of each pair into `pairs`, lines × anchors × templates × templates, and into `left_out`, lines
    × anchors × 3, the chance of each dosage given all calls but the anchor's own.
    """
    n_lines, n_anchors = calls.shape
    n_templates = len(prior)
    given_other = np.empty((n_templates, n_templates))
    for first in range(n_templates):
        total = 0.0
        for second in range(n_templates):
            total += prior[first, second]
        for second in range(n_templates):
            given_other[first, second] = prior[first, second] / total
    state = np.empty((n_templates, n_templates))
    margin = np.empty(n_templates)
    for line in range(n_lines):
        for step in range(2 * n_anchors):
            is_forward = step < n_anchors
            anchor = step if is_forward else 2 * n_anchors - 1 - step
            neither, one, both = 0.0, 0.0, 1.0
            if step % n_anchors:
                crossed = anchor if is_forward else anchor + 1
                neither, one, both = moves[crossed, 0], moves[crossed, 1], moves[crossed, 2]
            else:
                state[:] = 1.0
            total = 0.0
            for first in range(n_templates):
                margin[first] = 0.0
                for second in range(n_templates):
                    margin[first] += state[first, second]
                total += margin[first]
            scale = 1 / total
            call = calls[line, anchor]
            error = errors[anchor]
            none = single = double = posterior_total = 0.0
            for first in range(n_templates):
                for second in range(n_templates):
                    alone = margin[first] * given_other[first, second] + margin[second] * given_other[second, first]
                    before_call = (neither * state[first, second] + one * alone) * scale + both * prior[first, second]
                    emission = 1.0 if call < 0 else (1 - error) * genotypes[anchor, call, first, second] + error / 3
                    state[first, second] = before_call * emission
                    if is_forward:
                        pairs[line, anchor, first, second] = before_call / prior[first, second]
                    else:
                        weight = pairs[line, anchor, first, second] * before_call
                        none += weight * genotypes[anchor, 0, first, second]
                        single += weight * genotypes[anchor, 1, first, second]
                        double += weight * genotypes[anchor, 2, first, second]
                        pairs[line, anchor, first, second] = weight * emission
                        posterior_total += weight * emission
            if not is_forward:
                scale = 1 / (none + single + double)
                left_out[line, anchor, 0] = none * scale
                left_out[line, anchor, 1] = single * scale
                left_out[line, anchor, 2] = double * scale
                scale = 1 / posterior_total
                for first in range(n_templates):
                    for second in range(n_templates):
                        pairs[line, anchor, first, second] *= scale


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def between_anchors(
    copied: np.ndarray,
    alleles: np.ndarray,
    frequencies: np.ndarray,
    anchors: np.ndarray,
    fractions: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Write into `chances` that of the counted allele at each marker between two anchors.

    `copied` is anchors × templates, and `alleles` is templates × markers. A template's weight goes in a straight line
    from one anchor to the next, and a marker lies at its `fractions` of that way.
    """
    zero = np.float32(0)
    known_weights = np.empty(len(chances), np.float32)
    for anchor in range(len(anchors) - 1):
        start = anchors[anchor] + 1
        stop = anchors[anchor + 1]
        if start == stop:
            continue
        counted = chances[start:stop]
        known = known_weights[start:stop]
        along = fractions[start:stop]
        for marker in range(stop - start):
            counted[marker] = FREQUENCY_WEIGHT * frequencies[start + marker]
            known[marker] = FREQUENCY_WEIGHT
        for template in range(len(alleles)):
            left = copied[anchor, template]
            right = copied[anchor + 1, template]
            if left + right < NEGLIGIBLE:
                continue
            stretch = alleles[template, start:stop]
            for marker in range(stop - start):
                weight = left + (right - left) * along[marker]
                counted[marker] += weight * max(stretch[marker], zero)
                known[marker] += weight if stretch[marker] >= zero else zero
        for marker in range(stop - start):
            counted[marker] /= known[marker]
