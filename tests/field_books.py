"""Small field books of every design, and the files in which they come back."""

import io

import numpy as np
import pandas as pd

from gs_core.domain.designs import BOOK_COLUMNS, FieldBook
from gs_core.features.data import DataSpec, FilesInMemory, PhenotypeFile, PhenotypeOptions, load_dataset
from tests.support import source

LINES = [f"L{number:02}" for number in range(1, 22)]
CHECKS = ["Check A", "Check B"]


def _site(design, lines, generator):
    """One site's entries, replicates and blocks, in the order of its plots."""
    if design in ("augmented", "p-rep"):
        tests = [*lines, "Filler"] if design == "augmented" else [*lines, *lines[:5]]
        blocks = [generator.permutation([*part, *CHECKS]) for part in np.array_split(generator.permutation(tests), 2)]
        if design == "p-rep":
            blocks = [[*block, CHECKS[0]] for block in blocks]
        return [(line, 1, number) for number, block in enumerate(blocks, start=1) for line in block]
    entries = np.concatenate([generator.permutation([*lines, *CHECKS, "Filler"]) for _ in range(3)])
    block_size = 8 if design == "alpha" else 24
    return [(line, at // 24 + 1, at // block_size + 1) for at, line in enumerate(entries)]


def small_book(design="alpha", key="W3FA9C21B", lines=LINES, sites=("North", "South"), plants=1, trial="Prelim"):
    """A book with two checks. With several `plants`, its lines are families."""
    generator = np.random.default_rng(int(key[1:], 16))
    numbers = {line: number for number, line in enumerate([*lines, *CHECKS], start=1)}
    rows = []
    for site_number, site in enumerate(sites, start=1):
        for at, (line, replicate, block) in enumerate(_site(design, lines, generator)):
            kind = "filler" if line == "Filler" else "check" if line in CHECKS else "test"
            family = "" if kind != "test" else line if plants > 1 else f"F{numbers[line] % 3}"
            place = (site, 101 + at, replicate, block, at // 6 + 1, at % 6 + 1)
            orders = (at + 1, None if kind == "filler" else at + 1)
            plot_id = f"{key}_{site_number}_{101 + at}"
            rows.append((plot_id, *place, str(line), kind, trial, 2027, numbers.get(line), family, *orders))
    plots = pd.DataFrame(rows, columns=BOOK_COLUMNS).astype({"entry": "Int64", "harvest_order": "Int64"})
    return FieldBook(plots, design, of_families=plants > 1, plants=plants)


def measured(book, seed=0):
    """The book's plots with a `yield` and a `height`. An entry's yield rises with its number."""
    generator = np.random.default_rng(seed)
    plots = book.plots
    merit = plots["entry"].fillna(0).to_numpy(float)
    grain = 50 + merit + plots["block"] % 3 + generator.normal(0, 0.5, len(plots))
    return plots.assign(**{"yield": grain.round(2), "height": generator.normal(90, 5, len(plots)).round(1)})


def database_export(table, traits=("yield", "height")):
    """The table as the app exports it with a row for each value."""
    long = table.melt([column for column in table if column not in traits], var_name="trait").dropna(subset="value")
    positions = [f"45.{at:05}; -93.20000" for at in range(len(long))]
    about = {"timestamp": "2027-08-01 10:00:00.000+02:00", "person": "A B", "location": positions, "number": 1}
    return pd.concat([long, pd.DataFrame(about, long.index)], axis=1)


def returned(books, *contents, **options):
    """The spec and the files of these contents, joined to these books."""
    files = FilesInMemory()
    stored = tuple(files.add(source(book.plots, "field_book.csv")) for book in books)
    references = [files.add(source(content, f"file {at}.csv")) for at, content in enumerate(contents, start=1)]
    entries = [PhenotypeFile(file, PhenotypeOptions(**options), stored) for file in references]
    return DataSpec(phenotypes=tuple(entries)), files


def read_back(books, *contents, **options):
    return load_dataset(*returned(books, *contents, **options))


def table_in(content):
    return pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)
