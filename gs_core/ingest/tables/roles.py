"""What each column of a phenotype table is for, as its heading says and its values bear out."""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import find_column, keyword, words_of
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.names import HEADINGS
from gs_core.ingest.tables.entry_types import MOST_ENTRY_TYPES, holds_entry_types
from gs_core.ingest.tables.release_years import holds_release_years
from gs_core.ingest.tables.standard_errors import trait_of_error
from gs_core.ingest.tables.structure import (
    FEW_LEVELS,
    counts_up,
    go_together,
    holds_entry_numbers,
    holds_measurements,
    holds_numbers,
    holds_whole_numbers,
    holds_years,
    levels_of,
    numbers_plants,
    numbers_rows,
    share_identified,
    tells_trials_apart,
)

Role = Literal[
    "line", "family", "entry-type", "environment", "trait", "standard-error", "ignore",
    "experiment", "replicate", "block", "row", "column", "plot", "plant", "cycle", "mother", "father", "released",
]  # fmt: skip
ROLES: tuple[Role, ...] = get_args(Role)
SINGLE_ROLES: dict[Role, tuple[str, ...]] = {
    "line": names.LINE,
    "family": names.FAMILY,
    "entry-type": names.ENTRY_TYPE,
    "released": names.RELEASED,
    **{role: names.ROW_LABELS[role] for role in ROLES if role in names.ROW_LABELS},
}
PARENT_WORDS: dict[Role, tuple[str, ...]] = {"mother": names.MOTHER, "father": names.FATHER}
MOST_CYCLES = 20
PLACE_AND_TIME = names.ENVIRONMENT + names.LOCATION + names.YEAR
NO_TRAIT = frozenset(names.LINE + names.FAMILY + names.ENTRY_TYPE + PLACE_AND_TIME + names.TRIAL + names.BOOKKEEPING)
ABOUT_A_LINE = frozenset(
    HEADINGS["about_a_line"] + names.MOTHER + names.FATHER + names.SYNONYMS + names.MATURITY_GROUP + names.REMARKS
).union(names.RELEASED)
TRIAL_AND_DESIGN = ("environment", "experiment", "replicate", "block", "plant", "cycle")


def named(words: Sequence[str], columns: Sequence[str], taken: Mapping[str, str]) -> list[str]:
    """List the columns, other than those `taken`, that one of the words heads. The most telling comes first."""
    found = [column for column in columns if column not in taken and keyword(column) in words]
    return sorted(found, key=lambda column: words.index(keyword(column)))


def having(roles: Mapping[str, str], *wanted: str) -> list[str]:
    """List the columns that have one of the wanted roles."""
    return [column for column, role in roles.items() if role in wanted]


def entry_column(roles: Mapping[str, str]) -> str:
    """Give the column of lines or, in a trial of whole families, that of families."""
    return (having(roles, "line") or having(roles, "family"))[0]


def assign_roles(
    frame: pd.DataFrame, chosen: Mapping[str, Role], file: str, *, year: str | None = None, location: str | None = None
) -> dict[str, Role]:
    """Give every column a role: the user's choice where there is one, and otherwise a proposal.

    The columns that name an environment have the role "environment". `year` and `location` are the columns that the
    user chose for those, which name it too.
    """
    columns = list(frame.columns)
    roles: dict[str, Role] = {}
    for name, role in chosen.items():
        column = find_column(name, columns)
        if column:
            roles[column] = role
    without_role = [column for column in columns if column in (location, year) and column not in roles]
    roles.update(dict.fromkeys(without_role, "ignore"))
    settled = set(roles)
    for role, words in SINGLE_ROLES.items():
        given = having(roles, role)
        if len(given) > 1:
            raise InputError(Message("table.role_repeated", file=file, columns=given, role=role))
        if not given:
            roles.update(dict.fromkeys(named(words, columns, roles)[:1], role))
    _doubt_proposals(frame, roles, settled)
    roles.update(dict.fromkeys(_naming_environments(frame, roles, without_role, year, location), "environment"))
    if not settled.intersection(having(roles, "line")):
        _propose_lines(frame, roles, file)
    _doubt_counts(frame, roles, settled)
    parents = {role: named(words, columns, roles)[:1] for role, words in PARENT_WORDS.items()}
    if all(parents.values()) and not having(roles, *PARENT_WORDS):
        roles.update({found[0]: role for role, found in parents.items()})
    if not having(roles, "entry-type"):
        lines = frame[entry_column(roles)]
        typed = [column for column in _unheaded(columns, roles) if holds_entry_types(frame[column], lines)]
        roles.update(dict.fromkeys(typed[:1], "entry-type"))
    free = [column for column in columns if column not in roles]
    for column in free:
        roles[column] = "trait" if keyword(column) not in NO_TRAIT and holds_numbers(frame[column]) else "ignore"
    for column in free:
        if roles[column] == "trait" and trait_of_error(frame, column, having(roles, "trait")):
            roles[column] = "standard-error"
    return {column: roles[column] for column in columns}


def _unheaded(columns: Sequence[str], roles: Mapping[str, Role]) -> list[str]:
    """List the columns that have no role yet, and whose heading is not known as that of a non-trait column."""
    known = NO_TRAIT | ABOUT_A_LINE | set(HEADINGS["management"])
    return [column for column in columns if column not in roles and keyword(column) not in known]


def _doubt_proposals(frame: pd.DataFrame, roles: dict[str, Role], settled: set[str]) -> None:
    """Take back the proposed roles that the columns' cells do not bear out."""
    column_of = {role: column for column, role in roles.items()}
    line = column_of.get("line")
    family = column_of.get("family")
    cycle = column_of.get("cycle")
    may_be_plants = line not in settled and "plant" not in column_of
    if line and family and may_be_plants and numbers_plants(frame[line], frame[family]):
        roles[line] = "plant"
        line = None
    if cycle and cycle not in settled:
        cuts = frame[cycle]
        entry = line or family
        recurring = not entry or cuts.groupby(frame[entry]).nunique().median() > 1
        if not (recurring and 1 < cuts.nunique() <= MOST_CYCLES) or cuts.str.contains("[0-9][-/.][0-9]+[-/.]").any():
            del roles[cycle]
    # A population may be a count of plants, which differs between the plots of one line.
    if family and line and family not in settled and holds_numbers(frame[family]):
        families_of_line = frame[family].groupby(frame[line]).nunique()
        if families_of_line.median() > 1 and frame[family].nunique() > frame[line].nunique() / 2:
            roles[family] = "trait"
    for column in having(roles, "replicate", "block", "row", "column", "plant", "experiment"):
        if column not in settled and holds_measurements(frame[column]):
            roles[column] = "trait"
    for column in having(roles, "entry-type"):
        if column not in settled and holds_numbers(frame[column]) and frame[column].nunique() > MOST_ENTRY_TYPES:
            roles[column] = "trait"
    for column in having(roles, "released"):
        if column not in settled and not holds_release_years(frame[column]):
            del roles[column]


def _propose_lines(frame: pd.DataFrame, roles: dict[str, Role], file: str) -> None:
    """Give the role "line" in `roles` to the column that most likely holds the line names.

    A column headed as the lines keeps the role, unless it has entry numbers and another column has the names. Without
    such a heading, the candidates are columns of text, numbered treatments and the first column. A text column is
    preferred if, with the design labels, it identifies 90% of the records. Otherwise the candidate with the most
    distinct values is taken. Raises InputError if there is no candidate and no column of families.
    """
    columns = list(frame.columns)
    design = having(roles, *TRIAL_AND_DESIGN)
    free = _unheaded(columns, roles)
    texts = [column for column in free if not holds_numbers(frame[column]) and len(levels_of(frame[column])) > 1]
    date_pattern = "[0-9][-/.][0-9]+[-/.][0-9]{2}"
    texts = [column for column in texts if not frame[column].str.contains(date_pattern).all()]
    texts.sort(key=lambda column: _unlikeness_to_names(frame[column]))
    if having(roles, "line"):
        headed = having(roles, "line")[0]
        better = _better_than_heading(frame, headed, [*named(names.LINE, columns, roles), *texts], roles)
        if better:
            roles[headed] = "ignore"
            roles[better] = "line"
        return
    treatments = [column for column in named(HEADINGS["treatment"], free, {}) if counts_up(frame[column])]
    first = [column for column in free[:1] if column == columns[0] and not holds_measurements(frame[column])]
    candidates = list(dict.fromkeys([*texts, *treatments, *first]))
    shares = {column: share_identified(frame, [column, *design]) for column in candidates}
    # A few values that each stand on many records of one replicate are a factor, and no line names.
    plausible = [column for column in candidates if shares[column] >= 0.5 or frame[column].nunique() > 4]
    if having(roles, "family"):
        families = frame[having(roles, "family")[0]].nunique()
        plausible = [column for column in plausible if frame[column].nunique() >= families]
    identifying = [column for column in plausible if shares[column] >= 0.9 and column in texts]
    if identifying:
        # Plot labels identify the records too, and have more values than the lines have names.
        roles[min(identifying, key=lambda column: frame[column].nunique())] = "line"
    elif plausible:
        worded = [column for column in plausible if column in texts or column in treatments]
        roles[max(worded or plausible, key=lambda column: frame[column].nunique())] = "line"
    elif not having(roles, "family"):
        raise InputError(Message("table.no_line_column", file=file, columns=columns))


def _unlikeness_to_names(cells: pd.Series) -> tuple[bool, bool]:
    """Give a sort key that puts a column headed like names first, and one that holds crosses last."""
    is_hinted = not set(HEADINGS["name_hints"]).isdisjoint(words_of(str(cells.name)))
    return not is_hinted, bool(levels_of(cells).str.contains("/| x |×").mean() > 0.5)


def _better_than_heading(frame: pd.DataFrame, headed: str, others: list[str], roles: Mapping[str, Role]) -> str | None:
    """The column to take for the lines, if the one so headed holds entry numbers or too few values to name them."""
    others = [column for column in others if not holds_numbers(frame[column])]
    if keyword(headed) in HEADINGS["entry_number"] and holds_entry_numbers(frame[headed]):
        return next((column for column in others if _names_the_entries(frame, column, headed, roles)), None)
    design = having(roles, *TRIAL_AND_DESIGN)
    if share_identified(frame, [headed, *design]) >= 0.5:
        return None
    for column in others:
        # A label for each plant of a family is no name of a line.
        may_be_lines = frame[headed].nunique() <= 2 or not frame[column].is_unique
        is_named_so = keyword(column) in names.LINE or not _unlikeness_to_names(frame[column])[0]
        if may_be_lines and is_named_so and share_identified(frame, [column, *design]) >= 0.9:
            return column
    return None


def _doubt_counts(frame: pd.DataFrame, roles: dict[str, Role], settled: set[str]) -> None:
    """Change to "trait" the role of columns whose headings suggest trial labels, but which hold counts or ranks.

    This applies only to a table with one row per line. There, integers headed `Years` or `Reps` count the observations
    behind a line's mean, and `Place` is its rank. The `settled` columns keep their roles.
    """
    if not frame[entry_column(roles)].is_unique:
        return
    of_trials = [*PLACE_AND_TIME, *names.TRIAL, *names.ROW_LABELS["replicate"], *names.ROW_LABELS["block"]]
    for column in named(of_trials, list(frame), dict.fromkeys(settled, "")):
        is_count_or_rank = keyword(column).endswith("s") or numbers_rows(frame[column])
        if is_count_or_rank and holds_whole_numbers(frame[column]) and not holds_years(frame[column]):
            roles[column] = "trait"


def _names_the_entries(frame: pd.DataFrame, column: str, numbered: str, roles: Mapping[str, Role]) -> bool:
    """Whether a column of text has a name for each entry number of a trial, or for rows that are merely numbered."""
    if go_together(frame, column, numbered, having(roles, "environment", "experiment")):
        return True
    design = having(roles, *TRIAL_AND_DESIGN)
    return bool(design) and frame[numbered].is_unique and share_identified(frame, [column, *design]) >= 0.9


def _naming_environments(
    frame: pd.DataFrame, roles: Mapping[str, Role], without_role: list[str], year: str | None, location: str | None
) -> list[str]:
    """The columns that name the environment. `without_role` were chosen only as the year or the location."""
    chosen = having(roles, "environment")
    naming = _environment_columns(frame, roles, location, [*chosen, *without_role] if chosen else [])
    if not chosen and without_role and not tells_trials_apart(frame, naming, without_role):
        naming = list(without_role)
    for column in frame.columns:
        if column not in (year, location) or roles[column] != "ignore":
            continue
        is_harvest_year = column == year and "cycle" in roles.values() and column not in without_role
        if not is_harvest_year and tells_trials_apart(frame, [column], naming):
            naming.append(column)
    return naming


def _environment_columns(
    frame: pd.DataFrame, taken: Mapping[str, Role], location: str | None, chosen: list[str]
) -> list[str]:
    """List the columns that together name an environment: the `chosen` columns, and those headed by a place or a time.

    A column of place or time is added only if it separates trials that the columns before it do not, and if it does not
    have a different value in nearly every row.
    """
    columns = list(frame.columns)
    # The harvests of one plot fall in different years, and are still one trial, unless there were several plantings.
    words = PLACE_AND_TIME
    if "cycle" in taken.values():
        crop = having(taken, "line", "family", "environment", "experiment", "cycle")
        crop += [column for column in columns if column == location]
        crop += named(names.ENVIRONMENT + names.LOCATION, columns, taken)
        years = named(names.YEAR, columns, taken)
        if not years or frame.groupby(crop)[years[0]].nunique().max() == 1:
            words = names.ENVIRONMENT + names.LOCATION
    kept = list(chosen)
    for column in named(words, columns, taken):
        # A location may be each plot's own address, and an environment holds several records.
        names_each_row = len(frame) > FEW_LEVELS and frame[column].nunique() > 0.9 * len(frame)
        if not names_each_row and (not kept or tells_trials_apart(frame, [column], kept)):
            kept.append(column)
    return kept
