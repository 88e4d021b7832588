from itertools import product

import numpy as np
import pandas as pd
import pytest

from gs_core.methods.designs.cyclic import cyclic_design
from gs_core.methods.designs.efficiency import efficiency, resolvable_bound
from gs_core.methods.designs.lattices import lattice
from tests.methods.designs.layout_support import dummies, efficiency_twin


@pytest.mark.parametrize(
    ("name", "factors", "expected"),
    [
        ("john_alpha", ["block"], 0.7265),
        ("kempton_slatehall", ["row", "col"], 0.6667),
        ("burgueno_rowcol", ["row", "col"], 0.5325),
    ],
)
def test_published_layouts_have_their_known_efficiency(shared, name, factors, expected):
    plots = pd.read_csv(shared / "data" / "agridat_trials" / f"{name}.csv", dtype=str)
    blockings = [(plots["rep"] + " " + plots[factor]).to_numpy() for factor in factors]
    assert efficiency(plots["gen"].to_numpy(), *blockings) == pytest.approx(expected, abs=5e-5)


def test_burguenos_alpha_design_has_its_known_efficiency():
    # The entries of burgueno.alpha in agridat 1.27 (MIT), a replicate to a line, in blocks of four.
    entries = [
        [16, 1, 6, 10, 11, 4, 15, 5, 12, 3, 2, 7, 14, 13, 8, 9],
        [4, 3, 16, 9, 2, 8, 6, 15, 11, 10, 12, 13, 5, 1, 14, 7],
        [9, 10, 14, 2, 7, 16, 15, 11, 3, 8, 12, 5, 6, 1, 4, 13],
    ]
    assert efficiency(np.ravel(entries), np.arange(48) // 4) == pytest.approx(0.7538, abs=5e-5)


@pytest.mark.parametrize(("generator", "expected"), [((0, 1, 2), 0.3775), ((0, 1, 3), 0.4644)])
def test_a_cyclic_design_has_its_own_efficiency_and_not_the_bound(generator, expected):
    group, member = np.divmod(np.arange(30), 10)
    blocks = np.concatenate([member, 10 + (member - np.array(generator)[group]) % 10])
    assert efficiency(np.tile(np.arange(30), 2), blocks) == pytest.approx(expected, abs=5e-5)
    assert resolvable_bound(30, 2, 10) == pytest.approx(29 / 47)


def test_efficiency_agrees_with_its_definition_for_any_labels():
    rng = np.random.default_rng(0)
    n_disconnected = 0
    for _ in range(150):
        n_plots = rng.integers(6, 70)
        entries = rng.permutation(np.resize(np.arange(rng.integers(2, n_plots)), n_plots))
        blockings = [rng.integers(rng.integers(1, 15), size=n_plots) for _ in range(rng.integers(1, 4))]
        expected = efficiency_twin(entries, *blockings)
        n_disconnected += expected is None
        assert efficiency(entries, *blockings) == (None if expected is None else pytest.approx(expected, rel=1e-7))
    assert 20 < n_disconnected < 130


@pytest.mark.parametrize(
    ("v", "r", "s"), [(64, 9, 8), (81, 5, 9), (144, 4, 12), (36, 3, 6), (30, 3, 6), (93, 3, 10), (56, 4, 8), (40, 3, 7)]
)
def test_no_two_entries_of_a_lattice_meet_twice(v, r, s):
    by_replicate = [dummies(blocks) for blocks in lattice(v, r, s)]
    assert [incidence.shape for incidence in by_replicate] == [(v, s)] * r
    assert all(np.ptp(incidence.sum(axis=0)) <= 1 for incidence in by_replicate)
    assert np.triu(sum(incidence @ incidence.T for incidence in by_replicate), 1).max() == 1


def test_no_lattice_is_claimed_where_none_exists():
    assert lattice(36, 4, 6) is None


@pytest.mark.parametrize(("k", "r", "s"), [(3, 2, 10), (4, 2, 7), (3, 3, 4)])
def test_the_cyclic_search_finds_the_best_of_all_arrays_of_shifts(k, r, s):
    def efficiency_of(blocks):
        return efficiency_twin(np.tile(np.arange(k * s), r), (blocks + s * np.arange(r)[:, None]).ravel()) or 0

    group, member = np.divmod(np.arange(k * s), s)
    arrays = [np.pad(np.reshape(free, (r - 1, k - 1)), (1, 0)) for free in product(range(s), repeat=(r - 1) * (k - 1))]
    best = max(efficiency_of((member + shifts[:, group]) % s) for shifts in arrays)
    assert efficiency_of(cyclic_design(k * s, r, s, np.random.default_rng(0))) == pytest.approx(best)
