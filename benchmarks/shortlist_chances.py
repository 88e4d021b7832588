"""A shortlist's chances against how often simulated lines truly earn a place, with shared and independent errors."""

import os
import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.features.shortlists.gathering import gather
from gs_core.features.shortlists.proposals import starting_from
from gs_core.methods.selection.shortlist.deciding import decide
from gs_core.methods.selection.shortlist.rules import Goal, Rules
from gs_core.methods.simulation.population import observe, simulate_population
from gs_core.store.projects import Project, Workspace
from tests.support import library_of, shortlist_spec

SEEDS = 60
PLACES = 30
HERITABILITY = 0.4
BINS = [0, 0.02, 0.1, 0.2, 0.4, 1]
TRAITS = ("yield", "height")


def one_programme(project: Project, seed: int) -> pd.DataFrame:
    """Half of the lines of six families are tested, and none of four others."""
    generator = np.random.default_rng(seed)
    population = simulate_population(generator, n_families=10, family_size=50, n_markers=600)
    lines = population.lines
    truth = pd.DataFrame({trait: population.trait(100, generator) for trait in TRAITS})
    is_tested = lines["family"].between("F01", "F06") & (generator.random(len(lines)) < 0.5)
    records = lines.assign(**{trait: observe(truth[trait], HERITABILITY, generator) for trait in TRAITS})[is_tested]
    genotypes = pd.concat([lines["family"], population.genotypes.to_frame()], axis=1)
    tables = {"genotypes": genotypes.reset_index(), "phenotypes": records.reset_index()}
    spec = shortlist_spec(project, tables, "combined", TRAITS)
    library = library_of(project)
    for_parents = starting_from(replace(spec.columns[0], breeding_values=True), library)
    cases = {"one trait": (spec, 1), "two traits": (spec, 2), "breeding values": (for_parents, 1)}
    found = []
    for case, (case_spec, n_traits) in cases.items():
        pool = gather(case_spec, library)
        rules = Rules({column.label: Goal(1) for column in case_spec.columns[:n_traits]}, size=PLACES)
        if pool.error_variances.isna().any(axis=None):
            continue
        for errors, variant in (("shared", pool), ("independent", replace(pool, error_factors={}))):
            decision = decide(variant, rules)
            true = truth.loc[pool.entries.index[pool.is_candidate]] @ decision.gains["index_weight"].to_numpy()
            table = pd.DataFrame({"chance": decision.entries["chance"], "earned": true.rank(ascending=False) <= PLACES})
            found.append(table.dropna().astype(float).assign(case=case, errors=errors, seed=seed))
    return pd.concat(found) if found else pd.DataFrame()


def main() -> None:
    project = Workspace().create("Benchmark")
    rows = pd.concat([one_programme(project, seed) for seed in range(SEEDS)], ignore_index=True)
    bins = pd.cut(rows["chance"], BINS, include_lowest=True)
    calibration = rows.groupby(["case", "errors", bins], observed=True)[["chance", "earned"]].mean()
    print(calibration.unstack("errors").round(3))
    print(rows.groupby("case")["seed"].nunique())
    squared_errors = (rows["chance"] - rows["earned"]) ** 2
    print(squared_errors.groupby([rows["case"], rows["errors"]]).mean().unstack().round(5))
    gaps = (calibration["chance"] - calibration["earned"]).abs().xs("shared", level="errors")
    conclude({"chances lie within 0.06 of what happens": bool(gaps.max() < 0.06)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["WINNOW_HOME"]:
        main()
