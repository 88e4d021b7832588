"""The workspace folder and its SQLite file, which the dashboard and the worker share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.migrations.workspaces import convert_workspace

FILE_NAME = "workspace.sqlite"
FORMAT_VERSION = 2
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS projects (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, actor TEXT NOT NULL, created REAL NOT NULL, deleted REAL, demo TEXT
);
CREATE TABLE IF NOT EXISTS members (
    project TEXT NOT NULL REFERENCES projects, actor TEXT NOT NULL, role TEXT NOT NULL, PRIMARY KEY (project, actor)
);
CREATE TABLE IF NOT EXISTS drafts (
    project TEXT NOT NULL REFERENCES projects, name TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (project, name)
);
CREATE TABLE IF NOT EXISTS datasets (
    id TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects, actor TEXT NOT NULL, created REAL NOT NULL,
    spec TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects, dataset TEXT REFERENCES datasets,
    actor TEXT NOT NULL, created REAL NOT NULL, deleted REAL, kind TEXT NOT NULL, title TEXT NOT NULL,
    spec TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'queued', attempt INTEGER NOT NULL DEFAULT 1,
    queued REAL NOT NULL, started REAL, finished REAL, pid INTEGER, pid_created REAL,
    progress REAL NOT NULL DEFAULT 0, stage TEXT NOT NULL DEFAULT '', error TEXT NOT NULL DEFAULT ''
);
CREATE TABLE IF NOT EXISTS shortlists (
    id TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects, actor TEXT NOT NULL, created REAL NOT NULL,
    deleted REAL, name TEXT NOT NULL, spec TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS versions (
    id TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects, shortlist TEXT NOT NULL REFERENCES shortlists,
    actor TEXT NOT NULL, created REAL NOT NULL, note TEXT NOT NULL, spec TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS facts (
    project TEXT NOT NULL REFERENCES projects, dataset TEXT NOT NULL REFERENCES datasets, actor TEXT NOT NULL,
    created REAL NOT NULL, kind TEXT NOT NULL, content TEXT NOT NULL
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Database:
    """A workspace's SQLite file, which is created or converted to the current format on opening.

    Each call opens a new connection, so that threads and processes can share one Database.
    """

    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with self._connection() as connection:
                version = connection.execute("PRAGMA user_version").fetchone()[0]
                if version == 0:
                    connection.executescript(SCHEMA)
            if version == 1:
                convert_workspace(self.root / FILE_NAME)
        except (OSError, sqlite3.Error) as error:
            raise InputError(Message("workspace.cannot_open", folder=self.root, cause=error)) from error
        if version > FORMAT_VERSION:
            raise InputError(Message("workspace.newer", folder=self.root))

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.root / FILE_NAME, timeout=30, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection that holds the write lock. An exception undoes all of its statements."""
        with self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        """Run a query, with `values` for its placeholders, and return all rows."""
        with self._connection() as connection:
            return connection.execute(query, values).fetchall()

    def change(self, statement: str, *values: object) -> bool:
        """Run one statement, with `values` for its placeholders, and say whether it changed any row."""
        with self._connection() as connection:
            return connection.execute(statement, values).rowcount > 0

    def project_folder(self, project: str) -> Path:
        """Give the folder that holds a project's uploads, runs and cache."""
        return self.root / "projects" / project
