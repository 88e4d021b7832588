"""What stands around every page: the menu, sign-in, the open project and the search for a line."""

import streamlit as st

from gs_core.domain.language import ENGLISH, reader
from pages.common.frame_words import translate_frame
from pages.common.history import keep_one_entry_per_action
from pages.common.language import language_picker
from pages.common.line_buttons import start_numbering
from pages.common.menu_roles import set_menu_roles
from pages.common.messages import guarded
from pages.common.routes import ASSETS, menu
from pages.common.session import project_picker
from pages.common.typed_decimals import accept_decimal_commas
from pages.common.visitor import admit
from pages.lines.finder import line_finder


def show_chosen_page() -> None:
    """Draw the menu, check the visitor, open their project, and run the page that the address names."""
    # The pages' names are longer in the other languages.
    sidebar_width = 256 if reader() == ENGLISH else 288
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=sidebar_width)
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(ASSETS / "style.css")
    chosen = st.navigation(menu(), expanded=True)
    st.set_page_config(page_title=f"{chosen.title} · Winnow")
    translate_frame()
    accept_decimal_commas()
    language_picker()
    admit()
    with guarded():
        project_picker()
        start_numbering()
        with st.sidebar:
            line_finder()
        keep_one_entry_per_action()
        set_menu_roles()
        chosen.run()
