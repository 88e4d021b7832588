"""Step 3, last part: apply a selector and the culling rules, fill the quotas, and list the plants to cut."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted, listed
from gs_core.domain.plants import LABELS, Plants
from gs_core.features.families import (
    CullingRule,
    Method,
    PickingRules,
    PlantFile,
    labelled_as_in_trial,
    pick_plants,
    proposed_scores,
    quota_balance,
    stored_selector,
)
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import downloads, figure_card, share_column, show_table, when
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, outcome_of, remembered
from pages.common.messages import code, show_notes
from pages.common.options import distinct
from pages.common.run_picker import chosen_run
from pages.families.quotas import saved_quotas
from pages.families.selector import method_title, show_verdict


def field_list(project: Project, entry: PlantFile, plants: Plants) -> None:
    left, right = st.columns([2, 1])
    with left:
        if (selector := _selector_choice(project)) is None:
            return
    outcome = outcome_of(*selector)
    metrics = outcome.tables["metrics"]
    titles = list(map(method_title, metrics["version"], metrics["method"]))
    best = int(metrics["error_rate"].idxmin())
    at = titles.index(right.selectbox("Method", titles, best, help=explain("Selector method"), width=400))
    scores = proposed_scores(outcome) if at == best else metrics.loc[at]
    show_verdict(scores)
    show_notes(plants.notes)
    scored = _scores(*selector, scores["version"], scores["method"], project, entry)
    if len(doubts := scored.loc[scored["doubt"] != "", "doubt"]):
        show_notes(
            [f"No probability for {counted(len(doubts), 'plant')}: {listed(doubts.unique())}. Check their records."]
        )
    if ranking := chosen_run(project, "families"):
        plants = _as_in_trial(project, ranking, entry)
        show_notes(plants.notes)
    quotas = _quotas(project, ranking, plants)
    key = f"{revision_of(project, 'picking', PickingRules)} {entry.file.sha256}"
    rules = _rules(project, plants, has_quotas=quotas is not None, key=key)
    picks = pick_plants(plants, scored, quotas, rules)
    chosen = picks[picks["picked"]]
    counts = {"Plants picked": len(chosen), "Close calls": picks["close_call"].sum()}
    if quotas is not None:
        counts["Places left empty"] = quotas.sum() - len(chosen)
    for place, (label, count) in zip(st.columns(3), counts.items(), strict=False):
        figure_card(place, label, f"{count:,}", term=label.replace("Close calls", "Close call"))
    if quotas is not None:
        _shortfall(quota_balance(picks, quotas), reallocating=rules.reallocate)
    st.subheader("Field list", anchor=False)
    _plant_table(chosen, plants, "field list")
    if (others := st.expander("Close calls, and why the other plants are out", key="others", on_change="rerun")).open:
        left_out = picks[~picks["picked"]].sort_values("close_call", ascending=False, kind="stable")
        with others:
            _plant_table(left_out, plants, "other plants")


@remembered
def _scores(owner: Project, run: Job, version: str, method: Method, project: Project, entry: PlantFile) -> pd.DataFrame:
    return stored_selector(outcome_of(owner, run), version).score(entry.read(RememberedFiles(project)), method)


@remembered
def _as_in_trial(project: Project, ranking: Job, entry: PlantFile) -> Plants:
    tables = outcome_of(project, ranking).tables
    return labelled_as_in_trial(entry.read(RememberedFiles(project)), tables["plots"], tables.get("plants"))


def _selector_choice(project: Project) -> tuple[Project, Job] | None:
    """Those of other projects too, since next season may have a project of its own."""
    owners = [project, *(other for other in project.workspace.projects() if other.id != project.id)]
    runs = {run.id: (owner, run) for owner in owners for run in owner.runs("selector")}
    if not runs:
        st.info("Train a selector under **Selector** first.", icon=":material/info:")
        return None
    labels = distinct({key: f"{run.title} ({owner.name}, {when(run.created)})" for key, (owner, run) in runs.items()})
    own = chosen_run(project, "selector")
    at = list(runs).index(own.id) if own else None
    chosen = st.selectbox("Selector", labels, at, labels.__getitem__, placeholder="Choose one from another project")
    return runs[chosen] if chosen else None


def _quotas(project: Project, run: Job | None, plants: Plants) -> pd.Series | None:
    if run is None:
        st.caption("No families have been ranked, so there are no quotas: every plant that passes is listed.")
        return None
    quotas = saved_quotas(project, run)
    families = pd.Index(plants.labels["family"].unique())
    known = families.isin(quotas.index)
    if not st.toggle(f"Fill the quotas of step 2, from {code(run.title)}", bool(known.any()), help=explain("Quota")):
        st.caption("Without quotas, every plant that passes is listed.")
        return None
    if not known.all():
        strangers = listed(families[~known])
        show_notes([f"These families were not ranked, and have no quota: {strangers}. Check how they are spelled."])
    return quotas


def _rules(project: Project, plants: Plants, *, has_quotas: bool, key: str) -> PickingRules:
    before = project.draft("picking", PickingRules) or PickingRules()
    earlier, traits = {rule.trait: rule for rule in before.culling}, list(plants.records)
    if lost := [trait for trait in earlier if trait not in traits]:
        show_notes([f"This file has no {listed(lost)}, so your culling rule on it is not applied."])
    left, right = st.columns([2, 1])
    usual = [trait for trait in earlier if trait in traits]
    culled = left.multiselect(
        "Cull on", traits, usual, placeholder="No culling rule", help=explain("Cull on"), key=f"{key} cull"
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
    keep_draft(
        project, "picking", PickingRules((*culling, *(earlier[trait] for trait in lost)), least, keep, reallocate)
    )
    set_rules = tuple(filter(None, (rule.as_it_applies(plants) for rule in culling)))
    biting = {rule.trait for rule in set_rules if rule.faults(plants).str.startswith("culled").any()}
    if idle := [trait for trait in culled if trait not in biting]:
        show_notes([f"No plant of this file breaks your rule on {listed(idle)}. Check its classes or limits."])
    return PickingRules(set_rules, least, keep, reallocate)


def _culling_rule(plants: Plants, before: CullingRule, key: str) -> CullingRule:
    trait = before.trait
    if not plants.is_measured(trait):
        # A class that this file lacks stays barred, for the files that have it.
        classes = sorted({*plants.records[trait].dropna(), *before.barred})
        barred = st.multiselect(f"Cull where {code(trait)} is", classes, before.barred, key=key)
        return replace(before, barred=tuple(barred))
    least, most = (
        place.number_input(
            f"Cull if {code(trait)} is {side}", value=limit, format="%g", placeholder="No limit", key=f"{key} {side}"
        )
        for place, side, limit in zip(st.columns(3), ("below", "above"), (before.least, before.most), strict=False)
    )
    return replace(before, least=least, most=most)


def _shortfall(balance: pd.DataFrame, *, reallocating: bool) -> None:
    notes = []
    if len(unscored := balance.index[balance["scored"] == 0]):
        notes.append(f"No plant of {listed(unscored)} is in this file, so those quotas stay open.")
    if len(short := balance.index[(balance["scored"] > 0) & (balance["short"] > 0)]):
        advice = "" if reallocating else " They are left short, unless you reallocate their places."
        notes.append(f"Too few plants pass to fill the quotas of {listed(short)}.{advice}")
    show_notes(notes)
    with st.expander("Quota and plants picked, by family"):
        show_table(
            balance.reset_index(), {name: name.capitalize() for name in ("family", *balance)}, save_as="quotas filled"
        )


def _plant_table(picks: pd.DataFrame, plants: Plants, what: str) -> None:
    labels = [name for name in LABELS if (plants.labels[name] != "").any()]
    table = picks.assign(decision=picks["decision"].map({1: "select", 0: "discard"}))
    columns: dict = {name: name.capitalize() for name in labels} | {
        "probability": share_column("Probability"),
        "decision": "Your decision",
        "reason": "Why",
        "close_call": st.column_config.CheckboxColumn("Close call"),
    }
    show_table(table, columns)
    traits = plants.traits.rename(columns=lambda name: f"{name} (trait)" if name in columns else name)
    downloads(table[list(columns)].join(traits), what)
