"""Plots of a returned field book that name another line than their design does: a mistake in sowing, or in typing."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from gs_core.domain.designs import TEST
from gs_core.domain.labels import keyword, spelling_key
from gs_core.domain.matching import SPOILT
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import FILLER
from gs_core.domain.questions import EVERY_PLOT, SowingQuestion, sowing_key
from gs_core.ingest.tables.entry_types import names_a_filler

ENTRY_COLUMNS = ["line", "type", "family"]
NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]*)?(?:E[-+]?[0-9]+)?", re.IGNORECASE)
# Names that a spreadsheet takes for a date or a time, such as 3-12 or MAR5.
LIKE_A_DATE = re.compile(
    r"[0-9]{1,4}(?:[-/.:][0-9]{1,4}){1,2}|[0-9]{1,2}[-/ ]?[a-z]{3,9}|[a-z]{3,9}[-/ ]?[0-9]{1,4}", re.IGNORECASE
)
# A date in figures or as a count of days, or a time.
DATE_IN_FIGURES = re.compile(r"[0-9]{1,4}[-/.:][0-9]{1,2}[-/.:][0-9]{1,4}|[0-9]{5}")


def is_mangled(typed: str, name: str, other_names: Collection[str]) -> bool:
    """Whether a name in a file is only what a spreadsheet or another text encoding has made of the book's name."""
    if NUMBER.fullmatch(typed) and NUMBER.fullmatch(name):
        rounded, exact = (float(number.replace(",", ".")) for number in (typed, name))
        is_rounded = "e" in typed.casefold() or len(name) > 15
        return abs(rounded - exact) <= (0.005 * abs(exact) if is_rounded else 0)
    if typed in other_names:
        return False
    if spelling_key(typed) == spelling_key(name):
        return True
    if LIKE_A_DATE.fullmatch(name) and (SPOILT.fullmatch(typed) or DATE_IN_FIGURES.fullmatch(typed)):
        return True
    if name.startswith(tuple("=+-@")) and typed.startswith("#"):
        return True
    if name.isascii():
        return False
    return keyword(typed) == keyword(name) or _ascii_part(typed) == _ascii_part(name)


def _ascii_part(name: str) -> str:
    """Keep what every text encoding leaves as it is."""
    return name.encode("ascii", "ignore").decode().replace("?", "")


def corrections_in(
    typed: pd.Series, book: pd.DataFrame, answers: Mapping[str, str], file: str, notes: list[Message]
) -> tuple[pd.DataFrame, list[SowingQuestion]]:
    """Compare the lines that a file gives, by plot ID, with its book's. Ask about those that differ.

    Gives the `ENTRY_COLUMNS` of each plot for which the user has answered that the file is right.
    """
    entries = book[ENTRY_COLUMNS].drop_duplicates("line").set_index("line", drop=False)
    pairs = pd.DataFrame({"id": typed.index, "in_book": book.loc[typed.index, "line"].array, "in_file": typed.array})
    pairs = pairs[(pairs["in_file"] != "") & (pairs["in_file"] != pairs["in_book"])].drop_duplicates()
    differences: dict[str | None, list[tuple[str, str, str]]] = {"book": [], "file": [], None: []}
    for plot_id, in_book, in_file in pairs.itertuples(index=False):
        if not is_mangled(in_file, in_book, entries.index):
            answer = answers.get(sowing_key(plot_id, in_file), answers.get(EVERY_PLOT))
            differences[answer].append((plot_id, in_book, in_file))
    if differences["book"]:
        plots = [plot_id for plot_id, _, _ in differences["book"]]
        notes.append(Message("book.sown_as_planned", file=file, count=len(plots), plots=plots))
    corrected = {plot_id: _entry(in_file, entries) for plot_id, _, in_file in differences["file"]}
    if corrected:
        notes.append(Message("book.sown_otherwise", file=file, count=len(corrected), plots=corrected))
    questions = [SowingQuestion(file, tuple(differences[None]))] if differences[None] else []
    return pd.DataFrame(list(corrected.values()), list(corrected), ENTRY_COLUMNS, dtype=str), questions


def _entry(line: str, entries: pd.DataFrame) -> list[str]:
    """Give the `ENTRY_COLUMNS` of a line that was sown by mistake, which need not be one of the book's `entries`."""
    if line in entries.index:
        return entries.loc[line].to_list()
    if names_a_filler(line):
        return [line, FILLER, ""]
    return [line, TEST, line if is_of_families(entries) else ""]


def is_of_families(plots: pd.DataFrame) -> bool:
    """Whether the tests among a book's plots are whole families."""
    tests = plots[plots["type"] == TEST]
    return bool(len(tests) and (tests["line"] == tests["family"]).all())
