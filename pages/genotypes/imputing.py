"""The tab that joins marker panels, imputes their gaps, and shows how far to trust the result."""

from dataclasses import asdict
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.common.table_words import code_word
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
from pages.common.display import figure_card, open_tab, plot, share_column, show_table
from pages.common.downloads import download, downloads
from pages.common.launching import launch_button, launch_here
from pages.common.loading import result_of
from pages.common.messages import for_page, guarded, show_notes
from pages.common.run_picker import run_picker

number = st.column_config.NumberColumn


def _shared_columns() -> dict[str, Any]:
    """Give the settings of the columns that several tables have."""
    return {
        "imputed": number(tr("Calls imputed"), format="percent", step=0.001),
        "r_within_families": number(tr("Within families"), format="%.3f"),
        "r": number(tr("Over all lines"), format="%.3f"),
    }


def imputation_view(project: Project, data: DataSpec) -> None:
    """Offer the imputation, and show its latest run."""
    st.markdown(
        tr(
            "Joins your marker panels and fills every gap: from a line's parents where they are densely genotyped, "
            "and from the population otherwise. Known calls are hidden to measure how well that works."
        )
    )
    with guarded():
        spec = ImputationSpec(data)
        if launch_button(project, spec, tr("Impute")):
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
        label = tr("Download {lines:,} lines at {markers:,} markers", lines=summary.lines, markers=summary.markers)
        download(label, lambda: imputed_file(summary.spec.data, files), "imputed_genotypes.csv.gz", "application/gzip")
    else:
        st.caption(
            tr("These genotypes are too many for a browser's download. The command `winnow impute` writes them.")
        )
    views = {
        phrase("Lines"): _lines_view,
        phrase("Chromosomes"): _chromosomes_view,
        phrase("Panels and tests"): _panels_view,
    }
    name, tab = open_tab(list(views), "imputation tab")
    with tab, guarded():
        views[name](result)


def _headline(result: ImputationResult) -> None:
    """Show the most telling test, beside what the parents' mean would have given."""
    if not result.summary.tests:
        return
    test = result.summary.tests[0]
    correlations = {
        tr("Within families"): test.r_within_families,
        tr("Over all lines"): test.r,
        tr("Parents' mean, over all lines"): test.r_parents_mean,
    }
    figures = {label: local_number(r, ".3f") for label, r in correlations.items() if r is not None}
    figures[tr("Lines that did badly")] = local_number(result.lines["did_badly"].sum(), ",")
    for column, (label, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        figure_card(column, label, figure)
    st.info(for_page(in_words(test)), icon=":material/lightbulb:")


def _lines_view(result: ImputationResult) -> None:
    """Show each line's expected accuracy, with the lines that did badly first."""
    lines = result.lines.sort_values(["did_badly", "unrecovered"], ascending=False, kind="stable")
    if result.summary.tests:
        plot(accuracy_by_line(lines[lines["panel"] == result.summary.tests[0].panel]), "accuracy by line")
    remarks = lines["did_badly"].map({True: tr("Did badly") + ". ", False: ""})
    remarks += lines["parents_doubted"].map({True: tr("Does not fit its parents."), False: ""})
    columns = {
        "line": tr("Line"),
        "panel": tr("Panel"),
        "imputed": _shared_columns()["imputed"],
        "method": tr("Imputed from"),
        "accuracy": share_column(tr("Expected accuracy")),
        "note": tr("Note"),
    }
    show_table(lines.assign(note=remarks), columns)
    downloads(lines, tr("accuracy by line"))


def _chromosomes_view(result: ImputationResult) -> None:
    """Show the accuracy on each chromosome, and what the calls say of the map."""
    chromosomes = result.chromosomes
    if len(chromosomes):
        plot(accuracy_by_chromosome(chromosomes), "accuracy by chromosome")
        remarks = chromosomes["did_badly"].map({True: tr("Did badly"), False: ""})
        columns = {
            "chromosome": tr("Chromosome"),
            "calls": tr("Calls hidden"),
            "r_within_families": _shared_columns()["r_within_families"],
            "r": _shared_columns()["r"],
            "note": tr("Note"),
        }
        show_table(chromosomes.assign(note=remarks), columns, 300, save_as=tr("accuracy by chromosome"))
    by_place = result.markers["place"].value_counts()
    places = ", ".join(tr("{count:,} {status}", count=n, status=code_word(str(name))) for name, n in by_place.items())
    st.markdown(tr("The markers' places on the map: {places}.", places=places))
    downloads(result.markers, tr("markers"))


def _panels_view(result: ImputationResult) -> None:
    """Show the panels that were told apart, and every test."""
    columns = {
        "panel": tr("Panel"),
        "lines": tr("Lines"),
        "markers": tr("Markers"),
        "imputed": _shared_columns()["imputed"],
        "accuracy": share_column(tr("Expected accuracy")),
    }
    show_table(result.panels, columns)
    if not result.summary.tests:
        return
    columns = {
        "panel": tr("Panel"),
        "test": tr("Tested on"),
        "lines": tr("Lines"),
        "calls": tr("Calls hidden"),
        "r_within_families": _shared_columns()["r_within_families"],
        "r": _shared_columns()["r"],
        "r_parents_mean": number(tr("Parents' mean, over all lines"), format="%.3f"),
        "rmse": number(tr("Error in copies"), format="%.3f"),
        "rmse_marker_mean": number(tr("Error of the marker's mean"), format="%.3f"),
    }
    show_table(pd.DataFrame(map(asdict, result.summary.tests)), columns, save_as=tr("tests"))
