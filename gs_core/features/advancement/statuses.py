"""What recording, amending or withdrawing a meeting does to the statuses of its lines."""

from dataclasses import replace

from gs_core.features.advancement.records import kind_of, later_records, records_of, standing_records
from gs_core.features.data import DROPPED_STATUS, KEPT_STATUS, Facts, LineStatus, Meeting, StatedStatus

Statuses = dict[str, StatedStatus | None]


def with_status_changes(meeting: Meeting, facts: Facts) -> Meeting:
    """Work out the statuses that have to change if the meeting is now recorded in this state.

    Only lines whose decision has changed are touched, and none on which a later meeting has decided. A line that loses
    its decision gets the status that it would have had without this meeting.
    """
    record = records_of(facts).get(meeting.id)
    before = _implied(record.meeting, facts) if record else {}
    after = _implied(meeting, facts)
    changed = {line for line, _ in before.items() ^ after.items()}
    for later in later_records(facts, meeting.id):
        changed -= _implied(later.meeting, facts).keys()
    statuses = _applied(after, _without(meeting.id, facts))
    return replace(meeting, status_changes={line: statuses.get(line) for line in sorted(changed)})


def _implied(meeting: Meeting, facts: Facts) -> Statuses:
    """Give the status of each decided line, by its present name. None is that of a line which goes on in the trials."""
    if meeting.is_withdrawn:
        return {}
    statuses: Statuses = {}
    for decision in meeting.decisions:
        kind = kind_of(decision, meeting.stages)
        line = facts.line_name(decision.line)
        if decision.is_parent or kind == "release":
            statuses[line] = KEPT_STATUS
        elif kind:
            statuses[line] = DROPPED_STATUS if kind == "drop" else None
    return statuses


def _applied(implied: Statuses, statuses: Statuses) -> Statuses:
    """Apply a meeting's statuses to earlier ones. A kept line that goes on stays kept."""
    return statuses | {line: status for line, status in implied.items() if status or statuses.get(line) != KEPT_STATUS}


def _without(meeting_id: str, facts: Facts) -> Statuses:
    """Give the statuses that follow from the user's marks and from all other meetings as they now stand."""
    others = [record for record in standing_records(facts) if record.meeting.id != meeting_id]
    statuses: Statuses = {}
    for statement in facts.statements:
        if isinstance(statement.fact, LineStatus):
            statuses |= {facts.line_name(line): status for line, status in statement.fact.statuses.items()}
        for record in others:
            if statement.fact is record.held.meeting:
                statuses = _applied(_implied(record.meeting, facts), statuses)
    return statuses
