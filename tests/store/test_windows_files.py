"""Files that another program holds, and the workspaces of the Microsoft Store's Python. Windows is imitated."""

import os
import shutil
import stat
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gs_core import atomic
from gs_core.features.data import load_dataset
from gs_core.store.database import FILE_NAME
from gs_core.store.location import root_on_windows
from tests.refusals import refused
from tests.support import data_spec


@pytest.fixture
def scanner(monkeypatch):
    """On Windows, a program that holds each new file through `n_denials` tries to rename it."""
    state = SimpleNamespace(n_denials=3, waited=[])

    def denying(rename):
        def denied_at_first(*paths):
            if len(state.waited) < state.n_denials:
                raise PermissionError(13, "The file is being used by another process")
            return rename(*paths)

        return denied_at_first

    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(atomic, "time", SimpleNamespace(sleep=state.waited.append))
    monkeypatch.setattr(os, "replace", denying(os.replace))
    monkeypatch.setattr(Path, "rename", denying(Path.rename))
    return state


@pytest.mark.parametrize("replace", [False, True])
def test_a_held_file_is_moved_once_it_is_free(scanner, tmp_path, replace):
    with atomic.appearing(tmp_path / "file", replace=replace) as path:
        path.write_text("new")
    assert (tmp_path / "file").read_text() == "new" and len(scanner.waited) == 3


def test_a_file_that_stays_held_fails_after_ten_seconds_and_the_old_one_is_whole(scanner, tmp_path):
    scanner.n_denials = 100
    (tmp_path / "file").write_text("old")
    with pytest.raises(PermissionError), atomic.appearing(tmp_path / "file", replace=True) as path:
        path.write_text("new")
    assert sum(scanner.waited) == pytest.approx(10)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot flush a folder")
def test_the_new_folder_is_flushed_before_the_rename_and_its_parent_after(tmp_path, monkeypatch):
    flushed = []

    def fsync(descriptor):
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            flushed.append((status.st_ino, (tmp_path / "run").exists()))

    monkeypatch.setattr(os, "fsync", fsync)
    with atomic.appearing(tmp_path / "run") as folder:
        folder.mkdir()
        (folder / "table").write_text("values")
    assert flushed == [((tmp_path / "run").stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_a_project_whose_genotypes_are_open_is_not_half_erased(project, tables, monkeypatch):
    def in_use(folder, **options):
        raise PermissionError(13, "The file is being used by another process")

    load_dataset(data_spec(project.files, tables), project.files)
    project.delete()
    with monkeypatch.context() as patch, refused("project.files_in_use"):
        patch.setattr(atomic, "PAUSES", ())
        patch.setattr(shutil, "rmtree", in_use)
        project.erase()
    assert len(project.files.held()) == 2
    project.erase()
    assert not project.files.folder.exists()


def workspace_at(root, modified=1e9):
    root.mkdir(parents=True)
    (root / FILE_NAME).touch()
    os.utime(root / FILE_NAME, (modified, modified))
    return root


def test_a_new_workspace_stays_out_of_the_store_pythons_private_folder_and_other_pythons_find_it(tmp_path):
    usual = tmp_path / "AppData/Local/Winnow"
    assert root_on_windows(usual, tmp_path, is_store_python=False) == usual
    made = workspace_at(root_on_windows(usual, tmp_path, is_store_python=True))
    assert made == tmp_path / ".winnow/workspace"
    assert root_on_windows(usual, tmp_path, is_store_python=False) == made


@pytest.mark.parametrize("is_store_python", [False, True])
def test_every_python_finds_an_existing_workspace(tmp_path, is_store_python):
    usual = tmp_path / "AppData/Local/Winnow"
    private = "AppData/Local/Packages/PythonSoftwareFoundation.Python.{}_qbz5n2kfra8p0/LocalCache/Local/Winnow"
    last_used = workspace_at(tmp_path / private.format("3.11"), modified=1.1e9)
    workspace_at(tmp_path / private.format("3.12"))
    assert root_on_windows(usual, tmp_path, is_store_python=is_store_python) == last_used
    workspace_at(usual)
    assert root_on_windows(usual, tmp_path, is_store_python=is_store_python) == usual
