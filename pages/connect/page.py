"""The Connect page: trials from a database, lists back to it, and weather by coordinates."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from pages.common.display import open_step
from pages.common.messages import guarded
from pages.common.session import require_project
from pages.connect.fetched import fetched_view
from pages.connect.sending import sending_view
from pages.connect.trials import trials_view
from pages.connect.weather import weather_view

STEPS = {
    "trials": phrase("Trials from a database"),
    "send": phrase("Send a list"),
    "weather": phrase("Weather"),
    "fetched": phrase("What was fetched"),
}
VIEWS = {"trials": trials_view, "send": sending_view, "weather": weather_view, "fetched": fetched_view}

st.title(tr("Connect"), anchor=False)
project = require_project()
step, tab = open_step(STEPS, "connect step")
with tab, guarded():
    VIEWS[step](project)
