"""Where a network looked, beside what shows whether to believe it."""

from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.features.common.outcome import Outcome
from gs_core.features.prediction.environment_figures import attention_map, losses_by_variable
from pages.common.display import downloads, plot
from pages.common.glossary import explain
from pages.prediction.accuracy_view import finding_on, of

AXES = {"variable": "Weather variables", "region": "Regions of the genome"}


def attention_view(outcome: Outcome, fit: dict[str, Any], key: str) -> None:
    chosen, windows = {"model": fit["model"], "trait": fit["trait"]}, outcome.summary["weather"]["windows"]
    _warn(finding_on("weather", outcome, **chosen))
    maps, weather = of(outcome.tables["attention"], **chosen), outcome.tables["weather_by_window"]
    with st.container(horizontal=True):
        axes = [axis for axis in AXES if axis in set(maps["axis"])]
        axis = st.selectbox("Rows", axes, format_func=AXES.__getitem__, key=f"{key} axis") if axes[1:] else axes[0]
        names = sorted(set(maps["environment"]), key=natural_order)
        place = st.selectbox("Environment", names, format_func=lambda name: name or "All, averaged", key=f"{key} place")
        overall = of(maps, axis="variable", environment="")
        variables = list(overall["item"].unique())
        heeded = variables.index(overall.loc[overall["weight"].idxmax(), "item"])
        variable = st.selectbox("Weather to draw", variables, heeded, key=f"{key} {fit['model']} variable")
    rows = of(maps, axis=axis, environment=place)
    weights = (
        rows.pivot(index="item", columns="window", values="weight").loc[rows["item"].unique()].set_axis(windows, axis=1)
    )
    values = weather[weather["variable"] == variable].pivot(index="window", columns="environment", values="value")
    drawn = pd.DataFrame(
        {
            "value": values[place] if place else values.mean(axis=1),
            "low": values.min(axis=1),
            "high": values.max(axis=1),
        }
    )
    masking = of(outcome.tables["masking"], **chosen) if "masking" in outcome.tables else None
    masking = None if masking is None or masking.empty else masking
    left, right = st.columns([2, 1])
    with left:
        plot(
            attention_map(weights, drawn, variable, None if masking is None else of(masking, kind="window")),
            "attention",
        )
    with right:
        if agreement := fit["agreement"].get(axis):
            peaks = f"{agreement['same_peak']} of {agreement['members']} peak together"
            r = "–" if agreement["r"] is None else f"{agreement['r']:.2f}"
            st.metric(
                "Agreement between seeds",
                r,
                peaks,
                "off",
                help=explain("Agreement between seeds"),
                border=True,
                delta_arrow="off",
            )
            if agreement["flat"]:
                st.caption(f"{agreement['flat']} of them favoured no window, and are left out of the correlation.")
        if masking is not None:
            plot(losses_by_variable(of(masking, kind="variable")), "losses_by_variable")
    st.caption(
        "Brighter cells got more of the network's attention, which shows where it looked and proves no cause. The band "
        "spans all environments' weather. The bars, with 95% intervals, show the held-out accuracy lost when a window "
        "or variable is replaced by its usual value. Variables that go together can stand in for each other."
    )
    downloads(maps.assign(days=maps["window"].map(dict(enumerate(windows)))), "attention", fit["trait"])


def _warn(finding: dict[str, Any] | None) -> None:
    if finding is None:
        advice = "Validate across environments or years to find out."
        st.warning(
            f"This run did not test whether weather helps, so the map may show noise. {advice}",
            icon=":material/warning:",
        )
    elif finding["helped"]:
        st.success(finding["verdict"], icon=":material/check:")
    else:
        st.warning(f"{finding['verdict']} Do not read this map as biology.", icon=":material/warning:")
