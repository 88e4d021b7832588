"""The two exercises."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.common.table_words import column_word, with_example_words
from gs_core.features.learning import (
    BUDGET,
    CYCLES,
    FEWEST_PARENTS,
    GENOTYPING_COST,
    LINE_COST,
    METHODS,
    MOST_PARENTS,
    PLOT_COST,
    Cycle,
    Finding,
    picking_gains,
    plants_to_pick,
    read_cycles,
    run_programme,
    spending,
    written_cycles,
)
from gs_core.features.learning.figures import finding_figure
from pages.common.caching import cached
from pages.common.display import plot
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.local_numbers import with_local_numbers

GAIN = phrase("True gain, in genetic standard deviations")
cached_plants = cached(20, phrase("Growing the plants..."))(plants_to_pick)


def pick_plants(seed: int) -> None:
    """Let the user tick seedlings, and compare their true gain with a network's and the best possible."""
    st.write(
        tr(
            "Tick the sugarcane seedlings that you would take on, about six. A network, which learned from a "
            "breeder's decisions on 400 others, picks as many. Then see what each choice was truly worth."
        )
    )
    plants = cached_plants(seed)
    left, right = st.columns([3, 2], gap="large")
    shown = with_example_words(plants.drop(columns=["merit", "probability"])).rename_axis(column_word("plant"))
    shown = shown.rename(columns=lambda name: name.replace("_", " "))
    shown, columns = with_local_numbers(shown)
    ticked = left.dataframe(shown, column_config=columns, on_select="rerun", key=f"plants {seed}", height=420)
    rows = ticked["selection"]["rows"]
    if not right.button(tr("Show the truth"), type="primary", disabled=not rows):
        return
    picked = plants.index[rows]
    gains = picking_gains(plants, picked)
    with right:
        points = pd.DataFrame({"series": phrase("Gain"), "x": gains.index, "y": gains})
        plot(finding_figure(Finding("bars", points, "", GAIN), height=300), "picking")
        st.caption(tr("Nobody reaches the best possible: a plant's looks hold its luck as well as its genes."))
        table = plants.assign(you_picked=plants.index.isin(picked), your_gain=gains["You"])
        downloads(with_example_words(table).reset_index(), tr("picked plants"), str(seed))


def programme_exercise(seed: int) -> None:
    """Let the user run a programme one cycle at a time, and plot its gain and diversity."""
    st.write(
        tr(
            "You have 20 founders and {cycles} cycles, with {budget:,} coins for each. A line costs {line_cost}, "
            "its markers {genotyping_cost} and a plot {plot_cost}. Few parents gain fast, and use up the diversity "
            "that later gain needs.",
            cycles=CYCLES,
            budget=BUDGET,
            line_cost=LINE_COST,
            genotyping_cost=GENOTYPING_COST,
            plot_cost=PLOT_COST,
        )
    )
    cycles = _cycles_so_far(seed)
    titles = {}
    for method, title in METHODS.items():
        n_lines, n_plots = spending(method)
        titles[method] = tr(
            "{method:term}: {n_lines} lines, {n_plots} plots", method=title, n_lines=n_lines, n_plots=n_plots
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = st.selectbox(tr("Select"), titles, help=explain("Selection method"), format_func=titles.__getitem__)
        n_parents = st.slider(
            tr("Parents to keep"), FEWEST_PARENTS, MOST_PARENTS, value=10, help=explain("Parents to keep")
        )
        st.button(
            tr("Run cycle {number}", number=min(len(cycles) + 1, CYCLES)),
            type="primary",
            disabled=len(cycles) >= CYCLES,
            on_click=_remember,
            args=(seed, [*cycles, Cycle(method, n_parents)]),
        )
        st.button(tr("Start again"), disabled=not cycles, on_click=_remember, args=(seed, []))
    history = run_programme(seed, cycles)
    left, right = st.columns(2)
    with left:
        _plot_by_cycle(history, "gain", GAIN)
    with right:
        _plot_by_cycle(history, "diversity", phrase("Share of the diversity left"))
    if cycles:
        last = history.iloc[-1]
        st.markdown(
            tr(
                "After cycle {cycle}, you have gained **{gain:.2f}** and kept **{diversity:.0%}** of the diversity.",
                cycle=last["cycle"],
                gain=last["gain"],
                diversity=last["diversity"],
            )
        )
        downloads(history.assign(method=history["method"].map(tr)), tr("programme"), str(seed))


def _cycles_so_far(seed: int) -> list[Cycle]:
    """Give the cycles that were run with this seed. The address holds them, and so does the session."""
    linked_seed, _, written = st.query_params.get("cycles", "").partition("_")
    if linked_seed != str(seed):
        written = st.session_state.get(f"programme {seed}", "")
    cycles = read_cycles(written)
    _remember(seed, cycles)
    return cycles


def _remember(seed: int, cycles: list[Cycle]) -> None:
    """Put a seed's cycles into the session and the address."""
    st.session_state[f"programme {seed}"] = written_cycles(cycles)
    st.query_params["cycles"] = f"{seed}_{written_cycles(cycles)}"


def _plot_by_cycle(history: pd.DataFrame, column: str, label: str) -> None:
    points = pd.DataFrame({"series": label, "x": history["cycle"], "y": history[column]})
    figure = finding_figure(Finding("lines", points, phrase("Cycle"), label), height=320)
    plot(figure.update_xaxes(range=[-0.2, CYCLES + 0.2], dtick=1), column)
