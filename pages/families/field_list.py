"""Step 3, last part: apply a selector and the culling rules, fill the quotas, and list the plants to cut."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, tr
from gs_core.domain.plants import Plants
from gs_core.features.clones import ChosenPlants
from gs_core.features.common.table_words import column_heading
from gs_core.features.families import (
    FamiliesResult,
    FieldList,
    Method,
    PlantFile,
    SelectorResult,
    as_in_ranking,
    labels_in_use,
    make_field_list,
    quotas_apply,
    unranked_notes,
    unscored_notes,
)
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.clones.promotion import promotion_form
from pages.common.display import figure_card, share_column, show_table
from pages.common.downloads import downloads
from pages.common.loading import RememberedFiles, remembered, result_of
from pages.common.messages import guarded, show_notes
from pages.families.field_list_sources import ChoicesForm, mark_stale_sources
from pages.families.picking_rules import picking_rules
from pages.families.quotas import quotas_of
from pages.families.selector import show_verdict


def field_list_step(project: Project, entry: PlantFile, plants: Plants) -> None:
    """Ask for the selector, the quotas and the rules, and show the plants that they pick."""
    form = ChoicesForm(project)
    mark_place = st.container()
    left, right = st.columns([2, 1])
    with left:
        selector = form.selector()
    if selector is None:
        return
    owner, run = selector
    with right:
        method = form.method(result_of(owner, run, SelectorResult))
    show_verdict(method)
    show_notes(plants.notes)
    sources = [selector]
    with guarded():
        ranking, fills_quotas = _ranking(form, entry)
        quotas = None
        if ranking:
            plants = _as_in_ranking(project, ranking, entry)
            show_notes(plants.notes)
        if ranking and fills_quotas:
            sources.append((project, ranking))
            ruled = quotas_of(project, ranking)
            show_notes([*ruled.ranking.summary.chance_notes, *ruled.misfit_notes, *ruled.season_notes])
            quotas = ruled.by_family
            show_notes(unranked_notes(plants, ruled.ranking))
        scores = _scores(owner, run, method.version, method.method, project, entry)
        show_notes(unscored_notes(scores))
        rules = picking_rules(project, entry, plants, has_quotas=quotas is not None)
        _show(project, entry, make_field_list(plants, scores, quotas, rules))
    with mark_place:
        mark_stale_sources(sources)


def _ranking(form: ChoicesForm, entry: PlantFile) -> tuple[Job | None, bool]:
    """Ask for the ranking, and whether to fill its quotas. No list is made for quotas whose ranking is gone."""
    project = form.project
    runs = project.runs("families")
    if not runs:
        st.caption(tr("No families have been ranked, so there are no quotas: every plant that passes is listed."))
        return None, False
    left, right = st.columns([2, 1], vertical_alignment="bottom")
    with left:
        run = form.ranking(runs)
    usual = True
    if run:
        usual = quotas_apply(_as_in_ranking(project, run, entry), result_of(project, run, FamiliesResult).effects)
    with right:
        fills_quotas = form.fills_quotas(usual=usual)
    if not fills_quotas:
        st.caption(tr("Without quotas, every plant that passes is listed."))
    elif run is None:
        raise InputError(Message("field_list.ranking_gone"))
    return run, fills_quotas


@remembered
def _scores(owner: Project, run: Job, version: str, method: Method, project: Project, entry: PlantFile) -> pd.DataFrame:
    """Score a file of `project` with a selector that was trained in `owner`."""
    selector = result_of(owner, run, SelectorResult).summary.selectors[version]
    return selector.score(entry.read(RememberedFiles(project)), method)


@remembered
def _as_in_ranking(project: Project, ranking: Job, entry: PlantFile) -> Plants:
    return as_in_ranking(entry.read(RememberedFiles(project)), result_of(project, ranking, FamiliesResult))


def _show(project: Project, entry: PlantFile, field_list: FieldList) -> None:
    show_notes(field_list.rule_notes)
    left, middle, right = st.columns(3)
    figure_card(left, tr("Plants picked"), local_number(field_list.n_picked, ","), term="Plants picked")
    figure_card(middle, tr("Close calls"), local_number(field_list.n_close_calls, ","), term="Close call")
    if field_list.balance is not None and field_list.n_empty_places is not None:
        figure_card(
            right, tr("Places left empty"), local_number(field_list.n_empty_places, ","), term="Places left empty"
        )
        show_notes(field_list.quota_notes)
        with st.expander(tr("Quota and plants picked, by family")):
            columns = {name: column_heading(name) for name in ("family", *field_list.balance)}
            show_table(field_list.balance.reset_index(), columns, save_as=tr("quotas filled"))
    st.subheader(tr("Field list"), anchor=False)
    _plant_table(field_list.picked(), field_list.plants, tr("field list"))
    picks = field_list.picks
    keys = tuple(picks.index[picks["picked"]])
    promotion_form(project, ChosenPlants(field_list.plants.labels, keys, entry.file.name, entry))
    others = st.expander(tr("Close calls, and why the other plants are out"), key="others", on_change="rerun")
    if others.open:
        with others:
            _plant_table(field_list.left_out(), field_list.plants, tr("other plants"))


def _plant_table(table: pd.DataFrame, plants: Plants, file_name: str) -> None:
    columns: dict = {name: column_heading(name) for name in labels_in_use(plants)}
    columns |= {
        "probability": share_column(tr("Probability")),
        "decision": tr("Your decision"),
        "reason": tr("Why"),
        "close_call": st.column_config.CheckboxColumn(tr("Close call")),
    }
    show_table(table, columns)
    downloads(table, file_name, traits=list(plants.traits))
