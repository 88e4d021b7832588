import streamlit as st

from pages.common.glossary import explain
from pages.learning.exercises import EXERCISES
from pages.learning.lessons import LESSONS, lesson
from pages.learning.terms import glossary_view

MOST_SEED = 999_999

st.title("Learn", anchor=False)
titles = {key: f"{at}. {own['title']}" for at, (key, own) in enumerate(LESSONS.items(), start=1)}
titles |= {key: f"Exercise: {title}" for key, (title, _) in EXERCISES.items()} | {"glossary": "Glossary"}
# The address holds both, so that a trainer's link gives a class the same lesson and plants.
asked, typed = st.query_params.get("lesson", ""), st.query_params.get("seed", "")
st.session_state.setdefault("lesson", asked if asked in titles else next(iter(titles)))
st.session_state.setdefault("class seed", int(typed) if typed.isdecimal() and len(typed) <= 6 else 1)
with st.container(horizontal=True):
    chosen = st.selectbox("Lesson", titles, format_func=titles.__getitem__, key="lesson")
    seed = st.number_input("Class number", 0, MOST_SEED, help=explain("Class number"), width=160, key="class seed")
st.query_params.update(lesson=chosen, seed=str(seed))
onward = st.bottom.container(horizontal=True)
if chosen in LESSONS:
    lesson(chosen, seed, onward)
elif chosen in EXERCISES:
    EXERCISES[chosen][1](seed)
else:
    glossary_view()
if following := list(titles)[list(titles).index(chosen) + 1 :]:
    onward.button(
        f"Next: {titles[following[0]]}",
        icon=":material/arrow_forward:",
        on_click=st.session_state.update,
        args=[{"lesson": following[0]}],
    )
