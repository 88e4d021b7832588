"""The check of a map, on simulated populations whose true map is known."""

import numpy as np
import pytest

from gs_core.methods.imputation.map_check import checked_map
from tests.methods.imputation.ld_populations import (
    CHROMOSOMES,
    as_genotypes,
    doubled_haploids,
    full_sibs,
    linkage_with,
    outbred,
    subpopulations,
)

N_MARKERS = 1200
EACH = N_MARKERS // CHROMOSOMES
PLACES = np.arange(N_MARKERS)
IN_LD = {
    "outbred": lambda rng, n_markers: outbred(rng, 150, n_markers),
    "a small family": lambda rng, n_markers: doubled_haploids(rng, 1, 30, n_markers),
    "inbred families": lambda rng, n_markers: doubled_haploids(rng, 3, 50, n_markers),
    "outbred families": lambda rng, n_markers: full_sibs(rng, 4, 80, n_markers),
}
WITHOUT_LD = {
    "two populations": lambda rng, n_markers: subpopulations(rng, 2, 100, n_markers, 0.7),
    "five populations": lambda rng, n_markers: subpopulations(rng, 5, 60, n_markers, 0.7),
    "repeated clones": lambda rng, n_markers: np.repeat(subpopulations(rng, 1, 12, n_markers, 0.1), 20, axis=0),
    "two lines": lambda rng, n_markers: subpopulations(rng, 1, 2, n_markers, 0.1),
    "no variation": lambda rng, n_markers: np.ones((50, n_markers), np.float32),
}


@pytest.fixture(scope="module")
def families():
    return doubled_haploids(np.random.default_rng(1), 3, 60, N_MARKERS)


def shuffled(*groups):
    rng = np.random.default_rng(2)
    places = PLACES.copy()
    for group in groups:
        places[group] = rng.permutation(places[group])
    return places


@pytest.mark.parametrize("population", IN_LD | WITHOUT_LD)
@pytest.mark.parametrize("n_markers", [90, 300, N_MARKERS])
def test_a_right_map_is_kept(population, n_markers):
    linkage = linkage_with(np.arange(n_markers))
    for seed in range(3):
        calls = (IN_LD | WITHOUT_LD)[population](np.random.default_rng(100 + seed), n_markers)
        check = checked_map(as_genotypes(calls), linkage)
        assert check.linkage is linkage
        assert not check.notes


@pytest.mark.parametrize("population", IN_LD)
@pytest.mark.parametrize("groups", [[PLACES], np.split(PLACES, CHROMOSOMES)], ids=["all", "within chromosomes"])
def test_a_shuffled_map_is_distrusted(population, groups):
    calls = IN_LD[population](np.random.default_rng(3), N_MARKERS)
    check = checked_map(as_genotypes(calls), linkage_with(shuffled(*groups)))
    assert check.distrusted.all()
    assert not check.linkage.placed.any()
    assert [note.id for note in check.notes] == ["map_check.distrusted"]


def test_one_shuffled_chromosome_costs_no_other_its_map(families):
    right = linkage_with(PLACES)
    check = checked_map(as_genotypes(families), linkage_with(shuffled(PLACES[-EACH:])))
    assert list(np.flatnonzero(check.distrusted)) == list(PLACES[-EACH:])
    in_order = check.linkage.placed[check.linkage.order]
    assert list(check.linkage.order[in_order]) == list(PLACES[:-EACH])
    np.testing.assert_allclose(check.linkage.gaps[in_order], right.gaps[:-EACH])


def test_shuffled_dense_markers_are_told_from_a_right_panel(families):
    dense_only = PLACES % 5 > 0
    shown = families.copy()
    shown[np.ix_(np.arange(len(shown)) % 3 > 0, dense_only)] = np.nan
    check = checked_map(as_genotypes(shown), linkage_with(shuffled(dense_only)))
    assert check.distrusted[dense_only].mean() > 0.75
    assert not check.distrusted[~dense_only].any()


def test_a_wrong_panel_condemns_the_markers_that_only_two_parents_have(families):
    shown = families.copy()
    shown[2:, PLACES % 5 > 0] = np.nan
    check = checked_map(as_genotypes(shown), linkage_with(shuffled(PLACES)))
    assert check.distrusted.all()
    assert not check.checked[PLACES % 5 > 0].any()


def test_stray_and_unplaced_markers_are_put_beside_their_true_neighbours(families):
    strays, unplaced = PLACES[::29], PLACES[7::58]
    places = PLACES.copy()
    places[strays] = (strays + 2 * EACH) % N_MARKERS
    check = checked_map(as_genotypes(families), linkage_with(places, unplaced))
    assert not check.distrusted.any()
    assert set(np.flatnonzero(check.misplaced)) <= set(strays)
    assert check.misplaced[strays].sum() > 0.6 * check.checked[strays].sum() > 10
    assert check.moved[strays].any()
    assert check.moved[unplaced].any()
    assert (check.linkage.placed[check.misplaced] == check.moved[check.misplaced]).all()
    order = check.linkage.order
    ranks = np.flatnonzero(check.moved[order])
    steps = np.minimum(*(np.abs(np.roll(order, side) - order)[ranks] for side in (-1, 1)))
    assert steps.max() < EACH / 8


def test_without_a_map_nothing_is_checked(families):
    check = checked_map(as_genotypes(families), linkage_with(PLACES, PLACES))
    assert not (check.checked | check.distrusted | check.moved).any()
