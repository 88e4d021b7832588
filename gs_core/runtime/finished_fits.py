"""The fits that a job has finished, kept until its run is saved, so that a retry can skip them."""

import shutil
from pathlib import Path

import pandas as pd

from gs_core.domain.plain import content_key
from gs_core.features.common.fitted import load_models, model_files
from gs_core.features.common.outcome import Outcome
from gs_core.features.common.versions import exact_versions
from gs_core.features.prediction import HeldOut, Ranking
from gs_core.store.runs import load_run, save_run


class FinishedFits:
    """Each is stored as a small run. Those of other software are not found, so that one run never mixes two."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _place(self, name: str) -> Path:
        # Short, because Windows limits a path's length.
        return self.folder / content_key(name, exact_versions())[:16]

    def keep(self, name: str, result: HeldOut | Ranking) -> None:
        if isinstance(result, Ranking):
            outcome = Outcome(result.tables, {"fit": result.summary, "tables": list(result.tables)}, (result.fitted,))
        else:
            tables = {"rows": result.rows}
            about: dict = {"notes": result.notes, "seconds": result.seconds}
            if (masked := result.masked) is not None:
                tables["masked"], about["hidden"] = masked.set_axis(map(str, masked), axis=1), list(masked)
            outcome = Outcome(tables, about)
        save_run(outcome, self._place(name))

    def recall(self, name: str) -> HeldOut | Ranking | None:
        if not (place := self._place(name)).exists():
            return None
        try:
            return _read(place)
        except (OSError, ValueError, KeyError):
            # A power cut can leave a renamed folder with empty files.
            shutil.rmtree(place, ignore_errors=True)
            return None


def _read(place: Path) -> HeldOut | Ranking:
    stored = load_run(place)
    tables, about = stored.all_tables, stored.summary
    if "fit" in about:
        (fitted,) = load_models(model_files(place / "model"))
        return Ranking({name: tables[name] for name in about["tables"]}, about["fit"], fitted)
    if (masked := tables.get("masked")) is not None:
        masked.columns = pd.MultiIndex.from_tuples(about["hidden"])
    return HeldOut(tables["rows"], masked, tuple(about["notes"]), about["seconds"])
