"""Pedigrees: a line with its two parents, or with its cross written in Purdy's notation."""

import re
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from gs_core.data.errors import InputError, counted, listed, quoted
from gs_core.readers import names
from gs_core.readers.sites import IGNORE, Layout, SiteOptions, SiteReading, SiteTable
from gs_core.readers.source import Source

PEDIGREE = Layout(
    {
        "line": (*names.LINE, "progeny", "progenyname", "offspring"),
        "mother": names.MOTHER,
        "father": names.FATHER,
        "cross": names.CROSS,
    },
    IGNORE,
    lambda cells: False,
)
UNKNOWN_PARENTS = ("0", "unknown", "unk", "op", "open", "-9", "-99", "-999")
SELFED = ("self", "selfed")
BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
# A number above this between slashes is a line's name.
DEEPEST_CROSS = 12


def read_pedigree(source: Source, options: SiteOptions) -> SiteReading:
    """`rows` have each line's mother and father, "" if unknown."""
    file = SiteTable(source, options, PEDIGREE)
    lines = file.labels(file.require("line"))
    rows = pd.DataFrame({role: file.labels(role) for role in ("mother", "father")})
    if "mother" not in file.column and "father" not in file.column:
        if "cross" not in file.column:
            file.require("mother", "cross")
        crosses = file.labels("cross").mask(lambda cross: cross == lines, "")
        parents = crosses.map(purdy_parents)
        if len(unread := crosses[parents.isna() & (crosses != "")].unique()):
            file.notes.append(
                f"{file.name}: no two parents could be read from {counted(len(unread), 'pedigree')} "
                f"({listed(unread, 3)})."
            )
        rows = pd.DataFrame([pair or ("", "") for pair in parents], rows.index, rows.columns)
    rows = rows.mask(rows.map(str.casefold).isin(UNKNOWN_PARENTS), "").assign(name=lines)[lines != ""].drop_duplicates()
    rows["father"] = rows["father"].mask(rows["father"].str.casefold().isin(SELFED), rows["mother"])
    blank = (rows["mother"] == "") & (rows["father"] == "")
    rows = rows[~(blank & rows["name"].duplicated(keep=False))]
    for row, name in rows.loc[rows["name"].duplicated(), "name"].head(1).items():
        raise InputError(f"{file.name}, row {row}: {quoted(name)} is listed twice, with different parents. Keep one.")
    refuse_loops(rows := rows.set_index("name"), file.name)
    return SiteReading(file.name, file.roles, "line", rows, tuple(file.notes))


def refuse_loops(pedigree: pd.DataFrame, file: str) -> None:
    try:
        TopologicalSorter({line: set(parents) - {""} for line, *parents in pedigree.itertuples()}).prepare()
    except CycleError as error:
        loop = error.args[1]
        raise InputError(
            f"{file}: {quoted(loop[0])} is its own ancestor ({listed(loop)}). Correct its parents."
        ) from error


def purdy_parents(cross: str) -> tuple[str, str] | None:
    """The female and male of the last cross, which is at the highest of /, //, /3/ and so on. None if unclear."""
    text = bare = re.sub(r"\s*\(=[^()]*\)", "", cross).strip(" '")
    while (hidden := BRACKETED.sub(lambda found: "_" * len(found[0]), bare)) != bare:
        bare = hidden
    signs = [
        (sign, int(sign[1] or len(sign[0])))
        for sign in re.finditer(rf"/({'|'.join(map(str, range(3, DEEPEST_CROSS + 1)))})/|//|/", bare)
    ]
    signs = signs or [(sign, 1) for sign in re.finditer(r"\s[xX×]\s|×", bare)]
    highest = [sign for sign, level in signs if level == max(level for _, level in signs)]
    if len(highest) != 1 or re.search(r"[()\[\]]", bare):
        return None
    sign = highest[0]
    female, male = text[: sign.start()].strip(), text[sign.end() :].strip()
    if not female or not male or female.endswith("*") or male.startswith("*"):
        return None
    # A*3/B is A crossed to the A*2/B before it.
    left, right = re.fullmatch(r"(.+)\*([2-9])", female), re.fullmatch(r"([2-9])\*(.+)", male)
    if left and right:
        return None
    if left:
        return left[1], f"{left[1]}{f'*{int(left[2]) - 1}' if left[2] != '2' else ''}{sign[0]}{male}"
    if right:
        return f"{female}{sign[0]}{f'{int(right[1]) - 1}*' if right[1] != '2' else ''}{right[2]}", right[2]
    return female, male
