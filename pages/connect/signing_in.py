"""The visitor's connection to a BrAPI server. Its token lives only in the browser tab's session."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.fetching import (
    BRAPI,
    SERVER_KINDS,
    WHILE_A_USER_WAITS,
    Client,
    Server,
    Web,
    is_exposed,
    server_at,
    sign_in,
)
from gs_core.store.projects import Project
from gs_core.store.staleness import spec_of
from pages.common.glossary import explain
from pages.common.messages import SHOWN, code, show_error
from pages.connect.reaching import check_reachable

T = TypeVar("T")
CONNECTION = "brapi connection"
ERROR = "brapi sign-in error"


@dataclass(frozen=True)
class Connection:
    """A server with the visitor's token for it, which may be "", and the `answers` that browsing has had."""

    server: Server
    token: str = field(repr=False)
    answers: dict[object, Any] = field(default_factory=dict)

    def ask(self, question: Callable[[Client], T]) -> T:
        """Put a question to the server while the visitor waits."""
        check_reachable(self.server.base)
        with st.spinner(tr("Asking the server...")), Web(self.server.base, None, self.token, WHILE_A_USER_WAITS) as web:
            return question(Client(web, self.server))

    def remembered(self, question: Callable[..., T], *arguments: Any) -> T:
        """Ask the server only the first time. A refusal is remembered too, or every click would wait for it again."""
        key = (question.__name__, repr(arguments))
        if key not in self.answers:
            try:
                self.answers[key] = self.ask(lambda client: question(client, *arguments))
            except InputError as error:
                self.answers[key] = error
        if isinstance(self.answers[key], InputError):
            raise self.answers[key]
        return self.answers[key]


def connection_of(project: Project) -> Connection | None:
    """Show the visitor's connection and give it, or else draw the form that makes one. A viewer gets neither."""
    if not project.is_editable:
        st.info(tr("Only the project's editors can connect to a server."), icon=":material/visibility:")
        return None
    connection = st.session_state.get(CONNECTION)
    if connection is None:
        _form(project)
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        using = phrase("Using {server}.") if connection.token else phrase("Using {server}, without signing in.")
        st.markdown(tr(using, server=code(connection.server.base)), width="content")
        st.button(tr("Look again"), icon=":material/refresh:", type="tertiary", on_click=connection.answers.clear)
        st.button(
            tr("Disconnect"),
            icon=":material/logout:",
            type="tertiary",
            on_click=st.session_state.pop,
            args=[CONNECTION],
        )
    return connection


def _form(project: Project) -> None:
    """Ask for the server and the visitor's password or token. Nothing is sent until the button is pressed."""
    last = next((spec_of(job).server for job in project.jobs() if job.kind == BRAPI), Server("", "breedbase"))
    st.info(tr("Connect to your programme's Breedbase, BMS or other BrAPI server."), icon=":material/info:")
    with st.form("connect"):
        left, right = st.columns([2, 1])
        label = phrase("Address of the server")
        left.text_input(tr(label), last.base, placeholder="https://...", help=explain(label), key="server address")
        kinds = list(SERVER_KINDS)
        right.selectbox(
            tr("Kind of server"), kinds, kinds.index(last.kind), lambda kind: tr(SERVER_KINDS[kind]), key="server kind"
        )
        user, password, token = st.columns(3)
        user.text_input(tr("User name"), autocomplete="username", key="server user")
        password.text_input(tr("Password"), type="password", autocomplete="current-password", key="server password")
        label = phrase("Or a token")
        token.text_input(tr(label), type="password", autocomplete="off", help=explain(label), key="server token")
        label = phrase("Allow an unencrypted address")
        st.checkbox(tr(label), help=explain(label), key="server unencrypted")
        st.form_submit_button(tr("Connect"), type="primary", icon=":material/link:", on_click=_connect)
    st.caption(
        tr("The password is sent once and is not kept. The token is forgotten when you disconnect or close this tab.")
    )
    if ERROR in st.session_state:
        show_error(st.session_state.pop(ERROR))


def _connect() -> None:
    """Make the connection from the form, and empty its secrets whatever comes of it."""
    state = st.session_state
    password = state["server password"]
    token = state["server token"].strip().removeprefix("Bearer ")
    state["server password"] = state["server token"] = ""
    try:
        by_address = server_at(state["server address"])
        # An address that tells the kind of server overrules the box, which starts at Breedbase.
        server = by_address if by_address.kind != "other" else server_at(state["server address"], state["server kind"])
        check_reachable(server.base)
        if (password or token) and is_exposed(server.base) and not state["server unencrypted"]:
            raise InputError(Message("web.exposed", host=server.host))
        if not token and (password or state["server user"].strip()):
            with Web(server.base, patience=WHILE_A_USER_WAITS) as web:
                token = sign_in(web, server, state["server user"].strip(), password)
        state[CONNECTION] = Connection(server, token)
    except SHOWN as error:
        state[ERROR] = error
