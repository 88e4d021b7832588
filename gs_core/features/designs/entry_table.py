"""A trial's entries as a table that the user edits."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.designs import TEST
from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.language import reader
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK
from gs_core.features.common.table_words import code_word
from gs_core.features.designs.spec import Entry

Cells = Mapping[str, Any]
# A comma before three digits could be either mark, so it is not taken.
AMOUNT = re.compile(r"[0-9]*(?:\.[0-9]*|,[0-9]{1,2}|,[0-9]{4,})?")
POINT_BEFORE_THREE = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")


def _written(seed: float) -> str:
    """Write an amount with the reader's decimal mark. After a comma, a fourth digit tells decimals from thousands."""
    written = np.format_float_positional(seed, trim="-").replace(".", reader().decimal_mark)
    return written if AMOUNT.fullmatch(written) else f"{written}0"


def _cells_of(entry: Entry) -> dict[str, Any]:
    return {
        "line": entry.line,
        "type": code_word(CHECK if entry.is_check else TEST),
        "family": entry.family,
        "seed": "" if entry.seed is None else _written(entry.seed),
        "replicates": str(entry.replicates or ""),
    }


def editable_table(entries: Sequence[Entry]) -> pd.DataFrame:
    """Give a row for each entry. Its numbers are text, since the browser would read 2,5 as 25."""
    table = pd.DataFrame(map(_cells_of, entries), columns=list(_cells_of(Entry(""))))
    return table.astype(str)


def with_table_edits(
    entries: Sequence[Entry], edited_rows: Mapping[int, Cells], added_rows: Sequence[Cells], deleted_rows: Sequence[int]
) -> tuple[Entry, ...]:
    """Apply changes to the rows of `editable_table`, which are named by position. A row without a name is no entry."""
    kept = (at for at in range(len(entries)) if at not in deleted_rows)
    rows = [_cells_of(entries[at]) | dict(edited_rows.get(at, {})) for at in kept]
    edited = [_entry(row) for row in (*rows, *added_rows)]
    return tuple(entry for entry in edited if entry.line)


def _entry(row: Cells) -> Entry:
    """Read one row. A whole list in one cell is refused, and so is seed that is no plain number."""
    line = clean(row.get("line") or "")
    if re.search(r"[\t\r\n]", line):
        raise InputError(Message("entries.list_in_a_cell"))
    seed = clean(row.get("seed") or "")
    may_be_thousands = reader().thousands_mark == "." and POINT_BEFORE_THREE.fullmatch(seed)
    if not AMOUNT.fullmatch(seed) or seed == "." or may_be_thousands:
        raise InputError(Message("entries.not_an_amount", line=line, text=seed))
    return Entry(
        line=line,
        is_check=row.get("type") == code_word(CHECK),
        family=clean(row.get("family") or ""),
        seed=float(seed.replace(",", ".")) if seed else None,
        replicates=int(row["replicates"]) if row.get("replicates") else None,
    )
