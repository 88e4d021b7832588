"""The Trials page: choose how to fit a trait, and read the runs."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.data import lost_trait_notes
from gs_core.features.trials import TrialsResult, TrialsSpec, for_all_traits, trial_records, updated_trials
from gs_core.store.staleness import spec_of
from pages.common.adjustments import latest_adjustments, show_changed_exclusions
from pages.common.display import open_tab
from pages.common.facts import facts_of, present_of
from pages.common.launching import launch_button, launch_here, show_notes_of
from pages.common.left_out_trials import left_out_trials_form
from pages.common.loading import phenotypes_of, result_of
from pages.common.messages import guarded, show_notes
from pages.common.options import choice_in_address
from pages.common.routes import page
from pages.common.run_picker import run_picker
from pages.common.screening import changes_view
from pages.common.session import data_for_new_runs, require_project
from pages.trials.entries import all_traits_view, entries_view
from pages.trials.outliers import outliers_view
from pages.trials.settings import trial_settings
from pages.trials.views import across_view, maps_view, quality_view

st.title(tr("Trials"), anchor=False)
project = require_project()
data = data_for_new_runs(project)
phenotypes = phenotypes_of(project, replace(data.spec, excluded={}))
if data.spec.left_out and not phenotypes.traits:
    show_notes(phenotypes.problems[trait] for trait in phenotypes_of(project, data.spec.as_confirmed).traits[:1])
    left_out_trials_form(project, data.spec, [], "")
    st.stop()
earlier = latest_adjustments(project)
if not phenotypes.has_design:
    st.info(
        tr(
            "No column is marked as replicate, block, or field row and column, so no design can be allowed for. If "
            "your file has them, give them their roles under **Trial design** on the Data page."
        ),
        icon=":material/info:",
    )
show_changed_exclusions(project, facts_of(project).traits_with_exclusions())

with st.expander(tr("Fit the trials"), expanded=not earlier, key=f"fit {len(project.jobs())}"), guarded():
    st.caption(tr("Each trial gets the model that its columns call for, and the trials are then combined."))
    show_notes(lost_trait_notes(phenotypes, list(earlier)[-1:]))
    trait, adjustment = trial_settings(phenotypes, earlier, f"trials {data.id}")
    spec = TrialsSpec(data.spec, trait, adjustment)
    show_notes_of(project, spec, lambda notes: trial_records(spec, phenotypes, notes))
    if launch_button(project, spec, tr("Fit trials")):
        launch_here(project, spec)
    if len(phenotypes.traits) > 1:
        all_traits = for_all_traits(spec, phenotypes, earlier)
        about = tr("The other traits are adjusted as they last were, and all go into one table.")
        if launch_button(project, all_traits, tr("Fit all {n_traits} traits", n_traits=len(phenotypes.traits)), about):
            launch_here(project, all_traits)

picked = run_picker(project, "trials")
if picked:
    run, choices = picked
    if data.spec.can_train:
        st.page_link(
            page("train"), label=tr("When the trials look sound, go on to Train"), icon=":material/arrow_forward:"
        )
    job_spec = spec_of(run)
    whole = result_of(project, run, TrialsResult)
    result = whole
    if whole.further:
        with choices:
            result = whole.by_trait[choice_in_address(tr("Trait shown"), whole.by_trait, "trait")]
    trait = result.summary.trait
    key = f"{run.id} {trait}"
    show_notes(result.notes)
    adjustment = result.summary.spec.adjustment
    overruling = changes_view(project, result.set_aside, adjustment, key)
    if overruling:
        overruled = {trait: replace(adjustment, kept=overruling.kept, screened=overruling.screened)}
        again = TrialsSpec.of_traits(job_spec.data, job_spec.adjustments | overruled)
        launch_here(project, updated_trials(again, present_of(project)))
    offered = {
        phrase("All traits"): bool(whole.further),
        phrase("Quality"): True,
        phrase("Field maps"): result.has_field_maps,
        phrase("Outliers"): True,
        phrase("Entries"): True,
        phrase("Across trials"): result.links is not None,
    }
    name, tab = open_tab([name for name, wanted in offered.items() if wanted], "trials tab")
    with tab:
        if name == "All traits":
            all_traits_view(project, whole, run.id)
        elif name == "Quality":
            quality_view(project, job_spec.data, result, key)
        elif name == "Field maps":
            maps_view(result, key)
        elif name == "Outliers":
            outliers_view(project, job_spec, result, key)
        elif name == "Entries":
            entries_view(project, result, key)
        elif result.links is not None:
            across_view(project, result, result.links)
