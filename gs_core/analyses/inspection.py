"""What a file holds, as it was read: unfiltered and unimputed."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, Literal

import pandas as pd

from gs_core.data.errors import InputError, listed
from gs_core.readers import names
from gs_core.readers.frame import MAX_COLUMNS
from gs_core.readers.genotypes import MARKER_NAME, GenotypeReading, join_readings
from gs_core.readers.names import keyword
from gs_core.readers.numbers import MISSING_CODES, is_missing, is_number
from gs_core.readers.phenotypes import PhenotypeReading
from gs_core.readers.roles import PLACE_AND_TIME
from gs_core.readers.source import Source
from gs_core.readers.table import TableOptions, read_table

Kind = Literal["genotypes", "phenotypes"]
MANY_COLUMNS = 40
TRIAL_WORDS = frozenset((*PLACE_AND_TIME, *names.TRIAL, "rep", "block", "plot", "fold"))
USUAL_CALLS = frozenset(["-1", "0", "1", "2", "3", "4", *map(str, MISSING_CODES)])


def guess_kind(source: Source, options: TableOptions) -> Kind:
    """Genotypes are many columns of small numbers, or a few with the names of markers or the usual calls."""
    table = read_table(source, options)
    words = [keyword(name) for name in table.header]
    if len(words) > MAX_COLUMNS or words[0] in names.MARKER:
        return "genotypes"
    if TRIAL_WORDS.intersection(words):
        return "phenotypes"
    rows = [cells for _, cells in islice(table.rows(), 100)]
    for labels in (table.header[1:], [cells[0] for cells in rows]):
        if sum(bool(MARKER_NAME.match(label)) for label in labels) > 0.8 * len(labels) and (
            labels == table.header[1:] or words[0] not in names.LINE
        ):
            return "genotypes"
    cells = pd.Series([cell.strip() for row in rows for cell in row[1:] if not is_missing(cell, options.missing)])
    numbers = cells[cells.map(is_number)] if len(cells) else cells
    if len(words) > MANY_COLUMNS:
        small = pd.to_numeric(numbers.str.replace(",", "."), errors="coerce").between(-1.25, 12)
        return "genotypes" if len(numbers) < len(cells) / 2 or small.mean() > 0.9 else "phenotypes"
    usual = len(numbers) and numbers.str.replace(r"[.,]0+$", "", regex=True).isin(USUAL_CALLS).mean() > 0.95
    return "genotypes" if usual and len(words) > 3 else "phenotypes"


def describe_genotypes(file: str, reading: GenotypeReading) -> dict[str, Any]:
    genotypes = reading.genotypes
    return {
        "file": file,
        "kind": "genotypes",
        "n_lines": len(genotypes.lines),
        "n_markers": len(genotypes.markers),
        "lines_in": reading.lines_in,
        "coding": reading.coding,
        "ploidy": genotypes.ploidy,
        "missing_share": round(float(1 - genotypes.call_rates.mean()), 6),
        "first_lines": list(genotypes.lines[:5]),
        "first_markers": list(genotypes.markers[:5]),
        "notes": list(reading.notes),
    }


def describe_phenotypes(reading: PhenotypeReading) -> dict[str, Any]:
    rows = reading.rows
    traits = {
        trait: {"n": int(values.count())}
        | {name: float(f"{values.agg(name):.10g}") for name in ("mean", "min", "max") if values.count()}
        for trait, values in reading.values.items()
    }
    return {
        "file": reading.file,
        "kind": "phenotypes",
        "n_rows": len(rows),
        "n_lines": rows["line"].nunique(),
        "n_families": len(set(rows["family"]) - {""}),
        "n_environments": len(set(rows["environment"]) - {""}),
        "roles": reading.roles,
        "traits": traits,
        "first_lines": list(rows["line"].unique()[:5]),
        "problems": trait_problems(reading),
        "notes": list(reading.notes),
    }


def trait_problems(reading: PhenotypeReading) -> list[str]:
    return [problem for column, problem in reading.problems.items() if reading.roles[column] == "trait"]


def tidy_phenotypes(reading: PhenotypeReading) -> pd.DataFrame:
    """A row for each row of the file: what its labels were taken to mean, then its traits."""
    roles = set(reading.roles.values())
    labels = [name for name in reading.rows if name == "line" or name.replace("_", "-") in roles]
    values = reading.values.rename(columns=lambda trait: f"{trait} (trait)" if trait in labels else trait)
    return pd.concat([reading.rows[labels], values], axis=1)


def tidy_table(genotypes: dict[str, GenotypeReading], phenotypes: Sequence[PhenotypeReading]) -> pd.DataFrame:
    if genotypes and phenotypes:
        raise InputError(
            f"One table cannot hold both genotypes ({listed(genotypes)}) and phenotypes "
            f"({listed(reading.file for reading in phenotypes)}). Export them one kind at a time."
        )
    if genotypes:
        joined = join_readings(list(genotypes.values()), list(genotypes))
        return joined.to_frame().reset_index()
    for problem in (problem for reading in phenotypes for problem in trait_problems(reading)):
        raise InputError(problem)
    return pd.concat([tidy_phenotypes(reading) for reading in phenotypes], ignore_index=True)
