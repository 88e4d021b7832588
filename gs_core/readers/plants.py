"""Tables with a row for each plant: where it stands, its traits, and any decision to select or discard it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.data.errors import InputError, counted, listed, quoted
from gs_core.data.plants import LABELS, PLACE, Plants
from gs_core.readers import names
from gs_core.readers.frame import text_frame
from gs_core.readers.names import keyword
from gs_core.readers.numbers import decimal_marks, is_missing, is_unknown
from gs_core.readers.phenotypes import refuse_unlabelled, trait_values, without_margins
from gs_core.readers.roles import NO_TRAIT, holds_numbers, named, numbers_plants
from gs_core.readers.source import Source
from gs_core.readers.table import Table, TableOptions, read_table

PlantRole = Literal[
    "site", "experiment", "replicate", "block", "plot", "family", "line", "plant", "decision", "trait", "ignore"
]  # fmt: skip
WORDS: dict[PlantRole, tuple[str, ...]] = {
    "decision": names.DECISION,
    "site": names.ENVIRONMENT + names.LOCATION,
    "experiment": names.TRIAL,
    "replicate": names.ROW_LABELS["replicate"],
    "block": names.ROW_LABELS["block"],
    "plot": names.ROW_LABELS["plot"],
    "family": names.FAMILY,
    "plant": names.ROW_LABELS["plant"],
    "line": names.LINE,
}
MAX_CLASSES = 12
# What a CSV download puts before a name that a spreadsheet would run.
GUARD = re.compile(r"^'(?=\s*[=+\-@])")


@dataclass(frozen=True)
class PlantOptions:
    """`ticks` are decisions made in the page, by plant key. They overrule the file's, and None undoes one."""

    table: TableOptions = field(default_factory=TableOptions)
    roles: dict[str, PlantRole] = field(default_factory=dict)
    ticks: dict[str, bool | None] = field(default_factory=dict)


def plant_roles(cells: pd.DataFrame, chosen: Mapping[str, PlantRole]) -> dict[str, PlantRole]:
    """A role for every column: the user's choice where there is one, else a proposal."""
    columns, roles = list(cells.columns), {name: role for name, role in chosen.items() if name in cells}
    for role, words in WORDS.items():
        if role not in roles.values():
            roles.update(dict.fromkeys(named(words, columns, roles)[:1], role))
    column_of = {role: column for column, role in roles.items()}
    line, family = column_of.get("line"), column_of.get("family")
    if (
        line
        and family
        and line not in chosen
        and "plant" not in column_of
        and numbers_plants(cells[line], cells[family])
    ):
        roles[line] = "plant"
    for column in columns:
        present = {cell.casefold() for cell in cells[column].unique() if not is_missing(cell)}
        usable = present and (holds_numbers(cells[column]) or len(present) <= MAX_CLASSES)
        roles.setdefault(column, "trait" if usable and keyword(column) not in NO_TRAIT else "ignore")
    return {column: roles[column] for column in columns}


def read_plants(source: Source, options: PlantOptions) -> Plants:
    table = read_table(source, options.table)
    notes = list(table.notes)
    cells = text_frame(table, notes)
    roles = plant_roles(cells, options.roles)
    column_of: dict[str, str] = {role: column for column, role in roles.items()}
    traits = [column for column, role in roles.items() if role == "trait"]
    if not traits:
        raise InputError(f"{table.name}: no column holds a trait. Fill in the sheet, or choose the traits' columns.")
    first = next((column_of[role] for role in ("line", "family", "plant") if role in column_of), cells.columns[0])
    cells = without_margins(cells, first, [trait for trait in traits if holds_numbers(cells[trait])], table, notes)
    marks = decimal_marks(cell for trait in traits for cell in cells[trait].unique())
    records = pd.DataFrame({trait: _trait(cells[trait], table, marks, notes) for trait in traits})
    decided = column_of.get("decision")
    decisions = _decisions(cells[decided], table) if decided else pd.Series(np.nan, index=cells.index)
    used = records.notna().any(axis=1) | decisions.notna()
    if not used.any():
        raise InputError(f"{table.name}: no plant has been scored. Fill in the sheet first.")
    if not used.all():
        notes.append(f"{table.name}: {counted(int((~used).sum()), 'row')} with no score and no decision, skipped.")
    labels = pd.DataFrame({role: _labels(cells, column_of.get(role)) for role in LABELS})[used]
    naming = [role for role in ("family", "line", "plant") if role in column_of and (labels[role] != "").any()]
    refuse_unlabelled(labels.rename(columns=column_of), [column_of[role] for role in naming], table)
    if "line" in naming or "plant" in naming:
        keys = _keys(labels)
    else:
        # In another version of the file, a row may be another plant.
        labels["plant"] = "row " + labels.index.astype(str)
        keys = _keys(labels) + f"\t{source.sha256}"
    decisions = _one_decision_each(decisions[used], keys, table)
    ticks = pd.Series(options.ticks, dtype=float)
    ticked = ticks.index.intersection(decisions.index)
    if len(ticked):
        against = int(((decisions[ticked] - ticks[ticked]).abs() == 1).sum())
        notes.append(
            f"{table.name}: {counted(len(ticked), 'decision')} ticked in the page, {against:,} against the file."
        )
    decisions[ticked] = ticks[ticked]
    if len(ticked) < len(ticks):
        notes.append(f"{table.name}: {counted(len(ticks) - len(ticked), 'tick')} for plants that it no longer has.")
    if n_repeated := keys[keys.duplicated()].nunique():
        notes.append(f"{table.name}: several records for {counted(n_repeated, 'plant')}. Each plant's are averaged.")
    replicates = labels["replicate" if "replicate" in column_of else "block"].set_axis(keys)
    plants = labels.set_axis(keys).groupby(level=0).first()
    return Plants(table.name, plants, decisions, records[used].set_axis(keys), replicates, tuple(notes))


def _labels(cells: pd.DataFrame, column: str | None) -> pd.Series:
    if column is None:
        return pd.Series("", index=cells.index)
    return cells[column].map({cell: "" if is_unknown(cell) else GUARD.sub("", cell) for cell in cells[column].unique()})


def _keys(labels: pd.DataFrame) -> pd.Series:
    """A name of its own identifies a plant anywhere, and a number only within its plot."""
    numbered = (labels["plant"] != "").any()
    parts = labels[[*PLACE, "family", "line", "plant"] if numbered else ["family", "line"]]
    rows = zip(*(column.tolist() for _, column in parts.items()), strict=True)
    return pd.Series(list(map("\t".join, rows)), index=labels.index, name="key")


def _trait(cells: pd.Series, table: Table, marks: set[str], notes: list[str]) -> pd.Series:
    if holds_numbers(cells):
        if "none" not in table.options.missing and (none := cells.str.casefold() == "none").any():
            raise InputError(
                f"{table.place(none.idxmax(), cells.name)}: beside numbers, {quoted('none')} could be a score of 0 or "
                "no score. Write 0, or leave it blank."
            )
        return trait_values(cells, table, marks, notes)
    # "None" is a class of cracks or of disease, not a missing score.
    absent = [cell for cell in cells.unique() if is_unknown(cell) or cell in table.options.missing]
    if "-" in absent and cells.str.startswith("+").any():
        absent.remove("-")
    elif "-" in absent:
        notes.append(f"{table.name}, column {quoted(cells.name)}: a dash was read as not scored.")
    codes, texts = pd.factorize(cells)
    meanings = np.array([np.nan if text in absent else " ".join(text.casefold().split()) for text in texts], object)
    classes = pd.Series(meanings[codes], cells.index, object, cells.name)
    if classes.nunique() > MAX_CLASSES:
        raise InputError(
            f"{table.name}, column {quoted(cells.name)}: it has {classes.nunique():,} different texts, and the limit "
            f"for a trait is {MAX_CLASSES}. Correct the spelling, or take the column out of the traits."
        )
    return classes


def _decisions(cells: pd.Series, table: Table) -> pd.Series:
    meanings = {}
    for cell in cells.unique():
        word = re.sub(r"[.,]0+$", "", cell)
        word = word if re.search("[0-9]", word) else keyword(word)
        if is_missing(cell, table.options.missing) or word == "undecided":
            meanings[cell] = np.nan
        elif word in names.SELECTED + names.DISCARDED:
            meanings[cell] = float(word in names.SELECTED)
        else:
            raise InputError(
                f"{table.place(cells.eq(cell).idxmax(), cells.name)}: {quoted(cell)} is not a clear decision. "
                f"Write {listed(['select', 'discard'])} (or 1 and 0, yes and no), and leave undecided plants blank."
            )
    return cells.map(meanings).astype(float)


def _one_decision_each(decisions: pd.Series, keys: pd.Series, table: Table) -> pd.Series:
    by_plant = decisions.groupby(keys)
    if (torn := by_plant.transform("nunique") > 1).any():
        rows = decisions[keys == keys[torn.idxmax()]].dropna().drop_duplicates().index
        raise InputError(
            f"{table.name}, rows {rows[0]} and {rows[1]}: one plant is both selected and discarded. Correct one, or "
            "if these are two plants, give a role to the column that tells them apart."
        )
    return by_plant.max()
