"""The dashboard's navigation."""

import streamlit as st

from pages.parts.messages import guarded, report_fault
from pages.parts.routes import ASSETS, ROUTES, page
from pages.parts.session import project_picker
from pages.parts.visitor import admit, forbid_address_lookups


def main() -> None:
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=230)
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(ASSETS / "style.css")
    chosen = st.navigation([page(route) for route in ROUTES], expanded=True)
    st.set_page_config(page_title=f"{chosen.title} · Winnow")
    admit()
    with guarded():
        project_picker()
        chosen.run()


forbid_address_lookups()
# Without st.App, a deep link to a cold server would run its page file alone and skip this one.
app = st.App(main, on_script_error=report_fault)
