"""The compiled loops of the Gibbs sampler in `phase_sampling`.

An allele is +1 if it is the counted one, −1 if it is the other, and 0 if it is unknown. A call is the dosage less one,
or `UNCALLED`. A heterozygous call's sign is the allele on the line's first copy. A gamete's lean runs from −`SURE`,
where it surely has the other allele, to `SURE`.
"""

import numpy as np
from numba import njit

UNCALLED = 2
SURE = 100
# Markers at one position of a map may still lie apart.
MIN_JUMP = 1e-4
MAX_LINKAGE = 0.998
ONE = np.float32(1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _advance(
    chances: np.ndarray, start: int, end: int, templates: np.ndarray, at: int, first: float, second: float, jump: float
) -> None:
    """Weigh both copies' chances of each template by their alleles at one marker, and carry them to the next.

    `chances` is rows × 2 × templates. Row `start` is read, and row `end` is written. `first` and `second` are the
    alleles times the fidelity, which is one less twice the chance that an allele differs from its template's.
    """
    n_templates = templates.shape[1]
    first_weight = np.float32(first)
    second_weight = np.float32(second)
    first_total = np.float32(0)
    second_total = np.float32(0)
    for k in range(n_templates):
        allele = np.float32(templates[at, k])
        first_total += chances[start, 0, k] * (ONE + first_weight * allele)
        second_total += chances[start, 1, k] * (ONE + second_weight * allele)
    first_stay = np.float32(1 - jump) / first_total
    second_stay = np.float32(1 - jump) / second_total
    arrive = np.float32(jump / n_templates)
    for k in range(n_templates):
        weight = ONE + first_weight * np.float32(templates[at, k])
        chances[end, 0, k] = chances[start, 0, k] * weight * first_stay + arrive
    for k in range(n_templates):
        weight = ONE + second_weight * np.float32(templates[at, k])
        chances[end, 1, k] = chances[start, 1, k] * weight * second_stay + arrive


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _joined(
    left: np.ndarray, row: int, copy: int, right: np.ndarray, other_copy: int, templates: np.ndarray, at: int
) -> tuple[float, float]:
    """Sum over the templates the likelihood of a left part joined to a right part: plain, and times the allele."""
    total = np.float32(0)
    signed = np.float32(0)
    for k in range(templates.shape[1]):
        both = left[row, copy, k] * right[at, other_copy, k]
        total += both
        signed += both * np.float32(templates[at, k])
    return np.float64(total), np.float64(signed)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)
def _advance_gametes(before: np.ndarray, gametes: np.ndarray, sign: int, linkage: float, after: np.ndarray) -> None:
    """Update each gamete's lean towards the parent's first copy, from −1 to 1, and carry it to the next marker."""
    for child in range(len(gametes)):
        here = sign * gametes[child] / SURE
        after[child] = linkage * (before[child] + here) / (1 + before[child] * here)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)
def _gametes_likelihood(left: np.ndarray, gametes: np.ndarray, right: np.ndarray, sign: int, turn: int) -> float:
    """Give the likelihood of the gametes, if a call has this sign and the later signs are multiplied by `turn`."""
    likelihood = 1.0
    for child in range(len(gametes)):
        here = sign * gametes[child] / SURE
        later = turn * right[child]
        likelihood *= 1 + left[child] * here + left[child] * later + here * later
    return likelihood


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)
def resample_line(
    own: np.ndarray,
    calls: np.ndarray,
    templates: np.ndarray,
    gametes: np.ndarray,
    anchors: np.ndarray,
    jumps: np.ndarray,
    linkages: np.ndarray,
    error: float,
    sharpness: int,
    generator: np.random.Generator,
    counts: np.ndarray,
) -> None:
    """Draw a line's 2 × markers haplotypes anew, in place, by one sweep along a chromosome.

    Each heterozygous call is drawn given the calls to its left, and given those to its right up to a swap of the two
    copies. So one step can mend a single call or a switch. The chances are raised to the power `sharpness`.

    `templates` is markers × haplotypes, `gametes` is markers × progeny, and `anchors` are the log odds of a positive
    sign. Before each marker, `jumps` has the chance of a jump between templates, and `linkages` has 1 − 2r.
    `error` is the chance that an allele differs from its template's.

    Added to `counts`, over the heterozygous calls, are the jumps shown and expected, and then the errors likewise.
    """
    n_markers, n_templates = templates.shape
    n_progeny = gametes.shape[1]
    fidelity = 1 - 2 * error

    right = np.empty((n_markers, 2, n_templates), np.float32)
    right[-1] = 1 / n_templates
    gametes_right = np.zeros((n_markers, n_progeny))
    anchors_right = np.zeros(n_markers)
    for at in range(n_markers - 1, 0, -1):
        trust = fidelity * (calls[at] != UNCALLED)
        _advance(right, at, at - 1, templates, at, own[0, at] * trust, own[1, at] * trust, jumps[at])
        sign = own[0, at] if calls[at] == 0 else 0
        anchors_right[at - 1] = anchors_right[at] + sign * anchors[at] / 2
        if n_progeny:
            _advance_gametes(gametes_right[at], gametes[at], sign, linkages[at], gametes_right[at - 1])

    # The first two rows take turns, and the last stays as it is just after a jump.
    left = np.full((3, 2, n_templates), 1 / n_templates, np.float32)
    gametes_left = np.zeros(n_progeny)
    chances = np.empty(4)
    swapped = 0
    for at in range(n_markers):
        row = at % 2
        if calls[at] == 0:
            largest = abs(anchors[at]) / 2 + abs(anchors_right[at])
            for swap in range(2):
                first, first_signed = _joined(left, row, 0, right, swap, templates, at)
                second, second_signed = _joined(left, row, 1, right, 1 - swap, templates, at)
                turn = 1 - 2 * swap
                for negative in range(2):
                    sign = 1 - 2 * negative
                    chance = (first + sign * fidelity * first_signed) * (second - sign * fidelity * second_signed)
                    if largest:
                        chance *= np.exp(sign * anchors[at] / 2 + turn * anchors_right[at] - largest)
                    if n_progeny:
                        chance *= _gametes_likelihood(gametes_left, gametes[at], gametes_right[at], sign, turn)
                    chances[2 * swap + negative] = chance
            swapped, negative = divmod(_chosen(chances, sharpness, generator.random()), 2)
            own[0, at] = 1 - 2 * negative
            own[1, at] = -own[0, at]
            if at:
                # To save time, the copies take turns in being counted.
                total, signed = _joined(left, row, row, right, row ^ swapped, templates, at)
                fresh, fresh_signed = _joined(left, 2, row, right, row ^ swapped, templates, at)
                allele = own[row, at]
                likelihood = total + allele * fidelity * signed
                counts[0] += jumps[at] * (fresh + allele * fidelity * fresh_signed) / likelihood
                counts[1] += jumps[at]
                counts[2] += error * (total - allele * signed) / likelihood
                counts[3] += error
        elif calls[at] == UNCALLED:
            for copy in range(2):
                total, signed = _joined(left, row, copy, right, copy ^ swapped, templates, at)
                own[copy, at] = 1 if 2 * generator.random() * total < total + signed else -1
        if at + 1 < n_markers:
            trust = fidelity * (calls[at] != UNCALLED)
            _advance(left, row, 1 - row, templates, at, own[0, at] * trust, own[1, at] * trust, jumps[at + 1])
            if n_progeny:
                sign = own[0, at] if calls[at] == 0 else 0
                _advance_gametes(gametes_left, gametes[at], sign, linkages[at + 1], gametes_left)


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _chosen(chances: np.ndarray, sharpness: int, uniform: float) -> int:
    """Choose one of four by a uniform random number, in proportion to a power of the chances, which are overwritten."""
    largest = max(chances[0], chances[1], chances[2], chances[3])
    total = 0.0
    for choice in range(4):
        total += (chances[choice] / largest) ** sharpness
        chances[choice] = total
    for choice in range(3):
        if uniform * total < chances[choice]:
            return choice
    return 3


@njit(cache=True, nogil=True, error_model="numpy")
def sweep(
    haplotypes: np.ndarray,
    lines: np.ndarray,
    calls: np.ndarray,
    anchors: np.ndarray,
    gametes: np.ndarray,
    first_gametes: np.ndarray,
    template_lines: np.ndarray,
    is_twin: np.ndarray,
    twin_places: np.ndarray,
    gaps: np.ndarray,
    rates: np.ndarray,
    error: float,
    sharpness: int,
    generator: np.random.Generator,
) -> np.ndarray:
    """Draw the haplotypes of some `lines` in turn, in markers × pool × 2. Return pool × `resample_line`'s counts.

    `gaps` are the morgans before each marker, and `rates` are each line's jumps in a morgan. For the other arguments,
    see `Chromosome` and `TemplateChoice`.
    """
    n_markers = len(gaps)
    linkages = np.minimum(np.exp(-2 * gaps), MAX_LINKAGE)
    # A line's two alleles are moved as one 16-bit word.
    pairs = haplotypes.reshape(n_markers, -1).view(np.int16)
    template_pairs = np.empty((n_markers, template_lines.shape[1]), np.int16)
    counts = np.zeros((len(calls), 4))
    for line in lines:
        for at in range(n_markers):
            for slot in range(template_lines.shape[1]):
                template_pairs[at, slot] = pairs[at, np.uint64(template_lines[line, slot])]
            if calls[line, at] == 0:
                place = twin_places[at]
                for slot in range(template_lines.shape[1]):
                    template_pairs[at, slot] *= not is_twin[line, place, slot]
        jumps = np.maximum(-np.expm1(-rates[line] * gaps), MIN_JUMP)
        own = haplotypes[:, line].T.copy()
        own_gametes = gametes[first_gametes[line] : first_gametes[line + 1]].T.copy()
        templates = template_pairs.view(np.int8)
        resample_line(
            own,
            calls[line],
            templates,
            own_gametes,
            anchors[line],
            jumps,
            linkages,
            error,
            sharpness,
            generator,
            counts[line],
        )
        for at in range(n_markers):
            haplotypes[at, line, 0] = own[0, at]
            haplotypes[at, line, 1] = own[1, at]
    return counts
