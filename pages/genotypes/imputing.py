"""The tab that joins marker panels, imputes their gaps, and shows how far to trust the result."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from gs_core.features.data import DataSpec
from gs_core.features.imputation import (
    IMPUTATION,
    MOST_DOWNLOADED,
    ImputationResult,
    ImputationSpec,
    imputed_file,
    in_words,
)
from gs_core.features.imputation.figures import accuracy_by_chromosome, accuracy_by_line
from gs_core.store.projects import Project
from pages.common.display import download, downloads, figure_card, open_tab, plot, share_column, show_table
from pages.common.launching import launch_button, launch_here
from pages.common.loading import result_of
from pages.common.messages import for_page, guarded, show_notes
from pages.common.run_picker import run_picker

number = st.column_config.NumberColumn
IMPUTED = number("Calls imputed", format="percent", step=0.001)
WITHIN = number("Within families", format="%.3f")
OVERALL = number("Over all lines", format="%.3f")


def imputation_view(project: Project, data: DataSpec) -> None:
    """Offer the imputation, and show its latest run."""
    st.markdown(
        "Joins your marker panels and fills every gap: from a line's parents where they are densely genotyped, and "
        "from the population otherwise. Known calls are hidden to measure how well that works."
    )
    with guarded():
        spec = ImputationSpec(data)
        if launch_button(project, spec, "Impute"):
            launch_here(project, spec)
    picked = run_picker(project, IMPUTATION)
    if picked:
        run, _ = picked
        _result_view(project, result_of(project, run, ImputationResult))


def _result_view(project: Project, result: ImputationResult) -> None:
    summary = result.summary
    _headline(result)
    show_notes(result.notes)
    if summary.lines * summary.markers <= MOST_DOWNLOADED:
        files = project.files
        label = f"Download {summary.lines:,} lines at {summary.markers:,} markers"
        download(label, lambda: imputed_file(summary.spec.data, files), "imputed_genotypes.csv.gz", "application/gzip")
    else:
        st.caption("These genotypes are too many for a browser's download. The command `winnow impute` writes them.")
    views = {"Lines": _lines_view, "Chromosomes": _chromosomes_view, "Panels and tests": _panels_view}
    name, tab = open_tab(list(views), "imputation tab")
    with tab, guarded():
        views[name](result)


def _headline(result: ImputationResult) -> None:
    """Show the most telling test, beside what the parents' mean would have given."""
    if not result.summary.tests:
        return
    test = result.summary.tests[0]
    correlations = {
        "Within families": test.r_within_families,
        "Over all lines": test.r,
        "Parents' mean, over all lines": test.r_parents_mean,
    }
    figures = {label: f"{r:.3f}" for label, r in correlations.items() if r is not None}
    figures["Lines that did badly"] = f"{result.lines['did_badly'].sum():,}"
    for column, (label, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        figure_card(column, label, figure)
    st.info(for_page(in_words(test)), icon=":material/lightbulb:")


def _lines_view(result: ImputationResult) -> None:
    """Show each line's expected accuracy, with the lines that did badly first."""
    lines = result.lines.sort_values(["did_badly", "unrecovered"], ascending=False, kind="stable")
    if result.summary.tests:
        plot(accuracy_by_line(lines[lines["panel"] == result.summary.tests[0].panel]), "accuracy by line")
    remarks = lines["did_badly"].map({True: "Did badly. ", False: ""})
    remarks += lines["parents_doubted"].map({True: "Does not fit its parents.", False: ""})
    columns = {
        "line": "Line",
        "panel": "Panel",
        "imputed": IMPUTED,
        "method": "Imputed from",
        "accuracy": share_column("Expected accuracy"),
        "note": "Note",
    }
    show_table(lines.assign(note=remarks), columns)
    downloads(lines, "accuracy by line")


def _chromosomes_view(result: ImputationResult) -> None:
    """Show the accuracy on each chromosome, and what the calls say of the map."""
    chromosomes = result.chromosomes
    if len(chromosomes):
        plot(accuracy_by_chromosome(chromosomes), "accuracy by chromosome")
        remarks = chromosomes["did_badly"].map({True: "Did badly", False: ""})
        columns = {
            "chromosome": "Chromosome",
            "calls": "Calls hidden",
            "r_within_families": WITHIN,
            "r": OVERALL,
            "note": "Note",
        }
        show_table(chromosomes.assign(note=remarks), columns, 300, save_as="accuracy by chromosome")
    places = ", ".join(f"{count:,} {place}" for place, count in result.markers["place"].value_counts().items())
    st.markdown(f"The markers' places on the map: {places}.")
    downloads(result.markers, "markers")


def _panels_view(result: ImputationResult) -> None:
    """Show the panels that were told apart, and every test."""
    columns = {
        "panel": "Panel",
        "lines": "Lines",
        "markers": "Markers",
        "imputed": IMPUTED,
        "accuracy": share_column("Expected accuracy"),
    }
    show_table(result.panels, columns)
    if not result.summary.tests:
        return
    columns = {
        "panel": "Panel",
        "test": "Tested on",
        "lines": "Lines",
        "calls": "Calls hidden",
        "r_within_families": WITHIN,
        "r": OVERALL,
        "r_parents_mean": number("Parents' mean, over all lines", format="%.3f"),
        "rmse": number("Error in copies", format="%.3f"),
        "rmse_marker_mean": number("Error of the marker's mean", format="%.3f"),
    }
    show_table(pd.DataFrame(map(asdict, result.summary.tests)), columns, save_as="tests")
