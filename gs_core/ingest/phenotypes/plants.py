"""Tables with a row for each plant: where it stands, its traits, and any decision to select or discard it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword, spelling_key
from gs_core.domain.lost_zeros import match_despite_zeros
from gs_core.domain.messages import Message
from gs_core.domain.plants import FIELD_LABELS, PLACE, POSITION, Plants
from gs_core.domain.spelling import spelled_alike
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.frame import text_frame
from gs_core.ingest.tables.numbers import decimal_marks, is_missing, is_number, is_unknown
from gs_core.ingest.tables.roles import NO_TRAIT, named
from gs_core.ingest.tables.structure import holds_numbers, numbers_plants
from gs_core.ingest.tables.summaries import without_margins
from gs_core.ingest.tables.table import Table, TableOptions, read_table
from gs_core.ingest.tables.trait_columns import refuse_unlabelled, trait_values

PlantRole = Literal[
    "site", "experiment", "replicate", "block", "plot", "row", "column", "family", "line", "plant",
    "decision", "trait", "ignore",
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
POSITION_WORDS: dict[PlantRole, tuple[str, ...]] = {
    "row": names.ROW_LABELS["row"],
    "column": names.ROW_LABELS["column"],
}
Decision = Literal["select", "discard", "undecided"]
DECISION_VALUES: dict[Decision, float] = {"select": 1.0, "discard": 0.0, "undecided": np.nan}
MAX_CLASSES = 12
# Shorter words, such as yes, no and false, are as likely to score a trait as to give a decision.
SHORTEST_TELLING_WORD = 6
# A measurement with its unit in the cell. Other words after a number, as in "1 low", may name a class.
NUMBER_WITH_UNIT = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+\s*(?:[mcd]?m|[mk]?g|in|ft|lb|oz|[°º]? ?(?:brix|bx))\.?", re.I)
# What a CSV download puts before a name that a spreadsheet would run.
GUARD = re.compile(r"^'(?=\s*[=+\-@])")


@dataclass(frozen=True)
class PlantOptions:
    """What the user has chosen for a file of plants.

    `ticks` are decisions made in the page, by plant key. They overrule the file's, and None undoes one. `meanings` says
    what the user's own words in the decision column stand for, by their `spelling_key`.
    """

    table: TableOptions = field(default_factory=TableOptions)
    roles: dict[str, PlantRole] = field(default_factory=dict)
    ticks: dict[str, bool | None] = field(default_factory=dict)
    meanings: dict[str, Decision] = field(default_factory=dict)


def plant_roles(cells: pd.DataFrame, chosen: Mapping[str, PlantRole]) -> dict[str, PlantRole]:
    """Give every column a role: the user's choice where there is one, and otherwise a proposal.

    The choices may have been made for another file, whose headings differ in letter case or spelling marks.
    """
    columns = list(cells.columns)
    headings = spelled_alike(chosen, columns)
    chosen = {headings.get(name, name): role for name, role in chosen.items()}
    roles = {name: role for name, role in chosen.items() if name in cells}
    for role, words in WORDS.items():
        if role not in roles.values():
            roles.update(dict.fromkeys(named(words, columns, roles)[:1], role))
    for column in columns:
        if "decision" not in roles.values() and column not in roles and _holds_decisions(cells[column]):
            roles[column] = "decision"
    # These come after the decisions, whose column may be headed "pass", as a field's columns may.
    for role, words in POSITION_WORDS.items():
        if role not in roles.values():
            roles.update(dict.fromkeys(named(words, columns, roles)[:1], role))
    column_of = {role: column for column, role in roles.items()}
    line = column_of.get("line")
    family = column_of.get("family")
    may_be_plants = line not in chosen and "plant" not in column_of
    if line and family and may_be_plants and numbers_plants(cells[line], cells[family]):
        roles[line] = "plant"
    for column in columns:
        present = {cell.casefold() for cell in cells[column].unique() if not is_missing(cell)}
        usable = present and (holds_numbers(cells[column]) or len(present) <= MAX_CLASSES)
        roles.setdefault(column, "trait" if usable and keyword(column) not in NO_TRAIT else "ignore")
    return {column: roles[column] for column in columns}


def _holds_decisions(cells: pd.Series) -> bool:
    """Whether all the filled cells are decisions, and some are words that would not score a trait."""
    words = [cell for cell in cells.unique() if not is_missing(cell)]
    return all(map(usual_meaning, words)) and any(len(keyword(word)) >= SHORTEST_TELLING_WORD for word in words)


def usual_meaning(cell: str, missing: Iterable[str] = ()) -> Decision | None:
    """What a cell of the decision column means unless the user says otherwise. None if only the user can know."""
    word = re.sub(r"[.,]0+$", "", cell)
    word = word if re.search("[0-9]", word) else keyword(word)
    if is_missing(cell, missing) or word == "undecided":
        return "undecided"
    if word in names.SELECTED:
        return "select"
    return "discard" if word in names.DISCARDED else None


def ticks_by_key(ticks: Mapping[str, bool | None], keys: pd.Index) -> dict[str, bool | None]:
    """Move ticks to the plants' present keys, where a spreadsheet has since changed the zeros in their labels."""
    if all(key in keys for key in ticks):
        return dict(ticks)
    matches = match_despite_zeros(ticks, keys).matches
    return {matches.get(key, key): tick for key, tick in ticks.items()}


def read_plants(source: Source, options: PlantOptions) -> Plants:
    """Read a table of plants. Rows with neither a score nor a decision are skipped."""
    table = read_table(source, options.table)
    notes = list(table.notes)
    cells = text_frame(table, notes)
    roles = plant_roles(cells, options.roles)
    column_of: dict[str, str] = {role: column for column, role in roles.items()}
    traits = [column for column, role in roles.items() if role == "trait"]
    if not traits:
        raise InputError(Message("plants.no_trait", file=table.name))
    first = next((column_of[role] for role in ("line", "family", "plant") if role in column_of), cells.columns[0])
    cells = without_margins(cells, first, [trait for trait in traits if holds_numbers(cells[trait])], table, notes)
    marks = decimal_marks(cell for trait in traits for cell in cells[trait].unique())
    records = pd.DataFrame({trait: _trait(cells[trait], table, marks, notes) for trait in traits})
    decided = column_of.get("decision")
    decisions = pd.Series(np.nan, index=cells.index)
    if decided:
        decisions = _decisions(cells[decided], options.meanings, table)
    used = records.notna().any(axis=1) | decisions.notna()
    if not used.any():
        raise InputError(Message("plants.none_scored", file=table.name))
    if not used.all():
        notes.append(Message("plants.unscored_rows", file=table.name, count=int((~used).sum())))
    labels = pd.DataFrame({role: _labels(cells, column_of.get(role)) for role in FIELD_LABELS})[used]
    naming = [role for role in ("family", "line", "plant") if role in column_of and (labels[role] != "").any()]
    refuse_unlabelled(labels.rename(columns=column_of), [column_of[role] for role in naming], table)
    are_labelled = "line" in naming or "plant" in naming
    if are_labelled:
        keys = _keys(labels)
    else:
        # In another version of the file, a row may be another plant.
        labels["plant"] = "row " + labels.index.astype(str)
        keys = _keys(labels) + f"\t{source.sha256}"
    decisions = _one_decision_each(decisions[used], keys, table)
    n_repeated = keys[keys.duplicated()].nunique()
    if n_repeated:
        notes.append(Message("plants.averaged", file=table.name, count=n_repeated))
    replicates = labels["replicate" if "replicate" in column_of else "block"].set_axis(keys)
    plants = Plants(
        source=table.name,
        labels=labels.set_axis(keys).groupby(level=0).first(),
        decisions=decisions,
        records=records[used].set_axis(keys),
        replicates=replicates,
        file_rows=pd.Series(labels.index, index=keys),
        are_labelled=are_labelled,
        notes=tuple(notes),
    )
    return ticked_plants(plants, options.ticks)


def ticked_plants(plants: Plants, made: Mapping[str, bool | None]) -> Plants:
    """Let the decisions that were ticked in the page overrule the file's, and note how many there are."""
    file = plants.source
    notes = list(plants.notes)
    decisions = plants.decisions.copy()
    ticks = pd.Series(ticks_by_key(made, decisions.index), dtype=float)
    ticked = ticks.index.intersection(decisions.index)
    if len(ticked):
        against = int(((decisions[ticked] - ticks[ticked]).abs() == 1).sum())
        notes.append(Message("plants.ticked", file=file, count=len(ticked), n_against=against))
    if len(ticked) < len(ticks):
        notes.append(Message("plants.stale_ticks", file=file, count=len(ticks) - len(ticked)))
        if match_despite_zeros(made, decisions.index).ambiguous:
            notes.append(Message("plants.ticks_differ_in_zeros", file=file))
    decisions[ticked] = ticks[ticked]
    return replace(plants, decisions=decisions, notes=tuple(notes))


def _labels(cells: pd.DataFrame, column: str | None) -> pd.Series:
    """Read a column of labels, with "" for what is unknown. For None, all are blank."""
    if column is None:
        return pd.Series("", index=cells.index)
    return cells[column].map({cell: "" if is_unknown(cell) else GUARD.sub("", cell) for cell in cells[column].unique()})


def _keys(labels: pd.DataFrame) -> pd.Series:
    """Make each row's plant key. A plant's name identifies it anywhere, and a number only within its plot.

    Row and column are part of the key where they alone tell plots apart.
    """
    naming = ["family", "line"]
    if (labels["plant"] != "").any():
        naming = [*PLACE, "family", "line", "plant"]
        placed = labels[(labels[POSITION] != "").any(axis=1)]
        if placed.duplicated(naming).sum() > placed.duplicated([*naming, *POSITION]).sum():
            naming += POSITION
    parts = labels[naming]
    rows = zip(*(column.tolist() for _, column in parts.items()), strict=True)
    return pd.Series(list(map("\t".join, rows)), index=labels.index, name="key")


def _trait(cells: pd.Series, table: Table, marks: set[str], notes: list[Message]) -> pd.Series:
    """Read a trait as numbers if most cells are numbers, and otherwise as classes in lower case."""
    if holds_numbers(cells):
        none = cells.str.casefold() == "none"
        if "none" not in table.options.missing and none.any():
            raise InputError(
                Message("plants.none_among_numbers", file=table.name, row=none.idxmax(), column=cells.name)
            )
        return trait_values(cells, table, marks, notes)
    # A file that was confirmed with raw numbers may have selectors that were trained on such classes.
    if not table.options.raw_numbers:
        _refuse_units(cells, table)
    # "None" is a class of cracks or of disease, not a missing score.
    absent = [cell for cell in cells.unique() if is_unknown(cell) or cell in table.options.missing]
    if "-" in absent and cells.str.startswith("+").any():
        absent.remove("-")
    elif "-" in absent:
        notes.append(Message("plants.dash_not_scored", file=table.name, column=cells.name))
    codes, texts = pd.factorize(cells)
    meanings = np.array([np.nan if text in absent else " ".join(text.casefold().split()) for text in texts], object)
    classes = pd.Series(meanings[codes], cells.index, object, cells.name)
    if classes.nunique() > MAX_CLASSES:
        raise InputError(
            Message(
                "plants.too_many_classes",
                file=table.name,
                column=cells.name,
                n_classes=classes.nunique(),
                most=MAX_CLASSES,
            )
        )
    return classes


def _refuse_units(cells: pd.Series, table: Table) -> None:
    """Refuse a column of measurements such as 2.6 m, which would otherwise be read as unordered classes."""
    filled = [cell for cell in cells.unique() if not is_missing(cell, table.options.missing)]
    with_unit = [cell for cell in filled if NUMBER_WITH_UNIT.fullmatch(cell.strip())]
    # Classes such as "under 2 m", "2 m" and "over 2 m" are not measurements.
    if with_unit and cells.isin([*with_unit, *filter(is_number, filled)]).sum() > cells.isin(filled).sum() / 2:
        cell = with_unit[0]
        row = cells.eq(cell).idxmax()
        fault = Message("number.with_unit")
        raise InputError(Message("cell.faulty", file=table.name, row=row, column=cells.name, cell=cell, fault=fault))


def _decisions(cells: pd.Series, meanings: Mapping[str, Decision], table: Table) -> pd.Series:
    """Read the decision column as 1 for select, 0 for discard and NaN for undecided."""
    values = {}
    for cell in cells.unique():
        meaning = meanings.get(spelling_key(cell)) or usual_meaning(cell, table.options.missing)
        if meaning is None:
            raise InputError(
                Message(
                    "plants.unclear_decision",
                    file=table.name,
                    row=cells.eq(cell).idxmax(),
                    column=cells.name,
                    cell=cell,
                )
            )
        values[cell] = DECISION_VALUES[meaning]
    return cells.map(values).astype(float)


def _one_decision_each(decisions: pd.Series, keys: pd.Series, table: Table) -> pd.Series:
    """Reduce the decisions of the rows to one for each plant. Rows that disagree are refused."""
    by_plant = decisions.groupby(keys)
    disagree = by_plant.transform("nunique") > 1
    if disagree.any():
        rows = decisions[keys == keys[disagree.idxmax()]].dropna().drop_duplicates().index
        raise InputError(Message("plants.contrary_decisions", file=table.name, row=rows[0], other_row=rows[1]))
    return by_plant.max()
