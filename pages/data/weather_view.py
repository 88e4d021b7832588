"""The weather on the Data page: how seasons are cut up, and what the models will see."""

import pandas as pd
import streamlit as st

from gs_core.domain.environments import Environments
from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.features.data import MOST_DAYS, SeasonRules, Window, resemblance, variable_in_words
from gs_core.features.prediction.environment_figures import resemblance_grid, weather_grid
from pages.common.display import open_tab, plot
from pages.common.glossary import explain

WINDOWS: dict[Window, str] = {
    "daily": phrase("Daily"),
    "weekly": phrase("Weekly"),
    "monthly": phrase("Monthly"),
    "widening": phrase("Short early, long late"),
}


def season_rules(before: SeasonRules, key: str) -> SeasonRules:
    """Draw the widgets that say how a season is cut into windows, and give the rules as they are now set."""
    with st.container(horizontal=True):
        window = st.selectbox(
            tr("Windows"),
            WINDOWS,
            list(WINDOWS).index(before.window),
            lambda window: tr(WINDOWS[window]),
            help=explain("Weather windows"),
            key=f"{key} window",
        )
        days = st.number_input(
            tr("Days in a season"),
            7,
            MOST_DAYS,
            before.days,
            placeholder=tr("To the usual harvest"),
            help=explain("Days in a season"),
            key=f"{key} days",
        )
        base = st.number_input(
            tr("Growth starts at (°C)"),
            -20.0,
            59.0,
            before.base,
            1.0,
            help=explain("Growth starts at (°C)"),
            key=f"{key} base",
        )
        heat = st.number_input(
            tr("Heat stress from (°C)"),
            -19.0,
            60.0,
            before.heat,
            1.0,
            help=explain("Heat stress from (°C)"),
            key=f"{key} heat",
        )
    return SeasonRules(window, days, base, heat)


def weather_view(environments: Environments, key: str) -> None:
    """Draw the weather as the models will see it."""
    if not environments.variables:
        st.caption(tr("The weather does not differ between these environments, so the models cannot learn from it."))
        return
    names = environments.with_weather.difference(environments.table.index[environments.table["past_season"]])
    past = int(environments.table["past_season"].sum())
    with_weather = tr_count("{count:,} environment", "{count:,} environments", len(names))
    windows = tr_count("{count:,} window", "{count:,} windows", len(environments.windows))
    gist = tr("{environments} with weather, in {windows}.", environments=with_weather, windows=windows)
    if past:
        gist = tr_count(
            "{environments} with weather, in {windows}, and {count:,} further season on record at their locations.",
            "{environments} with weather, in {windows}, and {count:,} further seasons on record at their locations.",
            past,
            environments=with_weather,
            windows=windows,
        )
    st.caption(gist)
    tabs = [phrase("Through the season")]
    if len(names) > 2:
        tabs.append(phrase("Which environments are alike"))
    name, tab = open_tab(tabs, "weather tab")
    with tab:
        if name == "Through the season":
            titles = {title: variable_in_words(title).worded("page") for title in environments.variables}
            variable = st.selectbox(
                tr("Variable"), titles, format_func=titles.__getitem__, key=f"{key} variable", width=400
            )
            values = environments.weather_of(names)[:, :, environments.variables.index(variable)]
            plot(weather_grid(pd.DataFrame(values, names, environments.windows)), "weather")
            st.caption(
                tr("Means per day. A blank is a gap in the records, or lies after harvest: models take it as usual.")
            )
        else:
            plot(resemblance_grid(resemblance(environments)), "resemblance")
            st.caption(
                tr("Blue pairs departed from the usual weather in the same way, and red pairs in opposite ways.")
            )
