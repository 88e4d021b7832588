"""Pedigrees: a line with its two parents, or with its cross written in Purdy's notation."""

import re
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.relatives.parents import (
    OPEN_POLLINATED,
    POLLEN_MIX,
    SIDES,
    is_selfed,
    is_unknown_mark,
    joined_words,
    unknown_parents,
    without_marks,
)
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import IGNORE, Layout, SiteOptions, SiteReading, SiteTable

PEDIGREE = Layout(
    {
        "line": (*names.LINE, *names.HEADINGS["progeny"]),
        "mother": names.MOTHER,
        "father": names.FATHER,
        "cross": names.CROSS,
        "cross-type": names.HEADINGS["cross_type"],
    },
    IGNORE,
    lambda cells: False,
)
BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
# The slash of N/A is no cross.
NOT_AVAILABLE = re.compile(r"(^|[/(×]\s*|\sx\s+)#?n/a(?=$|\s*[/)×]|\s+x\s)", re.IGNORECASE)
# A number above this between slashes is a line's name.
DEEPEST_CROSS = 12


def read_pedigree(source: Source, options: SiteOptions) -> SiteReading:
    """Read a pedigree. The rows have each line's mother and father, which are blank if unknown."""
    file = SiteTable(source, options, PEDIGREE)
    lines = file.labels(file.require("line"))
    from_crosses = "mother" not in file.column and "father" not in file.column
    if from_crosses:
        rows = _parents_in_crosses(file, lines)
    else:
        rows = pd.DataFrame({side: file.labels(side) for side in SIDES})
    marks = unknown_parents(rows.set_axis(lines), options.table.missing, from_crosses=from_crosses)
    rows = without_marks(rows, marks, file.name, file.notes)
    if "cross-type" in file.column:
        rows = _by_cross_type(rows, lines, file)
    rows = rows.assign(name=lines)[lines != ""].drop_duplicates()
    blank = (rows["mother"] == "") & (rows["father"] == "")
    rows = rows[~(blank & rows["name"].duplicated(keep=False))]
    repeated = rows["name"].duplicated()
    if repeated.any():
        row = repeated.idxmax()
        name = rows.at[row, "name"]
        raise InputError(Message("pedigree.listed_twice", file=file.name, row=row, line=name))
    rows = rows.set_index("name")
    refuse_loops(rows, file.name)
    return SiteReading(file.name, file.roles, "line", rows, tuple(file.notes))


def _parents_in_crosses(file: SiteTable, lines: pd.Series) -> pd.DataFrame:
    """Split each Purdy string into a mother and a father, and note those that cannot be split."""
    if "cross" not in file.column:
        file.require("mother", "cross")
    crosses = file.labels("cross")
    # A mark may itself hold a slash, as N/D does.
    is_mark = crosses.map(lambda cross: "/" in cross and is_unknown_mark(cross))
    crosses = crosses.mask((crosses == lines) | is_mark | crosses.isin(file.options.table.missing), "")
    parents = crosses.map(purdy_parents)
    unread = crosses[parents.isna() & (crosses != "")].unique()
    if len(unread):
        file.notes.append(Message("pedigree.crosses_unread", file=file.name, count=len(unread), crosses=unread))
    return pd.DataFrame([pair or ("", "") for pair in parents], crosses.index, SIDES)


def _by_cross_type(parents: pd.DataFrame, lines: pd.Series, file: SiteTable) -> pd.DataFrame:
    """Give a selfed line its mother as father, and blank the parents that are groups of plants.

    The father of an open, polycross or bulk cross is a group. In Breedbase's `bulk`, `bulk_self` and `bulk_open` the
    mother is one, and the father of its `bulk` is one plant. A name that the file also has as a line, or as a single
    parent elsewhere, is one plant all the same.
    """
    types = file.labels("cross-type").map(joined_words)
    is_breedbase = keyword(file.column.get("mother", "")).startswith("femaleparent")
    bulk_of_mothers = (types == "bulk") & (parents["father"] != "") & is_breedbase
    is_group = pd.DataFrame(
        {
            "mother": bulk_of_mothers | types.isin(("bulkself", "bulkopen")),
            "father": ~bulk_of_mothers & types.isin({*OPEN_POLLINATED, *POLLEN_MIX, "bulkself"}),
        }
    )
    plants = {*lines, *parents.mask(is_group, "").to_numpy().ravel()}
    groups = set(parents.to_numpy().ravel()) - plants - {""}
    if groups:
        file.notes.append(Message("pedigree.groups_of_plants", file=file.name, groups=sorted(groups)))
    parents = parents.mask(parents.isin(groups), "")
    selfed = file.labels("cross-type").map(is_selfed) & (parents["father"] == "")
    return parents.assign(father=parents["father"].mask(selfed, parents["mother"]))


def refuse_loops(pedigree: pd.DataFrame, file: str) -> None:
    """Refuse a pedigree in which a line is its own ancestor."""
    try:
        TopologicalSorter({line: set(parents) - {""} for line, *parents in pedigree.itertuples()}).prepare()
    except CycleError as error:
        loop = error.args[1]
        raise InputError(Message("pedigree.loop", file=file, line=loop[0], loop=loop)) from error


def purdy_parents(cross: str) -> tuple[str, str] | None:
    """Split a pedigree into the female and male of its last cross. None if that is unclear.

    The last cross is at the highest of /, //, /3/ and so on.
    """
    text = re.sub(r"\s*\(=[^()]*\)", "", cross).strip(" '")
    text = NOT_AVAILABLE.sub(r"\1NA", text)
    # What stands in brackets is one parent, so its signs are hidden, from the innermost brackets outwards.
    bare = text
    while BRACKETED.search(bare):
        bare = BRACKETED.sub(lambda found: "_" * len(found[0]), bare)
    signs = [
        (sign, int(sign[1] or len(sign[0])))
        for sign in re.finditer(rf"/({'|'.join(map(str, range(3, DEEPEST_CROSS + 1)))})/|//|/", bare)
    ]
    signs = signs or [(sign, 1) for sign in re.finditer(r"\s[xX×]\s|×", bare)]
    highest = [sign for sign, level in signs if level == max(level for _, level in signs)]
    if len(highest) != 1 or re.search(r"[()\[\]]", bare):
        return None
    sign = highest[0]
    female = text[: sign.start()].strip()
    male = text[sign.end() :].strip()
    if not female or not male or female.endswith("*") or male.startswith("*"):
        return None
    # A*3/B is A crossed to the A*2/B before it.
    left = re.fullmatch(r"(.+)\*([2-9])", female)
    right = re.fullmatch(r"([2-9])\*(.+)", male)
    if left and right:
        return None
    if left:
        recurrent = left[1]
        n_earlier = int(left[2]) - 1
        earlier = f"{recurrent}*{n_earlier}" if n_earlier > 1 else recurrent
        return recurrent, f"{earlier}{sign[0]}{male}"
    if right:
        recurrent = right[2]
        n_earlier = int(right[1]) - 1
        earlier = f"{n_earlier}*{recurrent}" if n_earlier > 1 else recurrent
        return f"{female}{sign[0]}{earlier}", recurrent
    return female, male
