"""What changes in a stored JSON text, a spec, a draft or a run's summary, from format 1 to format 2."""

import json
from typing import Any

TABLE_OPTIONS = {"sheet", "header_row", "encoding", "decimal", "missing"}
# The columns of the database that hold JSON.
JSON_COLUMNS = {"drafts": "content", "datasets": "spec", "jobs": "spec", "shortlists": "spec", "versions": "spec"}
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
