"""Plots, trials, lines and traits keep their identities when files are corrected. `truth` numbers the true plots."""

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.traits import Trait
from gs_core.features.data import (
    DataSpec,
    FilesInMemory,
    PhenotypeFile,
    Source,
    changes_between,
    load_dataset,
    take_snapshot,
    traits_in,
)
from gs_core.features.data.traits import unit_in_heading


def trials(seed, places=("North", "South"), n_lines=20, n_replicates=3):
    """The same lines in the same places whatever the seed, as in another season."""
    rng = np.random.default_rng(seed)
    table = pd.MultiIndex.from_product(
        [places, range(1, n_replicates + 1), [f"L{n:02}" for n in range(n_lines)]], names=["environment", "rep", "line"]
    ).to_frame(index=False)
    merit = table["line"].str[1:].astype(int)
    table["yield"] = (50 + merit + rng.normal(0, 3, len(table))).round(1)
    table["colour"] = merit % 3
    return table.set_axis(seed * 1000 + np.arange(len(table)))


def read(tables, aliases=None):
    files = FilesInMemory()
    entries = [PhenotypeFile(files.add(Source(name, t.to_csv(index=False).encode()))) for name, t in tables.items()]
    spec = DataSpec(phenotypes=tuple(entries), aliases=aliases or {})
    return spec, load_dataset(spec, files).phenotypes


def versions(*uploads):
    """The snapshot of each upload, which is one table or several by name, and its plots' IDs by true number."""
    snapshots = []
    ids = []
    for upload in uploads:
        tables = upload if isinstance(upload, dict) else {"plots.csv": upload}
        snapshot = take_snapshot(read(tables)[1], {}, reversed(snapshots))
        labels = snapshot.plots.labels
        truth = [tables[file].index[row - 2] for file, row in zip(labels["file"], labels["file_row"], strict=True)]
        snapshots.append(snapshot)
        ids.append(dict(zip(truth, snapshot.ids["plot_id"], strict=True)))
    return snapshots, ids


def with_cell(table, rng, column, value):
    table = table.copy()
    table.loc[rng.choice(table.index), column] = value
    return table


CORRECTIONS = {
    "a value": lambda table, rng: with_cell(table, rng, table.columns[3], 69.05),
    "a blank": lambda table, rng: with_cell(table, rng, table.columns[3], np.nan),
    "a name": lambda table, rng: with_cell(table, rng, "line", "L99"),
    "sorted": lambda table, rng: table.sample(frac=1, random_state=rng),
    "rows deleted": lambda table, rng: table.drop(rng.choice(table.index, 3, replace=False)),
    "a trait added": lambda table, rng: table.assign(height=rng.normal(80, 5, len(table)).round(1)),
    "a trial renamed": lambda table, rng: table.replace("North", "Northfield"),
    "a heading": lambda table, rng: table.rename(columns={"yield": "Yield (t/ha)"}),
    "the unit": lambda table, rng: table.assign(**{table.columns[3]: table.iloc[:, 3] * 1000}),
}


@pytest.mark.parametrize("seed", range(12))
def test_plots_keep_their_ids_through_any_series_of_corrections(seed):
    rng = np.random.default_rng(seed)
    uploads = [trials(seed)]
    for name in rng.choice(list(CORRECTIONS), 4, replace=False):
        uploads.append(CORRECTIONS[name](uploads[-1], rng))
    snapshots, ids = versions(*uploads)
    assert ids[-1].items() <= ids[0].items()
    assert sorted(snapshots[-1].trials.index) == [1, 2]


@pytest.mark.parametrize("name", ["a value", "a name", "sorted", "rows deleted"])
def test_plots_without_design_labels_are_told_apart_by_their_values(name):
    table = trials(1).assign(rep=1)
    _, ids = versions(table, CORRECTIONS[name](table, np.random.default_rng(0)))
    assert ids[1].items() <= ids[0].items()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("coarse", [False, True])
def test_next_seasons_file_of_the_same_name_and_layout_has_new_plots(seed, coarse):
    seasons = [trials(seed), trials(seed + 50)]
    if coarse:
        rng = np.random.default_rng(seed)
        seasons = [t.drop(columns=["yield", "colour"]).assign(rust=rng.binomial(3, 0.05, len(t))) for t in seasons]
    snapshots, ids = versions(*seasons)
    assert not set(ids[0].values()) & set(ids[1].values())
    assert sorted(snapshots[1].trials.index) == [3, 4]


def test_a_trial_of_one_name_and_year_is_the_same_even_if_all_its_values_were_worked_out_anew():
    first = trials(1).assign(year=2020)
    _, ids = versions(first, trials(2).assign(year=2020).set_axis(first.index))
    assert ids[0] == ids[1]


def with_height(seed):
    table = trials(seed)
    return table.assign(height=np.random.default_rng(seed + 50).integers(70, 80, len(table)))


def test_plots_keep_their_ids_when_the_most_varied_trait_is_deleted_and_another_is_added():
    before = with_height(1)
    after = before.drop(columns="yield").assign(protein=np.random.default_rng(9).normal(12, 1, len(before)).round(2))
    _, (old, new) = versions(before, after)
    assert new == old


@pytest.mark.parametrize("season", [trials, with_height])
def test_next_seasons_plots_are_new_even_if_the_most_varied_trait_has_another_heading(season):
    _, (old, new) = versions(season(1), season(2).rename(columns={"yield": "grain"}))
    assert not set(old.values()) & set(new.values())


def test_two_replicates_that_cannot_be_told_apart_are_not_guessed_at():
    table = trials(1, n_replicates=2).drop(columns="rep")
    twins = table.index[(table["line"] == "L05") & (table["environment"] == "North")]
    corrected = table.copy()
    corrected.loc[twins, "yield"] += 7.03
    _, ids = versions(table, corrected)
    assert [plot for plot in table.index if ids[0][plot] != ids[1][plot]] == list(twins)


def test_a_trial_keeps_its_id_when_a_further_file_changes_its_name_and_when_its_file_comes_back():
    first = {"2019.csv": trials(1).assign(year=2019)}
    second = {"2020.csv": trials(2).assign(year=2020)}
    snapshots, ids = versions(first, second | first, second, first)
    assert snapshots[1].trials.to_dict() == {1: "North / 2019", 2: "South / 2019", 3: "North / 2020", 4: "South / 2020"}
    assert changes_between(*snapshots[:2]).renamed_trials == {"North": "North / 2019", "South": "South / 2019"}
    assert snapshots[2].trials.to_dict() == {3: "North", 4: "South"}
    assert ids[3] == ids[0]


def test_changes_are_listed_by_plot_and_renamed_lines_and_traits_are_followed():
    table = trials(1)
    corrected = table.replace("L03", "L3b").rename(columns={"yield": "grain"}).iloc[:0:-1].copy()
    corrected.loc[1007, "grain"] = 69.0
    snapshots, _ = versions(table, corrected, corrected.rename(columns={"grain": "Grain"}).replace("L3b", "Alba"))
    changes = changes_between(*snapshots[:2])
    assert (changes.n_kept, changes.n_added, changes.n_removed) == (119, 0, 1)
    assert changes.values[["line", "trait", "before", "now"]].to_numpy().tolist() == [
        ["L07", "grain", table.at[1007, "yield"], 69.0]
    ]
    assert (changes.renamed_lines, changes.renamed_traits) == ({"L03": "L3b"}, {"yield": "grain"})
    assert [snapshots[2].line("L03"), snapshots[2].line("L04"), snapshots[2].trait("yield")] == ["Alba", "L04", "Grain"]


def test_a_plot_that_had_another_lines_label_renames_no_line_and_a_new_trait_is_not_an_old_one():
    table = trials(1, places=("North",), n_replicates=1)
    corrected = table.replace("L03", "L04").drop(columns="colour").assign(lodging=np.arange(20) % 4)
    snapshots, _ = versions(table, corrected)
    assert (snapshots[1].line("L03"), snapshots[1].trait("colour")) == ("L03", "colour")


def test_an_alias_leads_to_its_line():
    tables = {"plots.csv": trials(1)}
    first = take_snapshot(read(tables)[1], {}, [])
    second = take_snapshot(read(tables, {"L01": "L02"})[1], {"L01": "L02"}, [first])
    assert second.line("L01") == "L02" and second.ids.equals(first.ids)


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        ("Yield (t/ha)", "t/ha"),
        ("yield_kg_ha", "kg/ha"),
        ("yield_t_ha", "t/ha"),
        ("yield_tha", "t/ha"),
        ("Yield (Mg ha-1)", "Mg/ha"),
        ("Yield..t.ha.", "t/ha"),
        ("biomass_g_m2", "g/m²"),
        ("yield_bu_acre", "bu/acre"),
        ("Oil %", "%"),
        ("Height [cm]", "cm"),
        ("Height (stem)", ""),
    ],
)
def test_a_unit_is_taken_from_the_heading_and_written_as_usual(heading, unit):
    assert unit_in_heading(heading) == unit


def test_a_traits_scale_follows_from_its_values():
    table = trials(1).assign(lodged=lambda t: (t["yield"] > 66).astype(int))
    assert traits_in(*read({"plots.csv": table.rename(columns={"yield": "yield (t/ha)"})})) == [
        Trait("yield (t/ha)", "t/ha", "continuous"),
        Trait("colour", "", "whole numbers"),
        Trait("lodged", "", "classes"),
    ]
