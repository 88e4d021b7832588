"""How well a run predicted the lines that it was not shown."""

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.common.wording import worded_table
from gs_core.features.prediction import (
    IN_TRAITS_UNIT,
    SCOPE_TITLES,
    FitResult,
    fold_title,
    headline,
    metric_titles,
    predictions_in_scope,
    rows_where,
    scopes_in,
    title_of,
    verdict_in_unit,
    with_unit,
)
from gs_core.features.prediction.figures import models_by_fold, observed_against_predicted
from gs_core.features.prediction.model_figures import confusion_matrix
from pages.common.display import figure_card, plot
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.messages import for_page
from pages.prediction.ranking_table import with_class_words
from pages.prediction.replay_view import replay_table

CARDS_IN_A_ROW = 3


def verdict_box(fit: FitResult, unit: str) -> None:
    """Say in words how far a fit's ranking can be trusted, if it was validated."""
    verdict = fit.verdict
    if verdict:
        separator = "\n\n" if fit.is_replay or headline(fit).by_parents_tested else " "
        sentences = [verdict_in_unit(sentence, unit) for sentence in verdict.sentences]
        st.info(separator.join(for_page(sentence) for sentence in sentences), icon=":material/lightbulb:")


def accuracy_summary(fit: FitResult) -> None:
    """Show a validated fit's main figures, and how it compares with the baselines."""
    verdict = fit.verdict
    if not fit.is_replay:
        _headline_cards(fit)
    standing = phrase("{model} is {verdict}: r differs by {gain:+.3f} ({interval}).")
    if fit.is_replay:
        standing = phrase(
            "Over retested and new lines together, {model} is {verdict}: r differs by {gain:+.3f} ({interval})."
        )
    for row in worded_table(fit.rows(fit.run.leaderboard), "page").dropna(subset="low").itertuples():
        interval = tr("95% interval {low:+.3f} to {high:+.3f}", low=row.low, high=row.high)
        st.caption(tr(standing, model=title_of(fit.model), verdict=row.verdict, gain=row.gain, interval=interval))
    if fit.note_on_other_traits:
        st.caption(for_page(fit.note_on_other_traits))
    if verdict and verdict.weather:
        validation = fit.run.summary.spec.validation
        if validation and validation.past_weather:
            weather = tr("Held-out trials were predicted from the mean weather of earlier years.")
        else:
            weather = tr(
                "Held-out trials were predicted from their own recorded weather, which is not known beforehand."
            )
        st.caption(f"{verdict.weather.verdict.worded('page')} {weather}")


def _headline_cards(fit: FitResult) -> None:
    shown = headline(fit)
    glossary_term = phrase("Predictive ability by parents tested") if shown.by_parents_tested else ""
    places = [column for _ in shown.figures[::CARDS_IN_A_ROW] for column in st.columns(CARDS_IN_A_ROW)]
    for column, figure in zip(places, shown.figures, strict=False):
        interval = None
        if pd.notna(figure.low):
            interval = tr("95% interval {low:.2f} to {high:.2f}", low=figure.low, high=figure.high)
        figure_card(column, tr(figure.title), local_number(figure.r, ".2f"), interval, glossary_term or figure.title)
    if shown.caution:
        st.caption(for_page(shown.caution))


def accuracy_details(fit: FitResult, unit: str, key: str) -> None:
    """Show every model's metrics for the trait, and plots of this fit's held-out predictions."""
    run = fit.run
    if fit.is_replay:
        replay_table(fit.trait_rows(run.replay), unit)
        st.subheader(tr("All lines, within each trial"), anchor=False)
    metrics = fit.trait_rows(run.metrics)
    scope = _scope_choice(scopes_in(metrics), key)
    table = _metric_table(rows_where(metrics, scope=scope), unit)
    st.dataframe(table, hide_index=True, placeholder="", height="content")
    st.caption(
        tr(
            "± one standard error. Held-out records took no part in training, nor in estimating the environment "
            "effects "
            "that the models saw."
        )
    )
    left, right = st.columns(2)
    with left:
        st.subheader(tr("Observed against predicted"), anchor=False)
        plot(observed_against_predicted(predictions_in_scope(fit, scope), fit.trait, scope, unit), "observed_predicted")
    with right:
        st.subheader(tr("Models, fold by fold"), anchor=False)
        folds = rows_where(run.fold_metrics, trait=fit.trait, scope=scope)
        if len(folds):
            plot(models_by_fold(folds), "models_by_fold")
        else:
            st.caption(tr("Single folds hold too few lines, or too few of a family, for a correlation."))
    confusion = fit.rows(run.confusion)
    if len(confusion):
        st.subheader(tr("Classes"), anchor=False)
        plot(confusion_matrix(confusion), "confusion_matrix")
    downloads(metrics, tr("metrics"), fit.trait)
    predictions = with_class_words(fit.trait_rows(run.predictions), fit)
    downloads(predictions.assign(fold=predictions["fold"].map(fold_title)), tr("predictions"), fit.trait)


def _scope_choice(scopes: list[str], key: str) -> str:
    if len(scopes) == 1:
        return scopes[0]
    return st.radio(
        tr("Compare lines"),
        scopes,
        format_func=lambda scope: tr(SCOPE_TITLES[scope]),
        horizontal=True,
        help=explain("Compare lines"),
        key=f"{key} scope",
    )


def _metric_table(metrics: pd.DataFrame, unit: str) -> pd.DataFrame:
    """Lay one scope's metrics out as text, with a row for each metric and a column for each model."""
    terms = metric_titles(metrics)
    measures = {name: with_unit(tr(term), unit if name in IN_TRAITS_UNIT else "") for name, term in terms.items()}
    table = pd.DataFrame({tr("Measure"): measures})
    for model, rows in metrics.groupby("model", sort=False):
        table[title_of(model)] = pd.Series({row.metric: _with_error(row.value, row.se) for row in rows.itertuples()})
    table[tr("Meaning")] = [explain(term) for term in terms.values()]
    return table


def _with_error(value: float, se: float) -> str:
    """Write "value ± standard error", with enough decimals for the error to be five units of the last or more."""
    if pd.isna(se) or se <= 0:
        return local_number(value, ".3g")
    decimals = next((decimals for decimals in range(10) if se * 10**decimals >= 5), 10)
    return " ± ".join(local_number(figure, f",.{decimals}f") for figure in (value, se))
