"""The pages, in the order of the work, and the ways from one to another."""

from pathlib import Path
from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import StreamlitPage

PAGES = Path(__file__).resolve().parents[1]
ASSETS = PAGES.parent / "assets"
ROUTES = {
    "home": "home",
    "data": "upload_file",
    "trials": "grid_on",
    "families": "account_tree",
    "train": "model_training",
    "jobs": "pending_actions",
    "results": "leaderboard",
    "markers": "genetics",
    "shortlists": "checklist",
    "crosses": "join",
    "learn": "school",
}
# By kind of analysis: the page that shows its runs, and the part of the address that names one.
RESULT_PAGES = {
    "prediction": ("results", "run"),
    "trials": ("trials", "run"),
    "families": ("families", "run"),
    "selector": ("families", "selector"),
    "scoring": ("results", "scores"),
    "crosses": ("crosses", "run"),
    "mating": ("crosses", "plan"),
    "training set": ("crosses", "set"),
    "markers": ("markers", "run"),
}


def page(route: str) -> StreamlitPage:
    icon = f":material/{ROUTES[route]}:"
    return st.Page(PAGES / f"{route}.py", title=route.capitalize(), icon=icon, default=route == "home")


def go_to(route: str, **query: str) -> NoReturn:
    st.switch_page(page(route), query_params=query)


def nothing_yet(heading: str, advice: str, route: str, button: str) -> NoReturn:
    """Ends a page that has nothing to show by saying what to do next."""
    with st.container(border=True, horizontal_alignment="center"):
        st.space("small")
        st.subheader(f":material/{ROUTES[route]}: {heading}", anchor=False, text_alignment="center")
        st.markdown(advice, text_alignment="center")
        if st.button(button, type="primary"):
            go_to(route)
        st.space("small")
    st.stop()
