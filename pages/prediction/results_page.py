"""The Results page: one model's ranking of one trait, and a tab for everything else that its run found."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.prediction import FitResult, PredictionResult, run_record, title_of, with_unit
from gs_core.features.prediction.figures import gebv_by_family, histogram
from gs_core.runtime.demos import true_values
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import open_tab, plot, show_table
from pages.common.downloads import downloads
from pages.common.loading import result_of
from pages.common.messages import for_page, show_notes
from pages.common.options import choice_in_address
from pages.common.routes import go_to, nothing_yet
from pages.common.run_picker import run_picker
from pages.common.session import require_project
from pages.prediction import model_views
from pages.prediction.accuracy_view import accuracy_details, accuracy_summary, verdict_box
from pages.prediction.attention_view import attention_view
from pages.prediction.environment_results import environment_results
from pages.prediction.ranking_table import ranking_table, scale_of
from pages.prediction.set_aside_records import set_aside_list
from pages.prediction.units import unit_of
from pages.scoring.view import scored_run, scoring_view

SCORING_TAB = phrase("Score new lines")
TABS_WITH_VERDICT = ("Ranking", "Accuracy", "Hybrids")


def tabs_for(project: Project, run: Job, fit: FitResult, unit: str) -> dict[str, Callable[[], None]]:
    """Give the English title of each tab that this fit has something for, with the function that draws it."""
    result = fit.run
    tabs: dict[str, Callable[[], None]] = {phrase("Ranking"): partial(ranking_tab, project, run, fit)}
    if len(fit.rows(result.hybrids)):
        tabs[phrase("Hybrids")] = partial(model_views.hybrids, fit, unit)
    if fit.is_validated:
        tabs[phrase("Accuracy")] = partial(accuracy_details, fit, unit, run.id)
        tabs[phrase("Leaderboard")] = partial(model_views.leaderboard, result, fit.trait)
    tabs[phrase("By family") if fit.has_families else phrase("Spread")] = partial(spread_tab, fit, unit)
    if len(fit.rows(result.trial_weights)):
        tabs[phrase("Trial weights")] = partial(model_views.trial_weights, fit, unit)
    if fit.ranks_by_environment:
        tabs[phrase("Environments")] = partial(environment_results, project, fit, run.id)
    if fit.summary.agreement is not None:
        tabs[phrase("Attention")] = partial(attention_view, fit, run.id)
    if len(fit.rows(result.marker_effects)):
        tabs[phrase("Marker effects")] = partial(model_views.marker_effects, fit, unit)
    if len(fit.rows(result.marker_weights)):
        tabs[phrase("Along the genome")] = partial(model_views.genome_map, fit)
    if len(fit.rows(result.correlations)):
        tabs[phrase("Correlations")] = partial(model_views.correlations, fit)
    if len(fit.rows(result.chains)):
        tabs[phrase("Chains")] = partial(model_views.chains, fit)
    if len(fit.rows(result.tried)):
        tabs[phrase("What it tried")] = partial(model_views.models_tried, fit, unit)
    if fit.can_score_new_lines:
        tabs[SCORING_TAB] = partial(scoring_view, project, run, fit)
    tabs[phrase("About this run")] = partial(record_tab, fit, unit)
    return tabs


def how_far_to_trust(fit: FitResult) -> None:
    """Show the validation's figures, what the model was trained on, and the notes on the data."""
    if fit.summary.choice is not None:
        st.success(fit.summary.choice.worded("page"), icon=":material/auto_awesome:")
    if fit.is_validated:
        accuracy_summary(fit)
    if fit.training.adjusted_for:
        caption = tr("Trained on each trial's BLUEs, adjusted for {terms}.", terms=for_page(fit.training.adjusted_for))
        if fit.is_validated and not fit.is_replay:
            caption += " " + tr(
                "That adjustment within a trial uses all of its plots, held-out lines included. Everything else is "
                "learned from the training lines alone."
            )
        st.caption(caption)
    if fit.run.set_aside is not None:
        set_aside_list(fit.run.set_aside)
    notes = fit.run.summary.notes
    if notes:
        with st.expander(tr("Notes on the data ({number})", number=len(notes)), icon=":material/info:"):
            show_notes(notes)


def ranking_tab(project: Project, run: Job, fit: FitResult) -> None:
    """Show the ranking, the grounds for trusting it, and the button that starts a shortlist from it."""
    ranking_table(project, fit, run.id)
    how_far_to_trust(fit)
    about = scale_of(project, fit, fit.summary.mean)
    set_aside = fit.run.set_aside
    if fit.run.summary.notes or (set_aside is not None and len(set_aside)):
        about += " " + tr("**See the notes on the data, under the ranking.**")
    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        if st.button(
            tr("Make a shortlist"), icon=":material/checklist:", type="primary", disabled=not project.is_editable
        ):
            go_to("shortlists", start=run.id, model=fit.model)
        st.caption(about)
    truth = true_values(project, fit.run.summary.spec.data)
    if truth is not None and fit.trait in truth:
        compare_with_truth(fit, truth[fit.trait])


def compare_with_truth(fit: FitResult, truth: pd.Series) -> None:
    """Say how well the ranking agrees with a simulation's true values."""
    correlations = {
        phrase("{r:.2f} for the lines phenotyped"): fit.correlation_with(truth, phenotyped=True),
        phrase("{r:.2f} for the lines with markers only"): fit.correlation_with(truth, phenotyped=False),
    }
    found = [tr(words, r=r) for words, r in correlations.items() if r is not None]
    if found:
        st.caption(
            tr(
                "These data are simulated, so the truth is known. The ranking correlates with it at {found:joined "
                "and}.",
                found=found,
            )
        )


def spread_tab(fit: FitResult, unit: str) -> None:
    """Plot the lines' values by family, or as a histogram if there are no families."""
    label = with_unit(tr("{value} for {trait}", value=fit.value_name, trait=fit.trait), unit)
    if fit.has_families:
        plot(gebv_by_family(fit.ranking, label, fit.gebv_target), "gebv_by_family")
    else:
        plot(histogram(fit.ranking["gebv"], label, tr("Lines")), "gebv_spread")


def record_tab(fit: FitResult, unit: str) -> None:
    """Show what the fit was made from, and how."""
    table = pd.DataFrame(run_record(fit, unit).items(), columns=[tr("Item"), tr("In this run")])
    show_table(table, {name: name for name in table}, 2000, save_as=tr("this record"))
    if fit.run.blues is not None:
        downloads(fit.run.blues, tr("BLUEs by trial"), fit.trait)


def results_page() -> None:
    """Let the user choose a run, a trait and a model, and draw the open tab."""
    st.title(tr("Results"), anchor=False)
    project = require_project()
    origin = scored_run(project)
    if origin and "run" not in st.query_params:
        st.query_params["run"] = origin
        st.session_state["results tab"] = tr(SCORING_TAB)
    picked = run_picker(project, "prediction")
    if picked is None:
        nothing_yet(
            tr("No results yet"), tr("Train a model, and its ranking will appear here."), "train", tr("Go to Train")
        )
    run, choices = picked
    result = result_of(project, run, PredictionResult)
    traits = [trait.trait for trait in result.summary.traits]
    models = list(dict.fromkeys(fit.model for fit in result.summary.fits))
    with choices:
        trait = choice_in_address(tr("Trait"), traits, "trait")
        model = choice_in_address(tr("Model"), models, "model", format_func=title_of)
    fit = FitResult(result, trait, model)

    show_notes(fit.summary.notes)
    if not fit.is_validated:
        st.warning(
            tr("This run was not validated, so nothing shows how far to trust its ranking."), icon=":material/info:"
        )
    unit = unit_of(project, fit)
    tabs = tabs_for(project, run, fit, unit)
    name, tab = open_tab(list(tabs), "results tab", st.query_params.get("tab"))
    with tab:
        if name in TABS_WITH_VERDICT and fit.is_validated:
            verdict_box(fit, unit)
        # The ranking comes straight after the verdict, so that both are in view.
        if name in TABS_WITH_VERDICT and name != "Ranking":
            how_far_to_trust(fit)
        tabs[name]()


results_page()
