from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.phenotypes import CANDIDATE
from gs_core.domain.plain import from_json
from gs_core.features.common.outcome import Outcome
from gs_core.features.prediction import BY_ENVIRONMENT, CATALOGUE, PredictionSpec, title_of
from gs_core.features.prediction.figures import gebv_by_family, histogram
from gs_core.runtime.demos import true_values
from pages.common.display import open_tab, plot
from pages.common.loading import outcome_of
from pages.common.messages import literal, show_notes
from pages.common.routes import go_to, nothing_yet
from pages.common.run_picker import run_picker
from pages.common.session import require_project
from pages.prediction import model_views
from pages.prediction.accuracy_view import accuracy_details, finding_on, headline, of
from pages.prediction.attention_view import attention_view
from pages.prediction.environment_results import environment_results
from pages.prediction.ranking_table import ranking_table
from pages.prediction.run_record import run_record
from pages.prediction.set_aside_records import set_aside_list
from pages.scoring.view import scored_run, scoring_view

SCORE = "Score new lines"
OWN_TABLES = (
    *("marker_effects", "marker_weights", "hybrids", "gca", "correlations"),
    *("chains", "trace", "tried", "trial_weights"),
)


def compare_with_truth(ranking: pd.DataFrame, truth: pd.Series) -> None:
    groups = {"phenotyped": ranking[ranking["phenotyped"]], "with markers only": ranking[~ranking["phenotyped"]]}
    found = [
        f"{rows['gebv'].corr(rows['line'].map(truth)):.2f} for the lines {name}"
        for name, rows in groups.items()
        if rows["gebv"].nunique() > 2
    ]
    if found:
        st.caption(
            f"These data are simulated, so the truth is known. The ranking correlates with it at {' and '.join(found)}."
        )


def how_far_to_trust(outcome: Outcome, fit: dict[str, Any], *, is_validated: bool) -> None:
    if "choice" in fit:
        st.success(fit["choice"], icon=":material/auto_awesome:")
    if is_validated:
        headline(outcome, fit["model"], fit["trait"])
    if adjusted := next(own["adjusted_for"] for own in outcome.summary["traits"] if own["trait"] == fit["trait"]):
        caption = f"Trained on each trial's BLUEs, adjusted for {literal(adjusted)}."
        if is_validated and "replay" not in outcome.tables:
            caption += (
                " That adjustment within a trial uses all of its plots, held-out lines included. Everything else is "
                "learned from the training lines alone."
            )
        st.caption(caption)
    if "set_aside" in outcome.tables:
        set_aside_list(outcome.tables["set_aside"])
    if notes := outcome.summary["notes"]:
        with st.expander(f"Notes on the data ({len(notes)})", icon=":material/info:"):
            show_notes(notes)


st.title("Results", anchor=False)
project = require_project()
if (origin := scored_run(project)) and "run" not in st.query_params:
    st.query_params["run"], st.session_state["results tab"] = origin, SCORE
picked = run_picker(project, "prediction")
if picked is None:
    nothing_yet("No results yet", "Train a model, and its ranking will appear here.", "train", "Go to Train")
run, choices = picked
spec, outcome = from_json(PredictionSpec, run.spec), outcome_of(project, run)
fits = {(fit["trait"], fit["model"]): fit for fit in outcome.summary["fits"]}
directions = {trait["trait"]: trait["lower_is_better"] for trait in outcome.summary["traits"]}
models = list(dict.fromkeys(model for _, model in fits))
trait = choices.selectbox("Trait", directions, key=f"{run.id} trait")
model = choices.selectbox("Model", models, format_func=title_of, key=f"{run.id} model")
ranking, fit = of(outcome.tables["ranking"], trait=trait, model=model), fits[trait, model]
has_breeding_values = "breeding_value" in ranking and ranking["breeding_value"].notna().any()
label = "Genetic value" if fit["non_additive"] else "GEBV"
if has_breeding_values:
    label = "Value as a variety"
own = {
    name: rows
    for name in OWN_TABLES
    if name in outcome.tables and len(rows := of(outcome.tables[name], trait=trait, model=model))
}

show_notes(fit["notes"])
if not spec.validation:
    st.warning("This run was not validated, so nothing shows how far to trust its ranking.", icon=":material/info:")

has_families = ((ranking["family"] != "") & (ranking["entry_type"] == CANDIDATE)).any()
offered = {
    "Ranking": True,
    "Hybrids": "hybrids" in own,
    "Accuracy": spec.validation,
    "Leaderboard": spec.validation,
    "By family" if has_families else "Spread": True,
    "Trial weights": "trial_weights" in own,
    "Environments": BY_ENVIRONMENT in CATALOGUE[model].abilities,
    "Attention": "agreement" in fit,
    "Marker effects": "marker_effects" in own,
    "Along the genome": "marker_weights" in own,
    "Correlations": "correlations" in own,
    "Chains": "chains" in own,
    "What it tried": "tried" in own,
    SCORE: spec.data.genotypes and CATALOGUE[model].scores_new_lines,
    "About this run": True,
}
name, tab = open_tab([name for name, wanted in offered.items() if wanted], "results tab", st.query_params.get("tab"))
with tab:
    if name in ("Ranking", "Accuracy", "Hybrids"):
        how_far_to_trust(outcome, fit, is_validated=bool(spec.validation))
    if name == "Ranking":
        ranking_table(ranking, label, run.id)
        with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
            if st.button(
                "Make a shortlist", icon=":material/checklist:", type="primary", disabled=not project.is_editable
            ):
                go_to("shortlists", start=run.id, model=model)
            way = "Less" if directions[trait] else "More"
            st.caption(f"{way} is better. Values are deviations from the mean of {round(fit['mean'], 9):.5g}.")
        if (truth := true_values(project, spec.data)) is not None and trait in truth:
            compare_with_truth(ranking, truth[trait])
    elif name == "Accuracy":
        accuracy_details(outcome, model, trait, run.id)
    elif name == "By family":
        plot(gebv_by_family(ranking, f"{label} for {trait}", lower_is_better=directions[trait]), "gebv_by_family")
    elif name == "Spread":
        plot(histogram(ranking["gebv"], f"{label} for {trait}", "Lines"), "gebv_spread")
    elif name == "Trial weights":
        model_views.trial_weights(own["trial_weights"])
    elif name == "Environments":
        environment_results(outcome, model, trait, run.id, lower_is_better=directions[trait])
    elif name == "Attention":
        attention_view(outcome, fit, run.id)
    elif name == "Marker effects":
        model_views.marker_effects(own["marker_effects"])
    elif name == "Leaderboard":
        model_views.leaderboard(outcome, trait)
    elif name == "Hybrids":
        model_views.hybrids(own, ranking, lower_is_better=directions[trait])
    elif name == "Along the genome":
        model_views.genome_map(own["marker_weights"], finding_on("shortcut", outcome, model, trait))
    elif name == "Correlations":
        model_views.correlations(own["correlations"])
    elif name == "Chains":
        model_views.chains(own["chains"], own["trace"], fit["burn_in"])
    elif name == "What it tried":
        model_views.tried(own["tried"])
    elif name == SCORE:
        scoring_view(project, run, spec, trait, model, label)
    else:
        run_record(spec, outcome.summary, fit)
