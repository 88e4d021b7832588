"""A lesson: its text, something to move, a plot, a question, and the way to the real page."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.domain.messages import tr
from gs_core.features.learning import EXPERIMENTS, Control, Lesson, read_lessons
from gs_core.features.learning.figures import finding_figure
from gs_core.runtime.demos import open_demo
from pages.common.display import plot
from pages.common.routes import ASSETS, ROUTES, go_to
from pages.common.session import open_project
from pages.common.visitor import workspace

LESSONS = read_lessons((ASSETS / "lessons.toml").read_text(encoding="utf-8"))


def show_lesson(key: str, seed: int, footer: DeltaGenerator) -> None:
    """Show a lesson with its experiment, and put the button that opens its demo in the `footer`."""
    lesson = LESSONS[key]
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(tr(lesson.text))
        settings = {name: _setting(control, f"{key} {name}") for name, control in lesson.controls.items()}
    with right:
        finding = EXPERIMENTS[key](np.random.default_rng(seed), **settings)
        plot(finding_figure(finding, height=330), key)
        if finding.sentence:
            st.markdown(finding.sentence.worded("page"))
    with st.container(border=True):
        _question(lesson, f"{key} answer")
    if footer.button(
        tr("Try it on the {page:term} page, with a demo", page=ROUTES[lesson.page].title), icon=":material/science:"
    ):
        with st.spinner(tr("Simulating...")):
            open_project(open_demo(workspace(), lesson.demo))
        go_to(lesson.page, **lesson.query)


def _setting(control: Control, key: str) -> str | float:
    if control.options:
        return st.selectbox(tr(control.label), control.options, format_func=tr, key=key)
    minimum, maximum, default, step = control.range
    return st.slider(tr(control.label), minimum, maximum, default, step, "localized", key=key)


def _question(lesson: Lesson, key: str) -> None:
    answer = st.radio(tr(lesson.question), lesson.answers, index=None, format_func=tr, horizontal=True, key=key)
    if answer is None:
        return
    index = lesson.answers.index(answer)
    if index == lesson.right:
        st.success(tr("**Yes.** {feedback:term}", feedback=lesson.feedback[index]))
    else:
        st.warning(tr("**Not quite.** {feedback:term}", feedback=lesson.feedback[index]))
