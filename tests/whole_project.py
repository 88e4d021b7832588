"""A small project that has been through every page."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

from gs_core.domain.plain import from_json, to_json
from gs_core.features.crosses.mating_spec import MatingSpec, mating_sources
from gs_core.features.crosses.result import CrossesResult
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.training_set_spec import TrainingSetSpec
from gs_core.features.data.files import DataSpec, GenotypeFile
from gs_core.features.designs import DesignResult, DesignSpec, Entry, Site
from gs_core.features.families import PlantFile, PlantFiles, SelectorSpec
from gs_core.features.families.run import FamiliesSpec
from gs_core.features.fetching import ARCHIVES, BrapiResult, brapi_sources, environments_of
from gs_core.features.fetching.weather_spec import Sowing, WeatherSpec
from gs_core.features.imputation import ImputationSpec, PanelSpec
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.parentage import ParentageSpec
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.features.scoring.run import ScoringSpec
from gs_core.features.seasons import SeasonsSpec
from gs_core.features.trials import Adjustment, TrialsSpec
from gs_core.methods.selection.crosses.mating import MatingRules
from gs_core.methods.selection.plants.network import NetworkSettings
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import simulate_plants
from gs_core.store.fetches import keep_fetched
from gs_core.store.field_books import save_book
from gs_core.store.shortlists import create_shortlist
from tests.fetching import spec_for
from tests.mock_brapi import TOKEN, Specification, trial_tables
from tests.mock_weather import MockPower
from tests.support import finished, shortlist_spec, small_files, source, worked_out


def with_genomic_runs(project, tables, **choices):
    """A prediction, its shortlist with a version, scores, crosses, a mating plan and a training set."""
    spec = shortlist_spec(project, tables, **choices)
    create_shortlist(project, "List", spec).save_version(worked_out(project, spec), "The first")
    (run,) = project.runs("prediction")
    trained, new = from_json(PredictionSpec, run.spec), project.files.add(source(tables["genotypes"][:9]))
    finished(project, ScoringSpec(project.fitted(run), DataSpec((GenotypeFile(new),)), True, origin=run.id))
    crosses = finished(project, CrossesSpec(trained, {"yield": 1}, top=5))
    sources = map(project.files.add, mating_sources(project.result(crosses, CrossesResult)))
    finished(project, MatingSpec(*sources, False, MatingRules(2), crosses.id))
    finished(project, TrainingSetSpec(trained.data, 3))
    return project


def with_fetched_trials(project):
    """A finished fetch from a BrAPI server, whose files are kept but are not among the data."""
    with Specification(trial_tables()) as mock:
        spec = spec_for(mock, studies=mock.study_ids[:1], variant_sets=())
        project.workspace.queue.grant_permit(project.id, to_json(spec), TOKEN)
        result = project.result(finished(project, spec), BrapiResult)
    keep_fetched(project, mock.base, mock.base, spec, brapi_sources(result), result.all_replies)


def with_fetched_weather(project):
    """A finished fetch of weather, which is on offer and not yet accepted."""
    names = environments_of(project.data().spec, project.files).index
    sowings = tuple(Sowing(name, "", 42 + at, -93, "2024-04-20", 60) for at, name in enumerate(names))
    with MockPower() as mock:
        spec = WeatherSpec("power", ARCHIVES["power"].address(mock.url), "2026-01-01", sowings)
        project.workspace.queue.grant_permit(project.id, to_json(spec), "")
        finished(project, spec)


def with_every_kind_of_run(project):
    with_fetched_trials(project)
    tables, generator = small_files(mapped=True), np.random.default_rng(0)
    first = tables["phenotypes"].assign(replicate=1)
    second = first.assign(replicate=2)
    second[["yield", "height"]] += generator.normal(0, 3, (len(second), 2)).round(2)
    with_genomic_runs(project, tables | {"phenotypes": pd.concat([first, second])}, validation=Validation(n_folds=3))
    data, families = project.data().spec, sorted(set(first["family"]) - {""})
    finished(project, TrialsSpec(data.records_only, "yield"))
    finished(project, SeasonsSpec(data, {"yield": Adjustment()}))
    finished(project, ParentageSpec(data))
    with_fetched_weather(project)
    finished(project, ImputationSpec(data))
    finished(project, PanelSpec(data, tuple(tables["genotypes"]["line"][:3]), 20))
    entries = tuple(Entry(line) for line in tables["genotypes"]["line"][:12])
    design = finished(
        project, DesignSpec(entries, (Site("North", 5, 6, "R1C1"), Site("South")), "sparse", plots=20, data=data)
    )
    save_book(project, project.result(design, DesignResult).book, design.id)
    project.save_draft("design", DesignSpec(entries, (Site("North", 5, 6),)))
    finished(project, FamiliesSpec(data.records_only, ("yield",)))
    finished(project, MarkersSpec(PredictionSpec(data, ("yield",), ()), permutations=0))
    records = simulate_plants(np.full(120, 0.4), generator).assign(family=families * 20, plant=range(120))
    project.save_draft("plants", PlantFiles((plants := PlantFile(project.files.add(source(records, "plants.csv"))),)))
    finished(project, SelectorSpec(plants, CANE_TRAITS, n_folds=2, network=NetworkSettings((3,), 10, 1)))
    return project


def stored_state(project):
    """Every row of the database, and every file but the cache, which is safe to delete."""
    with closing(sqlite3.connect(project.workspace.database.root / "workspace.sqlite")) as connection:
        rows = set(connection.iterdump())
    folder = project.files.folder
    paths = [path for path in folder.rglob("*") if path.is_file() and path.relative_to(folder).parts[0] != "cache"]
    return rows | {f"{path.relative_to(folder)} {path.stat().st_mtime_ns}" for path in paths}
