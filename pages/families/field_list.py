"""Step 3, last part: apply a selector and the culling rules, fill the quotas, and list the plants to cut."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.plants import Plants
from gs_core.features.families import (
    CullingRule,
    FamiliesResult,
    FieldList,
    Method,
    PickingRules,
    PlantFile,
    SelectorResult,
    absent_trait_notes,
    as_in_ranking,
    classes_to_bar,
    labels_in_use,
    make_field_list,
    quotas_apply,
    rules_for_file,
    unranked_notes,
    unscored_notes,
    with_culling,
)
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import downloads, figure_card, share_column, show_table, when
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, remembered, result_of
from pages.common.messages import code, show_notes
from pages.common.options import distinct
from pages.common.run_picker import chosen_run
from pages.families.quotas import saved_quotas
from pages.families.selector import show_verdict


def field_list_step(project: Project, entry: PlantFile, plants: Plants) -> None:
    """Ask for the selector, the quotas and the rules, and show the plants that they pick."""
    left, right = st.columns([2, 1])
    with left:
        choice = _selector_choice(project)
    if choice is None:
        return
    owner, run = choice
    result = result_of(owner, run, SelectorResult)
    offered = result.offered
    proposed = list(offered).index(result.proposed.title)
    method = offered[right.selectbox("Method", list(offered), proposed, help=explain("Selector method"), width=400)]
    show_verdict(method)
    show_notes(plants.notes)
    scores = _scores(owner, run, method.version, method.method, project, entry)
    show_notes(unscored_notes(scores))

    ranking = chosen_run(project, "families")
    if ranking:
        plants = _as_in_ranking(project, ranking, entry)
        show_notes(plants.notes)
    quotas = _quotas(project, ranking, plants)
    key = f"{revision_of(project, 'picking', PickingRules)} {entry.file.sha256}"
    rules = _rules(project, plants, has_quotas=quotas is not None, key=key)
    _show(make_field_list(plants, scores, quotas, rules))


@remembered
def _scores(owner: Project, run: Job, version: str, method: Method, project: Project, entry: PlantFile) -> pd.DataFrame:
    """Score a file of `project` with a selector that was trained in `owner`."""
    selector = result_of(owner, run, SelectorResult).summary.selectors[version]
    return selector.score(entry.read(RememberedFiles(project)), method)


@remembered
def _as_in_ranking(project: Project, ranking: Job, entry: PlantFile) -> Plants:
    return as_in_ranking(entry.read(RememberedFiles(project)), result_of(project, ranking, FamiliesResult))


def _selector_choice(project: Project) -> tuple[Project, Job] | None:
    """Ask which selector to use. Those of other projects are offered too, since each season may have its own."""
    owners = [project, *(other for other in project.workspace.projects() if other.id != project.id)]
    runs = {run.id: (owner, run) for owner in owners for run in owner.runs("selector")}
    if not runs:
        st.info("Train a selector under **Selector** first.", icon=":material/info:")
        return None
    labels = distinct({key: f"{run.title} ({owner.name}, {when(run.created)})" for key, (owner, run) in runs.items()})
    current = chosen_run(project, "selector")
    index = list(runs).index(current.id) if current else None
    chosen = st.selectbox("Selector", labels, index, labels.__getitem__, placeholder="Choose one from another project")
    return runs[chosen] if chosen else None


def _quotas(project: Project, run: Job | None, plants: Plants) -> pd.Series | None:
    """Ask whether to fill the quotas of a ranking, and return them if so."""
    if run is None:
        st.caption("No families have been ranked, so there are no quotas: every plant that passes is listed.")
        return None
    quotas = saved_quotas(project, run)
    label = f"Fill the quotas of step 2, from {code(run.title)}"
    if not st.toggle(label, quotas_apply(plants, quotas), help=explain("Quota")):
        st.caption("Without quotas, every plant that passes is listed.")
        return None
    show_notes(unranked_notes(plants, quotas))
    return quotas


def _rules(project: Project, plants: Plants, *, has_quotas: bool, key: str) -> PickingRules:
    """Ask for the rules of picking, and keep them as the project's draft."""
    before = project.draft("picking", PickingRules) or PickingRules()
    show_notes(absent_trait_notes(before, plants))
    earlier = rules_for_file(before, plants)
    left, right = st.columns([2, 1])
    culled = left.multiselect(
        "Cull on",
        list(plants.records),
        list(earlier),
        placeholder="No culling rule",
        help=explain("Cull on"),
        key=f"{key} cull",
    )
    least = right.number_input(
        "Least probability",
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
            "Keep my own decisions", before.keep_decisions, help=explain("Keep my own decisions"), key=f"{key} keep"
        )
        reallocate = st.toggle(
            "Reallocate empty places",
            before.reallocate,
            help=explain("Reallocate empty places"),
            disabled=not has_quotas,
            key=f"{key} move",
        )
    rules = replace(
        with_culling(before, plants, culling), least_probability=least, keep_decisions=keep, reallocate=reallocate
    )
    keep_draft(project, "picking", rules)
    return rules


def _culling_rule(plants: Plants, before: CullingRule, key: str) -> CullingRule:
    """Ask for the classes to cull or, for a measured trait, the limits."""
    trait = code(before.trait)
    if not plants.is_measured(before.trait):
        barred = st.multiselect(f"Cull where {trait} is", classes_to_bar(before, plants), before.barred, key=key)
        return replace(before, barred=tuple(barred))
    left, middle, _ = st.columns(3)
    least = left.number_input(
        f"Cull if {trait} is below", value=before.least, format="%g", placeholder="No limit", key=f"{key} below"
    )
    most = middle.number_input(
        f"Cull if {trait} is above", value=before.most, format="%g", placeholder="No limit", key=f"{key} above"
    )
    return replace(before, least=least, most=most)


def _show(field_list: FieldList) -> None:
    show_notes(field_list.rule_notes)
    left, middle, right = st.columns(3)
    figure_card(left, "Plants picked", f"{field_list.n_picked:,}", term="Plants picked")
    figure_card(middle, "Close calls", f"{field_list.n_close_calls:,}", term="Close call")
    if field_list.balance is not None:
        figure_card(right, "Places left empty", f"{field_list.n_empty_places:,}", term="Places left empty")
        show_notes(field_list.quota_notes)
        with st.expander("Quota and plants picked, by family"):
            columns = {name: name.capitalize() for name in ("family", *field_list.balance)}
            show_table(field_list.balance.reset_index(), columns, save_as="quotas filled")
    st.subheader("Field list", anchor=False)
    _plant_table(field_list.picked(), field_list.plants, "field list")
    others = st.expander("Close calls, and why the other plants are out", key="others", on_change="rerun")
    if others.open:
        with others:
            _plant_table(field_list.left_out(), field_list.plants, "other plants")


def _plant_table(table: pd.DataFrame, plants: Plants, file_name: str) -> None:
    columns: dict = {name: name.capitalize() for name in labels_in_use(plants)}
    columns |= {
        "probability": share_column("Probability"),
        "decision": "Your decision",
        "reason": "Why",
        "close_call": st.column_config.CheckboxColumn("Close call"),
    }
    show_table(table, columns)
    downloads(table, file_name)
