"""The genome at a glance: tests of markers and blocks, and the blocks' importance."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted
from gs_core.features.markers import COUNTED, OTHER
from gs_core.features.markers.figures import manhattan, minus_log, quantiles
from pages.common.display import decimals_for, downloads, plot, show_table
from pages.common.glossary import explain
from pages.common.messages import code
from pages.markers.view import View, put_to_use, shrunk_column

number = st.column_config.NumberColumn
TOP, INFLATED = 100, 1.2
TESTS = {"p_value": number("p", format="%.1e"), "q_value": number("q", format="%.1e", help=explain("q"))}
PLACE = {
    "chromosome": "Chromosome",
    "start": number("From", format="localized"),
    "end": number("To", format="localized"),
}


def _points(rows: pd.DataFrame, name: str, position: str, values: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(
        {"name": rows[name], "chromosome": rows["chromosome"], "position": rows[position], "value": values}
    )


def association(view: View) -> None:
    offered = {"Markers": True, "Haplotype blocks": "blocks" in view.summary, "All markers at once": view.spec.bayes}
    what = st.radio(
        "Test", [name for name, has in offered.items() if has], horizontal=True, label_visibility="collapsed"
    )
    if what == "All markers at once":
        return _all_at_once(view)
    is_marker = what == "Markers"
    rows, found = (
        (view.table("markers"), view.summary["markers"])
        if is_marker
        else (view.blocks.sort_index(), view.summary["blocks"])
    )
    if not found["tests"]:
        st.info("Nothing varies enough among the tested lines to be tested.", icon=":material/info:")
        return None
    lines = {
        name: found[key] and minus_log(found[key]) for key, name in (("bonferroni", "Bonferroni 5%"), ("fdr", "FDR 5%"))
    }
    left, right = st.columns([3, 1])
    with left:
        points = _points(
            rows, *(("marker", "position") if is_marker else ("block", "start")), minus_log(rows["p_value"])
        )
        plot(manhattan(points, "−log10 p", lines), "manhattan")
    with right:
        plot(quantiles(rows["p_value"]), "quantiles")
    cause = ""
    if found["inflation"] > INFLATED and view.outcome.summary["leave_out"]:
        cause = " Many small genes raise it when their chromosome is left out of the kinship."
    elif found["inflation"] > INFLATED:
        cause = " That points to structure that the kinship misses."
    st.caption(
        f"{int((rows['p_value'] <= found['bonferroni']).sum()):,} of {counted(found['tests'], 'test')} on "
        f"{view.summary['lines']:,} lines pass Bonferroni's line. The inflation factor is {found['inflation']:.2f}, "
        f"where 1 is no inflation.{cause}"
    )
    best = rows.nsmallest(TOP, "p_value")
    if not is_marker:
        show_table(best, {"block": "Block", **PLACE, "n_markers": "Markers", **TESTS}, 280)
        return downloads(rows.drop(columns="first"), "block tests", view.trait)
    places = decimals_for(rows["effect"])
    effect = number("Effect", format=places, help=explain("Marker effect"))
    columns = {"marker": "Marker", "chromosome": "Chromosome", "position": number("Position", format="localized")}
    columns |= {"counted_allele": "Allele", "frequency": number("Frequency", format="%.2f"), "effect": effect}
    show_table(
        best, {**columns, "se": number("Standard error", format=places), **shrunk_column(rows, places), **TESTS}, 280
    )
    downloads(rows, "marker tests", view.trait)
    marker = best.set_index("marker").loc[st.selectbox("Marker to use", best["marker"], width=400)]
    kind = COUNTED if (marker["effect"] < 0) == view.summary["lower_is_better"] else OTHER
    st.caption(f"At {code(marker.name)}, the better allele is {'the' if kind == COUNTED else 'not the'} counted one.")
    return put_to_use(view, [marker.name], marker.name, kind)


def _all_at_once(view: View) -> None:
    markers, windows = view.table("markers").dropna(subset="inclusion"), view.table("windows")
    plot(
        manhattan(_points(markers, "marker", "position", markers["inclusion"]), "Probability of an effect", {}, 280),
        "inclusion",
    )
    named = windows.assign(name=windows["chromosome"] + ": " + windows["start"].map("{:,.10g}".format))
    plot(
        manhattan(_points(named, "name", "start", 100 * windows["variance_share"]), "% of genetic variance", {}, 280),
        "windows",
    )
    st.caption("Linked markers share a probability among them, so a window of 20 is the surer guide.")
    shares = {
        "variance_share": number("Share of variance", format="percent"),
        "probability": number("Chance of over 1%", format="%.2f"),
    }
    show_table(windows.nlargest(TOP, "variance_share"), {**PLACE, **shares}, 280)
    downloads(windows, "windows", view.trait)


def importance(view: View) -> None:
    if "importance" not in (blocks := view.blocks.sort_index()):
        st.info("Run this again with permutations, to see which blocks matter most.", icon=":material/info:")
        return
    threshold = view.summary["importance_threshold"]
    plot(
        manhattan(_points(blocks, "block", "start", blocks["importance"]), "Importance", {"Chance, 5%": threshold}),
        "importance",
    )
    st.caption(
        "The least useful half of the blocks is dropped, again and again. The best block scores 100 even if none "
        "matters: with the records shuffled within families, the best passes the line one time in twenty."
    )
    scores = view.outcome.tables["block_tests"].pivot(index="block", columns="trait", values="importance")
    limits = pd.Series({trait: own["importance_threshold"] for trait, own in view.outcome.summary["traits"].items()})
    passing = scores.gt(limits).sum(axis=1)
    table = (
        scores[limits.index]
        .add_prefix("for ")
        .assign(traits=passing)[passing > 0]
        .join(blocks.set_index("block")[list(PLACE)])
    )
    st.subheader("Blocks above the line" + ", and the traits that share them" * (len(limits) > 1), anchor=False)
    if table.empty:
        st.caption("None, for any trait.")
        return
    table = table.sort_values(["traits", f"for {view.trait}"], ascending=False).reset_index()
    by_trait = {f"for {trait}": number(trait, format="%.0f") for trait in limits.index}
    show_table(table, {"block": "Block", **PLACE, "traits": "Traits above the line", **by_trait}, 280)
    downloads(table, "important blocks")
