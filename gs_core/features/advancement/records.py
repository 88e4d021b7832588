"""The meetings that a project has recorded, each with its amendments, and the decisions on each line."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.advancement.stages import is_release, next_stage
from gs_core.features.data import Decision, Facts, Meeting

DECISION_COLUMNS = ["line", "meeting", "season", "date", "who", "from_stage", "decision", "parent", "to_stage", "note"]
# The kinds of decision, in the order of the minutes.
KINDS = ("release", "advance", "repeat", "parent", "drop")


class Revision(NamedTuple):
    """A meeting as it was recorded or amended: in which version of the data, by whom, and when in Unix time."""

    meeting: Meeting
    data_version: int
    actor: str
    created: float

    @property
    def who(self) -> str:
        """The address of the person, or "" where nobody signs in."""
        return self.actor if "@" in self.actor else ""

    @property
    def date(self) -> datetime:
        """The local date and time, to the second."""
        return datetime.fromtimestamp(int(self.created))


@dataclass(frozen=True)
class Record:
    """All `revisions` of one meeting, the oldest first."""

    revisions: tuple[Revision, ...]

    @property
    def meeting(self) -> Meeting:
        """The meeting as it now stands."""
        return self.revisions[-1].meeting

    @property
    def held(self) -> Revision:
        """The revision in which the meeting was recorded or, if it was withdrawn and held again, recorded anew."""
        held = self.revisions[0]
        for before, revision in zip(self.revisions, self.revisions[1:], strict=False):
            if before.meeting.is_withdrawn:
                held = revision
        return held

    def last_changes(self) -> dict[str, Revision]:
        """Give, for each line, the revision that made its decision what it now is."""
        changes: dict[str, Revision] = {}
        before: set[Decision] = set()
        for revision in self.revisions:
            changes |= {decision.line: revision for decision in revision.meeting.decisions if decision not in before}
            before = set() if revision.meeting.is_withdrawn else set(revision.meeting.decisions)
        return changes


def records_of(facts: Facts) -> dict[str, Record]:
    """Give every recorded meeting by its ID, in the order in which they were held. Withdrawn ones are included."""
    revisions: dict[str, list[Revision]] = {}
    for statement in facts.statements:
        meeting = statement.fact
        if isinstance(meeting, Meeting):
            earlier = revisions.get(meeting.id, [])
            if earlier and earlier[-1].meeting.is_withdrawn:
                # A meeting that is held again moves to the end.
                del revisions[meeting.id]
            revisions[meeting.id] = [*earlier, Revision(meeting, statement.version, statement.actor, statement.created)]
    return {meeting_id: Record(tuple(of_meeting)) for meeting_id, of_meeting in revisions.items()}


def standing_records(facts: Facts, before: str = "") -> list[Record]:
    """List the meetings that were not withdrawn, the oldest first. With `before`, those held before that meeting."""
    records = []
    for meeting_id, record in records_of(facts).items():
        if meeting_id == before and not record.meeting.is_withdrawn:
            break
        if not record.meeting.is_withdrawn:
            records.append(record)
    return records


def later_records(facts: Facts, meeting_id: str) -> list[Record]:
    """List the standing meetings that were held after this one. There are none after a meeting that does not stand."""
    return standing_records(facts)[len(standing_records(facts, before=meeting_id)) + 1 :]


def kind_of(decision: Decision, stages: tuple[str, ...]) -> str:
    """Give one of the `KINDS`, or "" if nothing was decided. "parent" is a parent that leaves the trials."""
    if is_release(decision, stages):
        return "release"
    if decision.is_parent and decision.action in ("drop", ""):
        return "parent"
    return decision.action


def tally(meeting: Meeting) -> Message:
    """Say what a meeting's decisions do, as in "advance 20, drop 124, use 3 as parents"."""
    counts = Counter(kind_of(decision, meeting.stages) for decision in meeting.decisions)
    parts = [
        Message("meeting.n_of_kind", kind=kind, n=counts[kind]) for kind in KINDS if kind != "parent" and counts[kind]
    ]
    if n_parents := sum(decision.is_parent for decision in meeting.decisions):
        parts.append(Message("meeting.n_parents", count=n_parents))
    return Message("meeting.tally", parts=parts) if parts else Message("meeting.nothing_decided")


def decision_table(facts: Facts) -> pd.DataFrame:
    """Tabulate every decision that stands, the oldest meeting first, with the `DECISION_COLUMNS`.

    Lines have their present names. `decision` is one of the `KINDS`, and `parent` marks every parent, also one that
    goes on. `date` and `who` are those of the decision's last change. `to_stage` is "" for a line that does not go on.
    """
    rows = []
    for record in standing_records(facts):
        meeting = record.meeting
        last_changes = record.last_changes()
        for decision in meeting.decisions:
            if decision.is_taken:
                rows.append(
                    {
                        "line": facts.line_name(decision.line),
                        "meeting": meeting.title,
                        "season": meeting.season,
                        "date": last_changes[decision.line].date,
                        "who": last_changes[decision.line].who,
                        "from_stage": decision.stage,
                        "decision": kind_of(decision, meeting.stages),
                        "parent": decision.is_parent,
                        "to_stage": next_stage(decision, meeting.stages),
                        "note": decision.note,
                    }
                )
    table = pd.DataFrame(rows, columns=DECISION_COLUMNS)
    return table.astype({"season": "Int64", "date": "datetime64[s]", "parent": bool})


def decisions_on(line: str, facts: Facts) -> pd.DataFrame:
    """Give the rows of `decision_table` for one line, by its name in any version, without the column `line`."""
    table = decision_table(facts)
    return table[table["line"] == facts.line_name(line)].drop(columns="line").reset_index(drop=True)
