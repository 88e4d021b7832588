"""Finished runs on disk: Parquet tables, a JSON summary and the fitted models."""

import json
from pathlib import Path

import pandas as pd

from gs_core.features.common.encoded import EncodedResult
from gs_core.features.common.fitted import save_models
from gs_core.store.atomic import appearing


def save_run(encoded: EncodedResult, folder: Path) -> None:
    """Write a result into a new folder, which appears only once it is complete."""
    with appearing(folder) as scratch:
        scratch.mkdir()
        for name, table in encoded.all_tables.items():
            table.to_parquet(scratch / f"{name}.parquet", index=False)
        if encoded.models:
            save_models(encoded.models, scratch / "model")
        (scratch / "summary.json").write_text(encoded.summary_json, encoding="utf-8")


def load_run(folder: Path) -> EncodedResult:
    """Read a result without its models, which are large and seldom wanted. Raises ValueError if it is damaged."""
    tables = {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}
    summary_json = (folder / "summary.json").read_text(encoding="utf-8")
    # Parsed only to find damage here, before an import accepts the folder.
    json.loads(summary_json)
    return EncodedResult(tables, summary_json)
