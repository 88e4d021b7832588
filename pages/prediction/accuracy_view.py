"""How well a run predicted the lines that it was not shown."""

from typing import Any

import pandas as pd
import streamlit as st

from gs_core.features.common.outcome import Outcome
from gs_core.features.prediction import (
    CLASS_METRICS,
    FAMILY_MEAN,
    GROUPED_BY,
    MAIN_EFFECT,
    METRICS,
    MIN_FAMILY_LINES,
    NO_WEATHER,
    PARENTS_TESTED,
    POOLED,
    SAME_FOLD,
    SEVERAL_TRAITS,
    TRAINED_FAMILIES,
    WITHIN_ENVIRONMENT,
    WITHIN_FAMILY,
    entry_of,
    title_of,
)
from gs_core.features.prediction.figures import models_by_fold, observed_against_predicted
from gs_core.features.prediction.model_figures import confusion_matrix
from pages.common.display import downloads, figure_card, plot
from pages.common.glossary import explain
from pages.common.messages import literal
from pages.prediction.replay_view import replay_table

SCOPES = {WITHIN_ENVIRONMENT: "Within environments", WITHIN_FAMILY: "Within families", POOLED: "Pooled"}
SCOPES |= {scope: scope.replace("-", " ").capitalize() for scope in reversed(PARENTS_TESTED)}


def of(table: pd.DataFrame, **values: str) -> pd.DataFrame:
    return table[(table[list(values)] == pd.Series(values)).all(axis=1)]


def finding_on(check: str, outcome: Outcome, model: str, trait: str) -> dict[str, Any] | None:
    verdicts = {(found["model"], found["trait"]): found for found in outcome.summary.get("verdicts", ())}
    return verdicts.get((model, trait), {}).get(check)


def headline(outcome: Outcome, model: str, trait: str) -> None:
    is_replay, small_families = "replay" in outcome.tables, False
    for found in outcome.summary["verdicts"]:
        if (found["model"], found["trait"]) == (model, trait):
            sentences = found.get("sentences", [found["verdict"]])
            st.info(("\n\n" if is_replay else " ").join(map(literal, sentences)), icon=":material/lightbulb:")
            small_families = found["small_families"]
    if not is_replay:
        _cards(outcome, model, trait, small_families=small_families)
    for row in of(outcome.tables["leaderboard"], model=model, trait=trait).dropna(subset="low").itertuples():
        interval = f"95% interval {row.low:+.3f} to {row.high:+.3f}"
        among = "Over retested and new lines together, " if is_replay else ""
        st.caption(f"{among}{title_of(model)} is {row.verdict}: r differs by {row.gain:+.3f} ({interval}).")
    if SEVERAL_TRAITS in entry_of(model).abilities and "other_traits" in outcome.summary:
        st.caption(literal(outcome.summary["other_traits"]))
    if finding := finding_on("weather", outcome, model, trait):
        past = outcome.summary["spec"]["validation"]["past_weather"]
        used = (
            "the mean weather of earlier years" if past else "their own recorded weather, which is not known beforehand"
        )
        st.caption(f"{finding['verdict']} Held-out trials were predicted from {used}.")


def _cards(outcome: Outcome, model: str, trait: str, *, small_families: bool) -> None:
    """Small families get the correlation among siblings held out together, as in the verdict."""
    metrics = of(outcome.tables["metrics"], trait=trait)
    r = of(metrics, metric="r").set_index(["model", "scope"])
    if small_families:
        r.update(of(metrics, metric=SAME_FOLD).set_index(["model", "scope"])[["value", "low", "high"]])
    term = ""
    cards = {
        (model, WITHIN_FAMILY): "Predictive ability within families",
        (model, POOLED): "Pooled over all lines",
        (model, TRAINED_FAMILIES): "Within the families trained on",
        (FAMILY_MEAN, POOLED): "Family mean alone, pooled",
    }
    if len(by_parents := [scope for scope in reversed(PARENTS_TESTED) if (model, scope) in r.index]) > 1:
        cards = {(model, scope): f"Predictive ability, {SCOPES[scope].lower()}" for scope in by_parents}
        term = "Predictive ability by parents tested"
    if by_environment := WITHIN_ENVIRONMENT in r.index.get_level_values("scope"):
        cards = {
            (model, WITHIN_ENVIRONMENT): "Predictive ability within environments",
            (model + NO_WEATHER, WITHIN_ENVIRONMENT): "The same model without weather",
            (MAIN_EFFECT, WITHIN_ENVIRONMENT): "Main-effect GBLUP",
        }
        term = ""
    shown = {place: label for place, label in cards.items() if place in r.index}
    for column, (place, label) in zip(st.columns(3), shown.items(), strict=False):
        row = r.loc[place]
        interval = f"95% interval {row['low']:.2f} to {row['high']:.2f}" if pd.notna(row["low"]) else None
        figure_card(column, label, f"{row['value']:.2f}", interval, term)
    if not by_environment and (model, WITHIN_FAMILY) not in shown and (model, POOLED) in shown:
        st.caption(
            f"No family has {MIN_FAMILY_LINES} tested lines to score. If these lines fall into families, "
            "choosing among siblings will be less accurate than the pooled figure."
        )


def accuracy_details(outcome: Outcome, model: str, trait: str, key: str) -> None:
    if "replay" in outcome.tables:
        replay_table(of(outcome.tables["replay"], trait=trait))
        st.subheader("All lines, within each trial", anchor=False)
    metrics = of(outcome.tables["metrics"], trait=trait)
    scopes = [scope for scope in SCOPES if scope in set(metrics["scope"])]
    scope = scopes[0]
    if len(scopes) > 1:
        scope = st.radio(
            "Compare lines",
            scopes,
            format_func=SCOPES.__getitem__,
            horizontal=True,
            help=explain("Compare lines"),
            key=f"{key} scope",
        )
    st.dataframe(_metric_table(of(metrics, scope=scope)), hide_index=True, placeholder="", height="content")
    st.caption(
        "± one standard error. Held-out records took no part in training, nor in estimating the environment effects "
        "that the models saw."
    )
    predictions = of(outcome.tables["predictions"], trait=trait)
    left, right = st.columns(2)
    with left:
        st.subheader("Observed against predicted", anchor=False)
        rows = of(predictions, model=model)
        rows = rows[rows["parents_tested"] == PARENTS_TESTED.index(scope)] if scope in PARENTS_TESTED else rows
        plot(observed_against_predicted(rows, trait, within=GROUPED_BY.get(scope)), "observed_predicted")
    with right:
        st.subheader("Models, fold by fold", anchor=False)
        if len(folds := of(outcome.tables["fold_metrics"], trait=trait, scope=scope)):
            plot(models_by_fold(folds), "models_by_fold")
        else:
            st.caption("Single folds hold too few lines, or too few of a family, for a correlation.")
    if "confusion" in outcome.tables and len(counts := of(outcome.tables["confusion"], model=model, trait=trait)):
        st.subheader("Classes", anchor=False)
        plot(confusion_matrix(counts), "confusion_matrix")
    downloads(metrics, "metrics", trait)
    downloads(predictions, "predictions", trait)


def _metric_table(metrics: pd.DataFrame) -> pd.DataFrame:
    further = {SAME_FOLD: "r, held out together"} | CLASS_METRICS
    further = {name: title for name, title in further.items() if name in set(metrics["metric"])}
    table = pd.DataFrame({"Measure": METRICS | further})
    for model, rows in metrics.groupby("model", sort=False):
        table[title_of(model)] = pd.Series({row.metric: _with_error(row.value, row.se) for row in rows.itertuples()})
    return table.assign(Meaning=table["Measure"].map(explain))


def _with_error(value: float, se: float) -> str:
    if not se > 0:
        return f"{value:.3g}"
    places = next((places for places in range(10) if se * 10**places >= 5), 10)
    return f"{value:,.{places}f} ± {se:,.{places}f}"
