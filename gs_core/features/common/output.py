"""What the commands write: files for programs, and a progress bar and notes on standard error."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from gs_core.atomic import patiently
from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.encoded import EncodedResult
from gs_core.features.common.fitted import save_models
from gs_core.features.common.result import Result
from gs_core.features.common.wording import worded_json
from gs_core.features.common.written_files import WrittenFiles, content_hash

R = TypeVar("R", bound=Result)
# What each command writes whatever its flags and data, besides summary.json.
ALWAYS_WRITTEN = {
    "predict": ("ranking.csv", "adjusted_means.csv", "model/model.json"),
    "validate": ("predictions.csv", "metrics.csv", "fold_metrics.csv", "leaderboard.csv"),
    "score": ("ranking.csv", "markers.csv"),
    "trial": ("entries.csv",),
    "seasons": (
        *("trials.csv", "means.csv", "lines.csv", "years.csv", "against_checks.csv", "locations.csv"),
        *("correlations.csv", "stability.csv", "regions.csv", "gain.csv", "cohorts.csv", "year_links.csv"),
    ),
    "families": ("families.csv",),
    "crosses": ("crosses.csv", "parents.csv", "coancestry.csv"),
    "blocks": ("blocks.csv", "places.csv", "haplotypes.csv", "decay.csv"),
    "parents": ("parents.csv", "swaps.csv", "doubted_parents.csv"),
    "impute": ("genotypes.csv.gz", "panels.csv", "lines.csv", "chromosomes.csv", "markers.csv"),
    "design": ("field_book.csv", "sites.csv", "sown.csv"),
    "brapi": (),
    "weather": ("weather.csv",),
    "gwas": ("markers.csv",),
}


@dataclass
class _Run:
    """The command that is running, and the input files that it has declared to `check_folder`."""

    command: str
    inputs: list[Path] = field(default_factory=list)


_RUN: ContextVar[_Run] = ContextVar("run")


@contextmanager
def running(command: str) -> Iterator[None]:
    """Name the command to which the files written inside this block are credited."""
    token = _RUN.set(_Run(command))
    try:
        yield
    finally:
        _RUN.reset(token)


def _current_run() -> _Run:
    return _RUN.get(_Run(""))


class _Bar(Monitor):
    """A monitor that moves a progress bar, never backwards."""

    def __init__(self, display: Progress) -> None:
        self.display = display
        self.task = display.add_task("", total=1)

    def progress(self, done: float, stage: Message) -> None:
        completed = max(done, self.display.tasks[0].completed)
        self.display.update(self.task, completed=completed, description=str(stage))


@contextmanager
def progress_bar() -> Iterator[Monitor]:
    """Yield a monitor that draws a progress bar on standard error. The bar is removed if the work fails."""
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True)) as display:
        bar = _Bar(display)
        try:
            yield bar
        except BaseException:
            display.remove_task(bar.task)
            raise
        bar.progress(1, Message("stage.done"))


def _is_among(path: Path, inputs: Iterable[Path]) -> bool:
    return path.exists() and any(given.exists() and path.samefile(given) for given in inputs)


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise InputError if any of the output paths is one of the input files."""
    given = list(inputs)
    for output in outputs:
        if _is_among(output, given):
            raise InputError(Message("output.is_an_input", path=output))


def _refuse_users_file(record: WrittenFiles, name: str) -> None:
    """Raise InputError if writing the file would destroy something that Winnow cannot show it wrote."""
    path = record.folder / name
    if path.parent.is_file():
        raise InputError(Message("output.file_for_folder", path=path.parent))
    if record.may_replace(name):
        return
    if name in record.files:
        raise InputError(Message("output.changed_since", path=path))
    raise InputError(Message("output.not_ours", path=path))


def check_folder(folder: Path, written: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse an output folder before the work, if the run is sure to overwrite an input or a user's file there.

    `written` names the files that the run may write. A user's file of such a name stands in the way only if the run
    does write it, which `write_result` checks. An input of such a name that Winnow wrote is refused at once.
    """
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(Message("output.not_a_folder", path=nearest))
    run = _current_run()
    run.inputs += inputs
    record = WrittenFiles(folder)
    certain = [*ALWAYS_WRITTEN.get(run.command, ()), "summary.json"]
    likely = [name for name in written if name in record.written_by(run.command)]
    refuse_overwriting([folder / name for name in (*certain, *likely)], run.inputs)
    for name in certain:
        _refuse_users_file(record, name)


def _write_csv(table: pd.DataFrame, path: Path, digits: int = 15) -> None:
    table.to_csv(path, index=False, float_format=f"%.{digits}g", lineterminator="\n")


def _holds_the_same(path: Path, draft: Path) -> bool:
    return path.is_file() and content_hash(path) == content_hash(draft)


def write_table(table: pd.DataFrame, path: Path, digits: int = 15) -> None:
    """Write one CSV file, unless that would overwrite a user's file."""
    if path.is_char_device() or path.is_fifo() or path.parent == Path("/dev"):
        _write_csv(table, path, digits)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    record = WrittenFiles(path.parent)
    with tempfile.TemporaryDirectory(prefix="winnow-results-", dir=path.parent) as drafts:
        draft = Path(drafts) / path.name
        _write_csv(table, draft, digits)
        if not _holds_the_same(path, draft):
            _refuse_users_file(record, path.name)
        _move_into_place(Path(drafts), [path.name], record)


def write_result(result: Result, folder: Path) -> None:
    """Write the tables, the summary and any models, as `write_made` does."""
    write_made(lambda drafts: result, folder)


def write_made(make: Callable[[Path], R], folder: Path) -> R:
    """Write the result that `make` gives, and remove what the same command left there in an earlier run.

    `make` is given a folder for any files that it writes as it goes, because they are too large to hold.

    Everything is first written aside. If a user's file stands in the way, the results stay there and an InputError
    says where, so that neither the file nor the work is lost.
    """
    folder.mkdir(parents=True, exist_ok=True)
    record = WrittenFiles(folder)
    drafts = Path(tempfile.mkdtemp(prefix="winnow-results-", dir=folder))
    try:
        result = make(drafts)
        names = _write_drafts(result.encoded(), drafts)
    except BaseException:
        shutil.rmtree(drafts)
        raise
    try:
        refuse_overwriting([folder / name for name in names], _current_run().inputs)
        for name in names:
            if not _holds_the_same(folder / name, drafts / name):
                _refuse_users_file(record, name)
    except InputError as error:
        raise InputError(Message("output.kept_aside", cause=error.message, folder=drafts)) from error
    notes = _remove_earlier_files(record, keep=names)
    _move_into_place(drafts, names, record)
    patiently(shutil.rmtree, drafts)
    show_notes([*result.notes, *notes])
    return result


def _write_drafts(encoded: EncodedResult, drafts: Path) -> list[str]:
    """Write a result into a folder, and return the paths of all files inside that folder."""
    for name, table in encoded.tables.items():
        _write_csv(table, drafts / f"{name}.csv")
    summary = json.dumps(worded_json(encoded.summary_json), indent=2)
    (drafts / "summary.json").write_text(summary + "\n", encoding="utf-8")
    if encoded.models:
        save_models(encoded.models, drafts / "model")
    return sorted(path.relative_to(drafts).as_posix() for path in drafts.rglob("*") if path.is_file())


def _move_into_place(drafts: Path, names: list[str], record: WrittenFiles) -> None:
    """Move the named files from `drafts` into the record's folder, and record them as Winnow's.

    The record is saved even if a move fails, as it does on Windows for a table that is open in Excel.
    """
    try:
        for name in names:
            path = record.folder / name
            path.parent.mkdir(exist_ok=True)
            patiently(shutil.move, drafts / name, path.resolve())
            record.add(name, _current_run().command)
    finally:
        record.save()


def _remove_earlier_files(record: WrittenFiles, *, keep: list[str]) -> list[Message]:
    """Remove the running command's earlier files, which must not pass for this run's.

    One that the user has edited, or that this run read, stays. A note is returned for each.
    """
    run = _current_run()
    notes = []
    for name in record.written_by(run.command):
        if name in keep:
            continue
        path = record.folder / name
        if record.is_unchanged(name) and not _is_among(path, run.inputs):
            patiently(os.unlink, path)
        if path.exists():
            notes.append(Message("output.earlier_file_kept", path=path))
        else:
            del record.files[name]
    return notes


def show_notes(notes: Iterable[Message]) -> None:
    """Print each note once, on standard error."""
    for note in dict.fromkeys(notes):
        print(f"Note: {note}", file=sys.stderr)
