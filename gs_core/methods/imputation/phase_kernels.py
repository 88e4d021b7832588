"""The compiled loops of the sampler in `phase_sampling`.

An allele is +1 if it is the counted one, −1 if it is the other, and 0 if it is unknown. A call is the dosage less one,
or `UNCALLED`. A heterozygous call's sign is the allele on the line's first copy.
"""

import numpy as np
from numba import njit

UNCALLED = 2
# One less twice the chance that an allele differs from its template's.
FIDELITY = np.float32(0.99)
# Markers at one position of a map may still lie apart.
MIN_JUMP = 1e-4
MAX_LINKAGE = 0.998


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _advance(before: np.ndarray, templates: np.ndarray, allele: int, jump: float, after: np.ndarray) -> None:
    """Weigh the chances of the templates by one allele, and carry them to the next marker."""
    weight = np.float32(allele) * FIDELITY
    total = np.float32(0)
    for k in range(len(templates)):
        total += before[k] * (np.float32(1) + weight * templates[k])
    stay = np.float32(1 - jump) / total
    arrive = np.float32(jump / len(templates))
    for k in range(len(templates)):
        after[k] = before[k] * (np.float32(1) + weight * templates[k]) * stay + arrive


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _joined(left: np.ndarray, right: np.ndarray, templates: np.ndarray) -> tuple[float, float]:
    """Give the likelihood of a haplotype's left and right parts together, and what the counted allele adds to it."""
    total = np.float32(0)
    signed = np.float32(0)
    for k in range(len(templates)):
        both = left[k] * right[k]
        total += both
        signed += both * templates[k]
    return float(total), float(signed * FIDELITY)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _advance_gametes(before: np.ndarray, gametes: np.ndarray, sign: int, linkage: float, after: np.ndarray) -> None:
    """Update each gamete's lean towards the parent's first copy, from −1 to 1, and carry it to the next marker."""
    for child in range(len(gametes)):
        lean = sign * gametes[child]
        after[child] = linkage * (before[child] + lean) / (1 + before[child] * lean)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gametes_likelihood(left: np.ndarray, gametes: np.ndarray, right: np.ndarray, sign: int, turn: int) -> float:
    """Give the likelihood of the gametes, if a call has this sign and the later signs are multiplied by `turn`."""
    likelihood = 1.0
    for child in range(len(gametes)):
        here = sign * gametes[child]
        later = turn * right[child]
        likelihood *= 1 + left[child] * here + left[child] * later + here * later
    return likelihood


@njit(cache=True, nogil=True, error_model="numpy")
def resample_line(
    own: np.ndarray,
    calls: np.ndarray,
    templates: np.ndarray,
    gametes: np.ndarray,
    anchors: np.ndarray,
    gaps: np.ndarray,
    rate: float,
    uniforms: np.ndarray,
) -> tuple[float, float]:
    """Draw a line's 2 × markers haplotypes anew, in place, by one sweep along a chromosome.

    Each heterozygous call is drawn given the calls to its left, and given those to its right up to a swap of the two
    copies. So one step can mend a single call or a switch. `templates` is markers × haplotypes, `gametes` is markers ×
    progeny, and `anchors` are the log odds of a positive sign. `gaps` are the morgans before each marker, and `rate` is
    the jumps between templates in a morgan. `uniforms` is 2 × markers of random numbers.

    Return the jumps before heterozygous calls that the haplotypes show, and those that the rate expects.
    """
    n_markers, n_templates = templates.shape
    n_progeny = gametes.shape[1]
    jumps = np.maximum(-np.expm1(-rate * gaps), MIN_JUMP)
    linkages = np.minimum(np.exp(-2 * gaps), MAX_LINKAGE)
    even = np.full(n_templates, 1 / n_templates, np.float32)

    right = np.empty((n_markers, 2, n_templates), np.float32)
    right[-1] = even
    gametes_right = np.zeros((n_markers, n_progeny))
    anchors_right = np.zeros(n_markers)
    for at in range(n_markers - 1, 0, -1):
        for copy in range(2):
            allele = 0 if calls[at] == UNCALLED else own[copy, at]
            _advance(right[at, copy], templates[at], allele, jumps[at], right[at - 1, copy])
        sign = own[0, at] if calls[at] == 0 else 0
        anchors_right[at - 1] = anchors_right[at] + sign * anchors[at] / 2
        if n_progeny:
            _advance_gametes(gametes_right[at], gametes[at], sign, linkages[at], gametes_right[at - 1])

    left = np.full((2, 2, n_templates), 1 / n_templates, np.float32)
    gametes_left = np.zeros(n_progeny)
    chances = np.empty(4)
    swapped = 0
    shown = 0.0
    expected = 0.0
    for at in range(n_markers):
        now = left[at % 2]
        if calls[at] == 0:
            largest = abs(anchors[at]) / 2 + abs(anchors_right[at])
            for swap in range(2):
                first, first_signed = _joined(now[0], right[at, swap], templates[at])
                second, second_signed = _joined(now[1], right[at, 1 - swap], templates[at])
                turn = 1 - 2 * swap
                for negative in range(2):
                    sign = 1 - 2 * negative
                    chance = (first + sign * first_signed) * (second - sign * second_signed)
                    if largest:
                        chance *= np.exp(sign * anchors[at] / 2 + turn * anchors_right[at] - largest)
                    if n_progeny:
                        chance *= _gametes_likelihood(gametes_left, gametes[at], gametes_right[at], sign, turn)
                    chances[2 * swap + negative] = chance
            remaining = uniforms[0, at] * chances.sum()
            choice = 0
            while choice < 3 and remaining >= chances[choice]:
                remaining -= chances[choice]
                choice += 1
            swapped = choice // 2
            own[0, at] = 1 - 2 * (choice % 2)
            own[1, at] = -own[0, at]
            if at:
                copy = at % 2
                total, signed = _joined(now[copy], right[at, copy ^ swapped], templates[at])
                fresh, fresh_signed = _joined(even, right[at, copy ^ swapped], templates[at])
                shown += jumps[at] * (fresh + own[copy, at] * fresh_signed) / (total + own[copy, at] * signed)
                expected += jumps[at]
        elif calls[at] == UNCALLED:
            for copy in range(2):
                total, signed = _joined(now[copy], right[at, copy ^ swapped], templates[at])
                own[copy, at] = 1 if 2 * uniforms[copy, at] * total < total + signed else -1
        if at + 1 < n_markers:
            for copy in range(2):
                allele = 0 if calls[at] == UNCALLED else own[copy, at]
                _advance(now[copy], templates[at], allele, jumps[at + 1], left[1 - at % 2, copy])
            if n_progeny:
                sign = own[0, at] if calls[at] == 0 else 0
                _advance_gametes(gametes_left, gametes[at], sign, linkages[at + 1], gametes_left)
    return shown, expected


@njit(cache=True, nogil=True)
def gather_templates(haplotypes: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Lay some lines of a lines × 2 × markers array side by side, as markers × haplotypes."""
    n_markers = haplotypes.shape[2]
    templates = np.empty((n_markers, 2 * len(lines)), np.int8)
    for slot, line in enumerate(lines):
        first = haplotypes[line, 0]
        second = haplotypes[line, 1]
        for at in range(n_markers):
            templates[at, 2 * slot] = first[at]
            templates[at, 2 * slot + 1] = second[at]
    return templates


@njit(cache=True, nogil=True)
def turns_to_match(agreement: np.ndarray, penalty: float) -> np.ndarray:
    """Choose +1 or −1 at each call so as to follow `agreement` best, when each change costs `penalty` (Viterbi)."""
    lead = np.empty(len(agreement))
    carried = 0.0
    for at in range(len(agreement)):
        lead[at] = carried + agreement[at]
        carried = min(max(lead[at], -penalty), penalty)
    turns = np.empty(len(agreement), np.int8)
    turn = 1 if carried >= 0 else -1
    for at in range(len(agreement) - 1, -1, -1):
        if turn * lead[at] < -penalty:
            turn = -turn
        turns[at] = turn
    return turns
