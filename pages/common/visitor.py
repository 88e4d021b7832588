"""Who is at the dashboard, and whether they may come in."""

import os

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.store.access import LOCAL, person
from gs_core.store.projects import Workspace
from pages.common.messages import show_error

LOOPBACK = {"127.0.0.1", "localhost", "::1"}
# Sign-in always returns to the Home page, so the browser tab keeps the link that was asked for.
KEEP_LINK = "<script>sessionStorage.setItem('winnow link', location.href)</script>"
FOLLOW_LINK = """<script>{
    const link = sessionStorage.getItem('winnow link');
    sessionStorage.removeItem('winnow link');
    if (link && link !== location.href) location.replace(link);
}</script>"""


def has_sign_in() -> bool:
    """Say whether the server's secrets configure sign-in."""
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def is_local() -> bool:
    """Say whether the visitor must be at this machine: there is no sign-in, and only loopback is served.

    The allowed hosts count too, because behind a proxy the address is loopback and the host is not.
    """
    hosts = set(st.get_option("server.allowedHosts") or ["*"])
    return {st.get_option("server.address"), *hosts} <= LOOPBACK and not has_sign_in()


def actor() -> str:
    """Give the name that the visitor acts under: `LOCAL` or an email address. Raises InputError if not admitted."""
    if not has_sign_in():
        if is_local() or os.environ.get("WINNOW_TRUSTED_NETWORK") == "1":
            return LOCAL
        raise InputError(Message("visitor.server_without_sign_in"))
    if not st.user.is_logged_in:
        raise InputError(Message("visitor.not_signed_in"))
    if not st.user.get("email") or str(st.user.get("email_verified")).lower() == "false":
        raise InputError(Message("visitor.no_verified_address"))
    return person(str(st.user["email"]))


def workspace() -> Workspace:
    """Open the workspace as this visitor sees it. Pages reach projects in no other way."""
    return Workspace(actor=actor())


def admit() -> None:
    """Draw the sign-in or sign-out controls, and end the page for a visitor who may not come in."""
    if has_sign_in() and not st.user.is_logged_in:
        st.title("Winnow", anchor=False)
        st.write(tr("Sign in to see your projects, and those shared with you."))
        st.button(tr("Sign in"), type="primary", on_click=st.login)
        st.html(KEEP_LINK, unsafe_allow_javascript=True)
        st.stop()
    if has_sign_in():
        st.sidebar.button(tr("Sign out"), icon=":material/logout:", type="tertiary", on_click=st.logout)
        st.sidebar.text(st.user.get("email") or "")
        st.sidebar.html(FOLLOW_LINK, unsafe_allow_javascript=True)
    try:
        actor()
    except InputError as error:
        show_error(error)
        st.stop()
