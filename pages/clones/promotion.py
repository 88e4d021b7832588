"""The form that promotes some plants to clones, under a field list or a shortlist of plants."""

import time

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.clones import (
    LONGEST_PREFIX,
    MOST_DIGITS,
    ChosenPlants,
    last_series,
    names_in_use,
    next_count,
    preview_table,
    propose_promotion,
)
from gs_core.features.data import Series
from gs_core.features.shortlists import ShortlistResult
from gs_core.store.clones import promote, shortlisted_plants
from gs_core.store.projects import Project
from pages.common.display import show_table
from pages.common.facts import present_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, dataset_of
from pages.common.messages import for_page, guarded, show_notes
from pages.common.routes import go_to
from pages.common.staleness import staleness_of

TITLE = phrase("Promote to clones")
ICON = ":material/filter_alt:"
DONE = "clones promoted"


def promotion_form(project: Project, chosen: ChosenPlants) -> None:
    """Offer to number the chosen plants as clones."""
    box = st.expander(tr(TITLE), icon=ICON, key="promote", on_change="rerun")
    if box.open:
        with box, guarded():
            _form(project, chosen)


def shortlist_promotion_form(project: Project, shortlist: ShortlistResult) -> None:
    """Offer to number a shortlist's selected plants as clones. Draws nothing for a list of lines or families."""
    if shortlist.summary.unit != "plant":
        return
    box = st.expander(tr(TITLE), icon=ICON, key="promote shortlist", on_change="rerun")
    if box.open:
        with box, guarded():
            _form(project, shortlisted_plants(staleness_of(project), shortlist))


def _form(project: Project, chosen: ChosenPlants) -> None:
    present = present_of(project)
    facts = present.facts
    if not facts.version:
        raise InputError(Message("clones.no_data"))
    if done := st.session_state.pop(DONE, None):
        st.success(for_page(done), icon=":material/check:")
    dataset = dataset_of(project, present.data)
    last = last_series(facts, time.localtime().tm_year)
    left, middle, right = st.columns(3)
    prefix = left.text_input(tr("Prefix"), last.prefix, LONGEST_PREFIX, help=explain("Series of clones")).strip()
    width = right.number_input(tr("Digits"), 1, MOST_DIGITS, last.width)
    following = min(next_count(prefix, width, names_in_use(dataset, facts)), 10**MOST_DIGITS - 1)
    first = middle.number_input(
        tr("First number"), 0, 10**MOST_DIGITS - 1, following, key=f"first {prefix} {following}"
    )

    files = RememberedFiles(project)
    promotion, notes = propose_promotion(chosen, Series(prefix, first, width), dataset, facts, files)
    show_notes(notes)
    with st.container(horizontal=True):
        if promotion.clones:
            n_plants = len(promotion.clones)
            # The key holds what is shown, so a click on a preview that is out of date promotes nothing.
            is_clicked = st.button(
                tr_count("Promote {count:,} plant", "Promote {count:,} plants", n_plants),
                type="primary",
                disabled=not project.is_editable,
                key=f"promote {content_key(promotion)}",
            )
            if is_clicked:
                promote(project, chosen, promotion, files)
                numbers = [clone.number for clone in promotion.clones]
                st.session_state[DONE] = Message("clones.promoted", count=n_plants, first=numbers[0], last=numbers[-1])
                st.rerun()
        if facts.clones and st.button(tr("Open the register and entry list")):
            go_to("clones")
    if promotion.clones:
        st.caption(tr("These numbers will be given, in field order. A number is never changed or given again."))
        preview = preview_table(promotion.clones)
        show_table(preview, {name: name for name in preview}, height=280)
    elif not chosen.keys:
        st.caption(tr("The list has no plants."))
