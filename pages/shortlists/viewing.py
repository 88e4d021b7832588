"""A shortlist on the page: its totals, its entries, the plot to pick from, and its accuracy."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.shortlists import (
    ShortlistResult,
    checks_in_words,
    correlation_table,
    entries_named,
    entry_table,
    forced_entries,
    gain_table,
)
from gs_core.features.shortlists.figures import INDEX, groups_of, trait_against_trait
from pages.common.display import numbers_table, plot
from pages.common.downloads import downloads
from pages.common.messages import code, for_page, show_notes
from pages.common.options import narrowed
from pages.common.routes import go_to
from pages.shortlists.editor import Editor
from pages.shortlists.overrides import key_until_decision, override_form

SELECTED = phrase("On the list")
EVERYONE = phrase("Everyone")
FORCED = phrase("Forced in or out")
MAX_NAMES_SHOWN = 8


def totals(result: ShortlistResult) -> None:
    """Show the list's size and diversity, and the change that it is expected to make in each trait."""
    summary = result.summary
    size = tr("**{entries}** are on the list.", entries=for_page(summary.size_in_words))
    st.markdown(f"{size} {for_page(summary.diversity_in_words)}")
    about = [for_page(sentence) for sentence in (summary.scope, checks_in_words(result)) if sentence]
    if about:
        st.caption(" ".join(about))
    numbers_table(gain_table(result), 300, save_as=tr("expected changes"))


def offer_to_name_checks(result: ShortlistResult) -> None:
    """Lead to the Data page if a list of lines has no checks to state its gains against."""
    if result.summary.unit != "line" or result.has_chosen_checks:
        return
    if st.button(tr("No checks are named. Name them on Data"), icon=":material/push_pin:", type="tertiary"):
        go_to("data", tab="Lines and checks")


def the_list(result: ShortlistResult, editor: Editor | None, name: str) -> None:
    """Show the entries that the visitor asks for and, with an editor, offer to force some in or out."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        shown = st.selectbox(tr("Show"), (SELECTED, EVERYONE, FORCED), format_func=tr, key="shortlist shown", width=180)
        text = st.text_input(
            tr("Search"), placeholder=tr("Part of a name, on the list or not"), key="shortlist search"
        ).strip()
    if text:
        rows = entries_named(result, text)
    elif shown == FORCED:
        rows = forced_entries(result)
    else:
        rows = entry_table(result, selected_only=shown == SELECTED)
    numbers_table(rows)
    if result.summary.kinds:
        st.caption(for_page(result.summary.kinds))
    downloads(rows, tr("table"), name)
    if editor:
        with st.expander(tr("Force in or out"), icon=":material/edit:"):
            key = key_until_decision(editor, "who")
            names = narrowed(pd.Index(result.entries["entry"]), f"{key} search", st.session_state.get(key, ()))
            chosen = st.multiselect(tr("Who"), names, placeholder=tr("Nobody yet"), key=key)
            override_form(editor, chosen)


def lasso_plot(result: ShortlistResult, editor: Editor | None, key: str) -> None:
    """Plot one trait against another and, with an editor, offer to force the points that are picked in or out."""
    axes = {trait: result.summary.heading_of(trait) for trait in result.summary.traits} | {INDEX: tr("The index")}
    left, right = st.columns(2)
    x = left.selectbox(
        tr_as("axis", "Across"), axes, index=0, format_func=axes.__getitem__, key=f"{key} Across {len(axes)}"
    )
    y = right.selectbox(tr_as("axis", "Up"), axes, index=1, format_func=axes.__getitem__, key=f"{key} Up {len(axes)}")
    figure = trait_against_trait(result, x, y)
    if editor is None:
        plot(figure, "traits")
        return
    # Points are known by their position, so a selection must not outlive the figure that it was made on.
    name = f"traits {content_key(x, y, result.fingerprint)[:8]}"
    event = plot(figure.update_layout(dragmode="lasso"), name, on_select="rerun")
    traces = list(groups_of(result).values())
    points = event["selection"]["points"]
    picked = [traces[point["curve_number"]]["entry"].iloc[point["point_index"]] for point in points]
    if not picked:
        st.caption(tr("Draw around points to force them in or out. Dashed lines are limits, and dotted ones optima."))
        return
    names = ", ".join(code(entry) for entry in picked[:MAX_NAMES_SHOWN])
    if len(picked) > MAX_NAMES_SHOWN:
        names = tr("{names} and more", names=names)
    st.markdown(tr_count("{count:,} point: {names}", "{count:,} points: {names}", len(picked), names=names))
    override_form(editor, picked, tr("picked on the plot of {y} against {x}", y=axes[y], x=axes[x]))


def accuracy_and_methods(result: ShortlistResult) -> None:
    """Show each trait's accuracy, the runs' notes, the genetic correlations and the methods paragraph."""
    for trait, words in result.summary.accuracy.items():
        st.markdown(f"{code(result.summary.spec.title_of(trait))} {for_page(words)}")
    show_notes(result.summary.cautions)
    correlations = correlation_table(result)
    if correlations is not None:
        st.subheader(tr("Genetic correlations"), anchor=False)
        numbers_table(correlations, save_as=tr("correlations"))
    st.subheader(tr("Methods"), anchor=False)
    st.text(result.summary.methods.worded("page"))
