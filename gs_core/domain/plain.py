"""Frozen dataclasses to and from JSON, by their type hints."""

import dataclasses
import hashlib
import json
from typing import Any, TypeVar

T = TypeVar("T")


def to_json(value: object) -> str:
    """Write a value as JSON. Equal values give the same text."""
    return json.dumps(value, default=dataclasses.asdict, sort_keys=True)


def content_key(*values: object) -> str:
    """Hash the values' JSON, so that equal values give the same key."""
    return hashlib.sha256(to_json(values).encode()).hexdigest()


def to_plain(value: object) -> Any:
    """A summary as dicts and lists. Outside its spec, a field that is None by default is left out while it is None."""
    return json.loads(json.dumps(value, default=_given_fields))


def _given_fields(value: Any) -> dict[str, Any]:
    given = {}
    for field in dataclasses.fields(value):
        content = getattr(value, field.name)
        if content is not None or field.default is not None:
            given[field.name] = content
    if "spec" in given:
        given["spec"] = json.loads(to_json(given["spec"]))
    return given


def from_json(kind: type[T], text: str) -> T:
    """Build and check a value of this type. A field that the text lacks takes its default."""
    import msgspec

    return msgspec.convert(json.loads(text), kind, strict=False)


def from_plain(kind: type[T], value: object) -> T:
    """Build and check a value of this type from dicts and lists."""
    return from_json(kind, json.dumps(value))
