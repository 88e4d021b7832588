"""Frozen dataclasses to and from JSON values, by their type hints."""

import dataclasses
import hashlib
import json
import types
import typing
from typing import Any, TypeVar

T = TypeVar("T")


def to_json(value: Any) -> str:
    return json.dumps(value, default=dataclasses.asdict, sort_keys=True)


def content_key(*values: Any) -> str:
    return hashlib.sha256(to_json(values).encode()).hexdigest()


def from_json(kind: type[T], text: str) -> T:
    """A field that the text lacks takes its default, so that what an older release stored still opens.

    Where that default would change a stored reading, the field's metadata gives another value, as `if_not_stored`.
    """
    return _build(kind, json.loads(text))


def _build(kind: Any, value: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if value is None:
        return None
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        for own in dataclasses.fields(kind):
            if "if_not_stored" in own.metadata:
                value.setdefault(own.name, own.metadata["if_not_stored"])
        return kind(**{name: _build(hints[name], item) for name, item in value.items()})
    if origin in (typing.Union, types.UnionType):
        return _build(arguments[0], value)
    if origin is tuple:
        return tuple(_build(arguments[0], item) for item in value)
    if origin is dict:
        return {key: _build(arguments[1], item) for key, item in value.items()}
    return value
