"""Keeps the timer of a self-refreshing fragment from taking its visitor off the page.

A busy browser can tick before it has drawn the page, or after the server has moved to the next. Streamlit takes
either for a change of page, and leaves a blank one or Home. Such ticks are dropped; a later one does their work.
"""

import streamlit as st
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import get_script_run_ctx

_request_rerun = AppSession.request_rerun


def accept_ticks_once_drawn(key: str) -> None:
    """Draw the hidden widget by which a tick shows that the browser has drawn this page.

    Every fragment with a timer needs it. A browser sends a widget's state only once it has drawn the widget.
    """
    context = get_script_run_ctx()
    if context:
        st.checkbox("Drawn", key=f"drawn-{context.page_script_hash}-{key}")


def _is_from(page: str, tick: ClientState) -> bool:
    """Say whether a tick comes from this page, after the browser has drawn it."""
    return tick.page_script_hash == page and any(f"drawn-{page}" in widget.id for widget in tick.widget_states.widgets)


def _unless_a_stale_tick(session: AppSession, client_state: ClientState | None) -> None:
    """Pass a request for a rerun on to Streamlit, unless it is a tick from another or an undrawn page."""
    page = session._pages_manager.current_page_script_hash
    if not (client_state and client_state.is_auto_rerun) or _is_from(page, client_state):
        _request_rerun(session, client_state)


def drop_stale_ticks() -> None:
    """Patch Streamlit's sessions to ignore ticks that do not come from the page now drawn."""
    AppSession.request_rerun = _unless_a_stale_tick  # type: ignore[method-assign, assignment]
