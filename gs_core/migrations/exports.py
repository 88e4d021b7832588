"""Converts the parts of a project that was exported in format 1."""

from typing import Any

from gs_core.migrations.covariances import new_draft_names
from gs_core.migrations.crosses import mating_drafts
from gs_core.migrations.facts import fact_rows
from gs_core.migrations.families import family_drafts
from gs_core.migrations.format_1 import JSON_COLUMNS, converted_cell, converted_error, converted_summary


def convert_manifest(manifest: dict[str, Any]) -> None:
    """Bring the rows of an export to the present format, in place."""
    if manifest["format"] != 1:
        return
    names = new_draft_names(manifest["jobs"], [*manifest["shortlists"], *manifest["versions"]])
    for draft in manifest["drafts"]:
        draft["name"] = names.get(draft["name"], draft["name"])
    changed = family_drafts(manifest["jobs"], manifest["drafts"]) | mating_drafts(manifest["drafts"])
    manifest["drafts"] = [draft for draft in manifest["drafts"] if draft["name"] not in changed]
    manifest["drafts"] += [{"name": name, "content": content} for name, content in changed.items()]
    manifest["facts"] = fact_rows(manifest["jobs"], manifest["drafts"])
    for job in manifest["jobs"]:
        job["error"] = converted_error(job["error"])
    for table, column in JSON_COLUMNS.items():
        for row in manifest[table]:
            row[column] = converted_cell(row, table)


def imported_summary(text: str, folder: str, stored_format: int) -> str:
    """Give a summary that was exported in this format as the present one has it. `folder` is "runs" or "shortlists"."""
    return converted_summary(text, folder) if stored_format == 1 else text
