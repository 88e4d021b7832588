"""What changes in a stored JSON text, a spec, a draft or a run's summary, from format 1 to format 2."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from gs_core.migrations.crosses import with_all_lines

TABLE_OPTIONS = {"sheet", "header_row", "encoding", "decimal", "missing"}
# The columns of the database that hold JSON.
JSON_COLUMNS = {"drafts": "content", "datasets": "spec", "jobs": "spec", "shortlists": "spec", "versions": "spec"}
# Where the summaries of format 1 held English. A star stands for every item of a list or value of a mapping.
RUN_SENTENCES = [
    "notes.*",
    "data_notes.*",
    "assumptions.*",
    "other_traits",
    "fits.*.notes.*",
    "fits.*.choice",
    "traits.*.adjusted_for",
    "verdicts.*.verdict",
    "verdicts.*.shortcut.verdict",
    "verdicts.*.weather.verdict",
    "weather.of_held_out_trials",
    "failures.*",
    "left_out.*",
    "trials.*.*.notes.*",
    "trials.*.*.left_out.*",
]
SHORTLIST_SENTENCES = ["notes.*", "rules.*", "accuracy.*", "cautions.*", "methods", "kinds"]
# Format 1 stored a model's choice as its position in these lists, which must therefore never change.
CHOICES = {
    "classify": ("no", "yes"),
    "encoding": ("dosage", "one-hot", "frequency"),
    "fixed_share": ("no", "yes"),
    "inbred": ("no", "yes"),
    "poisson": ("no", "yes"),
}


def converted(text: str) -> str:
    """A JSON text of format 1, in format 2."""
    return json.dumps(json.loads(text, object_hook=_converted_object))


def converted_summary(text: str, folder: str) -> str:
    """A summary of format 1, in format 2. `folder` is "runs" or "shortlists", as in a project's folder."""
    summary = json.loads(converted(text))
    as_messages(summary, SHORTLIST_SENTENCES if folder == "shortlists" else RUN_SENTENCES)
    if "spec" in summary:
        summary["spec"] = with_all_lines(summary["spec"])
    for verdict in summary.get("verdicts") or ():
        verdict["sentences"] = [verdict["verdict"]]
    return json.dumps(summary)


def converted_cell(row: Mapping[str, Any], table: str) -> str:
    """The JSON of a row of one of the tables in `JSON_COLUMNS`, in format 2."""
    content = json.loads(converted(row[JSON_COLUMNS[table]]))
    if table == "drafts" and row["name"].startswith("covariances "):
        as_messages(content, ["source"])
    if table == "jobs":
        content = with_all_lines(content)
    return json.dumps(content)


def converted_error(text: str) -> str:
    """The `error` column of a job's row, which format 1 held as English, or empty."""
    return json.dumps(_as_message(text)) if text else ""


def as_messages(stored: Any, paths: Iterable[str]) -> None:
    """Turn the texts at these paths of decoded JSON into messages, in place. An empty text becomes None."""
    for path in paths:
        step, _, rest = path.partition(".")
        for key in _keys_of(stored):
            if step not in ("*", key):
                continue
            if rest:
                as_messages(stored[key], [rest])
            elif isinstance(stored[key], str):
                is_item = step == "*"
                stored[key] = _as_message(stored[key]) if stored[key] or is_item else None


def _keys_of(stored: object) -> list[Any]:
    """List a mapping's keys or a list's positions. Any other value has none."""
    if isinstance(stored, dict):
        return list(stored)
    return list(range(len(stored))) if isinstance(stored, list) else []


def _as_message(text: str) -> dict[str, Any]:
    return {"id": "verbatim", "arguments": {"text": text}}


def _converted_object(stored: dict[str, Any]) -> dict[str, Any]:
    # Format 1 ignored a workbook's number formats, and its user confirmed that reading.
    if stored.keys() == TABLE_OPTIONS:
        return dict(sorted((stored | {"raw_numbers": True}).items()))
    # A spec's model has a `name`, and a fit in a summary has a `model`.
    if isinstance(stored.get("settings"), dict) and stored.keys() & {"name", "model"}:
        return stored | {"settings": {name: _by_name(name, value) for name, value in stored["settings"].items()}}
    return stored


def _by_name(setting: str, value: object) -> object:
    """Give the name of a choice that was stored as its position. Any other value stays as it is."""
    for position, choice in enumerate(CHOICES.get(setting, ())):
        if value == position:
            return choice
    return value
