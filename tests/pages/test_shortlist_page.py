import pytest

from gs_core.domain.plain import from_json
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import LineStatus, NamedChecks, TraitDirection
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.selection.shortlist.rules import METHODS
from gs_core.store.shortlists import create_shortlist, shortlists_of
from pages.common import options
from tests.pages.driver import labelled, visit
from tests.seasons import new_list, state
from tests.support import finished, shortlist_spec, worked_out

TABS = ["List", "Plot", "Card", "Accuracy", "Compare", "Next season", "Share"]


def listed(page):
    assert not page.exception and not page.error
    return next(table.value for table in page.dataframe if "Why" in table.value)


def test_a_shortlist_follows_its_weights_and_outlasts_the_visit(project, tables):
    shortlist_spec(project, tables)
    page = visit("shortlists")
    labelled(page.button, "Start shortlist").click().run()
    first = listed(page)
    assert len(first) == 20 and first["yield"].is_monotonic_decreasing
    labelled(page.slider, "Weight of ` height").set_value(5.0).run()
    labelled(page.selectbox, "Aim for ` height").select("Less").run()
    assert listed(page)["height"].mean() < first["height"].mean() - 1
    for method in METHODS:
        assert len(listed(labelled(page.selectbox, "Index").set_value(method).run())) == 20
    assert listed(visit("shortlists")).equals(listed(page))


def test_forcing_a_line_needs_a_reason(project, tables):
    create_shortlist(project, "List", shortlist_spec(project, tables))
    page = visit("shortlists")
    best = listed(page)["Line"].iloc[0]
    labelled(page.multiselect, "Who").select(best).run()
    assert "Give a reason" in labelled(page.button, "Force out").click().run().error[0].value
    labelled(page.text_input, "Reason").set_value("lodged")
    assert best not in set(listed(labelled(page.button, "Force out").click().run())["Line"])
    assert shortlists_of(project)[0].spec.rules.overrides[best].reason == "lodged"


@pytest.mark.parametrize("version", ["", "1"])
def test_every_tab_opens(project, tables, version):
    shortlist = create_shortlist(project, "List", spec := shortlist_spec(project, tables))
    for size in (5, 8):
        shortlist.save_version(worked_out(project, spec, size=size), "")
    page = visit("shortlists", shortlist=shortlist.id, version=version)
    assert len(listed(page)) == (5 if version else 20)
    for tab in TABS:
        page.session_state["shortlist tab"] = tab
        assert not page.run().exception and not page.error
        if tab == "Compare":
            assert ("**3** left" if version else "**12** entered") in " ".join(own.value for own in page.markdown)


def test_a_stale_link_shows_no_other_list(project, tables):
    create_shortlist(project, "List", shortlist_spec(project, tables))
    page = visit("shortlists", shortlist="gone")
    assert "not in the project" in page.error[0].value and not page.dataframe


def test_a_shortlist_hands_its_lines_and_weights_to_the_crosses(project, tables):
    create_shortlist(project, "List", shortlist_spec(project, tables, lower_is_better=("yield",)))
    page = visit("shortlists")
    lines = list(listed(page)["Line"])
    labelled(page.button, "Plan crosses").click().run()
    page = visit("crosses")
    assert labelled(page.multiselect, "Parents by name").value == lines
    assert list(page.dataframe[0].value["target"]) == ["Less is better."]


def test_parents_from_a_shortlist_hide_the_crosses_of_earlier_parents(project, tables):
    shortlist_spec(project, tables)
    finished(project, CrossesSpec(from_json(PredictionSpec, project.jobs()[0].spec), {"yield": 1}, top=3))
    assert visit("crosses").dataframe and not visit("crosses", after="1").dataframe


def test_an_old_version_replaces_unsaved_changes_only_when_told_to(project, tables):
    shortlist = create_shortlist(project, "List", spec := shortlist_spec(project, tables))
    shortlist.save_version(worked_out(project, spec, size=5), "")
    page = visit("shortlists", shortlist=shortlist.id, version="1")
    assert labelled(page.button, "Make this").disabled
    labelled(page.checkbox, "Drop the working").check().run()
    labelled(page.button, "Make this").click().run()
    assert shortlists_of(project)[0].spec.rules.size == 5


def test_among_many_names_a_search_finds_any_and_the_card_stays_with_its_line(project, tables, monkeypatch):
    monkeypatch.setattr(options, "MOST_OPTIONS", 10)
    create_shortlist(project, "s", shortlist_spec(project, tables))
    page = visit("shortlists")

    def card():
        page.session_state["shortlist tab"] = "Card"
        return labelled(page.run().selectbox, "Line")

    def search(text):
        labelled(labelled(page.tabs, "Card").text_input, "Search all").set_value(text)
        return card()

    best = card().value
    assert (len(card().options), search("no such name").options) == (10, [best])
    search("f06-024").select("F06-024")
    assert card().value == search("").value == "F06-024"
    page.slider[0].set_value(0.1)
    assert card().value == "F06-024"


def test_a_list_of_parents_shows_breeding_values_on_every_tab_and_hands_its_trait_to_the_crosses(project, tables):
    shortlist_spec(project, tables, "combined")
    page = visit("shortlists")
    labelled(page.radio, "Select for").set_value(True).run()
    labelled(page.button, "Start shortlist").click().run()
    rows = listed(page)
    assert rows["yield (breeding value)"].is_monotonic_decreasing and rows["Chance"].between(0, 1).all()
    labelled(page.radio, "Select for").set_value(False).run()
    assert "yield" in listed(labelled(page.button, "Add trait").click().run())
    for tab in TABS:
        page.session_state["shortlist tab"] = tab
        assert not page.run().exception and not page.error
        if tab == "Card":
            assert any({"Genetic value", "Breeding value"} <= set(table.value) for table in page.dataframe)
    labelled(visit("shortlists").button, "Plan crosses").click().run()
    assert {column.trait for column in project.draft("crosses", CrossesSpec).columns} == {"yield"}


def on_tab(page, tab):
    page.session_state["shortlist tab"] = tab
    assert not page.run().exception
    return page


def test_the_page_follows_the_facts_and_the_choice_of_candidates(seasons):
    create_shortlist(seasons, "List", new_list(seasons))
    page = visit("shortlists")
    first = listed(page)
    assert set(first["Status"]) <= {"current", "new"} and labelled(page.button, "No checks are named")
    state(seasons, NamedChecks((first["Line"].iloc[5],)))
    state(seasons, TraitDirection("yield", "less"))
    rows = listed(page.run())
    assert (rows["Line"].iloc[0], rows["Why"].iloc[0], len(rows)) == (first["Line"].iloc[5], "a check", 21)
    assert rows["yield"][1:].is_monotonic_increasing and labelled(page.selectbox, "Aim for ` yield").value == "Less"

    labelled(page.selectbox, "Aim for ` yield").select("Optimum").run()
    labelled(page.number_input, "Optimum of ` yield").set_value(52.0).run()
    assert (listed(page)["yield"][1:] - 52).abs().is_monotonic_increasing
    assert listed(labelled(page.button, "Follow the project").click().run()).equals(rows)
    labelled(page.selectbox, "Choose among").select("All lines").run()
    assert "no longer grown" in set(listed(page)["Status"])
    assert any("on this list are no longer grown" in warning.value for warning in page.warning)


@pytest.mark.parametrize("change", ["rules", "facts"])
def test_a_list_that_another_tab_has_changed_is_not_saved_unseen(seasons, change):
    shortlist = create_shortlist(seasons, "List", new_list(seasons))
    page = on_tab(visit("shortlists"), "Share")
    if change == "rules":
        labelled(visit("shortlists").number_input, "Places").set_value(5).run()
    else:
        state(seasons, TraitDirection("yield", "less"))
    labelled(page.text_input, "Note").set_value("mine")
    labelled(page.button, "Save as version 1").click()
    assert "another tab" in on_tab(page, "Share").error[0].value and shortlist.versions() == []
    labelled(page.button, "Save as version 1").click()
    assert not on_tab(page, "Share").error
    (version,) = shortlist.versions()
    assert version.note == "mine"
    assert version.result().selected_entries == shortlists_of(seasons)[0].result().selected_entries


def test_compare_passes_over_a_twin_and_a_new_fact_needs_a_new_version(seasons):
    shortlist = create_shortlist(seasons, "List", spec := new_list(seasons))
    shortlist.save_version(worked_out(seasons, spec, size=5), "")
    shortlist.save_version(shortlist.result(), "")
    page = on_tab(visit("shortlists"), "Compare")
    assert "Version 1" in labelled(page.selectbox, "From this version").value
    assert not [button for button in on_tab(page, "Share").button if button.label.startswith("Save as")]
    state(seasons, LineStatus(shortlist.result().selected_entries[:1], "dropped"))
    assert labelled(on_tab(page, "Share").button, "Save as version 3")


def test_looking_at_a_list_without_kept_covariances_stores_none(seasons):
    create_shortlist(seasons, "List", new_list(seasons))
    kept = shortlists_of(seasons)[0].result().gains
    assert seasons.workspace.database.change("DELETE FROM drafts WHERE name LIKE 'covariances %'")
    page = visit("shortlists")
    for tab in TABS:
        assert not on_tab(page, tab).error
    assert seasons.workspace.database.rows("SELECT name FROM drafts") == []
    assert shortlists_of(seasons)[0].result().gains.equals(kept)
