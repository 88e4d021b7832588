"""The compiled loops of the searches, each of which tries swaps at random.

Random numbers come from a generator of their own, and no decision rests on a tie between real numbers. So a seed gives
the same design on any computer.
"""

import numpy as np
from numba import njit

# A swap that shrinks the determinant of the information to less than this share would disconnect the design.
LEAST_DETERMINANT_RATIO = 1e-4
# A change in the criterion below this is rounding.
NO_CHANGE = 1e-9
# The share by which each accepted step uphill lowers the temperature.
COOLING = 0.05
# The work of drawing a swap and of judging two copies' distance, counted in matrix elements read.
DRAW_WORK = 25
PAIR_WORK = 6
# Updating a matrix in order is this many times quicker than reading it here and there.
UPDATE_SPEED = 2


@njit(cache=True, inline="always")
def _uniform(generator: np.ndarray) -> float:
    """The next number between 0 and 1 of a 64-bit linear congruential generator, whose state is `generator[0]`."""
    generator[0] = generator[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (np.int64(generator[0] >> np.uint64(12)) + 0.5) / 2.0**52


@njit(cache=True, inline="always")
def _closeness(places: np.ndarray, plot: int, other: int, reach: float) -> float:
    """What counts against two copies in these plots: 1 for each of a shared row, column and block, and up to 1 more
    for lying within `reach` of each other."""
    down = places[plot, 0] - places[other, 0]
    across = places[plot, 1] - places[other, 1]
    shared = (down == 0) + (across == 0) + (places[plot, 2] == places[other, 2])
    return shared + max(0.0, 1.0 - (down * down + across * across) / (reach * reach))


@njit(cache=True, nogil=True, error_model="numpy")
def anneal(
    entries: np.ndarray,
    best_entries: np.ndarray,
    slots: np.ndarray,
    first_slot: np.ndarray,
    partners: np.ndarray,
    levels: np.ndarray,
    places: np.ndarray,
    closeness_weight: float,
    reach: float,
    M: np.ndarray,
    P: np.ndarray,
    uphill_share: float,
    temperature: float,
    above_best: float,
    work: int,
    generator: np.ndarray,
) -> tuple[float, float]:
    """Swap the `entries` of plots until `work` is spent. Return the temperature, and the criterion above its best.

    The criterion is tr(WM) plus the weighted closeness of each entry's copies. W is the centred B'B of the plots'
    `levels` (plots × factors), M the inverse of the blocks' information matrix D, and P = MWM. A swap turns D into
    D − ud' − du', where d is the difference of the two plots' rows of B, and u that of the two entries' mean rows,
    taken halfway through the swap. Both are sparse, and M and P follow by Woodbury's identity.

    `slots` lists the plots by entry, each entry's from its `first_slot`. A row of `partners` has a plot that may move,
    and the first and the number of the rows that it may swap with. The temperature steers itself so that
    `uphill_share` of the swaps tried are accepted although they are worse.
    """
    n_factors = levels.shape[1]
    n_levels = len(M)
    u_levels = np.empty(2 * len(entries) * n_factors, np.int64)
    u_weights = np.empty(2 * len(entries) * n_factors)
    vectors = np.empty((6, n_levels))
    Mu, Md, Pu, Pd, x, y = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4], vectors[5]
    warming = 1 + COOLING * uphill_share
    while work > 0:
        work -= DRAW_WORK
        drawn = int(_uniform(generator) * len(partners))
        p = partners[drawn, 0]
        q = partners[partners[drawn, 1] + int(_uniform(generator) * partners[drawn, 2]), 0]
        i = entries[p]
        j = entries[q]
        n_moved = 0
        for factor in range(n_factors):
            n_moved += levels[p, factor] != levels[q, factor]
        if i == j or (n_moved == 0 and closeness_weight == 0):
            continue
        temperature = min(temperature * warming, 1.0)
        n_i = first_slot[i + 1] - first_slot[i]
        n_j = first_slot[j + 1] - first_slot[j]
        halfway = (1 / n_i + 1 / n_j) / 2

        change = 0.0
        n_terms = 0
        for side in range(2):
            entry, here, there, sign = (i, p, q, 1.0) if side == 0 else (j, q, p, -1.0)
            share = 1 / (n_i if side == 0 else n_j)
            for slot in range(first_slot[entry], first_slot[entry + 1]):
                plot = slots[slot]
                if plot != here and closeness_weight > 0:
                    closer = _closeness(places, there, plot, reach) - _closeness(places, here, plot, reach)
                    change += closeness_weight * closer
                    work -= PAIR_WORK
                if n_moved > 0 and (plot != here or n_i != n_j):
                    for factor in range(n_factors):
                        u_levels[n_terms] = levels[plot, factor]
                        u_weights[n_terms] = sign * (share - halfway if plot == here else share)
                        n_terms += 1

        uMu = uMd = dMd = uPu = uPd = dPd = 0.0
        for a in range(n_terms):
            level = u_levels[a]
            weight = u_weights[a]
            in_M = weight * M[level, level] / 2
            in_P = weight * P[level, level] / 2
            for b in range(a):
                in_M += u_weights[b] * M[level, u_levels[b]]
                in_P += u_weights[b] * P[level, u_levels[b]]
            uMu += 2 * weight * in_M
            uPu += 2 * weight * in_P
            for factor in range(n_factors):
                uMd += weight * (M[level, levels[q, factor]] - M[level, levels[p, factor]])
                uPd += weight * (P[level, levels[q, factor]] - P[level, levels[p, factor]])
        for factor in range(n_factors):
            to, away = levels[q, factor], levels[p, factor]
            for other in range(n_factors):
                other_to, other_away = levels[q, other], levels[p, other]
                dMd += M[to, other_to] - 2 * M[to, other_away] + M[away, other_away]
                dPd += P[to, other_to] - 2 * P[to, other_away] + P[away, other_away]
        work -= n_terms * (n_terms + 4 * n_factors)
        ratio = (1 - uMd) ** 2 - uMu * dMd
        if ratio < LEAST_DETERMINANT_RATIO:
            continue
        change += (dMd * uPu + 2 * (1 - uMd) * uPd + uMu * dPd) / ratio
        chance = _uniform(generator)
        if change > NO_CHANGE:
            if change > 20 * temperature or chance > np.exp(-change / temperature):
                continue
            temperature *= 1 - COOLING
        elif change > -NO_CHANGE and chance > 10 * uphill_share:
            # Swaps that change nothing are many, and each costs an update.
            continue

        if n_moved > 0:
            work -= n_levels * (n_levels + 2 * n_terms + 20) // UPDATE_SPEED
            for k in range(n_levels):
                Mu[k] = Md[k] = Pu[k] = Pd[k] = 0.0
            for a in range(n_terms):
                _add_rows(Mu, Pu, M, P, u_levels[a], u_weights[a])
            for factor in range(n_factors):
                _add_rows(Md, Pd, M, P, levels[q, factor], 1.0)
                _add_rows(Md, Pd, M, P, levels[p, factor], -1.0)
            for k in range(n_levels):
                x[k] = (dMd * Mu[k] + (1 - uMd) * Md[k]) / ratio
                y[k] = ((1 - uMd) * Mu[k] + uMu * Md[k]) / ratio
                Pu[k] += (uPu * x[k] + uPd * y[k]) / 2
                Pd[k] += (uPd * x[k] + dPd * y[k]) / 2
            _update(M, P, vectors)
        for entry, here, there in ((i, p, q), (j, q, p)):
            entries[there] = entry
            for slot in range(first_slot[entry], first_slot[entry + 1]):
                if slots[slot] == here:
                    slots[slot] = there
        above_best += change
        if above_best < -10 * NO_CHANGE:
            above_best = 0.0
            for plot in range(len(entries)):
                best_entries[plot] = entries[plot]
    return temperature, above_best


@njit(cache=True)
def _add_rows(of_M: np.ndarray, of_P: np.ndarray, M: np.ndarray, P: np.ndarray, row: int, weight: float) -> None:
    """Add a multiple of one row of each matrix to its vector."""
    for k in range(len(M)):
        of_M[k] += weight * M[row, k]
        of_P[k] += weight * P[row, k]


@njit(cache=True)
def _update(M: np.ndarray, P: np.ndarray, vectors: np.ndarray) -> None:
    """Add the change of rank 2 to M, and that of rank 4 to P."""
    Mu, Md, Pu, Pd, x, y = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4], vectors[5]
    for a in range(len(M)):
        M_row, P_row = M[a], P[a]
        x_a, y_a, Pu_a, Pd_a = x[a], y[a], Pu[a], Pd[a]
        for b in range(len(M)):
            M_row[b] += x_a * Mu[b] + y_a * Md[b]
        for b in range(len(M)):
            P_row[b] += (x_a * Pu[b] + y_a * Pd[b]) + (Pu_a * x[b] + Pd_a * y[b])


@njit(cache=True, nogil=True)
def even_out(
    is_marked: np.ndarray,
    partners: np.ndarray,
    groups: np.ndarray,
    excess: np.ndarray,
    steps: int,
    generator: np.ndarray,
) -> None:
    """Move marks between `partners`, to lower the sum of the squared `excess` of marks in each group of plots.

    `groups` is plots × groupings, and numbers the groups through all groupings.
    """
    for step in range(steps):
        drawn = int(_uniform(generator) * len(partners))
        p = partners[drawn, 0]
        q = partners[partners[drawn, 1] + int(_uniform(generator) * partners[drawn, 2]), 0]
        if is_marked[p] == is_marked[q]:
            continue
        if is_marked[q]:
            p, q = q, p
        change = 0.0
        for grouping in range(groups.shape[1]):
            if groups[p, grouping] != groups[q, grouping]:
                change += excess[groups[q, grouping]] - excess[groups[p, grouping]] + 1
        if change < 2 * _uniform(generator) * (1 - step / steps) ** 2:
            is_marked[p] = False
            is_marked[q] = True
            for grouping in range(groups.shape[1]):
                excess[groups[p, grouping]] -= 1
                excess[groups[q, grouping]] += 1


@njit(cache=True, nogil=True)
def relabel(
    entries: np.ndarray,
    partners: np.ndarray,
    likeness: np.ndarray,
    nearness: np.ndarray,
    steps: int,
    generator: np.ndarray,
) -> None:
    """Swap the `entries` of labels between `partners`, to lower the sum of `likeness` × `nearness` over all pairs.

    Both are symmetric labels × labels matrices of whole numbers. `likeness` moves with the entries, so it is changed.
    """
    n_labels = len(entries)
    for step in range(steps):
        # A label has several tries in a row, while its rows are in the processor's cache.
        drawn = step // 8 % len(partners)
        a = partners[drawn, 0]
        b = partners[partners[drawn, 1] + int(_uniform(generator) * partners[drawn, 2]), 0]
        like_a, like_b, near_a, near_b = likeness[a], likeness[b], nearness[a], nearness[b]
        change = 0
        for c in range(n_labels):
            change += int(np.int32(np.int16(like_b[c] - like_a[c])) * np.int32(np.int16(near_a[c] - near_b[c])))
        for c in (a, b):
            change -= (np.int64(like_b[c]) - like_a[c]) * (np.int64(near_a[c]) - near_b[c])
        # The diagonals count once where the other pairs count twice.
        change = 2 * change + (np.int64(like_b[b]) - like_a[a]) * (np.int64(near_a[a]) - near_b[b])
        if change < 0:
            entries[a], entries[b] = entries[b], entries[a]
            for c in range(n_labels):
                like_a[c], like_b[c] = like_b[c], like_a[c]
            for c in range(n_labels):
                likeness[c, a], likeness[c, b] = likeness[c, b], likeness[c, a]
