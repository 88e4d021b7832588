"""The tabs of Results that compare the models, or that only some models have."""

from typing import Any

import pandas as pd
import streamlit as st

from gs_core.features.common.outcome import Outcome
from gs_core.features.prediction import model_figures as figures
from gs_core.features.prediction import title_of
from gs_core.features.prediction.figures import largest_effects
from pages.common.display import decimals_for, downloads, plot, share_column, show_table
from pages.common.glossary import explain
from pages.prediction.accuracy_view import SCOPES, of

number = st.column_config.NumberColumn


def _offer(table: pd.DataFrame, what: str) -> None:
    downloads(table.dropna(axis=1, how="all"), what, *table[["trait", "model"]].iloc[0])


def leaderboard(outcome: Outcome, trait: str) -> None:
    board = of(outcome.tables["leaderboard"], trait=trait)
    columns = {
        "model": "Model",
        "r": number(
            f"r {SCOPES[board['scope'].iloc[0]].lower()}", format="%.3f", help=explain("Predictive ability (r)")
        ),
        "gain": number("Gain", format="%+.3f", help=explain("Gain over the reference")),
        "low": number("95% from", format="%+.3f"),
        "high": number("to", format="%+.3f"),
        "verdict": "Verdict",
        "seconds": number("Seconds a fit", format="%.1f"),
    }
    show_table(board.assign(model=board["model"].map(title_of)), columns)
    st.caption(
        '"Not clearly better" is the usual verdict, and then the simpler model is the safer choice. '
        "The best of many models owes part of its lead to luck."
    )
    if board["gain"].notna().any():
        plot(figures.gains_over_reference(board), "leaderboard")
    downloads(board, "leaderboard", trait)
    if "curves" not in outcome.tables:
        st.caption("To see what more lines or markers would add, turn on *Also try fewer lines* on the Train page.")
        return
    st.subheader("Would more data help?", anchor=False)
    curves = of(outcome.tables["curves"], trait=trait)
    for place, (axis, points) in zip(st.columns(2), list(curves.groupby("axis"))[::-1], strict=False):
        with place:
            plot(figures.accuracy_curve(points, axis), f"accuracy_by_{axis}")
    st.caption("± one standard error. A curve that still rises at its right end promises more from more of the same.")
    downloads(curves, "curves", trait)


def trial_weights(trials: pd.DataFrame) -> None:
    """How much each trial counted in the ranking, the least first."""
    st.caption(
        "Each trial counts by how well it tells lines apart. The model finds that from the trial's replicates, and "
        "from how it agrees with the other trials and the markers. The trials that count least come first."
    )
    places = decimals_for(trials["mean"])
    columns = {
        "environment": "Trial",
        "lines": number("Lines", format="%d"),
        "mean": number("Mean", format=places, help=explain("Mean of a trial")),
        "scale": number("Scale", format="%.2f", help=explain("Scale of a trial")),
        "error_sd": number("Error SD", format=places, help=explain("Error SD of a trial")),
        "weight": number("Weight", format="%.2f", help=explain("Weight of a trial")),
    }
    show_table(trials.sort_values("weight", kind="stable"), columns)
    _offer(trials, "trial weights")


def marker_effects(effects: pd.DataFrame) -> None:
    st.caption("The largest effects. Each is shrunk and shared among linked markers, so none proves a gene.")
    plot(largest_effects(effects), "marker_effects")
    if "inclusion" in effects and effects["inclusion"].notna().any():
        plot(figures.along_the_genome(effects, "inclusion", "Probability of an effect"), "inclusion")
    _offer(effects, "marker effects")


def genome_map(weights: pd.DataFrame, shortcut: dict[str, Any] | None) -> None:
    kind = weights["kind"].iloc[0]
    if shortcut:
        st.info(shortcut["verdict"], icon=":material/lightbulb:")
    plot(figures.along_the_genome(weights, "weight", f"Share of {kind}"), kind)
    meaning = (
        "how much the other stretches heed a marker's"
        if kind == "attention"
        else "how far a marker moves the prediction"
    )
    st.caption(f"{kind.capitalize()} is {meaning}, over lines and networks. It shows what they use, not causes.")
    _offer(weights, kind)


def correlations(rows: pd.DataFrame) -> None:
    shown = {name: number(f"{name.capitalize()} correlation", format="%+.2f") for name in ("genetic", "residual")}
    show_table(rows, {"other_trait": "With", **shown})
    st.caption("A trait helps most if it is more heritable than this one, and its genetic correlation is strong.")
    _offer(rows, "correlations")


def chains(diagnostics: pd.DataFrame, trace: pd.DataFrame, burn_in: int) -> None:
    columns = {
        "figure": "Figure",
        "mean": number("Mean", format="%.4g"),
        "sd": number("SD", format="%.3g"),
        "r_hat": number("R-hat", format="%.3f", help=explain("R-hat")),
        "effective_draws": number("Effective draws", format="%.0f", help=explain("Effective draws")),
    }
    show_table(diagnostics, columns, save_as="diagnostics")
    for place, (name, rows) in zip(st.columns(len(diagnostics)), trace.groupby("figure", sort=False), strict=True):
        with place:
            plot(figures.traces(rows, name, burn_in), name)
    st.caption("The grey part is discarded. The share of markers mixes slowly, and has little bearing on the ranking.")
    _offer(trace, "traces")


def tried(rows: pd.DataFrame) -> None:
    columns = {
        "member": "Model",
        "weight": share_column("Weight", explain("Weight in the blend")),
        "r": number("r, pooled", format="%.3f", help=explain("Pooled over all lines")),
    }
    show_table(
        rows.assign(member=rows["member"].map(title_of)),
        columns | {"rmse": number("RMSE", format="%.4g")},
        save_as="what it tried",
    )
    st.caption("Five folds within the training lines made this choice. The tab Accuracy is from other lines.")


def hybrids(tables: dict[str, pd.DataFrame], ranking: pd.DataFrame, *, lower_is_better: bool) -> None:
    rows = ranking[["rank", "line", "gebv", "reliability", "phenotyped"]].merge(tables["hybrids"])
    shown = {"gebv": "Genetic value", "sca": "SCA"}
    column = st.radio("Colour by", shown, format_func=shown.__getitem__, horizontal=True)
    plot(figures.cross_map(rows, column, shown[column], lower_is_better=lower_is_better), "crosses")
    places, (left, right) = decimals_for(rows["gebv"]), st.columns([2, 1])
    with left:
        st.subheader("The best untested crosses", anchor=False)
        parts = {"gebv": "Genetic value", "gca_mother": "GCA of mother", "gca_father": "GCA of father", "sca": "SCA"}
        columns = {name: number(title, format=places) for name, title in parts.items()}
        show_table(
            rows[~rows["phenotyped"]].head(500), {"rank": "Rank", "mother": "Mother", "father": "Father", **columns}
        )
        _offer(rows, "hybrids")
    with right:
        st.subheader("Parents", anchor=False)
        parents = tables["gca"].sort_values("gca", ascending=lower_is_better)
        show_table(
            parents,
            {"parent": "Parent", "side": "Side", "gca": number("GCA", format=places), "hybrids_tested": "Tested"},
        )
        _offer(parents, "GCA")
