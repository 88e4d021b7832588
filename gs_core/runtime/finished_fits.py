"""The fits that a job has finished, kept until its run is saved, so that a retry can skip them."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from gs_core.domain.errors import InputError
from gs_core.domain.plain import content_key, from_json, to_json
from gs_core.features.common.encoded import EncodedResult
from gs_core.features.common.fitted import load_models, model_files
from gs_core.features.common.versions import exact_versions
from gs_core.store.runs import load_run, save_run


@dataclass(frozen=True)
class _Contents:
    """A kept fit's summary, with a list of its parts by which a lost file is noticed."""

    summary_json: str
    tables: tuple[str, ...]
    has_models: bool


class FinishedFits:
    """Stores each encoded fit as a small run, in a folder of its own.

    Fits made by other versions of the software are not found, so that one run never mixes two versions.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def keep(self, name: str, fit: EncodedResult) -> None:
        """Store a fit under this name."""
        contents = _Contents(fit.summary_json, tuple(fit.tables), has_models=bool(fit.models))
        save_run(replace(fit, summary_json=to_json(contents)), self._folder_of(name))

    def recall(self, name: str) -> EncodedResult | None:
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


def _load_fit(folder: Path) -> EncodedResult:
    stored = load_run(folder)
    contents = from_json(_Contents, stored.summary_json)
    tables = {name: stored.tables[name] for name in contents.tables}
    models = load_models(model_files(folder / "model")) if contents.has_models else []
    return EncodedResult(tables, contents.summary_json, tuple(models))
