"""A project's advancement meetings: those that are open, as one shared draft, and their recording as facts.

Every change is made under a lock to the meeting as it then stands, so that no editor undoes another's marks.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from filelock import FileLock

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.advancement import (
    Record,
    propose_meeting,
    records_of,
    stages_of,
    standing_records,
    under_stages,
    with_status_changes,
)
from gs_core.features.data import Facts, Meeting, load_dataset
from gs_core.features.shortlists import ShortlistSpec
from gs_core.store.access import EDITOR, VIEWER
from gs_core.store.history import DataHistory
from gs_core.store.projects import Project
from gs_core.store.shortlists import Shortlist, Version

DRAFT = "meetings"


@dataclass(frozen=True)
class OpenMeetings:
    """The meetings whose marks are not yet recorded, by ID. One that was recorded before is being amended."""

    by_id: dict[str, Meeting] = field(default_factory=dict)


def open_meetings(project: Project, facts: Facts) -> dict[str, Meeting]:
    """Give the meetings that are open, by ID, in the project's present stages."""
    return {key: under_stages(meeting, stages_of(facts)) for key, meeting in _stored(project).items()}


def _stored(project: Project) -> dict[str, Meeting]:
    return (project.draft(DRAFT, OpenMeetings) or OpenMeetings()).by_id


def _store(project: Project, meeting: Meeting) -> None:
    project.save_draft(DRAFT, OpenMeetings(_stored(project) | {meeting.id: meeting}))


def _remove(project: Project, meeting_id: str) -> None:
    others = {key: meeting for key, meeting in _stored(project).items() if key != meeting_id}
    project.save_draft(DRAFT, OpenMeetings(others))


def _lock(project: Project) -> FileLock:
    """Give the lock under which meetings are changed. Raises InputError for a viewer."""
    project.access.require(EDITOR)
    return FileLock(project.workspace.database.root / "meetings.lock")


def evidence_of(project: Project, meeting_id: str) -> tuple[Shortlist, Version]:
    """Find the shortlist and the version on which a meeting was held, even if that list was deleted since."""
    project.access.require(VIEWER)
    query = "SELECT id, name, spec FROM shortlists WHERE id = (SELECT shortlist FROM versions WHERE id = ?)"
    (row,) = project.workspace.database.rows(query, meeting_id)
    shortlist = Shortlist(project, row["id"], row["name"], from_json(ShortlistSpec, row["spec"]))
    return shortlist, next(version for version in shortlist.versions() if version.id == meeting_id)


def start_meeting(project: Project, name: str, version: Version) -> None:
    """Open a meeting on a version of the shortlist with this name, unless one is open or stands on it already."""
    with _lock(project):
        present = DataHistory(project).present()
        facts = present.facts
        if version.id in _stored(project) or version.id in {record.meeting.id for record in standing_records(facts)}:
            return
        now = load_dataset(present.data.records_only, project.files).phenotypes
        _store(project, propose_meeting(version.id, name, version.result(), now, facts))


def edit_meeting(project: Project, meeting_id: str, change: Callable[[Meeting], Meeting]) -> None:
    """Apply a change to an open meeting as it now stands."""
    with _lock(project):
        meeting = open_meetings(project, DataHistory(project).facts()).get(meeting_id)
        if meeting is None:
            raise InputError(Message("meeting.closed_elsewhere"))
        _store(project, change(meeting))


def discard_marks(project: Project, meeting_id: str) -> None:
    """Close an open meeting or amendment without recording it."""
    with _lock(project):
        _remove(project, meeting_id)


def record_meeting(project: Project, seen: Meeting) -> None:
    """Record the open meeting that a user has seen. Refuses if its marks or stages have changed since."""
    with _lock(project):
        facts = DataHistory(project).facts()
        meeting = open_meetings(project, facts).get(seen.id)
        if meeting is None:
            raise InputError(Message("meeting.closed_elsewhere"))
        if (meeting.decisions, meeting.stages) != (seen.decisions, seen.stages):
            raise InputError(Message("meeting.changed_elsewhere"))
        if not any(decision.is_taken for decision in meeting.decisions):
            raise InputError(Message("meeting.nothing_to_record"))
        meeting = replace(meeting, title=" ".join(meeting.title.split()))
        if not meeting.title:
            raise InputError(Message("meeting.no_title"))
        record = records_of(facts).get(meeting.id)
        if record is None or _reopened(record) != meeting or record.meeting.is_withdrawn:
            _state(project, meeting, facts)
        _remove(project, meeting.id)


def amend_meeting(project: Project, meeting_id: str) -> None:
    """Open a recorded or withdrawn meeting again, with the decisions that it last had."""
    with _lock(project):
        if meeting_id not in _stored(project):
            _store(project, _reopened(records_of(DataHistory(project).facts())[meeting_id]))


def withdraw_meeting(project: Project, seen: Record) -> None:
    """Withdraw a meeting's decisions, and undo their statuses. Refuses if it was or is being amended elsewhere."""
    with _lock(project):
        facts = DataHistory(project).facts()
        if records_of(facts)[seen.meeting.id] != seen or seen.meeting.id in _stored(project):
            raise InputError(Message("meeting.changed_elsewhere"))
        _state(project, replace(seen.meeting, is_withdrawn=True), facts)


def _reopened(record: Record) -> Meeting:
    return replace(record.meeting, is_withdrawn=False, status_changes={})


def _state(project: Project, meeting: Meeting, facts: Facts) -> None:
    DataHistory(project).state(with_status_changes(meeting, facts), facts.files_by_version[-1])


def meeting_version(shortlist: Shortlist, facts: Facts) -> Version | None:
    """Find the latest version of a list on which a meeting stands or is open, and whose runs the list still uses."""
    meeting_ids = {*_stored(shortlist.project), *(record.meeting.id for record in standing_records(facts))}
    runs = {column.run for column in shortlist.spec.columns}
    for version in reversed(shortlist.versions()):
        if version.id in meeting_ids and version.spec.columns[0].run in runs:
            return version
    return None
