"""Converts the parts of a project that was exported in format 1."""

from typing import Any

from gs_core.store.migrations.covariances import new_draft_names
from gs_core.store.migrations.format_1 import JSON_COLUMNS, converted


def convert_manifest(manifest: dict[str, Any]) -> None:
    """Bring the rows of an export to the present format, in place."""
    if manifest["format"] != 1:
        return
    names = new_draft_names(manifest["jobs"], [*manifest["shortlists"], *manifest["versions"]])
    for draft in manifest["drafts"]:
        draft["name"] = names.get(draft["name"], draft["name"])
    for table, column in JSON_COLUMNS.items():
        for row in manifest[table]:
            row[column] = converted(row[column])


def converted_summary(text: str, stored_format: int) -> str:
    """A run's summary that was exported in this format, as the present one has it."""
    return converted(text) if stored_format == 1 else text
