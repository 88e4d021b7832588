"""Sparse testing: the expected accuracy, the allocation's limits, its search, and its refusals."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse.csgraph import connected_components

from gs_core.domain.context import Context
from gs_core.domain.designs import PlanningVariances
from gs_core.domain.errors import InputError
from gs_core.methods.designs.sparse import MOST_ENTRIES, allocate, expected_accuracy
from gs_core.methods.designs.sparse.accuracy import Prior
from gs_core.methods.designs.sparse.dealing import deal
from gs_core.methods.designs.sparse.replacing import CHANGES_AT_ONCE, _Errors
from gs_core.methods.models.combined.variances import repeats_needed
from tests.methods.designs.sparse_support import PlotModel, family_kinship, request, simulated_trials
from tests.refusals import refused

VARIANCES = PlanningVariances(line=4, line_by_site=3, field=1, error=5)


def is_connected(copies):
    return connected_components(copies.T @ copies)[0] == 1


@pytest.mark.parametrize("seed", range(6))
def test_the_accuracy_is_that_of_the_model_written_out_plot_by_plot(seed):
    generator = np.random.default_rng(seed)
    kinship = family_kinship(25, generator, 5) if seed % 3 else None
    testing = request(25, 4, 60, kinship=kinship, n_checks=seed % 2 * 2, variances=VARIANCES)
    copies = generator.choice(4, (25, 4), p=[0.6, 0.25, 0.1, 0.05])
    if seed > 3:
        copies[:, 2] = 0
    twin = PlotModel(testing, copies)
    true, covariance, predicted = twin.moments()

    assert expected_accuracy(testing, copies) == pytest.approx(twin.accuracy(), abs=1e-6)
    reliabilities = covariance**2 / (true * predicted + 1e-12)
    assert Prior(testing).forecast(copies).reliabilities == pytest.approx(reliabilities, abs=1e-5)


def test_identical_lines_have_an_accuracy():
    kinship = np.kron(family_kinship(6, np.random.default_rng(0), 2), np.ones((2, 2)))
    testing = request(12, 2, 14, kinship=kinship)
    allocation = allocate(testing, Context())
    assert allocation.accuracy == pytest.approx(PlotModel(testing, allocation.copies).accuracy(), abs=1e-5)


def test_the_accuracy_is_reached_in_simulated_trials():
    generator = np.random.default_rng(0)
    testing = request(80, 4, 110, kinship=family_kinship(80, generator), n_checks=2, variances=VARIANCES)
    allocation = allocate(testing, Context())
    true, predicted = simulated_trials(testing, allocation.copies, 3000, generator)

    assert np.corrcoef(true.ravel(), predicted.ravel())[0, 1] == pytest.approx(allocation.accuracy, abs=0.005)
    by_line = [np.corrcoef(*pair)[0, 1] ** 2 for pair in zip(true, predicted, strict=True)]
    assert by_line == pytest.approx(allocation.reliabilities[2:], abs=0.06)


def test_errors_that_are_updated_equal_those_worked_out_afresh():
    generator = np.random.default_rng(0)
    prior = Prior(request(20, 3, 60, kinship=family_kinship(20, generator), n_checks=2))
    copies = np.ones((20, 3), int)
    errors = _Errors(prior, copies)
    for _ in range(CHANGES_AT_ONCE + 9):
        entry, site, plots = generator.integers((20, 3, 3))
        errors.make(errors.change(entry, site, prior.precision_of(plots) - prior.precision_of(copies[entry, site])))
        copies[entry, site] = plots
    fresh = _Errors(prior, copies)
    steps = np.full(20, 0.3)
    assert errors.gains(1, steps, errors.change(4, 1, 0.2)) == pytest.approx(
        fresh.gains(1, steps, fresh.change(4, 1, 0.2))
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_search_comes_close_to_the_best_of_all_allocations(seed):
    generator = np.random.default_rng(seed)
    n_lines, n_sites, most_copies, size = [(6, 2, 1, 4), (4, 2, 2, 3), (5, 3, 1, 3), (5, 2, 2, 2)][seed % 4]
    testing = request(
        n_lines, n_sites, size * n_sites, kinship=family_kinship(n_lines, generator, 2), most_copies=most_copies
    )
    of_a_site = [plots for plots in product(range(most_copies + 1), repeat=n_lines) if sum(plots) == size]
    every = [
        np.transpose(columns) for columns in product(of_a_site, repeat=n_sites) if columns == tuple(sorted(columns))
    ]
    best = max(expected_accuracy(testing, copies) for copies in every if is_connected(copies))

    assert allocate(testing, Context(seed)).accuracy == pytest.approx(best, rel=0.01)


def random_request(generator):
    n_entries = generator.integers(8, 40)
    n_sites = generator.integers(1, 7)
    n_checks = generator.integers(3)
    seed_plots = generator.choice([0, 1, 2, 3, 50], n_entries, p=[0.02, 0.3, 0.3, 0.18, 0.2])
    seed_plots[:n_checks] = 50
    return request(
        n_entries,
        n_sites,
        int(generator.integers(n_entries // 2, 4 * n_entries)),
        kinship=family_kinship(n_entries, generator, 4) if generator.random() < 0.7 else None,
        n_checks=n_checks,
        seed_plots=seed_plots,
        capacities=tuple(None if size > 40 else int(size) for size in generator.integers(5, 60, n_sites)),
        is_allowed=generator.random((n_entries, n_sites)) < 0.7 if generator.random() < 0.4 else None,
        check_plots=int(generator.integers(1, 3)),
        most_copies=int(generator.integers(1, 4)),
    )


def most_usable_plots(testing):
    """Find the most plots that obey all limits by linear programming, or None if no allocation does."""
    n_entries, n_sites = testing.may_grow.shape
    by_entry = np.kron(np.eye(n_entries), np.ones(n_sites))
    by_site = np.tile(np.eye(n_sites), n_entries)
    most = np.where(testing.is_check[:, None], testing.check_copies, testing.most_copies * testing.may_grow)
    found = linprog(
        -np.ones(most.size),
        np.vstack([by_entry, -by_entry, by_site, np.ones(most.size)]),
        [*testing.most_plots, *-testing.must_be_sown.astype(int), *testing.ground, testing.budget],
        bounds=np.column_stack([testing.check_copies.ravel(), most.ravel()]),
    )
    return round(-found.fun) if found.success else None


@pytest.mark.parametrize("seed", range(60))
def test_an_allocation_obeys_every_limit_and_uses_all_plots_that_it_can(seed):
    testing = random_request(np.random.default_rng(seed))
    usable = most_usable_plots(testing)
    try:
        copies = allocate(testing, Context(seed)).copies
    except InputError as error:
        assert usable is None or error.message.id in ("sparse.budget_below_sites", "sparse.site_too_small")
        return
    assert copies.sum() == usable
    assert (copies.sum(axis=1) <= testing.most_plots).all()
    assert (copies.sum(axis=0) <= testing.ground).all()
    assert copies.min() >= 0
    assert not copies[~testing.may_grow].any()
    assert copies[testing.is_test].max() <= testing.most_copies
    assert (copies[testing.is_check] == testing.check_plots * testing.may_grow[testing.is_check]).all()
    assert copies[testing.must_be_sown].any(axis=1).all()


@pytest.mark.parametrize("seed", range(16))
def test_sites_are_linked_and_even_with_the_fewest_plots_that_can_link_them(seed):
    generator = np.random.default_rng(seed)
    n_lines = int(generator.integers(20, 70))
    n_sites = int(generator.integers(2, 9))
    kinship = family_kinship(n_lines, generator) if seed % 2 else None
    budget = n_lines + n_sites - 1 if kinship is None else n_lines - 3
    copies = allocate(request(n_lines, n_sites, budget, kinship=kinship, seed_plots=2), Context(seed)).copies

    assert is_connected(copies)
    assert copies.sum() == budget
    assert np.ptp(copies.sum(axis=0)) <= 1


def test_a_small_site_is_filled_and_the_others_share_the_rest():
    copies = allocate(request(70, 3, 130, n_checks=2, capacities=(None, 20, 90)), Context()).copies
    assert copies.sum(axis=0).tolist() == [55, 20, 55]


def test_a_seed_repeats_the_allocation():
    testing = request(70, 4, 120, kinship=family_kinship(70, np.random.default_rng(0)))
    first, again, other = (allocate(testing, Context(seed)).copies for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_each_family_goes_to_every_site():
    kinship = 0.5 * np.kron(np.eye(16), np.ones((4, 4))) + 0.5 * np.eye(64)
    copies = allocate(request(64, 4, 64, kinship=kinship, seed_plots=1), Context()).copies
    assert (copies.reshape(16, 4, 4).sum(axis=1) == 1).all()


def test_the_search_improves_on_an_even_deal():
    generator = np.random.default_rng(0)
    testing = request(150, 6, 120, kinship=family_kinship(150, generator))
    dealt = [expected_accuracy(testing, deal(testing, generator)) for _ in range(20)]
    assert allocate(testing, Context()).accuracy > np.mean(dealt) + 4 * np.std(dealt)


def test_a_short_budget_leaves_out_lines_that_others_predict():
    twins = np.kron(np.eye(5), [[1, 0.98], [0.98, 1]])
    kinship = np.block([[twins, np.zeros((10, 6))], [np.zeros((6, 10)), np.eye(6)]])
    testing = request(16, 1, 11, kinship=kinship)
    plots = allocate(testing, Context()).copies[:, 0]
    assert plots[:10].reshape(5, 2).sum(axis=1).tolist() == [1] * 5
    assert plots[10:].tolist() == [1] * 6

    with refused("sparse.budget_below_lines", budget=11, n_lines=16, needed=16, possible=11):
        allocate(replace(testing, needs_plot=np.ones(16, bool)), Context())


@pytest.mark.parametrize(("budget", "has_repeats"), [(92, False), (130, True)])
def test_the_repeats_that_the_default_model_needs_are_sown_if_they_cost_little(budget, has_repeats):
    testing = request(90, 3, budget, kinship=family_kinship(90, np.random.default_rng(0)))
    copies = allocate(testing, Context()).copies
    n_sown = copies.any(axis=1).sum()

    assert (budget - n_sown - 2 >= repeats_needed(n_sown)) == has_repeats
    assert (n_sown < 85) == has_repeats
    assert copies.sum() == budget
    assert is_connected(copies)


def test_earlier_trials_count_as_further_sites_would():
    generator = np.random.default_rng(0)
    testing = request(20, 2, 30, kinship=family_kinship(20, generator, 5))
    plots = generator.integers(0, 3, (20, 5))
    prior = Prior(testing)
    errors = Prior(testing, plots[:, 2:]).errors(prior.precision_of(plots[:, :2]))
    assert errors[:20, :20] == pytest.approx(prior.errors(prior.precision_of(plots))[:20, :20])


def test_lines_with_earlier_records_get_fewer_plots():
    earlier = np.repeat([[2] * 6, [0] * 6], 20, axis=0)
    testing = request(40, 4, 80, earlier_plots=earlier)
    allocation = allocate(testing, Context())

    assert allocation.copies.sum(axis=1).tolist() == [1] * 20 + [3] * 20
    assert allocation.accuracy == pytest.approx(PlotModel(testing, allocation.copies).accuracy(), abs=1e-6)


def test_the_nearest_sizes_in_a_refusal_work():
    testing = request(32, 3, 40, n_checks=2)
    with refused("sparse.budget_below_lines", of_checks=12, n_lines=30, needed=42, possible=28):
        allocate(testing, Context())
    assert allocate(replace(testing, budget=42), Context()).copies.sum() == 42
    assert allocate(request(30, 3, 40, n_checks=2), Context()).copies.sum() == 40


def test_impossible_requests_are_refused_with_their_cause():
    names = tuple("ABCDEFGHIJ")
    only_first_site = np.tile([True, False], (10, 1))
    with refused("sparse.checks_lack_seed", checks=["A"], needed=6, each=2, possible=1):
        allocate(request(10, 3, 40, n_checks=1, seed_plots=5, names=names), Context())
    with refused("sparse.cannot_be_sown", lines=["J"]):
        allocate(request(10, 3, 40, seed_plots=[2] * 9 + [0], names=names), Context())
    with refused("sparse.site_too_small", site="Hill", usable=5, needed=6):
        allocate(request(10, 2, 40, n_checks=2, capacities=(30, 5), site_names=("Vale", "Hill")), Context())
    with refused("sparse.too_little_ground", usable=8, needed=10, possible=8):
        allocate(request(10, 2, 40, capacities=(4, 4)), Context())
    with refused("sparse.no_room_where_allowed", count=3):
        allocate(request(10, 2, 40, capacities=(7, 20), is_allowed=only_first_site), Context())
    with refused("sparse.budget_below_sites", needed=20):
        allocate(request(10, 2, 16, n_checks=4, kinship=np.eye(10) + 0.1), Context())
    with refused("sparse.nothing_to_spread"):
        allocate(request(3, 2, 40, n_checks=2), Context())
    with refused("sparse.too_large"):
        allocate(request(MOST_ENTRIES + 1, 2, 10_000), Context())
    with refused("sparse.bad_variances"):
        allocate(request(10, 2, 40, variances=PlanningVariances(line=0)), Context())
    with refused("sparse.bad_kinship"):
        allocate(request(10, 2, 40, kinship=np.eye(10) - 0.5), Context())
