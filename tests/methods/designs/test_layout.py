from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from gs_core.domain.context import Context, Monitor
from gs_core.domain.designs import RESOLVABLE, Ground, PlanningVariances
from gs_core.methods.designs.efficiency import resolvable_bound
from gs_core.methods.designs.layout import Sowing, lay_out, plots_needed
from gs_core.methods.trials.layout import replicates_only_count
from tests.methods.designs.layout_support import (
    as_records,
    efficiency_twin,
    family_kinship,
    gblup_pev,
    laid_out,
    sown,
)
from tests.refusals import refused, said

DESIGNS = ["rcbd", "alpha", "row-column", "augmented", "p-rep"]


def random_sowing(design, rng):
    n_entries = int(rng.integers(20 if design == "row-column" else 4, 70))
    is_check = rng.permutation(n_entries) < rng.integers(design == "augmented", 4)
    copies = {
        "augmented": np.where(is_check, rng.integers(1, 7), 1),
        "p-rep": np.where(is_check, 4, 1 + rng.binomial(2, rng.choice([0, 0.15, 0.5, 1]), n_entries)),
        "rcbd": np.full(n_entries, rng.integers(1, 5)),
    }.get(design, np.full(n_entries, rng.integers(2, 5)))
    columns = int(rng.integers(7 if design == "row-column" else 1, 13))
    n_holes = int(rng.integers(6))
    rows = -(-(int(copies.sum()) + n_holes) // columns) + int(rng.choice([0, 0, 1, 9]))
    holes = tuple((int(at // columns + 1), int(at % columns + 1)) for at in rng.permutation(rows * columns)[:n_holes])
    return Sowing(
        design,
        copies,
        is_check,
        ground=Ground(rows, columns, holes) if rng.random() < 0.8 else None,
        block_size=int(rng.integers(2, n_entries)) if design == "alpha" and rng.random() < 0.7 else None,
        fillers=rng.random() < 0.7,
        kinship=family_kinship(n_entries, 4, rng) if rng.random() < 0.4 else None,
        quick=True,
    )


def blockings(design, plots):
    if design == "row-column":
        return [plots["replicate"] * 1000 + plots[axis] for axis in ("row", "column")]
    return [plots["block"]]


def check_layout(sowing, layout):
    plots = sown(layout)
    assert np.array_equal(np.bincount(plots["entry"]), sowing.copies)
    assert len(plots) == plots_needed(sowing)
    assert not layout.plots.duplicated(["row", "column"]).any()
    assert layout.plots[["row", "column", "replicate", "block"]].min(axis=None) >= 1
    assert layout.ground.is_usable[layout.plots["row"] - 1, layout.plots["column"] - 1].all()
    if sowing.fillers:
        assert (
            len(layout.plots)
            == layout.ground.is_usable[: layout.plots["row"].max(), : layout.plots["column"].max()].sum()
        )
    else:
        assert len(layout.plots) == len(plots)
    assert layout.efficiency == pytest.approx(efficiency_twin(plots["entry"], *blockings(sowing.design, plots)))
    sizes = plots["block"].value_counts()
    assert sorted(sizes.index) == list(range(1, len(sizes) + 1))
    assert layout.block_size == sizes.max() <= sizes.min() + 1
    assert (layout.plots.groupby("block")["replicate"].nunique() == 1).all()
    if sowing.design in RESOLVABLE:
        assert (pd.crosstab(plots["entry"], plots["replicate"]) == 1).all(axis=None)
        assert layout.efficiency <= layout.bound + 1e-9
        assert not replicates_only_count(as_records(plots, sowing.is_check))
    else:
        assert (layout.plots["replicate"] == 1).all()
    if sowing.design == "augmented":
        assert (pd.crosstab(plots["entry"], plots["block"])[sowing.is_check] == 1).all(axis=None)
    if sowing.design == "alpha" and sowing.block_size:
        assert layout.block_size <= max(sowing.block_size, 3)


@pytest.mark.parametrize("design", DESIGNS)
def test_any_size_on_any_ground_gives_a_whole_connected_design_that_its_seed_repeats(design):
    for seed in range(15):
        sowing = random_sowing(design, np.random.default_rng(seed))
        layout = lay_out(sowing, Context(seed=seed))
        check_layout(sowing, layout)
        if seed < 3:
            assert lay_out(sowing, Context(seed=seed)).plots.equals(layout.plots)
            assert not lay_out(sowing, Context(seed=99)).plots.equals(layout.plots)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_passes_the_published_alpha_design(seed):
    assert laid_out("alpha", [3] * 24, seed=seed, block_size=4).efficiency >= 0.7265


@pytest.mark.parametrize("k", [4, 5, 6, 7, 10])
@pytest.mark.parametrize("r", [2, 3])
def test_square_lattices_reach_the_bound(k, r):
    layout = laid_out("alpha", [r] * k**2, block_size=k)
    assert layout.efficiency == pytest.approx(resolvable_bound(k**2, r, k)) == layout.bound


def test_blocks_of_two_in_two_replicates_form_one_ring():
    assert laid_out("alpha", [2] * 200, block_size=2, quick=True).efficiency == pytest.approx(3 / 201)


def test_a_row_column_design_is_latinised_and_passes_the_published_one():
    layout = laid_out("row-column", [2] * 64, ground=Ground(4, 32))
    assert layout.efficiency > 0.5325
    assert not layout.plots.duplicated(["entry", "row"]).any()


@pytest.mark.parametrize(
    ("v", "r", "rows", "columns"), [(35, 2, 7, 10), (26, 3, 6, 13), (23, 3, 7, 10), (50, 3, 10, 15)]
)
def test_a_field_that_just_fits_takes_a_row_column_design(v, r, rows, columns):
    sowing = Sowing("row-column", np.full(v, r), np.zeros(v, bool), Ground(rows, columns), quick=True)
    check_layout(sowing, lay_out(sowing, Context()))


@pytest.mark.parametrize(("v", "r", "ground"), [(24, 3, Ground(4, 18)), (97, 2, None), (53, 4, Ground(40, 11))])
def test_replicates_and_blocks_are_compact_patches(v, r, ground):
    layout = laid_out("alpha", [r] * v, ground=ground, quick=True)
    for label in ("replicate", "block"):
        for _, patch in sown(layout).groupby(label):
            picture = pd.crosstab(patch["row"], patch["column"]).to_numpy()
            assert ndimage.label(picture)[1] == 1
            assert sum(picture.shape) <= 3 * np.sqrt(len(patch))


def test_a_large_ground_is_used_from_its_first_corner_with_few_fillers():
    plots = laid_out("rcbd", [3] * 23, ground=Ground(100, 100)).plots
    assert len(plots) <= 72
    assert max(plots["row"].max(), plots["column"].max()) <= 12


@pytest.mark.parametrize("seed", range(3))
def test_checks_of_an_alpha_design_are_in_different_blocks(seed):
    plots = laid_out("alpha", [3] * 60, 4, seed, block_size=6, quick=True).plots
    assert not plots[plots["entry"].between(0, 3)].duplicated("block").any()


def test_every_entry_is_as_likely_in_any_plot_and_beside_any_other():
    in_corner = np.zeros(9)
    side_by_side = set()
    for seed in range(90):
        entries = laid_out("alpha", [2] * 9, seed=seed, block_size=3).plots["entry"]
        in_corner[entries[0]] += 1
        side_by_side.add(frozenset(entries[:2]))
    # The 0.1% point of chi-square with 8 degrees of freedom.
    assert ((in_corner - 10) ** 2 / 10).sum() < 26.1
    assert len(side_by_side) > 27


def test_copies_lie_far_apart_and_replicated_plots_cover_the_field():
    plots = laid_out("p-rep", [2] * 50 + [1] * 200, ground=Ground(20, 15)).plots
    replicated = plots[plots["entry"] < 50]
    for label, most_spread in {"row": 2, "column": 2, "block": 1}.items():
        assert not replicated.duplicated(["entry", label]).any()
        assert np.ptp(np.bincount(replicated[label])[1:]) <= most_spread
    apart = replicated.groupby("entry")[["row", "column"]].agg(np.ptp)
    assert np.hypot(apart["row"], apart["column"]).min() > 7


def test_the_checks_of_an_augmented_design_do_not_touch():
    plots = laid_out("augmented", [8] * 3 + [1] * 176, 3).plots
    places = plots.loc[plots["entry"].between(0, 2), ["row", "column"]].to_numpy()
    assert min(np.abs(one - other).max() for one, other in combinations(places, 2)) > 1


@pytest.mark.parametrize(
    ("design", "copies"), [("alpha", [2] * 80), ("p-rep", [2] * 20 + [1] * 80), ("rcbd", [1] * 90)]
)
def test_spreading_relatives_lowers_the_pev_at_no_cost_in_efficiency(design, copies):
    kinship = family_kinship(len(copies), 6, np.random.default_rng(0))
    random, spread, scaled = (laid_out(design, copies, kinship=K, quick=True) for K in (None, kinship, 1000 * kinship))
    variances = PlanningVariances(field=2.0)
    assert gblup_pev(sown(spread), kinship, variances) < 0.99 * gblup_pev(sown(random), kinship, variances)
    assert spread.efficiency == pytest.approx(random.efficiency)
    assert scaled.plots.equals(spread.plots)


@pytest.mark.parametrize("kinship", [np.zeros((12, 12)), np.ones((12, 12)), np.eye(12)])
def test_a_kinship_that_tells_nothing_changes_nothing(kinship):
    assert laid_out("rcbd", [2] * 12, kinship=kinship).plots.equals(laid_out("rcbd", [2] * 12).plots)


def test_progress_rises_to_the_end():
    reported = []

    class Recorder(Monitor):
        def progress(self, done, stage):
            reported.append(done)

    lay_out(Sowing("alpha", np.full(20, 2), np.zeros(20, bool), quick=True), Context(monitor=Recorder()))
    assert len(reported) > 5 and reported == sorted(reported) and reported[-1] == 1


def test_too_few_plots_are_refused_with_sizes_that_fit():
    with refused("sowing.too_few_plots", needed=72, usable=59, rows=13, columns=8) as raised:
        laid_out("alpha", [3] * 24, ground=Ground(10, 6, ((1, 1),)))
    assert said(raised.value.message, "sowing.replicates_that_fit", count=2)
    assert said(raised.value.message, "sowing.entries_that_fit", entries=19)
    with refused("sowing.too_few_plots", needed=50, usable=45) as raised:
        laid_out("p-rep", [2] * 10 + [1] * 30, ground=Ground(5, 9))
    assert said(raised.value.message, "sowing.fewer_entries_fit", entries=35)
    assert said(raised.value.message, "sowing.repeats_that_fit", count=5)


def test_a_field_too_narrow_for_rows_and_columns_is_refused_with_one_that_works():
    with refused("sowing.no_row_column") as raised:
        laid_out("row-column", [2] * 24, ground=Ground(24, 2))
    works = raised.value.message.arguments["instead"][0].arguments
    ground = Ground(works["rows"], works["columns"])
    assert laid_out("row-column", [works["replicates"]] * 24, ground=ground, quick=True).efficiency > 0


def test_blocks_that_the_repeat_plots_cannot_link_are_refused_with_a_size_that_works():
    copies = [2] * 5 + [1] * 50
    with refused("sowing.blocks_too_small", least=12):
        laid_out("p-rep", copies, block_size=11)
    assert laid_out("p-rep", copies, block_size=12).efficiency > 0


@pytest.mark.parametrize(
    ("id", "design", "copies", "options"),
    [
        ("sowing.too_few_entries", "rcbd", [3], {}),
        ("sowing.too_many_entries", "rcbd", [1] * 5001, {}),
        ("sowing.too_many_plots", "rcbd", [5] * 5000, {}),
        ("sowing.too_many_replicates", "rcbd", [51] * 2, {}),
        ("sowing.entry_without_plot", "p-rep", [1, 0], {}),
        ("sowing.unequal_replicates", "alpha", [2, 2, 2, 3], {}),
        ("sowing.one_replicate", "row-column", [1] * 30, {}),
        ("sowing.too_few_for_alpha", "alpha", [2] * 3, {}),
        ("sowing.block_size", "alpha", [2] * 9, {"block_size": 9}),
        ("sowing.block_size", "alpha", [2] * 9, {"block_size": 1}),
        ("sowing.block_size", "alpha", [2] * 5000, {"block_size": 2}),
        ("sowing.no_row_column", "row-column", [4] * 2, {}),
        ("sowing.too_many_rows_and_columns", "row-column", [2] * 4000, {"ground": Ground(4, 2000)}),
        ("sowing.augmented_without_checks", "augmented", [1] * 9, {}),
        ("sowing.not_augmented", "augmented", [3, 2, 1], {"n_checks": 1}),
        ("sowing.too_many_blocks", "augmented", [2001, 1], {"n_checks": 1}),
        ("sowing.ground_size", "rcbd", [2] * 9, {"ground": Ground(10**6, 10**6)}),
        ("sowing.unusable_outside", "rcbd", [2] * 9, {"ground": Ground(5, 5, ((0, 1),))}),
    ],
)
def test_an_impossible_request_is_refused(id, design, copies, options):
    with refused(id):
        laid_out(design, copies, **options)
