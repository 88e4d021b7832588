"""Each kind of job, small and large, beside its estimate. `large` does the same for the largest."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from benchmarks import public_sets
from benchmarks.common import conclude
from benchmarks.programme import measured_job, scratch_project, seedlings
from gs_core.features.crosses.mating_spec import MatingSpec, mating_sources
from gs_core.features.crosses.result import CrossesResult
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.training_set_spec import TrainingSetSpec
from gs_core.features.data.files import DataSpec, PhenotypeFile, SiteFile
from gs_core.features.families import SelectorSpec
from gs_core.features.families.run import FamiliesSpec
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.features.trials.run import TrialsSpec
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.trials.corrections import Adjustment
from gs_core.store.projects import Project

TIME_FACTOR, MEMORY_FACTOR = 3, 2


def training(data: DataSpec, model: str, trait: str = "yield", validation: Validation | None = None) -> PredictionSpec:
    return PredictionSpec(data, (trait,), (ModelChoice(model),), validation=validation)


def jobs(project: Project) -> Iterator[tuple[str, Any]]:
    wheat, barley, soy = public_sets.wheat(), public_sets.mapped("barley"), public_sets.mapped("SoyNAM")
    plots, field = (
        DataSpec(phenotypes=(PhenotypeFile(public_sets.file(f"soynam/{name}.csv.gz")),))
        for name in ("phenotypes", "phenotypes_indiana_rowcol")
    )
    sites, weather = (
        (SiteFile(public_sets.file(f"barley_s2met/{name}")),) for name in ("environments.csv", "weather.csv.gz")
    )
    series = replace(barley, environments=sites, weather=weather)
    for data in (wheat, series, soy, plots, field):
        for file in data.files:
            project.files.add(public_sets.FILES.source(file))
    for model in ("combined", "gblup", "bayes-b", "xgboost"):
        yield f"wheat, {model}, five folds", training(wheat, model, "yield_E1", Validation())
    yield "wheat, mlp", training(wheat, "mlp", "yield_E1")
    yield "barley, reaction-norm, new years", training(series, "reaction-norm", validation=Validation("new-years"))
    yield "barley, dual-attention", training(series, "dual-attention")
    yield "barley, combined, replay", training(series, "combined", validation=Validation("replay"))
    yield "barley, rkhs, five folds", training(barley, "rkhs", validation=Validation())
    for model in ("combined", "gblup"):
        yield f"SoyNAM, {model}, five folds", training(soy, model, validation=Validation())
    yield "SoyNAM, combined on plots", training(replace(soy, phenotypes=plots.phenotypes), "combined")
    for model in ("multikernel", "bayes-b", "lasso"):
        yield f"SoyNAM, {model}", training(soy, model)
    yield "SoyNAM, trials", TrialsSpec(plots, "yield")
    yield "SoyNAM, trials with splines", TrialsSpec(field, "yield", Adjustment("splines"))
    yield "SoyNAM, families", FamiliesSpec(plots, ("yield",))
    for name, data, size in (("barley", barley, 20), ("SoyNAM", soy, 200)):
        yield f"{name}, markers", MarkersSpec(training(data, "gblup"))
        yield f"{name}, training set", TrainingSetSpec(data, size)
        yield f"{name}, crosses", CrossesSpec(training(data, "gblup"), {"yield": 1}, top=size)
        for run in project.runs("crosses")[:1]:
            crosses, coancestry = map(project.files.add, mating_sources(project.result(run, CrossesResult)))
            yield f"{name}, mating", MatingSpec(crosses, coancestry, lower_is_better=False)
    yield "500 plants, selector", SelectorSpec(seedlings(project, 500, 500)[0], CANE_TRAITS)


def main() -> None:
    """Words on the command line choose among the jobs."""
    os.environ.pop("WINNOW_SCHEDULER", None)
    ratios = {}
    with scratch_project() as project:
        for name, spec in jobs(project):
            if any(word in name for word in sys.argv[1:] or [""]):
                print(f"{name}: {(found := measured_job(project, spec))}", flush=True)
                ours, taken = found.estimated, found.taken
                ratios[name] = {"time": ours.seconds / taken.seconds, "memory": ours.gigabytes / taken.gigabytes}
    table = pd.DataFrame(ratios).T
    print(f"\nEstimated over measured\n{table.agg(['min', 'median', 'max']).round(2)}")
    limits = {"time": TIME_FACTOR, "memory": MEMORY_FACTOR}
    conclude({f"{what} within a factor of {by}": table[what].between(1 / by, by).all() for what, by in limits.items()})


if __name__ == "__main__":
    main()
