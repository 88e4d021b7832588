"""The snapshots of a project's data versions, and the facts that the user has stated of them.

A snapshot is taken when it is first needed, and never changes after that.
"""

import time
from pathlib import Path

import pandas as pd

from gs_core.atomic import appearing
from gs_core.domain.errors import InputError
from gs_core.domain.plain import from_json, to_json
from gs_core.features.data import (
    FACT_KINDS,
    DataSpec,
    Fact,
    Facts,
    Files,
    Origin,
    PlotRecords,
    Present,
    Promotion,
    Register,
    Snapshot,
    Statement,
    load_dataset,
    take_snapshot,
    without_plots,
)
from gs_core.store.access import EDITOR
from gs_core.store.projects import Project


class DataHistory:
    """A project's versions of the data, read through `files`, which may have a cache of readings."""

    def __init__(self, project: Project, files: Files | None = None) -> None:
        self.project = project
        self.files = files or project.files
        self.versions = project.data_versions()
        self._snapshots: dict[int, Snapshot] = {}

    def snapshot(self, number: int) -> Snapshot:
        """Give the snapshot of the version with this number."""
        if number not in self._snapshots:
            self._take_up_to(number)
            self._snapshots[number] = load_snapshot(self._folder(number))
        return self._snapshots[number]

    def take_missing_snapshots(self) -> None:
        """Store the snapshot of every version that has none yet."""
        self._take_up_to(len(self.versions))

    def snapshot_if_confirmed(self, spec: DataSpec) -> Snapshot:
        """Work out, without storing it, the snapshot that these data would have as the next version."""
        return self._taken(spec, len(self.versions) + 1)

    def _folder(self, number: int) -> Path:
        return self.project.files.folder / "snapshots" / self.versions[number - 1].id

    def _take_up_to(self, number: int) -> None:
        """Store any missing snapshot of the versions up to this one, in order, since each builds on those before."""
        for version in self.versions[:number]:
            if not self._folder(version.number).exists():
                _save_snapshot(self._taken(version.spec, version.number), self._folder(version.number))

    def _taken(self, spec: DataSpec, number: int) -> Snapshot:
        records = DataSpec(phenotypes=spec.phenotypes, aliases=spec.aliases, clones=self._clones_before(number))
        try:
            phenotypes = load_dataset(records, self.files).phenotypes
        except InputError:
            # One unreadable version must not cut the later ones off from those before it.
            return without_plots(self.snapshot(number - 1).register if number > 1 else Register())
        earlier = (self.snapshot(before) for before in range(number - 1, 0, -1))
        return take_snapshot(phenotypes, spec.aliases, earlier)

    def _clones_before(self, number: int) -> tuple[Origin, ...]:
        """List the clones that were promoted before a version, so that its snapshot spells them as analyses do."""
        earlier = [statement.fact for statement in self._statements() if statement.version < number]
        return tuple(Origin(clone.number) for fact in earlier if isinstance(fact, Promotion) for clone in fact.clones)

    def facts(self) -> Facts:
        """Give all that the user has stated, as it applies to the latest version of the data."""
        return Facts(self._statements(), len(self.versions), self.snapshot, [version.spec for version in self.versions])

    def _statements(self) -> list[Statement]:
        numbers = {version.id: version.number for version in self.versions}
        rows = self.project.workspace.database.rows(
            "SELECT * FROM facts WHERE project = ? ORDER BY rowid", self.project.id
        )
        return [
            Statement(from_json(FACT_KINDS[row["kind"]], row["content"]), number, row["actor"], row["created"])
            for row in rows
            # Somebody may have confirmed a further version since these were listed.
            if (number := numbers.get(row["dataset"]))
        ]

    def present(self, facts: Facts | None = None) -> Present:
        """Give the project as it now stands. `facts` may be passed if they are at hand already."""
        facts = facts or self.facts()
        files = self.versions[facts.version - 1].spec if facts.version else DataSpec()
        return Present(facts.applied_to(files), facts, self.project)

    def state(self, fact: Fact, data: DataSpec) -> None:
        """Record a fact, which names traits and records as the latest version with these data does."""
        self.project.access.require(EDITOR)
        matching = [version for version in self.versions if version.spec == data.as_confirmed]
        version = (matching or self.versions)[-1]
        (kind,) = [name for name, fact_class in FACT_KINDS.items() if isinstance(fact, fact_class)]
        self.project.workspace.database.change(
            "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?)",
            self.project.id,
            version.id,
            self.project.workspace.actor,
            time.time(),
            kind,
            to_json(fact),
        )


def _save_snapshot(snapshot: Snapshot, folder: Path) -> None:
    with appearing(folder) as scratch:
        scratch.mkdir()
        snapshot.plots.labels.join(snapshot.ids).to_parquet(scratch / "plots.parquet")
        snapshot.plots.values.to_parquet(scratch / "values.parquet")
        (scratch / "register.json").write_text(to_json(snapshot.register), encoding="utf-8")


def load_snapshot(folder: Path) -> Snapshot:
    """Read a stored snapshot. Raises ValueError, KeyError or OSError if it is damaged."""
    plots = pd.read_parquet(folder / "plots.parquet")
    ids = plots[["plot_id", "trial_id"]]
    values = pd.read_parquet(folder / "values.parquet").reindex(plots.index)
    register = from_json(Register, (folder / "register.json").read_text(encoding="utf-8"))
    return Snapshot(PlotRecords(plots.drop(columns=list(ids)), values), ids, register)
