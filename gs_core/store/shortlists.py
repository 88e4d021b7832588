"""A project's shortlists. Each has a working copy, and versions that never change."""

import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json, to_json
from gs_core.features.common.outcome import Outcome
from gs_core.features.shortlists import Run, ShortlistSpec
from gs_core.store.access import EDITOR, VIEWER
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project, checked_name
from gs_core.store.runs import load_run, save_run


@dataclass(frozen=True)
class Version:
    id: str
    number: int
    actor: str
    created: float
    note: str
    spec: ShortlistSpec
    folder: Path

    def outcome(self) -> Outcome:
        return load_run(self.folder)


@dataclass(frozen=True)
class Shortlist:
    project: Project
    id: str
    name: str
    spec: ShortlistSpec

    def edit(self, change: Callable[[ShortlistSpec], ShortlistSpec]) -> None:
        """Applies the change to the working copy as it now stands, so that nobody else's change is lost."""
        self.project.access.require(EDITOR)
        with self.project.workspace.database.transaction() as database:
            (stored,) = database.execute("SELECT spec FROM shortlists WHERE id = ?", [self.id]).fetchone()
            changed = to_json(change(from_json(ShortlistSpec, stored)))
            database.execute("UPDATE shortlists SET spec = ? WHERE id = ?", [changed, self.id])

    def rename(self, name: str) -> None:
        self.project.access.require(EDITOR)
        name = checked_name(name, "shortlist", [own.name for own in shortlists_of(self.project) if own.id != self.id])
        self.project.workspace.database.change("UPDATE shortlists SET name = ? WHERE id = ?", name, self.id)

    def delete(self) -> None:
        self.project.access.require(EDITOR)
        self.project.workspace.database.change("UPDATE shortlists SET deleted = ? WHERE id = ?", time.time(), self.id)

    def versions(self) -> list[Version]:
        self.project.access.require(VIEWER)
        query = "SELECT id, actor, created, note, spec FROM versions WHERE shortlist = ? ORDER BY rowid"
        return [
            Version(own, number, *about, from_json(ShortlistSpec, spec), self._folder(own))  # type: ignore[call-arg]
            for number, (own, *about, spec) in enumerate(self.project.workspace.database.rows(query, self.id), start=1)
        ]

    def save_version(self, outcome: Outcome, note: str) -> None:
        self.project.access.require(EDITOR)
        workspace, version = self.project.workspace, str(uuid.uuid4())
        save_run(outcome, self._folder(version))
        workspace.database.change(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(
                version,
                self.project.id,
                self.id,
                workspace.actor,
                time.time(),
                note,
                json.dumps(outcome.summary["spec"]),
            ),
        )

    def _folder(self, version: str) -> Path:
        return self.project.files.folder / "shortlists" / version


def shortlists_of(project: Project) -> list[Shortlist]:
    """The newest first."""
    project.access.require(VIEWER)
    query = "SELECT id, name, spec FROM shortlists WHERE project = ? AND deleted IS NULL ORDER BY rowid DESC"
    rows = project.workspace.database.rows(query, project.id)
    return [Shortlist(project, row["id"], row["name"], from_json(ShortlistSpec, row["spec"])) for row in rows]


def create_shortlist(project: Project, name: str, spec: ShortlistSpec) -> Shortlist:
    project.access.require(EDITOR)
    name = checked_name(name, "shortlist", [own.name for own in shortlists_of(project)])
    shortlist = Shortlist(project, str(uuid.uuid4()), name, spec)
    project.workspace.database.change(
        "INSERT INTO shortlists VALUES (?, ?, ?, ?, NULL, ?, ?)",
        *(shortlist.id, project.id, project.workspace.actor, time.time(), name, to_json(spec)),
    )
    return shortlist


def finished_run(project: Project, run: str) -> Run:
    """Also one that was deleted since, so that the shortlists made from it stay whole."""
    query = "SELECT * FROM jobs WHERE id = ? AND project = ? AND state = ?"
    for row in project.workspace.database.rows(query, run, project.id, DONE):
        return Run(run, row["kind"], row["title"], project.outcome(Job(**row)))
    raise InputError(Message("shortlist.run_missing"))
