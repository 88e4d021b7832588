"""The defaults, edits and tables that the Shortlists page takes from the feature."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from gs_core.domain.messages import Message
from gs_core.domain.traits import MORE
from gs_core.features import shortlists
from gs_core.features.shortlists import Column, Requirement, ShortlistResult, ShortlistSpec, editing
from gs_core.features.shortlists.spec import MAX_TRAITS
from gs_core.methods.selection.shortlist.rules import Goal, Limit, Override, Rules
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.refusals import refused
from tests.support import library_of, shortlist_spec, worked_out

YIELD = Column("yield", "run", "yield")


@pytest.fixture
def spec(project, tables):
    return shortlist_spec(project, tables, lower_is_better=("height",))


def test_a_requirement_replaces_the_one_of_the_same_name():
    first = Requirement("run", "m1", "counted allele")
    other = Requirement("run", "m2", "counted allele")
    second = Requirement("later run", "m1", "other allele", copies=2)
    spec = ShortlistSpec((YIELD,)).with_requirement(first).with_requirement(other).with_requirement(second)
    assert spec.required == (other, second)
    assert spec.without_requirement(other).required == (second,)


def test_labels_stay_unique_up_to_the_most_traits_and_the_last_column_stays():
    spec = ShortlistSpec(())
    while spec.has_room_for_a_trait:
        spec = spec.with_column(YIELD, Goal(1))
    assert spec.labels[:3] == ["yield", "yield (2)", "yield (3)"]
    assert len(set(spec.labels)) == MAX_TRAITS
    assert ShortlistSpec((YIELD,)).without_column("yield").labels == ["yield"]


@pytest.mark.parametrize(
    ("taken", "name"), [([], "Shortlist 1"), (["Parents"], "Shortlist 2"), (["Shortlist 2"], "Shortlist 3")]
)
def test_a_new_shortlist_gets_a_free_name(taken, name):
    assert shortlists.proposed_name(taken) == name


def test_only_runs_with_values_are_offered():
    offered = ["prediction", "scoring", "trials", "families", "selector"]
    kinds = [*offered, "markers", "crosses", "unknown"]
    assert [kind for kind in kinds if shortlists.offers_columns(kind)] == offered


def test_a_held_trait_keeps_its_direction_for_an_index_that_cannot_hold_it():
    rules = Rules({"height": Goal(2, lower_is_better=True)}, "restricted")
    held = editing.with_aim(rules, "height", "hold", MORE, 90)
    assert editing.aim_of(held, "height") == "hold"
    assert "hold" in editing.offered_aims(held)
    weighted_sum = replace(held, method="weights")
    assert editing.aim_of(weighted_sum, "height") == "less"
    assert editing.offered_aims(weighted_sum) == ["more", "less", "optimum"]
    assert editing.with_aim(held, "height", "more", MORE, 90).weights == {"height": 2}
    assert editing.with_weight(rules, "yield", 3).weights == {"height": -2, "yield": 3}


def test_newly_chosen_traits_and_families_change_nothing_until_they_are_set():
    rules = Rules(limits={"a": Limit(1), "b": Limit(2)}, per_family=4, by_family={"F1": 9})
    assert editing.with_limited_traits(rules, ["a", "c"]).active_limits == {"a": Limit(1)}
    excepted = editing.with_excepted_families(rules, ["F1", "F2"])
    assert excepted.by_family == {"F1": 9, "F2": 4}
    assert editing.with_family_places(excepted, "F2", 0).by_family == {"F1": 9, "F2": 0}


def test_the_quotas_of_a_ranking_leave_other_families_no_place():
    rules = editing.with_quotas(Rules(), pd.Series({"F1": 3, "F2": 0}))
    assert rules == Rules(family_mode="quota", per_family=0, by_family={"F1": 3})


def test_an_override_needs_a_reason_and_can_be_lifted():
    with refused("override.no_reason"):
        editing.with_overrides(Rules(), ["L1"], keep=True, reason=" \n", actor="me")
    rules = editing.with_overrides(Rules(), ["L1", "L2"], keep=False, reason=" it\n lodged ", actor="me")
    assert editing.without_overrides(rules, ["L1"]).overrides == {"L2": Override(False, "it lodged", "me")}


def test_a_choice_keeps_what_somebody_else_added_or_removed():
    merged = editing.merged_choice(shown=["a", "b", "c"], chosen=["b", "c", "mine"], stored=["a", "b", "theirs"])
    assert merged == ["b", "theirs", "mine"]


@pytest.mark.parametrize(
    ("chance", "message"),
    [
        (0.999, Message("card.nearly_certain")),
        (0.001, Message("card.nearly_impossible")),
        (0.42, Message("card.chance", chance=0.42)),
    ],
)
def test_a_chance_is_never_called_certain(chance, message):
    assert shortlists.chance_in_words(chance) == message


def test_an_added_trait_takes_its_runs_direction_and_a_weight_that_counts(project, spec):
    library = library_of(project)
    height = spec.columns[1]
    assert shortlists.goal_for_added(height, spec.rules, library) == Goal(1, True, follows_project=True)
    sd = worked_out(project, spec).entries.query("is_candidate")["value of height"].std()
    for method, weight in (("weights", 1 / sd), ("desired-gains", sd)):
        goal = shortlists.goal_for_added(height, Rules(method=method, per_unit=True), library)
        assert goal.weight == pytest.approx(weight, rel=0.01)
    assert shortlists.offered_environments(spec.columns[1], library) == []
    assert shortlists.plant_files_for(library.run(spec.columns[0].run), None) == ()


def test_a_result_is_read_back_as_it_was_written_with_both_sides_of_a_limit(project, spec):
    result = worked_out(project, spec, limits={"yield": Limit(least=45.0)})
    stored = result.encoded()
    assert json.loads(stored.summary_json)["bounds"] == {"yield": {"least": 45, "most": None, "of_checks": False}}
    assert ShortlistResult.decoded(stored).summary == result.summary


def test_searches_overrides_and_comparisons_name_the_right_entries(project, spec):
    before = worked_out(project, spec)
    best = before.selected_entries[0]
    after = worked_out(project, spec, overrides={best: Override(False, "lodged")})
    assert list(shortlists.forced_entries(after)["Line"]) == [best]
    assert list(shortlists.entries_named(after, best.lower())["Selected"]) == [False]
    changes = shortlists.compare_shortlists(before, after)
    assert (changes.n_entered, changes.n_left, changes.n_stayed) == (1, 1, 19)
    assert list(changes.moves["entry"]) == [after.selected_entries[-1], best]
    assert list(changes.changed_rules["rule"]) == [f"Decision on {best}"]


def test_a_card_repeats_the_intervals_of_the_run(project, spec):
    library = library_of(project)
    result = worked_out(project, spec)
    pool = shortlists.gather(spec, library)
    entry = result.selected_entries[5]
    card = shortlists.predictions_of(entry, result, pool).set_index("Trait").loc["yield"]
    ranking = library.run(spec.columns[0].run).result.ranking
    predicted = ranking.set_index(["trait", "line"]).loc["yield", entry]
    assert card["Value"] == pytest.approx(predicted["predicted"])
    assert card["to"] - card["95% from"] == pytest.approx(predicted["gebv_high"] - predicted["gebv_low"])
    n_candidates = result.summary.candidates
    assert card["Above this % of candidates"] == round(100 * (n_candidates - 6) / n_candidates)


def test_a_working_copy_is_shared_only_as_its_latest_version(project, spec):
    create_shortlist(project, "List", spec)
    (shortlist,) = shortlists_of(project)
    assert shortlist.current_version() is None
    assert shortlist.has_unsaved_changes()
    shortlist.save_version(worked_out(project, spec), " the\nfirst ")
    assert shortlist.current_version().note == "the first"
    shortlist.save_version(worked_out(project, spec, size=5), "")
    assert shortlist.current_version() is None
    assert not shortlist.has_unsaved_changes()
