"""Converts a workspace of format 1, once, so that a kill at any moment loses nothing.

All that will change is first copied to a backup, in which each file appears whole or not at all. Each is then
converted from its copy, so a second attempt does the same as the first. The database comes last, in one transaction
with its format number.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from gs_core.atomic import UNFINISHED, appearing
from gs_core.migrations.covariances import new_draft_names
from gs_core.migrations.crosses import mating_drafts
from gs_core.migrations.facts import FACTS_TABLE, fact_rows
from gs_core.migrations.families import family_drafts
from gs_core.migrations.format_1 import JSON_COLUMNS, converted_cell, converted_error, converted_summary

BACKUP = "backup-format-1"
SUMMARIES = "projects/*/*/*/summary.json"


def convert_workspace(database: Path) -> None:
    """Bring the workspace of this database from format 1 to format 2, unless another process just has."""
    root = database.parent
    with FileLock(root / "conversion.lock"), closing(sqlite3.connect(database, 30, isolation_level=None)) as connection:
        # No other writer can come between the backup and the end of the conversion.
        connection.execute("BEGIN IMMEDIATE")
        if connection.execute("PRAGMA user_version").fetchone()[0] != 1:
            return
        _back_up(database)
        for summary in _summaries(root):
            _remove_unfinished(summary.parent)
            _convert_file(root / BACKUP / summary.relative_to(root), summary)
        connection.row_factory = sqlite3.Row
        connection.execute(FACTS_TABLE)
        for (project,) in connection.execute("SELECT id FROM projects").fetchall():
            _convert_project(connection, project)
        for table, column in JSON_COLUMNS.items():
            for row in connection.execute(f"SELECT rowid, * FROM {table}").fetchall():
                statement = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                connection.execute(statement, [converted_cell(row, table), row["rowid"]])
        connection.execute("PRAGMA user_version = 2")
        connection.execute("COMMIT")


def _convert_project(connection: sqlite3.Connection, project: str) -> None:
    """Convert a project's drafts, state its facts, and turn its jobs' errors into messages."""
    jobs, drafts, shortlists, versions = (
        list(map(dict, connection.execute(f"SELECT * FROM {table} WHERE project = ? ORDER BY rowid", [project])))
        for table in ("jobs", "drafts", "shortlists", "versions")
    )
    for old_name, name in new_draft_names(jobs, [*shortlists, *versions]).items():
        statement = "UPDATE OR IGNORE drafts SET name = ? WHERE project = ? AND name = ?"
        connection.execute(statement, [name, project, old_name])
    for name, content in (family_drafts(jobs, drafts) | mating_drafts(drafts)).items():
        connection.execute("REPLACE INTO drafts VALUES (?, ?, ?)", [project, name, content])
    statement = "INSERT INTO facts VALUES (:project, :dataset, :actor, :created, :kind, :content)"
    connection.executemany(statement, fact_rows(jobs, drafts))
    for job in jobs:
        connection.execute("UPDATE jobs SET error = ? WHERE id = ?", [converted_error(job["error"]), job["id"]])


def _summaries(root: Path) -> list[Path]:
    """The summaries of runs and of shortlists' versions."""
    return [path for path in root.glob(SUMMARIES) if path.parents[1].name in ("runs", "shortlists")]


def _back_up(database: Path) -> None:
    """Copy the database and the summaries. A copy from an attempt that was cut short stays: it is the original."""
    root = database.parent
    with (
        appearing(root / BACKUP / database.name) as copy,
        closing(sqlite3.connect(database)) as source,
        closing(sqlite3.connect(copy)) as target,
    ):
        source.backup(target)
    for summary in _summaries(root):
        with appearing(root / BACKUP / summary.relative_to(root)) as copy:
            shutil.copyfile(summary, copy)


def _remove_unfinished(folder: Path) -> None:
    """Remove what a killed conversion left in the folder of a run or a version, which nothing else would ever clear."""
    for unfinished in folder.glob(f"{UNFINISHED}*"):
        shutil.rmtree(unfinished, ignore_errors=True)


def _convert_file(original: Path, target: Path) -> None:
    """A summary that was damaged before stays as it is, and does not keep the other runs from opening."""
    try:
        text = converted_summary(original.read_text(encoding="utf-8"), target.parents[1].name)
    except ValueError:
        return
    with appearing(target, replace=True) as draft:
        draft.write_text(text, encoding="utf-8")
