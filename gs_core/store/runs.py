"""Finished runs on disk: Parquet tables, a JSON summary and the fitted models."""

import json
from pathlib import Path

import pandas as pd

from gs_core.features.common.fitted import save_models
from gs_core.features.common.outcome import Outcome
from gs_core.store.atomic import appearing


def save_run(outcome: Outcome, folder: Path) -> None:
    with appearing(folder) as scratch:
        scratch.mkdir()
        for name, table in outcome.all_tables.items():
            table.to_parquet(scratch / f"{name}.parquet", index=False)
        if outcome.models:
            save_models(outcome.models, scratch / "model")
        (scratch / "summary.json").write_text(json.dumps(outcome.summary, allow_nan=False), encoding="utf-8")


def load_run(folder: Path) -> Outcome:
    """Without its models, which are large and seldom wanted."""
    tables = {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}
    return Outcome(tables, json.loads((folder / "summary.json").read_text(encoding="utf-8")))
