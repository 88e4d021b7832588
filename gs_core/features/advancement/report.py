"""A meeting's minutes, as a page to print and as a workbook."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.language import local_moment
from gs_core.domain.messages import tr, tr_as
from gs_core.features.advancement.records import Record, tally
from gs_core.features.advancement.tables import check_sheet, decided_sheet, entry_list, history
from gs_core.features.common.html_pages import html_page, table_as_text
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.common.table_words import code_word, in_readers_words
from gs_core.features.data import Facts
from gs_core.features.shortlists import ShortlistResult


@dataclass(frozen=True)
class Minutes:
    """All that the minutes are written from. `source` names the shortlist and its version."""

    record: Record
    shortlist: ShortlistResult
    facts: Facts
    project: str
    source: str

    @property
    def about(self) -> dict[str, str]:
        """What is said of the meeting as a whole, by heading, without what is blank."""
        meeting = self.record.meeting
        held = self.record.held
        about = {
            tr("Project"): self.project,
            tr_as("meeting", "Recorded"): local_moment(held.date),
            tr("Recorded by"): held.who,
            tr_as("meeting", "Withdrawn"): local_moment(self.record.revisions[-1].date) if meeting.is_withdrawn else "",
            tr_as("people", "Present"): meeting.attendees,
            tr("Decided to"): tally(meeting).worded("page"),
            tr("Stages"): ", ".join(meeting.stages),
            tr("Evidence"): self.source,
            tr("Note"): meeting.note,
        }
        return {heading: words for heading, words in about.items() if words}


def html_minutes(minutes: Minutes) -> bytes:
    """Write the minutes as one file that needs no network, with a table for each kind of decision."""
    meeting = minutes.record.meeting
    decided = decided_sheet(meeting, minutes.shortlist, minutes.facts)
    # The notes come last, where they may wrap. The list's reasons would not fit on paper.
    decided = decided[[*decided.columns.drop([tr("Note"), tr("Why")]), tr("Note")]]
    headings = _section_headings()
    sections = {
        headings[kind]: table_as_text(_without_blanks(rows.drop(columns=tr("Decision"))), like=decided)
        for kind, rows in decided.groupby(tr("Decision"), sort=False)
    }
    return html_page(
        "advancement/minutes.html",
        meeting=meeting,
        about=minutes.about,
        checks=table_as_text(check_sheet(minutes.shortlist), like=decided),
        sections=sections,
        history=table_as_text(_without_blanks(history(minutes.record))),
        summary=minutes.shortlist.summary,
    )


def _section_headings() -> dict[str, str]:
    """Give the heading of each kind of decision, by the word that `decided_sheet` has for it."""
    headings = {
        "release": tr_as("lines", "Released"),
        "advance": tr_as("lines", "Advanced"),
        "repeat": tr_as("lines", "Repeated"),
        "parent": tr("Kept only as parents"),
        "drop": tr_as("lines", "Dropped"),
        "undecided": tr("Left undecided"),
    }
    return {code_word(kind): heading for kind, heading in headings.items()}


def _without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the columns that are blank in every row."""
    return table.loc[:, ~(table.isna() | table.isin([""])).all()]


def minutes_workbook(minutes: Minutes) -> bytes:
    """Write the minutes as an Excel workbook, with the entry list and the history of amendments."""
    meeting = minutes.record.meeting
    summary = minutes.shortlist.summary
    about = [(tr("Meeting"), meeting.title), *minutes.about.items()]
    for trait, words in summary.accuracy.items():
        about.append((tr("Accuracy for {trait}", trait=summary.spec.title_of(trait)), words.worded("page")))
    about += [(tr("Warning"), note.worded("page")) for note in summary.notes]
    about.append((tr("Methods"), summary.methods.worded("page")))
    sheets = {
        tr("Meeting"): pd.DataFrame(about, columns=[tr("Item"), tr("In this meeting")]),
        tr("Decisions"): decided_sheet(meeting, minutes.shortlist, minutes.facts),
        tr("Checks"): check_sheet(minutes.shortlist),
        tr("Entry list"): in_readers_words(entry_list(meeting, minutes.shortlist, minutes.facts)),
        tr("History"): history(minutes.record),
    }
    if meeting.is_withdrawn:
        del sheets[tr("Entry list")]
    return excel_bytes(sheets)
