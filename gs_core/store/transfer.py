"""A project as one zip file, and back. An import takes only files of known names, and runs nothing."""

import json
import re
import shutil
import sqlite3
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from gs_core.atomic import appearing
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.data import FACT_KINDS, DataSpec
from gs_core.features.registry import analyses
from gs_core.features.shortlists import ShortlistSpec
from gs_core.ingest.source import DAMAGED, MAX_BYTES, Source
from gs_core.migrations.exports import convert_manifest, imported_summary
from gs_core.store.access import EDITOR
from gs_core.store.database import FORMAT_VERSION
from gs_core.store.files import HASH, TRUE_VALUES
from gs_core.store.history import load_snapshot
from gs_core.store.jobs import CANCELLED, DONE, FAILED, error_in
from gs_core.store.projects import Project, Workspace, checked_name, is_personal
from gs_core.store.runs import load_run
from gs_core.store.shortlists import keep_all_estimates

MANIFEST = "winnow-project.json"
MAX_JSON_BYTES = 2**28
MAX_FILES = 200_000
# Each table comes after those that it refers to.
TABLES = ("drafts", "datasets", "jobs", "shortlists", "versions", "facts")
ID = re.compile("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Windows takes these names, with any ending, for devices.
NAME = r"(?!(?:con|prn|aux|nul|com[0-9]|lpt[0-9])\.)[a-z0-9_-]{1,60}"
# The paths in a project's folder that an export holds and an import accepts.
CARRIED = re.compile(
    rf"uploads/{HASH.pattern}|{re.escape(TRUE_VALUES)}|jobs/{ID.pattern}/(?:log\.txt|loss\.jsonl)"
    rf"|(?:runs|shortlists)/{ID.pattern}/(?:summary\.json|{NAME}\.parquet|model/model\.json|model/{NAME}\.safetensors)"
    rf"|snapshots/{ID.pattern}/(?:plots\.parquet|values\.parquet|register\.json)"
)
# In a spec, the fields whose files hold calls. A saved model keeps those of its training lines.
WITH_CALLS = ("genotypes", "fitted", "call_replies")
# The tables in which a fetch from a server holds calls.
FETCHED_CALLS = ("/vcf_files.parquet", "/call_replies.parquet")
SQL_TYPES = {"TEXT": (str,), "REAL": (float, int), "INTEGER": (int,)}


def export_project(project: Project, target: IO[bytes], *, genotypes: bool) -> None:
    """Write a project as a zip of its files and a manifest of its database rows. Personal drafts are left out.

    Without `genotypes`, the uploads that hold genotype calls and the fitted models are left out too.
    """
    project.access.require(EDITOR)
    if not genotypes:
        keep_all_estimates(project)
    folder = project.files.folder
    tables = {}
    with project.workspace.database.transaction() as connection:
        for table in TABLES:
            rows = connection.execute(f"SELECT * FROM {table} WHERE project = ? ORDER BY rowid", [project.id])
            tables[table] = [dict(row) for row in rows]
    tables["drafts"] = [row for row in tables["drafts"] if not is_personal(row["name"])]

    specs = [json.loads(row.get("spec") or row["content"]) for rows in tables.values() for row in rows]
    uploads = list(_uploads(specs, has_calls=False))
    with_calls = {sha256 for sha256, has_calls in uploads if has_calls}
    without_calls = {sha256 for sha256, _ in uploads} - with_calls

    all_names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    names = sorted(name for name in all_names if CARRIED.fullmatch(name))
    if not genotypes:
        names = [name for name in names if "/model/" not in name and not name.endswith(FETCHED_CALLS)]
        names = [name for name in names if not name.startswith("uploads/") or Path(name).name in without_calls]

    about = {"id": project.id, "name": project.name, "created": project.created, "demo": project.demo}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT_VERSION, "project": about, "files": names, **tables}))
        for name in names:
            archive.write(folder / name, name)


def _uploads(value: Any, *, has_calls: bool) -> Iterator[tuple[str, bool]]:
    """Yield the hash of each upload that decoded JSON refers to, and whether it is used for genotype calls."""
    if isinstance(value, dict) and value.keys() == {"name", "sha256"}:
        yield value["sha256"], has_calls
    elif isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in items:
            # Among fetched files, the ID of a variant set follows the word genotypes.
            yield from _uploads(item, has_calls=has_calls or str(key).partition(" ")[0] in WITH_CALLS)


def import_project(workspace: Workspace, source: Source) -> Project:
    """Import an exported zip as a new project with new IDs, whole or not at all.

    Jobs that were queued or running arrive cancelled.
    """
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            listing = archive.infolist()
            unpacked = sum(member.file_size for member in listing)
            source.check_size(unpacked, MAX_BYTES)
            source.check_unpacked(unpacked, source.size)
            json_sizes = [member.file_size for member in listing if ".json" in member.filename]
            if len(listing) > MAX_FILES or any(size > MAX_JSON_BYTES for size in json_sizes):
                raise ValueError("too large")
            return _unpack(workspace, archive, source.name)
    except InputError:
        raise
    except (*DAMAGED, LookupError, TypeError, ValueError, AttributeError, RuntimeError, sqlite3.Error) as error:
        raise InputError(Message("import.damaged", file=source.name)) from error
    except OSError as error:
        raise InputError(Message("import.cannot_unpack", file=source.name, cause=error.strerror or error)) from error


def _unpack(workspace: Workspace, archive: zipfile.ZipFile, file: str) -> Project:
    """Check an archive's manifest, give everything a new ID, and store the files and then the rows."""
    text = archive.read(MANIFEST).decode()
    given = json.loads(text)
    if given["format"] > FORMAT_VERSION:
        raise InputError(Message("import.newer", file=file))
    old_ids = [given["project"]["id"], *_row_ids(given)]
    foreign = [old_id for old_id in old_ids if not ID.fullmatch(old_id)]
    foreign += [name for name in given["files"] if not CARRIED.fullmatch(name)]
    if foreign:
        raise InputError(Message("import.foreign_part", file=file, name=foreign[0]))
    # The first digits name a run in reports and seed a version's field, so they stay.
    new_ids = {old_id: old_id[:8] + str(uuid.uuid4())[8:] for old_id in old_ids}

    def with_new_ids(text: str) -> str:
        return ID.sub(lambda found: new_ids.get(found[0], found[0]), text)

    manifest = json.loads(with_new_ids(text))
    convert_manifest(manifest)
    about = manifest["project"]
    name = workspace.name_like(checked_name(about["name"], "project", ()))
    project = Project(
        workspace, new_ids[old_ids[0]], name, float(about["created"]), about["demo"] and str(about["demo"])
    )
    with appearing(project.files.folder) as folder:
        folder.mkdir()
        for member in given["files"]:
            path = folder / with_new_ids(member)
            path.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, path.open("wb") as copy:
                if path.name == "summary.json":
                    summary = with_new_ids(packed.read().decode())
                    copy.write(imported_summary(summary, path.parents[1].name, given["format"]).encode())
                else:
                    shutil.copyfileobj(packed, copy, 2**20)
        _check_content(manifest, folder)
    try:
        _insert(project, manifest)
    except BaseException:
        shutil.rmtree(project.files.folder, ignore_errors=True)
        raise
    return project


def _row_ids(manifest: dict[str, Any]) -> list[str]:
    """List the IDs of a manifest's rows. Drafts and facts have none."""
    return [row["id"] for table in TABLES if table not in ("drafts", "facts") for row in manifest[table]]


def _check_content(manifest: dict[str, Any], folder: Path) -> None:
    """Raise an error unless every upload matches its hash, and every spec and result can be read."""
    if any(Source.from_path(path).sha256 != path.name for path in folder.glob("uploads/*")):
        raise ValueError("an upload has changed")
    for row in manifest["datasets"]:
        from_json(DataSpec, row["spec"])
    for snapshot in folder.glob("snapshots/*"):
        load_snapshot(snapshot)
    for row in manifest["facts"]:
        from_json(FACT_KINDS[row["kind"]], row["content"])
    for row in (*manifest["shortlists"], *manifest["versions"]):
        from_json(ShortlistSpec, row["spec"])
    for row in manifest["versions"]:
        load_run(folder / "shortlists" / row["id"])
    for row in manifest["jobs"]:
        from_json(analyses()[row["kind"]].spec, row["spec"])
        error_in(row["error"])
        if row["state"] == DONE:
            load_run(folder / "runs" / row["id"])


def _insert(project: Project, manifest: dict[str, Any]) -> None:
    """Insert the project and the manifest's rows in one transaction, checking each row's references and types."""
    for job in manifest["jobs"]:
        # A process ID from another computer would name an unrelated process here.
        job.update(pid=None, pid_created=None)
        if job["state"] not in (DONE, FAILED):
            job["state"] = CANCELLED
    valid_references = {None, *_row_ids(manifest)}
    with project.workspace.database.transaction() as database:
        about = project.id, project.name, project.workspace.actor, project.created, project.demo
        database.execute("INSERT INTO projects (id, name, actor, created, demo) VALUES (?, ?, ?, ?, ?)", about)
        for table in TABLES:
            types = {info["name"]: SQL_TYPES[info["type"]] for info in database.execute(f"PRAGMA table_info({table})")}
            placeholders = ", ".join("?" for _ in types)
            for exported_row in manifest[table]:
                row = {**exported_row, "project": project.id}
                if not {row.get("shortlist"), row.get("dataset")} <= valid_references:
                    raise ValueError("a row belongs to another project")
                if any(row[name] is not None and not isinstance(row[name], kinds) for name, kinds in types.items()):
                    raise TypeError("a value is of the wrong kind")
                database.execute(f"INSERT INTO {table} VALUES ({placeholders})", [row[name] for name in types])
