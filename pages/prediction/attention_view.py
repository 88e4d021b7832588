"""Where a network looked, beside what shows whether to believe it."""

import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.prediction import (
    AttentionAgreement,
    AttentionReport,
    FitResult,
    WeatherComparison,
    region_title,
    variable_title,
)
from gs_core.features.prediction.environment_figures import attention_map, losses_by_variable
from pages.common.display import plot
from pages.common.downloads import downloads
from pages.common.glossary import explain

AXIS_TITLES = {"variable": phrase("Weather variables"), "region": phrase("Regions of the genome")}
ITEM_TITLES = {"variable": variable_title, "region": region_title}


def attention_view(fit: FitResult, key: str) -> None:
    """Show a fit's attention map for a chosen environment, with the evidence on whether weather helped."""
    _weather_verdict(fit.verdict.weather if fit.verdict else None)
    report = AttentionReport(fit)
    with st.container(horizontal=True):
        axes = [axis for axis in AXIS_TITLES if axis in report.axes]
        axis = axes[0]
        if len(axes) > 1:
            axis = st.selectbox(tr("Rows"), axes, format_func=lambda axis: tr(AXIS_TITLES[axis]), key=f"{key} axis")
        environment = st.selectbox(
            tr("Environment"),
            report.environments,
            format_func=lambda name: name or tr("All, averaged"),
            key=f"{key} place",
        )
        variable = st.selectbox(
            tr("Weather to draw"),
            report.variables,
            format_func=variable_title,
            index=report.variables.index(report.leading_variable),
            key=f"{key} {fit.model} variable",
        )
    left, right = st.columns([2, 1])
    with left:
        weights = report.weights(axis, environment).rename(index=ITEM_TITLES[axis])
        weather = report.weather(variable, environment)
        plot(attention_map(weights, weather, variable_title(variable), report.accuracy_lost("window")), "attention")
    with right:
        agreements = fit.summary.agreement or {}
        if axis in agreements:
            _agreement_card(agreements[axis])
        losses = report.accuracy_lost("variable")
        if losses is not None:
            plot(losses_by_variable(losses.assign(item=losses["item"].map(variable_title))), "losses_by_variable")
    st.caption(
        tr(
            "Brighter cells got more of the network's attention, which shows where it looked and proves no cause. "
            "The band spans all environments' weather. The bars, with 95% intervals, show the held-out accuracy lost "
            "when a window or variable is replaced by its usual value. Variables that go together can stand in for "
            "each other."
        )
    )
    maps = report.with_days()
    items = [ITEM_TITLES[axis](item) for axis, item in zip(maps["axis"], maps["item"], strict=True)]
    downloads(maps.assign(item=items), tr("attention"), fit.trait)


def _agreement_card(agreement: AttentionAgreement) -> None:
    st.metric(
        tr("Agreement between seeds"),
        value="–" if agreement.r is None else local_number(agreement.r, ".2f"),
        delta=tr("{n_same} of {total} peak together", n_same=agreement.same_peak, total=agreement.members),
        delta_color="off",
        delta_arrow="off",
        help=explain("Agreement between seeds"),
        border=True,
    )
    if agreement.flat:
        st.caption(
            tr("{number} of them favoured no window, and are left out of the correlation.", number=agreement.flat)
        )


def _weather_verdict(comparison: WeatherComparison | None) -> None:
    if comparison is None:
        st.warning(
            tr(
                "This run did not test whether weather helps, so the map may show noise. Validate across "
                "environments or years to find out."
            ),
            icon=":material/warning:",
        )
    elif comparison.helped:
        st.success(comparison.verdict.worded("page"), icon=":material/check:")
    else:
        st.warning(
            comparison.verdict.worded("page") + " " + tr("Do not read this map as biology."), icon=":material/warning:"
        )
