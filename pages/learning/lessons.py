"""A lesson: its text, something to move, a plot, a question, and the way to the real page."""

import tomllib
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.features.learning import EXPERIMENTS
from gs_core.features.learning.figures import finding_figure
from gs_core.runtime.demos import open_demo
from pages.common.display import plot
from pages.common.routes import ASSETS, go_to
from pages.common.session import open_project
from pages.common.visitor import workspace

LESSONS = tomllib.loads((ASSETS / "lessons.toml").read_text(encoding="utf-8"))


def _control(control: dict[str, Any], key: str) -> Any:
    if "options" in control:
        return st.selectbox(control["label"], control["options"], key=key)
    least, most, usual, step = control["range"]
    return st.slider(control["label"], least, most, usual, step, key=key)


def lesson(key: str, seed: int, onward: DeltaGenerator) -> None:
    own, (left, right) = LESSONS[key], st.columns([2, 3], gap="large")
    with left:
        st.markdown(own["text"])
        settings = {name: _control(control, f"{key} {name}") for name, control in own["controls"].items()}
    with right:
        finding = EXPERIMENTS[key](np.random.default_rng(seed), **settings)
        plot(finding_figure(finding, 330), key)
        st.markdown(finding.sentence)
    with st.container(border=True):
        if answer := st.radio(own["question"], own["answers"], None, horizontal=True, key=f"{key} answer"):
            at = own["answers"].index(answer)
            is_right = at == own["right"]
            (st.success if is_right else st.warning)(f"**{'Yes' if is_right else 'Not quite'}.** {own['feedback'][at]}")
    if onward.button(f"Try it on the {own['page'].capitalize()} page, with a demo", icon=":material/science:"):
        with st.spinner("Simulating..."):
            open_project(open_demo(workspace(), own["demo"]))
        go_to(own["page"], **own.get("query", {}))
