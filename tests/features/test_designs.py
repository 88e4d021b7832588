from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gs_core.domain.context import Monitor
from gs_core.domain.designs import PlanningVariances
from gs_core.domain.errors import InputError
from gs_core.features.data import DataSpec, FilesInMemory, PhenotypeFile, load_dataset
from gs_core.features.designs import (
    Basis,
    DesignSpec,
    Edits,
    Entry,
    Orders,
    Site,
    Swap,
    Walk,
    advise,
    basis_from,
    edited_book,
    run_design,
    site_efficiency,
    typical_basis,
    with_swap,
)
from gs_core.features.designs.copies import copies_for
from gs_core.features.designs.fields import detectable_difference
from gs_core.features.designs.orders import in_order
from gs_core.features.designs.variances import heritability_of
from gs_core.features.families.run import FamiliesSpec, run_families
from gs_core.features.trials import TrialsSpec, run_trials
from tests.refusals import refused, said
from tests.support import data_spec, source


def entries(n_tests, n_checks=0, seed=None, n_families=0):
    checks = [Entry(f"C{number}", True) for number in range(n_checks)]
    tests = [Entry(f"L{at}", False, f"F{at % n_families}" if n_families else "", seed) for at in range(n_tests)]
    return (*checks, *tests)


def sites(count, *size):
    return tuple(Site(f"S{number}", *size) for number in range(count))


def made(*arguments, **choices):
    return run_design(DesignSpec(*arguments, **choices), FilesInMemory(), Monitor())


@settings(max_examples=18)
@given(
    design=st.sampled_from(["rcbd", "alpha", "row-column", "augmented", "p-rep", "sparse"]),
    n_tests=st.integers(12, 40),
    n_sites=st.integers(2, 3),
    width=st.integers(6, 14),
    seed=st.integers(0, 99),
)
def test_any_design_gives_each_entry_its_plots_and_ids_of_its_own(design, n_tests, n_sites, width, seed):
    spec = DesignSpec(entries(n_tests, 2, n_families=4), sites(n_sites, 24, width, "R2C2, R3C4-5"), design, seed=seed)
    spec = replace(spec, plots=2 * n_tests + 20) if design == "sparse" else spec
    result = run_design(spec, FilesInMemory(), Monitor())
    book = result.field_book
    sown = book[book["type"] != "filler"]
    assert sown["line"].value_counts().to_dict() == result.sown.set_index("line")["plots"].to_dict()
    assert (sown.groupby("line")["entry"].nunique() == 1).all()
    assert book["plot_id"].is_unique and not book.duplicated(["location", "row", "column"]).any()
    assert not {(2, 2), (3, 4), (3, 5)} & set(zip(book["row"], book["column"], strict=True))
    for site, plots in book.groupby("location"):
        stated = result.sites.set_index("location").loc[site, "efficiency"]
        assert site_efficiency(plots, result.book.design) == pytest.approx(stated)
        assert sorted(plots["planting_order"]) == list(range(1, len(plots) + 1))
    assert result.summary.efficiency > 0
    pd.testing.assert_frame_equal(book, run_design(spec, FilesInMemory(), Monitor()).field_book)


@pytest.mark.parametrize("change", [{"seed": 1}, {"year": 2031}, {"name": "Other"}, {"sites": (Site("Elsewhere"),)}])
def test_another_trial_has_another_order_and_shares_no_plot_id(change):
    first = made(entries(12), design="rcbd").field_book
    second = made(entries(12), design="rcbd", **change).field_book
    assert set(first["plot_id"]).isdisjoint(second["plot_id"])
    assert list(first["line"]) != list(second["line"])


def test_a_site_can_have_fewer_replicates_and_entries():
    places = (Site("A"), Site("B", replicates=2, left_out=("L0",)), Site("C", 4, 5))
    copies = copies_for(DesignSpec(entries(10), places), "rcbd")
    assert copies[1].tolist() == [3, 2, 2] and copies[0].tolist() == [3, 0, 2]


def test_the_usual_replicates_give_way_to_seed_and_follow_a_budget():
    assert copies_for(DesignSpec(entries(20, seed=5), sites(2)), "alpha").max() == 2
    assert copies_for(DesignSpec(entries(20, seed=0.6), sites(2), seed_per_plot=0.1), "alpha").max() == 3
    assert copies_for(DesignSpec(entries(20), sites(2), plots=170), "alpha").max() == 4


def test_too_little_seed_or_budget_names_sizes_that_work():
    spec = DesignSpec((*entries(20), Entry("Short", seed=5)), sites(2), "alpha", replicates=4)
    with pytest.raises(InputError) as error:
        copies_for(spec, "alpha")
    assert error.value.message.arguments["names"] == ("Short",)
    fewer = error.value.message.arguments["way_out"].arguments["count"]
    assert copies_for(replace(spec, replicates=fewer), "alpha").max() == fewer == 2
    with refused("designs.over_budget", needed=160, n_entries=12):
        copies_for(replace(spec, entries=entries(20), plots=100), "alpha")
    assert copies_for(replace(spec, entries=entries(12), plots=100), "alpha").sum() == 96


def test_a_way_out_is_named_only_if_the_ground_has_room_for_it():
    def way_out(spec):
        with pytest.raises(InputError) as error:
            copies_for(spec, "alpha")
        return error.value.message.arguments["way_out"]

    assert way_out(DesignSpec(entries(42), sites(1, 10, 10), replicates=4, plots=130)).arguments["count"] == 2
    assert str(way_out(DesignSpec(entries(42), sites(1, 5, 8), plots=60))) == ""


def test_a_stated_size_that_is_not_met_is_refused_or_noted():
    with refused("designs.too_few_blocks", least=7):
        made(entries(40, 2), design="augmented", replicates=4, block_size=8)
    notes = made(entries(40, 2), design="alpha", block_size=10, check_plots=6).notes
    assert said(notes, "designs.block_size_differs", sizes=[9]) and said(notes, "designs.check_plots_unused")


def test_each_site_doubles_other_lines_from_every_family():
    spec = DesignSpec(entries(40, 2, n_families=5), sites(4))
    copies = copies_for(spec, "p-rep")
    assert (copies[2:].sum(axis=1) == 5).all() and (copies[:2] == 3).all()
    doubled = pd.DataFrame(copies[2:] == 2).groupby(np.array(spec.families[2:])).sum()
    assert (doubled == 2).all(axis=None)


def test_partial_replication_fills_the_ground_with_lines_that_have_the_seed():
    listed = (*entries(20, seed=1), *(Entry(f"M{at}") for at in range(10)), Entry("Own", replicates=3))
    copies = copies_for(DesignSpec(listed, sites(1, 5, 8)), "p-rep")[:, 0]
    assert copies.sum() == 40 and (copies[:20] == 1).all() and copies[-1] == 3


def test_an_augmented_design_has_the_blocks_that_its_error_needs():
    assert made(entries(60, 4), design="augmented").sites.loc[0, ["blocks", "error_df"]].tolist() == [5, 12]
    assert made(entries(60, 4), design="augmented", block_size=10).sites.loc[0, "blocks"] == 10
    with refused("designs.checks_needed"):
        made(entries(60), design="augmented")


@pytest.mark.parametrize(
    ("spec", "advised"),
    [
        (DesignSpec(entries(8)), {"rcbd"}),
        (DesignSpec(entries(47), sites(1, 10, 10)), {"alpha", "row-column"}),
        (DesignSpec(entries(47, 3), sites(1, 7, 10)), {"p-rep"}),
        (DesignSpec(entries(47, 3, seed=1)), {"augmented"}),
        (DesignSpec(entries(47, 3, seed=2), sites(4)), {"sparse"}),
        (DesignSpec(entries(47), sites(1, 5, 5)), {None}),
        (DesignSpec(entries(47, 3), replicates=1), {"augmented"}),
        (DesignSpec((*entries(47), Entry("Short", seed=1)), sites(3)), {None}),
    ],
)
def test_advice_replicates_as_far_as_seed_and_ground_allow(spec, advised):
    assert advise(spec).design in advised


def test_the_advised_design_can_be_made_with_nothing_chosen():
    result = made(entries(30, 3, seed=2), sites(4))
    assert result.summary.design == "sparse" and said(result.notes, "advice.taken")
    assert (result.sown["plots"][3:] == 2).all()


def test_the_detectable_difference_is_found_four_times_in_five():
    difference = detectable_difference(variance=2.0, degrees=20)
    power = stats.nct.sf(stats.t.ppf(0.975, 20), 20, difference / np.sqrt(2.0))
    assert power == pytest.approx(0.8, abs=0.005)
    assert detectable_difference(2.0, degrees=2) is None


def test_complete_blocks_on_a_uniform_field_have_the_textbook_difference():
    basis = Basis(PlanningVariances(line=1, line_by_site=0.5, field=0, error=3))
    result = made(entries(10), sites(4), "rcbd", replicates=3, basis=basis)
    at_a_site = detectable_difference(2 * 3 / 3, 18)
    over_sites = detectable_difference(2 * (0.5 + 3 / 3) / 4, 27)
    # Fitting rows and columns that have no trend costs a little.
    assert result.sites["detectable_difference"].between(at_a_site, 1.05 * at_a_site).all()
    assert over_sites <= result.summary.detectable_difference <= 1.05 * over_sites


def test_a_projects_trials_give_back_the_variances_that_made_them():
    generator = np.random.default_rng(1)
    plots = made(entries(120), sites(5), "alpha", replicates=2).field_book
    plots = plots[["location", "replicate", "block", "line"]]

    def effects(labels, variance):
        groups = plots.groupby(labels).ngroup()
        return generator.normal(0, np.sqrt(variance), groups.max() + 1)[groups]

    values = 100 + effects("line", 9) + effects(["line", "location"], 3) + effects(["location", "block"], 5)
    files = FilesInMemory()
    data = data_spec(files, {"phenotypes": plots.assign(height=values + generator.normal(0, 2, len(plots)))})
    basis = basis_from(run_trials(TrialsSpec(data, "height"), files))
    assert list(vars(basis.variances).values()) == pytest.approx([9, 3, 5, 4], rel=0.3)
    assert basis.has_interaction and basis.mean == pytest.approx(100, abs=2)
    assert heritability_of(typical_basis(0.5).variances) == pytest.approx(0.5)


GRID = pd.DataFrame({"row": [1, 1, 1, 2, 2, 2], "column": [1, 2, 3] * 2, "replicate": [1, 1, 2] * 2, "type": "test"})


@pytest.mark.parametrize(
    ("walk", "order"),
    [
        (Walk(), [1, 2, 3, 6, 5, 4]),
        (Walk(serpentine=False), [1, 2, 3, 4, 5, 6]),
        (Walk("last-first", "columns"), [2, 3, 6, 1, 4, 5]),
        (Walk("first-last", "columns", False), [5, 3, 1, 6, 4, 2]),
    ],
)
def test_the_planter_goes_its_own_way(walk, order):
    plots = in_order(GRID, Orders(planting=walk)).sort_index()
    assert plots["planting_order"].tolist() == order
    assert plots["plot"].tolist() == [101, 102, 201, 104, 103, 202]


def test_fillers_are_planted_and_not_harvested():
    plots = in_order(GRID.assign(type=["test", "filler", *["test"] * 4]), Orders("running")).sort_index()
    assert plots["plot"].tolist() == [1, 2, 3, 6, 5, 4]
    assert plots["harvest_order"].fillna(0).tolist() == [1, 0, 2, 5, 4, 3]


def test_a_swap_moves_two_entries_and_makes_another_book():
    result = made(entries(18, 2), design="alpha")
    spec, book = result.summary.spec, result.book
    unchanged = Edits(spec.orders)
    pd.testing.assert_frame_equal(edited_book(book, spec, unchanged).plots, book.plots)
    cells = list(zip(book.plots["row"], book.plots["column"], strict=True))
    swapped = edited_book(book, spec, with_swap(unchanged, book, Swap("Site 1", cells[0], cells[19])))
    lines = book.plots["line"].tolist()
    assert swapped.plots["line"].tolist() == [lines[19], *lines[1:19], lines[0], *lines[20:]]
    assert set(swapped.plots["plot_id"]).isdisjoint(book.plots["plot_id"])
    other_replicate = next(at for at in (20, 21) if lines[at] != lines[0])
    with refused("swaps.between_replicates"):
        with_swap(unchanged, book, Swap("Site 1", cells[0], cells[other_replicate]))


def test_unusable_plots_are_typed_or_toggled():
    site = Site("A", 3, 4, "r1c2; R2C3-4, C1")
    assert site.ground.unusable == ((1, 1), (1, 2), (2, 1), (2, 3), (2, 4), (3, 1))
    assert site.with_toggled([(2, 2)]).unusable == "R1C1-2, R2C1-4, R3C1"
    assert site.with_toggled([(1, 1), (3, 1)]).unusable == "R1C2, R2C1, R2C3-4"
    assert Site("A", 3, 4, "R3 C4").ground.unusable == ((3, 4),)
    for typed, fault in (("R4", "sites.unusable_outside"), ("3:4", "sites.unusable_unclear")):
        with refused(fault):
            _ = Site("A", 3, 4, typed).ground


def returned(parts, books):
    """The data of files that have only these plots' IDs and values, joined to their books."""
    files = FilesInMemory()
    stored = tuple(files.add(source(book.plots, f"{book.key}.csv")) for book in books)
    uploads = [files.add(source(part, f"{number}.csv")) for number, part in enumerate(parts)]
    return DataSpec(phenotypes=tuple(PhenotypeFile(upload, books=stored) for upload in uploads)), files


@pytest.mark.parametrize("replicates_in_second", [(1, 2, 3), (2, 3)])
def test_two_books_of_one_field_come_back_as_one_trial(replicates_in_second):
    result = made(entries(20), design="alpha")
    first = result.book
    second = edited_book(first, result.summary.spec, Edits(Orders("running")))
    plots = [book.plots.assign(height=book.plots["row"] * 3.5 + book.plots["column"]) for book in (first, second)]
    parts = [plots[0][plots[0]["replicate"] == 1], plots[1][plots[1]["replicate"].isin(replicates_in_second)]]
    phenotypes = load_dataset(*returned([part[["plot_id", "height"]] for part in parts], [first, second])).phenotypes
    assert len(phenotypes.records) == 60 and phenotypes.plots["trial"].nunique() == 1


def test_a_second_measure_in_a_later_export_does_not_replace_the_first():
    book = made(entries(10), design="rcbd").book
    export = book.plots[["plot_id"]].assign(trait="height", value=np.arange(30) + 50.5, number=1)
    parts = [export, export[:5].assign(value=70.5, number=2)]
    assert len(load_dataset(*returned(parts, [book])).phenotypes.records) == 35


def test_families_are_ranked_by_their_rows_and_columns():
    book = made(entries(36), design="row-column", of_families=True).book
    generator = np.random.default_rng(0)
    true_values = pd.Series(generator.normal(0, 1, 36), book.plots["line"].unique())
    trends = sum(generator.normal(0, 3, 30)[book.plots[axis]] for axis in ("row", "column"))
    values = 50 + book.plots["line"].map(true_values) + trends + generator.normal(0, 0.3, len(trends))
    data, files = returned([book.plots[["plot_id"]].assign(height=values)], [book])
    effects = run_families(FamiliesSpec(data, ("height",)), files, Monitor()).effects
    assert effects.corr(true_values) > 0.9 > values.groupby(book.plots["line"]).mean().corr(true_values) + 0.2
