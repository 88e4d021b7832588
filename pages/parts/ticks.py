"""Keeps the timer of a self-refreshing fragment from taking its visitor off the page."""

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession

_request_rerun = AppSession.request_rerun


def _unless_a_stale_tick(session: AppSession, client_state: ClientState | None) -> None:
    shown = session._pages_manager.current_page_script_hash
    if client_state and client_state.is_auto_rerun and client_state.page_script_hash != shown:
        return
    _request_rerun(session, client_state)


def drop_stale_ticks() -> None:
    """A busy browser ticks before it has drawn the page, and names none or the one before.

    Streamlit would take that for a change of page, and leave a blank one or Home. A later tick names the right one.
    """
    AppSession.request_rerun = _unless_a_stale_tick  # type: ignore[method-assign, assignment]
