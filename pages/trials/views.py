"""What the Trials page shows of a run."""

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.features.data import Exclusions
from gs_core.features.trials import CombinedSummary, TrialsResult, fitted_unit, updated_trials
from gs_core.features.trials.figures import MOST_TRIALS, field_map, trial_links
from gs_core.store.projects import Project
from pages.common.display import decimals_for, downloads, explained, plot, save_button, share_column, show_table
from pages.common.facts import facts_of, present_of, state
from pages.common.fit_view import fit_view
from pages.common.glossary import explain
from pages.common.launching import estimate, launch_here
from pages.common.messages import code

number = st.column_config.NumberColumn
MAPS = {"value": "Values", "trend": "Field trend", "residual": "Residuals"}


def quality_view(result: TrialsResult, key: str) -> None:
    """Show each trial's quality, and the fits of the trial chosen."""
    trials = result.trials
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
    downloads(trials, "trials", result.summary.trait)
    fits = result.summary.trials[_trial_choice(list(trials["trial"]), key)]
    left, right = st.columns(2)
    with left:
        st.markdown("**Entries random: heritability, BLUPs, outliers**")
        fit_view(fits.random, "variances, entries random")
    if fits.fixed is not None:
        with right:
            st.markdown("**Entries fixed: BLUEs**")
            fit_view(fits.fixed, "variances, entries fixed")


def _trial_choice(names: list[str], key: str) -> str:
    """Ask which trial to show, if there are several."""
    if len(names) == 1:
        return names[0]
    return st.selectbox("Trial", names, key=f"{key} trial", width=400)


def maps_view(result: TrialsResult, key: str) -> None:
    """Show one field's values, trend and residuals side by side."""
    plots = result.plots.dropna(subset=["x", "y"])
    with st.container(horizontal=True):
        trial = _trial_choice(sorted(set(plots["trial"]), key=natural_order), f"{key} map")
        plots = plots[plots["trial"] == trial]
        grids = sorted(set(plots["grid"]), key=natural_order)
        if len(grids) > 1:
            grid = st.selectbox("Part of the field", grids, help=explain("Part of the field"), width=400)
            plots = plots[plots["grid"] == grid]
    for place, (column, title) in zip(st.columns(len(MAPS)), MAPS.items(), strict=True):
        with place:
            st.markdown(f"**{title}**")
            plot(field_map(plots, column), f"field_{column}")
    st.caption(
        "The trend is all that was removed as the field's. Residuals should look like noise. × marks an outlier."
    )


def outliers_view(project: Project, result: TrialsResult, key: str) -> None:
    """List the outliers, and fit again without those that the user ticks."""
    spec = result.summary.spec
    st.caption(
        "A record is flagged if chance alone would give so large a residual in fewer than one trial in twenty. "
        "Unlike a gross error, it may be true, so it stays until you exclude it. An exclusion stays with its plot."
        " Train uses it, also after you correct the file."
    )
    search = st.text_input("Find other records", placeholder="Part of an entry's name", key=f"{key} find")
    rows = result.records_to_review(search.strip())
    if rows.empty:
        st.success("No record is flagged or excluded.", icon=":material/check:")
        return
    columns = {"excluded": "Exclude", "trial": "Trial", "line": "Entry"}
    columns |= {name: name.capitalize() for name in ("replicate", "block", "row", "column") if (rows[name] != "").any()}
    figures = {"value": number("Value", format="%.5g"), "score": number("Residual in SDs", format="%.1f")}
    config: dict = columns | figures | {"file": "File", "file_row": "Row in file"}
    with st.form(f"{key} exclusions", border=False):
        shown = rows[list(config)]
        locked = [name for name in config if name != "excluded"]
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
                    restored = tuple(rows.index[rows["excluded"] & ~excluded])
                    added = tuple(rows.index[excluded & ~rows["excluded"]])
                    state(project, Exclusions(result.summary.trait, added, restored), spec.data)
                    launch_here(project, updated_trials(spec, present_of(project)))
        st.caption(f"Each fits the trials again. {estimate(project, spec)}")
    save_button(shown, "these records")


def entries_view(project: Project, result: TrialsResult, key: str) -> None:
    """Show the entries' BLUPs and BLUEs over all trials."""
    entries = result.entries
    summary = result.summary
    if isinstance(summary, CombinedSummary):
        mean = f"{summary.mean:.5g}"
        unit = fitted_unit(facts_of(project).unit(summary.trait), summary.spec.adjustment)
        if unit:
            mean += f" {code(unit)}"
        places = decimals_for(entries["blue"])
        st.caption(
            "A BLUE is an entry's mean, corrected for the field. A BLUP is its deviation from the candidates' mean of "
            f"{mean}, shrunk by how little is known of it. "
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
        }
        if entries["group"].max() > 1:
            columns["group"] = "Group of trials"
        text = st.text_input("Search entries", placeholder="Part of a name", key=f"{key} search", width=400).strip()
        show_table(entries[entries["entry"].str.contains(text, case=False, regex=False)], columns)
        downloads(entries, "entries", summary.trait)
    downloads(result.trial_entries, "entries by trial", summary.trait)


def across_view(result: TrialsResult, links: pd.DataFrame) -> None:
    """Show the fit across the trials, and how the trials are linked by their entries."""
    summary = result.summary
    if isinstance(summary, CombinedSummary):
        left, right = st.columns([2, 1])
        with left:
            fit_view(summary)
        if summary.heritability is not None:
            heritability = f"{summary.heritability:.2f}"
            right.metric("Heritability over all trials", heritability, help=explain("Heritability"), border=True)
        if summary.interaction_ratio is not None:
            ratio = f"{summary.interaction_ratio:.2f}"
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
    downloads(links, "links", summary.trait)
