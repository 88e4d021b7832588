"""The Learn page."""

import streamlit as st

from pages.common.glossary import explain
from pages.learning.exercises import pick_plants, programme_exercise
from pages.learning.lessons import LESSONS, show_lesson
from pages.learning.terms import glossary_view

SEED_DIGITS = 6

st.title("Learn", anchor=False)
titles = {key: f"{number}. {lesson.title}" for number, (key, lesson) in enumerate(LESSONS.items(), start=1)}
titles["picking"] = "Exercise: pick the plants yourself"
titles["programme"] = "Exercise: run a programme"
titles["glossary"] = "Glossary"
keys = list(titles)

# The address holds the lesson and the seed, so that a trainer's link gives a class the same lesson and plants.
linked_lesson = st.query_params.get("lesson", "")
linked_seed = st.query_params.get("seed", "")
is_valid_seed = linked_seed.isdecimal() and len(linked_seed) <= SEED_DIGITS
st.session_state.setdefault("lesson", linked_lesson if linked_lesson in titles else keys[0])
st.session_state.setdefault("class seed", int(linked_seed) if is_valid_seed else 1)
with st.container(horizontal=True):
    chosen = st.selectbox("Lesson", titles, format_func=titles.__getitem__, key="lesson")
    seed = st.number_input(
        "Class number", 0, 10**SEED_DIGITS - 1, help=explain("Class number"), width=160, key="class seed"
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
        f"Next: {titles[following]}",
        icon=":material/arrow_forward:",
        on_click=st.session_state.update,
        args=[{"lesson": following}],
    )
