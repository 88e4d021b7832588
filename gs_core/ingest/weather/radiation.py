"""Daily radiation whose heading does not settle its meaning: Daymet's mean over daylight, and numbers with no unit."""

import pandas as pd

from gs_core.domain.daylight import DAYLIGHT_FLUX, MJ_IN_A_WATT_HOUR, daily_radiation, day_length
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest.tables.roled_table import SiteTable
from gs_core.ingest.tables.roles import named
from gs_core.ingest.weather.services import is_daymet, stations, unit_of

POWER_RADIATION = "allskysfcswdwn"
DAYMET_RADIATION = "srad (W/m^2)"
# The top of the atmosphere gets at most 48.5 MJ/m² a day, and the ground about 11 kWh/m².
MOST_MJ = 50
MOST_KWH = 11
# A place has a day above 11 MJ/m² among so many warm days, or so many days of the year.
WARM_CELSIUS = 18
WARM_DAYS = 30
MOST_OF_A_YEAR = 270
MJ_IN = {"MJ/m²": 1, "kWh/m²": 3.6, "W/m²": 24 * MJ_IN_A_WATT_HOUR}


def with_daily_radiation(values: pd.DataFrame, file: SiteTable, places: pd.Series, dates: pd.Series) -> pd.DataFrame:
    """Settle the `radiation` of daily rows as MJ/m². What cannot be settled becomes a variable of another name."""
    column = file.column["radiation"]
    unit = keyword(unit_of(column, file.table))
    if is_daymet(file.table, column):
        if unit == "wm2":
            return _from_daylight_flux(values, values["radiation"] / MJ_IN["W/m²"], file, dates)
        if not unit and values["radiation"].max() > MOST_MJ:
            return _from_daylight_flux(values, values["radiation"], file, dates)
    if column == DAYMET_RADIATION:
        file.notes.append(Message("radiation.maybe_daymet", file=file.name, column=column))
        return values.assign(radiation=values["radiation"] / MJ_IN["W/m²"]).rename(columns={"radiation": column})
    return values if unit else _by_size(values, file, places, dates)


def _from_daylight_flux(values: pd.DataFrame, flux: pd.Series, file: SiteTable, dates: pd.Series) -> pd.DataFrame:
    """Multiply Daymet's mean over daylight by the file's day length, or else by that of the file's latitude."""
    latitude = stations(file.table)["latitude"].iloc[0]
    latitude_columns = named(("latitude", "lat"), list(file.cells), {})
    if latitude_columns:
        latitude = file.numbers_in(latitude_columns[0]).to_numpy()
    hours = pd.Series(day_length(dates.dt.day_of_year.to_numpy(), latitude), values.index)
    if "day-length" in values:
        hours = values["day-length"].fillna(hours)
    column = file.column["radiation"]
    if hours.isna().all():
        file.notes.append(Message("radiation.needs_latitude", file=file.name, column=column))
        return values.assign(radiation=flux).rename(columns={"radiation": DAYLIGHT_FLUX})
    if "day-length" not in values:
        file.notes.append(Message("radiation.by_latitude", file=file.name, column=column))
    elif "Daymet" not in str(file.table.above):
        file.notes.append(Message("radiation.by_day_length", file=file.name, column=column))
    return values.assign(radiation=daily_radiation(flux, hours))


def _by_size(values: pd.DataFrame, file: SiteTable, places: pd.Series, dates: pd.Series) -> pd.DataFrame:
    """Convert each place's radiation to MJ/m², inferring its unit from the size of the values.

    Where the unit cannot be inferred, the values move to a separate column whose name ends in "(unit unknown)".
    """
    column = file.column["radiation"]
    is_power = keyword(column) == POWER_RADIATION
    days = values.assign(date=dates).dropna(subset="radiation")
    unit_at = {place: _unit_shown(place_days, is_power=is_power) for place, place_days in days.groupby(places)}
    factors = places.map(unit_at).map(MJ_IN).astype(float)
    for unit in sorted(set(unit_at.values()) - {"MJ/m²", ""}):
        file.notes.append(Message("radiation.unit_by_size", file=file.name, column=column, unit=unit))
    settled = values.assign(radiation=values["radiation"] * factors)
    unclear = [place for place, unit in unit_at.items() if not unit]
    if unclear:
        if len(unit_at) > 1:
            file.notes.append(Message("radiation.unit_unknown_at", file=file.name, column=column, places=unclear))
        else:
            file.notes.append(Message("radiation.unit_unknown", file=file.name, column=column))
        settled[f"{column} (unit unknown)"] = values["radiation"].where(factors.isna())
    return settled.drop(columns="radiation") if unclear and factors.isna().all() else settled


def _unit_shown(days: pd.DataFrame, *, is_power: bool) -> str:
    """Name the unit of one place's daily radiation, or give "" if its size leaves doubt.

    POWER has MJ/m², kWh/m² or W/m², by the community chosen. Other files are in MJ/m² unless the values rule it out.
    """
    peak = days["radiation"].max()
    if days["radiation"].quantile(0.95) > MOST_MJ:
        return "W/m²" if is_power else ""
    if peak > MOST_KWH:
        return "MJ/m²"
    temperature = days.reindex(columns=["tmean", "tmin", "tmax"])
    mean = temperature["tmean"].fillna((temperature["tmin"] + temperature["tmax"]) / 2)
    too_dim = (mean >= WARM_CELSIUS).sum() >= WARM_DAYS or days["date"].dt.day_of_year.nunique() >= MOST_OF_A_YEAR
    if is_power:
        return "kWh/m²" if too_dim else ""
    return "" if too_dim else "MJ/m²"
