"""Finished runs on disk: Parquet tables, a JSON summary and the fitted models."""

import json
from pathlib import Path

import pandas as pd

from gs_core.atomic import appearing
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json, to_json
from gs_core.features.common.encoded import EncodedResult
from gs_core.features.common.fitted import save_models
from gs_core.features.common.wording import message_columns

# The key, in a Parquet file's metadata, of the names of the columns whose cells are messages or text written as JSON.
MESSAGE_COLUMNS = "message_columns"


def save_run(encoded: EncodedResult, folder: Path) -> None:
    """Write a result into a new folder, which appears only once it is complete."""
    with appearing(folder) as scratch:
        scratch.mkdir()
        for name, table in encoded.all_tables.items():
            _save_table(table, scratch / f"{name}.parquet")
        if encoded.models:
            save_models(encoded.models, scratch / "model")
        (scratch / "summary.json").write_text(encoded.summary_json, encoding="utf-8")


def load_run(folder: Path) -> EncodedResult:
    """Read a result without its models, which are large and seldom wanted. Raises ValueError if it is damaged."""
    tables = {path.stem: _load_table(path) for path in sorted(folder.glob("*.parquet"))}
    summary_json = (folder / "summary.json").read_text(encoding="utf-8")
    # Parsed only to find damage here, before an import accepts the folder.
    json.loads(summary_json)
    return EncodedResult(tables, summary_json)


def _save_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table as Parquet. A column with messages is written as JSON, cell by cell."""
    stored = table.copy(deep=False)
    names = message_columns(table)
    for name in names:
        stored[name] = table[name].map(to_json, na_action="ignore")
    if names:
        stored.attrs[MESSAGE_COLUMNS] = names
    stored.to_parquet(path, index=False)


def _load_table(path: Path) -> pd.DataFrame:
    """Read a table that `_save_table` wrote, with its messages."""
    table = pd.read_parquet(path)
    for name in table.attrs.pop(MESSAGE_COLUMNS, ()):
        cells = {text: _cell_of(text) for text in table[name].dropna().unique()}
        table[name] = table[name].astype(object).map(cells.get)
    return table


def _cell_of(text: str) -> Message | str:
    return from_json(Message, text) if text.startswith("{") else from_json(str, text)
