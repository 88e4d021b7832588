"""The visitor's language: the one that they chose in this browser, or else the browser's own."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gs_core.domain.language import CHOICES, ENGLISH, Reader, ask_for_reader_with, reader, reader_for
from gs_core.domain.messages import tr

COOKIE = "winnow_language"
# A widget remembers its choice by its words, so the page starts afresh. The address keeps the visitor's place.
REMEMBER_AND_RELOAD = """<script>
    document.cookie = '{cookie}={language}; path=/; max-age=31536000; samesite=lax';
    location.reload();
</script>"""


def _visiting_reader() -> Reader:
    """Give the reader whose page this thread draws. That also holds for a fragment or a widget's callback."""
    if get_script_run_ctx(suppress_warning=True) is None:
        return ENGLISH
    return reader_for(st.context.locale or "", st.context.cookies.get(COOKIE, ""))


def language_picker() -> None:
    """Draw the menu of languages, and switch to the one that is picked."""
    languages = {name: language for language, name in CHOICES.items()}
    with st.sidebar.container(key="language"):
        picked = st.menu_button(
            reader().language[:2].upper(),
            list(languages),
            icon=":material/language:",
            type="tertiary",
            help=tr("Language"),
        )
        if picked:
            script = REMEMBER_AND_RELOAD.format(cookie=COOKIE, language=languages[picked])
            st.html(script, unsafe_allow_javascript=True)


ask_for_reader_with(_visiting_reader)
