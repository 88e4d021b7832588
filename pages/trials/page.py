"""The Trials page: choose how to fit a trait, and read the runs."""

from dataclasses import replace

import streamlit as st

from gs_core.features.trials import TrialsResult, TrialsSpec, trial_records
from pages.common.adjustments import latest_adjustments, show_changed_exclusions
from pages.common.display import open_tab
from pages.common.launching import launch_button, launch_here, show_notes_of
from pages.common.loading import phenotypes_of, result_of
from pages.common.messages import guarded, show_notes
from pages.common.run_picker import run_picker
from pages.common.screening import changes_view
from pages.common.session import data_for_new_runs, require_project
from pages.trials.settings import trial_settings
from pages.trials.views import across_view, entries_view, maps_view, outliers_view, quality_view

st.title("Trials", anchor=False)
project = require_project()
data = data_for_new_runs(project)
phenotypes = phenotypes_of(project, replace(data.spec, excluded={}))
earlier = latest_adjustments(project)
if not phenotypes.has_design:
    st.info(
        "No column is marked as replicate, block, or field row and column, so no design can be allowed for. "
        "If your file has them, give them their roles under **Trial design** on the Data page.",
        icon=":material/info:",
    )
show_changed_exclusions(project, earlier)

with st.expander("Fit the trials", expanded=not earlier, key=f"fit {len(project.jobs())}"), guarded():
    st.caption("Each trial gets the model that its columns call for, and the trials are then combined.")
    trait, adjustment = trial_settings(phenotypes, earlier, f"trials {data.id}")
    spec = TrialsSpec(data.spec, trait, adjustment)
    show_notes_of(project, spec, lambda notes: trial_records(spec, phenotypes, notes))
    if launch_button(project, spec, "Fit trials"):
        launch_here(project, spec)

picked = run_picker(project, "trials")
if picked:
    run, _ = picked
    result = result_of(project, run, TrialsResult)
    fitted = result.summary.spec
    show_notes(result.notes)
    overruling = changes_view(project, result.set_aside, fitted.adjustment, run.id)
    if overruling:
        adjustment = replace(fitted.adjustment, kept=overruling.kept, screened=overruling.screened)
        launch_here(project, replace(fitted, adjustment=adjustment))
    offered = {
        "Quality": True,
        "Field maps": result.has_field_maps,
        "Outliers": True,
        "Entries": True,
        "Across trials": result.links is not None,
    }
    name, tab = open_tab([name for name, wanted in offered.items() if wanted], "trials tab")
    with tab:
        if name == "Quality":
            quality_view(result, run.id)
        elif name == "Field maps":
            maps_view(result, run.id)
        elif name == "Outliers":
            outliers_view(project, result, run.id)
        elif name == "Entries":
            entries_view(project, result, run.id)
        elif result.links is not None:
            across_view(result, result.links)
