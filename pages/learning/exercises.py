"""The two exercises."""

import pandas as pd
import streamlit as st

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
from pages.common.display import downloads, plot
from pages.common.glossary import explain

GAIN = "True gain, in genetic standard deviations"
cached_plants = st.cache_data(max_entries=20, show_spinner="Growing the plants...")(plants_to_pick)


def pick_plants(seed: int) -> None:
    """Let the user tick seedlings, and compare their true gain with a network's and the best possible."""
    st.write(
        "Tick the sugarcane seedlings that you would take on, about six. A network, which learned from a breeder's "
        "decisions on 400 others, picks as many. Then see what each choice was truly worth."
    )
    plants = cached_plants(seed)
    left, right = st.columns([3, 2], gap="large")
    shown = plants.drop(columns=["merit", "probability"]).rename(columns=lambda name: name.replace("_", " "))
    rows = left.dataframe(shown, on_select="rerun", key=f"plants {seed}", height=420)["selection"]["rows"]
    if not right.button("Show the truth", type="primary", disabled=not rows):
        return
    picked = plants.index[rows]
    gains = picking_gains(plants, picked)
    with right:
        points = pd.DataFrame({"series": "Gain", "x": gains.index, "y": gains})
        plot(finding_figure(Finding("bars", points, "", GAIN), height=300), "picking")
        st.caption("Nobody reaches the best possible: a plant's looks hold its luck as well as its genes.")
        table = plants.assign(you_picked=plants.index.isin(picked), your_gain=gains["You"])
        downloads(table.reset_index(), "picked plants", str(seed))


def programme_exercise(seed: int) -> None:
    """Let the user run a programme one cycle at a time, and plot its gain and diversity."""
    st.write(
        f"You have 20 founders and {CYCLES} cycles, with {BUDGET:,} coins for each. A line costs {LINE_COST}, its "
        f"markers {GENOTYPING_COST} and a plot {PLOT_COST}. Few parents gain fast, and use up the diversity that later "
        "gain needs."
    )
    cycles = _cycles_so_far(seed)
    titles = {}
    for method, title in METHODS.items():
        n_lines, n_plots = spending(method)
        titles[method] = f"{title}: {n_lines} lines, {n_plots} plots"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = st.selectbox("Select", titles, help=explain("Selection method"), format_func=titles.__getitem__)
        n_parents = st.slider(
            "Parents to keep", FEWEST_PARENTS, MOST_PARENTS, value=10, help=explain("Parents to keep")
        )
        st.button(
            f"Run cycle {min(len(cycles) + 1, CYCLES)}",
            type="primary",
            disabled=len(cycles) >= CYCLES,
            on_click=_remember,
            args=(seed, [*cycles, Cycle(method, n_parents)]),
        )
        st.button("Start again", disabled=not cycles, on_click=_remember, args=(seed, []))
    history = run_programme(seed, cycles)
    left, right = st.columns(2)
    with left:
        _plot_by_cycle(history, "gain", GAIN)
    with right:
        _plot_by_cycle(history, "diversity", "Share of the diversity left")
    if cycles:
        last = history.iloc[-1]
        st.markdown(
            f"After cycle {last['cycle']}, you have gained **{last['gain']:.2f}** and kept "
            f"**{last['diversity']:.0%}** of the diversity."
        )
        downloads(history, "programme", str(seed))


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
    figure = finding_figure(Finding("lines", points, "Cycle", label), height=320)
    plot(figure.update_xaxes(range=[-0.2, CYCLES + 0.2], dtick=1), column)
