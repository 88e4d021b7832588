"""The sidebar's search for a line, and the card that opens over any page."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.lines import Card
from pages.common.display import numbers_table
from pages.common.line_buttons import FINDER, WANTED
from pages.common.messages import code, guarded, literal
from pages.common.routes import go_to
from pages.common.session import current_data, current_project
from pages.lines.card_view import card_view
from pages.lines.sources import directory_of, sources_of

# The keys in the session of the search box, of the search that was just entered, and of the lines whose cards were
# opened one from another.
BOX = "find a line"
SEARCHED = "line searched"
TRAIL = "cards opened"


@st.fragment(key=FINDER)
def line_finder() -> None:
    """Draw the search box if the open project has data, and open the card or the search that was just asked for."""
    project = current_project()
    if project and project.data():
        st.text_input(
            tr("Find a line"),
            placeholder=tr("Find a line"),
            icon=":material/search:",
            label_visibility="collapsed",
            key=BOX,
            on_change=_take_search,
        )
    wanted = st.session_state.pop(WANTED, None)
    text = st.session_state.pop(SEARCHED, "")
    if wanted or text:
        st.session_state[TRAIL] = [wanted] if wanted else []
        st.dialog(tr("Line's card"), width="large")(_card_dialog)(text)


def _take_search() -> None:
    """Take the text out of the box, so that the same search can be entered again."""
    st.session_state[SEARCHED] = st.session_state[BOX].strip()
    st.session_state[BOX] = ""


def _card_dialog(text: str) -> None:
    """Show the last card of the trail or, before any, what a search for `text` finds. A button leads back."""
    trail: list[str] = st.session_state[TRAIL]
    project = current_project()
    data = current_data(project) if project else None
    if project is None or data is None:
        st.caption(tr("The project has no confirmed data, so its lines have no cards yet."))
        return

    def go_back() -> None:
        trail.pop()

    def buttons() -> None:
        if len(trail) > 1 or (text and not meant):
            label = tr("Back to {line}", line=literal(trail[-2])) if len(trail) > 1 else tr("Back to the matches")
            st.button(label, icon=":material/arrow_back:", type="tertiary", on_click=go_back)
        if st.button(tr("Open as a page"), icon=":material/open_in_full:", type="tertiary"):
            go_to("lines", line=trail[-1])

    with guarded():
        directory = directory_of(project, data)
        meant = directory.line_meant(text) if text else None
        if meant and not trail:
            trail.append(meant)
        if trail:
            card_view(Card(trail[-1], sources_of(project, data)), "card", trail.append, buttons)
            return
        matches = directory.sheet(text)
        if matches.empty:
            st.markdown(tr("No line has {text} in a name or an alias.", text=code(text)))
        else:
            found = tr(
                "{count:,} lines have {text} in a name or an alias. Click one.", count=len(matches), text=code(text)
            )
            st.markdown(found)
            numbers_table(matches, on_line=trail.append)
