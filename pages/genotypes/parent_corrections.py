"""Accepting the corrections that a check of parents offers, and undoing them."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr, tr_count
from gs_core.features.common.table_words import code_word
from gs_core.features.data import DataSpec
from gs_core.features.parentage import (
    ParentageResult,
    accepted_corrections,
    is_about,
    open_corrections,
    open_swaps,
    with_parents_accepted,
    with_samples_exchanged,
    without_corrections,
)
from gs_core.store.corrections import keep_corrections
from gs_core.store.projects import Project
from pages.common.display import show_table
from pages.common.loading import RememberedFiles
from pages.genotypes.parent_columns import PARENT_COLUMNS


def _keep(project: Project, corrected: DataSpec) -> None:
    keep_corrections(project, corrected)
    st.rerun()


def _picked(label: str, options: pd.Series, key: str) -> list:
    """Draw a box to pick among the options' texts, and give the index of those picked."""
    texts = options.to_dict()
    return st.multiselect(label, texts, format_func=texts.__getitem__, key=key)


def corrections_view(project: Project, data: DataSpec, result: ParentageResult, key: str) -> None:
    """Offer the corrections of a check that are still open."""
    if not is_about(result, data):
        st.caption(tr("The files have changed since this check. Check again to accept corrections."))
        return
    key = f"{key} {len(data.corrected_parents)} {len(data.swaps)}"
    swaps = open_swaps(result, data)
    if len(swaps):
        _swaps_view(project, data, swaps, key)
    rows = open_corrections(result, data)
    if len(rows):
        _parents_view(project, data, rows, key)


def _swaps_view(project: Project, data: DataSpec, swaps: pd.DataFrame, key: str) -> None:
    st.subheader(tr("Swapped samples"), anchor=False)
    st.caption(
        tr(
            "Each line of a pair fits in the other's place. If only the DNA samples were mixed up, exchange them. If "
            "the seed or the plants were, the trials grew what was genotyped: correct the parents instead."
        )
    )
    show_table(
        swaps,
        {"line": tr("Line"), "other": tr("Other line"), "are_parents": tr("Seen in their progeny")},
        lines=["other"],
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked = _picked(tr("Pairs to exchange"), swaps["line"] + " ↔ " + swaps["other"], f"{key} swaps")
        if st.button(
            tr("Exchange the samples"), disabled=not (picked and project.is_editable), icon=":material/swap_horiz:"
        ):
            _keep(project, with_samples_exchanged(data, swaps.loc[picked], RememberedFiles(project)))


def _parents_view(project: Project, data: DataSpec, rows: pd.DataFrame, key: str) -> None:
    st.subheader(tr("Correct the pedigree"), anchor=False)
    if project.data():
        st.caption(tr("Accepting makes a new version of the data. Your files stay as they are, and you can undo it."))
    else:
        st.caption(
            tr("Accepting is kept with the files on the Data page. Your files stay as they are, and you can undo it.")
        )
    confident = rows[rows["confident"]]
    label = tr_count("Accept {count:,} confident correction", "Accept {count:,} confident corrections", len(confident))
    if len(confident) and st.button(label, type="primary", disabled=not project.is_editable, icon=":material/check:"):
        _keep(project, with_parents_accepted(data, confident, RememberedFiles(project)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        findings = rows["finding"].map(code_word)
        options = rows["line"] + ": " + rows["mother"] + " × " + rows["father"] + " (" + findings + ")"
        picked = _picked(tr("Corrections to accept"), options, f"{key} parents")
        if st.button(tr("Accept those picked"), disabled=not (picked and project.is_editable)):
            _keep(project, with_parents_accepted(data, rows.loc[picked], RememberedFiles(project)))


def accepted_view(project: Project, data: DataSpec) -> None:
    """List the corrections that the data carry, and offer to undo them."""
    accepted = accepted_corrections(data)
    if accepted.empty:
        return
    title = tr("Accepted corrections ({count:,})", count=len(accepted))
    with st.expander(title, icon=":material/edit_note:", key="accepted parents"):
        columns = {
            "line": tr("Line"),
            "recorded_mother": tr("Recorded mother"),
            "recorded_father": tr("Recorded father"),
            "mother": tr("Mother now"),
            "father": tr("Father now"),
            "exchanged_with": tr("Sample exchanged with"),
        }
        show_table(accepted, columns, 250, save_as=tr("corrections"), lines=[*PARENT_COLUMNS, "exchanged_with"])
        with st.container(horizontal=True, vertical_alignment="bottom"):
            picked = _picked(tr("Corrections to undo"), accepted["line"], f"{project.id} undo {len(accepted)}")
            if st.button(tr("Undo those picked"), disabled=not (picked and project.is_editable)):
                _keep(project, without_corrections(data, set(accepted.loc[picked, "line"])))
            if st.button(tr("Undo all"), disabled=not project.is_editable):
                _keep(project, without_corrections(data, set(accepted["line"])))
