"""A simulated programme over four years: new families each year, the better lines retested, and two checks."""

from functools import cache

import numpy as np
import pandas as pd

from gs_core.methods.simulation.population import simulate_population

YEARS = (2020, 2021, 2022, 2023)
CHECKS = ["P01", "P02"]


def programme(*, replicates=1):
    """genotypes and phenotypes. With several `replicates` the records are plots with a design."""
    return {name: table.copy() for name, table in _programme(replicates).items()}


@cache
def _programme(replicates):
    generator = np.random.default_rng(5)
    sizes = {"n_parents": 6, "n_families": 8, "family_size": 16, "n_markers": 300, "n_chromosomes": 8}
    population = simulate_population(generator, **sizes)
    lines = population.lines
    truth = pd.Series(np.asarray(population.trait(40, generator)), lines.index)
    trials, retested = [], []
    for at, year in enumerate(YEARS):
        new = list(lines.index[lines["family"].isin([f"F{2 * at + 1:02}", f"F{2 * at + 2:02}"])])
        entries = [*CHECKS, *retested, *new]
        for site in "AB":
            level = 50 + generator.normal(0, 4)
            for replicate in range(1, replicates + 1):
                values = level + 3 * truth[entries] + generator.normal(0, 2, len(entries))
                labels = {"location": site, "year": year, "rep": replicate}
                trials.append(pd.DataFrame({"line": entries, **labels, "yield": values.round(2).to_numpy()}))
        retested = new[:14]
    records = pd.concat(trials, ignore_index=True)
    records["family"] = records["line"].map(lines["family"])
    records["entry_type"] = np.where(records["line"].isin(CHECKS), "check", "test")
    records["height"] = (records["yield"] + generator.normal(40, 2, len(records))).round(2)
    return {
        "genotypes": population.genotypes.to_frame().reset_index(),
        "phenotypes": records if replicates > 1 else records.drop(columns="rep"),
    }
