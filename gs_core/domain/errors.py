"""The error that users are meant to read, and helpers for its wording."""

from gs_core.domain.messages import Message, listed, quoted

__all__ = ["InputError", "counted", "listed", "quoted"]


class InputError(ValueError):
    """Something that the user can put right. The message names the place and the cure, in plain text."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, as in `1 line` and `2,000 lines`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
