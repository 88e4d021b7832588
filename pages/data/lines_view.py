"""The project's lines: which are checks, and which still exist."""

from functools import partial

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.common.table_words import code_word
from gs_core.features.data import (
    DROPPED_STATUS,
    KEPT_STATUS,
    DataSpec,
    LineStatus,
    NamedChecks,
    StatedStatus,
    likely_checks,
    line_register,
    undated_notes,
)
from gs_core.store.projects import DataVersion, Project
from pages.common.display import show_table
from pages.common.downloads import downloads
from pages.common.facts import facts_of, state
from pages.common.glossary import explain
from pages.common.loading import dataset_of
from pages.common.messages import literal, show_notes
from pages.common.options import MOST_OPTIONS, narrowed

MARKS: dict[str, StatedStatus | None] = {
    phrase("Mark as kept"): KEPT_STATUS,
    phrase("Mark as dropped"): DROPPED_STATUS,
    phrase("Let the trials decide"): None,
}


def lines_view(project: Project, data: DataVersion) -> None:
    """Ask for the checks, and list every line with its status, which an editor can overrule."""
    lines = line_register(dataset_of(project, data.spec), facts_of(project).statuses)
    st.subheader(tr("Checks"), anchor=False)
    _check_choice(project, data.spec, lines)
    st.subheader(tr("Which lines still exist"), anchor=False)
    by_status = lines["status"].value_counts()
    counts = ", ".join(tr("{count:,} {status}", count=n, status=code_word(str(name))) for name, n in by_status.items())
    about = tr(
        "{counts}. Every year's records inform the models. Current, new and kept lines are the candidates for "
        "shortlists and crosses.",
        counts=counts,
    )
    st.caption(about, help=explain("Status"))
    show_notes(undated_notes(dataset_of(project, data.spec).phenotypes))
    _status_table(project, data.spec, lines)


def _check_choice(project: Project, data: DataSpec, lines: pd.DataFrame) -> None:
    """Ask which lines are checks, beside those that the files mark as such."""
    named = list(data.checks)
    likely = likely_checks(lines)
    key = f"{project.id} named checks"
    st.session_state[key] = named.copy()

    def record() -> None:
        chosen = st.session_state[key]
        added = tuple(line for line in chosen if line not in named)
        removed = tuple(line for line in named if line not in chosen)
        if added:
            state(project, NamedChecks(added), data)
        if removed:
            state(project, NamedChecks(removed, are_checks=False), data)

    candidates = lines.index[lines["entry_type"] == CANDIDATE]
    options = dict.fromkeys([*named, *likely, *narrowed(candidates, f"{key} search")])
    st.multiselect(
        tr("Checks"),
        options,
        placeholder=tr("None named"),
        help=explain("Checks"),
        disabled=not project.is_editable,
        key=key,
        on_change=record,
        wrap=True,
    )
    in_files = lines.index[lines["entry_type"] != CANDIDATE].difference(named)
    if len(in_files):
        marked = tr("Your files already mark these as checks or parents: {lines:listed}.", lines=in_files)
        st.caption(literal(marked))
    if likely:
        offered = tr("These stood in every trial, as checks do, and are offered first: {lines:listed}.", lines=likely)
        st.caption(literal(offered))


def _status_table(project: Project, data: DataSpec, lines: pd.DataFrame) -> None:
    """List the lines under a search and a filter, with buttons that mark the ones chosen."""
    with st.container(horizontal=True):
        text = st.text_input(tr("Search lines"), placeholder=tr("Part of a name"), key="register search").strip()
        statuses = st.multiselect(
            tr("Status"),
            sorted(set(lines["status"])),
            format_func=code_word,
            placeholder=tr_as("lines or families", "All"),
            help=explain("Status"),
        )
    shown = lines[lines.index.str.contains(text, case=False, regex=False)]
    if statuses:
        shown = shown[shown["status"].isin(statuses)]
    columns = {
        "line": tr("Line"),
        "family": tr("Family"),
        "entry_type": tr("Type"),
        "status": tr("Status"),
        "last_year": st.column_config.NumberColumn(tr("Last grown"), format="%d"),
        "years": tr("Years"),
        "trials": tr("Trials"),
    }
    table = shown.reset_index()[list(columns)]
    show_table(table, columns, 320)
    downloads(table, tr("lines"))
    if not project.is_editable:
        return
    key = f"{project.id} lines to mark"
    options = dict.fromkeys([*shown.index[:MOST_OPTIONS], *st.session_state.get(key, ())])
    label = (
        tr("Lines to mark") if len(shown) <= MOST_OPTIONS else tr("Lines to mark (search above for those not offered)")
    )
    chosen = st.multiselect(
        label, options, placeholder=tr_as("nothing chosen", "None"), help=explain("Status"), key=key, wrap=True
    )
    with st.container(horizontal=True):
        for label, status in MARKS.items():
            st.button(tr(label), disabled=not chosen, on_click=partial(_mark, project, data, key, status))


def _mark(project: Project, data: DataSpec, key: str, status: StatedStatus | None) -> None:
    """Record the status of the lines chosen in the widget with this key, and empty that."""
    state(project, LineStatus(tuple(st.session_state[key]), status), data)
    st.session_state[key] = []
