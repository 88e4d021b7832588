"""What the Trials page shows of a run."""

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.data import DataSpec
from gs_core.features.trials import CombinedSummary, TrialsResult
from gs_core.features.trials.figures import MOST_TRIALS, field_map, trial_links
from gs_core.store.projects import Project
from pages.common.display import figure_card, plot, share_column, show_table
from pages.common.downloads import downloads
from pages.common.fit_view import fit_view
from pages.common.glossary import explain
from pages.common.left_out_trials import left_out_trials_form
from pages.trials.units import unit_of

number = st.column_config.NumberColumn
MAPS = {"value": phrase("Values"), "trend": phrase("Field trend"), "residual": phrase("Residuals")}


def quality_view(project: Project, data: DataSpec, result: TrialsResult, key: str) -> None:
    """Show each trial's quality, offer to leave poor ones out, and show the fits of the trial chosen."""
    trials = result.trials
    columns = {
        "trial": tr("Trial"),
        "design": tr("Design found"),
        "entries": tr("Entries"),
        "records": tr("Records"),
        "mean": number(tr("Mean"), format="%.4g"),
        "heritability": share_column(tr("Heritability")),
        "accuracy": number(tr("Accuracy"), format="%.2f", help=explain("Accuracy")),
        "cv_percent": number("CV%", format="%.1f", help=explain("CV%")),
        "outliers": tr("Outliers"),
        "converged": tr("Converged"),
    }
    show_table(trials, columns)
    downloads(trials, tr("trials"), result.summary.trait)
    least_heritable_first = trials.sort_values("heritability", na_position="first", kind="stable")["trial"]
    left_out_trials_form(project, data, [*result.summary.failures, *least_heritable_first], result.summary.trait)
    fits = result.summary.trials[_trial_choice(list(trials["trial"]), key)]

    unit = unit_of(project, result)
    left, right = st.columns(2)
    with left:
        st.markdown(tr("**Entries random: heritability, BLUPs, outliers**"))
        fit_view(fits.random, tr("variances, entries random"), unit)
    if fits.fixed is not None:
        with right:
            st.markdown(tr("**Entries fixed: BLUEs**"))
            fit_view(fits.fixed, tr("variances, entries fixed"), unit)


def _trial_choice(names: list[str], key: str) -> str:
    """Ask which trial to show, if there are several."""
    if len(names) == 1:
        return names[0]
    return st.selectbox(tr("Trial"), names, key=f"{key} trial", width=400)


def maps_view(result: TrialsResult, key: str) -> None:
    """Show one field's values, trend and residuals side by side."""
    plots = result.plots.dropna(subset=["x", "y"])
    with st.container(horizontal=True):
        trial = _trial_choice(sorted(set(plots["trial"]), key=natural_order), f"{key} map")
        plots = plots[plots["trial"] == trial]
        grids = sorted(set(plots["grid"]), key=natural_order)
        if len(grids) > 1:
            grid = st.selectbox(tr("Part of the field"), grids, help=explain("Part of the field"), width=400)
            plots = plots[plots["grid"] == grid]
    for place, (column, title) in zip(st.columns(len(MAPS)), MAPS.items(), strict=True):
        with place:
            st.markdown(f"**{tr(title)}**")
            plot(field_map(plots, column), f"field_{column}")
    st.caption(
        tr("The trend is all that was removed as the field's. Residuals should look like noise. × marks an outlier.")
    )


def across_view(project: Project, result: TrialsResult, links: pd.DataFrame) -> None:
    """Show the fit across the trials, and how the trials are linked by their entries."""
    summary = result.summary
    if isinstance(summary, CombinedSummary):
        left, right = st.columns([2, 1])
        with left:
            fit_view(summary, unit=unit_of(project, result))
        if summary.heritability is not None:
            heritability = local_number(summary.heritability, ".2f")
            right.metric(tr("Heritability over all trials"), heritability, help=explain("Heritability"), border=True)
        if summary.interaction_ratio is not None:
            ratio = local_number(summary.interaction_ratio, ".2f")
            figure_card(right, tr("G × E over genetic variance"), ratio)
    titles = {"shared": tr("Entries in common"), "r": tr("Agreement of the BLUEs (r)")}
    for place, (column, title) in zip(st.columns(2), titles.items(), strict=True):
        with place:
            st.markdown(f"**{title}**")
            if links.loc[links["trial"] != links["other"], column].isna().all():
                st.caption(tr("No two trials have enough entries in common."))
            else:
                plot(trial_links(links, column), f"trials_{column}")
    if links["trial"].nunique() > MOST_TRIALS:
        st.caption(tr("The first {most} trials are drawn. The download has them all.", most=MOST_TRIALS))
    downloads(links, tr("links"), summary.trait)
