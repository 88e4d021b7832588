"""The error that users are meant to read, and helpers for its wording."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user can put right. The message names the place and the cure, in plain text."""


def quoted(text: str, limit: int = 60) -> str:
    """A user's text as it stands in a message: in quotes, short, and with control characters spelled out."""
    shown = text if len(text) <= limit else text[: limit - 3] + "..."
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown) + '"'


def listed(names: Iterable[str], limit: int = 5) -> str:
    everything = list(names)
    shown = ", ".join(quoted(name) for name in everything[:limit])
    return shown + (f" and {len(everything) - limit:,} more" if len(everything) > limit else "")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
