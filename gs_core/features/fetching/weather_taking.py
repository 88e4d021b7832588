"""A project's data as a fetch of weather sees them: its environments, what was typed for them, and its uploads."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from gs_core.features.data import DataSpec, FileRef, Files, SiteFile, Source, listed_environments, load_dataset
from gs_core.features.fetching.taking import table_file
from gs_core.features.fetching.weather_result import WeatherResult

TYPED_FILE = "typed coordinates and dates.csv"


def environments_of(data: DataSpec, files: Files, kept_weather: Collection[SiteFile] = ()) -> pd.DataFrame:
    """Tabulate the data's environments as `listed_environments` does. One that `is_served` has `kept_weather`."""
    tables = [files.site_table("environments", entry) for entry in data.environments]
    phenotypes = load_dataset(data.records_only, files).phenotypes if data.phenotypes else None
    table = listed_environments(tables, phenotypes)
    served = pd.Index([])
    if kept_weather and phenotypes:
        with_kept = replace(
            data.records_only, environments=data.environments, weather=tuple(kept_weather), seasons=data.seasons
        )
        kept = load_dataset(with_kept, files).environments
        # Weather that only one environment has differs between none, and so is not among the variables.
        served = kept.with_weather.union(kept.table.index[kept.table["whole_season"].astype(bool)])
    return table.assign(is_served=table["trial"].isin(served))


def without_typed(data: DataSpec) -> DataSpec:
    """Give the data without the coordinates and dates that were typed on the page."""
    return replace(data, environments=tuple(entry for entry in data.environments if entry.file.name != TYPED_FILE))


def to_be_typed(data: DataSpec, files: Files) -> pd.DataFrame:
    """Tabulate the environments whose files lack coordinates or a planting date, with what is known or was typed.

    A row that stands for a location in all years is left out, since it can have no date.
    """
    in_files = environments_of(without_typed(data), files)
    lacking = in_files[in_files[["latitude", "longitude", "start"]].isna().any(axis=1) & ~in_files["is_whole_location"]]
    known = environments_of(data, files).reindex(lacking.index)
    harvest = known["start"] + pd.to_timedelta(known["days"].astype(float), unit="D")
    table = known[["latitude", "longitude"]].astype(float).assign(planting=known["start"], harvest=harvest)
    return table.rename_axis("environment").reset_index()


def typed_source(typed: pd.DataFrame, data: DataSpec, files: Files) -> Source | None:
    """Write a completed table of `to_be_typed` as a table of environments, with only what the other files lack."""
    in_files = environments_of(without_typed(data), files).reindex(typed["environment"])
    table = typed.set_index("environment")
    for column in ("latitude", "longitude"):
        table[column] = table[column].mask(in_files[column].notna())
    for column in ("planting", "harvest"):
        is_wanted = in_files["start"].isna() & table["planting"].notna()
        table[column] = pd.to_datetime(table[column]).dt.strftime("%Y-%m-%d").where(is_wanted)
    table = table.dropna(how="all").dropna(how="all", axis=1)
    return table_file(table.reset_index(), TYPED_FILE) if len(table) else None


def with_typed(data: DataSpec, typed: FileRef | None) -> DataSpec:
    """Put a file of typed coordinates and dates in the place of any earlier one."""
    others = without_typed(data).environments
    return replace(data, environments=(*others, SiteFile(typed)) if typed else others)


def weather_source(result: WeatherResult) -> Source:
    """Give a fetch's weather as a file."""
    return table_file(result.weather, f"weather from {result.summary.spec.archive.title}.csv")
