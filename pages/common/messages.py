"""Messages that hold users' text, which Streamlit would otherwise read as Markdown."""

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.store.jobs import DISK_FAULTS, disk_advice

SHOWN = (InputError, *DISK_FAULTS)
# A quoted phrase, a word, or a lone quotation mark.
PIECE = re.compile(r'"[^"]*"|[^\s"]+|"')
# Punctuation, or a plain word or number, in which Markdown finds no markup.
HARMLESS = re.compile(r"[(),.;:=×]+|[(¿]?[-+]?[^\W_]+(?:[-'][^\W_]+|[.,/][0-9]+)*[%']?\)?[.,:;?]?")


def code(text: str) -> str:
    """Put text on one line in a Markdown code span, in which nothing is markup."""
    text = " ".join(text.split()) or " "
    longest_backticks = max((len(run) for run in re.findall("`+", text)), default=0)
    fence = "`" * (longest_backticks + 1)
    return f"{fence} {text} {fence}"


def literal(message: str) -> str:
    """Turn a message into Markdown that shows it as it is: whatever is not a plain word goes in a code span."""

    def escaped(piece: re.Match[str]) -> str:
        if HARMLESS.fullmatch(piece[0]):
            return piece[0]
        # The zero-width space keeps the fences of neighbouring spans apart.
        return f"{code(piece[0])}\u200b"

    return " ".join(PIECE.sub(escaped, message).split())


def for_page(message: Message) -> str:
    """Turn a message into Markdown, with the page's hint in place of the command line's."""
    return literal(message.worded("page"))


def show_error(error: Message | Exception) -> None:
    """Show a message, or one of the errors in `SHOWN`, in a red box. A disk fault comes with advice."""
    if isinstance(error, InputError):
        message = error.message
    elif isinstance(error, Exception):
        message = disk_advice(error)
    else:
        message = error
    st.error(for_page(message), icon=":material/error:")


def show_question(question: Message) -> None:
    """Show something that the user has to decide, in a yellow box."""
    st.warning(for_page(question), icon=":material/help:")


def show_notes(notes: Iterable[Message]) -> None:
    """Show the notes in one yellow box, each once. Draws nothing if there are none."""
    shown = [for_page(note) for note in dict.fromkeys(notes)]
    if shown:
        st.warning("\n\n".join(shown), icon=":material/info:")


@contextmanager
def guarded(place: AbstractContextManager | None = None) -> Iterator[None]:
    """Catch bad input or a disk fault in the block, show it in `place` if given, and let the page go on."""
    try:
        yield
    except SHOWN as error:
        with place or nullcontext():
            show_error(error)


def report_fault(error: Exception) -> bool:
    """Show an error that no page caught, without a traceback. Returns True to mark it as handled."""
    if isinstance(error, SHOWN):
        # From a widget's callback, which runs before the page.
        show_error(error)
        st.button(tr("Back to the page"))
        return True
    st.error(
        tr(
            "Winnow met a fault of its own ({kind}). What you have stored is safe. Reload the page; if it "
            "happens again, the window in which Winnow was started has the details to report.",
            kind=type(error).__name__,
        ),
        icon=":material/error:",
    )
    return True
