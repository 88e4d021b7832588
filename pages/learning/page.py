"""The Learn page."""

import streamlit as st

from gs_core.domain.messages import tr
from pages.common.glossary import explain
from pages.common.options import choice_in_address
from pages.learning.exercises import pick_plants, programme_exercise
from pages.learning.lessons import LESSONS, show_lesson
from pages.learning.terms import glossary_view

SEED_DIGITS = 6
LAST_SEED = "last class seed"

st.title(tr("Learn"), anchor=False)
titles = {key: f"{number}. {tr(lesson.title)}" for number, (key, lesson) in enumerate(LESSONS.items(), start=1)}
titles["picking"] = tr("Exercise: pick the plants yourself")
titles["programme"] = tr("Exercise: run a programme")
titles["glossary"] = tr("Glossary")
keys = list(titles)

# The address holds the lesson and the seed, so that a trainer's link gives a class the same lesson and plants.
# The session holds the seed too, since the address loses it on a visit to another page.
linked_seed = st.query_params.get("seed", "")
if linked_seed.isdecimal() and len(linked_seed) <= SEED_DIGITS:
    st.session_state[LAST_SEED] = int(linked_seed)
st.session_state["class seed"] = st.session_state.get(LAST_SEED, 1)
with st.container(horizontal=True):
    chosen = choice_in_address(tr("Lesson"), titles, "lesson", format_func=titles.__getitem__)
    seed = st.number_input(
        tr("Class number"),
        0,
        10**SEED_DIGITS - 1,
        help=explain("Class number"),
        width=160,
        key="class seed",
        on_change=lambda: st.query_params.update(seed=str(st.session_state["class seed"])),
    )
st.query_params.update(lesson=chosen, seed=str(seed))

footer = st.bottom.container(horizontal=True)
if chosen in LESSONS:
    show_lesson(chosen, seed, footer)
elif chosen == "picking":
    pick_plants(seed)
elif chosen == "programme":
    programme_exercise(seed)
else:
    glossary_view()
if chosen != keys[-1]:
    following = keys[keys.index(chosen) + 1]
    footer.button(
        tr("Next: {lesson}", lesson=titles[following]),
        icon=":material/arrow_forward:",
        on_click=st.query_params.update,
        args=[{"lesson": following}],
    )
