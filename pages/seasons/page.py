"""The Seasons page: the programme's trials, lines, locations and gain over all its years."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.seasons import SeasonsResult
from pages.common.display import open_tab
from pages.common.loading import result_of
from pages.common.messages import guarded, show_notes
from pages.common.options import choice_in_address
from pages.common.run_picker import run_picker
from pages.common.session import data_for_new_runs, require_project
from pages.seasons.checks_view import checks_view, head_to_head_view
from pages.seasons.launch_form import launch_form
from pages.seasons.places_view import locations_view, regions_view
from pages.seasons.share import share_view
from pages.seasons.views import gain_view, lines_view, trials_view

st.title(tr("Seasons"), anchor=False)
project = require_project()
launch_form(project, data_for_new_runs(project))

picked = run_picker(project, "seasons")
if picked:
    run, choices = picked
    whole = result_of(project, run, SeasonsResult)
    trait = next(iter(whole.summary.traits))
    if len(whole.summary.traits) > 1:
        with choices:
            trait = choice_in_address(tr("Trait shown"), whole.summary.traits, "trait")
    result = whole.of_trait(trait)
    summary = whole.summary.traits[trait]
    show_notes([*whole.summary.notes, *filter(None, [summary.failure])])
    is_combined = bool(summary.variances)
    offered = {
        phrase("Trials"): True,
        phrase("Lines"): summary.failure is None,
        phrase("Against checks"): whole.lines["value"].notna().any(),
        phrase("Head to head"): True,
        phrase("Locations"): is_combined,
        phrase("Regions"): is_combined,
        phrase("Gain"): is_combined,
        phrase("Report"): True,
    }
    name, tab = open_tab([name for name, wanted in offered.items() if wanted], "seasons tab")
    with tab, guarded():
        if name == "Trials":
            trials_view(project, result, trait)
        elif name == "Lines":
            lines_view(project, result, trait)
        elif name == "Against checks":
            checks_view(project, whole, trait, run.id)
        elif name == "Head to head":
            head_to_head_view(whole, trait, run.id)
        elif name == "Locations":
            locations_view(result, trait)
        elif name == "Regions":
            regions_view(result, trait)
        elif name == "Gain":
            gain_view(project, result, trait)
        else:
            share_view(project, run, whole)
