"""The pages, in the order of the work, and the ways from one to another."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from gs_core.domain.messages import tr
from pages.common.route import Route

PAGES = Path(__file__).resolve().parents[1]
ASSETS = PAGES.parent / "assets"


def _declared_routes() -> list[tuple[Route, Path]]:
    """Collect each folder's routes with their scripts, in the order of the menu."""
    found = []
    for folder in pkgutil.iter_modules([str(PAGES)]):
        for route in getattr(import_module(f"pages.{folder.name}"), "ROUTES", ()):
            found.append((route, PAGES / folder.name / route.script))
    return sorted(found, key=lambda pair: pair[0].place)


_DECLARED = _declared_routes()
ROUTES = {route.name: route for route, _ in _DECLARED}
SCRIPTS = {route.name: script for route, script in _DECLARED}
# By kind of analysis: the page that shows its runs, and the part of the address that names one.
RESULT_PAGES = {kind: (route.name, part) for route in ROUTES.values() for kind, part in route.shows.items()}


def page(route: str) -> StreamlitPage:
    """Make the Streamlit page for the route of this name."""
    icon = f":material/{ROUTES[route].icon}:"
    return st.Page(SCRIPTS[route], title=tr(ROUTES[route].title), icon=icon, url_path=route, default=route == "home")


def menu() -> dict[str, list[StreamlitPage]]:
    """Make all the pages, under the headings of their sections."""
    sections: dict[str, list[StreamlitPage]] = {}
    for route in ROUTES.values():
        sections.setdefault(tr(route.section), []).append(page(route.name))
    return sections


def go_to(route: str, **query: str) -> NoReturn:
    """Switch to another page, with `query` as the parameters of its address."""
    st.switch_page(page(route), query_params=query)


def nothing_yet(heading: str, advice: str, route: str, button: str) -> NoReturn:
    """End a page that has nothing to show, with advice and a button that leads to the page `route`."""
    with st.container(border=True, horizontal_alignment="center"):
        st.space("small")
        st.subheader(f":material/{ROUTES[route].icon}: {heading}", anchor=False, text_alignment="center")
        st.markdown(advice, text_alignment="center")
        if st.button(button, type="primary"):
            go_to(route)
        st.space("small")
    st.stop()
