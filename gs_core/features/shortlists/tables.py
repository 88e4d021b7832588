"""A shortlist's tables under the headings that a breeder reads, for the page and for downloads."""

import pandas as pd

from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.phenotypes import CHECK
from gs_core.features.common.table_words import with_code_words
from gs_core.features.common.wording import worded_table
from gs_core.features.shortlists.result import VALUE, ShortlistResult

GAIN_HEADINGS = {
    "trait": phrase("Trait"),
    "candidates": phrase("All candidates"),
    "selected": phrase("Shortlist"),
    "change": phrase("Expected change"),
    "per_cent": phrase("In %"),
    "in_sd": phrase("In SD"),
    "checks": phrase("Checks"),
    "over_checks": phrase("Over the checks"),
    "per_cent_of_checks": phrase("% of the checks"),
    "optimum": phrase("Optimum"),
    "distance_of_candidates": phrase("Candidates' distance"),
    "distance_of_selected": phrase("List's distance"),
}
# The columns that stand before the traits, and those that follow them.
LEADING = ["rank", "entry", "family", "row", "column", "status", "last_year", "selected", "index"]
TRAILING = ["reliability", "chance", "reason"]
ENTRY_HEADINGS = {
    "rank": phrase("Rank"),
    "family": phrase("Family"),
    "row": phrase("Row"),
    "column": phrase("Column"),
    "status": phrase("Status"),
    "last_year": phrase("Last grown"),
    "selected": phrase("Selected"),
    "index": phrase("Index"),
    "reliability": phrase("Reliability"),
    "chance": phrase("Chance"),
    "reason": phrase("Why"),
}
UNIT_HEADINGS = {"line": phrase("Line"), "family": phrase("Family"), "plant": phrase("Plant")}


def entry_table(shortlist: ShortlistResult, *, selected_only: bool) -> pd.DataFrame:
    """Give the checks and then the entries in order of rank, without the columns that are blank for all."""
    rows = _with_pinned_checks(shortlist)
    if selected_only:
        rows = rows[rows["selected"] | rows["entry"].isin(shortlist.pinned_checks)]
    return _under_headings(rows, shortlist, with_selected=not selected_only)


def _with_pinned_checks(shortlist: ShortlistResult) -> pd.DataFrame:
    """Put the checks that are not on the list first, each with the values that gains are stated against."""
    entries = shortlist.entries
    checks = shortlist.checks.set_index("entry").filter(like=VALUE)
    is_pinned = entries["entry"].isin(shortlist.pinned_checks) & ~entries["selected"]
    ranked = entries[is_pinned].set_index("entry", drop=False).fillna(checks)
    is_unranked = checks.index.isin(shortlist.pinned_checks) & ~checks.index.isin(entries["entry"])
    unranked = checks[is_unranked].dropna(how="all").reset_index()
    unranked = unranked.assign(
        family="", entry_type=CHECK, selected=False, reason=Message("shortlist.check_by_records")
    )
    parts = [part for part in (ranked, unranked, entries[~is_pinned]) if len(part)]
    return pd.concat(parts, ignore_index=True)


def _under_headings(rows: pd.DataFrame, shortlist: ShortlistResult, *, with_selected: bool = True) -> pd.DataFrame:
    """Word some of a shortlist's rows, and give their columns headings that no trait's label can clash with."""
    summary = shortlist.summary
    entries = shortlist.entries
    columns = [*LEADING, *(VALUE + trait for trait in summary.traits), *TRAILING]
    if not with_selected:
        columns.remove("selected")
    columns = [name for name in columns if name in entries and not _is_blank(entries[name])]

    headings = {name: tr(heading) for name, heading in ENTRY_HEADINGS.items()}
    headings["entry"] = tr(UNIT_HEADINGS[summary.unit])
    taken = {headings[name].casefold() for name in columns if name in headings}
    # Whatever reads the list back looks for its English heading of names first.
    taken.add(UNIT_HEADINGS[summary.unit].casefold())
    for trait in summary.traits:
        headings[VALUE + trait] = (
            tr("{trait} (trait)", trait=trait) if trait.casefold() in taken else summary.heading_of(trait)
        )
    return with_code_words(worded_table(rows[columns], "page")).rename(columns=headings)


def _is_blank(column: pd.Series) -> bool:
    return bool((column.isna() | column.isin([""])).all())


def rows_of(shortlist: ShortlistResult, is_wanted: pd.Series) -> pd.DataFrame:
    """Give the wanted rows of the shortlist's `entries` under the headings of `entry_table`, with nothing pinned."""
    return _under_headings(shortlist.entries[is_wanted], shortlist)


def entries_named(shortlist: ShortlistResult, text: str) -> pd.DataFrame:
    """Give the entries whose name contains the text in any case, on the list or not."""
    return rows_of(shortlist, shortlist.entries["entry"].str.contains(text, case=False, regex=False))


def forced_entries(shortlist: ShortlistResult) -> pd.DataFrame:
    """Give the entries that the breeder forced in or out."""
    return rows_of(shortlist, shortlist.entries["entry"].isin(list(shortlist.summary.spec.rules.overrides)))


def gain_table(shortlist: ShortlistResult) -> pd.DataFrame:
    """Give each trait's means and gains, without the columns that are blank for all traits."""
    gains = shortlist.gains.reindex(columns=list(GAIN_HEADINGS)).dropna(axis=1, how="all")
    gains["trait"] = gains["trait"].map(shortlist.summary.heading_of)
    return gains.rename(columns=lambda name: tr(GAIN_HEADINGS[name]))


def checks_in_words(shortlist: ShortlistResult) -> Message | None:
    """Name the checks that the gains are stated against, and those without a prediction. None without such gains."""
    if "over_checks" not in shortlist.gains or shortlist.gains["checks"].isna().all():
        return None
    values = shortlist.checks[shortlist.checks["chosen"]].set_index("entry").filter(like=VALUE).dropna(how="all")
    sentences = [Message("shortlist.against_checks", checks=values.index)]
    ranked = shortlist.entries.set_index("entry").reindex(index=values.index, columns=values.columns)
    by_records = values.index[(values.notna() & ranked.isna()).any(axis=1)]
    if len(by_records):
        sentences.append(Message("shortlist.checks_by_records", count=len(by_records), checks=by_records))
    for heading, of_trait in values.items():
        lacking = values.index[of_trait.isna()]
        if 0 < len(lacking) < len(values):
            sentences.append(Message("shortlist.checks_lacking", trait=heading.removeprefix(VALUE), checks=lacking))
    return Message("shortlist.sentences", sentences=sentences)


def correlation_table(shortlist: ShortlistResult) -> pd.DataFrame | None:
    """Give the genetic correlations with the traits' labels as headings, or None if none were estimated."""
    if shortlist.genetic_correlations is None:
        return None
    title_of = shortlist.summary.spec.title_of
    table = shortlist.genetic_correlations.assign(trait=shortlist.genetic_correlations["trait"].map(title_of))
    return table.rename(columns=lambda name: "" if name == "trait" else title_of(name.removeprefix(VALUE)))
