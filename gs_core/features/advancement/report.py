"""A meeting's minutes, as a page to print and as a workbook."""

from dataclasses import dataclass

import pandas as pd

from gs_core.features.advancement.records import Record, tally
from gs_core.features.advancement.tables import check_sheet, decided_sheet, entry_list, history
from gs_core.features.common.html_pages import html_page, table_as_text
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.data import Facts
from gs_core.features.shortlists import ShortlistResult

SECTIONS = {
    "release": "Released",
    "advance": "Advanced",
    "repeat": "Repeated",
    "parent": "Kept only as parents",
    "drop": "Dropped",
    "undecided": "Left undecided",
}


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
            "Project": self.project,
            "Recorded": f"{held.date:%d %b %Y, %H:%M}",
            "Recorded by": held.who,
            "Withdrawn": f"{self.record.revisions[-1].date:%d %b %Y, %H:%M}" if meeting.is_withdrawn else "",
            "Present": meeting.attendees,
            "Decided to": tally(meeting).worded("page"),
            "Stages": ", ".join(meeting.stages),
            "Evidence": self.source,
            "Note": meeting.note,
        }
        return {heading: words for heading, words in about.items() if words}


def html_minutes(minutes: Minutes) -> bytes:
    """Write the minutes as one file that needs no network, with a table for each kind of decision."""
    meeting = minutes.record.meeting
    decided = decided_sheet(meeting, minutes.shortlist, minutes.facts)
    # The notes come last, where they may wrap. The list's reasons would not fit on paper.
    decided = decided[[*decided.columns.drop(["Note", "Why"]), "Note"]]
    sections = {
        SECTIONS[kind]: table_as_text(_without_blanks(rows.drop(columns="Decision")), like=decided)
        for kind, rows in decided.groupby("Decision", sort=False)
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


def _without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the columns that are blank in every row."""
    return table.loc[:, ~(table.isna() | table.isin([""])).all()]


def minutes_workbook(minutes: Minutes) -> bytes:
    """Write the minutes as an Excel workbook, with the entry list and the history of amendments."""
    meeting = minutes.record.meeting
    summary = minutes.shortlist.summary
    about = [("Meeting", meeting.title), *minutes.about.items()]
    about += [(f"Accuracy for {trait}", words.worded("page")) for trait, words in summary.accuracy.items()]
    about += [("Warning", note.worded("page")) for note in summary.notes]
    about.append(("Methods", summary.methods.worded("page")))
    sheets = {
        "Meeting": pd.DataFrame(about, columns=["Item", "In this meeting"]),
        "Decisions": decided_sheet(meeting, minutes.shortlist, minutes.facts),
        "Checks": check_sheet(minutes.shortlist),
        "Entry list": entry_list(meeting, minutes.shortlist, minutes.facts),
        "History": history(minutes.record),
    }
    if meeting.is_withdrawn:
        del sheets["Entry list"]
    return excel_bytes(sheets)
