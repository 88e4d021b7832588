"""Joins phenotype files into one set of records."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from gs_core.data.errors import counted, listed, quoted
from gs_core.data.phenotypes import CANDIDATE, CHECK, PARENT, Phenotypes
from gs_core.readers.phenotypes import PhenotypeReading


def join_phenotypes(
    readings: Sequence[PhenotypeReading], listed_families: Mapping[str, str]
) -> tuple[Phenotypes, list[str]]:
    """`listed_families`, from the genotype files, serve the lines to which the phenotypes give none."""
    notes = [note for reading in readings for note in reading.notes]
    source = ", ".join(reading.file for reading in readings)
    problems = {trait: problem for reading in readings for trait, problem in reading.problems.items()}
    traits = tuple(dict.fromkeys(t for reading in readings for t in reading.values if t not in problems))
    parts = [_records(readings, trait, notes) for trait in traits]
    columns = ["line", "environment", "trait", "value", "weight"]
    records = pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)
    rows = pd.concat([reading.rows for reading in readings], ignore_index=True)
    for column, kind in (("line", "lines"), ("environment", "environments"), ("family", "families")):
        if alike := _alike(rows[column].unique()):
            notes.append(f"{source}: {listed(alike)} differ only in case or spaces, and count as different {kind}.")
    repeated = rows.loc[rows.duplicated(["line", "environment"]), "line"].unique()
    if len(repeated) and (records.duplicated(["line", "environment", "trait"])).any():
        notes.append(
            f"{source}: duplicate IDs within one environment, for {counted(len(repeated), 'line')} "
            f"({listed(repeated, 3)}). They are combined as replicates; rename any that are different lines."
        )
    lines = _lines(rows, source, notes)
    placed = set(rows.loc[rows["family"] != "", "line"])
    further = pd.Series({line: family for line, family in listed_families.items() if line not in placed}, dtype=str)
    lines = lines.reindex(lines.index.union(further.index, sort=False)).fillna({"entry_type": CANDIDATE})
    lines.loc[further.index, "family"] = further
    return Phenotypes(records, lines.rename_axis("line"), traits, problems, source), notes


def _records(readings: Sequence[PhenotypeReading], trait: str, notes: list[str]) -> pd.DataFrame:
    parts = [
        reading.rows[["line", "environment"]].assign(value=reading.values[trait], file=reading.file, part=at)
        for at, reading in enumerate(readings)
        if trait in reading.values
    ]
    records = pd.concat(parts, ignore_index=True).dropna(subset="value")
    unplaced = records["environment"] == ""
    if len(parts) > 1 and unplaced.any():
        # Lines in common are what lets the files' levels be compared.
        if (records.groupby("line")["part"].nunique() > 1).any():
            files = records["file"] + " (file " + (records["part"] + 1).astype(str) + ")"
            records["environment"] = records["environment"].mask(unplaced, files)
            notes.append(f"{quoted(trait)}: each file without an environment column counts as one environment.")
        else:
            notes.append(f"{quoted(trait)}: files without an environment column count as one and the same trial.")
    return records.assign(trait=trait, weight=1.0)


def _lines(rows: pd.DataFrame, source: str, notes: list[str]) -> pd.DataFrame:
    lines = pd.DataFrame({"family": "", "entry_type": CANDIDATE}, index=pd.Index(rows["line"].unique(), name="line"))
    for entry_type in (CHECK, PARENT):
        lines.loc[rows.loc[rows["entry_type"] == entry_type, "line"].unique(), "entry_type"] = entry_type
    pairs = rows.loc[rows["family"] != "", ["line", "family"]].drop_duplicates()
    several = pairs["line"].duplicated(keep=False)
    lines.loc[pairs.loc[~several, "line"], "family"] = pairs.loc[~several, "family"].to_numpy()
    # A check is often listed under each family that it stood beside.
    torn = [line for line in pairs.loc[several, "line"].unique() if lines.at[line, "entry_type"] == CANDIDATE]
    if torn:
        notes.append(
            f"{source}: {listed(torn)} listed in more than one family, and so counted in none. "
            "Correct the family, or mark checks in an entry-type column."
        )
    return lines


def _alike(labels: Iterable[str]) -> list[str]:
    groups = defaultdict(list)
    for label in labels:
        groups["".join(label.casefold().split())].append(label)
    return [label for group in groups.values() if len(group) > 1 for label in group]
