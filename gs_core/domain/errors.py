"""The error that users are meant to read, and helpers for its wording."""

from gs_core.domain.messages import Message, listed, quoted

__all__ = ["InputError", "listed", "quoted"]


class InputError(ValueError):
    """Something that the user can put right. The message names the place and the cure, in plain text."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message
