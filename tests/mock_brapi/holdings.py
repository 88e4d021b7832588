"""The tables that a mock serves, which a user could upload as well."""

import numpy as np
import pandas as pd

from tests.support import small_files

UNITS = {"yield": "dt/ha", "height": "cm"}
SITES = {"A": (56.46, -3.07), "B": (41.9, -93.6), "C": (-27.5, 151.9)}


def trial_tables():
    """Three trials in two replicates of blocks, with two checks, a few lost plots and calls, a pedigree and a map."""
    small = small_files(mapped=True)
    generator = np.random.default_rng(0)
    genotypes = small["genotypes"].drop(columns="family").set_index("line").iloc[:77, ::3]
    genotypes = genotypes.mask(generator.random(genotypes.shape) < 0.02)
    records = small["phenotypes"][small["phenotypes"]["line"].isin(genotypes.index)]
    trials = [_laid_out(site, entries, generator) for site, entries in records.groupby("location")]
    phenotypes = pd.concat(trials, ignore_index=True)
    phenotypes.loc[[3, 50, 200], "yield"] = np.nan
    environments = pd.DataFrame(
        [(f"{site} 2024", site, 2024, "2024-04-02", "2024-08-20", *point) for site, point in SITES.items()],
        columns=["environment", "location", "year", "planting", "harvest", "latitude", "longitude"],
    )
    progeny = records.loc[records["family"] != "", ["line", "family"]].drop_duplicates()
    parents = {"F01": ("P01", "P02"), "F02": ("P01", "P03"), "F03": ("P04", "P05")}
    pedigree = pd.DataFrame(
        sorted((line, *parents[family]) for line, family in progeny.to_numpy()), columns=["line", "mother", "father"]
    )
    positions = small["map"][small["map"]["marker"].isin(genotypes)]
    return {
        "phenotypes": phenotypes,
        "environments": environments,
        "pedigree": pedigree,
        "genotypes": genotypes.reset_index(),
        "map": positions.assign(position=(positions["cM"] * 1e6).astype(int) + 1).drop(columns="cM"),
    }


def _laid_out(site, entries, generator):
    plots = pd.concat([entries.sample(frac=1, random_state=at).assign(replicate=at) for at in (1, 2)])
    order = np.arange(len(plots))
    block = order % len(entries) // 10 + 1
    noise = generator.normal(0, 2, (len(plots), 2)) + block[:, None]
    labels = {"environment": f"{site} 2024", "location": site, "year": 2024, "replicate": plots["replicate"]}
    labels |= {"block": block, "row": order // 12 + 1, "column": order % 12 + 1, "plot": order + 101}
    labels["entry_type"] = np.where(plots["line"].isin(["P01", "P02"]), "check", "test")
    return pd.concat([plots[["line"]].assign(**labels), (plots[list(UNITS)] + noise).round(2)], axis=1)
