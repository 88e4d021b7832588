"""The dashboard's entry. It imports little, so that the browser can load while the server's libraries do."""

import streamlit as st
from starlette.middleware import Middleware

from pages.common.origins import KnownOriginsOnly
from pages.common.startup import wait_for_libraries
from pages.common.ticks import drop_stale_ticks


def main() -> None:
    wait_for_libraries()
    from pages.common.navigation import show_chosen_page

    show_chosen_page()


def on_fault(error: Exception) -> bool:
    from pages.common.messages import report_fault

    return report_fault(error)


drop_stale_ticks()
# Without st.App, a deep link to a cold server would run its page file alone and skip this one.
app = st.App(main, middleware=[Middleware(KnownOriginsOnly)], on_script_error=on_fault)
