"""The tabs of Results that compare the models, or that only some models have."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.common.table_words import code_word
from gs_core.features.prediction import SCOPE_TITLES, FitResult, PredictionResult, rows_where, title_of, with_unit
from gs_core.features.prediction import model_figures as figures
from gs_core.features.prediction.figures import largest_effects
from pages.common.display import decimals_for, plot, share_column, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.prediction.units import column_in_unit

MOST_CROSSES_SHOWN = 500
number = st.column_config.NumberColumn


def leaderboard(result: PredictionResult, trait: str) -> None:
    """Show a validated run's models side by side for one trait, and its learning curves if it has them."""
    board = rows_where(result.leaderboard, trait=trait)
    scope = tr(SCOPE_TITLES[board["scope"].iloc[0]]).lower()
    columns = {
        "model": tr("Model"),
        "r": number(f"r {scope}", format="%.3f", help=explain("Predictive ability (r)")),
        "kernels_alone": number(tr("Kernels alone"), format="%.3f", help=explain("Its kernels alone")),
        "net_alone": number(tr("Net alone"), format="%.3f", help=explain("Its net alone")),
        "gain": number(tr("Gain"), format="%+.3f", help=explain("Gain over the reference")),
        "low": number(tr("95% from"), format="%+.3f"),
        "high": number(tr("to"), format="%+.3f"),
        "verdict": tr("Verdict"),
        "seconds": number(tr("Seconds a fit"), format="%.1f"),
    }
    if "kernels_alone" in board:
        st.caption(
            tr("A net with kernels is measured against its kernels alone, so its gain is what the net itself adds.")
        )
    present = {name: column for name, column in columns.items() if name in board}
    show_table(board.assign(model=board["model"].map(title_of)), present)
    st.caption(
        tr(
            '"Not clearly better" is the usual verdict, and then the simpler model is the safer choice. The best of '
            "many models owes part of its lead to luck."
        )
    )
    if board["gain"].notna().any():
        plot(figures.gains_over_reference(board), "leaderboard")
    downloads(board, tr("leaderboard"), trait)
    if result.curves is None:
        st.caption(tr("To see what more lines or markers would add, turn on *Also try fewer lines* on the Train page."))
    else:
        _learning_curves(rows_where(result.curves, trait=trait), trait)


def _learning_curves(curves: pd.DataFrame, trait: str) -> None:
    st.subheader(tr("Would more data help?"), anchor=False)
    training_lines_first = reversed(list(curves.groupby("axis")))
    for column, (axis, points) in zip(st.columns(2), training_lines_first, strict=False):
        with column:
            plot(figures.accuracy_curve(points, axis), f"accuracy_by_{axis}")
    st.caption(
        tr("± one standard error. A curve that still rises at its right end promises more from more of the same.")
    )
    downloads(curves, tr("curves"), trait)


def trial_weights(fit: FitResult, unit: str) -> None:
    """Show how much each trial counted in the ranking, the least first."""
    trials = fit.rows(fit.run.trial_weights)
    st.caption(
        tr(
            "Each trial counts by how well it tells lines apart. The model finds that from the trial's replicates, "
            "and from how it agrees with the other trials and the markers. The trials that count least come first."
        )
    )
    decimals = decimals_for(trials["mean"])
    columns = {
        "environment": tr("Trial"),
        "lines": number(tr("Lines"), format="%d"),
        "mean": column_in_unit(tr("Mean"), unit, decimals, explain("Mean of a trial")),
        "scale": number(tr("Scale"), format="%.2f", help=explain("Scale of a trial")),
        "error_sd": column_in_unit(tr("Error SD"), unit, decimals, explain("Error SD of a trial")),
        "weight": number(tr("Weight"), format="%.2f", help=explain("Weight of a trial")),
    }
    show_table(trials.sort_values("weight", kind="stable"), columns)
    _downloads(fit, trials, tr("trial weights"))


def marker_effects(fit: FitResult, unit: str) -> None:
    """Show the largest marker effects and, for a Bayesian model, each marker's probability of an effect."""
    effects = fit.rows(fit.run.marker_effects)
    st.caption(tr("The largest effects. Each is shrunk and shared among linked markers, so none proves a gene."))
    plot(largest_effects(effects, unit), "marker_effects")
    if "inclusion" in effects and effects["inclusion"].notna().any():
        plot(figures.along_the_genome(effects, "inclusion", tr("Probability of an effect")), "inclusion")
    _downloads(fit, effects, tr("marker effects"))


def genome_map(fit: FitResult) -> None:
    """Show a network's attention or saliency along the genome, and whether it did better than relatedness alone."""
    weights = fit.rows(fit.run.marker_weights)
    kind = weights["kind"].iloc[0]
    if fit.verdict and fit.verdict.shortcut:
        st.info(fit.verdict.shortcut.verdict.worded("page"), icon=":material/lightbulb:")
    if kind == "attention":
        label = tr("Share of attention")
        meaning = tr("Attention is how much the other stretches heed a marker's, over lines and networks.")
    else:
        label = tr("Share of saliency")
        meaning = tr("Saliency is how far a marker moves the prediction, over lines and networks.")
    plot(figures.along_the_genome(weights, "weight", label), kind)
    st.caption(meaning + " " + tr("It shows what they use, not causes."))
    _downloads(fit, weights, code_word(kind))


def correlations(fit: FitResult) -> None:
    """Show the trait's genetic and residual correlations with the other traits of its model."""
    rows = fit.rows(fit.run.correlations)
    columns = {
        "other_trait": tr("With"),
        "genetic": number(tr("Genetic correlation"), format="%+.2f"),
        "residual": number(tr("Residual correlation"), format="%+.2f"),
    }
    show_table(rows, columns)
    st.caption(tr("A trait helps most if it is more heritable than this one, and its genetic correlation is strong."))
    _downloads(fit, rows, tr("correlations"))


def chains(fit: FitResult) -> None:
    """Show the convergence diagnostics and the traces of a Bayesian model's Markov chains."""
    diagnostics = fit.rows(fit.run.chains)
    trace = fit.rows(fit.run.trace)
    columns = {
        "figure": tr("Figure"),
        "mean": number(tr("Mean"), format="%.4g"),
        "sd": number(tr("SD"), format="%.3g"),
        "r_hat": number(tr("R-hat"), format="%.3f", help=explain("R-hat")),
        "effective_draws": number(tr("Effective draws"), format="%.0f", help=explain("Effective draws")),
    }
    show_table(diagnostics, columns, save_as=tr("diagnostics"))
    for column, (name, rows) in zip(st.columns(len(diagnostics)), trace.groupby("figure", sort=False), strict=True):
        with column:
            plot(figures.traces(rows, name, fit.summary.burn_in or 0), name)
    st.caption(
        tr("The grey part is discarded. The share of markers mixes slowly, and has little bearing on the ranking.")
    )
    _downloads(fit, trace, tr("traces"))


def models_tried(fit: FitResult, unit: str) -> None:
    """Show the models that an ensemble compared on inner folds, and the weight that each was given."""
    rows = fit.rows(fit.run.tried)
    columns = {
        "member": tr("Model"),
        "weight": share_column(tr("Weight"), explain("Weight in the blend")),
        "r": number(tr("r, pooled"), format="%.3f", help=explain("Pooled over all lines")),
        "rmse": column_in_unit(tr("RMSE"), unit, "%.4g"),
    }
    show_table(rows.assign(member=rows["member"].map(title_of)), columns, save_as=tr("what it tried"))
    st.caption(tr("Five folds within the training lines made this choice. The tab Accuracy is from other lines."))


def hybrids(fit: FitResult, unit: str) -> None:
    """Show a map of all crosses, the best untested ones, and the parents' general combining abilities."""
    crosses = fit.hybrid_table()
    titles = {"gebv": tr("Genetic value"), "sca": tr("SCA")}
    coloured_by = st.radio(tr("Colour by"), titles, format_func=titles.__getitem__, horizontal=True)
    label = with_unit(titles[coloured_by], unit)
    plot(figures.cross_map(crosses, coloured_by, label, lower_is_better=fit.lower_is_better), "crosses")
    decimals = decimals_for(crosses["gebv"])
    left, right = st.columns([2, 1])
    with left:
        st.subheader(tr("The best untested crosses"), anchor=False)
        columns = {
            "rank": tr("Rank"),
            "mother": tr("Mother"),
            "father": tr("Father"),
            "gebv": column_in_unit(tr("Genetic value"), unit, decimals),
            "gca_mother": column_in_unit(tr("GCA of mother"), unit, decimals),
            "gca_father": column_in_unit(tr("GCA of father"), unit, decimals),
            "sca": column_in_unit(tr("SCA"), unit, decimals),
        }
        show_table(crosses[~crosses["phenotyped"]].head(MOST_CROSSES_SHOWN), columns)
        _downloads(fit, crosses, tr("hybrids"))
    with right:
        st.subheader(tr("Parents"), anchor=False)
        parents = fit.rows(fit.run.gca).sort_values("gca", ascending=fit.lower_is_better)
        columns = {
            "parent": tr("Parent"),
            "side": tr("Side"),
            "gca": column_in_unit(tr("GCA"), unit, decimals),
            "hybrids_tested": tr("Tested"),
        }
        show_table(parents, columns, lines=["parent"])
        _downloads(fit, parents, tr("GCA"))


def _downloads(fit: FitResult, table: pd.DataFrame, name: str) -> None:
    """Offer a fit's table for download, without the columns that only other models fill."""
    downloads(table.dropna(axis=1, how="all"), name, fit.trait, fit.model)
