import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.errors import InputError
from gs_core.features.data.files import DataSpec, FileRef
from gs_core.ingest.archives import zipped
from gs_core.ingest.source import Source
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist, shortlists_of
from gs_core.store.transfer import MANIFEST, export_project, import_project
from tests.refusals import refused, said
from tests.support import shortlist_spec, stored_result, worked_out


@pytest.fixture
def full(project, tables):
    spec = shortlist_spec(project, tables)
    create_shortlist(project, "List", spec).save_version(worked_out(project, spec), "first")
    project.save_draft("data", project.data().spec)
    project.fitted(project.runs("prediction")[0])
    return project


def exported(project, genotypes=True):
    export_project(project, content := io.BytesIO(), genotypes=genotypes)
    return content.getvalue()


def members(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def tables_of(project):
    (shortlist,), (run,) = shortlists_of(project), project.runs("prediction")
    results = stored_result(project, run), shortlist.versions()[0].result(), worked_out(project, shortlist.spec)
    return [table for result in results for _, table in sorted(result.encoded().all_tables.items())]


@pytest.mark.parametrize(("elsewhere", "genotypes"), [(True, True), (False, True), (True, False)])
def test_an_imported_project_gives_identical_tables(full, tmp_path, elsewhere, genotypes):
    workspace = Workspace(tmp_path / "other") if elsewhere else full.workspace
    copy = import_project(workspace, Source("p.zip", exported(full, genotypes)))
    assert copy.id != full.id and copy.name == ("p" if elsewhere else "p 2")
    assert copy.data().spec == copy.draft("data", DataSpec) == full.data().spec
    for ours, theirs in zip(tables_of(copy), tables_of(full), strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    (shortlist,) = shortlists_of(copy)
    assert worked_out(copy, shortlist.spec).summary.rules == shortlist.versions()[0].result().summary.rules
    if genotypes:
        assert copy.fitted(copy.runs("prediction")[0]) == full.fitted(full.runs("prediction")[0])


def test_no_call_travels_without_the_genotypes(full):
    names = members(exported(full, genotypes=False))
    assert [name for name in names if "uploads" in name] == [f"uploads/{full.data().spec.phenotypes[0].file.sha256}"]
    assert not any("model" in name for name in names)


def test_covariances_found_without_the_genotypes_give_way_when_those_are_back(project, tables):
    both = shortlist_spec(project, tables)
    create_shortlist(project, "List", both.without_column("height"))
    copy = import_project(project.workspace, Source("p.zip", exported(project, genotypes=False)))
    (shortlist,) = shortlists_of(copy)
    height = shortlist.spec.columns[0].of_trait("height")
    shortlist.edit(lambda spec: spec.with_column(height, both.rules.goal("height")))
    spec = shortlists_of(copy)[0].spec
    assert said(worked_out(copy, spec).summary.methods, "covariances.by_repeats")
    copy.files.add(project.files.source(project.data().spec.genotypes[0].file))
    assert said(worked_out(copy, spec).summary.methods, "covariances.by_reml")


def test_a_job_under_way_arrives_cancelled_and_without_its_process(full):
    queue, run = full.workspace.queue, full.runs("prediction")[0]
    queue.claim(queue.add(full.id, None, "local", run.kind, "again", run.spec))
    job = import_project(full.workspace, Source("p.zip", exported(full))).jobs()[0]
    assert (job.state, job.pid) == ("cancelled", None)


@pytest.mark.parametrize("name", ["../outside.txt", "uploads/../../outside.txt", "runs/x/evil.py", "C:/outside.txt"])
def test_an_import_writes_only_a_projects_own_files(full, tmp_path, name):
    parts, workspace = members(exported(full)) | {name: b"x"}, Workspace(tmp_path / "a" / "b")
    manifest = json.loads(parts[MANIFEST])
    listing = json.dumps(manifest | {"files": [*manifest["files"], name]}).encode()
    with refused("import.foreign_part"):
        import_project(workspace, zipped("p.zip", parts | {MANIFEST: listing}))
    import_project(workspace, zipped("p.zip", parts))
    assert not [*tmp_path.rglob("outside.txt"), *tmp_path.rglob("*.py")]


def test_a_spec_cannot_name_a_file_outside_the_uploads(full):
    with refused("workspace.upload_missing"):
        full.files.source(FileRef("x", "../../../workspace.sqlite"))


def test_a_damaged_or_newer_file_is_refused_and_leaves_nothing(full, tmp_path):
    content, workspace = exported(full), Workspace(tmp_path / "other")
    parts, generator = members(content), np.random.default_rng(0)
    manifest = json.loads(parts[MANIFEST])
    changes = [{"jobs": [manifest["jobs"][0] | own]} for own in ({"kind": "x"}, {"created": "x"}, {"dataset": "x"})]
    spoilt = [
        parts | {MANIFEST: json.dumps(manifest | own).encode()} for own in (*changes, {"format": 99}, {"files": []})
    ]
    spoilt += [parts | {name: own[:-9]} for name, own in parts.items() if "model/" not in name and "jobs" not in name]
    cut = [Source("p.zip", content[:at]) for at in generator.integers(0, len(content), 5)]
    for source in (*cut, *(zipped("p.zip", own) for own in spoilt)):
        with pytest.raises(InputError, match=r"p\.zip"):
            import_project(workspace, source)
    assert not workspace.projects() and not list(tmp_path.glob("other/projects/*"))


def test_two_people_who_edit_one_shortlist_keep_both_changes(full):
    first, second = shortlists_of(full)[0], shortlists_of(full)[0]
    first.edit(lambda spec: replace(spec, rules=replace(spec.rules, size=7)))
    second.edit(lambda spec: spec.without_column("height"))
    now = shortlists_of(full)[0]
    assert (now.spec.rules.size, len(now.spec.columns), now.versions()[0].spec) == (7, 1, first.spec)
