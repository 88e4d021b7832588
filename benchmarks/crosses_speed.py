"""The time of 19,900 crosses from their files, of mating plans among them, and of a training set."""

import numpy as np
import pandas as pd

from benchmarks.common import conclude, measured
from benchmarks.crosses_truth import Case, Simulation
from gs_core.domain.context import Context
from gs_core.features.crosses import TrainingSetSpec, run_training_set
from gs_core.features.crosses.run import run_crosses
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data.files import FilesInMemory
from gs_core.methods.selection.crosses.mating import MatingRules, plan_matings
from gs_core.methods.simulation.population import simulate_population
from tests.support import data_spec

CASES = {"doubled haploids": Case("dh"), "RILs": Case("ril"), "clonal F1": Case("clonal", 0, phased=True)}

if __name__ == "__main__":
    marks, files, generator = {}, FilesInMemory(), np.random.default_rng(1)
    for name, case in CASES.items():
        training = Simulation(case, generator, n_markers=5000, n_lines=500).training(files)
        with measured() as cost:
            crosses = run_crosses(CrossesSpec(training, {"yield": 1}, top=200, progeny=case.progeny), files)
        n_given = crosses.crosses["sd"].count()
        print(f"{name}: {n_given:,} crosses in {cost.seconds:.1f} s, {cost.gigabytes:.2f} GB", flush=True)
        marks[f"{name}: 19,900 crosses in under 10 s"] = cost.seconds < 10 and n_given == 19_900

    training = Simulation(Case("dh"), generator, n_markers=5000, n_lines=500).training(files)
    for n_parents, n_crosses in ((20, 10), (50, 20), (200, 40)):
        predicted = run_crosses(CrossesSpec(training, {"yield": 1}, top=n_parents), files)
        coancestry = predicted.coancestry.set_axis(predicted.coancestry.columns)
        with measured() as cost:
            plan = plan_matings(predicted.crosses, coancestry, MatingRules(n_crosses), 1, Context())
        gap, proved = plan.figures.bound / plan.figures.gain - 1, plan.frontier["proved"]
        print(
            f"{n_crosses} crosses among {n_parents} parents: {cost.seconds:.1f} s, within {gap:.2%} of the best; "
            f"{proved.sum()} of {len(proved)} points proved",
            flush=True,
        )

    population = simulate_population(generator, n_families=40, family_size=125, n_markers=2000)
    records = pd.DataFrame({"line": population.lines.index, "yield": generator.normal(size=len(population.lines))})
    data = data_spec(files, {"genotypes": population.genotypes.to_frame().reset_index(), "phenotypes": records})
    with measured() as cost:
        chosen = run_training_set(TrainingSetSpec(data, 200), files).lines.iloc[-1]
    print(
        f"200 of {len(records):,} lines: {cost.seconds:.1f} s, {cost.gigabytes:.2f} GB; CDmean {chosen['cdmean']:.3f}, "
        f"random sets {chosen['random_low']:.3f} to {chosen['random_high']:.3f}"
    )
    conclude(marks)
