"""What holds on every page: help from the glossary, templates that read, and who may come in."""

import ast
import errno
import shutil
from dataclasses import replace

import pytest
import streamlit as st

from gs_core.features.common import budget
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec, GenotypeFile, PhenotypeFile, SiteFile
from gs_core.features.data.input_kinds import KINDS, SITE_READERS
from gs_core.features.families import PlantFile
from gs_core.ingest.genotypes.annotation import read_genes, read_terms
from gs_core.ingest.phenotypes.folds import read_folds
from gs_core.ingest.relatives.aliases import read_aliases
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.tables.table import TableOptions
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.validation.classifying import CLASS_METRICS
from gs_core.methods.validation.metrics import METRICS
from gs_core.store.access import VIEWER
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist, shortlists_of
from pages.common import visitor
from pages.common.glossary import GLOSSARY
from pages.common.routes import ASSETS, PAGES, ROUTES
from pages.data.uploads import draft_of
from pages.home.standing import standing
from tests.pages.driver import every_tab, labelled, visit
from tests.support import data_spec, shortlist_spec, worked_out
from tests.whole_project import with_every_kind_of_run


def test_all_help_is_in_the_glossary():
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in PAGES.rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    helps = [given.value for call in calls for given in call.keywords if given.arg == "help"]
    assert [ast.unparse(own) for own in helps if isinstance(own, ast.Constant | ast.JoinedStr)] == []
    terms = [call.args[0] for call in calls if ast.unparse(call.func) == "explain"]
    named = {term.value for term in terms if isinstance(term, ast.Constant)}
    assert len(named) > 100 and {*named, *METRICS.values(), *CLASS_METRICS.values()} <= GLOSSARY.keys()


def test_a_viewer_sees_every_tab_with_its_figures_explained_and_changes_nothing(project, monkeypatch):
    with_every_kind_of_run(project).access.share({"viewer@example.org": VIEWER})
    monkeypatch.setattr(visitor, "actor", lambda: "viewer@example.org")
    stored = (database := project.workspace.database.root / "workspace.sqlite").read_bytes()
    for route in ROUTES:
        for page in every_tab(route):
            assert not page.error, (route, page.error[0].value)
            assert [own.label for own in page.metric if not own.help] == []
    assert database.read_bytes() == stored


def template(kind):
    return Source.from_path(next((ASSETS / "templates").glob(f"{kind}.*")))


def test_the_templates_read_and_fit_together(project):
    files = {kind: project.files.add(template(kind)) for kind in (*KINDS, "plant_records")}
    sites = {kind: (SiteFile(files[kind]),) for kind in SITE_READERS}
    spec = DataSpec((GenotypeFile(files["genotypes"]),), (PhenotypeFile(files["phenotypes"]),), **sites)
    dataset = load_dataset(spec, project.files)
    assert (dataset.line_counts["both"], list(dataset.phenotypes.traits)) == (6, ["yield", "height"])
    assert len(dataset.environments.with_weather) == 2 and len(dataset.marker_map) == 4
    assert PlantFile(files["plant_records"]).read(project.files).decisions.count() == 2
    assert len(read_terms(template("GO_terms"), read_genes(template("genes")))) == 2
    assert (
        len(read_aliases(template("aliases"), SiteOptions())) == read_folds(template("folds"), TableOptions()).nunique()
    )


def test_home_leads_on_step_by_step(project, tables):
    routes = [standing(project).route]
    project.confirm_data(data_spec(project.files, tables))
    routes.append(standing(project).route)
    spec = shortlist_spec(project, tables)
    routes.append(standing(project).route)
    create_shortlist(project, "s", spec).save_version(worked_out(project, spec), "")
    assert [*routes, standing(project).route] == ["data", "train", "results", "shortlists"]
    assert all(standing(project).steps.values())
    project.delete()
    assert labelled(labelled(visit("home").button, "Restore").click().run().button, "Next: Open the shortlist")


@pytest.mark.parametrize("options", [{"server.address": "0.0.0.0"}, {"server.allowedHosts": ["winnow.example.org"]}])
def test_a_server_that_others_can_reach_shows_nothing_until_it_is_trusted(project, options, monkeypatch):
    usual = st.get_option
    monkeypatch.setattr(st, "get_option", lambda name: options.get(name) or usual(name))
    page = visit("data")
    assert "no sign-in" in page.error[0].value and not page.selectbox and not page.file_uploader
    monkeypatch.setenv("WINNOW_TRUSTED_NETWORK", "1")
    page = visit("data")
    assert page.file_uploader and not page.text_input


def test_a_job_too_large_for_the_machine_is_refused_before_launch(project, tables, monkeypatch):
    project.confirm_data(data_spec(project.files, tables))
    assert any("GB of memory" in own.value for own in visit("train").caption)
    monkeypatch.setattr(budget, "usable_gigabytes", lambda: 0.1)
    page = visit("train")
    assert "GB of memory" in page.error[0].value and "Start training" not in [own.label for own in page.button]


def test_an_upload_to_a_full_disk_says_so_and_leaves_nothing(project, tables, monkeypatch):
    def fill(content, copy, _):
        copy.write(content.read(100))
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", fill)
    page = visit("data").file_uploader[1].upload("p.csv", tables["phenotypes"].to_csv().encode(), "text/csv").run()
    assert "make room" in page.error[0].value
    assert not Workspace().projects()[0].files.held()


def test_two_people_who_edit_one_shortlist_lose_no_change(project, tables):
    create_shortlist(project, "s", shortlist_spec(project, tables))
    first, second = visit("shortlists"), visit("shortlists")
    first.slider[0].set_value(3.0)
    labelled(first.multiselect, "Limit these").select("yield").run()
    second.slider[1].set_value(2.0)
    labelled(second.multiselect, "Limit these").select("height").run()
    rules = shortlists_of(project)[0].spec.rules
    assert [rules.goals[trait].weight for trait in ("yield", "height")] == [3, 2] and set(rules.limits) == {
        "yield",
        "height",
    }


def test_a_decision_is_kept_though_somebody_else_has_just_made_one(project, tables):
    create_shortlist(project, "s", shortlist_spec(project, tables))
    pages = {line: visit("shortlists") for line in ("F01-001", "F02-002")}
    for line, page in pages.items():
        labelled(labelled(page.multiselect, "Who").select(line).run().text_input, "Reason").set_value("lodged")
    for page in pages.values():
        labelled(page.button, "Force out").click().run()
    assert list(shortlists_of(project)[0].spec.rules.overrides) == list(pages)


def test_a_page_that_is_redrawn_takes_up_anothers_settings(project, tables):
    project.confirm_data(data_spec(project.files, tables))
    page = visit("data")
    changed = replace(draft_of(project), markers=MarkerRules(0.2))
    project.save_draft("data", changed)
    assert "changed elsewhere" in page.run().toast[0].value
    assert not page.run().toast and draft_of(project) == changed


def test_projects_of_one_name_stay_apart(monkeypatch):
    own, shared = (Workspace(actor=actor).create("Oats") for actor in ("a@example.org", "b@example.org"))
    shared.access.share({"a@example.org": VIEWER})
    monkeypatch.setattr(visitor, "actor", lambda: "a@example.org")
    for project in (own, shared):
        page = visit("data", project=project.id).run()
        assert page.session_state["project"] == project.id
    assert page.sidebar.selectbox[0].options == ["Oats (2)", "Oats"]
