"""Step 1: every cross among the parents."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.messages import Message
from gs_core.features.crosses import PROGENY, CrossesResult, CrossesSpec
from gs_core.features.crosses.figures import mean_against_sd
from gs_core.store.projects import DataVersion, Project
from pages.common.display import decimals_for, downloads, open_tab, plot, show_table
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import result_of
from pages.common.messages import code, for_page, guarded, show_notes
from pages.common.run_picker import run_picker
from pages.crosses.choices import crosses_choices

number = st.column_config.NumberColumn


def predict_crosses(project: Project, data: DataVersion) -> None:
    """Show the choice of parents and traits, and the crosses of a finished run."""
    earlier = launched(project, CrossesSpec)
    # A shortlist's link holds the number of runs so far. Until the next one, its choices show in place of results.
    from_shortlist = st.query_params.get("after") == str(len(earlier))
    is_open = from_shortlist or not earlier
    with st.expander("Parents and traits", is_open, key=f"crosses choices {len(earlier)}"), guarded():
        spec = crosses_choices(project, data)
        project.save_draft("crosses", spec)
        if launch_button(project, spec, "Predict crosses"):
            st.query_params.pop("after", None)
            launch_here(project, spec)
    if not from_shortlist and (picked := run_picker(project, "crosses")):
        _show_crosses(result_of(project, picked[0], CrossesResult))


def cross_columns(crosses: pd.DataFrame) -> dict[str, Any]:
    """Return the headings and formats of the numbers in a table of crosses."""
    places = decimals_for(crosses["mean"]) if crosses["mean"].nunique() > 1 else "%.4g"
    return {
        "mean": number("Mean", format=places, help=explain("Mean of a cross")),
        "sd": number("SD", format=places, help=explain("SD of a cross")),
        "usefulness": number("Usefulness", format=places, help=explain("Usefulness")),
        "coancestry": number("Coancestry", format="%.2f", help=explain("Coancestry")),
        **_by_trait(crosses, "mean_"),
    }


def _by_trait(columns: Iterable[str], prefix: str) -> dict[str, Any]:
    return {name: number(name.removeprefix(prefix), format="%.4g") for name in columns if name.startswith(prefix)}


def _show_crosses(result: CrossesResult) -> None:
    summary = result.summary
    criterion = summary.spec.criterion
    show_notes(result.notes)
    st.caption(_caption(result))
    tabs = ["All crosses", "Mean and spread", "Parents", "Assumptions"]
    if not result.n_with_sd:
        tabs.remove("Mean and spread")
    name, tab = open_tab(tabs, "crosses tab")
    with tab:
        if name == "All crosses":
            columns = {"parent_1": "Parent 1", "parent_2": "Parent 2", **cross_columns(result.crosses)}
            show_table(result.crosses, columns)
            downloads(result.crosses, "crosses", criterion)
        elif name == "Mean and spread":
            plot(mean_against_sd(result.crosses, criterion), "crosses")
        elif name == "Parents":
            _show_parents(result.parents)
            downloads(result.parents, "parents", criterion)
        else:
            assumptions = [Message("crosses.additive"), *summary.assumptions]
            st.markdown("\n".join(f"- {for_page(assumption)}" for assumption in assumptions))
            show_notes(summary.data_notes)


def _caption(result: CrossesResult) -> str:
    """Say what the numbers of the crosses are."""
    summary = result.summary
    spec = summary.spec
    if len(spec.weights) > 1:
        terms = " ".join(f"{weight:+g} × {code(trait)}" for trait, weight in spec.weights.items())
        subject = f"the index {terms}"
    else:
        subject = code(spec.criterion)
    better = "less" if summary.lower_is_better else "more"
    caption = f"Breeding values ({summary.model_title}) of {subject}, as deviations from the mean; {better} is better."
    if summary.progeny and result.n_with_sd:
        caption += (
            f" {PROGENY[summary.progeny]}: the best {100 * spec.selected_share:g}% lie {summary.intensity:.2f} "
            "SD from their cross's mean. The SDs are those of predicted values, on which progeny are selected."
        )
    return caption


def _show_parents(parents: pd.DataFrame) -> None:
    columns = {
        "line": "Line",
        "family": "Family",
        "value": number("Breeding value", format=decimals_for(parents["value"])),
        "heterozygosity": number("Heterozygous", format="percent"),
        "call_rate": number("Call rate", format="percent"),
        **_by_trait(parents, "gebv_"),
    }
    show_table(parents, {column: heading for column, heading in columns.items() if column in parents})
