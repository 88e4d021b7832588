"""The tab that designs a cheap panel for some parents."""

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.features.data import DataSpec, load_genotype_set
from gs_core.features.imputation import (
    MOST_PARENTS,
    OFFSPRING,
    PANEL,
    PANEL_SIZES,
    PanelResult,
    PanelSpec,
    possible_parents,
    proposed_parents,
    recorded_crosses,
)
from gs_core.features.imputation.figures import accuracy_by_size
from gs_core.store.projects import Project
from pages.common.display import figure_card, open_tab, plot, share_column, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import RememberedFiles, result_of
from pages.common.messages import guarded, show_notes
from pages.common.options import narrowed
from pages.common.run_picker import run_picker

number = st.column_config.NumberColumn


def panel_view(project: Project, data: DataSpec) -> None:
    """Take the choices for a panel, and show the latest design."""
    st.markdown(tr("Chooses the few markers from which the progeny of your parents are best imputed to full density."))
    earlier = launched(project, PanelSpec)
    with st.expander(tr("The panel to design"), not earlier, key=f"panel form {len(earlier)}"), guarded():
        spec = _chosen_spec(project, data, earlier[0] if earlier else None)
        if len(spec.parents) < 2:
            st.caption(tr("Choose at least two parents."))
        elif launch_button(project, spec, tr("Design the panel")):
            launch_here(project, spec)
    picked = run_picker(project, PANEL)
    if picked:
        run, _ = picked
        _result_view(result_of(project, run, PanelResult))


def _chosen_spec(project: Project, data: DataSpec, earlier: PanelSpec | None) -> PanelSpec:
    """Draw the choices, starting from those of the last design."""
    loaded = load_genotype_set(data, RememberedFiles(project))
    before = earlier or PanelSpec(data, proposed_parents(loaded))
    key = f"{project.id} panel"
    parents = _names(
        phrase("Parents of the crosses"), possible_parents(loaded), before.parents, f"{key} parents", MOST_PARENTS
    )
    left, right = st.columns(2)
    label = phrase("Markers in the panel")
    size = left.number_input(tr(label), *PANEL_SIZES, before.size, 50, help=explain(label), key=f"{key} size")
    kinds = [None, *OFFSPRING]
    offspring = right.selectbox(
        tr("Progeny to genotype"),
        kinds,
        kinds.index(before.offspring),
        lambda kind: tr(OFFSPRING[kind]) if kind else tr("As suits the parents"),
        help=explain("Progeny to genotype"),
        placeholder=tr("As suits the parents"),
        key=f"{key} offspring",
    )
    only_recorded = False
    if recorded_crosses(loaded, parents):
        label = phrase("Only for the crosses in the pedigree")
        only_recorded = st.toggle(tr(label), before.recorded_crosses, help=explain(label), key=f"{key} recorded")
    markers = pd.Index(loaded.genotypes.markers)
    required = _names(phrase("Markers that must be on it"), markers, before.required, f"{key} required", PANEL_SIZES[1])
    return PanelSpec(data, parents, size, offspring, only_recorded, required)


def _names(label: str, names: pd.Index, earlier: tuple[str, ...], key: str, most: int) -> tuple[str, ...]:
    """Draw a choice of several among many names."""
    chosen = [name for name in st.session_state.get(key, earlier) if name in names]
    st.session_state[key] = chosen
    options = narrowed(names, f"{key} search", chosen)
    about = explain(label)
    return tuple(
        st.multiselect(
            tr(label),
            options,
            max_selections=most,
            placeholder=tr_as("nothing chosen", "None"),
            help=about,
            key=key,
            wrap=True,
        )
    )


def _result_view(result: PanelResult) -> None:
    summary = result.summary
    figures = {
        tr("Markers in the panel"): local_number(len(result.markers), ","),
        tr("Simulated accuracy"): local_number(summary.accuracy, ".3f"),
        tr("With evenly spread markers"): local_number(summary.evenly_spread, ".3f"),
        tr("In the worst cross"): local_number(result.crosses["accuracy"].min(), ".3f"),
    }
    for column, (label, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        figure_card(column, label, figure)
    st.caption(
        tr(
            "{offspring}, simulated in {simulated:,} of {crosses:,} crosses. The simulation takes the map and the "
            "parents' calls to be right, so real progeny will do somewhat less well.",
            offspring=tr(OFFSPRING[summary.offspring]),
            simulated=len(result.crosses),
            crosses=summary.crosses,
        )
    )
    show_notes(result.notes)
    name, tab = open_tab((phrase("Markers"), phrase("Other sizes"), phrase("By cross")), "panel tab")
    with tab, guarded():
        if name == "Markers":
            columns = {
                "marker": tr("Marker"),
                "chromosome": tr("Chromosome"),
                "position": number(tr("Position"), format="localized"),
                "counted_allele": tr("Counted allele"),
                "other_allele": tr("Other allele"),
                "segregating": share_column(tr("Crosses in which it segregates")),
            }
            show_table(result.markers, columns)
            downloads(result.markers, tr("panel"))
        elif name == "Other sizes":
            plot(accuracy_by_size(result.sizes), "accuracy by size")
        else:
            columns = {
                "mother": tr("Parent"),
                "father": tr("Other parent"),
                "informative": tr("Markers that segregate"),
                "accuracy": share_column(tr("Simulated accuracy")),
            }
            show_table(result.crosses, columns, save_as=tr("accuracy by cross"), lines=["mother", "father"])
