"""How near the estimates come is for `benchmarks/estimates.py`. These are about what they answer to."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from gs_core.features.common import budget
from gs_core.features.common.budget import Cost, check_fits
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.crosses.mating_spec import MatingSpec
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.training_set_spec import TrainingSetSpec
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec, FilesInMemory
from gs_core.features.designs import DesignSpec, Entry
from gs_core.features.families import PlantFile, SelectorSpec
from gs_core.features.families.run import FamiliesSpec
from gs_core.features.fetching import BrapiSpec, Server
from gs_core.features.fetching.weather_spec import Sowing, WeatherSpec
from gs_core.features.imputation import ImputationSpec, PanelSpec
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.parentage import ParentageSpec
from gs_core.features.prediction import workload
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.features.prediction.tasks import tasks_of
from gs_core.features.prediction.workload import workload_of
from gs_core.features.registry import analyses, analysis_of
from gs_core.features.scoring.run import ScoringSpec
from gs_core.features.seasons import SeasonsSpec
from gs_core.features.trials import Adjustment
from gs_core.features.trials.run import TrialsSpec
from gs_core.methods.catalogue import CATALOGUE, ENTRIES
from gs_core.methods.simulation.cane import simulate_plants
from tests.refusals import refused
from tests.support import analyse, data_spec, finished, series_tables, source, winnow


def test_every_kind_of_job_has_an_estimate(project, mapped):
    files = project.files
    training = PredictionSpec(data := data_spec(files, mapped), ("yield",), (ModelChoice("gblup"),))
    plants = files.add(source(simulate_plants(np.zeros(50), np.random.default_rng(0))))
    scoring = ScoringSpec(project.fitted(finished(project, training)), DataSpec(data.genotypes))
    specs = [
        *(training, scoring, TrialsSpec(data, "yield"), FamiliesSpec(data, ("yield",)), MarkersSpec(training)),
        *(CrossesSpec(training, {"yield": 1}), MatingSpec(plants, plants, False), TrainingSetSpec(data)),
        BrapiSpec(Server("https://breedbase.example/brapi/v2"), ("1", "2")),
        WeatherSpec("power", "http://127.0.0.1", "2026-01-01", (Sowing("A", "", 42, -93, "2025-04-01"),)),
        SelectorSpec(PlantFile(plants), ("vigour",)),
        SeasonsSpec(data, {"yield": Adjustment()}),
        DesignSpec(tuple(map(Entry, mapped["genotypes"]["line"])), data=data),
        *(ParentageSpec(data), ImputationSpec(data), PanelSpec(data, tuple(mapped["genotypes"]["line"][:3]))),
    ]
    assert {analysis_of(spec).kind for spec in specs} == set(analyses()) - {"device_check"}
    for spec in specs:
        cost = analysis_of(spec).cost(spec, files)
        assert 1 < cost.seconds < 60 and 0.1 < cost.gigabytes < 1
    assert cost_of(replace(scoring, refit=training), files).seconds > analysis_of(scoring).cost(scoring, files).seconds
    with refused("scoring.model_damaged"):
        cost_of(replace(scoring, fitted=plants), files)


@cache
def series():
    data = data_spec(files := FilesInMemory(), series_tables())
    return data, files, load_dataset(data, files)


def cost_of(spec, files):
    return analysis_of(spec).cost(spec, files)


@pytest.mark.parametrize(
    ("model", "validation"),
    [
        ("mlp", None),
        ("mlp", Validation(n_folds=4, repeats=3)),
        ("reaction-norm", Validation("gaps")),
        ("reaction-norm", Validation("new-both", 2)),
        ("dual-attention", Validation("forward")),
    ],
)
def test_the_estimate_counts_the_work_that_the_plan_lays_out(model, validation):
    data, files, dataset = series()
    spec = PredictionSpec(data, ("yield", "height"), (ModelChoice(model),), validation=validation, use_design=False)
    tasks = [task for task in tasks_of(make_plan(spec, dataset, files)) if task.key[0] != "family-mean"]
    demand = workload_of(spec, dataset, files).demand
    assert (demand.n_tasks, demand.seconds) == (len(tasks), pytest.approx(sum(own.seconds for own in tasks), rel=0.15))


def test_a_cluster_spares_this_machine_the_memory_of_the_fits():
    data, files, dataset = series()
    workload = workload_of(PredictionSpec(data, ("yield",), (ModelChoice("gblup"),)), dataset, files)
    cost = replace(workload, demand=replace(workload.demand, gigabytes=100)).cost
    assert cost(Workers(scheduler="tcp://127.0.0.1:1")).gigabytes < 1 < 100 < cost(Workers(8)).gigabytes < 101


def test_every_model_says_what_its_memory_grows_with():
    assert [entry.name for entry in ENTRIES if entry.gigabytes(10_000, 20_000, 100_000) < 0.05] == []
    held = partial(CATALOGUE["gblup"].gigabytes, n_markers=3000)
    assert held(100_000) < 1 < 50 < CATALOGUE["rkhs"].gigabytes(100_000, 3000)


def test_what_cannot_fit_is_refused_with_advice(tables, tmp_path, monkeypatch, capsys):
    check_fits(Cost(1e9, 0.1))
    with refused("memory.too_little", needed=1e6):
        check_fits(Cost(1, 1e6))
    (tmp_path / "memory.max").write_text("110000000\n")
    monkeypatch.setattr(budget, "CONTAINER_LIMIT", tmp_path / "memory.max")
    command = ["predict", "--trait", "yield", "--out", tmp_path / "out"]
    for kind in ("genotypes", "phenotypes"):
        tables[kind].to_csv(tmp_path / f"{kind}.csv", index=False)
        command += [f"--{kind}", tmp_path / f"{kind}.csv"]
    assert winnow(*command) == 2
    assert "can give 0.1 GB" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_gblup_is_no_baseline_where_both_lines_and_markers_are_too_many_for_it(tables, monkeypatch):
    monkeypatch.setattr(workload, "MOST_EXACT_LINES", 100)
    result = analyse(tables, "combined", validation=Validation(n_folds=2))
    assert set(result.tables["metrics"]["model"]) == {"combined", "family-mean"}
    assert result.summary.verdicts
