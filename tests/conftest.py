import gc
import json
import os
import socket
from pathlib import Path

import pytest
from hypothesis import settings

from gs_core.methods.catalogue.entry import Entry
from gs_core.methods.validation import comparing, scoring
from gs_core.store.projects import Workspace
from tests.seasons import seasons, stored_seasons  # noqa: F401
from tests.support import ROOT, missing, quick, small_files

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


# What --quick leaves out: the browser, and the files that take ten seconds or more.
SLOW = {
    "browser": "*",
    "cli": "output reference seasons_command trial_defaults trial_reference",
    "features": "advancement cluster crosses crosses_hand_over default_fallback default_validation devices "
    "across_panels designs environments fetching_weather held_out imputation model_kinds scoring seasons shortlists "
    "workers",
    "ingest": "formats structure",
    "methods/association": "scans",
    "methods/genetics": "parentage",
    "methods/imputation": "imputer local_ld",
    "methods/models": "battery combined environment_networks",
    "methods/trials": "screening trials",
    "pages": "advancement_page connect_weather crosses_page every_page pages seasons_page shortlist_page trial_pages "
    "languages whole_project",
    "runtime": "jobs",
    "store": "transfer",
}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the browser and the slowest files")


def pytest_ignore_collect(collection_path, config):
    patterns = [f"tests/{folder}/test_{name}.py" for folder, names in SLOW.items() for name in names.split()]
    return (config.getoption("quick") and any(map(collection_path.match, patterns))) or None


def pytest_configure():
    # Two processes share two cores, where a library's idle threads would only spin. Workers and jobs inherit this.
    os.environ["OMP_NUM_THREADS"] = "1"


def pytest_collection_finish():
    """Spares each collection of garbage a walk through all that is imported."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("WINNOW_REFERENCE_DIR") or ROOT.parent / "shared")
    if not (folder / "reference" / "reference.json").exists():
        missing(f"no reference data in {folder}; set WINNOW_REFERENCE_DIR")
    return folder.resolve()


@pytest.fixture(scope="session")
def reference(shared):
    return json.loads((shared / "reference" / "reference.json").read_text())


@pytest.fixture(scope="session")
def wheat(shared):
    return shared / "data" / "wheat599"


@pytest.fixture(scope="session", autouse=True)
def no_weather_service():
    """No test can reach a real weather service: both have the address of a port that is held here, and shut."""
    with socket.socket() as shut, pytest.MonkeyPatch.context() as patch:
        shut.bind(("127.0.0.1", 0))
        for variable in ("WINNOW_POWER_URL", "WINNOW_OPEN_METEO_URL"):
            patch.setenv(variable, f"http://127.0.0.1:{shut.getsockname()[1]}")
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own workspace or cluster, or starts workers unasked."""
    monkeypatch.delenv("WINNOW_SCHEDULER", raising=False)
    monkeypatch.setenv("WINNOW_WORKERS", "1")
    monkeypatch.setenv("WINNOW_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def few_resamples(monkeypatch):
    """For tests that look at no interval."""
    for module in (scoring, comparing):
        monkeypatch.setattr(module, "RESAMPLES", 3)


@pytest.fixture
def tables():
    return {name: table.copy() for name, table in small_files().items()}


@pytest.fixture
def project():
    return Workspace().create("p")


@pytest.fixture
def mapped():
    """The same tables, with a genetic map."""
    return {name: table.copy() for name, table in small_files(mapped=True).items()}


@pytest.fixture
def quick_members(monkeypatch):
    """The members of ensembles, too, get quick settings."""
    build = Entry.build
    monkeypatch.setattr(
        Entry, "build", lambda own, given=None: build(own, quick(own.name).settings if given is None else given)
    )
