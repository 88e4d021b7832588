"""A meeting before it is recorded: what a shortlist proposes, and the marks that change it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK, Phenotypes
from gs_core.features.advancement.records import standing_records
from gs_core.features.advancement.stages import RELEASED, next_stage, stage_after_years, stage_now, stages_of
from gs_core.features.data import AVAILABLE, CURRENT, Decision, Facts, Meeting
from gs_core.features.shortlists import ShortlistResult

MAX_LINE_NOTE = 300


def can_hold_meeting(shortlist: ShortlistResult) -> bool:
    """Say whether a shortlist is one of lines, which alone have stages and statuses."""
    return shortlist.summary.unit == "line"


def propose_meeting(meeting_id: str, name: str, shortlist: ShortlistResult, now: Phenotypes, facts: Facts) -> Meeting:
    """Propose a decision on each candidate of a shortlist with this name, in order of rank.

    `now` are the project's latest records, which give the season and each line's number of years in trials.
    """
    if not can_hold_meeting(shortlist):
        raise InputError(Message("meeting.only_lines"))
    tested = now.plots[now.values.notna().any(axis=1)]
    season = int(tested["year"].max()) if tested["year"].notna().any() else None
    # A line whose trials have no year has been tested once at least.
    n_years = tested.groupby("line")["year"].nunique().clip(lower=1).to_dict()
    stages = stages_of(facts)
    known_stages = _stages_by_meetings(season, facts)
    entries = shortlist.entries
    entries = entries[(shortlist.is_candidate | entries["selected"]) & (entries["entry_type"] != CHECK)]
    statuses = entries["status"] if "status" in entries else [CURRENT] * len(entries)
    decisions = []
    for line, is_selected, status in zip(entries["entry"], entries["selected"], statuses, strict=True):
        present_name = facts.line_name(line)
        if present_name in facts.checks:
            continue
        stage = known_stages.get(present_name) or stage_after_years(n_years.get(present_name, 0), stages)
        decision = Decision(line, stage)
        if shortlist.summary.spec.is_for_parents:
            decision = replace(decision, is_parent=bool(is_selected))
        elif is_selected and stage != RELEASED:
            # A release is never proposed, since it takes a line out of the trials.
            decision = replace(decision, action="repeat" if stage == stages[-1] else "advance")
        elif not is_selected and status in AVAILABLE and present_name not in facts.statuses:
            decision = replace(decision, action="drop")
        decisions.append(decision)
    title = f"{name}, {season}" if season else name
    return Meeting(meeting_id, title, stages, tuple(decisions), season)


def _stages_by_meetings(season: int | None, facts: Facts) -> dict[str, str]:
    """Give the stage at which the recorded meetings have left each line, by its present name.

    A meeting of this same season has not moved its lines yet, so that no line advances twice on one season's trials.
    """
    stages = stages_of(facts)
    known = {}
    for record in standing_records(facts):
        meeting = record.meeting
        is_this_season = meeting.season == season if season else record.held.data_version == facts.version
        for decision in meeting.decisions:
            if decision.is_taken:
                stage = decision.stage if is_this_season else next_stage(decision, meeting.stages) or decision.stage
                known[facts.line_name(decision.line)] = stage_now(stage, meeting.stages, stages)
    return known


def with_marks(meeting: Meeting, marks: Mapping[str, Mapping[str, Any]]) -> Meeting:
    """Change some fields of some lines' decisions. `marks` has the new values by line and then by field."""
    decisions = tuple(
        replace(decision, **marks[decision.line]) if decision.line in marks else decision
        for decision in meeting.decisions
    )
    return replace(meeting, decisions=decisions)


def lines_named(text: str, lines: pd.Series) -> pd.Series:
    """Say which lines a search finds: those with the text in their name, or else those that it lists in full.

    A list may be parted by commas, semicolons or spaces, as a column is when it is pasted from a spreadsheet.
    """
    names = lines.str.casefold()
    text = text.strip().casefold()
    contains = names.str.contains(text, regex=False)
    if contains.any():
        return contains
    parts = [part.strip() for part in text.replace(";", ",").split(",")]
    known = set(names)
    return names.isin([name for part in parts for name in ([part] if part in known else part.split())])


def with_selection(shortlist: ShortlistResult, lines: Collection[str]) -> ShortlistResult:
    """Give the shortlist with these lines in the place of its own choice, as for crosses among a meeting's parents."""
    return replace(shortlist, entries=shortlist.entries.assign(selected=shortlist.entries["entry"].isin(lines)))
