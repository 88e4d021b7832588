"""The two exercises."""

import pandas as pd
import streamlit as st

from gs_core.features.learning import (
    BUDGET,
    CYCLES,
    LINE,
    MARKERS,
    METHODS,
    PLOT,
    Cycle,
    Finding,
    picking_gains,
    plants_to_pick,
    run_programme,
    spending,
)
from gs_core.features.learning.figures import finding_figure
from pages.common.display import downloads, plot
from pages.common.glossary import explain

GAIN = "True gain, in genetic standard deviations"
plants_to_pick = st.cache_data(max_entries=20, show_spinner="Growing the plants...")(plants_to_pick)


def pick_plants(seed: int) -> None:
    st.write(
        "Tick the sugarcane seedlings that you would take on, about six. A network, which learned from a breeder's "
        "decisions on 400 others, picks as many. Then see what each choice was truly worth."
    )
    plants, (left, right) = plants_to_pick(seed), st.columns([3, 2], gap="large")
    shown = plants.drop(columns=["merit", "probability"]).rename(columns=lambda name: name.replace("_", " "))
    rows = left.dataframe(shown, on_select="rerun", key=f"plants {seed}", height=420)["selection"]["rows"]
    if not right.button("Show the truth", type="primary", disabled=not rows):
        return
    picked = plants.index[rows]
    gains = picking_gains(plants, picked)
    with right:
        points = pd.DataFrame({"series": "Gain", "x": gains.index, "y": gains})
        plot(finding_figure(Finding("bars", points, "", GAIN, ""), 300), "picking")
        st.caption("Nobody reaches the best possible: a plant's looks hold its luck as well as its genes.")
        downloads(
            plants.assign(you_picked=plants.index.isin(picked), your_gain=gains["You"]).reset_index(),
            "result",
            str(seed),
        )


def programme_exercise(seed: int) -> None:
    st.write(
        f"You have 20 founders and {CYCLES} cycles, with {BUDGET:,} coins for each. A line costs {LINE}, its markers "
        f"{MARKERS} and a plot {PLOT}. Few parents gain fast, and use up the diversity that later gain needs."
    )
    cycles = st.session_state.setdefault(f"programme {seed}", [])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {key: f"{title}: {spending(key)[0]} lines, {spending(key)[1]} plots" for key, title in METHODS.items()}
        method = st.selectbox("Select", titles, help=explain("Selection method"), format_func=titles.__getitem__)
        cycle = Cycle(method, st.slider("Parents to keep", 3, 30, 10, help=explain("Parents to keep")))
        label, is_over = f"Run cycle {min(len(cycles) + 1, CYCLES)}", len(cycles) >= CYCLES
        st.button(label, type="primary", disabled=is_over, on_click=cycles.append, args=[cycle])
        st.button("Start again", disabled=not cycles, on_click=cycles.clear)
    history = run_programme(seed, cycles[:CYCLES])
    for place, (column, label) in zip(
        st.columns(2), {"gain": GAIN, "diversity": "Share of the diversity left"}.items(), strict=True
    ):
        with place:
            points = pd.DataFrame({"series": label, "x": history["cycle"], "y": history[column]})
            figure = finding_figure(Finding("lines", points, "Cycle", label, ""), 320)
            plot(figure.update_xaxes(range=[-0.2, CYCLES + 0.2], dtick=1), column)
    if cycles:
        last = history.iloc[-1]
        st.markdown(
            f"After cycle {last['cycle']}, you have gained **{last['gain']:.2f}** and kept "
            f"**{last['diversity']:.0%}** of the diversity."
        )
        downloads(history, "result", str(seed))


EXERCISES = {"picking": ("pick the plants yourself", pick_plants), "programme": ("run a programme", programme_exercise)}
