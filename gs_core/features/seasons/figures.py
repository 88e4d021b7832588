"""Figures for one trait over the seasons. Each takes a result as `SeasonsResult.of_trait` gives it."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.domain.phenotypes import CHECK
from gs_core.features.common.style import BLUE, DIVERGING, GREY, ORANGE, new_figure, plain, scatter_type
from gs_core.features.common.table_words import code_word
from gs_core.features.seasons.result import SeasonsResult

# From the worst to the best, in tints on which dark text can be read.
VERDICT_COLOURS = {
    "unusable": "#E8A07A",
    "poor": "#E8A07A",
    "doubtful": "#F3C977",
    "unjudged": "#DDDDDD",
    "fair": "#F7F1B5",
    "good": "#A5DCC8",
}
GRID_STATISTICS = {
    phrase("Verdict"): "verdict",
    phrase("Mean"): "mean",
    phrase("CV%"): "cv_percent",
    phrase("Heritability"): "heritability",
}
# A heat map with more columns than this has no room for numbers in its cells.
MOST_LABELLED = 14
# At the end of a hover text, this leaves out the name of the series.
ALONE = "<extra></extra>"
UNKNOWN = phrase("unknown")


def _as_grid(figure: go.Figure) -> go.Figure:
    figure.update_xaxes(type="category", showgrid=False, side="top")
    return figure.update_yaxes(type="category", autorange="reversed", showgrid=False)


def trial_grid(result: SeasonsResult, statistic: str = "verdict") -> go.Figure:
    """Draw the trials by year and location. A cell of several trials has their worst verdict, or their average."""
    trials = result.trials
    years = trials["year"].astype("string").fillna(tr(UNKNOWN))
    has_no_place = (trials["location"] == "") & (trials["year"].isna() | trials["year"].duplicated(keep=False))
    places = trials["location"].replace("", tr(UNKNOWN)).mask(has_no_place, trials["trial"]).map(plain)
    verdicts = list(VERDICT_COLOURS)
    numbers = trials["verdict"].map(verdicts.index) if statistic == "verdict" else trials[statistic]
    grid = numbers.groupby([places, years]).agg("min" if statistic == "verdict" else "mean").unstack()
    sizes = trials["lines"].map(lambda count: tr_count("{count:,} line", "{count:,} lines", count))
    described = trials["trial"].map(plain) + ": " + sizes + ", " + trials["verdict"].map(code_word)
    hover = described.groupby([places, years]).agg("<br>".join).unstack().fillna("")
    if statistic == "verdict":
        labels = grid.map(lambda number: "" if pd.isna(number) else code_word(verdicts[int(number)]))
        look = {"colorscale": list(VERDICT_COLOURS.values()), "zmin": 0, "zmax": len(verdicts) - 1, "showscale": False}
    else:
        labels = grid.map(
            lambda number: "" if pd.isna(number) else local_number(number, ".4g" if number >= 1000 else ".3g")
        )
        look = {"colorscale": "Blues", "colorbar": {"thickness": 10}}
    figure = new_figure("", "", height=90 + 28 * len(grid)).add_heatmap(
        x=grid.columns,
        y=grid.index,
        z=grid.to_numpy(float),
        text=labels.to_numpy(),
        texttemplate="%{text}" if grid.shape[1] <= MOST_LABELLED else None,
        customdata=hover.to_numpy(),
        hovertemplate="%{customdata}" + ALONE,
        hoverongaps=False,
        xgap=2,
        ygap=2,
        **look,
    )
    return _as_grid(figure)


def year_links(result: SeasonsResult) -> go.Figure:
    """Draw the number of lines that each two years have in common."""
    grown = result.means.dropna(subset="year")
    incidence = pd.crosstab(grown["line"], grown["year"]).clip(upper=1)
    shared = (incidence.T @ incidence).to_numpy(float, copy=True)
    np.fill_diagonal(shared, np.nan)
    years = incidence.columns.astype(str)
    figure = new_figure("", "", height=90 + 28 * len(years)).add_heatmap(
        x=years,
        y=years,
        z=shared,
        zmin=0,
        colorscale="Blues",
        showscale=len(years) > MOST_LABELLED,
        texttemplate="%{z}" if len(years) <= MOST_LABELLED else None,
        hovertemplate=tr("{first} and {second}: {number} lines", first="%{x}", second="%{y}", number="%{z}") + ALONE,
        hoverongaps=False,
        xgap=2,
        ygap=2,
    )
    return _as_grid(figure)


def correlation_map(result: SeasonsResult) -> go.Figure:
    """Draw the genetic correlations, with the locations in their groups."""
    locations = result.locations
    within_group = ["loading_2"] if locations.get("loading_2") is not None else []
    names = locations.sort_values(["group", *within_group, "location"])["location"]
    square = result.correlations.pivot(index="location_1", columns="location_2", values="correlation")
    square = square.reindex(index=names, columns=names)
    labels = names.map(plain)
    figure = new_figure("", "", height=max(360, 120 + 20 * len(names))).add_heatmap(
        x=labels,
        y=labels,
        z=square.fillna(square.T).to_numpy(float),
        zmin=-1,
        zmax=1,
        colorscale=DIVERGING,
        colorbar={"thickness": 10},
        texttemplate="%{z:.2f}" if len(names) <= MOST_LABELLED else None,
        hovertemplate=tr("{first} and {second}", first="%{x}", second="%{y}") + ": %{z:.2f}" + ALONE,
        hoverongaps=False,
    )
    return _as_grid(figure)


def performance_and_stability(sheet: pd.DataFrame) -> go.Figure:
    """Plot the overall performance of a `stability_sheet` against its instability, with the checks named."""
    sheet = sheet.dropna(subset=tr("Instability"))
    figure = new_figure(tr("Instability"), tr("Overall performance"), height=420)
    about = tr("performance {y}, instability {x}", y="%{y:.4g}", x="%{x:.3g}")
    is_check = sheet[tr("Type")] == code_word(CHECK)
    for name, rows, marker in (
        (tr("Lines"), sheet[~is_check], {"color": BLUE, "opacity": 0.6, "size": 7}),
        (tr("Checks"), sheet[is_check], {"color": ORANGE, "symbol": "diamond", "size": 11}),
    ):
        trace = scatter_type(len(rows))(
            x=rows[tr("Instability")],
            y=rows[tr("Overall performance")],
            text=rows[tr("Line")].map(plain),
            mode="markers+text" if name == tr("Checks") else "markers",
            textposition="top center",
            marker=marker,
            name=name,
            hovertemplate="%{text}<br>" + about + ALONE,
        )
        figure.add_trace(trace)
    return figure.update_xaxes(rangemode="tozero")


def cohort_means(result: SeasonsResult) -> go.Figure:
    """Plot each cohort's mean with two standard errors, and the two ends of the range of gain as lines."""
    ((trait, summary),) = result.summary.traits.items()
    gain = summary.gain
    assert gain is not None
    cohorts = result.cohorts
    figure = new_figure(tr("Year of release") if gain.by_release else tr("Year of first test"), trait)
    ends = np.array([cohorts["year"].min(), cohorts["year"].max()])
    for slope in (gain.low, gain.high):
        figure.add_scatter(
            x=ends,
            y=cohorts["mean"].mean() + slope * (ends - cohorts["year"].mean()),
            mode="lines",
            line={"color": GREY, "dash": "dash"},
            name=tr("Range of the gain"),
            showlegend=slope == gain.low,
            hoverinfo="skip",
        )
    figure.add_scatter(
        x=cohorts["year"],
        y=cohorts["mean"],
        error_y={"array": 2 * cohorts["se"], "thickness": 1},
        customdata=cohorts["lines"],
        mode="markers",
        marker={"color": BLUE, "size": 9},
        name=tr("Cohort, ± 2 SE"),
        hovertemplate="%{x}: %{y:.4g}, " + tr("{number} lines", number="%{customdata}") + ALONE,
    )
    return figure.update_xaxes(tickformat="d", dtick=1 if ends[1] - ends[0] <= MOST_LABELLED else None)


def head_to_head(trials: pd.DataFrame, line: str, other: str) -> go.Figure:
    """Plot one trait's rows of `Pairing.trials`: the line's mean in each trial against the other's."""
    figure = new_figure(other, line)
    both = trials[["value", "other_value"]]
    ends = [both.min(axis=None), both.max(axis=None)]
    figure.add_scatter(x=ends, y=ends, mode="lines", line={"color": GREY, "dash": "dash"}, name=tr("Equal"))
    for name, rows, marker in (
        (tr("Wins"), trials[trials["wins"]], {"color": BLUE, "size": 9}),
        (tr("Does not win"), trials[~trials["wins"]], {"color": ORANGE, "size": 9, "symbol": "diamond"}),
    ):
        figure.add_scatter(
            x=rows["other_value"],
            y=rows["value"],
            text=rows["trial"].map(plain),
            mode="markers",
            marker=marker,
            name=name,
            hovertemplate="%{text}<br>" + tr("{y} against {x}", y="%{y:.4g}", x="%{x:.4g}") + ALONE,
        )
    return figure
