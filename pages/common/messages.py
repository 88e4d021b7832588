"""Messages that hold users' text, which Streamlit would otherwise read as Markdown."""

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.store.jobs import DISK_FAULTS, disk_advice

SHOWN = (InputError, *DISK_FAULTS)
COMMAND_LINE_FLAG = re.compile(r' \(--(?:"[^"]*"|[^)"])*\)')
PIECE = re.compile(r'"[^"]*"|[^\s"]+|"')
HARMLESS = re.compile(r"[(),.;:=]+|\(?-?[^\W_]+(?:[-'][^\W_]+|[.,/][0-9]+)*%?\)?[.,:;]?")


def code(text: str) -> str:
    """A code span, in which nothing is markup."""
    text = " ".join(text.split()) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}"


def literal(message: str) -> str:
    """Markdown that shows a message as it is: whatever is not a plain word goes in a code span."""
    pieces = PIECE.sub(lambda piece: piece[0] if HARMLESS.fullmatch(piece[0]) else f"{code(piece[0])}\u200b", message)
    return " ".join(pieces.split())


def for_page(message: object) -> str:
    """A message or an error as Markdown, with the page's hint in place of the command line's."""
    if isinstance(message, InputError):
        message = message.message
    if isinstance(message, Message):
        return literal(message.worded("page"))
    return literal(COMMAND_LINE_FLAG.sub("", str(message)))


def show_error(message: object) -> None:
    message = disk_advice(message) if isinstance(message, DISK_FAULTS) else message
    st.error(for_page(message), icon=":material/error:")


def show_question(question: object) -> None:
    st.warning(for_page(question), icon=":material/help:")


def show_notes(notes: Iterable[str]) -> None:
    if shown := [for_page(note) for note in dict.fromkeys(notes)]:
        st.warning("\n\n".join(shown), icon=":material/info:")


@contextmanager
def guarded(place: AbstractContextManager | None = None) -> Iterator[None]:
    """Shows bad input or a full disk as a message, and lets the page go on below."""
    try:
        yield
    except SHOWN as error:
        with place or nullcontext():
            show_error(error)


def report_fault(error: Exception) -> bool:
    if isinstance(error, SHOWN):
        # From a widget's callback, which runs before the page.
        show_error(error)
        st.button("Back to the page")
        return True
    st.error(
        f"Winnow met a fault of its own ({type(error).__name__}). What you have stored is safe. Reload the page; "
        "if it happens again, the window in which Winnow was started has the details to report.",
        icon=":material/error:",
    )
    return True
