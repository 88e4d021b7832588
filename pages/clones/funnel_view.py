"""Which families and parents produced the clones or lines that went on."""

import pandas as pd
import streamlit as st

from gs_core.features.clones import funnels
from gs_core.features.clones.figures import funnel_bars
from gs_core.store.clones import all_records
from gs_core.store.projects import Project
from pages.common.display import downloads, plot, show_table
from pages.common.facts import present_of
from pages.common.loading import RememberedFiles, once_for
from pages.common.messages import for_page


def funnel_view(project: Project) -> None:
    """Show how many came through each stage: overall, by parent and by family."""
    present = present_of(project)
    facts = present.facts
    question = ("funnels", facts.version, len(facts.statements))
    found = once_for(project, question, lambda: funnels(all_records(present, RememberedFiles(project)), facts))
    if not found:
        st.info("There is nothing to follow yet. Promote plants on Families, or add trials of lines on Data.")
        return
    name = st.radio("Follow", list(found), horizontal=True) if len(found) > 1 else next(iter(found))
    funnel = found[name]
    st.caption(
        "A rate is the share of the step before that went on. Those **waiting** have not yet had the chance to go "
        "further, and count in no rate. " + " ".join(map(for_page, funnel.notes))
    )
    left, right = st.columns([3, 2], vertical_alignment="center")
    with left:
        plot(funnel_bars(funnel.overall()), "funnel")
    with right:
        _show(funnel.overall())
    tables = {"parent": funnel.by_parent(), "family": funnel.by_family()}
    for group, table in tables.items():
        st.subheader(f"By {group}", anchor=False)
        if table.empty:
            st.caption(f"No {group} is known. Add a pedigree on Data, or columns for the mother and the father.")
        else:
            _show(table)
            downloads(table, f"{name.lower()} by {group}")


def _show(table: pd.DataFrame) -> None:
    rates = {name: st.column_config.NumberColumn(name, format="%.1f") for name in table.select_dtypes(float)}
    show_table(table, {name: name for name in table} | rates, lines=("Parent",))
