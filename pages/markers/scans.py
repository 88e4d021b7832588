"""The genome at a glance: tests of markers and blocks, and the blocks' importance."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted
from gs_core.features.markers import COUNTED, OTHER, Thresholds
from gs_core.features.markers.figures import manhattan, minus_log, quantiles
from pages.common.display import decimals_for, downloads, plot, show_table
from pages.common.glossary import explain
from pages.common.messages import code
from pages.markers.view import View, put_to_use, shrunk_column

number = st.column_config.NumberColumn
ROWS_SHOWN = 100
TEST_COLUMNS = {"p_value": number("p", format="%.1e"), "q_value": number("q", format="%.1e", help=explain("q"))}
REGION_COLUMNS = {
    "chromosome": "Chromosome",
    "start": number("From", format="localized"),
    "end": number("To", format="localized"),
}


def association(view: View) -> None:
    """Show the tests of single markers, those of blocks, or the fit of all markers at once."""
    summary = view.findings.summary
    windows = view.findings.windows
    offered = ["Markers"]
    if summary.blocks is not None:
        offered.append("Haplotype blocks")
    if windows is not None:
        offered.append("All markers at once")
    chosen = st.radio("Test", offered, horizontal=True, label_visibility="collapsed")
    if chosen == "All markers at once" and windows is not None:
        _all_at_once(view, windows)
    elif chosen == "Haplotype blocks" and summary.blocks is not None:
        _block_tests(view, summary.blocks)
    else:
        _marker_tests(view, summary.markers)


def _marker_tests(view: View, thresholds: Thresholds) -> None:
    markers = view.findings.markers
    _plot_tests(view, _points(markers, "marker", "position", markers["p_value"]), thresholds)
    if not thresholds.tests:
        return
    best = markers.nsmallest(ROWS_SHOWN, "p_value")
    number_format = decimals_for(markers["effect"])
    columns = {
        "marker": "Marker",
        "chromosome": "Chromosome",
        "position": number("Position", format="localized"),
        "counted_allele": "Allele",
        "frequency": number("Frequency", format="%.2f"),
        "effect": number("Effect", format=number_format, help=explain("Marker effect")),
        "se": number("Standard error", format=number_format),
        **shrunk_column(markers, number_format),
        **TEST_COLUMNS,
    }
    show_table(best, columns, 280)
    downloads(markers, "marker tests", view.trait)
    marker = st.selectbox("Marker to use", best["marker"], width=400)
    if view.findings.has_optimum:
        st.caption("This trait has an optimum, so neither allele is better in every line.")
        alleles = {COUNTED: "The counted allele", OTHER: "The other allele"}
        allele = st.radio("Allele to use", alleles, format_func=alleles.__getitem__, horizontal=True)
    else:
        allele = view.findings.better_allele(marker)
        st.caption(f"At {code(marker)}, the better allele is {'the' if allele == COUNTED else 'not the'} counted one.")
    put_to_use(view, [marker], marker, allele)


def _block_tests(view: View, thresholds: Thresholds) -> None:
    blocks = view.findings.blocks
    _plot_tests(view, _points(blocks, "block", "start", blocks["p_value"]), thresholds)
    if not thresholds.tests:
        return
    columns = {"block": "Block", **REGION_COLUMNS, "n_markers": "Markers", **TEST_COLUMNS}
    show_table(blocks.nsmallest(ROWS_SHOWN, "p_value"), columns, 280)
    downloads(blocks.drop(columns="first"), "block tests", view.trait)


def _points(rows: pd.DataFrame, name: str, position: str, values: pd.Series) -> pd.DataFrame:
    """Make the points of a Manhattan plot from the values, and the columns called `name` and `position`."""
    return pd.DataFrame(
        {"name": rows[name], "chromosome": rows["chromosome"], "position": rows[position], "value": values}
    )


def _plot_tests(view: View, points: pd.DataFrame, thresholds: Thresholds) -> None:
    """Draw the Manhattan and QQ plots of points whose values are p values, and say how many pass."""
    if not thresholds.tests:
        st.info("Nothing varies enough among the tested lines to be tested.", icon=":material/info:")
        return
    p_values = points["value"]
    levels = {"Bonferroni 5%": thresholds.bonferroni, "FDR 5%": thresholds.fdr}
    lines = {name: None if level is None else minus_log(level) for name, level in levels.items()}
    left, right = st.columns([3, 1])
    with left:
        plot(manhattan(points.assign(value=minus_log(p_values)), "−log10 p", lines), "manhattan")
    with right:
        plot(quantiles(p_values), "quantiles")
    cause = ""
    if thresholds.is_inflated and view.findings.result.summary.leave_out:
        cause = " Many small genes raise it when their chromosome is left out of the kinship."
    elif thresholds.is_inflated:
        cause = " That points to structure that the kinship misses."
    st.caption(
        f"{int((p_values <= thresholds.bonferroni).sum()):,} of {counted(thresholds.tests, 'test')} on "
        f"{view.findings.summary.lines:,} lines pass Bonferroni's line. The inflation factor is "
        f"{thresholds.inflation:.2f}, where 1 is no inflation.{cause}"
    )


def _all_at_once(view: View, windows: pd.DataFrame) -> None:
    markers = view.findings.markers.dropna(subset="inclusion")
    inclusion = _points(markers, "marker", "position", markers["inclusion"])
    plot(manhattan(inclusion, "Probability of an effect", {}, height=280), "inclusion")
    named = windows.assign(name=windows["chromosome"] + ": " + windows["start"].map("{:,.10g}".format))
    percentages = _points(named, "name", "start", 100 * windows["variance_share"])
    plot(manhattan(percentages, "% of genetic variance", {}, height=280), "windows")
    st.caption("Linked markers share a probability among them, so a window of 20 is the surer guide.")
    columns = {
        **REGION_COLUMNS,
        "variance_share": number("Share of variance", format="percent"),
        "probability": number("Chance of over 1%", format="%.2f"),
    }
    show_table(windows.nlargest(ROWS_SHOWN, "variance_share"), columns, 280)
    downloads(windows, "windows", view.trait)


def importance(view: View) -> None:
    """Show each block's importance, and the blocks that pass the threshold for any trait."""
    blocks = view.findings.blocks
    threshold = view.findings.summary.importance_threshold
    if threshold is None:
        st.info("Run this again with permutations, to see which blocks matter most.", icon=":material/info:")
        return
    points = _points(blocks, "block", "start", blocks["importance"])
    plot(manhattan(points, "Importance", {"Chance, 5%": threshold}), "importance")
    st.caption(
        "The least useful half of the blocks is dropped, again and again. The best block scores 100 even if none "
        "matters: with the records shuffled within families, the best passes the line one time in twenty."
    )
    traits = list(view.findings.result.summary.traits)
    heading = "Blocks above the line"
    if len(traits) > 1:
        heading += ", and the traits that share them"
    st.subheader(heading, anchor=False)
    table = view.findings.important_blocks()
    if table.empty:
        st.caption("None, for any trait.")
        return
    by_trait = {f"for {trait}": number(trait, format="%.0f") for trait in traits}
    show_table(table, {"block": "Block", **REGION_COLUMNS, "traits": "Traits above the line", **by_trait}, 280)
    downloads(table, "important blocks")
