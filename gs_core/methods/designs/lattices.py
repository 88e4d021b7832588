"""Square and rectangular lattices, in which no two entries meet twice. Swaps seldom find the larger ones."""

from itertools import product

import numpy as np


def lattice(n_entries: int, n_replicates: int, n_blocks: int) -> np.ndarray | None:
    """Replicates × entries: each entry's block in a lattice with `n_blocks` in a replicate. None if none is known.

    The entries are the cells of a square, and the replicates group them by its rows, its columns, and the symbols of
    orthogonal Latin squares. For fewer entries one such grouping is given up, and the cells of its last groups are left
    out, so that blocks differ by at most one plot.
    """
    side = n_blocks
    if not side * (side - 2) < n_entries <= side * side:
        return None
    groupings = _orthogonal_groupings(side, n_replicates + 1)
    if n_entries == side * side and len(groupings) >= n_replicates:
        return groupings[:n_replicates]
    if len(groupings) > n_replicates:
        return groupings[1:, :n_entries]
    if n_replicates == 3 and n_entries >= side * (side - 1) and side > 2:
        return _without_diagonal(side, side * side - n_entries)
    return None


def _orthogonal_groupings(side: int, most: int) -> np.ndarray:
    """Up to `most` groupings of a square's cells, such that groups of two groupings share exactly one cell.

    The first is by rows. A side that is no prime power takes the product of its prime powers' groupings (MacNeish).
    """
    rows, columns = np.divmod(np.arange(side * side), side)
    powers = _prime_powers(side)
    n_slopes = min(most - 1, *(prime**degree for prime, degree in powers))
    symbols = np.zeros((n_slopes, side * side), dtype=int)
    place = 1
    for prime, degree in powers:
        order = prime**degree
        sums, products = _finite_field(prime, degree)
        symbols += place * sums[products[:n_slopes, rows // place % order], columns // place % order]
        place *= order
    return np.vstack([rows, symbols])


def _without_diagonal(side: int, n_left_out: int) -> np.ndarray:
    """Three groupings of a square of even side, less some cells of its diagonal, no two of which share a group."""
    last = side - 1
    # The cyclic square of odd side has every symbol on its diagonal, and again on the diagonal beside it. The latter
    # moves into a new row and column, and a new symbol takes its place.
    steps = np.arange(last)
    beside = (steps + 1) % last
    square = np.full((side, side), last)
    square[:last, :last] = (steps[:, None] + steps) % last
    square[steps, last] = square[last, beside] = square[steps, beside]
    square[steps, beside] = last
    rows, columns = np.divmod(np.arange(side * side), side)
    kept = (rows != columns) | (rows >= n_left_out)
    return np.vstack([rows, columns, square.ravel()])[:, kept]


def _prime_powers(number: int) -> list[tuple[int, int]]:
    """Each prime factor of a number, with its exponent."""
    powers = []
    for prime in range(2, number + 1):
        degree = 0
        while number % prime == 0:
            number //= prime
            degree += 1
        if degree:
            powers.append((prime, degree))
    return powers


def _finite_field(prime: int, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """The tables of sums and products of the field with prime ** degree elements.

    An element's digits are the coefficients of a polynomial. Rules for x ** degree are tried until one leaves no
    product of two non-zero elements zero.
    """
    places = prime ** np.arange(degree)
    digits = np.arange(prime**degree)[:, None] // places % prime
    sums = (digits[:, None] + digits) % prime @ places
    for rule in product(range(prime), repeat=degree):
        times_x = np.vstack([np.eye(degree, dtype=int)[1:], rule])
        shifted = np.array([digits @ np.linalg.matrix_power(times_x, power) for power in range(degree)])
        products = np.einsum("ap,pbd->abd", digits, shifted) % prime @ places
        if products[1:, 1:].all():
            break
    return sums, products
