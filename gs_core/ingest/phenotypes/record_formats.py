"""Records as programs export them, made one table with a column for each trait."""

import re
from dataclasses import dataclass, field, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import find_column, keyword
from gs_core.domain.messages import Message, phrase
from gs_core.domain.questions import SowingQuestion
from gs_core.ingest import names
from gs_core.ingest.tables.frame import MAX_COLUMNS, text_frame
from gs_core.ingest.tables.numbers import is_missing
from gs_core.ingest.tables.roles import Role, named
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.tables.table import Table

COORDINATES = re.compile(r"\s*(-?[0-9]+[.,][0-9]+\s*[;,]\s*-?[0-9]+[.,][0-9]+.*)?")
TASSEL_ROLES: dict[str, Role] = {"taxa": "line", "data": "trait", "covariate": "ignore"}


@dataclass(frozen=True, eq=False)
class Returned:
    """What only a returned field book has.

    `units` names each row's plot or plant and its measure, alike in all files. `corrected` has the line, entry type
    and family of the plots that were not sown as planned, by plot ID.
    """

    units: pd.Series
    corrected: pd.DataFrame
    questions: tuple[SowingQuestion, ...]


@dataclass(frozen=True, eq=False)
class Records:
    """A table of records as text, with a column for each trait.

    `roles` are those that the format itself gives. For a long table, `file_rows` has the row of each trait's cell.
    """

    table: Table
    cells: pd.DataFrame
    notes: list[Message]
    format: str = phrase("table")
    roles: dict[str, Role] = field(default_factory=dict)
    covariates: tuple[str, ...] = ()
    file_rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    returned: Returned | None = None

    def roles_with(self, chosen: dict[str, Role]) -> dict[str, Role]:
        """Add the format's roles to those that the user chose. The user's choices prevail."""
        given = {find_column(name, list(self.cells)) for name in chosen}
        taken = {"line"}.intersection(chosen.values())
        return {name: role for name, role in self.roles.items() if name not in given and role not in taken} | chosen


def records_in(table: Table, stacked: tuple[str, ...]) -> Records:
    """Read a plain or long table, or an export of TASSEL, Breedbase or Field Book.

    `stacked` names a long table's columns of trait names and of values, if their headings are unusual.
    """
    notes = list(table.notes)
    cells = text_frame(table, notes)
    words = {keyword(column): column for column in cells}
    tags = [row[0].strip().casefold() for row in table.above]
    if table.header[0].casefold() == "<trait>" or "<phenotype>" in tags:
        return _tassel(Records(table, cells, notes, "TASSEL"), tags)
    if "germplasmname" in words and "observationunitdbid" in words:
        about = [column for column in cells if keyword(column) not in names.BREEDBASE_LABELS and "|" not in column]
        roles: dict[str, Role] = {column: "trait" for column in cells if "|" in column and holds_numbers(cells[column])}
        return Records(table, cells, notes, "Breedbase", roles | dict.fromkeys(about, "ignore"))
    if (
        "location" in words
        and "timestamp" in words
        and cells[words["location"]].str.fullmatch(COORDINATES.pattern).all()
    ):
        # Field Book notes where the tablet was, which is no trial site.
        cells = cells.drop(columns=words["location"])
    pair = stacked_columns(cells, stacked, table)
    if pair:
        return spread(Records(table, cells, notes, phrase("long table")), *pair)
    return Records(table, cells, notes)


def _tassel(records: Records, tags: list[str]) -> Records:
    """Take the columns' roles from TASSEL's tags above the header."""
    table = records.table
    columns = list(records.cells)
    if "<phenotype>" in tags:
        kinds = [cell.strip().casefold() for cell in table.above[-1]]
    else:
        row = records.cells.index[0]
        tag = records.cells.iloc[0, 0]
        if tag.startswith("<"):
            raise InputError(Message("tassel.older_rows", file=table.name, row=row, tag=tag))
        kinds = ["taxa", *["covariate" if "<covariate>" in tags else "data"] * len(columns)]
        table = replace(table, options=replace(table.options, missing=(*table.options.missing, "-99", "-999")))
    kind_of = dict(zip(columns, kinds, strict=False))
    covariates = tuple(column for column, kind in kind_of.items() if kind == "covariate")
    if covariates:
        records.notes.append(Message("tassel.covariates_unused", file=table.name, columns=covariates))
    roles = {column: TASSEL_ROLES[kind] for column, kind in kind_of.items() if kind in TASSEL_ROLES}
    return replace(records, table=table, roles=roles, covariates=covariates)


def stacked_columns(cells: pd.DataFrame, stacked: tuple[str, ...], table: Table) -> list[str]:
    """Find a long table's columns of trait names and of values. The list is empty for a wide table."""
    columns = list(cells)
    if stacked:
        matches = [find_column(name, columns) for name in stacked]
        found = [column for column in matches if column]
        if len(set(found)) != 2:
            raise InputError(Message("long_table.columns_needed", file=table.name, columns=columns))
        return found
    labels = [column for column in named(names.TRAIT_NAME, columns, {}) if not holds_numbers(cells[column])]
    values = named(names.VALUE, columns, {})
    if labels and not values and cells[labels[0]].replace("", None).nunique() > 1:
        raise InputError(
            Message(
                "long_table.no_values",
                file=table.name,
                column=labels[0],
                traits=cells[labels[0]].unique(),
                assignment="trait-name=" + labels[0],
            )
        )
    return [labels[0], values[0]] if labels and values else []


def _describes_a_measurement(cells: pd.Series) -> bool:
    """Whether a column of a long table belongs to one measurement, as a unit or a time does, and not to its plot."""
    word = keyword(cells.name)
    return word in names.ABOUT_A_MEASUREMENT and (word != "number" or cells.nunique() < 2)


def spread(records: Records, label: str, value: str) -> Records:
    """Pivot a long table, with trait names in the column `label` and values in `value`, to one column for each trait.

    Rows are one plot if they agree in all other columns, leaving aside those that describe a single measurement, such
    as its unit. A repeated measurement of a trait starts another row. A trait in several units is refused.
    """
    cells = records.cells
    table = records.table
    lacks_trait = (cells[label] == "") & ~cells[value].map(is_missing)
    if lacks_trait.any():
        row = lacks_trait.idxmax()
        raise InputError(Message("long_table.blank_trait", file=table.name, row=row, column=label))
    cells = cells[cells[label] != ""]
    traits = list(cells[label].unique())
    about_measurements = [column for column in cells if _describes_a_measurement(cells[column])]
    keys = [column for column in cells if column not in (label, value, *about_measurements)]
    if not keys or not 0 < len(traits) <= MAX_COLUMNS or set(traits) & set(keys):
        raise InputError(Message("long_table.bad_shape", file=table.name, column=label, most=MAX_COLUMNS))
    for column in named(("unit", "units", "scale"), about_measurements, {}):
        units = cells[cells[column] != ""].groupby(label)[column].unique()
        mixed = units[units.map(len) > 1]
        if len(mixed):
            trait = mixed.index[0]
            found = mixed.iloc[0]
            raise InputError(Message("long_table.several_units", file=table.name, trait=trait, units=found))
    repeat_number = cells.groupby([*keys, label]).cumcount()
    if repeat_number.any():
        records.notes.append(
            Message("long_table.repeated_measures", file=table.name, count=int((repeat_number > 0).sum()))
        )
    long = pd.DataFrame({"row": cells.index, "trait": cells[label], "cell": cells[value]})
    long["plot"] = long["row"].groupby([*(cells[key] for key in keys), repeat_number]).transform("first")
    wide, rows = (long.pivot(index="plot", columns="trait", values=name)[traits] for name in ("cell", "row"))
    joined = pd.concat([cells.loc[wide.index, keys], wide.fillna("")], axis=1).rename_axis(index=None, columns=None)
    roles: dict[str, Role] = {trait: "trait" if holds_numbers(joined[trait]) else "ignore" for trait in traits}
    roles |= dict.fromkeys(named(("number",), keys, {}), "ignore")
    return replace(records, cells=joined, roles=roles, file_rows=rows)
