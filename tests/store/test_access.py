import io

import pytest

from gs_core.domain.errors import InputError
from gs_core.features.data.files import DataSpec
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.store import projects
from gs_core.store.access import EDITOR, OWNER, ROLES, VIEWER, person
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist, finished_run, shortlists_of
from gs_core.store.transfer import export_project
from tests.refusals import refused
from tests.support import shortlist_spec, source, stored_result, worked_out

FIRST, SECOND = "first@example.org", "second@example.org"


@pytest.fixture
def owned():
    return Workspace(actor=FIRST).create("p")


def seen_by(actor, project):
    return Workspace(actor=actor).find(project.id)


@pytest.mark.parametrize("role", [None, *ROLES])
def test_each_call_needs_its_role_even_from_a_page_opened_earlier(owned, tables, role, monkeypatch):
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)
    create_shortlist(owned, "s", spec := shortlist_spec(owned, tables))
    owned.access.share({SECOND: EDITOR})
    project = seen_by(SECOND, owned)
    (shortlist,), (run,), data = shortlists_of(project), project.jobs(), project.data().spec
    result = worked_out(project, spec)
    owned.access.share({SECOND: role})
    calls = {
        VIEWER: [
            project.jobs,
            project.data,
            shortlist.versions,
            lambda: stored_result(project, run),
            lambda: project.draft("data", DataSpec),
            lambda: project.files.source(data.files[0]),
            lambda: shortlists_of(project),
            lambda: finished_run(project, run.id),
        ],
        EDITOR: [
            lambda: project.files.add(source("a,b")),
            lambda: project.confirm_data(data),
            lambda: project.launch(PredictionSpec(data, (), ())),
            lambda: project.fitted(run),
            lambda: project.cancel(run),
            lambda: project.retry(run),
            lambda: project.remove(run),
            lambda: export_project(project, io.BytesIO(), genotypes=True),
            lambda: create_shortlist(project, "t", spec),
            lambda: shortlist.edit(lambda own: own),
            lambda: shortlist.rename("u"),
            lambda: shortlist.save_version(result, ""),
            shortlist.delete,
        ],
        OWNER: [lambda: project.rename("q"), lambda: project.access.share({}), project.delete, project.restore],
    }
    for needed, own_calls in calls.items():
        for call in own_calls:
            if role and ROLES.index(role) >= ROLES.index(needed):
                call()
            else:
                with pytest.raises(InputError, match="owner"):
                    call()
    assert bool(seen_by(SECOND, owned)) == bool(role)


def test_a_viewers_drafts_are_not_kept_and_forms_are_personal(owned):
    owned.save_draft("data", 1)
    owned.save_draft("train", 1)
    owned.access.share({SECOND: VIEWER})
    (other := seen_by(SECOND, owned)).save_draft("data", 2)
    assert other.draft("data", int) == 1
    owned.access.share({SECOND: EDITOR})
    for name in ("data", "train"):
        other.save_draft(name, 2)
    assert (owned.draft("data", int), owned.draft("train", int), other.draft("train", int)) == (2, 1, 2)


def test_a_project_always_has_one_owner(owned):
    with refused("access.owner_needed"):
        owned.access.share({SECOND: VIEWER, FIRST: None})
    assert owned.access.people() == {FIRST: OWNER}
    owned.access.share({f" {SECOND.upper()} ": OWNER})
    assert owned.access.people() == {SECOND: OWNER, FIRST: EDITOR}


def test_a_project_made_without_sign_in_is_hidden_until_handed_over(project):
    assert not seen_by(FIRST, project)
    project.access.share({FIRST: OWNER})
    assert seen_by(FIRST, project).access.people() == {FIRST: OWNER}
    with refused("access.no_address"):
        person("local")


def test_a_deleted_project_is_restored_by_its_owner_under_a_free_name(owned):
    owned.access.share({SECOND: EDITOR})
    owned.delete()
    owned.workspace.create("p")
    assert not seen_by(SECOND, owned) and not Workspace(actor=SECOND).projects(deleted=True)
    owned.workspace.projects(deleted=True)[0].restore()
    assert seen_by(SECOND, owned).name == "p 2"
