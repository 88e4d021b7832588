"""A project's shortlists. Each has a working copy, and saved versions that never change."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json, to_json
from gs_core.features.data import Dataset, DataSpec, load_dataset
from gs_core.features.registry import analyses
from gs_core.features.shortlists import Library, Run, ShortlistResult, ShortlistSpec, gather, make_shortlist
from gs_core.store.access import EDITOR, VIEWER
from gs_core.store.history import DataHistory
from gs_core.store.jobs import DONE
from gs_core.store.projects import Project, checked_name
from gs_core.store.runs import load_run, save_run

# The notes of the versions that Winnow saves by itself. They are stored in English.
FOR_A_MEETING = Message("meeting.version_note")
BEFORE_AN_UPDATE = Message("update.version_note")


@dataclass(frozen=True)
class Version:
    """A saved state of a shortlist. Versions are numbered from 1, and each has its result in a folder."""

    id: str
    number: int
    actor: str
    created: float
    note: str
    spec: ShortlistSpec
    folder: Path

    @property
    def shown_note(self) -> str:
        """The note, translated if it is one that Winnow wrote."""
        own_notes = {str(note): note.worded("page") for note in (FOR_A_MEETING, BEFORE_AN_UPDATE)}
        return own_notes.get(self.note, self.note)

    def result(self) -> ShortlistResult:
        """Read the list as it was saved."""
        return ShortlistResult.decoded(load_run(self.folder))


@dataclass(frozen=True)
class Shortlist:
    """A named shortlist. `spec` is its working copy as it stood when this object was read."""

    project: Project
    id: str
    name: str
    spec: ShortlistSpec

    def edit(self, change: Callable[[ShortlistSpec], ShortlistSpec]) -> None:
        """Apply a change to the working copy as it now stands, so that nobody else's change is lost."""
        self.project.access.require(EDITOR)
        with self.project.workspace.database.transaction() as database:
            (stored,) = database.execute("SELECT spec FROM shortlists WHERE id = ?", [self.id]).fetchone()
            before = from_json(ShortlistSpec, stored)
            changed = change(before)
            database.execute("UPDATE shortlists SET spec = ? WHERE id = ?", [to_json(changed), self.id])
        if (changed.columns, changed.required) != (before.columns, before.required):
            keep_estimates(self.project, changed)

    def result(self) -> ShortlistResult:
        """Make the list that `spec` gives under the project's present facts."""
        library = stored_library(self.project)
        return make_shortlist(self.spec, gather(self.spec, library), library)

    def rename(self, name: str) -> None:
        """Give the shortlist a name that no other in the project has."""
        self.project.access.require(EDITOR)
        taken = [other.name for other in shortlists_of(self.project) if other.id != self.id]
        name = checked_name(name, "shortlist", taken)
        self.project.workspace.database.change("UPDATE shortlists SET name = ? WHERE id = ?", name, self.id)

    def delete(self) -> None:
        """Mark the shortlist as deleted, which hides it and its versions."""
        self.project.access.require(EDITOR)
        self.project.workspace.database.change("UPDATE shortlists SET deleted = ? WHERE id = ?", time.time(), self.id)

    def versions(self) -> list[Version]:
        """List the saved versions, the oldest first."""
        self.project.access.require(VIEWER)
        query = "SELECT id, actor, created, note, spec FROM versions WHERE shortlist = ? ORDER BY rowid"
        rows = self.project.workspace.database.rows(query, self.id)
        return [
            Version(
                id=row["id"],
                number=number,
                actor=row["actor"],
                created=row["created"],
                note=row["note"],
                spec=from_json(ShortlistSpec, row["spec"]),
                folder=self._folder(row["id"]),
            )
            for number, row in enumerate(rows, start=1)
        ]

    def latest_version(self) -> Version | None:
        """Give the version that was saved last, if there is any."""
        versions = self.versions()
        return versions[-1] if versions else None

    def current_version(self) -> Version | None:
        """Give the latest version if it has the spec of the working copy. The facts may have changed since."""
        latest = self.latest_version()
        return latest if latest is not None and latest.spec == self.spec else None

    def has_unsaved_changes(self) -> bool:
        """Say whether the working copy differs from every version, and would be lost if it were replaced."""
        return all(version.spec != self.spec for version in self.versions())

    def save_version(self, result: ShortlistResult, note: str) -> None:
        """Save a result, with the spec that it was made from, as the next version. The note is put on one line."""
        self.project.access.require(EDITOR)
        workspace = self.project.workspace
        version_id = str(uuid.uuid4())
        save_run(result.encoded(), self._folder(version_id))
        workspace.database.change(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)",
            version_id,
            self.project.id,
            self.id,
            workspace.actor,
            time.time(),
            " ".join(note.split()),
            to_json(result.summary.spec),
        )

    def save_as_seen(
        self, seen: ShortlistResult, note: str, work_out: Callable[[ShortlistSpec], ShortlistResult]
    ) -> None:
        """Save the list that a user has seen. Refuses if `work_out` makes another of the working copy as it now is."""
        specs = [other.spec for other in shortlists_of(self.project) if other.id == self.id]
        if specs != [seen.summary.spec] or work_out(specs[0]).fingerprint != seen.fingerprint:
            raise InputError(Message("shortlist.changed_elsewhere"))
        self.save_version(seen, note)

    def _folder(self, version_id: str) -> Path:
        return self.project.files.folder / "shortlists" / version_id


def shortlists_of(project: Project) -> list[Shortlist]:
    """List a project's shortlists, the newest first."""
    project.access.require(VIEWER)
    query = "SELECT id, name, spec FROM shortlists WHERE project = ? AND deleted IS NULL ORDER BY rowid DESC"
    rows = project.workspace.database.rows(query, project.id)
    return [Shortlist(project, row["id"], row["name"], from_json(ShortlistSpec, row["spec"])) for row in rows]


def create_shortlist(project: Project, name: str, spec: ShortlistSpec) -> Shortlist:
    """Store a new shortlist, with the spec as its working copy, under a name that no other in the project has."""
    project.access.require(EDITOR)
    name = checked_name(name, "shortlist", [other.name for other in shortlists_of(project)])
    shortlist = Shortlist(project, str(uuid.uuid4()), name, spec)
    project.workspace.database.change(
        "INSERT INTO shortlists VALUES (?, ?, ?, ?, NULL, ?, ?)",
        shortlist.id,
        project.id,
        project.workspace.actor,
        time.time(),
        name,
        to_json(spec),
    )
    keep_estimates(project, spec)
    return shortlist


def keep_estimates(project: Project, spec: ShortlistSpec) -> None:
    """Store what a spec takes from the genotypes, so that its list stays the same in a project without them.

    That is the traits' genetic covariances, and the carriers of required alleles. A spec that gives no pool has none.
    """
    if len(spec.columns) > 1 or spec.required:
        with suppress(InputError):
            gather(spec, replace(stored_library(project), keep=project.save_draft))


def keep_all_estimates(project: Project) -> None:
    """Store the estimates of every working copy and version that lacks them, before the genotypes are left behind."""
    specs = []
    for shortlist in shortlists_of(project):
        specs += [shortlist.spec, *(version.spec for version in shortlist.versions())]
    for spec in {to_json(spec.without_rules): spec for spec in specs}.values():
        keep_estimates(project, spec)


def finished_run(project: Project, run_id: str) -> Run:
    """Read a finished run, even one that was deleted since, so that the shortlists made from it stay whole."""
    job = project.job(run_id)
    if job is None or job.state != DONE:
        raise InputError(Message("shortlist.run_missing"))
    return Run(job.id, job.title, project.result(job, analyses()[job.kind].result))


def stored_library(project: Project) -> Library:
    """Give what a shortlist can read of a project, straight from the store. It writes nothing."""
    datasets: dict[str, Dataset] = {}

    def dataset(spec: DataSpec) -> Dataset:
        key = to_json(spec)
        if key not in datasets:
            datasets[key] = load_dataset(spec, project.files)
        return datasets[key]

    latest = project.data()
    return Library(
        run=cache(partial(finished_run, project)),
        files=project.files,
        dataset=dataset,
        drafts=project,
        facts=DataHistory(project).facts(),
        data=latest.spec if latest else None,
    )
