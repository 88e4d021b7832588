"""Refuses a plain table of genotypes whose first row or first column holds calls, where names should be."""

import re
from itertools import islice

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.letters import look_like_letters
from gs_core.ingest.genotypes.formats.wells import is_no_call
from gs_core.ingest.tables.table import ID_WORDS, Table

SAMPLED_ROWS = 50
SAMPLED_COLUMNS = 500
# A diploid's dosage, the 9 that some programs write for a gap, or a VCF's call.
USUAL_CALL = re.compile(r"-?[012]([.,][0-9]+)?([eE]-[0-9]+)?|9|[0-9.]([/|][0-9.])+")
FRACTIONAL_DOSAGE = re.compile(r"[0-7][.,][0-9]+")
# Without a header, a few columns of families or positions may still stand among the calls.
LEAST_SHARE_OF_CALLS = 0.75


def refuse_nameless_rows(table: Table) -> None:
    """Refuse a table with no column of names, whose first column repeats a few calls like those beside it."""
    if ID_WORDS.intersection(map(keyword, table.header)):
        return
    rows = [cells[:SAMPLED_COLUMNS] for _, cells in islice(table.rows(), SAMPLED_ROWS)]
    firsts = [cells[0].strip() for cells in rows]
    beside = {cell.strip() for cells in rows for cell in cells[1:]}
    if 2 * len(set(firsts)) <= len(firsts) and beside.issuperset(firsts) and any(firsts):
        raise InputError(Message("genotypes.nameless_rows", file=table.name, calls=dict.fromkeys(firsts)))


def refuse_headerless(table: Table) -> None:
    """Refuse a table whose first row holds calls like those below it. A header that the user named is trusted."""
    corner, *headings = table.header[:SAMPLED_COLUMNS]
    if table.options.header_row or not corner or keyword(corner) in ID_WORDS:
        return
    below = {cell.strip() for _, cells in islice(table.rows(), SAMPLED_ROWS) for cell in cells[1:SAMPLED_COLUMNS]}
    in_letters = look_like_letters(below)

    def is_call(cell: str) -> bool:
        if cell in below or is_no_call(cell, table.options.missing):
            return True
        if in_letters:
            return len(cell) > 1 and look_like_letters([cell])
        return bool(USUAL_CALL.fullmatch(cell) or FRACTIONAL_DOSAGE.fullmatch(cell))

    filled = [cell for cell in headings if cell]
    if filled and sum(map(is_call, filled)) >= LEAST_SHARE_OF_CALLS * len(filled):
        raise InputError(Message("genotypes.no_header", file=table.name, row=table.header_row, cells=table.header))
