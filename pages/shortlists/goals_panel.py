"""The widgets for what a working copy wants of each trait: its weight, its aim and any optimum."""

import streamlit as st

from gs_core.domain.traits import Target
from gs_core.features.shortlists import (
    Aim,
    Column,
    Rules,
    aim_of,
    applied_rules,
    differing_aims,
    mean_of,
    offered_aims,
    target_of,
    with_aim,
    with_target,
    with_weight,
)
from pages.common.glossary import explain
from pages.common.messages import code, for_page
from pages.shortlists.editor import Editor
from pages.shortlists.library import library_of

AIMS: dict[str, Aim] = {"More": "more", "Less": "less", "Optimum": "optimum", "Hold": "hold"}
SLIDER_END = 10.0


def goals_panel(editor: Editor) -> None:
    """Ask for every trait's weight and aim, and show where an aim is not the project's."""
    spec = editor.shortlist.spec
    library = library_of(editor.shortlist.project)
    rules = applied_rules(spec, library)
    differing = differing_aims(spec, library)
    for column in spec.columns:
        usual = target_of(column, library)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _weight(editor, column.label)
            _aim(editor, rules, column, usual)
        if aim_of(rules, column.label) == "optimum":
            _optimum(editor, rules, column.label, usual)
        if column.label in differing:
            _offer_to_follow(editor, column.label, usual)


def _weight(editor: Editor, trait: str) -> None:
    rules = editor.rules
    weight = rules.goal(trait).weight
    is_held = trait in rules.held
    label = f"{'Gain in' if rules.states_gains else 'Weight of'} {code(trait)}"
    binding = editor.bind(f"goals weight {trait}", weight, lambda now, new: with_weight(now, trait, new))
    hint = explain("Trait weight")
    if rules.per_unit or weight > SLIDER_END:
        st.number_input(label, 0.0, format="%g", disabled=is_held, help=hint, **binding)
    else:
        st.slider(label, 0.0, SLIDER_END, step=0.1, format="%g", disabled=is_held, help=hint, **binding)


def _aim(editor: Editor, rules: Rules, column: Column, usual: Target) -> None:
    trait = column.label
    library = library_of(editor.shortlist.project)

    def aimed(now: Rules, title: str) -> Rules:
        return with_aim(now, trait, AIMS[title], usual, mean_of(column, library))

    titles = {aim: title for title, aim in AIMS.items() if aim in offered_aims(rules)}
    binding = editor.bind(f"aim {trait}", titles[aim_of(rules, trait)], aimed)
    st.selectbox(f"Aim for {code(trait)}", list(titles.values()), label_visibility="collapsed", width=118, **binding)


def _optimum(editor: Editor, rules: Rules, trait: str, usual: Target) -> None:
    def moved(now: Rules, optimum: float) -> Rules:
        return with_target(now, trait, Target("optimum", optimum), usual)

    binding = editor.bind(f"optimum {trait}", rules.goal(trait).optimum, moved)
    st.number_input(f"Optimum of {code(trait)}", format="%g", help=explain("Optimum in this list"), **binding)


def _offer_to_follow(editor: Editor, trait: str, usual: Target) -> None:
    """Say what the project wants of a trait, with a button that makes the list follow that again."""
    st.caption(f"This aim differs from the project's: {for_page(usual.description)}")
    st.button(
        "Follow the project",
        key=f"follow {trait}",
        on_click=lambda: editor.change(lambda now: with_target(now, trait, usual, usual)),
    )
