"""What the project's latest update did to a shortlist."""

import streamlit as st

from gs_core.features.shortlists import compare_shortlists
from gs_core.store.shortlists import Shortlist
from gs_core.store.updating import latest_update
from pages.common.display import numbers_table, with_headings
from pages.common.staleness import WHAT_MOVED
from pages.shortlists.library import saved_result, worked_out


def show_shortlist_moves(shortlist: Shortlist, label: str = WHAT_MOVED) -> None:
    """Compare the working copy with the version that was saved of it before the update, once that has moved it."""
    update = latest_update(shortlist.project)
    before = shortlist.latest_version()
    if before is None or update.versions_before.get(shortlist.id) != before.id or before.spec == shortlist.spec:
        return
    if shortlist.id in update.waiting_shortlists:
        return
    now = worked_out(shortlist.project, shortlist.spec)
    changes = compare_shortlists(saved_result(before), now)
    counts = f"{changes.n_entered:,} entered, {changes.n_left:,} left, and {changes.n_stayed:,} stayed"
    with st.expander(f"{label}: {counts}", icon=":material/swap_vert:", key=f"moved {shortlist.id}"):
        st.caption(f"From version {before.number}, which holds the list as it was, to the working copy.")
        if not changes.moves.empty:
            numbers_table(with_headings(changes.moves), lines=["Entry"] if now.summary.unit == "line" else [])
