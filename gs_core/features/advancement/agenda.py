"""A meeting before it is recorded: what a shortlist proposes, and the marks that change it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK, Phenotypes
from gs_core.features.advancement.records import Record, standing_records
from gs_core.features.advancement.stages import RELEASED, next_stage, stage_after_years, stage_now, stages_of
from gs_core.features.data import AVAILABLE, CURRENT, Decision, Facts, Meeting
from gs_core.features.shortlists import ShortlistResult

MAX_LINE_NOTE = 300
# The faults that bar a line from a list for want of data, and say nothing against the line.
UNKNOWNS = ("shortlist.no_call", "shortlist.no_value", "shortlist.no_reliability")


def can_hold_meeting(shortlist: ShortlistResult) -> bool:
    """Say whether a shortlist is one of lines, which alone have stages and statuses."""
    return shortlist.summary.unit == "line"


def propose_meeting(meeting_id: str, name: str, shortlist: ShortlistResult, now: Phenotypes, facts: Facts) -> Meeting:
    """Propose a decision on each candidate of a shortlist with this name, in order of rank.

    `now` are the project's latest records, which give the season and each line's number of years in trials.
    """
    if not can_hold_meeting(shortlist):
        raise InputError(Message("meeting.only_lines"))
    # The files' own values tell what was grown, since `now` lacks those that are excluded or left out.
    typed = facts.snapshot_of(facts.version).plots.values
    tested = now.plots[typed.reindex(now.plots.index).notna().any(axis=1)]
    season = int(tested["year"].max()) if tested["year"].notna().any() else None
    # A line whose trials have no year has been tested once at least.
    n_years = tested.groupby("line")["year"].nunique().clip(lower=1).to_dict()
    last_years = tested.groupby("line")["year"].max().to_dict()
    stages = stages_of(facts)
    last_decisions = _last_decisions(facts)
    entries = shortlist.entries
    entries = entries[(shortlist.is_candidate | entries["selected"]) & (entries["entry_type"] != CHECK)]
    statuses = entries["status"] if "status" in entries else [CURRENT] * len(entries)
    unjudged = set(entries.loc[entries["reason"].map(_lacks_only_data).astype(bool), "entry"])
    decisions = []
    for line, is_selected, status in zip(entries["entry"], entries["selected"], statuses, strict=True):
        present_name = facts.line_name(line)
        if present_name in facts.checks:
            continue
        n_tests = n_years.get(present_name, 0)
        is_clone = present_name in facts.clones
        # A clone passed the first stage as a plant of its family.
        stage = stage_after_years(max(n_tests, 1) + 1 if is_clone else n_tests, stages)
        has_left_trials = False
        is_spoken_for = present_name in facts.statuses or status not in AVAILABLE
        if present_name in last_decisions:
            earlier, record = last_decisions[present_name]
            is_retested = _is_retested(last_years.get(present_name), record, facts)
            stage = stage_now(_stage_after(earlier, record, is_retested=is_retested), record.meeting.stages, stages)
            has_left_trials = stage == RELEASED or (earlier.action in ("drop", "") and not is_retested)
            # Another list's meeting, as for another region, may have entered the line for next season.
            is_spoken_for |= record.meeting.season == season and not is_retested
        decision = Decision(line, stage)
        if shortlist.summary.spec.is_for_parents:
            decision = replace(decision, is_parent=bool(is_selected))
        elif is_selected and not has_left_trials:
            # A release is never proposed, since it takes a line out of the trials. Nor does a clone skip a stage.
            stays = stage == stages[-1] or (is_clone and not n_tests)
            decision = replace(decision, action="repeat" if stays else "advance")
        elif not is_selected and not is_spoken_for and line not in unjudged:
            decision = replace(decision, action="drop")
        decisions.append(decision)
    title = f"{name}, {season}" if season and str(season) not in name else name
    return Meeting(meeting_id, title, stages, tuple(decisions), season)


def _lacks_only_data(reason: Message | str) -> bool:
    """Say whether a list's reason for passing over a line names nothing but calls or values that are missing."""
    faults = reason.arguments.get("faults") if isinstance(reason, Message) else None
    return isinstance(faults, tuple) and all(isinstance(fault, Message) and fault.id in UNKNOWNS for fault in faults)


def _last_decisions(facts: Facts) -> dict[str, tuple[Decision, Record]]:
    """Give the latest decision on each line with its meeting, by the line's present name."""
    return {
        facts.line_name(decision.line): (decision, record)
        for record in standing_records(facts)
        for decision in record.meeting.decisions
        if decision.is_taken
    }


def _is_retested(last_year: float | None, record: Record, facts: Facts) -> bool:
    """Say whether a line with records up to this year was tested after a meeting. None is for a line without records.

    Where years are unknown, any later version of the data counts as a new season.
    """
    if last_year is None:
        return False
    if record.meeting.season is None or pd.isna(last_year):
        return record.held.data_version < facts.version
    return last_year > record.meeting.season


def _stage_after(decision: Decision, record: Record, *, is_retested: bool) -> str:
    """Give a line's stage after a decision. It has moved only once it was retested, so that it skips no stage."""
    stage = next_stage(decision, record.meeting.stages)
    return stage if stage == RELEASED or (stage and is_retested) else decision.stage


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
