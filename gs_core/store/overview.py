"""Where a project stands: its latest season, what is analysed and out of date, and what awaits a decision."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data import DataSpec, Facts
from gs_core.features.devices import DEVICE_CHECK
from gs_core.store.field_books import saved_books
from gs_core.store.jobs import DONE, Job
from gs_core.store.meetings import meeting_version, open_meetings
from gs_core.store.projects import Project
from gs_core.store.shortlists import shortlists_of


@dataclass(frozen=True)
class Awaited:
    """Something that waits for the breeder. `about` says what, and `key` identifies it among those of its kind."""

    kind: Literal["data", "meeting", "shortlist", "field book"]
    about: Message
    key: str = ""


def awaited(project: Project, facts: Facts) -> list[Awaited]:
    """List unconfirmed data, open meetings, shortlists without a meeting, and books whose values are not back."""
    found = []
    if has_unconfirmed_data(project):
        found.append(Awaited("data", Message("overview.unconfirmed_data")))
    for key, meeting in open_meetings(project, facts).items():
        found.append(Awaited("meeting", Message("overview.open_meeting", title=meeting.title), key))
    for shortlist in shortlists_of(project):
        if meeting_version(shortlist, facts) is None:
            found.append(Awaited("shortlist", Message("overview.no_meeting", name=shortlist.name), shortlist.id))
    for book in saved_books(project):
        if not book.has_values:
            found.append(Awaited("field book", Message("overview.book_not_back", title=book.title), book.key))
    return found


def has_unconfirmed_data(project: Project) -> bool:
    """Say whether the Data page holds files or changes that new runs would not use."""
    draft = project.draft("data", DataSpec)
    data = project.data()
    if draft is None:
        return False
    return draft != data.spec.as_confirmed if data else bool(draft.files)


def latest_analyses(project: Project) -> list[Job]:
    """List the newest finished run of each kind, the one that was asked for last first."""
    newest: dict[str, Job] = {}
    for job in project.jobs_as_asked():
        if job.state == DONE and job.kind != DEVICE_CHECK:
            newest.setdefault(job.kind, job)
    return list(newest.values())


def latest_season(phenotypes: Phenotypes) -> Message:
    """Count the environments and entries that have a value in the latest year, or in all if no year is given."""
    plots = phenotypes.plots[phenotypes.values.notna().any(axis=1)]
    years = pd.to_numeric(plots["year"], errors="coerce")
    if years.isna().all():
        return Message("overview.no_years", count=plots["environment"].nunique(), lines=plots["line"].nunique())
    latest = plots[years == years.max()]
    return Message(
        "overview.season",
        year=str(int(years.max())),
        count=latest["environment"].nunique(),
        lines=latest["line"].nunique(),
    )
