"""A meeting's tables: its decisions beside the evidence, its history, and next season's entry list."""

import pandas as pd

from gs_core.domain.language import local_day, local_moment
from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.phenotypes import CANDIDATE, CHECK
from gs_core.features.advancement.records import KINDS, Record, kind_of, later_records, standing_records, tally
from gs_core.features.advancement.stages import RELEASED, next_stage, stage_now, stage_word
from gs_core.features.common.table_words import code_word
from gs_core.features.common.wording import worded_table
from gs_core.features.data import AVAILABLE, DROPPED_STATUS, Decision, Facts, Meeting
from gs_core.features.shortlists import VALUE, ShortlistResult

# The headings of a `sheet` that stand before the traits, and those that follow them.
LEADING = [phrase("Rank"), phrase("Line"), phrase("Stage"), phrase("Decision"), phrase("Parent"), phrase("Next stage")]
TRAILING = [
    phrase("Chance"),
    phrase("Note"),
    phrase("Family"),
    phrase("Earlier decisions"),
    phrase("On the list"),
    phrase("Why"),
]


def evidence(shortlist: ShortlistResult) -> pd.DataFrame:
    """Give the values of a shortlist's entries and checks, by line, with a column for each trait's label."""
    values = shortlist.entries.set_index("entry").combine_first(shortlist.checks.set_index("entry"))
    traits = list(shortlist.summary.traits)
    return values[[VALUE + trait for trait in traits]].set_axis(traits, axis=1).astype(float)


def _under_headings(values: pd.DataFrame, shortlist: ShortlistResult) -> pd.DataFrame:
    """Give the traits' columns headings that cannot clash with the others of a `sheet`."""
    taken = {*map(tr, LEADING), *map(tr, TRAILING), tr("Chance (%)")}
    headings = {
        trait: tr("{trait} (trait)", trait=trait) if trait in taken else shortlist.summary.heading_of(trait)
        for trait in values
    }
    return values.rename(columns=headings)


def sheet(meeting: Meeting, shortlist: ShortlistResult, facts: Facts) -> pd.DataFrame:
    """Give a row for each of a meeting's lines, in order of rank: its marks, its values and its earlier decisions.

    The stage and the decision can be edited, so they stand as they are stored.
    """
    lines = [decision.line for decision in meeting.decisions]
    entries = shortlist.entries.set_index("entry").loc[lines]
    earlier = _earlier_decisions(meeting, facts)
    marks = {
        tr("Rank"): entries["rank"],
        tr("Line"): lines,
        tr("Stage"): [decision.stage for decision in meeting.decisions],
        tr("Decision"): [decision.action for decision in meeting.decisions],
        tr("Parent"): [decision.is_parent for decision in meeting.decisions],
        tr("Next stage"): [stage_word(next_stage(decision, meeting.stages)) for decision in meeting.decisions],
        tr("Chance"): entries["chance"].astype(float),
        tr("Note"): [decision.note for decision in meeting.decisions],
        tr("Family"): entries["family"],
        tr("Earlier decisions"): ["; ".join(earlier.get(facts.line_name(line), ())) for line in lines],
        tr("On the list"): entries["selected"],
        tr("Why"): worded_table(entries[["reason"]], "page")["reason"],
    }
    values = _under_headings(evidence(shortlist), shortlist)
    table = pd.DataFrame(marks, entries.index).join(values)
    return table[[*map(tr, LEADING), *values.columns, *map(tr, TRAILING)]].reset_index(drop=True)


def _earlier_decisions(meeting: Meeting, facts: Facts) -> dict[str, list[str]]:
    """Word what the meetings before this one decided on each line, by its present name."""
    words: dict[str, list[str]] = {}
    for record in standing_records(facts, before=meeting.id):
        earlier = record.meeting
        when = earlier.season or local_day(record.held.date).partition(" ")[2]
        for decision in earlier.decisions:
            if decision.is_taken:
                words.setdefault(facts.line_name(decision.line), []).append(f"{when}: {_in_words(decision, earlier)}")
    return words


def _in_words(decision: Decision, meeting: Meeting) -> str:
    """Word a decision briefly, as in "advance T1 → T2, parent"."""
    kind = kind_of(decision, meeting.stages)
    words = f"{code_word(kind or 'undecided')} {stage_word(decision.stage)}"
    if kind == "advance":
        words += f" → {stage_word(next_stage(decision, meeting.stages))}"
    return f"{words}, {code_word('parent')}" if decision.is_parent and kind != "parent" else words


def check_sheet(shortlist: ShortlistResult) -> pd.DataFrame:
    """Give the values of the checks that head a shortlist, under the headings of `sheet`."""
    values = _under_headings(evidence(shortlist).loc[shortlist.pinned_checks], shortlist)
    return values.reset_index(names=tr("Line"))


def decided_sheet(meeting: Meeting, shortlist: ShortlistResult, facts: Facts) -> pd.DataFrame:
    """Give the `sheet` for reading: in the order of the `KINDS` of decision, with words in the place of ticks."""
    table = sheet(meeting, shortlist, facts)
    table[tr("Decision")] = [kind_of(decision, meeting.stages) or "undecided" for decision in meeting.decisions]
    table[tr("Chance")] = (100 * table[tr("Chance")]).round().astype("Int64")
    table = table.rename(columns={tr("Chance"): tr("Chance (%)")})
    for heading in (tr("Parent"), tr("On the list")):
        table[heading] = table[heading].map({True: tr("yes"), False: ""})
    order = {kind: position for position, kind in enumerate([*KINDS, "undecided"])}
    table = table.sort_values(tr("Decision"), key=lambda kinds: kinds.map(order), kind="stable", ignore_index=True)
    table[tr("Decision")] = table[tr("Decision")].map(code_word)
    table[tr("Stage")] = table[tr("Stage")].map(stage_word)
    return table


def entry_list(meeting: Meeting, shortlist: ShortlistResult, facts: Facts) -> pd.DataFrame:
    """List next season's entries under their present names, with `line`, `type`, `stage` and `family`.

    The checks that still exist come first. Then come the advanced and repeated lines, by stage and then by rank.
    Where a later meeting of the same season has decided on one of them, its word holds.
    """
    entries = shortlist.entries.set_index("entry")
    families = {facts.line_name(line): family for line, family in entries["family"].items()}
    going_on = _going_on(meeting, facts)
    statuses = entries["status"].dropna().to_dict() if "status" in entries else {}
    gone = {facts.line_name(line) for line, status in statuses.items() if status not in AVAILABLE}
    gone = (gone - facts.statuses.keys()) | {
        line for line, status in facts.statuses.items() if status == DROPPED_STATUS
    }
    listed = [line for line in map(facts.line_name, shortlist.pinned_checks) if line not in going_on]
    checks = [line for line in dict.fromkeys([*listed, *facts.checks]) if line not in gone]
    candidates = [line for line in going_on if line not in checks]
    candidates.sort(key=lambda line: meeting.stages.index(going_on[line]))
    rows = [(line, CHECK, "", "") for line in checks]
    rows += [(line, CANDIDATE, going_on[line], families[line]) for line in candidates]
    return pd.DataFrame(rows, columns=["line", "type", "stage", "family"])


def _going_on(meeting: Meeting, facts: Facts) -> dict[str, str]:
    """Give the next stage of each line that a meeting enters in next season's trials, by its present name."""
    stages = {facts.line_name(decision.line): next_stage(decision, meeting.stages) for decision in meeting.decisions}
    for record in later_records(facts, meeting.id):
        later = record.meeting
        if meeting.season is None or later.season != meeting.season:
            continue
        for decision in later.decisions:
            line = facts.line_name(decision.line)
            if decision.action and stages.get(line):
                stage = next_stage(decision, later.stages)
                stages[line] = stage and stage_now(stage, later.stages, meeting.stages)
    return {line: stage for line, stage in stages.items() if stage not in ("", RELEASED)}


def history(record: Record) -> pd.DataFrame:
    """Tabulate when and by whom a meeting was recorded, amended and withdrawn, with a row for each changed line."""
    rows = []
    before: Meeting | None = None
    for revision in record.revisions:
        meeting = revision.meeting
        if meeting.is_withdrawn:
            changes = [Message("meeting.withdrawn")]
        elif before is None or before.is_withdrawn:
            changes = [Message("meeting.recorded", tally=tally(meeting))]
        else:
            changes = _amendments(before, meeting)
        rows += [(local_moment(revision.date), revision.who, change.worded("page")) for change in changes]
        before = meeting
    return pd.DataFrame(rows, columns=[tr("When"), tr("Who"), tr("What")])


def _amendments(before: Meeting, after: Meeting) -> list[Message]:
    """Word each difference between two states of one meeting."""
    texts = {
        phrase("title"): (before.title, after.title),
        phrase("attendance"): (before.attendees, after.attendees),
        phrase("general note"): (before.note, after.note),
        phrase("list of stages"): (", ".join(before.stages), ", ".join(after.stages)),
    }
    changes = [
        Message("meeting.text_amended", what=what, before=old) for what, (old, new) in texts.items() if old != new
    ]
    for old, new in zip(before.decisions, after.decisions, strict=True):
        words = _in_words(old, before), _in_words(new, after)
        if words[0] != words[1]:
            changes.append(Message("meeting.line_amended", line=new.line, before=words[0], after=words[1]))
        if old.note != new.note:
            changes.append(Message("meeting.note_amended", line=new.line, before=old.note))
    return changes
