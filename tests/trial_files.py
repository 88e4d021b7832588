"""Small simulated trials with a design, and a short way to read them."""

import numpy as np
import pandas as pd

from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec, FilesInMemory, PhenotypeFile
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.reading import read_phenotypes
from tests.support import source


def field_trial(seed=0, n_lines=12, years=(2023, 2024), sites=("North",), replicates=2, block_size=0, lost=0.0):
    """Each year drops some lines and adds others. Plots are in field order, in rows of four."""
    generator, parts = np.random.default_rng(seed), []
    merits = generator.normal(0, 1, n_lines * len(years))
    for age, year in enumerate(years):
        lines = np.arange(n_lines) + age * (n_lines // 2)
        for site in sites:
            level = 20 + generator.normal(0, 3)
            for replicate in range(1, replicates + 1):
                order, plots = generator.permutation(lines), np.arange(n_lines)
                labels = {"line": [f"L{at:02}" for at in order], "year": year, "location": site, "rep": replicate}
                values = level + generator.normal() + merits[order] + generator.normal(0, 0.6, n_lines)
                if block_size:
                    labels["block"] = plots // block_size + 1
                    values += generator.normal(0, 0.7, n_lines)[plots // block_size]
                parts.append(pd.DataFrame(labels | {"yield": values.round(2)}))
    table = pd.concat(parts, ignore_index=True)
    return table[generator.random(len(table)) >= lost]


def read(table, /, **options):
    return read_phenotypes(source(table), PhenotypeOptions(**options))


def asked(reading):
    return [question.column for question in reading.questions]


def seasons_spec(files, *tables, **options):
    refs = [files.add(source(table, f"season{at}.csv")) for at, table in enumerate(tables, start=1)]
    return DataSpec(phenotypes=tuple(PhenotypeFile(ref, PhenotypeOptions(**options)) for ref in refs))


def seasons(*tables, **options):
    files = FilesInMemory()
    return load_dataset(seasons_spec(files, *tables, **options), files)
