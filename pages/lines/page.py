"""The Lines page: every line of the project, or the card of the one that the address names."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.lines import Card
from gs_core.store.projects import DataVersion, Project
from pages.common.display import numbers_table
from pages.common.downloads import downloads
from pages.common.messages import guarded
from pages.common.session import require_data, require_project
from pages.lines.card_view import card_view
from pages.lines.sources import directory_of, sources_of


def show_line(line: str) -> None:
    """Put a line into the address, so that its card can be linked and the browser's Back button leaves it."""
    st.query_params["line"] = line


def show_list() -> None:
    """Take the line out of the address."""
    st.query_params.pop("line", None)


def all_lines_button() -> None:
    """Draw the button that leads from a card to the list."""
    st.button(tr("All lines"), icon=":material/list:", type="tertiary", on_click=show_list)


def line_list(project: Project, data: DataVersion) -> None:
    """Show the lines that match a search, or all. The address holds the search."""

    def remember() -> None:
        st.query_params["find"] = st.session_state["lines search"]

    st.session_state["lines search"] = st.query_params.get("find", "")
    text = st.text_input(
        tr("Name or alias"), placeholder=tr("Any part of it"), width=400, key="lines search", on_change=remember
    )
    table = directory_of(project, data).sheet(text)
    if table.empty:
        st.caption(tr("No line has that in a name or an alias."))
        return
    st.caption(tr("Click a name, here or in any other table, to open that line's card."))
    numbers_table(table, 560, on_line=show_line)
    downloads(table, tr("lines"))


st.title(tr("Lines"), anchor=False)
project = require_project()
data = require_data(project)
card = None
if st.query_params.get("line"):
    with guarded():
        card = Card(st.query_params["line"], sources_of(project, data))
if card:
    card_view(card, "line", show_line, all_lines_button)
else:
    line_list(project, data)
