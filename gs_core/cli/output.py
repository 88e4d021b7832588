"""What the commands write: files for programs, and a progress bar and notes on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from gs_core.analyses.fitted import save_models
from gs_core.analyses.outcome import Outcome
from gs_core.data.context import Monitor
from gs_core.data.errors import InputError


class _Bar(Monitor):
    def __init__(self, display: Progress) -> None:
        self.display, self.task = display, display.add_task("", total=1)

    def progress(self, done: float, stage: str) -> None:
        self.display.update(self.task, completed=max(done, self.display.tasks[0].completed), description=stage)


@contextmanager
def progress_bar() -> Iterator[Monitor]:
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True)) as display:
        bar = _Bar(display)
        try:
            yield bar
        except BaseException:
            display.remove_task(bar.task)
            raise
        bar.progress(1, "Done")


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    given = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(path) for path in given):
            raise InputError(f"{output} is one of the input files, and would be overwritten. Write somewhere else.")


def check_folder(folder: Path, written: Iterable[str], inputs: Iterable[Path]) -> None:
    """Before the work, so that none is done in vain."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and --out needs a folder. Name another.")
    refuse_overwriting([folder / name for name in written], inputs)


def write_csv(table: pd.DataFrame, path: Path, digits: int = 15) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, float_format=f"%.{digits}g", lineterminator="\n")


def write_outcome(outcome: Outcome, folder: Path) -> None:
    for name, table in outcome.tables.items():
        write_csv(table, folder / f"{name}.csv")
    summary = json.dumps(outcome.summary, indent=2, allow_nan=False)
    (folder / "summary.json").write_text(summary + "\n", encoding="utf-8")
    if outcome.models:
        save_models(outcome.models, folder / "model")
    show_notes(outcome.notes)


def show_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        print(f"Note: {note}", file=sys.stderr)
