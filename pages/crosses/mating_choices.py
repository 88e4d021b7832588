"""The choices that make a mating plan's rules."""

from collections.abc import Collection

import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.features.crosses import (
    DEFAULT_PARENT_LIMIT,
    MAX_CROSSES,
    MAX_SECONDS,
    CrossesResult,
    MatingRules,
    available_merits,
)
from pages.common.glossary import explain, glossary
from pages.common.messages import code

MERITS = {"usefulness": phrase("Usefulness"), "mean": phrase("Mean"), "distance": phrase("Distance")}


def mating_choices(predicted: CrossesResult, before: MatingRules, key: str) -> MatingRules:
    """Ask for the rules of a plan among the predicted crosses."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        n_crosses = st.number_input(
            tr("Crosses to make"), 1, MAX_CROSSES, before.n_crosses, help=explain("Crosses to make"), key=f"{key} n"
        )
        max_uses = st.number_input(
            tr("Most crosses of a parent"),
            min_value=1,
            max_value=MAX_CROSSES,
            value=before.max_uses,
            help=explain("Most crosses of a parent"),
            key=f"{key} most",
        )
        max_coancestry = st.number_input(
            tr("Limit on coancestry"),
            min_value=0.0,
            value=before.max_coancestry,
            step=0.01,
            format="%g",
            placeholder=tr("Halfway") if predicted.knows_kinship else tr("Kinship unknown"),
            disabled=not predicted.knows_kinship,
            help=explain("Limit on coancestry"),
            key=f"{key} limit",
        )
        merits = available_merits(predicted)
        merit = st.selectbox(
            tr("Plan on"),
            merits,
            merits.index(before.merit),
            lambda name: tr(MERITS[name]),
            help=explain("Plan on"),
            key=f"{key} merit",
        )
        seconds = st.number_input(
            tr("Seconds to search"),
            min_value=1,
            max_value=MAX_SECONDS,
            value=int(before.seconds),
            step=10,
            help=explain("Seconds to search"),
            key=f"{key} s",
        )
    parents = predicted.parent_names
    left, middle, right = st.columns(3)
    with left:
        male_sterile = _some_parents(tr("Male-sterile parents"), parents, before.male_sterile, f"{key} sterile")
    with middle:
        forbidden = _forbidden_partners(parents, before, key)
    with right:
        uses = _limits_by_parent(parents, before, key)
    st.caption(tr("Male sterility and forbidden partners hold for every plan of this project."))
    return MatingRules(n_crosses, max_uses, max_coancestry, merit, uses, male_sterile, forbidden, seconds)


def _some_parents(label: str, offered: list[str], before: Collection[str], key: str) -> tuple[str, ...]:
    ticked = [name for name in offered if name in before]
    chosen = st.multiselect(
        label, offered, ticked, placeholder=tr_as("parents", "None"), help=glossary().get(label), wrap=True, key=key
    )
    return tuple(chosen)


def _forbidden_partners(parents: list[str], before: MatingRules, key: str) -> dict[str, tuple[str, ...]]:
    forbidden = {}
    for name in _some_parents(tr("Parents with forbidden partners"), parents, before.forbidden, f"{key} forbidden"):
        others = [other for other in parents if other != name]
        label = tr("Never cross {parent} with", parent=code(name))
        forbidden[name] = _some_parents(label, others, before.forbidden.get(name, ()), f"{key} not {name}")
    return forbidden


def _limits_by_parent(parents: list[str], before: MatingRules, key: str) -> dict[str, int]:
    limits = {}
    for name in _some_parents(tr("Parents with a limit of their own"), parents, before.uses, f"{key} own"):
        limits[name] = st.number_input(
            tr("Most crosses of {parent}", parent=code(name)),
            min_value=0,
            max_value=MAX_CROSSES,
            value=before.uses.get(name, DEFAULT_PARENT_LIMIT),
            help=explain("Most crosses of a parent"),
            key=f"{key} of {name}",
        )
    return limits
