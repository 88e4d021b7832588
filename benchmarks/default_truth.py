"""The default model against simulated truth: how often its intervals hold, and its accuracy over weak links.

Name `coverage` or `links` to run only that part.
"""

import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.domain.context import Context
from gs_core.domain.genotypes import Genotypes
from gs_core.methods.catalogue import CATALOGUE, DEFAULT
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.simulation.genome import Genome, cross, doubled_haploids, founders
from gs_core.methods.simulation.population import simulate_population

# Markers, families, lines in a family, whether the genes are among the markers, and populations to simulate.
# Three lines in four are tested.
PANELS = {
    "genes on the panel": (1200, 16, 40, True, 12),
    "100 markers": (100, 16, 40, False, 12),
    "20 lines a marker": (100, 30, 90, False, 6),
    "20 lines a marker, 4,500 tested": (225, 40, 150, False, 6),
    "45 tested lines": (400, 6, 9, False, 100),
}
# Errors are largest at a heritability near a half, as here, so any misjudged one narrows a small trial's intervals.
LEAST_COVERED, LEAST_FOR_FEW_LINES = 0.93, 0.91
N_GENES, LINK_SEEDS = 100, 12
RIVALS = ("gblup", "reaction-norm")
Simulated = tuple[pd.DataFrame, Inputs, pd.Series]


def trial(truth: pd.Series, name: str, error_sd: float, generator: np.random.Generator) -> pd.DataFrame:
    values = 50 + generator.normal(0, 2) + truth.to_numpy() + generator.normal(0, error_sd, len(truth))
    return pd.DataFrame({"line": truth.index, "environment": name, "trait": "yield", "value": values, "weight": 1.0})


def predicted(name: str, records: pd.DataFrame, inputs: Inputs, lines: pd.Index) -> tuple[Model, pd.DataFrame]:
    model = CATALOGUE[name].build()
    model.fit(records, inputs, Context(0, "cpu"))
    return model, model.predict(pd.DataFrame({"line": lines, "environment": "", "trait": "yield"}, lines), inputs)


def coverage(panel: str, n_trials: int, seed: int) -> pd.Series:
    """The share of tested lines, and of their untested siblings, whose interval holds their true value."""
    n_markers, n_families, family_size, genes_on_panel, _ = PANELS[panel]
    generator = np.random.default_rng([seed, n_trials, n_markers])
    population = simulate_population(generator, n_families=n_families, family_size=family_size, n_markers=n_markers)
    truth = population.trait(N_GENES, generator)
    if genes_on_panel:
        genes = population.genotypes.dosages[:, generator.choice(n_markers, N_GENES, replace=False)]
        truth[:] = genes @ generator.normal(size=N_GENES)
        truth /= truth.std()
    is_tested = generator.random(len(truth)) < 0.75
    error_sds = [1.0] if n_trials == 1 else np.linspace(1, 2, n_trials)
    records = pd.concat(trial(truth[is_tested], f"T{at}", sd, generator) for at, sd in enumerate(error_sds))
    inputs = Inputs(population.genotypes, families=population.lines["family"])
    model, found = predicted(DEFAULT, records, inputs, truth.index)
    errors = found["predicted"] - model.report.mean - (truth - truth[is_tested].mean())
    covered = errors.abs() <= NORMAL_REACH * np.sqrt(found["error_variance"])
    return pd.Series({"tested": covered[is_tested].mean(), "candidates": covered[~is_tested].mean()})


def rising_merit(generator: np.random.Generator, n_checks: int) -> Simulated:
    """Five years of 100 new lines, bred from the best of the year before. The years share only the checks."""
    genome = Genome.random(10, 1000, 150, generator)
    parents = founders(genome, 20, 2, generator)
    parents[:, 1] = parents[:, 0]
    effects = np.zeros(1000)
    effects[generator.choice(1000, N_GENES, replace=False)] = generator.normal(size=N_GENES)
    effects /= (parents.sum(axis=1) @ effects).std()
    cohorts = [parents[:2]]
    for _ in range(5):
        pairs = [parents[generator.choice(len(parents), 2, replace=False)] for _ in range(10)]
        hybrids = [cross(mother, father, 1, genome, generator)[0] for mother, father in pairs]
        cohort = np.concatenate([doubled_haploids(hybrid, 10, genome, generator) for hybrid in hybrids])
        cohorts.append(cohort)
        parents = cohort[np.argsort(-cohort.sum(axis=1) @ effects + generator.normal(0, 0.8, 100))[:15]]
    dosages = np.concatenate(cohorts).sum(axis=1, dtype=np.int8)
    truth = pd.Series(dosages @ effects, [f"L{at:03}" for at in range(len(dosages))])
    entries = [truth.iloc[[*range(n_checks), *range(2 + 100 * year, 102 + 100 * year)]] for year in range(5)]
    trials = [trial(own, f"{site}{year}", 1.5, generator) for year, own in enumerate(entries) for site in "AB"]
    genotypes = Genotypes(tuple(truth.index), tuple(f"M{at}" for at in range(1000)), dosages)
    return pd.concat(trials), Inputs(genotypes), truth.iloc[2:]


def family_per_trial(generator: np.random.Generator, n_checks: int) -> Simulated:
    """Twelve families of 30 lines. The trials share only the checks."""
    population = simulate_population(generator, n_parents=20, n_families=12, family_size=30, n_markers=1000)
    truth, families = population.trait(N_GENES, generator), population.lines["family"]
    is_check = np.arange(len(truth)) < n_checks
    names = families[families != ""].unique()
    trials = [trial(truth[is_check | (families == name)], name, 1.2, generator) for name in names]
    return pd.concat(trials), Inputs(population.genotypes, families=families), truth[families != ""]


def accuracies(simulated: Simulated, models: Sequence[str]) -> dict[str, float]:
    """Each model's correlation with the truth. One that ranks nothing scores 0."""
    records, inputs, truth = simulated
    found = {name: predicted(name, records, inputs, truth.index)[1]["predicted"] for name in models}
    return {name: values.corr(truth) if values.std() > 1e-9 else 0.0 for name, values in found.items()}


def coverage_marks() -> dict[str, bool]:
    marks = {}
    print("| panel | trials | tested | candidates |")
    for panel, (*_, n_seeds) in PANELS.items():
        for n_trials in (1, 3):
            shares = pd.DataFrame([coverage(panel, n_trials, seed) for seed in range(n_seeds)]).mean()
            print(f"| {panel} | {n_trials} | {shares['tested']:.1%} | {shares['candidates']:.1%} |", flush=True)
            least = LEAST_FOR_FEW_LINES if panel == "45 tested lines" else LEAST_COVERED
            marks[f"{panel}, {n_trials} trials: {least:.0%} to 97% covered"] = bool(shares.between(least, 0.97).all())
    return marks


def link_marks() -> dict[str, bool]:
    marks, models = {}, (DEFAULT, *RIVALS)
    print(f"| design | checks | {' | '.join(models)} |")
    for design, simulate in {"rising merit": rising_merit, "a family a trial": family_per_trial}.items():
        for n_checks in (2, 0):
            programmes = (simulate(np.random.default_rng(seed), n_checks) for seed in range(LINK_SEEDS))
            r = pd.DataFrame([accuracies(programme, models) for programme in programmes]).mean()
            print(f"| {design} | {n_checks} | {' | '.join(f'{value:.3f}' for value in r)} |", flush=True)
            marks[f"{design}, {n_checks} checks: at least each rival's r"] = bool(r[DEFAULT] >= r.max())
    return marks


if __name__ == "__main__":
    parts = {"coverage": coverage_marks, "links": link_marks}
    conclude({mark: passed for name in sys.argv[1:] or parts for mark, passed in parts[name]().items()})
