"""A shortlist of plants follows its file and its field list through an update."""

from dataclasses import replace

from gs_core.features.data import Exclusions
from gs_core.features.families import PlantFiles
from gs_core.store.history import DataHistory
from gs_core.store.shortlists import shortlists_of
from gs_core.store.updating import start_update
from tests.pages.driver import labelled, visit
from tests.pages.test_shortlist_of_plants import PLANTS, on_field_list, shortlist
from tests.support import run_queued, source

__all__ = ["shortlist"]


def correct_plants_and_plots(project, shortlist, without):
    """Replace the file of plants by one that lacks a plant, and make the ranking of families stale."""
    corrected = project.files.add(source(PLANTS[PLANTS["plant"] != without], "plants.csv"))
    project.save_draft("plants", PlantFiles((replace(shortlist.spec.columns[0].plants, file=corrected),)))
    history = DataHistory(project)
    history.state(Exclusions("yield", (history.snapshot(1).ids.index[0],)), project.data().spec)


def selected_after_update(project):
    start_update(project)
    run_queued(project)
    return set(shortlists_of(project)[0].result().selected_entries)


def test_an_update_takes_the_present_file_of_plants(project, shortlist):
    best = shortlist.result().selected_entries[0]
    correct_plants_and_plots(project, shortlist, best)
    selected = selected_after_update(project)
    assert best not in selected and len(selected) == shortlist.spec.rules.size
    assert (shortlists_of(project)[0].spec.columns[0].plants,) == project.draft("plants", PlantFiles).files


def test_an_update_takes_the_field_list_that_its_new_runs_give(project, shortlist):
    labelled(visit("shortlists").button, "Take the field list").click().run()
    before = shortlists_of(project)[0].result().selected_entries
    correct_plants_and_plots(project, shortlist, before[0])
    assert selected_after_update(project) == set(on_field_list().index) != set(before)
    assert not any("Out of date" in warning.value for warning in visit("shortlists").warning)
    assert shortlists_of(project)[0].latest_version().result().selected_entries == before
