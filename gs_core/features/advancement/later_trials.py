"""The plots that came after a meeting, and the dropped lines that stand in them."""

import pandas as pd

from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.advancement.records import Record, kind_of, standing_records
from gs_core.features.data import DROPPED_STATUS, Facts, LineStatus

# Stands for the year of trials that have none.
UNDATED = 0


def later_plots(record: Record, now: Phenotypes, facts: Facts) -> pd.DataFrame:
    """Give the plots of the latest data that are new since a meeting, with `UNDATED` for an unknown `year`.

    A trial that was only planted by then counts as new. One of a year before the meeting's season never does.
    """
    plots = now.plots.assign(year=now.plots["year"].fillna(UNDATED).astype(int))
    if record.held.data_version == facts.version:
        return plots.iloc[:0]
    then = facts.snapshot_of(record.held.data_version)
    harvested = then.ids.loc[then.plots.values.notna().any(axis=1), "trial_id"]
    known = then.ids.loc[then.ids["trial_id"].isin(harvested), "plot_id"]
    is_new = ~facts.snapshot_of(facts.version).ids["plot_id"].reindex(plots.index).isin(known)
    is_earlier = (plots["year"] != UNDATED) & (plots["year"] < (record.meeting.season or UNDATED))
    return plots[is_new & ~is_earlier]


def later_years(record: Record, now: Phenotypes, facts: Facts) -> list[int]:
    """List the years that have plots since a meeting: those after its season first, and then any other."""
    years = sorted(map(int, later_plots(record, now, facts)["year"].unique()))
    return sorted(years, key=lambda year: year <= (record.meeting.season or UNDATED))


def regrown_lines(now: Phenotypes, facts: Facts) -> list[str]:
    """List the lines that have the status dropped from a meeting, although they stand in a trial of a later season."""
    last_words: dict[str, Record | None] = {}
    records = standing_records(facts)
    for statement in facts.statements:
        if isinstance(statement.fact, LineStatus):
            last_words |= dict.fromkeys(map(facts.line_name, statement.fact.lines))
        for record in records:
            if statement.fact is record.held.meeting:
                meeting = record.meeting
                dropped = [own.line for own in meeting.decisions if kind_of(own, meeting.stages) == "drop"]
                last_words |= dict.fromkeys(map(facts.line_name, dropped), record)
    regrown = []
    for record in records:
        plots = later_plots(record, now, facts)
        planted = plots.loc[plots["year"] != record.meeting.season, "line"].unique()
        regrown += [line for line in planted if last_words.get(line) is record]
    return sorted(line for line in regrown if facts.statuses.get(line) == DROPPED_STATUS)
