"""A line's card and the search for a line, against plain arithmetic on the files."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.errors import InputError
from gs_core.domain.language import read_by, reader_for
from gs_core.features.advancement import decision_table
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.common.wording import worded_table
from gs_core.features.data import DerivedTrait, Exclusions, NamedChecks, TraitDirection, load_dataset
from gs_core.features.data.decisions import Decision, Meeting
from gs_core.features.data.left_out import TrialsLeftOut
from gs_core.features.lines import Card, Directory, Plots, Run, Sources, newest_by_trait
from gs_core.features.lines.relatives import relations_of
from gs_core.features.seasons import propose_seasons, run_seasons
from gs_core.store.history import DataHistory
from tests.lines import CHECKS, FILES, PLOTS
from tests.support import data_spec


def confirm(project, aliases=None, **files):
    project.confirm_data(replace(data_spec(project.files, FILES | files), aliases=aliases or {}))
    return project.data().spec


def state(project, *facts):
    for fact in facts:
        DataHistory(project).state(fact, project.data().spec)


def sources(project, **runs):
    facts = DataHistory(project).facts()
    data = facts.applied_to(project.data().spec)
    dataset = load_dataset(data, project.files)
    directory = Directory(dataset, data.aliases, facts)
    return Sources(directory, dataset, Plots.read(data, project.files), facts, decision_table(facts), **runs)


def seasons_run(project):
    now = sources(project)
    spec = propose_seasons(now.plots.data, now.dataset.phenotypes, ["yield"], now.facts, {})
    return {"yield": Run("Seasons", run_seasons(replace(spec, uses_relatives=False), project.files))}


def by_trial(sheet):
    return worded_table(sheet, "page").set_index(["Year", "Location"]).sort_index()


@pytest.fixture
def programme(project):
    confirm(project, {"Old Faithful": "A-1"})
    state(project, NamedChecks(CHECKS))
    return project


@pytest.mark.parametrize(
    ("text", "line"),
    [("a 1", "A-1"), ("A1", "A-1"), ("old-faith", "A-1"), ("marked", "Only marked"), ("ELAN", "Élan"), ("[x]", "[x]")],
)
def test_a_line_is_found_however_its_name_or_alias_is_typed(programme, text, line):
    assert sources(programme).directory.line_meant(text) == line


def test_a_search_opens_no_card_unless_it_means_one_line(programme):
    directory = sources(programme).directory
    assert list(directory.search("b-1")["line"]) == ["B-1", "B-10"]
    assert [directory.line_meant(text) for text in ("b-", "nobody", "-", ".*")] == [None] * 4
    assert directory.sheet("faithful")[["Line", "Other names"]].to_numpy().tolist() == [["A-1", "Old Faithful"]]
    with pytest.raises(InputError):
        Card("nobody", sources(programme))


def test_plot_means_are_those_of_the_file_and_mark_what_does_not_count(programme):
    plots = sources(programme).dataset.phenotypes.plots
    record = plots.query("line == 'A-1' and year == 2021 and location == 'North' and replicate == '1'").index[0]
    flooded = plots.query("year == 2022 and location == 'South'")["trial"].iloc[0]
    state(programme, Exclusions("yield", (record,)), TrialsLeftOut((flooded,), reason="Flood"))
    state(programme, TraitDirection("yield", "less"))
    card = Card("Old Faithful", sources(programme))

    counted = PLOTS.query("not (line == 'A-1' and year == 2021 and location == 'North' and replicate == 1)")
    means = counted.groupby(["year", "location", "line"])["yield"].mean().unstack()
    shown = by_trial(card.plot_means("yield"))
    assert np.allclose(shown["Mean"], means["A-1"])
    assert np.allclose(shown["Over the checks"], means["A-1"] - means[list(CHECKS)].mean(axis=1))
    assert np.allclose(shown["Gold (check)"], means["Gold"])
    assert list(shown["Rank"]) == list(means.rank(axis=1, method="min")["A-1"])
    assert list(shown["Note"]) == ["1 plot is excluded.", "", "", 'Trial left out ("Flood").']
    listed = card.plots()
    assert sorted(listed["yield"]) == sorted(PLOTS.query("line == 'A-1'")["yield"])
    assert (listed["Note"] != "").sum() == 3


def test_a_derived_trait_loses_the_plots_that_are_excluded_for_its_input(programme):
    plots = sources(programme).dataset.phenotypes.plots
    records = plots.query("line == 'A-1' and year == 2021 and location == 'North'").index
    state(programme, DerivedTrait("double", '2 * "yield"'), Exclusions("yield", tuple(records)))
    card = Card("A-1", sources(programme))
    double = by_trial(card.plot_means("double"))
    assert np.allclose(double["Mean"], 2 * by_trial(card.plot_means("yield"))["Mean"], equal_nan=True)
    assert double["Note"].iloc[0] == "2 plots are excluded." and pd.isna(double["Mean"].iloc[0])


def test_a_check_is_not_compared_with_itself(programme):
    shown = Card("Gold", sources(programme)).plot_means("yield")
    assert np.allclose(shown["Checks' mean"], shown["Silver (check)"]) and "Gold (check)" not in shown


def test_a_run_still_serves_after_a_line_is_renamed_and_a_year_added(programme):
    runs = seasons_run(programme)
    lines = runs["yield"].result.lines.set_index("line")
    card = Card("A-2", sources(programme, seasons=runs))
    assert card.has_every_trial_adjusted("yield")
    # The trials are balanced, so adjusting for the replicates changes no difference.
    assert np.allclose(card.adjusted_means("yield")["Over the checks"], card.plot_means("yield")["Over the checks"])

    later = pd.concat(
        [PLOTS, PLOTS.query("year == 2022").assign(year=2023, **{"yield": lambda rows: rows["yield"] + 1})]
    )
    confirm(programme, {"A-2": "Released"}, phenotypes=later)
    card = Card("A-2", sources(programme, seasons=runs))
    (values,) = card.values().to_dict("records")
    assert (card.line, card.about["Other names"]) == ("Released", "A-2")
    assert values["Value"] == lines.at["A-2", "value"]
    assert values["Over the checks"] == pytest.approx(values["Value"] - lines.loc[list(CHECKS), "value"].mean())
    assert not card.has_every_trial_adjusted("yield")
    new = by_trial(card.adjusted_means("yield")).loc[2023]
    assert new["Mean"].isna().all() and new["Note"].str.startswith("Not in the run").all()
    relatives = Card("A-1", card.sources).relatives().set_index("Line")
    assert relatives.at["Released", "yield (value)"] == values["Value"]


def test_the_one_trial_of_a_file_that_names_none_has_one_row(project):
    confirm(project, phenotypes=PLOTS.query("year == 2021 and location == 'North'").drop(columns=["year", "location"]))
    card = Card("A-1", sources(project, seasons=seasons_run(project)))
    assert len(card.adjusted_means("yield")) == len(card.plot_means("yield")) == 1
    assert card.has_every_trial_adjusted("yield") and "Adjusted means" in card.sheets()


def test_every_kind_of_line_has_a_card_that_can_be_saved(programme):
    now = sources(programme, seasons=seasons_run(programme))
    for line in ("A-1", "Gold", "Only marked", "Élan", "[x]"):
        book = pd.read_excel(io.BytesIO(excel_bytes(Card(line, now).sheets())), None, engine="calamine")
        assert book["Line"].iloc[0, 1] == line
        assert ("Plots" in book) == ("Values" in book) == (line in set(PLOTS["line"]))


def test_genes_stand_beside_the_parents_and_the_latest_decision_comes_first(programme):
    for season, action in ((2021, "advance"), (2022, "drop")):
        state(programme, Meeting(str(season), "Meeting", ("T1", "T2"), (Decision("A-1", "T1", action),), season))
    card = Card("A-1", sources(programme))
    assert list(card.decisions()["Decision"]) == ["drop", "advance"]
    (gene,) = card.genes().to_dict("records")
    assert (gene["Call"], gene["Gold (parent)"], gene["Mother (parent)"]) == ("carries", "lacks", "no call")


@pytest.mark.parametrize("seed", range(5))
def test_relations_are_those_that_a_walk_through_the_pedigree_finds(seed):
    random = np.random.default_rng(seed)
    parents = {f"L{n}": tuple(random.choice(["", *(f"L{k}" for k in range(min(n, 6)))], 2)) for n in range(40)}
    pedigree = pd.DataFrame(parents, ["mother", "father"]).T
    for line, own in parents.items():
        relations = relations_of(line, pedigree, pd.Series(dtype=str))
        for other, others in parents.items():
            if other == line:
                wanted = None
            elif other in own:
                wanted = "card.parent" if own[0] == own[1] else ("line.mother", "line.father")[own.index(other)]
            elif any(other in parents.get(parent, ()) for parent in own):
                wanted = "line.grandparent"
            elif line in others:
                wanted = "card.offspring"
            elif not set(own) & set(others) - {""}:
                wanted = None
            elif "" in own + others:
                wanted = "line.some_sib"
            else:
                wanted = "line.full_sib" if sorted(own) == sorted(others) else "line.half_sib"
            assert (relations[other].id if other in relations else None) == wanted


def test_each_trait_has_its_own_newest_run(programme):
    runs = [("third", ["height"]), ("second", ["yield", "height"]), ("first", ["yield"])]
    assert newest_by_trait(runs, sources(programme).facts) == {"height": "third", "yield": "second"}


@pytest.mark.parametrize("locale", ["pt-BR", "es-AR"])
def test_a_translated_card_has_the_english_ones_numbers(programme, locale):
    now = sources(programme, seasons=seasons_run(programme))
    for line in now.directory.lines.index[:3]:
        english = Card(line, now).sheets()
        with read_by(reader_for(locale)):
            translated = Card(line, now).sheets()
            assert excel_bytes(translated)
        for before, table in zip(english.values(), translated.values(), strict=True):
            assert table.shape == before.shape and not {"Trait", "Mean", "Note", "Status"} & set(table)
            numbers = (each.select_dtypes("number").to_numpy(float, na_value=np.nan) for each in (before, table))
            np.testing.assert_array_equal(*numbers)
