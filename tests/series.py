"""A small series of replicated trials over years and locations, and the dense algebra that its fits are checked by."""

import numpy as np
import pandas as pd

from gs_core.domain.environments import FACTS, Environments
from gs_core.methods.models.contract import Inputs
from gs_core.methods.simulation.population import simulate_population

YEARS, LOCATIONS = (2021, 2022, 2023), "AB"


def series(seed, *, n_families=4, family_size=15, share=0.7, replicates=2, n_markers=80):
    """Plots, inputs and true values. The last five lines are untested; the others are in a `share` of the trials."""
    generator = np.random.default_rng(seed)
    sizes = {"n_families": n_families, "family_size": family_size, "n_markers": n_markers}
    population = simulate_population(generator, n_parents=5, n_chromosomes=5, **sizes)
    truth = 2 * population.trait(60, generator)
    lines = truth.index[:-5]
    by_year = {year: generator.normal(0, 1, len(lines)) for year in YEARS}
    by_location = {location: generator.normal(0, 1.2, len(lines)) for location in LOCATIONS}
    plots, facts = [], {}
    for year in YEARS:
        for location in LOCATIONS:
            facts[name := f"{location}{year}"] = FACTS | {"year": float(year), "location": location}
            cells = generator.normal(50, 5) + truth[lines] + by_year[year] + by_location[location]
            cells = (cells + generator.normal(0, 1, len(lines)))[generator.random(len(lines)) < share]
            for _ in range(replicates):
                values = cells.to_numpy() + generator.normal(0, 1.5, len(cells))
                plots.append(pd.DataFrame({"line": cells.index, "environment": name, "value": values}))
    environments = Environments(pd.DataFrame.from_dict(facts, orient="index"))
    inputs = Inputs(population.genotypes, families=population.lines["family"], environments=environments)
    return pd.concat(plots, ignore_index=True).assign(trait="yield", weight=1.0), inputs, truth


def targets(lines):
    return pd.DataFrame({"line": lines, "environment": "", "trait": "yield"}, lines)


def same(labels):
    """The covariance of an effect that records with the same label share."""
    labels = np.asarray(labels)
    return (labels[:, None] == labels).astype(float)


def noise_patterns(plots):
    line, trial = same(plots["line"]), plots["environment"]
    return {
        "line × year": line * same(trial.str[1:]),
        "line × location": line * same(trial.str[0]),
        "line × environment": line * same(trial),
        "residual": np.eye(len(plots)),
    }


def projection(V, X):
    """P of REML, and the logarithms of the two determinants of its likelihood."""
    inverse = np.linalg.inv(V)
    information = X.T @ inverse @ X
    P = inverse - inverse @ X @ np.linalg.solve(information, X.T @ inverse)
    return P, np.linalg.slogdet(V)[1] + np.linalg.slogdet(information)[1]
