"""The Advancement page: an open meeting's marks, or a recorded meeting's minutes, entry list and outcomes."""

from functools import partial

import streamlit as st

from gs_core.domain.messages import Message, tr
from gs_core.features.advancement import lost_lines, records_of
from gs_core.store.meetings import evidence_of, open_meetings
from pages.advancement.marking import open_meeting
from pages.advancement.recorded import recorded_meeting
from pages.advancement.regrown import offer_to_take_back
from pages.advancement.stages import stage_names
from pages.common.facts import facts_of
from pages.common.loading import dataset_of, once_for
from pages.common.messages import code, show_notes
from pages.common.options import choice_in_address, distinct
from pages.common.routes import nothing_yet
from pages.common.session import require_project
from pages.shortlists.library import saved_result

st.title(tr("Advancement"), anchor=False)
project = require_project()
facts = facts_of(project)
records = records_of(facts)
unrecorded = open_meetings(project, facts)
if not records and not unrecorded:
    advice = tr(
        "A meeting marks each line of a shortlist to advance, repeat, drop or use as a parent. "
        "Press **Hold a meeting** under a list of lines."
    )
    nothing_yet(tr("No meeting yet"), advice, "shortlists", tr("Go to Shortlists"))

titles = {key: tr("{title} (open)", title=meeting.title) for key, meeting in reversed(unrecorded.items())}
for key, record in reversed(records.items()):
    title = record.meeting.title
    titles.setdefault(key, tr("{title} (withdrawn)", title=title) if record.meeting.is_withdrawn else title)
titles = distinct(titles)
if st.query_params.get("meeting", next(iter(titles))) not in titles:
    # Another meeting must not stand in for that of a link that has gone stale.
    st.error(tr("The meeting of this link is not in the project. It may have been discarded."), icon=":material/error:")
    st.button(tr("Show the project's meetings"), on_click=st.query_params.clear)
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    meeting_id = choice_in_address(tr("Meeting"), titles, "meeting", format_func=titles.__getitem__)
    stage_names(project)
st.query_params["meeting"] = meeting_id
shortlist, version = evidence_of(project, meeting_id)
st.caption(
    tr(
        "The evidence is version {number} of the shortlist {name}, which never changes.",
        number=version.number,
        name=code(shortlist.name),
    )
)
offer_to_take_back(project)
if meeting_id in records:
    question = ("lost lines", meeting_id, facts.version, len(facts.statements))
    lost = once_for(project, question, lambda: lost_lines(records[meeting_id], facts, partial(dataset_of, project)))
    if lost:
        show_notes([Message("meeting.lost_lines", count=len(lost), lines=lost)])

evidence = saved_result(version)
if meeting_id in unrecorded and (project.is_editable or meeting_id not in records):
    open_meeting(project, unrecorded[meeting_id], evidence, records.get(meeting_id))
else:
    source = tr("{name}, version {number}", name=shortlist.name, number=version.number)
    recorded_meeting(project, records[meeting_id], evidence, source)
