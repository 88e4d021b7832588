"""What each column of a phenotype table is for."""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

import pandas as pd

from gs_core.data.errors import InputError, listed, quoted
from gs_core.readers import names
from gs_core.readers.names import keyword
from gs_core.readers.numbers import is_missing, is_number

Role = Literal[
    "line", "family", "entry-type", "environment", "trait", "ignore",
    "experiment", "replicate", "block", "row", "column", "plot", "plant", "cycle", "mother", "father",
]  # fmt: skip
ROLES: tuple[Role, ...] = get_args(Role)
SINGLE_ROLES: dict[Role, tuple[str, ...]] = {
    "line": names.LINE,
    "family": names.FAMILY,
    "entry-type": names.ENTRY_TYPE,
    **{role: names.ROW_LABELS[role] for role in ROLES if role in names.ROW_LABELS},
}
PARENT_WORDS: dict[Role, tuple[str, ...]] = {"mother": names.MOTHER, "father": names.FATHER}
MOST_CYCLES = 20
PLACE_AND_TIME = names.ENVIRONMENT + names.LOCATION + names.YEAR
NO_TRAIT = frozenset(names.LINE + names.FAMILY + names.ENTRY_TYPE + PLACE_AND_TIME + names.TRIAL + names.DESIGN)


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """The column of that name, in any letter case if no other is spelled alike."""
    alike = [column for column in columns if column.casefold() == names.clean(name).casefold()]
    return name if name in columns else alike[0] if len(alike) == 1 else None


def assign_roles(
    frame: pd.DataFrame, chosen: Mapping[str, Role], file: str, *, year: str | None = None, location: str | None = None
) -> dict[str, Role]:
    """A role for every column: the user's choice where there is one, else a proposal.

    The columns that name an environment have the role "environment". `year` and `location` are the columns that the
    user chose for those, which name it too.
    """
    columns = list(frame.columns)
    roles = {column: role for name, role in chosen.items() if (column := find_column(name, columns))}
    place_and_time = [column for column in columns if column in (location, year)]
    without_role = [column for column in place_and_time if column not in roles]
    roles.update(dict.fromkeys(without_role, "ignore"))
    settled = set(roles)
    for role, words in SINGLE_ROLES.items():
        given = [column for column in roles if roles[column] == role]
        if len(given) > 1:
            raise InputError(f"{file}: {listed(given)} all have the role {quoted(role)}. Give it to one column.")
        if not given:
            roles.update(dict.fromkeys(named(words, columns, roles)[:1], role))
    _doubt_proposals(frame, roles, settled)
    if "line" not in roles.values():
        free = [column for column in columns if column not in roles and keyword(column) not in NO_TRAIT]
        texts = [column for column in free if not holds_numbers(frame[column]) and frame[column].nunique() > 1]
        if texts or free[:1] == columns[:1]:
            roles[max(texts, key=lambda column: frame[column].nunique()) if texts else free[0]] = "line"
        elif "family" not in roles.values():
            raise InputError(
                f"{file}: no column of line names was found among {listed(columns, 10)}. "
                "Say which it is (--column line=NAME)."
            )
    naming = [column for column in roles if roles[column] == "environment"]
    if naming:
        naming += without_role
    else:
        naming = _environment_columns(frame, roles, location)
        if without_role and not _tells_apart(frame, naming, without_role):
            naming = without_role
    for column in place_and_time:
        is_harvest_year = column == year and "cycle" in roles.values() and column not in without_role
        if roles[column] == "ignore" and not is_harvest_year and _tells_apart(frame, [column], naming):
            naming.append(column)
    roles.update(dict.fromkeys(naming, "environment"))
    parents = {role: named(words, columns, roles)[:1] for role, words in PARENT_WORDS.items()}
    if all(parents.values()) and not PARENT_WORDS.keys() & roles.values():
        roles.update({own[0]: role for role, own in parents.items()})
    for column in columns:
        measured = keyword(column) not in NO_TRAIT and not column.casefold().endswith(("_se", ".se"))
        roles.setdefault(column, "trait" if measured and holds_numbers(frame[column]) else "ignore")
    return {column: roles[column] for column in columns}


def _doubt_proposals(frame: pd.DataFrame, roles: dict[str, Role], settled: set[str]) -> None:
    """A column's name may promise what its cells do not keep."""
    column = {role: name for name, role in roles.items()}
    line, family, cycle = column.get("line"), column.get("family"), column.get("cycle")
    if line and line not in settled and family and "plant" not in column and numbers_plants(frame[line], frame[family]):
        roles[line], line = "plant", None
    if cycle and cycle not in settled:
        cuts, entry = frame[cycle], line or family
        recurring = not entry or cuts.groupby(frame[entry]).nunique().median() > 1
        if not (recurring and 1 < cuts.nunique() <= MOST_CYCLES) or cuts.str.contains("[0-9][-/.][0-9]+[-/.]").any():
            del roles[cycle]


def numbers_plants(labels: pd.Series, families: pd.Series) -> bool:
    """Small numbers that recur from family to family count the plants of a plot, and name no line."""
    return bool(labels.str.fullmatch("[0-9]{0,3}").all() and families.groupby(labels).nunique().median() > 1)


def holds_numbers(cells: pd.Series) -> bool:
    """True if most cells do, so that a trait with a slip in it is still seen as a trait."""
    counts = {cell: n for cell, n in cells.value_counts().head(500).items() if not is_missing(cell)}
    return 2 * sum(n for cell, n in counts.items() if is_number(cell)) > sum(counts.values())


def named(words: Sequence[str], columns: Sequence[str], taken: Mapping[str, str]) -> list[str]:
    found = [column for column in columns if column not in taken and keyword(column) in words]
    return sorted(found, key=lambda column: words.index(keyword(column)))


def _environment_columns(frame: pd.DataFrame, taken: Mapping[str, Role], location: str | None) -> list[str]:
    """Columns of place and time, each only if it tells apart rows that those before it do not."""
    columns = list(frame.columns)
    # The harvests of one plot fall in different years, and are still one trial, unless there were several plantings.
    words = PLACE_AND_TIME
    if "cycle" in taken.values():
        crop = [name for name, role in taken.items() if role in ("line", "family", "experiment", "cycle")]
        crop += [column for column in columns if column == location]
        crop += named(names.ENVIRONMENT + names.LOCATION, columns, taken)
        years = named(names.YEAR, columns, taken)
        if not years or frame.groupby(crop)[years[0]].nunique().max() == 1:
            words = names.ENVIRONMENT + names.LOCATION
    candidates = named(words, columns, taken)
    kept = candidates[:1]
    for column in candidates[1:]:
        if _tells_apart(frame, [column], kept):
            kept.append(column)
    return kept


def _tells_apart(frame: pd.DataFrame, columns: list[str], beyond: list[str]) -> bool:
    """Whether the filled cells of `columns` differ between some rows that are alike in the columns `beyond`."""
    if not columns:
        return False
    distinct = frame[list(dict.fromkeys([*beyond, *columns]))].drop_duplicates()
    filled = distinct[~distinct[columns].map(is_missing).all(axis=1)].map(names.spelling_key).drop_duplicates()
    return len(filled) > (len(filled[beyond].drop_duplicates()) if beyond else 1)
