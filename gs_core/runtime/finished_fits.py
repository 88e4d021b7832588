"""The fits that a job has finished, kept until its run is saved, so that a retry can skip them."""

import shutil
from dataclasses import replace
from pathlib import Path

from gs_core.domain.errors import InputError
from gs_core.domain.plain import content_key
from gs_core.features.common.fitted import load_models, model_files
from gs_core.features.common.outcome import Outcome
from gs_core.features.common.versions import exact_versions
from gs_core.store.runs import load_run, save_run


class FinishedFits:
    """Stores each encoded fit as a small run, in a folder of its own.

    Fits made by other versions of the software are not found, so that one run never mixes two versions.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def keep(self, name: str, fit: Outcome) -> None:
        """Store a fit under this name, with a list of its parts by which a lost file is noticed."""
        contents = {"summary": fit.summary, "tables": list(fit.tables), "has_models": bool(fit.models)}
        save_run(replace(fit, summary=contents), self._folder_of(name))

    def recall(self, name: str) -> Outcome | None:
        """Load the fit that was stored under this name. None if there is none, or if it is damaged."""
        folder = self._folder_of(name)
        if not folder.exists():
            return None
        try:
            return _load_fit(folder)
        except (OSError, ValueError, KeyError, InputError):
            # A power cut can leave a renamed folder with empty files.
            shutil.rmtree(folder, ignore_errors=True)
            return None

    def _folder_of(self, name: str) -> Path:
        # The name is short, because Windows limits a path's length.
        return self.folder / content_key(name, exact_versions())[:16]


def _load_fit(folder: Path) -> Outcome:
    stored = load_run(folder)
    contents = stored.summary
    tables = {name: stored.tables[name] for name in contents["tables"]}
    models = load_models(model_files(folder / "model")) if contents["has_models"] else []
    return Outcome(tables, contents["summary"], tuple(models))
