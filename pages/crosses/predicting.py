"""Step 1: every cross among the parents."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.plain import from_json
from gs_core.features.crosses import PROGENY, CrossesSpec, title_of
from gs_core.features.crosses.figures import mean_against_sd
from gs_core.store.jobs import Job
from gs_core.store.projects import DataVersion, Project
from pages.common.display import decimals_for, downloads, open_tab, plot, show_table
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import outcome_of
from pages.common.messages import code, for_page, guarded, show_notes
from pages.common.run_picker import run_picker
from pages.crosses.choices import crosses_choices

number = st.column_config.NumberColumn


def predict_crosses(project: Project, data: DataVersion) -> None:
    earlier = launched(project, CrossesSpec)
    # Choices brought from a shortlist stand open, and no earlier run's crosses stand in for theirs.
    brought = st.query_params.get("after") == str(len(earlier))
    with st.expander("Parents and traits", brought or not earlier, key=f"crosses choices {len(earlier)}"), guarded():
        spec = crosses_choices(project, data)
        project.save_draft("crosses", spec)
        if launch_button(project, spec, "Predict crosses"):
            st.query_params.pop("after", None)
            launch_here(project, spec)
    if not brought and (picked := run_picker(project, "crosses")):
        _results(project, picked[0])


def criterion(spec: CrossesSpec) -> str:
    return "index" if len(spec.weights) > 1 else next(iter(spec.weights))


def cross_columns(crosses: pd.DataFrame) -> dict[str, Any]:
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


def _results(project: Project, run: Job) -> None:
    spec, outcome = from_json(CrossesSpec, run.spec), outcome_of(project, run)
    crosses, parents, summary = outcome.tables["crosses"], outcome.tables["parents"], outcome.summary
    show_notes(summary["notes"])
    terms = " ".join(f"{weight:+g} × {code(trait)}" for trait, weight in spec.weights.items())
    what = f"the index {terms}" if len(spec.weights) > 1 else code(criterion(spec))
    way = "less" if summary["lower_is_better"] else "more"
    said = f"Breeding values ({title_of(summary['model'])}) of {what}, as deviations from the mean; {way} is better."
    if has_sd := crosses["sd"].notna().any():
        said += (
            f" {PROGENY[summary['progeny']]}: the best {100 * spec.selected_share:g}% lie {summary['intensity']:.2f} "
            "SD from their cross's mean. The SDs are those of predicted values, on which progeny are selected."
        )
    st.caption(said)
    name, tab = open_tab(["All crosses", *["Mean and spread"] * int(has_sd), "Parents", "Assumptions"], "crosses tab")
    with tab:
        if name == "All crosses":
            show_table(crosses, {"parent_1": "Parent 1", "parent_2": "Parent 2", **cross_columns(crosses)})
            downloads(crosses, "crosses", criterion(spec))
        elif name == "Mean and spread":
            plot(mean_against_sd(crosses, criterion(spec)), "crosses")
        elif name == "Parents":
            columns = {
                "line": "Line",
                "family": "Family",
                "value": number("Breeding value", format=decimals_for(parents["value"])),
                "heterozygosity": number("Heterozygous", format="percent"),
                "call_rate": number("Call rate", format="percent"),
                **_by_trait(parents, "gebv_"),
            }
            show_table(parents, {column: shown for column, shown in columns.items() if column in parents})
            downloads(parents, "parents", criterion(spec))
        else:
            lines = ["Genes act additively, so no heterosis is predicted.", *summary["assumptions"]]
            st.markdown("\n".join(f"- {for_page(line)}" for line in lines))
            show_notes(summary["data_notes"])
