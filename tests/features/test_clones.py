"""Plants get their numbers once, later files join by them, and the stages are never ranked together."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.errors import InputError
from gs_core.features.advancement import propose_meeting
from gs_core.features.clones import entry_list, funnels, names_in_use, next_count, origin_of, withdrawing
from gs_core.features.data import Decision, Meeting, Series
from gs_core.features.families import FamiliesSpec, run_families
from gs_core.features.prediction import ModelChoice, PredictionSpec
from gs_core.features.seasons import SeasonsSpec
from gs_core.features.shortlists import Column, starting_from
from gs_core.features.trials import Adjustment, TrialsSpec
from gs_core.store.clones import abilities_of, clone_tables, progeny_records, promote, shortlisted_plants, withdraw
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.staleness import Staleness
from gs_core.store.transfer import export_project, import_project
from tests.clones import GCA, PLANTS, PLOTS, add_trial, chosen_plants, clone_trial, present_dataset, promoted, proposal
from tests.support import data_spec, finished, library_of, source, stored_result, worked_out

BEST = "family in ['FAB', 'FAC'] and plant != '2'"


@pytest.fixture
def project():
    project = Workspace().create("p")
    project.confirm_data(data_spec(project.files, {"phenotypes": PLOTS}))
    return project


def facts(project):
    return DataHistory(project).facts()


def reasons(project, run):
    return [reason.id for reason in Staleness(project, DataHistory(project).present()).reasons(run)]


def refusal(action, *arguments):
    with pytest.raises(InputError) as caught:
        action(*arguments)
    assert str(caught.value.message)
    return caught.value.message.id


def test_plants_are_numbered_in_field_order_with_family_and_parents(project):
    promoted(project, "family == 'FAB'", Series("CTC", 9001))
    origin = origin_of("CTC9003", facts(project))
    assert (origin.family, origin.mother, origin.father, origin.place) == ("FAB", "A", "B", "plot 101, plant 10")
    assert origin_of("FAB", facts(project)) is None
    assert len(entry_list(facts(project), present_dataset(project), [1])) == 9


def test_a_withdrawn_number_stays_taken_and_its_plant_is_free(project):
    numbers = promoted(project, BEST)
    withdraw(project, numbers[-1:], "wrong plant")
    assert next_count("rb26-", 4, names_in_use(present_dataset(project), facts(project))) == 13
    assert refusal(promoted, project, BEST, Series("RB26-", 12, 3)) == "clones.number_taken"
    assert promoted(project, BEST, Series("RB26-", 13)) == ["RB26-0013"]
    assert refusal(withdrawing, numbers[-1:], "again", facts(project)) == "clones.none_to_withdraw"


@pytest.mark.parametrize(
    ("prefix", "cause"), [("=A", "clones.bad_prefix"), ("Mar-", "clones.like_a_date"), ("w", "clones.number_taken")]
)
def test_series_that_cannot_serve(project, prefix, cause):
    add_trial(project, clone_trial(["W2", "W3"], 2025), "old.csv")
    assert refusal(promoted, project, BEST, Series(prefix, 1, 2)) == cause


def test_a_prefix_that_ends_in_digits_continues():
    assert next_count("RB26", 4, ["RB260041", "RB250900", "RB26"]) == 42


def test_the_second_of_two_editors_promotes_nothing(project):
    for query in ("family == 'FDE'", BEST):
        chosen = chosen_plants(project, query)
        series = Series("X" if query == BEST else "Y")
        seen, _ = proposal(project, chosen, series)
        promoted(project, "family == 'FAB'" if query == BEST else "family == 'FCE'", series)
        assert refusal(promote, project, chosen, seen) in ("clones.number_taken", "clones.changed_elsewhere")
    assert len(facts(project).clones) == 18


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (PLANTS.iloc[::-1].replace("FAB", "FXY"), "plants.csv"),
        (PLANTS.assign(height=PLANTS["height"] + 1, family=PLANTS["family"].str.lower()), "ratoon.csv"),
    ],
)
def test_no_plant_is_promoted_twice(project, table, name):
    promoted(project, "plot == '101'")
    promotion, notes = proposal(project, chosen_plants(project, "plot <= '102'", table, name), Series("Z"))
    assert {clone.labels["plot"] for clone in promotion.clones} == {"102"}
    assert notes[0].arguments["count"] == 3


def test_the_next_file_joins_by_number_despite_lost_zeros(project):
    numbers = promoted(project, BEST, Series(""))
    add_trial(project, clone_trial([int(number) for number in numbers], 2027), "t2.csv")
    dataset = present_dataset(project)
    assert dataset.phenotypes.families[numbers].tolist() == ["FAB"] * 6 + ["FAC"] * 6
    assert dataset.pedigree.loc["0012"].tolist() == ["A", "C"]
    assert "clones.respelled" in [note.id for note in dataset.notes if str(note)]
    assert set(numbers) <= set(facts(project).snapshot_of(2).plots.labels["line"])


def test_a_file_that_contradicts_the_register_gets_a_note(project):
    numbers = promoted(project, BEST)
    add_trial(project, clone_trial(numbers, 2027).assign(family="FAB"), "t2.csv")
    dataset = present_dataset(project)
    (note,) = [note for note in dataset.notes if note.id == "clones.other_family" and str(note)]
    assert list(note.arguments["numbers"]) == numbers[6:]
    assert numbers[6] not in dataset.pedigree.index


def test_families_and_clones_are_ranked_apart_and_only_affected_runs_go_stale(project):
    ranking = finished(project, FamiliesSpec(project.data().spec, ("yield",)))
    numbers = promoted(project, BEST)
    assert reasons(project, ranking) == []
    add_trial(project, clone_trial(numbers[:-1], 2027), "t2.csv")
    data = DataHistory(project).present().data
    again = run_families(FamiliesSpec(data, ("yield",)), project.files)
    pd.testing.assert_frame_equal(again.families, stored_result(project, ranking).families)

    ranking = finished(project, FamiliesSpec(data, ("yield",)))
    seasons = finished(project, SeasonsSpec(data, {"yield": Adjustment()}))
    assert set(stored_result(project, seasons).means["line"]) == set(numbers[:-1])
    promoted(project, "family == 'FDE'", Series("RB26-", 20))
    withdraw(project, numbers[-1:], "never planted")
    assert reasons(project, ranking) == reasons(project, seasons) == []
    withdraw(project, numbers[:1], "mixed up")
    assert (reasons(project, ranking), reasons(project, seasons)) == ([], ["stale.clones"])


def test_clones_meet_at_the_second_stage(project):
    add_trial(project, clone_trial(promoted(project, BEST), 2027), "t2.csv")
    run = finished(project, TrialsSpec(DataHistory(project).present().data, "yield"))
    shortlist = worked_out(project, starting_from(Column("", run.id, ""), library_of(project)))
    meeting = propose_meeting("m", "m", shortlist, present_dataset(project).phenotypes, facts(project))
    assert {decision.stage for decision in meeting.decisions} == {"T2"}


def test_the_funnel_counts_only_those_that_had_their_chance(project):
    numbers = promoted(project, BEST)
    add_trial(project, clone_trial(numbers[:10], 2027), "t2.csv")
    promoted(project, "family == 'FDE'", Series("RB27-"))
    add_trial(project, clone_trial(numbers[:4], 2028), "t3.csv")
    decisions = (Decision(numbers[0], "T3", "advance"), Decision(numbers[1], "T3", "drop"))
    DataHistory(project).state(Meeting("m", "m", ("T1", "T2", "T3", "T4"), decisions, 2028), project.data().spec)
    funnel = funnels(present_dataset(project), facts(project))["Clones"]
    overall = funnel.overall()
    assert overall["Reached"].tolist() == [90, 21, 10, 4, 1]
    assert overall["Went on (%)"].tolist()[1:] == [23.3, 83.3, 40, 50]
    assert overall["Waiting"].tolist() == [0, 9, 0, 2, 1]
    assert funnel.by_parent().set_index("Parent").loc["A", funnel.steps].tolist() == [36, 12, 10, 4, 1]
    assert pd.isna(funnel.by_family().set_index("Family").loc["FDE", "Tested (%)"])


def test_lines_go_on_by_being_tested_again():
    project = Workspace().create("p")
    trials = pd.concat([clone_trial(["a", "b", "c", "d"], 2020), clone_trial(["a", "e", "f"], 2021)])
    pedigree = pd.DataFrame({"line": list("abcdef"), "mother": list("PPPPQQ"), "father": list("PPRRRR")})
    project.confirm_data(data_spec(project.files, {"phenotypes": trials, "pedigree": pedigree}))
    parents = clone_tables(project)["Lines by parent"].set_index("Parent")
    assert parents.loc["P"].tolist() == [4, 1, 1, 25]
    assert parents.loc["R", "Year 2 (%)"] == 0
    assert pd.isna(parents.loc["Q", "Year 2 (%)"])


def test_combining_abilities_from_the_families_plots(project):
    finished(project, FamiliesSpec(project.data().spec, ("yield",)))
    promoted(project, BEST)
    parents = abilities_of(project, progeny_records(project)[0], project.files).parent_table().set_index("Parent")
    assert list(parents.index) == list(GCA.index)
    assert (parents["GCA"] - GCA).abs().max() < 1
    tables = clone_tables(project)
    assert {"Register of clones", "Clones by parent", "Combining ability of parents"} <= set(tables)
    assert max(map(len, tables)) <= 31


def test_a_shortlist_of_a_trials_plants_is_promoted_once():
    project = Workspace().create("p")
    plants = PLANTS.merge(PLOTS[["plot", "replicate", "yield"]])
    plants["yield"] += 10 * plants.pop("height")
    project.confirm_data(data_spec(project.files, {"phenotypes": plants}))
    run = finished(project, FamiliesSpec(project.data().spec, ("yield",)))
    shortlist = worked_out(project, starting_from(Column("", run.id, "", "full-sib"), library_of(project)))
    chosen = shortlisted_plants(Staleness(project, DataHistory(project).present()), shortlist)
    promotion, _ = proposal(project, chosen)
    promote(project, chosen, promotion)
    assert 0 < len(facts(project).clones) == shortlist.entries["selected"].sum()
    assert proposal(project, chosen, Series("Z"))[0].clones == ()
    assert len(proposal(project, chosen_plants(project, "plot != ''"), Series("Z"))[0].clones) == 90 - len(chosen.keys)


def test_half_the_gebv_stands_beside_the_gca_of_selected_clones(project):
    rng = np.random.default_rng(0)
    promoted(project, "plant != '10'")
    clones = facts(project).clones.values()
    genotypes = pd.DataFrame(2 * rng.integers(0, 2, (5, 40)), GCA.index).add_prefix("m")
    for clone in clones:
        genotypes.loc[clone.line] = (genotypes.loc[clone.mother] + genotypes.loc[clone.father]) // 2
    trial = clone_trial([clone.line for clone in clones], 2027)
    merits = {clone.line: GCA[clone.mother] + GCA[clone.father] + rng.normal() for clone in clones}
    trial["yield"] = 90 + trial["line"].map(merits) + rng.normal(0, 1, len(trial))
    add_trial(project, trial, "t2.csv")
    markers = data_spec(project.files, {"genotypes": genotypes.reset_index(names="line")}).genotypes
    project.confirm_data(replace(project.data().spec, genotypes=markers))
    data = DataHistory(project).present().data
    finished(project, SeasonsSpec(data, {"yield": Adjustment()}, uses_relatives=False))
    prediction = finished(project, PredictionSpec(data, ("yield",), (ModelChoice("gblup"),)))
    assert not stored_result(project, prediction).ranking["line"].isin(PLOTS["family"]).any()
    tables = clone_tables(project)
    parents = tables["Combining ability of parents"].set_index("Parent")
    assert (parents["GCA"] - GCA).abs().max() < 1
    assert (parents["Half the GEBV"] - GCA).abs().max() < 1
    assert tables["Notes on combining ability"]["Note"].str.contains("Only selected progeny").any()


def test_an_exported_project_keeps_its_register(project):
    promoted(project, BEST)
    archive = io.BytesIO()
    export_project(project, archive, genotypes=False)
    copy = import_project(project.workspace, source(archive.getvalue(), "p.zip"))
    assert facts(copy).clones == facts(project).clones
    corrected = chosen_plants(copy, "plot == '101'", PLANTS.replace("FAB", "FXY"))
    assert [clone.labels["plant"] for clone in proposal(copy, corrected, Series("Z"))[0].clones] == ["2"]
