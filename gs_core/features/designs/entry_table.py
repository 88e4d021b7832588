"""A trial's entries as a table that the user edits."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from gs_core.domain.labels import clean
from gs_core.features.designs.spec import Entry

Cells = Mapping[str, Any]


def editable_table(entries: Sequence[Entry]) -> pd.DataFrame:
    """Give a row for each entry, and a column for each of its fields."""
    table = pd.DataFrame([vars(entry) for entry in entries], columns=[field.name for field in fields(Entry)])
    return table.astype({"line": str, "is_check": bool, "family": str, "seed": float, "replicates": "Int64"})


def with_table_edits(
    entries: Sequence[Entry], edited_rows: Mapping[int, Cells], added_rows: Sequence[Cells], deleted_rows: Sequence[int]
) -> tuple[Entry, ...]:
    """Apply changes to the rows of `editable_table`, which are named by position. A row without a name is no entry."""
    rows = [vars(entry) | dict(edited_rows.get(at, {})) for at, entry in enumerate(entries) if at not in deleted_rows]
    edited = [
        Entry(
            line=clean(row.get("line") or ""),
            is_check=bool(row.get("is_check")),
            family=clean(row.get("family") or ""),
            seed=None if row.get("seed") is None else float(row["seed"]),
            replicates=int(row["replicates"]) if row.get("replicates") else None,
        )
        for row in (*rows, *added_rows)
    ]
    return tuple(entry for entry in edited if entry.line)
