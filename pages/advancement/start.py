"""What the Shortlists page shows of meetings: the button that starts one, and what one has done to the list."""

from functools import partial

import streamlit as st

from gs_core.domain.messages import Message, tr
from gs_core.features.advancement import can_hold_meeting, standing_records
from gs_core.features.data import DROPPED_STATUS
from gs_core.features.shortlists import ShortlistResult
from gs_core.store.meetings import meeting_version, open_meetings, start_meeting
from gs_core.store.shortlists import FOR_A_MEETING, Shortlist, Version
from pages.advancement.regrown import offer_to_take_back
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.messages import for_page
from pages.common.routes import go_to
from pages.shortlists.library import is_twin, worked_out

ICON = ":material/gavel:"


def offer_meeting(shortlist: Shortlist, version: Version | None, shown: ShortlistResult) -> None:
    """Show a button that opens the meeting on the list that is shown, or starts one on a saved version of it."""
    project = shortlist.project
    if not can_hold_meeting(shown):
        st.caption(for_page(Message("meeting.only_lines")))
        return
    facts = facts_of(project)
    held_on = version or meeting_version(shortlist, facts)
    meeting_ids = {*open_meetings(project, facts), *(record.meeting.id for record in standing_records(facts))}
    label = tr("Hold a meeting")
    if held_on and held_on.id in meeting_ids:
        if st.button(tr("Open the meeting"), icon=ICON):
            go_to("advancement", meeting=held_on.id)
        if held_on.spec == shown.summary.spec:
            return
        label = tr("Hold another meeting")
    if st.button(label, icon=ICON, help=explain("Hold a meeting"), disabled=not project.is_editable):
        version = version or _saved(shortlist, shown)
        start_meeting(project, shortlist.name, version)
        go_to("advancement", meeting=version.id)


def _saved(shortlist: Shortlist, shown: ShortlistResult) -> Version:
    """Give the latest version, after saving the working copy if it differs from that."""
    latest = shortlist.latest_version()
    if latest is None or not is_twin(latest, shown):
        shortlist.save_as_seen(shown, str(FOR_A_MEETING), partial(worked_out, shortlist.project))
    return shortlist.versions()[-1]


def mark_meeting(shortlist: Shortlist, working_copy: ShortlistResult) -> None:
    """Say so if a meeting's drops have narrowed the candidates of the working copy."""
    if not can_hold_meeting(working_copy):
        return
    offer_to_take_back(shortlist.project)
    version = meeting_version(shortlist, facts_of(shortlist.project))
    entries = working_copy.entries
    if version is None or "status" not in entries or is_twin(version, working_copy):
        return
    recorded = {record.meeting.id for record in standing_records(facts_of(shortlist.project))}
    if version.id in recorded and ((entries["status"] == DROPPED_STATUS) & ~working_copy.is_candidate).any():
        st.info(for_page(Message("meeting.list_narrowed", version=version.number)), icon=ICON)


def version_to_test(shortlist: Shortlist) -> Version | None:
    """Give the version on which a meeting was held, since any later one of the same runs lacks the dropped lines."""
    return meeting_version(shortlist, facts_of(shortlist.project))
