"""Which families and parents produced the clones or lines that went on."""

import pandas as pd
import streamlit as st

from gs_core.domain.language import read_by, reader
from gs_core.domain.messages import tr
from gs_core.features.clones import funnels
from gs_core.features.clones.figures import funnel_bars
from gs_core.store.clones import all_records
from gs_core.store.projects import Project
from pages.common.display import plot, show_table
from pages.common.downloads import downloads
from pages.common.facts import present_of
from pages.common.loading import RememberedFiles, once_for
from pages.common.messages import for_page


def funnel_view(project: Project) -> None:
    """Show how many came through each stage: overall, by parent and by family."""
    present = present_of(project)
    facts = present.facts
    question = ("funnels", facts.version, len(facts.statements), reader().language)
    # The steps are named as they are worked out, so each language keeps its own funnels.
    follow = read_by(reader())(lambda: funnels(all_records(present, RememberedFiles(project)), facts))
    found = once_for(project, question, follow)
    if not found:
        st.info(tr("There is nothing to follow yet. Promote plants on Families, or add trials of lines on Data."))
        return
    name = st.radio(tr("Follow"), list(found), format_func=tr, horizontal=True) if len(found) > 1 else next(iter(found))
    funnel = found[name]
    about = tr(
        "A rate is the share of the step before that went on. Those **waiting** have not yet had the chance to "
        "go further, and count in no rate."
    )
    st.caption(" ".join([about, *map(for_page, funnel.notes)]))
    left, right = st.columns([3, 2], vertical_alignment="center")
    with left:
        plot(funnel_bars(funnel.overall()), "funnel")
    with right:
        _show(funnel.overall())
    of_clones = name == "Clones"
    st.subheader(tr("By parent"), anchor=False)
    _by_group(
        funnel.by_parent(),
        tr("clones by parent") if of_clones else tr("lines by parent"),
        tr("No parent is known. Add a pedigree on Data, or columns for the mother and the father."),
    )
    st.subheader(tr("By family"), anchor=False)
    _by_group(
        funnel.by_family(),
        tr("clones by family") if of_clones else tr("lines by family"),
        tr("No family is known. Add a pedigree on Data, or columns for the mother and the father."),
    )


def _by_group(table: pd.DataFrame, what: str, if_empty: str) -> None:
    """Show a table of parents or families with its downloads, or else say what is missing."""
    if table.empty:
        st.caption(if_empty)
        return
    _show(table)
    downloads(table, what)


def _show(table: pd.DataFrame) -> None:
    rates = {name: st.column_config.NumberColumn(name, format="%.1f") for name in table.select_dtypes(float)}
    show_table(table, {name: name for name in table} | rates, lines=(tr("Parent"),))
