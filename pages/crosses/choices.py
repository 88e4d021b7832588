"""The choices that make a `CrossesSpec`."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError, listed
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.plain import content_key
from gs_core.features.crosses import (
    MAX_PARENTS,
    PROGENY,
    CrossesSpec,
    MapRules,
    Progeny,
    Unit,
    candidate_families,
    gone_lines,
    lost_family_notes,
    predictable_lines,
    propose_crosses,
    under_facts,
    updated_crosses,
)
from gs_core.features.data import Dataset
from gs_core.features.prediction import PredictionSpec
from gs_core.store.hand_over import following_shortlist
from gs_core.store.projects import DataVersion, Project
from pages.common.adjustments import latest_adjustments
from pages.common.drafts import keep_edits
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.launching import launched
from pages.common.loading import dataset_of
from pages.common.messages import code, literal, show_error, show_notes
from pages.common.options import family_choice, narrowed
from pages.common.staleness import staleness_of
from pages.crosses.trait_choices import show_shortlist_index, trait_choices

BEST_EXISTING = phrase("The best lines that still exist")
BEST_OF_ALL = phrase("The best of all lines")
NAMED_LINES = phrase("Those I name")
UNITS: dict[Unit | None, str] = {
    None: phrase("As the map shows"),
    "cM": phrase("cM"),
    "M": phrase("Morgans"),
    "Mb": phrase("Mb"),
    "bp": phrase("Base pairs"),
}
PROGENY_CHOICES: dict[Progeny | None, str] = {None: phrase("To suit the parents")} | PROGENY


def crosses_choices(project: Project, data: DataVersion) -> CrossesSpec:
    """Ask for the traits, the parents, the progeny and the map's settings, and keep any edit as a draft."""
    draft = project.draft("crosses", CrossesSpec)
    facts = facts_of(project)
    trained = launched(project, PredictionSpec)
    if draft and draft.columns:
        draft = _present_hand_over(project, draft)
    columns = draft.columns if draft else ()
    list_state = draft.shortlist_state if draft else ""
    key = f"crosses {data.id} {content_key(columns, list_state, st.query_params.get('after'))}"
    # A spec that differs only because the project has changed is no edit.
    form = content_key(key, data.spec, len(facts.statements), len(trained), latest_adjustments(project))
    try:
        if draft and columns:
            dataset = dataset_of(project, draft.data)
            show_shortlist_index(project, draft)
            spec = _with_named_parents(project, draft, dataset, key)
            if shortlist := staleness_of(project).shortlist_behind(spec):
                st.caption(
                    tr(
                        "These crosses follow the shortlist {name} until you change the parents.",
                        name=code(shortlist.name),
                    )
                )
        else:
            dataset = dataset_of(project, data.spec)
            proposal = propose_crosses(data.spec, dataset.phenotypes.traits, draft, trained, facts)
            spec = trait_choices(project, data.spec, dataset.phenotypes, proposal, key)
            spec = _with_parents(project, spec, dataset, key)
    except InputError:
        # The form is unfinished, so the choice that completes it has to count as an edit.
        if draft:
            keep_edits(project, "crosses", draft, form)
        raise
    if dataset.genotypes:
        progeny, selected_share = _progeny_and_share(spec, key)
        map_rules, rough_sd = _map_and_phase(spec, key)
        spec = replace(spec, progeny=progeny, selected_share=selected_share, map=map_rules, rough_sd=rough_sd)
    if spec.training.train_families and not columns:
        families = listed(spec.training.train_families)
        st.caption(literal(tr("As in your latest run, effects are learned from {families} only.", families=families)))
    spec = under_facts(spec, facts)
    keep_edits(project, "crosses", spec, form)
    return spec


def _present_hand_over(project: Project, draft: CrossesSpec) -> CrossesSpec:
    """Move a draft from a shortlist to the present data, and to what that list now hands over if it follows one."""
    staleness = staleness_of(project)
    if shortlist := staleness.shortlist_behind(draft):
        try:
            return following_shortlist(draft, shortlist, staleness.present)
        except InputError as error:
            show_error(error)
    return replace(updated_crosses(draft, staleness.present), shortlist="")


def families_among(
    label: str, dataset: Dataset, lines: pd.Index, before: tuple[str, ...] | None, key: str
) -> tuple[str, ...] | None:
    """Ask for some of the families that these lines belong to, if there are several. None means all."""
    families = candidate_families(dataset, lines)
    show_notes(lost_family_notes(before, families))
    return family_choice(label, families, before, key) if len(families) > 1 else None


def _with_parents(project: Project, spec: CrossesSpec, dataset: Dataset, key: str) -> CrossesSpec:
    """Ask for a number of the best lines, or for the parents by name."""
    sources = (BEST_EXISTING, BEST_OF_ALL, NAMED_LINES)
    before = BEST_OF_ALL if spec.all_lines else BEST_EXISTING
    if spec.parents:
        before = NAMED_LINES
    left, middle, right = st.columns(3)
    source = left.selectbox(
        tr("Parents"), sources, sources.index(before), tr, help=explain("Parents"), key=f"{key} parents"
    )
    if source == NAMED_LINES:
        spec = replace(spec, training=replace(spec.training, rank_families=None), all_lines=False)
        return _with_named_parents(project, spec, dataset, key)
    top = middle.number_input(tr("How many"), 2, MAX_PARENTS, spec.top, key=f"{key} top")
    with right:
        lines = predictable_lines(spec, dataset)
        families = families_among(tr("From families"), dataset, lines, spec.training.rank_families, key)
    training = replace(spec.training, rank_families=families)
    return replace(spec, training=training, parents=(), top=top, all_lines=source == BEST_OF_ALL)


def _with_named_parents(project: Project, spec: CrossesSpec, dataset: Dataset, key: str) -> CrossesSpec:
    """Ask for the parents by name. A shortlist's lines are offered even if they are not in the data, as seedlings."""
    lines = predictable_lines(spec, dataset)
    present = [name for name in spec.parents if spec.columns or name in lines]
    absent = [name for name in spec.parents if name not in present]
    if absent:
        show_notes([Message("crosses.parents_absent", parents=absent)])
    always_offered = [*present, *st.session_state.get(f"{key} named", ())]
    offered = narrowed(pd.Index(sorted(lines, key=natural_order)), f"{key} search", always_offered)
    named = st.multiselect(tr("Parents by name"), offered, present, wrap=True, key=f"{key} named")
    if len(named) < 2:
        raise InputError(Message("crosses.too_few_named"))
    genotyped = dataset.genotyped.union(pd.Index(named).difference(lines))
    show_notes(gone_lines(pd.Index(named), dataset, genotyped, facts_of(project)))
    return spec.with_parents(tuple(named))


def _progeny_and_share(before: CrossesSpec, key: str) -> tuple[Progeny | None, float]:
    """Ask for the kind of progeny, and the share of them that will be selected."""
    left, middle, _ = st.columns(3)
    progeny = left.selectbox(
        tr("Progeny"),
        PROGENY_CHOICES,
        index=list(PROGENY_CHOICES).index(before.progeny),
        format_func=lambda kind: tr(PROGENY_CHOICES[kind]),
        help=explain("Progeny"),
        key=f"{key} progeny",
    )
    percent = middle.number_input(
        tr("Progeny selected (%)"),
        min_value=0.1,
        max_value=99.0,
        value=100 * before.selected_share,
        step=5.0,
        format="%g",
        help=explain("Progeny selected (%)"),
        key=f"{key} share",
    )
    return progeny, percent / 100


def _map_and_phase(before: CrossesSpec, key: str) -> tuple[MapRules, bool]:
    """Ask how to read the map, and whether rough standard deviations are wanted."""
    with st.expander(tr("Map and phase")):
        left, right = st.columns(2)
        unit = left.selectbox(
            tr("Unit of the map"),
            UNITS,
            index=list(UNITS).index(before.map.unit),
            format_func=lambda unit: tr(UNITS[unit]),
            help=explain("Unit of the map"),
            key=f"{key} unit",
        )
        cm_per_mb = right.number_input(
            tr("cM per Mb"),
            min_value=0.001,
            max_value=1000.0,
            value=before.map.cm_per_mb,
            step=0.1,
            format="%g",
            help=explain("cM per Mb"),
            key=f"{key} rate",
        )
        rough_sd = st.toggle(
            tr("Give rough SDs where the map, the phase or many calls are lacking"),
            before.rough_sd,
            help=explain("Rough SDs"),
            key=f"{key} rough",
        )
    return MapRules(unit, cm_per_mb), rough_sd
