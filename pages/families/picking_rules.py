"""Step 3, last part: the culling rules and the other rules of picking."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.domain.plain import content_key
from gs_core.domain.plants import Plants
from gs_core.features.families import CullingRule, PickingRules, PlantFile, classes_to_bar, traits_to_cull_on
from gs_core.store.projects import Project
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.messages import code

DRAFT = "picking"


def picking_rules(project: Project, entry: PlantFile, plants: Plants, *, has_quotas: bool) -> PickingRules:
    """Ask for the rules of picking, and keep any change as the project's draft."""
    key = f"{revision_of(project, DRAFT, PickingRules)} {content_key(entry.file)}"
    before = project.draft(DRAFT, PickingRules) or PickingRules()
    earlier = {rule.trait: rule for rule in before.culling}
    left, right = st.columns([2, 1])
    culled = left.multiselect(
        tr("Cull on"),
        traits_to_cull_on(before, plants),
        list(earlier),
        placeholder=tr("No culling rule"),
        help=explain("Cull on"),
        key=f"{key} cull",
    )
    least = right.number_input(
        tr("Least probability"),
        0.0,
        1.0,
        before.least_probability,
        0.05,
        help=explain("Least probability"),
        key=f"{key} least",
    )
    culling = [_culling_rule(plants, earlier.get(trait, CullingRule(trait)), f"{key} {trait}") for trait in culled]
    with st.container(horizontal=True):
        keep = st.toggle(
            tr("Keep my own decisions"), before.keep_decisions, help=explain("Keep my own decisions"), key=f"{key} keep"
        )
        reallocate = st.toggle(
            tr("Reallocate empty places"),
            before.reallocate,
            help=explain("Reallocate empty places"),
            disabled=not has_quotas,
            key=f"{key} move",
        )
    rules = PickingRules(tuple(culling), least_probability=least, keep_decisions=keep, reallocate=reallocate)
    if rules != before:
        keep_draft(project, DRAFT, rules)
    return rules


def _culling_rule(plants: Plants, before: CullingRule, key: str) -> CullingRule:
    """Ask for the classes to cull or, for a measured trait, the limits.

    A rule on a trait that this file lacks is returned unchanged, since it may be meant for another file.
    """
    column = before.column_in(plants)
    if column is None:
        return before
    trait = code(column)
    if not plants.is_measured(column):
        barred = st.multiselect(
            tr("Cull where {trait} is", trait=trait), classes_to_bar(before, plants), before.barred, key=key
        )
        return replace(before, barred=tuple(barred))
    left, middle, _ = st.columns(3)
    least = left.number_input(
        tr("Cull if {trait} is below", trait=trait),
        value=before.least,
        format="%g",
        placeholder=tr("No limit"),
        key=f"{key} below",
    )
    most = middle.number_input(
        tr("Cull if {trait} is above", trait=trait),
        value=before.most,
        format="%g",
        placeholder=tr("No limit"),
        key=f"{key} above",
    )
    return replace(before, least=least, most=most)
