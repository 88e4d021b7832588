"""The trials that are left out of every analysis, and the form that leaves out more."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.features.data import LONGEST_REASON, DataSpec, LeftOutTrial, leaving_out
from gs_core.store.projects import Project
from pages.common.display import when
from pages.common.facts import facts_of, present_of, state
from pages.common.glossary import explain
from pages.common.loading import phenotypes_of
from pages.common.messages import code, guarded
from pages.common.visitor import is_local

UNNAMED = phrase("The trial without a name")


def left_out_trials_form(project: Project, data_spec: DataSpec, trials: Sequence[str], trait: str) -> None:
    """List the left-out trials, each with a button that puts it back, and offer to leave out some of `trials`.

    `trials` are offered in the order given. They and the `trait` on show are named as in `data_spec`.
    """
    facts = facts_of(project)
    left_out = facts.left_out_trials
    already = {entry.trial for entry in left_out if entry.trait in (None, facts.trait_name(trait))}
    offered = [trial for trial in dict.fromkeys(trials) if trial not in already] if project.is_editable else []
    if not left_out and len(offered) < 2:
        return
    title = tr("Left-out trials ({n_left_out})", n_left_out=len(left_out)) if left_out else tr("Leave out a poor trial")
    key = f"left out {len(facts.statements)}"
    with st.expander(title, expanded=bool(left_out), icon=":material/block:", key=key):
        for number, entry in enumerate(left_out):
            _left_out_row(project, entry, f"{key} back {number}")
        if offered:
            _leave_out_form(project, data_spec, offered, trait, key)


def _left_out_row(project: Project, entry: LeftOutTrial, key: str) -> None:
    """Show one left-out trial with its reason, and let an editor put it back."""
    about, action = st.columns([5, 1], vertical_alignment="center")
    with about, st.container(gap=None):
        trial = entry.trial or tr(UNNAMED)
        trait = entry.trait or tr("all traits")
        st.text(tr("{trial}, for {trait}: {reason}", trial=trial, trait=trait, reason=entry.reason))
        if is_local():
            st.caption(tr("Left out, {time}", time=when(entry.created)))
        else:
            st.caption(tr("Left out by {person}, {time}", person=code(entry.actor), time=when(entry.created)))
    if action.button(tr("Put back"), key=key, disabled=not project.is_editable):
        state(project, entry.putting_back, present_of(project).data)
        st.rerun()


def _leave_out_form(project: Project, data: DataSpec, trials: Sequence[str], trait: str, key: str) -> None:
    """Ask which trials to leave out, for which traits and why, and record that."""
    scopes = {tr("All traits"): None, tr("Only {trait}", trait=trait): trait}
    with st.form(f"{key} form", border=False), guarded():
        which, scope, why = st.columns([2, 1, 2])
        chosen = which.multiselect(
            tr("Trials to leave out"),
            trials,
            format_func=lambda trial: trial or tr(UNNAMED),
            placeholder=tr_as("nothing chosen", "None"),
            help=explain("Left-out trials"),
            wrap=True,
            key=f"{key} trials",
        )
        left_out_for = scopes[scope.selectbox(tr("Leave out for"), scopes, key=f"{key} scope")]
        reason = why.text_input(
            tr("Reason"), max_chars=LONGEST_REASON, placeholder=tr("Such as hail"), key=f"{key} reason"
        )
        if st.form_submit_button(tr("Leave out")):
            counting = replace(data, trial_set=None, left_out=present_of(project).data.left_out)
            state(project, leaving_out(chosen, left_out_for, reason, phenotypes_of(project, counting)), data)
            st.rerun()
