"""Which of a ranking's families, plots and plants stand in the field in the latest season.

A stand is the plots of one family in one trial. It is current if it has a record of the latest year, with or without
values, or if it has no year. In a perennial crop, a stand that was harvested only once, in the year before, is current
too, since its plants are picked in the ratoon.
"""

from dataclasses import replace

import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.data import CURRENT, NO_LONGER_GROWN, Dataset
from gs_core.features.families.result import FamiliesResult

SEASON_COLUMNS = ["status", "last_year"]
STAND = ["environment", "experiment", "family"]


def stands_of(plots: pd.DataFrame, latest_year: float, *, is_cane: bool = False) -> pd.DataFrame:
    """Give each `STAND` its `last_year`, and say whether it `is_current`. `plots` are those of `Phenotypes`.

    The crop is perennial if it `is_cane`, or where the records have crop cycles.
    """
    years = plots["year"].astype(float)
    has_cycle = plots["cycle"] != ""
    # Each harvest of the same plots may be an environment of its own, and then only the last one stands for them.
    same_plots = [plots["location"], plots["experiment"], plots["family"]]
    is_last_harvest = years == years.groupby(same_plots).transform("max")
    is_only_harvest = plots["cycle"].groupby(same_plots).transform("nunique") == 1
    is_ratooning = (has_cycle | is_cane) & is_only_harvest & is_last_harvest & (years == latest_year - 1)
    plots = plots.assign(year=years, is_current=years.isna() | (years == latest_year) | is_ratooning)
    return plots.groupby(STAND, as_index=False).agg(last_year=("year", "max"), is_current=("is_current", "any"))


def with_statuses(table: pd.DataFrame, stands: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Add the `SEASON_COLUMNS` to a table. A row is current if any stand with the same labels in `by` is."""
    seasons = stands.groupby(by, as_index=False).agg(last_year=("last_year", "max"), is_current=("is_current", "any"))
    found = table[by].merge(seasons, how="left").set_axis(table.index)
    status = pd.Series(CURRENT, table.index).mask(found["is_current"].isin([False]), NO_LONGER_GROWN)
    return table.assign(status=status, last_year=found["last_year"].astype("Int64"))


def with_seasons(ranking: FamiliesResult, records: Dataset) -> FamiliesResult:
    """Add the `SEASON_COLUMNS` to a ranking's families, plots and plants, unless all of its stands are current.

    `records` are the ranking's data. The latest year is that of all trials, even if it used only a set of them.
    """
    phenotypes = records.phenotypes
    plots = phenotypes.plots[phenotypes.plots["line"].map(phenotypes.lines["entry_type"]) == CANDIDATE]
    latest_year = records.last_years.max()
    stands = stands_of(plots, latest_year, is_cane=ranking.summary.spec.cane is not None)
    if stands["is_current"].all():
        return ranking
    # A family may also stand in a trial outside the ranking's set.
    last_years = plots["line"].map(records.last_years)
    members = pd.DataFrame(
        {"family": plots["family"], "last_year": last_years, "is_current": last_years == latest_year}
    )
    return replace(
        ranking,
        families=with_statuses(ranking.families, pd.concat([stands, members]), ["family"]),
        plots=with_statuses(ranking.plots, stands, STAND),
        plants=None if ranking.plants is None else with_statuses(ranking.plants, stands, STAND),
    )


def current_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the families, plots or plants of the latest season. Those of a table without statuses all count."""
    return table[table["status"] == CURRENT] if "status" in table else table


def taking_part(families: pd.DataFrame, *, all_seasons: bool) -> pd.Series:
    """Give the names of the families that share in the computed quotas."""
    return (families if all_seasons else current_rows(families))["family"]
