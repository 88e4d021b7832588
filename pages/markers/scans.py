"""The genome at a glance: tests of markers and blocks, and the blocks' importance."""

from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr, tr_as, tr_count
from gs_core.features.markers import COUNTED, OTHER, Thresholds
from gs_core.features.markers.figures import manhattan, minus_log, quantiles
from pages.common.display import decimals_for, plot, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.messages import code
from pages.markers.view import View, put_to_use, shrunk_column

number = st.column_config.NumberColumn
ROWS_SHOWN = 100


def significance_columns() -> dict[str, Any]:
    """Give the columns of a table of tests that hold their p and q values."""
    return {"p_value": number("p", format="%.1e"), "q_value": number("q", format="%.1e", help=explain("q"))}


def region_columns() -> dict[str, Any]:
    """Give the columns of a table that say where on the genome each row lies."""
    return {
        "chromosome": tr("Chromosome"),
        "start": number(tr_as("position", "From"), format="localized"),
        "end": number(tr_as("position", "To"), format="localized"),
    }


def association(view: View) -> None:
    """Show the tests of single markers, those of blocks, or the fit of all markers at once."""
    summary = view.findings.summary
    windows = view.findings.windows
    offered = [phrase("Markers")]
    if summary.blocks is not None:
        offered.append(phrase("Haplotype blocks"))
    if windows is not None:
        offered.append(phrase("All markers at once"))
    chosen = st.radio(tr("Test"), offered, format_func=tr, horizontal=True, label_visibility="collapsed")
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
        "marker": tr("Marker"),
        "chromosome": tr("Chromosome"),
        "position": number(tr("Position"), format="localized"),
        "counted_allele": tr("Allele"),
        "frequency": number(tr("Frequency"), format="%.2f"),
        "effect": number(tr("Effect"), format=number_format, help=explain("Marker effect")),
        "se": number(tr("Standard error"), format=number_format),
        **shrunk_column(markers, number_format),
        **significance_columns(),
    }
    show_table(best, columns, 280)
    downloads(markers, tr("marker tests"), view.trait)
    marker = st.selectbox(tr("Marker to use"), best["marker"], width=400)
    if view.findings.has_optimum:
        st.caption(tr("This trait has an optimum, so neither allele is better in every line."))
        alleles = {COUNTED: tr("The counted allele"), OTHER: tr("The other allele")}
        allele = st.radio(tr("Allele to use"), alleles, format_func=alleles.__getitem__, horizontal=True)
    else:
        allele = view.findings.better_allele(marker)
        if allele == COUNTED:
            st.caption(tr("At {marker}, the better allele is the counted one.", marker=code(marker)))
        else:
            st.caption(tr("At {marker}, the better allele is not the counted one.", marker=code(marker)))
    put_to_use(view, [marker], marker, allele)


def _block_tests(view: View, thresholds: Thresholds) -> None:
    blocks = view.findings.blocks
    _plot_tests(view, _points(blocks, "block", "start", blocks["p_value"]), thresholds)
    if not thresholds.tests:
        return
    columns = {"block": tr("Block"), **region_columns(), "n_markers": tr("Markers"), **significance_columns()}
    show_table(blocks.nsmallest(ROWS_SHOWN, "p_value"), columns, 280)
    downloads(blocks.drop(columns="first"), tr("block tests"), view.trait)


def _points(rows: pd.DataFrame, name: str, position: str, values: pd.Series) -> pd.DataFrame:
    """Make the points of a Manhattan plot from the values, and the columns called `name` and `position`."""
    return pd.DataFrame(
        {"name": rows[name], "chromosome": rows["chromosome"], "position": rows[position], "value": values}
    )


def _plot_tests(view: View, points: pd.DataFrame, thresholds: Thresholds) -> None:
    """Draw the Manhattan and QQ plots of points whose values are p values, and say how many pass."""
    if not thresholds.tests:
        st.info(tr("Nothing varies enough among the tested lines to be tested."), icon=":material/info:")
        return
    p_values = points["value"]
    levels = {tr("Bonferroni 5%"): thresholds.bonferroni, tr("FDR 5%"): thresholds.fdr}
    lines = {name: None if level is None else minus_log(level) for name, level in levels.items()}
    left, right = st.columns([3, 1])
    with left:
        plot(manhattan(points.assign(value=minus_log(p_values)), "−log10 p", lines), "manhattan")
    with right:
        plot(quantiles(p_values), "quantiles")
    passing = tr_count(
        "{n_passed:,} of {count:,} test on {n_lines:,} lines pass Bonferroni's line.",
        "{n_passed:,} of {count:,} tests on {n_lines:,} lines pass Bonferroni's line.",
        thresholds.tests,
        n_passed=int((p_values <= thresholds.bonferroni).sum()),
        n_lines=view.findings.summary.lines,
    )
    inflation = tr("The inflation factor is {factor:.2f}, where 1 is no inflation.", factor=thresholds.inflation)
    sentences = [passing, inflation]
    if thresholds.is_inflated and view.findings.result.summary.leave_out:
        sentences.append(tr("Many small genes raise it when their chromosome is left out of the kinship."))
    elif thresholds.is_inflated:
        sentences.append(tr("That points to structure that the kinship misses."))
    st.caption(" ".join(sentences))


def _all_at_once(view: View, windows: pd.DataFrame) -> None:
    markers = view.findings.markers.dropna(subset="inclusion")
    inclusion = _points(markers, "marker", "position", markers["inclusion"])
    plot(manhattan(inclusion, tr("Probability of an effect"), {}, height=280), "inclusion")
    starts = windows["start"].map(lambda start: local_number(start, ",.10g"))
    named = windows.assign(name=windows["chromosome"] + ": " + starts)
    percentages = _points(named, "name", "start", 100 * windows["variance_share"])
    plot(manhattan(percentages, tr("% of genetic variance"), {}, height=280), "windows")
    st.caption(tr("Linked markers share a probability among them, so a window of 20 is the surer guide."))
    columns = {
        **region_columns(),
        "variance_share": number(tr("Share of variance"), format="percent"),
        "probability": number(tr("Chance of over 1%"), format="%.2f"),
    }
    show_table(windows.nlargest(ROWS_SHOWN, "variance_share"), columns, 280)
    downloads(windows, tr("windows"), view.trait)


def importance(view: View) -> None:
    """Show each block's importance, and the blocks that pass the threshold for any trait."""
    blocks = view.findings.blocks
    threshold = view.findings.summary.importance_threshold
    if threshold is None:
        st.info(tr("Run this again with permutations, to see which blocks matter most."), icon=":material/info:")
        return
    points = _points(blocks, "block", "start", blocks["importance"])
    plot(manhattan(points, tr("Importance"), {tr("Chance, 5%"): threshold}), "importance")
    st.caption(
        tr(
            "The least useful half of the blocks is dropped, again and again. The best block scores 100 even if none "
            "matters: with the records shuffled within families, the best passes the line one time in twenty."
        )
    )
    traits = list(view.findings.result.summary.traits)
    heading = tr("Blocks above the line")
    if len(traits) > 1:
        heading = tr("Blocks above the line, and the traits that share them")
    st.subheader(heading, anchor=False)
    table = view.findings.important_blocks()
    if table.empty:
        st.caption(tr("None, for any trait."))
        return
    by_trait = {f"for {trait}": number(trait, format="%.0f") for trait in traits}
    show_table(
        table, {"block": tr("Block"), **region_columns(), "traits": tr("Traits above the line"), **by_trait}, 280
    )
    headings = {f"for {trait}": tr("for {trait}", trait=trait) for trait in traits}
    downloads(table.rename(columns=headings), tr("important blocks"))
