"""What the project's latest update did to a shortlist."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.common.table_words import column_heading, with_headings
from gs_core.features.shortlists import compare_shortlists
from gs_core.store.shortlists import Shortlist
from gs_core.store.updating import latest_update
from pages.common.display import numbers_table
from pages.common.staleness import WHAT_MOVED
from pages.shortlists.library import saved_result, worked_out


def show_shortlist_moves(shortlist: Shortlist, label: str = "") -> None:
    """Compare the working copy with the version that was saved of it before the update, once that has moved it."""
    update = latest_update(shortlist.project)
    before = shortlist.latest_version()
    if before is None or update.versions_before.get(shortlist.id) != before.id or before.spec == shortlist.spec:
        return
    if shortlist.id in update.waiting_shortlists:
        return
    now = worked_out(shortlist.project, shortlist.spec)
    changes = compare_shortlists(saved_result(before), now)
    counts = tr(
        "{entered:,} entered, {left:,} left, and {stayed:,} stayed",
        entered=changes.n_entered,
        left=changes.n_left,
        stayed=changes.n_stayed,
    )
    with st.expander(f"{label or tr(WHAT_MOVED)}: {counts}", icon=":material/swap_vert:", key=f"moved {shortlist.id}"):
        st.caption(
            tr("From version {number}, which holds the list as it was, to the working copy.", number=before.number)
        )
        if not changes.moves.empty:
            numbers_table(
                with_headings(changes.moves), lines=[column_heading("entry")] if now.summary.unit == "line" else []
            )
