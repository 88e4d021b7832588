"""The widgets for what a working copy wants of each trait: its weight, its aim and any optimum."""

import streamlit as st

from gs_core.domain.language import reader
from gs_core.domain.messages import phrase, tr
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

AIMS: dict[str, Aim] = {
    phrase("More"): "more",
    phrase("Less"): "less",
    phrase("Optimum"): "optimum",
    phrase("Hold"): "hold",
}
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


def _name(editor: Editor, trait: str) -> str:
    return code(editor.shortlist.spec.title_of(trait))


def _weight(editor: Editor, trait: str) -> None:
    rules = editor.rules
    weight = rules.goal(trait).weight
    is_held = trait in rules.held
    name = _name(editor, trait)
    label = tr("Gain in {trait}", trait=name) if rules.states_gains else tr("Weight of {trait}", trait=name)
    binding = editor.bind(f"goals weight {trait}", weight, lambda now, new: with_weight(now, trait, new))
    hint = explain("Trait weight")
    if rules.per_unit or weight > SLIDER_END:
        st.number_input(label, 0.0, format="%g", disabled=is_held, help=hint, **binding)
    else:
        number_format = "%g" if reader().decimal_mark == "." else "localized"
        st.slider(label, 0.0, SLIDER_END, step=0.1, format=number_format, disabled=is_held, help=hint, **binding)


def _aim(editor: Editor, rules: Rules, column: Column, usual: Target) -> None:
    trait = column.label
    library = library_of(editor.shortlist.project)

    def aimed(now: Rules, title: str) -> Rules:
        return with_aim(now, trait, AIMS[title], usual, mean_of(column, library))

    titles = {aim: title for title, aim in AIMS.items() if aim in offered_aims(rules)}
    binding = editor.bind(f"aim {trait}", titles[aim_of(rules, trait)], aimed)
    label = tr("Aim for {trait}", trait=_name(editor, trait))
    st.selectbox(label, list(titles.values()), format_func=tr, label_visibility="collapsed", width=118, **binding)


def _optimum(editor: Editor, rules: Rules, trait: str, usual: Target) -> None:
    def moved(now: Rules, optimum: float) -> Rules:
        return with_target(now, trait, Target("optimum", optimum), usual)

    binding = editor.bind(f"optimum {trait}", rules.goal(trait).optimum, moved)
    label = tr("Optimum of {trait}", trait=_name(editor, trait))
    st.number_input(label, format="%g", help=explain("Optimum in this list"), **binding)


def _offer_to_follow(editor: Editor, trait: str, usual: Target) -> None:
    """Say what the project wants of a trait, with a button that makes the list follow that again."""
    st.caption(tr("This aim differs from the project's: {aim}", aim=for_page(usual.description)))
    st.button(
        tr("Follow the project"),
        key=f"follow {trait}",
        on_click=lambda: editor.change(lambda now: with_target(now, trait, usual, usual)),
    )
