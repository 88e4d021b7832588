"""Sparse testing: does the allocation's third of a public series predict the rest best, and how fast is it made?

Name `barley`, `maize` or `time` to run only that part.

The allocation sees the genotypes and which cells exist, but no yield. It keeps a third of each environment's cells, and
so does the random choice. The third way keeps all cells of random lines, until it has as many. The score is the
correlation within environments, averaged with the numbers of cells as weights.

"the rest" scores each way on the cells that it left, which differ between the ways. "set aside" is common ground: a
random fifth of each environment is put aside first, each way chooses from the others, and all are scored on that fifth.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import public_sets
from benchmarks.common import conclude, measured
from gs_core.domain.context import Context
from gs_core.domain.designs import PlanningVariances
from gs_core.features.data import load_dataset
from gs_core.features.designs.relatives import relatives_of
from gs_core.methods.designs.sparse import Testing, allocate, gain_curves, with_all_sown
from gs_core.methods.models.combined.model import Combined
from gs_core.methods.models.contract import Inputs
from tests.methods.designs.sparse_support import family_kinship

FOLDERS = {"barley": "barley_s2met", "maize": "maize_g2f"}
N_SEEDS = 20
SET_ASIDE = {"the rest": 0.0, "set aside": 0.2}
ALLOCATED = "allocated"
# Entries and budget, over ten sites.
SIZES = ((2000, 2000), (2000, 4000), (2000, 10_000), (5000, 10_000))
MOST_SECONDS = 15


def at_random(exists: np.ndarray, sizes: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Choose this many of each environment's cells. Both arrays of cells are lines × environments."""
    order = np.where(exists, generator.random(exists.shape), np.inf)
    return exists & (order.argsort(axis=0).argsort(axis=0) < sizes)


def whole_lines(exists: np.ndarray, budget: int, generator: np.random.Generator) -> np.ndarray:
    """Choose all cells of random lines, until there are at least `budget`."""
    order = generator.permutation(len(exists))
    n_lines = np.searchsorted(exists[order].sum(axis=1).cumsum(), budget) + 1
    return exists & np.isin(np.arange(len(exists)), order[:n_lines])[:, None]


def allocated(kinship: np.ndarray, exists: np.ndarray, sizes: np.ndarray, seed: int) -> np.ndarray:
    """Choose this many of each environment's cells by the allocation, with the default variances."""
    is_check = np.zeros(len(exists), bool)
    capacities = tuple(sizes.tolist())
    testing = Testing(
        kinship, is_check, exists.sum(axis=1), capacities, sum(capacities), PlanningVariances(), exists, most_copies=1
    )
    return allocate(with_all_sown(testing), Context(seed)).copies > 0


def score(training: pd.DataFrame, held_out: pd.DataFrame, inputs: Inputs) -> float:
    """Fit the default model, and give its mean correlation within environments on the held-out cells."""
    model = Combined()
    model.fit(training, inputs, Context())
    cells = held_out.assign(predicted=model.predict_values(held_out, inputs)["predicted"])
    groups = [group for _, group in cells.groupby("environment")]
    correlations = [group["predicted"].corr(group["value"]) for group in groups]
    return float(np.average(correlations, weights=[len(group) for group in groups]))


def scores_of(crop: str) -> pd.DataFrame:
    """Tabulate `r` by measure, seed and way of choosing."""
    data = public_sets.data(FOLDERS[crop], "genotypes.csv.gz", "core_yield.csv")
    dataset = load_dataset(data, public_sets.FILES)
    inputs = dataset.inputs(data.markers)
    records = dataset.phenotypes.records_of("yield")
    rows, lines = pd.factorize(records["line"])
    columns, environments = pd.factorize(records["environment"])
    exists = np.zeros((len(lines), len(environments)), bool)
    exists[rows, columns] = True
    thirds = np.rint(exists.sum(axis=0) / 3).astype(int)
    relatives = relatives_of(lines.tolist(), [""] * len(lines), replace(data, phenotypes=()), public_sets.FILES)
    assert relatives is not None

    found = []
    for measure, share in SET_ASIDE.items():
        for seed in range(N_SEEDS):
            generator = np.random.default_rng(seed)
            aside = at_random(exists, np.rint(share * exists.sum(axis=0)), generator)
            offered = exists & ~aside
            ways = {
                ALLOCATED: allocated(relatives.kinship, offered, thirds, seed),
                "random cells": at_random(offered, thirds, generator),
                "a third of the lines": whole_lines(offered, thirds.sum(), generator),
            }
            for way, kept in ways.items():
                scored = aside if share else ~kept
                r = score(records[kept[rows, columns]], records[scored[rows, columns]], inputs)
                found.append({"measure": measure, "seed": seed, "way": way, "r": r})
    return pd.DataFrame(found)


def accuracy_marks(crop: str) -> dict[str, bool]:
    marks = {}
    for measure, scores in scores_of(crop).groupby("measure", sort=False):
        r = scores.pivot_table("r", "seed", "way", sort=False)
        for way in r.columns.drop(ALLOCATED):
            gains = r[ALLOCATED] - r[way]
            print(
                f"{crop}, {measure}: {ALLOCATED} {r[ALLOCATED].mean():.4f}, {way} {r[way].mean():.4f}, "
                f"difference {gains.mean():+.4f} (SE {gains.sem():.4f}), ahead in {(gains > 0).sum()} of {len(gains)}",
                flush=True,
            )
            marks[f"{crop}, {measure}: better than {way}"] = bool(gains.mean() > 0)
    return marks


def time_marks() -> dict[str, bool]:
    marks = {}
    for n_entries, budget in SIZES:
        kinship = family_kinship(n_entries, np.random.default_rng(0), family_size=40)
        is_check = np.arange(n_entries) < 3
        testing = Testing(kinship, is_check, np.full(n_entries, 100), (None,) * 10, budget, PlanningVariances())
        with measured() as allocating:
            allocation = allocate(testing, Context())
        with measured() as curves:
            gain_curves(testing, n_entries // 10, Context(), allocation)
        print(
            f"{n_entries:,} entries, {budget:,} plots: allocated in {allocating.seconds:.1f} s and "
            f"{allocating.gigabytes:.2f} GB, curves in {curves.seconds:.1f} s and {curves.gigabytes:.2f} GB",
            flush=True,
        )
        if n_entries == 2000:
            marks[f"2,000 entries, {budget:,} plots: under {MOST_SECONDS} s"] = allocating.seconds < MOST_SECONDS
    return marks


if __name__ == "__main__":
    parts = [time_marks() if name == "time" else accuracy_marks(name) for name in sys.argv[1:] or [*FOLDERS, "time"]]
    conclude({mark: passed for marks in parts for mark, passed in marks.items()})
