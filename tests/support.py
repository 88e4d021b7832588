"""Small simulated files, and short ways to run them."""

import os
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gs_core.cli import main
from gs_core.domain.context import Monitor
from gs_core.domain.plain import content_key, to_json
from gs_core.features.data.files import DataSpec, FilesInMemory, GenotypeFile, PhenotypeFile, SiteFile
from gs_core.features.data.input_kinds import SITE_READERS
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.features.registry import analyses, analysis_of
from gs_core.features.shortlists import starting_from
from gs_core.features.shortlists.gathering import gather
from gs_core.features.shortlists.run import make_shortlist
from gs_core.features.shortlists.spec import Column
from gs_core.ingest.source import Source
from gs_core.methods.catalogue import CATALOGUE
from gs_core.methods.catalogue.entry import FIXED_MARKERS
from gs_core.methods.simulation.demos import Demo, DemoTrait
from gs_core.methods.simulation.environments import SeriesDemo
from gs_core.methods.simulation.hybrids import HybridDemo
from gs_core.runtime.job_process import run_job
from gs_core.store.shortlists import stored_library

ROOT = Path(__file__).resolve().parents[1]
QUICK = {"members": 2, "units": 16, "max_epochs": 25, "learning_rate": 0.003}
QUICK |= {"trees": 40, "iterations": 120, "bags": 4}
QUICK_ACROSS = {"members": 2, "max_epochs": 6, "trees": 15}
# For tests of what a model is shown, in which it need not learn much.
HASTY = {"members": 1, "max_epochs": 3, "trees": 5, "iterations": 40, "bags": 2}


def missing(reason):
    """Skip a test for want of a tool or file, or fail it in CI."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason)
    pytest.skip(f"NOT RUN: {reason}")


@cache
def small_files(mapped=False):
    """Simulate six families with two traits in three trials. The tables are shared, so do not change them."""
    traits = (DemoTrait("yield", 50, 5, 0.6, 30), DemoTrait("height", 90, 4, 0.6, 10))
    population = {"n_parents": 5, "n_families": 6, "family_size": 24, "n_markers": 150, "n_chromosomes": 3}
    return Demo("", "", traits, ("A", "B", "C"), population, mapped).tables(seed=3)


@cache
def small_series():
    """Simulate trials over several sites and years, with weather. Some lines have no records."""
    population = {"n_parents": 5, "n_families": 5, "family_size": 16, "n_markers": 120, "n_chromosomes": 3}
    tables = SeriesDemo("", "", 4, 3, population=population).tables(seed=1)
    records = tables["phenotypes"]
    tables["phenotypes"] = records[~records["line"].str.endswith(("3", "7"))].assign(height=records["yield"] ** 2)
    tables["weather"] = tables["weather"].query("date > '2023'")
    return tables


@cache
def with_relatives():
    """The small files with a pedigree, in which each family has parents of its own, and a noisy table of omics."""
    tables = small_files()
    generator = np.random.default_rng(0)
    lines = tables["genotypes"].query("family != ''")
    pedigree = lines[["line"]].assign(mother=lines["family"] + "m", father=lines["family"] + "f")
    truth = tables["true_values"].set_index("line")["yield"]
    omics = pd.DataFrame(np.outer(truth / truth.std(), generator.normal(size=20)), truth.index).add_prefix("gene")
    return tables | {"pedigree": pedigree, "omics": (omics + generator.normal(0, 3, omics.shape)).reset_index()}


@cache
def small_hybrids():
    """Simulate a factorial of hybrids, with a pedigree of every cross."""
    tables = HybridDemo("", "", 14, 0.6, 150).tables()
    records = tables["phenotypes"]
    crosses = tables["true_values"]["line"]
    pedigree = crosses.str.split(" × ", expand=True).set_axis(["mother", "father"], axis=1).assign(line=crosses)
    return tables | {"phenotypes": records.assign(height=records["yield"] ** 2), "pedigree": pedigree}


def files_for(name):
    """Give the function that simulates files which meet a model's needs."""
    needs = set(CATALOGUE[name].needs)
    if "parents" in needs:
        return small_hybrids
    if "environments" in needs:
        return small_series
    return with_relatives if needs & {"pedigree", "omics"} else small_files


def series_tables():
    """Give a copy of the small series that a test may change."""
    return {name: table.copy() for name, table in small_series().items()}


def dosages_in(tables):
    """Give the simulated genotypes as lines × markers."""
    return tables["genotypes"].set_index("line").drop(columns="family", errors="ignore").astype(float)


def gebv_of(result):
    """Give a run's GEBVs by line."""
    return result.ranking.set_index("line")["gebv"].sort_index()


def records_from(values, trait="yield"):
    """Turn values by line into training records of one environment."""
    return pd.DataFrame(
        {"line": values.index, "environment": "", "trait": trait, "value": values, "weight": 1.0}
    ).rename_axis(None)


def source(content, name="file.csv"):
    """Turn a data frame, text or bytes into a file in memory."""
    if not isinstance(content, str | bytes):
        content = content.to_csv(index=False)
    return Source(name, content.encode() if isinstance(content, str) else content)


def quick(name, hasty=False):
    """Choose a model, with whichever of its settings make it fast."""
    settings = (QUICK_ACROSS if "environments" in CATALOGUE[name].needs else QUICK) | (HASTY if hasty else {})
    usual = CATALOGUE[name].complete({})
    faster = {key: min(value, usual[key]) for key, value in settings.items() if key in usual}
    if "learning_rate" in faster:
        faster["learning_rate"] = max(settings["learning_rate"], usual["learning_rate"])
    return ModelChoice(name, faster)


def data_spec(files, tables):
    """Add the tables to `files` as CSV, and give the spec that reads them."""
    stored = {
        kind: files.add(source(tables[kind], f"{kind}.csv"))
        for kind in ("genotypes", "phenotypes", *SITE_READERS)
        if kind in tables
    }
    genotypes = (GenotypeFile(stored["genotypes"]),) if "genotypes" in stored else ()
    phenotypes = (PhenotypeFile(stored["phenotypes"]),) if "phenotypes" in stored else ()
    sites = {kind: (SiteFile(stored[kind]),) for kind in SITE_READERS if kind in stored}
    return DataSpec(genotypes, phenotypes, **sites)


def with_fixed_markers(spec, tables):
    """Fix the two most variable markers, if a model needs fixed markers and none are named."""
    if spec.fixed_markers or not any(FIXED_MARKERS in CATALOGUE[choice.name].abilities for choice in spec.models):
        return spec
    return replace(spec, fixed_markers=tuple(dosages_in(tables).var().nlargest(2).index))


_READINGS = {}


class FilesReadOnce(FilesInMemory):
    """Shares readings between tests, since hundreds run on a few files that take longer to read than to fit."""

    def once(self, spec, read):
        key = content_key(spec)
        if key not in _READINGS:
            _READINGS[key] = read()
        return _READINGS[key]

    def site_table(self, kind, entry):
        return self.once((kind, entry), partial(super().site_table, kind, entry))


def analyse(tables, *models, traits=("yield",), monitor=None, workers=None, hasty=False, **choices):
    """Run a prediction on the tables, by GBLUP unless models are named. `choices` are fields of the spec."""
    files = FilesReadOnce()
    chosen = tuple(quick(name, hasty) for name in models or ["gblup"])
    spec = PredictionSpec(data_spec(files, tables), traits, chosen, **choices)
    spec = with_fixed_markers(spec, tables)
    return run_prediction(spec, files, monitor, workers)


class Recorder(Monitor):
    """A monitor that lists all that it is told."""

    def __init__(self):
        self.done = []
        self.stages = []
        self.losses = []
        self.kept = {}

    def progress(self, done, stage):
        self.done.append(round(done, 9))
        self.stages.append(str(stage))

    def loss(self, *epoch):
        self.losses.append(epoch)

    def keep(self, name, result):
        self.kept[name] = result


def assert_same_outcome(found, expected):
    """Assert that two runs agree to the last bit, apart from the time taken."""
    found_tables = found.encoded().all_tables
    expected_tables = expected.encoded().all_tables
    assert (found.summary, list(found_tables)) == (expected.summary, list(expected_tables))
    for name, table in expected_tables.items():
        pd.testing.assert_frame_equal(
            found_tables[name].drop(columns="seconds", errors="ignore"),
            table.drop(columns="seconds", errors="ignore"),
            check_exact=True,
            obj=name,
        )


def winnow(*arguments):
    """Run a command in this process, and give its exit status."""
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return ended.value.code


def eventually(condition, seconds=120):
    """Wait until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def finished(project, spec):
    """Run a spec as a job in this process, and give the finished job."""
    queue = project.workspace.queue
    job = queue.add(project.id, None, "local", analysis_of(spec).kind, spec.title, to_json(spec))
    run_job(queue, job)
    job = queue.get(job.id)
    assert job.state == "done", job.error
    return job


def run_queued(project):
    """Run the queued jobs in this process, as the worker would, and any that they queue in turn."""
    queue = project.workspace.queue
    while waiting := queue.in_state("queued"):
        run_job(queue, waiting[0])


def stored_result(project, run):
    """Read a finished job's result, as the type that its analysis declares."""
    return project.result(run, analyses()[run.kind].result)


def library_of(project):
    """Give what shortlists can read of a project."""
    return stored_library(project)


def shortlist_spec(project, tables, model="gblup", traits=("yield", "height"), **choices):
    """Make the tables the project's data, run a prediction on them, and start a shortlist from it."""
    data = data_spec(project.files, tables)
    project.confirm_data(data)
    run = finished(project, PredictionSpec(data, traits, (quick(model),), **choices))
    return starting_from(Column("", run.id, "", model), library_of(project))


def worked_out(project, spec, **rules):
    """Make the shortlist of a spec, with these rules changed."""
    library = library_of(project)
    spec = replace(spec, rules=replace(spec.rules, **rules))
    return make_shortlist(spec, gather(spec, library), library)
