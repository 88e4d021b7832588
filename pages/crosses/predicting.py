"""Step 1: every cross among the parents."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.crosses import CrossesResult, CrossesSpec, crosses_in_words, label_in_words
from gs_core.features.crosses.figures import mean_against_sd
from gs_core.store.projects import DataVersion, Project
from pages.common.display import decimals_for, open_tab, plot, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import result_of
from pages.common.messages import for_page, guarded, show_notes
from pages.common.run_picker import run_picker
from pages.crosses.choices import crosses_choices

number = st.column_config.NumberColumn


def predict_crosses(project: Project, data: DataVersion) -> None:
    """Show the choice of parents and traits, and the crosses of a finished run."""
    earlier = launched(project, CrossesSpec)
    # A shortlist's link holds the number of runs so far. Until the next one, its choices show in place of results.
    from_shortlist = st.query_params.get("after") == str(len(earlier))
    is_open = from_shortlist or not earlier
    with st.expander(tr("Parents and traits"), is_open, key=f"crosses choices {len(earlier)}"), guarded():
        spec = crosses_choices(project, data)
        if launch_button(project, spec, tr("Predict crosses")):
            project.save_draft("crosses", spec)
            st.query_params.pop("after", None)
            launch_here(project, spec)
    if not from_shortlist and (picked := run_picker(project, "crosses")):
        _show_crosses(result_of(project, picked[0], CrossesResult))


def cross_columns(crosses: pd.DataFrame) -> dict[str, Any]:
    """Return the headings and formats of the numbers in a table of crosses."""
    places = decimals_for(crosses["mean"]) if crosses["mean"].nunique() > 1 else "%.4g"
    columns = {
        "mean": number(tr("Mean"), format=places, help=explain("Mean of a cross")),
        "distance": number(tr("From the optimum"), format=places),
        "over_checks": number(tr("Over the checks"), format=places),
        "sd": number(tr("SD"), format=places, help=explain("SD of a cross")),
        "usefulness": number(tr("Usefulness"), format=places, help=explain("Usefulness")),
        "coancestry": number(tr("Coancestry"), format="%.2f", help=explain("Coancestry")),
        **_by_trait(crosses, "mean_"),
    }
    return {column: heading for column, heading in columns.items() if column in crosses}


def _by_trait(columns: Iterable[str], prefix: str) -> dict[str, Any]:
    return {
        name: number(label_in_words(name.removeprefix(prefix)), format="%.4g")
        for name in columns
        if name.startswith(prefix)
    }


def with_trait_words(table: pd.DataFrame) -> pd.DataFrame:
    """Name in the reader's words, for a download, the columns that hold one trait of an index."""
    names = {}
    for name in table:
        if name.startswith("mean_"):
            names[name] = tr("mean_{trait}", trait=label_in_words(name.removeprefix("mean_")))
        elif name.startswith("gebv_"):
            names[name] = f"gebv_{label_in_words(name.removeprefix('gebv_'))}"
    return table.rename(columns=names)


def _with_copy_words(phase: pd.DataFrame) -> pd.DataFrame:
    """Name in the reader's words the columns that hold each parent's copies of the genome."""
    names = {}
    for name in phase:
        line, is_copy, copy = name.rpartition("_copy_")
        if is_copy:
            names[name] = tr("{line}_copy_{number}", line=line, number=copy)
    return phase.rename(columns=names)


def _show_crosses(result: CrossesResult) -> None:
    summary = result.summary
    criterion = summary.spec.criterion
    show_notes(result.notes)
    st.caption(" ".join(map(for_page, crosses_in_words(result))))
    tabs = [phrase("All crosses"), phrase("Mean and spread"), phrase("Parents"), phrase("Assumptions")]
    if not result.n_with_sd:
        tabs.remove("Mean and spread")
    name, tab = open_tab(tabs, "crosses tab")
    with tab:
        if name == "All crosses":
            columns = {"parent_1": tr("Parent 1"), "parent_2": tr("Parent 2"), **cross_columns(result.crosses)}
            show_table(result.crosses, columns)
            downloads(with_trait_words(result.crosses), tr("crosses"), criterion)
        elif name == "Mean and spread":
            plot(mean_against_sd(result.crosses, criterion), "crosses")
        elif name == "Parents":
            if result.checks is not None:
                st.caption(tr("Checks"))
                _show_lines(result.checks, result)
                st.caption(tr("Parents"))
            _show_lines(result.parents, result)
            downloads(with_trait_words(result.parents), tr("parents"), criterion)
            if result.phase is not None:
                st.caption(
                    tr(
                        "The phase gives, for each marker, the chance that each copy of a parent has the counted "
                        "allele."
                    )
                )
                downloads(_with_copy_words(result.phase), tr("phase"), criterion)
        else:
            assumptions = [Message("crosses.additive"), *summary.assumptions]
            st.markdown("\n".join(f"- {for_page(assumption)}" for assumption in assumptions))
            show_notes(summary.data_notes)


def _show_lines(lines: pd.DataFrame, result: CrossesResult) -> None:
    """Show a table of parents or of checks."""
    places = decimals_for(result.parents["value"])
    value = tr("Breeding value") if result.summary.are_breeding_values else tr("Genetic value")
    columns = {
        "line": tr("Line"),
        "family": tr("Family"),
        "status": tr("Status"),
        "last_year": number(tr("Last grown"), format="%d"),
        "value": number(value, format=places),
        "genetic_value": number(tr("Genetic value"), format=places, help=explain("Value on the list")),
        "distance": number(tr("From the optimum"), format=places),
        "over_checks": number(tr("Over the checks"), format=places),
        "heterozygosity": number(tr("Heterozygous"), format="percent"),
        "call_rate": number(tr("Call rate"), format="percent"),
        "phase_confidence": number(tr("Phase confidence"), format="percent", help=explain("Phase confidence")),
        **_by_trait(lines, "gebv_"),
    }
    show_table(lines, {column: heading for column, heading in columns.items() if column in lines})
