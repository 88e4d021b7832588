"""Over a project with every kind of run: looking changes nothing, and nothing stale passes for current."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

from gs_core.features.data import PhenotypeFile, TraitDirection
from gs_core.features.families import PlantFile, PlantFiles
from gs_core.features.registry import analyses
from gs_core.store.field_books import saved_books
from gs_core.store.history import DataHistory
from gs_core.store.meetings import open_meetings
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import shortlists_of
from gs_core.store.staleness import Staleness, spec_of
from gs_core.store.updating import latest_update
from pages.common.routes import RESULT_PAGES, ROUTES
from pages.common.staleness import UPDATE
from tests.pages.driver import every_tab, labelled, visit
from tests.support import run_queued, source
from tests.whole_project import stored_state


@pytest.fixture
def project(stored_workspace, home):
    shutil.copytree(stored_workspace, home)
    return Workspace().projects()[0]


def address_of(run):
    route, parameter = RESULT_PAGES[run.kind]
    return route, {parameter: run.id}


def is_marked(page):
    return any("Out of date" in warning.value for warning in page.warning)


def stale_runs(project):
    staleness = Staleness(project, DataHistory(project).present())
    return [run for run in project.jobs() if staleness.reasons(run)]


def correct_the_files(project):
    """Change one yield in the phenotypes, and drop one plant from the file of plants."""
    data = project.data().spec
    plots = pd.read_csv(project.files.source(data.phenotypes[0].file).open())
    plots.loc[plots["family"] == "F02", "yield"] += 15
    project.confirm_data(replace(data, phenotypes=(PhenotypeFile(project.files.add(source(plots, "phenotypes.csv"))),)))
    plants = pd.read_csv(project.files.source(project.draft("plants", PlantFiles).files[0].file).open())
    project.save_draft("plants", PlantFiles((PlantFile(project.files.add(source(plants[1:], "plants.csv"))),)))


def test_drawing_every_page_and_tab_for_every_run_leaves_the_store_unchanged(project):
    (shortlist,) = shortlists_of(project)
    addresses = [address_of(run) for run in project.jobs()]
    addresses += [(route, {}) for route in ROUTES if route not in dict(addresses)]
    addresses.append(("shortlists", {"shortlist": shortlist.id, "version": "1"}))
    before = stored_state(project)
    drawn = set()
    for route, query in addresses:
        for page in every_tab(route, **query):
            assert not page.error and not is_marked(page), (route, query)
            assert stored_state(project) ^ before == set(), (route, query)
            drawn.add(route)
    assert drawn == set(ROUTES)


def test_after_a_change_of_the_data_every_result_is_marked_and_one_click_updates_them_all(project):
    # A fetch records what a server said, and a design may be in the ground, so neither is ever out of date.
    lasting = {"design", *(kind for kind, analysis in analyses().items() if analysis.needs_permit)}
    old_runs = [run for run in project.jobs() if run.kind not in lasting]
    correct_the_files(project)
    assert {run.kind for run in stale_runs(project)} == set(RESULT_PAGES) - {"device_check", *lasting}
    for route, query in map(address_of, old_runs):
        assert is_marked(visit(route, **query)), route
    assert "out of date" in " ".join(text.value for text in visit("home").markdown)
    page = visit("shortlists")
    assert is_marked(page)

    labelled(page.button, UPDATE).click().run()
    run_queued(project)
    new_runs = [run for run in project.jobs() if run not in old_runs and run.kind not in lasting]
    assert sorted(run.kind for run in new_runs) == sorted(run.kind for run in old_runs)
    assert {run.state for run in new_runs} == {"done"} and stale_runs(project) == old_runs
    successors = latest_update(project).successors
    for run in old_runs:
        successor = project.job(successors[run.id])
        assert getattr(spec_of(successor), "origin", None) == successors.get(getattr(spec_of(run), "origin", None))
        route, query = address_of(successor)
        page = visit(route, **query)
        assert not is_marked(page) and not page.error, route
    (shortlist,) = shortlists_of(project)
    assert {column.run for column in shortlist.spec.columns} <= set(successors.values())
    assert not is_marked(visit("shortlists"))

    page = visit("jobs")
    for run in new_runs:
        page.session_state[f"moved {run.id}"] = True
    moves = [table.value for table in page.run().dataframe if "rank_before" in table.value]
    n_unranked = sum("ranks nothing" in caption.value for caption in page.caption)
    assert not page.exception and len(moves) >= len(new_runs) - n_unranked
    (families,) = [table.set_index("entry") for table in moves if "F02" in set(table["entry"])]
    assert families.at["F02", "rank"] == 1 < families.at["F02", "rank_before"]


def test_home_links_to_the_very_book_list_and_meeting_that_wait(project):
    def linked():
        return {link.proto.label: link.proto.query_string for link in visit("home").get("page_link")}

    (book,) = saved_books(project)
    (shortlist,) = shortlists_of(project)
    assert linked()["Go to the books"] == f"step=books&book={book.key}"
    assert linked()["Go to the list"] == f"shortlist={shortlist.id}"
    labelled(visit("shortlists").button, "Hold a meeting").click().run()
    (meeting,) = open_meetings(project, DataHistory(project).facts())
    assert linked()["Go to the meeting"] == f"meeting={meeting}"


def test_a_new_direction_marks_what_ranks_on_that_trait_and_nothing_else(project):
    DataHistory(project).state(TraitDirection("height", "less"), project.data().spec)
    assert {run.kind for run in stale_runs(project)} == {"prediction", "scoring"}
