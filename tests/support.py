"""Small simulated files, and short ways to run them."""

import os
import time
from functools import cache
from pathlib import Path

import pytest

from gs_core.analyses.files import SITE_READERS, DataSpec, FilesInMemory, GenotypeFile, PhenotypeFile, SiteFile
from gs_core.analyses.prediction.run import run_prediction
from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec
from gs_core.catalogue import CATALOGUE
from gs_core.cli import main
from gs_core.readers.source import Source
from gs_core.simulation.demos import Demo, DemoTrait
from gs_core.simulation.environments import SeriesDemo

ROOT = Path(__file__).resolve().parents[1]
QUICK = {"members": 2, "units": 16, "max_epochs": 25, "learning_rate": 0.003}
QUICK_ACROSS = {"members": 2, "max_epochs": 6, "trees": 15}


def missing(reason):
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason)
    pytest.skip(f"NOT RUN: {reason}")


@cache
def small_files():
    traits = (DemoTrait("yield", 50, 5, 0.6, 30), DemoTrait("height", 90, 4, 0.6, 10))
    population = {"n_parents": 5, "n_families": 6, "family_size": 24, "n_markers": 150, "n_chromosomes": 3}
    return Demo("", "", traits, ("A", "B", "C"), population).tables(seed=3)


@cache
def small_series():
    population = {"n_parents": 5, "n_families": 5, "family_size": 16, "n_markers": 120, "n_chromosomes": 3}
    tables = SeriesDemo("", "", 4, 3, population=population).tables(seed=1)
    records = tables["phenotypes"]
    tables["phenotypes"] = records[~records["line"].str.endswith(("3", "7"))].assign(height=records["yield"] ** 2)
    tables["weather"] = tables["weather"].query("date > '2023'")
    return tables


def series_tables():
    return {name: table.copy() for name, table in small_series().items()}


def dosages_in(tables):
    return tables["genotypes"].set_index("line").drop(columns="family").astype(float)


def gebv_of(outcome):
    return outcome.tables["ranking"].set_index("line")["gebv"].sort_index()


def source(content, name="file.csv"):
    if not isinstance(content, str | bytes):
        content = content.to_csv(index=False)
    return Source(name, content.encode() if isinstance(content, str) else content)


def quick(name):
    """A model with whichever of its settings make it fast."""
    settings = QUICK_ACROSS if "environments" in CATALOGUE[name].needs else QUICK
    return ModelChoice(name, {key: value for key, value in settings.items() if key in CATALOGUE[name].complete({})})


def data_spec(files, tables):
    genotypes, phenotypes = (
        [files.add(source(tables[kind], f"{kind}.csv"))] if kind in tables else []
        for kind in ("genotypes", "phenotypes")
    )
    sites = {
        kind: (SiteFile(files.add(source(tables[kind], f"{kind}.csv"))),) for kind in SITE_READERS if kind in tables
    }
    return DataSpec(tuple(map(GenotypeFile, genotypes)), tuple(map(PhenotypeFile, phenotypes)), **sites)


def analyse(tables, *models, traits=("yield",), **choices):
    files = FilesInMemory()
    spec = PredictionSpec(data_spec(files, tables), traits, tuple(map(quick, models or ["gblup"])), **choices)
    return run_prediction(spec, files)


def winnow(*arguments):
    """The exit status of the command."""
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return ended.value.code


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
