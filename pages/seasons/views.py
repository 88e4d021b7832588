"""What the Seasons page shows of one trait's trials, lines and gain."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.data import unit_in_run
from gs_core.features.seasons import (
    SeasonsResult,
    gain_in_words,
    gain_sheet,
    line_sheet,
    link_sheet,
    model_in_words,
    trial_sheet,
    verdicts_in_words,
    worst_trials_first,
)
from gs_core.features.seasons.figures import GRID_STATISTICS, cohort_means, trial_grid, year_links
from gs_core.features.trials import fitted_unit
from gs_core.store.projects import Project
from pages.common.display import numbers_table, plot
from pages.common.downloads import downloads
from pages.common.facts import facts_of
from pages.common.left_out_trials import left_out_trials_form
from pages.common.messages import code, for_page, show_notes
from pages.seasons.line_sheets import lines_to_show


def trials_view(project: Project, result: SeasonsResult, trait: str) -> None:
    """Show the trials by year and location with their verdicts, and offer to leave poor ones out."""
    st.markdown(f"**{for_page(verdicts_in_words(result))}**")
    has_years = result.trials["year"].nunique() > 1
    left, right = st.columns([3, 2], gap="medium") if has_years else (st.container(), st.container())
    with left:
        statistic = st.radio(
            tr("By year and location"), GRID_STATISTICS, format_func=tr, horizontal=True, key="seasons grid"
        )
        plot(trial_grid(result, GRID_STATISTICS[statistic]), "trials_by_year_and_location")
    if has_years:
        with right:
            st.caption(tr("Lines that two years have in common"))
            plot(year_links(result), "lines_linking_years")
    sheet = trial_sheet(result)
    numbers_table(sheet)
    downloads(sheet, tr("trials"), trait)
    left_out_trials_form(project, result.summary.spec.data, worst_trials_first(result), trait)
    show_notes(result.summary.traits[trait].trial_notes)


def _in_unit(project: Project, result: SeasonsResult, trait: str) -> str:
    """Give the Markdown for a sentence on the unit of a trait's values, or "" if that is unknown."""
    spec = result.summary.spec
    unit = fitted_unit(unit_in_run(facts_of(project), spec.data, trait), spec.adjustments[trait])
    return tr("The unit is {unit}.", unit=code(unit)) if unit else ""


def lines_view(project: Project, result: SeasonsResult, trait: str) -> None:
    """Show the lines' values over all years and locations."""
    spec = result.summary.spec
    show_notes(result.summary.traits[trait].line_notes)
    sheet = line_sheet(result)
    numbers_table(lines_to_show(sheet, result, "lines"), 520)
    adjusted = tr("Plots are adjusted for {description}.", description=for_page(spec.adjustments[trait].description))
    target = for_page(spec.target(trait).description)
    st.caption(f"{for_page(model_in_words(result))} {adjusted} {target} {_in_unit(project, result, trait)}")
    downloads(sheet, tr("lines"), trait)


def gain_view(project: Project, result: SeasonsResult, trait: str) -> None:
    """Show the range of the realised gain, the cohorts behind it, and the lines that link the years."""
    gain = gain_in_words(result)
    if gain:
        st.markdown(f"**{for_page(gain)}** {_in_unit(project, result, trait)}")
    show_notes(result.summary.traits[trait].gain_notes)
    if gain:
        plot(cohort_means(result), "cohorts")
        numbers_table(gain_sheet(result), save_as=tr("gain"))
        st.caption(tr("The estimators share their data, and each can mislead in its own way. Quote the range above."))
    if len(result.year_links):
        st.subheader(tr("Lines that link the years"), anchor=False)
        numbers_table(link_sheet(result), save_as=tr("links"))
