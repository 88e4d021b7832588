"""What the Trials page shows of a run."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.features.common.outcome import Outcome
from gs_core.features.trials import TrialsSpec
from gs_core.features.trials.figures import MOST_TRIALS, field_map, trial_links
from gs_core.store.projects import Project
from pages.common.display import decimals_for, downloads, explained, plot, save_button, share_column, show_table
from pages.common.glossary import explain
from pages.common.launching import estimate, launch_here
from pages.common.messages import code
from pages.trials.fit_view import fit_view

number = st.column_config.NumberColumn
MAPS = {"value": "Values", "trend": "Field trend", "residual": "Residuals"}


def quality_view(outcome: Outcome, key: str) -> None:
    trials = outcome.tables["trials"]
    columns = {
        "trial": "Trial",
        "design": "Design found",
        "entries": "Entries",
        "records": "Records",
        "mean": number("Mean", format="%.4g"),
        "heritability": share_column("Heritability"),
        "accuracy": number("Accuracy", format="%.2f", help=explain("Accuracy")),
        "cv_percent": number("CV%", format="%.1f", help=explain("CV%")),
        "outliers": "Outliers",
        "converged": "Converged",
    }
    show_table(trials, columns)
    downloads(trials, "trials", outcome.summary["trait"])
    fits = outcome.summary["trials"][_trial_choice(list(trials["trial"]), key)]
    titles = {"random": "Entries random: heritability, BLUPs, outliers", "fixed": "Entries fixed: BLUEs"}
    for place, (entries, fit) in zip(st.columns(2), fits.items(), strict=False):
        with place:
            st.markdown(f"**{titles[entries]}**")
            fit_view(fit, f"variances, entries {entries}")


def _trial_choice(names: list[str], key: str) -> str:
    return st.selectbox("Trial", names, key=f"{key} trial", width=400) if names[1:] else names[0]


def maps_view(outcome: Outcome, key: str) -> None:
    plots = outcome.tables["plots"].dropna(subset=["x", "y"])
    with st.container(horizontal=True):
        plots = plots[plots["trial"] == _trial_choice(sorted(set(plots["trial"]), key=natural_order), f"{key} map")]
        if len(grids := sorted(set(plots["grid"]), key=natural_order)) > 1:
            plots = plots[
                plots["grid"] == st.selectbox("Part of the field", grids, help=explain("Part of the field"), width=400)
            ]
    for place, (column, title) in zip(st.columns(len(MAPS)), MAPS.items(), strict=True):
        with place:
            st.markdown(f"**{title}**")
            plot(field_map(plots, column), f"field_{column}")
    st.caption(
        "The trend is all that was removed as the field's. Residuals should look like noise. × marks an outlier."
    )


def outliers_view(project: Project, spec: TrialsSpec, outcome: Outcome, key: str) -> None:
    plots = outcome.tables["plots"].set_index("record")
    st.caption(
        "A record is flagged if chance alone would give so large a residual in fewer than one trial in twenty. "
        "Unlike a gross error, it may be true, so it stays until you exclude it. Train uses your latest exclusions."
    )
    rows = plots[plots["outlier"] | plots["excluded"]]
    if text := st.text_input("Find other records", placeholder="Part of an entry's name", key=f"{key} find").strip():
        rows = plots[plots.index.isin(rows.index) | plots["line"].str.contains(text, case=False, regex=False)]
    if rows.empty:
        st.success("No record is flagged or excluded.", icon=":material/check:")
        return
    columns = {"excluded": "Exclude", "trial": "Trial", "line": "Entry"}
    columns |= {name: name.capitalize() for name in ("replicate", "block", "row", "column") if (rows[name] != "").any()}
    figures = {"value": number("Value", format="%.5g"), "score": number("Residual in SDs", format="%.1f")}
    config: dict = columns | figures | {"file": "File", "file_row": "Row in file"}
    with st.form(f"{key} exclusions", border=False):
        locked, shown = list(config)[1:], rows[list(config)]
        ticks = st.data_editor(
            shown, column_config=explained(config), hide_index=True, disabled=locked, placeholder=""
        )["excluded"]
        choices = {
            "Refit with these ticks": ticks,
            "Exclude all flagged": rows["excluded"] | rows["outlier"],
            "Restore all": pd.Series(False, index=rows.index),
        }
        with st.container(horizontal=True):
            for label, excluded in choices.items():
                if st.form_submit_button(
                    label, type="primary" if excluded is ticks else "secondary", disabled=not project.is_editable
                ):
                    adjustment = replace(spec.adjustment, excluded=tuple(excluded.index[excluded]))
                    launch_here(project, replace(spec, adjustment=adjustment))
        st.caption(f"Each fits the trials again. {estimate(project, spec)}")
    save_button(shown, "these records")


def entries_view(outcome: Outcome, spec: TrialsSpec, key: str) -> None:
    entries, trait = outcome.tables["entries"], outcome.summary["trait"]
    if len(entries):
        unit, places = spec.adjustment.unit, decimals_for(entries["blue"])
        st.caption(
            "A BLUE is an entry's mean, corrected for the field. A BLUP is its deviation from the candidates' mean of "
            f"{outcome.summary['mean']:.5g}{f' {code(unit)}' if unit else ''}, shrunk by how little is known of it. "
            "Select on BLUPs. Checks and parents have BLUEs only."
        )
        columns = {
            "entry": "Entry",
            "family": "Family",
            "entry_type": "Type",
            "blup": number("BLUP", format=places),
            "reliability": share_column("Reliability"),
            "blue": number("BLUE", format=places),
            "se": number("Standard error", format=places),
            "weight": number("Weight", format="%.3g", help=explain("Weight of a BLUE")),
            "trials": "Trials",
            "plots": "Plots",
        } | ({"group": "Group of trials"} if entries["group"].max() > 1 else {})
        text = st.text_input("Search entries", placeholder="Part of a name", key=f"{key} search", width=400).strip()
        show_table(entries[entries["entry"].str.contains(text, case=False, regex=False)], columns)
        downloads(entries, "entries", trait)
    downloads(outcome.tables["trial_entries"], "entries by trial", trait)


def across_view(outcome: Outcome) -> None:
    summary, links = outcome.summary, outcome.tables["links"]
    if "model" in summary:
        left, right = st.columns([2, 1])
        with left:
            fit_view(summary)
        if summary["heritability"] is not None:
            right.metric(
                "Heritability over all trials",
                f"{summary['heritability']:.2f}",
                help=explain("Heritability"),
                border=True,
            )
        if (interaction := summary["variances"].get("entry × trial")) is not None and summary["variances"].get("entry"):
            ratio = f"{interaction / summary['variances']['entry']:.2f}"
            right.metric("G × E over genetic variance", ratio, help=explain("G × E over genetic variance"), border=True)
    titles = {"shared": "Entries in common", "r": "Agreement of the BLUEs (r)"}
    for place, (column, title) in zip(st.columns(2), titles.items(), strict=True):
        with place:
            st.markdown(f"**{title}**")
            if links.loc[links["trial"] != links["other"], column].isna().all():
                st.caption("No two trials have enough entries in common.")
            else:
                plot(trial_links(links, column), f"trials_{column}")
    if links["trial"].nunique() > MOST_TRIALS:
        st.caption(f"The first {MOST_TRIALS} trials are drawn. The download has them all.")
    downloads(links, "links", summary["trait"])
