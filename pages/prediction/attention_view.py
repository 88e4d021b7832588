"""Where a network looked, beside what shows whether to believe it."""

import streamlit as st

from gs_core.features.prediction import AttentionAgreement, AttentionReport, FitResult, WeatherComparison
from gs_core.features.prediction.environment_figures import attention_map, losses_by_variable
from pages.common.display import downloads, plot
from pages.common.glossary import explain

AXIS_TITLES = {"variable": "Weather variables", "region": "Regions of the genome"}


def attention_view(fit: FitResult, key: str) -> None:
    """Show a fit's attention map for a chosen environment, with the evidence on whether weather helped."""
    _weather_verdict(fit.verdict.weather if fit.verdict else None)
    report = AttentionReport(fit)
    with st.container(horizontal=True):
        axes = [axis for axis in AXIS_TITLES if axis in report.axes]
        axis = axes[0]
        if len(axes) > 1:
            axis = st.selectbox("Rows", axes, format_func=AXIS_TITLES.__getitem__, key=f"{key} axis")
        environment = st.selectbox(
            "Environment", report.environments, format_func=lambda name: name or "All, averaged", key=f"{key} place"
        )
        variable = st.selectbox(
            "Weather to draw",
            report.variables,
            index=report.variables.index(report.leading_variable),
            key=f"{key} {fit.model} variable",
        )
    left, right = st.columns([2, 1])
    with left:
        weights = report.weights(axis, environment)
        weather = report.weather(variable, environment)
        plot(attention_map(weights, weather, variable, report.accuracy_lost("window")), "attention")
    with right:
        agreements = fit.summary.agreement or {}
        if axis in agreements:
            _agreement_card(agreements[axis])
        losses = report.accuracy_lost("variable")
        if losses is not None:
            plot(losses_by_variable(losses), "losses_by_variable")
    st.caption(
        "Brighter cells got more of the network's attention, which shows where it looked and proves no cause. The band "
        "spans all environments' weather. The bars, with 95% intervals, show the held-out accuracy lost when a window "
        "or variable is replaced by its usual value. Variables that go together can stand in for each other."
    )
    downloads(report.with_days(), "attention", fit.trait)


def _agreement_card(agreement: AttentionAgreement) -> None:
    st.metric(
        "Agreement between seeds",
        value="–" if agreement.r is None else f"{agreement.r:.2f}",
        delta=f"{agreement.same_peak} of {agreement.members} peak together",
        delta_color="off",
        delta_arrow="off",
        help=explain("Agreement between seeds"),
        border=True,
    )
    if agreement.flat:
        st.caption(f"{agreement.flat} of them favoured no window, and are left out of the correlation.")


def _weather_verdict(comparison: WeatherComparison | None) -> None:
    if comparison is None:
        st.warning(
            "This run did not test whether weather helps, so the map may show noise. "
            "Validate across environments or years to find out.",
            icon=":material/warning:",
        )
    elif comparison.helped:
        st.success(comparison.verdict.worded("page"), icon=":material/check:")
    else:
        st.warning(f"{comparison.verdict.worded('page')} Do not read this map as biology.", icon=":material/warning:")
