from dataclasses import replace

import numpy as np

from gs_core.domain.plain import from_json, to_json
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec, FileRef, FilesInMemory, PhenotypeFile
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.tables.filters import parse_filters
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.store.projects import Workspace
from tests.refusals import refused
from tests.support import data_spec
from tests.whole_project import with_genomic_runs


def test_create_rename_and_delete(tables):
    project = Workspace().create("  Wheat ../2027 ")
    data_spec(project.files, tables)
    with refused("name.taken", name="Wheat ../2027"):
        Workspace().create("Wheat ../2027")
    project.rename("Barley")
    assert [found.name for found in Workspace().projects()] == ["Barley"]
    project.delete()
    assert Workspace().projects() == []
    assert len(list((project.files.folder / "uploads").iterdir())) == 2


def test_confirming_adds_a_version_only_when_something_changed(tables):
    project = Workspace().create("p")
    first = data_spec(project.files, tables)
    second = replace(first, markers=MarkerRules(min_maf=0))
    for spec in (first, first, second):
        project.confirm_data(spec)
    assert [(version.number, version.spec) for version in project.data_versions()] == [(1, first), (2, second)]


def test_stored_genotypes_are_mapped_and_equal_a_fresh_reading(tables):
    stored, fresh = (load_dataset(data_spec(f, tables), f) for f in (Workspace().create("p").files, FilesInMemory()))
    assert isinstance(stored.genotypes.dosages, np.memmap)
    assert stored.genotypes.to_frame().equals(fresh.genotypes.to_frame())
    assert stored.phenotypes.lines.equals(fresh.phenotypes.lines)


def test_a_spec_survives_json():
    options = PhenotypeOptions(roles={"é": "line"}, filters=parse_filters(["a>=1"]), checks=())
    data = DataSpec(phenotypes=(PhenotypeFile(FileRef("p", "0"), options),))
    models, validation = (ModelChoice("rkhs", {"bandwidth": 1.5}),), Validation(folds=FileRef("f", "1"))
    spec = PredictionSpec(data, ("t",), models, train_families=("",), validation=validation)
    assert from_json(PredictionSpec, to_json(spec)) == spec


def test_a_newer_workspace_is_refused():
    Workspace().database.change("PRAGMA user_version = 99")
    with refused("workspace.newer"):
        Workspace()


def test_erasing_a_deleted_project_frees_its_disk_space_and_leaves_the_others(project, mapped, home):
    other = Workspace().create("other")
    other.confirm_data(data_spec(other.files, mapped))
    with_genomic_runs(project, mapped)
    with refused("project.not_deleted"):
        project.erase()
    project.delete()
    project.erase()
    assert [path.name for path in (home / "projects").iterdir()] == [other.id]
    assert (Workspace().projects(deleted=True), len(other.data_versions())) == ([], 1)
