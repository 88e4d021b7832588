"""Named sets of trials, such as regions, to which any analysis can be limited."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message, tr, tr_as, tr_count
from gs_core.features.data import DataSpec, TrialSet, is_in_set
from gs_core.store.projects import DataVersion, Project, checked_name
from pages.common.facts import facts_of, state
from pages.common.glossary import explain
from pages.common.messages import code, guarded


def trial_sets_view(project: Project, data: DataVersion, plots: pd.DataFrame) -> None:
    """List the project's sets of trials, each in a form that changes it, and offer to add one."""
    facts = facts_of(project)
    st.caption(
        tr(
            "A set of trials, such as a region, can be chosen at the top of each analysis, and for a shortlist's "
            "candidates. A location in a set brings in its trials of every year, later ones too."
        )
    )
    for name, trial_set in facts.trial_sets.items():
        in_set = plots[is_in_set(plots, trial_set)]
        trials = tr_count("{count:,} trial", "{count:,} trials", in_set["trial"].nunique())
        lines = tr_count("{count:,} line", "{count:,} lines", in_set["line"].nunique())
        with st.expander(f"{code(name)}: {trials}, {lines}"):
            _set_form(project, data.spec, plots, trial_set, f"trial set {trial_set}")
    if project.is_editable:
        st.subheader(tr("A new set"), anchor=False)
        _set_form(project, data.spec, plots, None, f"new trial set {len(facts.statements)}")


def _set_form(project: Project, data: DataSpec, plots: pd.DataFrame, shown: TrialSet | None, key: str) -> None:
    """Draw the form of one set, or with None that of a new one."""
    before = shown or TrialSet("")
    with st.form(key, border=False), guarded():
        name = before.name or st.text_input(
            tr("Name of the set"), placeholder=tr("North"), width=400, key=f"{key} name"
        )
        left, right = st.columns(2)
        with left:
            locations = _names_choice(tr("Locations"), plots["location"], before.locations, key)
        with right:
            trials = _names_choice(tr("Single trials"), plots["trial"], before.trials, key)
        with st.container(horizontal=True):
            is_saved = st.form_submit_button(tr("Save set"), disabled=not project.is_editable)
            is_removed = shown is not None and st.form_submit_button(tr("Remove set"), disabled=not project.is_editable)
        if is_saved:
            if shown is None:
                name = checked_name(name, "set of trials", facts_of(project).trial_sets)
            if not locations and not trials:
                raise InputError(Message("trial_set.empty"))
            state(project, TrialSet(name, trials, locations), data)
            st.rerun()
        if is_removed:
            state(project, TrialSet(name), data)
            st.rerun()


def _names_choice(label: str, names: pd.Series, chosen: tuple[str, ...], key: str) -> tuple[str, ...]:
    """Ask for some of the names. A location that was chosen before stays on offer while its files are away."""
    options = sorted({*names.unique(), *chosen} - {""}, key=natural_order)
    hint = explain("Trials to use")
    return tuple(
        st.multiselect(
            label,
            options,
            chosen,
            placeholder=tr_as("nothing chosen", "None"),
            help=hint,
            wrap=True,
            key=f"{key} {label}",
        )
    )
