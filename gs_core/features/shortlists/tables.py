"""A shortlist's tables under the headings that a breeder reads, for the page and for downloads."""

import pandas as pd

from gs_core.features.common.wording import worded_table
from gs_core.features.shortlists.result import ENTRY_COLUMNS, VALUE, ShortlistResult

GAIN_HEADINGS = {
    "trait": "Trait",
    "candidates": "All candidates",
    "selected": "Shortlist",
    "change": "Expected change",
    "per_cent": "In %",
    "in_sd": "In SD",
}


def entry_table(shortlist: ShortlistResult, *, selected_only: bool) -> pd.DataFrame:
    """Give the entries in order of rank, with worded reasons, and without the columns that are blank for all."""
    entries = shortlist.entries
    traits = shortlist.summary.traits
    values = [VALUE + trait for trait in traits]
    columns = ["rank", "entry", "family", "selected", "index", *values, "reliability", "chance", "reason"]
    if selected_only:
        columns.remove("selected")
    columns = [name for name in columns if not _is_blank(entries[name])]

    headings = {name: name.capitalize() for name in ENTRY_COLUMNS}
    headings["entry"] = shortlist.summary.unit.capitalize()
    headings["reason"] = "Why"
    taken = {headings[name].casefold() for name in columns if name in headings}
    for trait in traits:
        headings[VALUE + trait] = f"{trait} (trait)" if trait.casefold() in taken else trait

    if selected_only:
        entries = entries[entries["selected"]]
    return worded_table(entries[columns], "page").rename(columns=headings)


def _is_blank(column: pd.Series) -> bool:
    return bool((column.isna() | column.isin([""])).all())


def entries_named(shortlist: ShortlistResult, text: str) -> pd.DataFrame:
    """Give the rows of `entry_table` whose name contains the text in any case, on the list or not."""
    matches = shortlist.entries["entry"].str.contains(text, case=False, regex=False)
    return entry_table(shortlist, selected_only=False)[matches]


def forced_entries(shortlist: ShortlistResult) -> pd.DataFrame:
    """Give the rows of `entry_table` that the breeder forced in or out."""
    is_forced = shortlist.entries["entry"].isin(list(shortlist.summary.spec.rules.overrides))
    return entry_table(shortlist, selected_only=False)[is_forced]


def gain_table(shortlist: ShortlistResult) -> pd.DataFrame:
    """Give each trait's means and expected change, without the columns that are blank for all traits."""
    return shortlist.gains[list(GAIN_HEADINGS)].dropna(axis=1, how="all").rename(columns=GAIN_HEADINGS)


def correlation_table(shortlist: ShortlistResult) -> pd.DataFrame | None:
    """Give the genetic correlations with the traits' labels as headings, or None if none were estimated."""
    if shortlist.genetic_correlations is None:
        return None
    return shortlist.genetic_correlations.rename(
        columns=lambda name: "" if name == "trait" else name.removeprefix(VALUE)
    )
