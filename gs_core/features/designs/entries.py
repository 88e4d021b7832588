"""Where a trial's entries and sites come from: a list, a table that another page made, or a shortlist."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK
from gs_core.domain.spelling import spelled_alike
from gs_core.features.data import AVAILABLE, DROPPED_STATUS, Facts
from gs_core.features.designs.sites import Site
from gs_core.features.designs.spec import LONGEST_NAME, MOST_ENTRIES, DesignSpec, Entry
from gs_core.features.shortlists import ShortlistResult
from gs_core.ingest.entry_lists import read_entries, read_sites
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import SiteOptions


@dataclass(frozen=True)
class EntryList:
    """Entries to start a trial from, with the `notes` on their reading."""

    entries: tuple[Entry, ...]
    of_families: bool = False
    notes: tuple[Message, ...] = ()

    def __post_init__(self) -> None:
        if len(self.entries) > MOST_ENTRIES:
            raise InputError(Message("designs.entry_count", count=len(self.entries), most=MOST_ENTRIES))


def _count(number: float) -> int | None:
    return None if pd.isna(number) else int(number)


def entries_in_file(source: Source, options: SiteOptions) -> EntryList:
    """Read an uploaded list. One that names only families gives a trial of families."""
    reading = read_entries(source, options)
    entries = tuple(
        Entry(line, bool(is_check), family, None if pd.isna(seed) else float(seed), _count(replicates))
        for line, is_check, family, seed, replicates in reading.rows.itertuples()
    )
    return EntryList(entries, reading.by == "family", reading.notes)


def sites_in_file(source: Source, options: SiteOptions) -> tuple[Site, ...]:
    """Read a list of sites."""
    return tuple(
        Site(name, _count(rows), _count(columns), unusable, _count(replicates))
        for name, rows, columns, replicates, unusable in read_sites(source, options).rows.itertuples()
    )


def entries_in_table(table: pd.DataFrame) -> EntryList:
    """Take the entry list of a meeting or of the register of clones, which has `line`, `type` and `family`."""
    rows = table[["line", "type", "family"]].fillna("").itertuples(index=False)
    return EntryList(tuple(Entry(line, kind == CHECK, family) for line, kind, family in rows))


def entries_of_shortlist(shortlist: ShortlistResult, facts: Facts) -> EntryList:
    """Take a shortlist's checks and then its lines or families, under their present names.

    Those that have since been dropped are left out, and so are checks that are no longer grown.
    """
    table = shortlist.entries.set_index("entry")
    statuses = table["status"].dropna() if "status" in table else pd.Series(dtype=str)
    retired = set(statuses.index[~statuses.isin(AVAILABLE)])
    chosen = set(shortlist.checks.loc[shortlist.checks["chosen"], "entry"])
    checks = [line for line in shortlist.pinned_checks if line in chosen and line not in retired]
    entries: dict[str, Entry] = {}
    for line in (*checks, *shortlist.selected_entries):
        name = facts.line_name(line)
        family = "" if line in checks else table["family"].fillna("")[line]
        entries.setdefault(name, Entry(name, line in checks, family))
    dropped = [name for name in entries if facts.statuses.get(name) == DROPPED_STATUS]
    notes = (Message("entries.dropped_since", count=len(dropped), names=dropped),) if dropped else ()
    kept = tuple(entry for name, entry in entries.items() if name not in dropped)
    return EntryList(kept, shortlist.summary.unit == "family", notes)


def with_checks(entries: Sequence[Entry], checks: Iterable[str]) -> tuple[Entry, ...]:
    """Make exactly these lines the checks, in the entries' spelling. One that is no entry yet is added."""
    typed = [name for name in map(clean, checks) if name]
    spellings = spelled_alike(typed, [entry.line for entry in entries])
    names = dict.fromkeys(spellings.get(name, name) for name in typed)
    listed = [replace(entry, is_check=entry.line in names) for entry in entries]
    present = {entry.line for entry in listed}
    return (*listed, *(Entry(name, is_check=True) for name in names if name not in present))


def next_season(years_with_records: Iterable[int] = ()) -> int:
    """Give the year of the next trial: this year, unless there are records of it already."""
    return max([datetime.date.today().year, *(year + 1 for year in years_with_records)])


def started_from(earlier: DesignSpec, listed: EntryList, name: str) -> DesignSpec:
    """Start a new trial of these entries. It keeps the sites of the `earlier` one, and none of its sizes."""
    sites = tuple(replace(site, replicates=None, left_out=()) for site in earlier.sites)
    return DesignSpec(
        entries=listed.entries,
        sites=sites,
        name=name.strip()[:LONGEST_NAME] or earlier.name,
        year=earlier.year,
        of_families=listed.of_families,
        plants=earlier.plants,
        orders=earlier.orders,
    )
