"""How well a run predicted the lines that it was not shown."""

import pandas as pd
import streamlit as st

from gs_core.features.common.wording import worded_table
from gs_core.features.prediction import (
    SCOPE_TITLES,
    FitResult,
    headline,
    metric_titles,
    predictions_in_scope,
    rows_where,
    scopes_in,
    title_of,
)
from gs_core.features.prediction.figures import models_by_fold, observed_against_predicted
from gs_core.features.prediction.model_figures import confusion_matrix
from pages.common.display import downloads, figure_card, plot
from pages.common.glossary import explain
from pages.common.messages import for_page
from pages.prediction.replay_view import replay_table

CARDS_IN_A_ROW = 3


def verdict_box(fit: FitResult) -> None:
    """Say in words how far a fit's ranking can be trusted, if it was validated."""
    verdict = fit.verdict
    if verdict:
        separator = "\n\n" if fit.is_replay or headline(fit).by_parents_tested else " "
        sentences = verdict.sentences
        st.info(separator.join(for_page(sentence) for sentence in sentences), icon=":material/lightbulb:")


def accuracy_summary(fit: FitResult) -> None:
    """Show a validated fit's main figures, and how it compares with the baselines."""
    verdict = fit.verdict
    if not fit.is_replay:
        _headline_cards(fit)
    among = "Over retested and new lines together, " if fit.is_replay else ""
    for row in worded_table(fit.rows(fit.run.leaderboard), "page").dropna(subset="low").itertuples():
        interval = f"95% interval {row.low:+.3f} to {row.high:+.3f}"
        st.caption(f"{among}{title_of(fit.model)} is {row.verdict}: r differs by {row.gain:+.3f} ({interval}).")
    if fit.note_on_other_traits:
        st.caption(for_page(fit.note_on_other_traits))
    if verdict and verdict.weather:
        validation = fit.run.summary.spec.validation
        if validation and validation.past_weather:
            weather = "the mean weather of earlier years"
        else:
            weather = "their own recorded weather, which is not known beforehand"
        st.caption(f"{verdict.weather.verdict.worded('page')} Held-out trials were predicted from {weather}.")


def _headline_cards(fit: FitResult) -> None:
    shown = headline(fit)
    glossary_term = "Predictive ability by parents tested" if shown.by_parents_tested else ""
    places = [column for _ in shown.figures[::CARDS_IN_A_ROW] for column in st.columns(CARDS_IN_A_ROW)]
    for column, figure in zip(places, shown.figures, strict=False):
        interval = f"95% interval {figure.low:.2f} to {figure.high:.2f}" if pd.notna(figure.low) else None
        figure_card(column, figure.title, f"{figure.r:.2f}", interval, glossary_term)
    if shown.caution:
        st.caption(for_page(shown.caution))


def accuracy_details(fit: FitResult, key: str) -> None:
    """Show every model's metrics for the trait, and plots of this fit's held-out predictions."""
    run = fit.run
    if fit.is_replay:
        replay_table(fit.trait_rows(run.replay))
        st.subheader("All lines, within each trial", anchor=False)
    metrics = fit.trait_rows(run.metrics)
    scope = _scope_choice(scopes_in(metrics), key)
    st.dataframe(_metric_table(rows_where(metrics, scope=scope)), hide_index=True, placeholder="", height="content")
    st.caption(
        "± one standard error. Held-out records took no part in training, nor in estimating the environment effects "
        "that the models saw."
    )
    left, right = st.columns(2)
    with left:
        st.subheader("Observed against predicted", anchor=False)
        plot(observed_against_predicted(predictions_in_scope(fit, scope), fit.trait, scope), "observed_predicted")
    with right:
        st.subheader("Models, fold by fold", anchor=False)
        folds = rows_where(run.fold_metrics, trait=fit.trait, scope=scope)
        if len(folds):
            plot(models_by_fold(folds), "models_by_fold")
        else:
            st.caption("Single folds hold too few lines, or too few of a family, for a correlation.")
    confusion = fit.rows(run.confusion)
    if len(confusion):
        st.subheader("Classes", anchor=False)
        plot(confusion_matrix(confusion), "confusion_matrix")
    downloads(metrics, "metrics", fit.trait)
    downloads(fit.trait_rows(run.predictions), "predictions", fit.trait)


def _scope_choice(scopes: list[str], key: str) -> str:
    if len(scopes) == 1:
        return scopes[0]
    return st.radio(
        "Compare lines",
        scopes,
        format_func=SCOPE_TITLES.__getitem__,
        horizontal=True,
        help=explain("Compare lines"),
        key=f"{key} scope",
    )


def _metric_table(metrics: pd.DataFrame) -> pd.DataFrame:
    """Lay one scope's metrics out as text, with a row for each metric and a column for each model."""
    table = pd.DataFrame({"Measure": metric_titles(metrics)})
    for model, rows in metrics.groupby("model", sort=False):
        table[title_of(model)] = pd.Series({row.metric: _with_error(row.value, row.se) for row in rows.itertuples()})
    return table.assign(Meaning=table["Measure"].map(explain))


def _with_error(value: float, se: float) -> str:
    """Write "value ± standard error", with enough decimals for the error to be five units of the last or more."""
    if pd.isna(se) or se <= 0:
        return f"{value:.3g}"
    decimals = next((decimals for decimals in range(10) if se * 10**decimals >= 5), 10)
    return f"{value:,.{decimals}f} ± {se:,.{decimals}f}"
