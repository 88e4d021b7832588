"""The rules of a working copy. Each widget shows what is stored, and stores only its own change."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.features.shortlists import (
    BY_GAINS,
    HOLDING,
    METHODS,
    Goal,
    Limit,
    Override,
    Pool,
    Requirement,
    Rules,
    ShortlistSpec,
    environments_of,
    offered_traits,
)
from gs_core.store.shortlists import Shortlist
from pages.common.glossary import explain
from pages.common.messages import code, guarded, literal
from pages.common.options import narrowed
from pages.common.run_picker import chosen_run
from pages.families.quotas import saved_quotas
from pages.shortlists.library import library_of, pool_of
from pages.shortlists.lists import kind_choice, source_choice, usable_runs

ABOUT_METHODS = {
    "weights": "Each trait's values times its weight, added up.",
    "smith-hazel": "The same aim, but each trait's values also draw on the traits correlated with it.",
    "restricted": "The most gain in the weighted traits, while those that you hold do not change.",
    "desired-gains": "Gains in the proportions that you state. Traits left at 0 are free.",
    "eigen": "Gains in the proportions that you state, by the most accurate index. Traits left at 0 may move far.",
}
FAMILY_MODES = {"free": "No rule", "cap": "At most", "quota": "A quota each"}
MORE, LESS, HOLD = "More", "Less", "Hold"
MOST_PLACES, MOST_TRAITS = 1_000_000, 30


@dataclass(frozen=True)
class Editor:
    shortlist: Shortlist

    @property
    def rules(self) -> Rules:
        return self.shortlist.spec.rules

    def change(self, fields: Callable[[Rules], dict[str, Any]]) -> None:
        self.shortlist.edit(lambda spec: replace(spec, rules=replace(spec.rules, **fields(spec.rules))))

    def bound(self, name: str, value: object, fields: Callable[[Rules, Any], dict[str, Any]]) -> dict[str, Any]:
        """The arguments that tie a widget to the stored rules."""
        key = f"{self.shortlist.id} {name}"
        st.session_state[key] = value
        return {"key": key, "on_change": lambda: self.change(lambda rules: fields(rules, st.session_state[key]))}

    def bound_list(
        self, name: str, of: Callable[[Rules], Iterable[str]], fields: Callable[[Rules, list[str]], dict[str, Any]]
    ) -> dict[str, Any]:
        """For a choice of several, of which somebody else may have changed others since it was drawn."""
        shown = list(of(self.rules))

        def merged(now: Rules, chosen: list[str]) -> dict[str, Any]:
            kept = [own for own in of(now) if own in chosen or own not in shown]
            return fields(now, kept + [own for own in chosen if own not in shown + kept])

        return self.bound(name, shown.copy(), merged)

    def field(self, name: str) -> dict[str, Any]:
        if isinstance(value := getattr(self.rules, name), tuple):
            return self.bound_list(name, attrgetter(name), lambda _, new: {name: tuple(new)})
        return self.bound(name, value, lambda _, new: {name: new})

    def part(self, group: str, trait: str, name: str, blank: Goal | Limit) -> dict[str, Any]:
        def fields(rules: Rules, new: object) -> dict[str, Any]:
            parts = getattr(rules, group)
            return {group: parts | {trait: replace(parts.get(trait, blank), **{name: new})}}

        return self.bound(
            f"{group} {name} {trait}", getattr(getattr(self.rules, group).get(trait, blank), name), fields
        )

    def force(self, entries: Iterable[str], reason: str, *, keep: bool) -> None:
        if not (reason := " ".join(reason.split())):
            raise InputError("Give a reason. It goes into the report.")
        decided = dict.fromkeys(entries, Override(keep, reason, self.shortlist.project.workspace.actor))
        self.change(lambda rules: {"overrides": rules.overrides | decided})

    def release(self, entries: list[str]) -> None:
        self.change(lambda rules: {"overrides": {k: v for k, v in rules.overrides.items() if k not in entries}})


def rules_panel(editor: Editor, bounds: dict[str, dict]) -> None:
    """`bounds` are the limits in the traits' units, if the rules could be applied."""
    rules, traits = editor.rules, [column.label for column in editor.shortlist.spec.columns]
    with st.container(horizontal=True):
        st.selectbox(
            "Index",
            METHODS,
            format_func=METHODS.__getitem__,
            width=175,
            help=explain("Index"),
            **editor.field("method"),
        )
        by_quota = rules.family_mode == "quota"
        st.number_input(
            "Places", 1, MOST_PLACES, disabled=by_quota, width=85, help=explain("Places"), **editor.field("size")
        )
    st.caption(ABOUT_METHODS[rules.method])
    for trait in traits:
        _goal(editor, trait)
    st.toggle("In the traits' own units", help=explain("In the traits' own units"), **editor.field("per_unit"))
    for rule in editor.shortlist.spec.required:

        def dropped(now: ShortlistSpec, rule: Requirement = rule) -> ShortlistSpec:
            return replace(now, required=tuple(own for own in now.required if own != rule))

        st.caption(f"Must carry {literal(str(rule))}.")
        st.button("Drop this rule", f"drop {rule}", on_click=editor.shortlist.edit, args=[dropped])
    with guarded():
        pool = pool_of(editor.shortlist.project, editor.shortlist.spec)
        with st.expander("Limits", expanded=bool(rules.set_limits), key="limits open"):
            _limits(editor, traits, pool, bounds)
        if (pool.entries["family"] != "").any():
            with st.expander("Families", expanded=rules.family_mode != "free", key="families open"):
                _families(editor, pool)
    with st.expander("Add or remove traits"), guarded():
        _traits(editor.shortlist, traits)


def _goal(editor: Editor, trait: str) -> None:
    rules = editor.rules
    goal, held = rules.goals.get(trait, Goal()), trait in rules.held

    def aim(now: Rules, new: str) -> dict[str, Any]:
        own = now.goals.get(trait, Goal())
        changed = replace(own, held=True) if new == HOLD else replace(own, held=False, lower_is_better=new == LESS)
        return {"goals": now.goals | {trait: changed}}

    label = f"{'Gain in' if rules.method in BY_GAINS else 'Weight of'} {code(trait)}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        weight = editor.part("goals", trait, "weight", Goal())
        if rules.per_unit or goal.weight > 10:
            st.number_input(label, 0.0, format="%g", disabled=held, help=explain("Trait weight"), **weight)
        else:
            st.slider(label, 0.0, 10.0, step=0.1, format="%g", disabled=held, help=explain("Trait weight"), **weight)
        aims = editor.bound(f"aim {trait}", HOLD if held else LESS if goal.lower_is_better else MORE, aim)
        options = [MORE, LESS, *[HOLD] * (rules.method in HOLDING)]
        st.selectbox(f"Aim for {code(trait)}", options, label_visibility="collapsed", width=90, **aims)


def _limits(editor: Editor, traits: list[str], pool: Pool, bounds: dict[str, dict]) -> None:
    rules = editor.rules
    limited = editor.bound_list(
        "limited", attrgetter("limits"), lambda now, new: {"limits": {own: now.limits.get(own, Limit()) for own in new}}
    )
    for trait in st.multiselect(
        "Limit these traits", traits, placeholder="None", help=explain("Limit these traits"), **limited
    ):
        values = pool.values.loc[pool.is_candidate, trait]
        st.caption(f"{code(trait)} runs from {values.min():.5g} to {values.max():.5g}.")
        row = st.container(horizontal=True, vertical_alignment="bottom")
        for side in ("least", "most"):
            bound = editor.part("limits", trait, side, Limit())
            row.number_input(
                f"{code(trait)} at {side}", value=None, format="%g", placeholder="None", width=110, **bound
            )
        if len(pool.adjusted) or rules.limits[trait].of_checks:
            st.toggle(
                f"{code(trait)} in % of the checks",
                help=explain("Percentage of the checks"),
                **editor.part("limits", trait, "of_checks", Limit()),
            )
        if rules.limits[trait].of_checks and trait in bounds:
            st.caption(f"That is {Limit(**bounds[trait])}.")
    if len(pool.adjusted) or rules.checks:
        names = narrowed(
            pool.adjusted.index, "checks search", [*rules.checks, *sorted(pool.known_checks, key=natural_order)]
        )
        st.multiselect("Checks", names, help=explain("Checks"), placeholder="None", **editor.field("checks"))
    if rules.least_reliability or pool.reliabilities.notna().any(axis=None):
        st.number_input(
            "Least reliability",
            0.0,
            1.0,
            step=0.05,
            help=explain("Least reliability"),
            **editor.field("least_reliability"),
        )


def _families(editor: Editor, pool: Pool) -> None:
    rules, project = editor.rules, editor.shortlist.project
    st.selectbox(
        "From each family",
        FAMILY_MODES,
        format_func=FAMILY_MODES.__getitem__,
        help=explain("From each family"),
        **editor.field("family_mode"),
    )
    if run := chosen_run(project, "families"):
        quotas = {str(family): int(n) for family, n in saved_quotas(project, run).items() if n}
        fields = {"family_mode": "quota", "per_family": 0, "by_family": quotas}
        st.button("Take the quotas of the Families page", on_click=editor.change, args=[lambda _: fields])
    if rules.family_mode == "free":
        return
    st.number_input(
        "Places for a family", 0, MOST_PLACES, help=explain("From each family"), **editor.field("per_family")
    )
    families = sorted({*pool.entries["family"], *rules.by_family} - {""}, key=natural_order)
    excepted = editor.bound_list(
        "excepted",
        attrgetter("by_family"),
        lambda now, new: {"by_family": {own: now.by_family.get(own, now.per_family) for own in new}},
    )
    for family in st.multiselect("Except for", families, placeholder="No family", **excepted):

        def fields_of(now: Rules, new: int, family: str = family) -> dict[str, Any]:
            return {"by_family": now.by_family | {family: new}}

        st.number_input(
            code(family), 0, MOST_PLACES, **editor.bound(f"of {family}", rules.by_family[family], fields_of)
        )


def _traits(shortlist: Shortlist, present: list[str]) -> None:
    project = shortlist.project
    if (runs := usable_runs(project)) and len(present) < MOST_TRAITS:
        library, pattern = library_of(project), source_choice(project, runs, "add")
        pattern = kind_choice(project, pattern, "add", for_parents=shortlist.spec.columns[0].breeding_values)
        offered = offered_traits(pattern, library)
        trait = st.selectbox("Trait", offered)
        places = [] if pattern.breeding_values else environments_of(library.run(pattern.run), pattern.model)
        place = (st.selectbox("In", places, None, placeholder="All environments") if places else None) or ""
        column = pattern.of_trait(trait, place)
        goal = Goal(0.0, offered[trait])
        st.button("Add trait", on_click=shortlist.edit, args=[lambda spec: spec.with_column(column, goal)])
    if len(present) > 1:
        unwanted = st.selectbox("Trait to remove", present, None, help=explain("Trait to remove"))

        def without(spec: ShortlistSpec) -> ShortlistSpec:
            return spec.without_column(unwanted or "")

        st.button("Remove trait", disabled=not unwanted, on_click=shortlist.edit, args=[without])
