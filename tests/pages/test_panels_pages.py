"""The Data page and the scoring of new lines, with genotypes on several panels."""

from dataclasses import replace

from gs_core.features.imputation import is_kept
from gs_core.store.projects import Workspace
from tests.features.test_across_panels import data_of, made, spec_of, tables_of, with_new_candidates
from tests.pages.driver import labelled, visit
from tests.support import finished, run_queued


def test_the_data_page_counts_the_dense_markers_and_imputes_nothing(home):
    project = Workspace().create("p")
    data = data_of(project.files, tables_of(made()), "dense", "sparse")
    project.save_draft("data", data)
    page = visit("data", project=project.id)
    assert int(labelled(page.metric, "Markers kept").value) > 250 and not is_kept(data, project.files)
    labelled(page.selectbox, "Fill missing calls with").set_value("mean").run()
    assert int(labelled(page.metric, "Markers kept").value) < 50


def test_panels_that_share_no_marker_can_be_confirmed(home):
    project = Workspace().create("p")
    tables = tables_of(made(dense_sibs=30))
    tables["dense"] = tables["dense"].drop(columns=tables["sparse"].columns[1:])
    tables["joined"] = tables["dense"].merge(tables["sparse"], how="outer")
    project.save_draft("data", data_of(project.files, tables, "joined"))
    page = visit("data", project=project.id)
    assert not page.exception and not labelled(page.button, "Confirm and go on").disabled


def test_candidates_are_imputed_with_the_projects_pedigree(home):
    project = Workspace().create("p")
    tables = with_new_candidates(made(dense_sibs=40, step=4))
    data = data_of(project.files, tables, "dense")
    project.confirm_data(replace(data, pedigree=()))
    run = finished(project, spec_of(project.data().spec))
    project.confirm_data(data)
    project.save_draft("candidates", data_of(project.files, tables, "sparse", beside=()))
    page = visit("results", project=project.id, run=run.id, tab="Score new lines")
    labelled(page.button, "Score candidates").click().run()
    run_queued(project)
    page = visit("results", project=project.id, run=run.id, tab="Score new lines")
    assert data.pedigree[0].file.sha256 in project.jobs()[0].spec
    assert any("60 lines imputed" in caption.value for caption in page.caption)
