"""Reports what the screening changed, by file and row, and finds the records that the user wants kept.

A record that is set aside is left out of the analysis. A kept record is exempt from the screening.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.methods.trials.screening import RESCALED, SET_ASIDE, Screening, screen

COLUMNS = ["file", "row", "line", "trial", "trait", "value", "action", "reason", "record"]
ROWS_NAMED = 3


def screen_traits(
    phenotypes: Phenotypes, traits: Sequence[str], *, kept: Collection[str], screened: bool
) -> tuple[Phenotypes, pd.DataFrame]:
    """Screen these traits. Return the phenotypes with screened `values`, and one `set_aside_table` of them all.

    A record kept because it was set aside in one trait does not undo the rescaling of its trial in another.
    """
    if screened:
        screenings = _screenings(phenotypes, traits, set(kept))
    else:
        screenings = {trait: Screening.unchanged(phenotypes.values[trait]) for trait in traits}
    values = phenotypes.values.copy()
    tables = []
    for trait, screening in screenings.items():
        values[trait] = screening.values
        tables.append(set_aside_table(screening.findings, phenotypes.plots, trait))
    return replace(phenotypes, values=values), pd.concat(tables, ignore_index=True)


def _screenings(phenotypes: Phenotypes, traits: Sequence[str], kept: set[str]) -> dict[str, Screening]:
    """Screen each trait. A `kept` record that is set aside only in other traits does not count as kept in this one."""
    plots_by_trait = {trait: phenotypes.plots.assign(value=phenotypes.values[trait]) for trait in traits}
    screenings = {trait: screen(plots) for trait, plots in plots_by_trait.items()}
    if not kept:
        return screenings
    aside = {trait: set(screening.set_aside) for trait, screening in screenings.items()}
    aside_anywhere = set().union(*aside.values())
    for trait, plots in plots_by_trait.items():
        aside_only_elsewhere = aside_anywhere - aside[trait]
        screenings[trait] = screen(plots, kept - aside_only_elsewhere)
    return screenings


def set_aside_table(findings: pd.DataFrame, plots: pd.DataFrame, trait: str) -> pd.DataFrame:
    """The findings of `screen` in order of file and row, with each value as the file has it.

    `plots` is `Phenotypes.plots`, or any part of it that holds the records found. `record` is the key to keep one by.
    """
    places = plots.loc[findings.index, ["file", "file_row", "line", "trial"]].rename(columns={"file_row": "row"})
    table = places.join(findings).assign(trait=trait, record=findings.index.astype(str))
    return table.sort_values(["file", "row", "record"], ignore_index=True)[COLUMNS]


def set_aside_notes(table: pd.DataFrame) -> list[Message]:
    """A note for each kind of change in a `set_aside_table`, with its first places."""
    notes = []
    for rows in alike_changes(table[table["action"] == SET_ASIDE], ["trait"]):
        first = rows.iloc[0]
        places = [
            Message("screening.place", file=record.file, row=record.row, value=record.value)
            for record in rows.head(ROWS_NAMED).itertuples()
        ]
        if len(rows) > ROWS_NAMED:
            places.append(Message("screening.more_places", count=len(rows) - ROWS_NAMED))
        notes.append(
            Message("screening.set_aside", count=len(rows), trait=first["trait"], reason=first["reason"], places=places)
        )
    for rows in alike_changes(table[table["action"] == RESCALED], ["trait"]):
        first = rows.iloc[0]
        trials = [name for name in rows["trial"].unique() if name]
        records = Message("screening.records_of", count=len(rows), trait=first["trait"])
        if trials:
            records = Message("screening.records_in_trials", records=records, trials=trials)
        notes.append(
            Message("screening.rescaled", records=records, file=first["file"], row=first["row"], reason=first["reason"])
        )
    return notes


def alike_changes(table: pd.DataFrame, columns: list[str]) -> list[pd.DataFrame]:
    """Split a `set_aside_table` by these columns and by reason, in alphabetical order."""
    return [rows for _, rows in table.groupby([*columns, table["reason"].map(str)])]


def records_at(places: Sequence[str], plots: pd.DataFrame) -> tuple[str, ...]:
    """The keys of the records at places written FILE:ROW, or ROW where there is one file.

    Sheets, and columns that are environments, put several records at one row. FILE:TRIAL:ROW tells those apart.
    `plots` is indexed by record key, and has `file`, `file_row` and `trial`.
    """
    return tuple(dict.fromkeys(_record_at(place, plots) for place in places))


def _record_at(place: str, plots: pd.DataFrame) -> str:
    """The key of the one record at a place. Any other number of records there is refused."""
    files = list(plots["file"].unique())
    name, _, row = (part.strip() for part in place.rpartition(":"))
    if not row.isdecimal():
        raise InputError(Message("keep.malformed", place=place, file=files[0]))
    in_row = plots[plots["file_row"] == int(row)]
    found = in_row[in_row["file"] + ":" + in_row["trial"] == name]
    if found.empty:
        file = files[0] if not name and len(files) == 1 else PurePath(name).name
        if file not in files:
            raise InputError(Message("keep.unknown_file", place=place, files=files))
        found = in_row[in_row["file"] == file]
    if found.empty:
        raise InputError(Message("keep.empty_row", place=place))
    if len(found) > 1:
        choices = found["file"] + ":" + found["trial"] + f":{row}"
        raise InputError(Message("keep.ambiguous", place=place, choices=choices))
    return str(found.index[0])
