"""The Markers page."""

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.markers import MarkersResult, MarkersSpec, TraitFindings
from pages.common.display import open_tab
from pages.common.launching import launched
from pages.common.loading import dataset_of, result_of
from pages.common.messages import guarded, show_notes
from pages.common.routes import nothing_yet
from pages.common.run_picker import run_picker
from pages.common.session import data_for_new_runs, require_project
from pages.markers import blocks, genes, scans
from pages.markers.comparison import offer_comparison
from pages.markers.launch_form import launch_form
from pages.markers.linkage import linkage
from pages.markers.view import View

TABS = {
    phrase("Association"): scans.association,
    phrase("Block importance"): scans.importance,
    phrase("A block"): blocks.one_block,
    phrase("Genes"): genes.candidate_genes,
    phrase("Linkage disequilibrium"): linkage,
    phrase("For prediction"): offer_comparison,
}

st.title(tr("Markers"), anchor=False)
project = require_project()
data = data_for_new_runs(project)
earlier = launched(project, MarkersSpec)
with guarded():
    dataset = dataset_of(project, data.spec)
    if dataset.genotypes is not None and dataset.marker_map is not None:
        label = tr("Find blocks and associations")
        with st.expander(label, not earlier, key=f"markers form {len(earlier)}"), guarded():
            launch_form(project, data, dataset, earlier[0] if earlier else None)
    elif not earlier:
        advice = tr("Blocks and scans need genotypes, and a map of the markers' chromosomes and positions.")
        nothing_yet(tr("No map yet"), advice, "data", tr("Go to Data"))
if picked := run_picker(project, "markers"):
    run, choices = picked
    result = result_of(project, run, MarkersResult)
    trait = choices.selectbox(tr("Trait"), result.summary.traits, key=f"{run.id} trait")
    if result.notes:
        with st.expander(tr("Notes ({number})", number=len(result.notes)), icon=":material/info:"):
            show_notes(result.notes)
    name, tab = open_tab(list(TABS), "markers tab")
    with tab, guarded():
        TABS[name](View(project, run.id, TraitFindings(result, trait)))
