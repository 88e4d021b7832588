"""Without torch and xgboost, every other model works, and those that need them say so."""

import json
import os
import subprocess
import sys

import pytest

from gs_core.domain.errors import InputError
from gs_core.features.data import load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.features.prediction import Validation, catalogue_table, device_offer, model_offer, proposed_spec
from gs_core.methods.catalogue import BASELINES, CATALOGUE, MAIN_EFFECT
from gs_core.methods.devices import finding, libraries
from tests.support import ROOT, analyse, data_spec, small_series

# Runs in a new process, in which neither library has been loaded.
WITHOUT_THEM = """
import importlib, json, pkgutil
import gs_core.features, pages
from gs_core.domain.errors import InputError
from gs_core.methods.catalogue import BASELINES, CATALOGUE
from tests.support import analyse, small_files

for package in (gs_core.features, pages):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if module.ispkg or package is gs_core.features:
            importlib.import_module(module.name)
refusals = {}
for name, entry in (CATALOGUE | BASELINES).items():
    try:
        entry.build()
    except InputError as error:
        refusals[name] = str(error)
print(json.dumps([refusals, list(analyse(small_files(), "combined").ranking["gebv"])]))
"""


@pytest.fixture
def absent(monkeypatch):
    monkeypatch.setattr(libraries, "find_spec", lambda name: None)
    monkeypatch.setattr(libraries, "_troubles", {})


def test_libraries_that_fail_to_load_stop_only_their_own_models(tmp_path, tables):
    (tmp_path / "torch.py").write_text("raise OSError('[WinError 126] Error loading c10.dll')")
    (tmp_path / "xgboost.py").write_text("raise ValueError('\\nlibxgboost.dylib could not be loaded.\\nCauses')")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    ran = subprocess.run([sys.executable, "-c", WITHOUT_THEM], env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    refusals, values = json.loads(ran.stdout)
    assert set(refusals) == {name for name, entry in (CATALOGUE | BASELINES).items() if entry.library}
    assert "needs the library torch" in refusals["mlp"] and "c10.dll" in refusals["mlp"]
    assert "XGBoost needs the library xgboost" in refusals["xgboost"] and "dylib" in refusals["xgboost"]
    assert values == pytest.approx(list(analyse(tables, "combined").ranking["gebv"]))


def test_no_ensemble_has_a_member_that_a_computer_may_lack():
    assert [member.name for entry in CATALOGUE.values() for member in entry.members if member.library] == []


@pytest.mark.parametrize(
    ("platform", "library", "cure"),
    [("win32", "torch", r"Visual C\+\+"), ("darwin", "xgboost", "brew install libomp"), ("linux", "torch", "setup")],
)
def test_the_cure_suits_the_platform(monkeypatch, platform, library, cure):
    def fail(name):
        raise OSError("no such library")

    monkeypatch.setattr(libraries, "import_module", fail)
    monkeypatch.setattr(libraries, "_troubles", {})
    monkeypatch.setattr(libraries, "sys", type("System", (), {"platform": platform}))
    assert not libraries.is_known_to_lack(library)
    with pytest.raises(InputError, match=cure):
        libraries.require(library, "A model")
    assert libraries.is_known_to_lack(library)


def test_a_run_is_refused_before_any_model_is_fitted(absent, tables, monkeypatch):
    monkeypatch.setattr(type(CATALOGUE["gblup"]), "build", None)
    with pytest.raises(InputError, match=r"needs the library torch. It is not installed.*run.py setup"):
        analyse(tables, "gblup", "mlp")


def test_nothing_that_needs_torch_is_proposed(absent, monkeypatch):
    files = FilesInMemory()
    data = data_spec(files, small_series())
    dataset = load_dataset(data, files)
    assert [choice.name for choice in proposed_spec(data, dataset).models] == ["combined"]
    models = model_offer(dataset, ["yield"])
    assert {entry.library for group in (models.recommended, *models.others.values()) for entry in group} == {None}
    assert "run.py setup" in catalogue_table(models, "xgboost")["description"].iloc[0]
    monkeypatch.setattr(finding, "has_nvidia_driver", lambda: True)
    offer = device_offer()
    assert list(offer.names) == ["auto", "cpu"] and "needs the library torch" in str(offer.advice)


def test_a_validation_by_environment_goes_without_its_baseline_and_says_so(absent, few_resamples):
    result = analyse(small_series(), "gblup", validation=Validation("new-environments", n_folds=2))
    assert set(result.metrics["model"]) == {"gblup"}
    notes = " ".join(map(str, result.notes))
    assert f"{BASELINES[MAIN_EFFECT].title} needs the library torch" in notes and "weather is not used" in notes
