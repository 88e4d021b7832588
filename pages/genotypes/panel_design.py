"""The tab that designs a cheap panel for some parents."""

import pandas as pd
import streamlit as st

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
from pages.common.display import downloads, figure_card, open_tab, plot, share_column, show_table
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import RememberedFiles, result_of
from pages.common.messages import guarded, show_notes
from pages.common.options import narrowed
from pages.common.run_picker import run_picker

number = st.column_config.NumberColumn


def panel_view(project: Project, data: DataSpec) -> None:
    """Take the choices for a panel, and show the latest design."""
    st.markdown("Chooses the few markers from which the progeny of your parents are best imputed to full density.")
    earlier = launched(project, PanelSpec)
    with st.expander("The panel to design", not earlier, key=f"panel form {len(earlier)}"), guarded():
        spec = _chosen_spec(project, data, earlier[0] if earlier else None)
        if len(spec.parents) < 2:
            st.caption("Choose at least two parents.")
        elif launch_button(project, spec, "Design the panel"):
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
    parents = _names("Parents of the crosses", possible_parents(loaded), before.parents, f"{key} parents", MOST_PARENTS)
    left, right = st.columns(2)
    label = "Markers in the panel"
    size = left.number_input(label, *PANEL_SIZES, before.size, 50, help=explain(label), key=f"{key} size")
    kinds = [None, *OFFSPRING]
    offspring = right.selectbox(
        "Progeny to genotype",
        kinds,
        kinds.index(before.offspring),
        lambda kind: OFFSPRING[kind] if kind else "As suits the parents",
        help=explain("Progeny to genotype"),
        placeholder="As suits the parents",
        key=f"{key} offspring",
    )
    only_recorded = False
    if recorded_crosses(loaded, parents):
        label = "Only for the crosses in the pedigree"
        only_recorded = st.toggle(label, before.recorded_crosses, help=explain(label), key=f"{key} recorded")
    markers = pd.Index(loaded.genotypes.markers)
    required = _names("Markers that must be on it", markers, before.required, f"{key} required", PANEL_SIZES[1])
    return PanelSpec(data, parents, size, offspring, only_recorded, required)


def _names(label: str, names: pd.Index, earlier: tuple[str, ...], key: str, most: int) -> tuple[str, ...]:
    """Draw a choice of several among many names."""
    chosen = [name for name in st.session_state.get(key, earlier) if name in names]
    st.session_state[key] = chosen
    options = narrowed(names, f"{key} search", chosen)
    about = explain(label)
    return tuple(
        st.multiselect(label, options, max_selections=most, placeholder="None", help=about, key=key, wrap=True)
    )


def _result_view(result: PanelResult) -> None:
    summary = result.summary
    figures = {
        "Markers in the panel": f"{len(result.markers):,}",
        "Simulated accuracy": f"{summary.accuracy:.3f}",
        "With evenly spread markers": f"{summary.evenly_spread:.3f}",
        "In the worst cross": f"{result.crosses['accuracy'].min():.3f}",
    }
    for column, (label, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        figure_card(column, label, figure)
    st.caption(
        f"{OFFSPRING[summary.offspring]}, simulated in {len(result.crosses):,} of {summary.crosses:,} crosses. The "
        "simulation takes the map and the parents' calls to be right, so real progeny will do somewhat less well."
    )
    show_notes(result.notes)
    name, tab = open_tab(("Markers", "Other sizes", "By cross"), "panel tab")
    with tab, guarded():
        if name == "Markers":
            columns = {
                "marker": "Marker",
                "chromosome": "Chromosome",
                "position": number("Position", format="localized"),
                "counted_allele": "Counted allele",
                "other_allele": "Other allele",
                "segregating": share_column("Crosses in which it segregates"),
            }
            show_table(result.markers, columns)
            downloads(result.markers, "panel")
        elif name == "Other sizes":
            plot(accuracy_by_size(result.sizes), "accuracy by size")
        else:
            columns = {
                "mother": "Parent",
                "father": "Other parent",
                "informative": "Markers that segregate",
                "accuracy": share_column("Simulated accuracy"),
            }
            show_table(result.crosses, columns, save_as="accuracy by cross", lines=["mother", "father"])
