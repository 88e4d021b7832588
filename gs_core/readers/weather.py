"""Daily or hourly weather, of environments or of locations, as daily rows."""

import re
from dataclasses import replace

import pandas as pd

from gs_core.data.errors import InputError, quoted
from gs_core.readers import names
from gs_core.readers.environments import place_names
from gs_core.readers.names import keyword
from gs_core.readers.roles import NO_TRAIT, holds_numbers
from gs_core.readers.sites import PLACE_WORDS, Layout, SiteOptions, SiteReading, SiteTable
from gs_core.readers.source import Source
from gs_core.readers.weather_services import one_table, stations
from gs_core.readers.weather_units import in_usual_unit

TIME_WORDS = {
    "date": ("date", "datetime", "timestamp", "yyyymmdd", "data", "fecha", "datum", "time"),
    "year": names.YEAR,
    "day-of-year": ("doy", "yday", "dayofyear", "julianday"),
    "month": ("month", "mo", "mm"),
    "day": ("day", "dy", "dd"),
    "hour": ("hour", "hr", "time", "hora", "horautc"),
}
# Codes and compass directions have no mean.
NO_AMOUNT = re.compile("code|direction|direção", re.IGNORECASE)
NO_WEATHER = frozenset((*NO_TRAIT, *names.NO_MEASURE, *(word for words in TIME_WORDS.values() for word in words)))
WEATHER = Layout(
    {**PLACE_WORDS, **TIME_WORDS, **names.WEATHER},
    "other",
    lambda cells: holds_numbers(cells) and keyword(cells.name) not in NO_WEATHER and not NO_AMOUNT.search(cells.name),
    one_table,
)
FULL_DAY, FILLS, STATION = 0.75, ("-999", "-9999"), "station"


def read_weather(source: Source, options: SiteOptions) -> SiteReading:
    """`rows` have a `date`, and known variables under their roles' names, in the units of `weather_units`."""
    file = SiteTable(
        source, replace(options, table=replace(options.table, missing=(*options.table.missing, *FILLS))), WEATHER
    )
    (by, labels), dates = _places(file), _dates(file)
    values = pd.DataFrame({role: file.numbers(role) for role in names.WEATHER if role in file.column})
    for column in file.rest:
        values[f"{column} (as given)" if column in (*names.WEATHER, "gdd", "kdd") else column] = file.numbers_in(column)
    if values.isna().all(axis=None):
        raise InputError(
            f"{file.name}: there is no usable weather, since no column holds a measurement. Use another station."
        )
    times = file.labels("date") + file.labels("hour")
    usual = times.groupby([labels, dates]).nunique().groupby(level=0).median() // 1
    values = values.apply(in_usual_unit, args=(file, labels.map(usual)))
    if "Daymet" in str(file.table.above) and {"radiation", "day-length"} <= set(values):
        # Daymet's radiation is the mean over daylight.
        values["radiation"] *= values["day-length"] / 24
    if "radiation" in values and usual.min() > 1:
        # Stations leave the night blank.
        dark = values["radiation"].isna().groupby([labels, times.str[-8:]]).transform("mean") > 0.5
        working = values["radiation"].notna().groupby([labels, dates]).transform("any")
        values["radiation"] = values["radiation"].mask(dark & working & values["radiation"].isna(), 0).clip(lower=0)
    if {"tmin", "tmax"} <= set(values) and (values["tmin"] > values["tmax"]).mean() > 0.5:
        raise InputError(f"{file.name}: the least temperature is above the greatest on most days. Swap their columns.")
    moments = pd.DataFrame({"place": labels, "date": dates, "time": times})
    fresh = ~moments.join(values.add_prefix("value ")).duplicated()
    twice, day = moments[fresh].duplicated(), [labels[fresh], dates[fresh]]
    # When the clocks go back, one hour comes twice.
    clock_change = twice.groupby(day).transform("sum") <= twice.groupby(day).transform("size") / 25
    for row in twice.index[twice & ~clock_change][:1]:
        raise InputError(
            f"{file.name}, row {row}: {quoted(labels[row])} has two different rows for {dates[row]:%Y-%m-%d}. "
            "Keep one or, for hourly weather, give the time."
        )
    rows = _daily(values[fresh], labels[fresh].rename("name"), dates[fresh].rename("date"))
    return SiteReading(file.name, file.roles, by, rows.reset_index("date"), tuple(file.notes), stations(file.table))


def _places(file: SiteTable) -> tuple[str, pd.Series]:
    if file.options.place:
        return STATION, pd.Series(file.options.place, file.cells.index)
    if file.table.cells.preface or not PLACE_WORDS.keys() & file.column.keys():
        return STATION, file.labels("location")
    return place_names(file, with_year=False)


def _dates(file: SiteTable) -> pd.Series:
    if "date" in file.column or "year" not in file.column:
        role = file.require("date", "day")
        dates = file.dates(role)
    else:
        years, role = file.numbers(file.require("year")), file.require("day-of-year", "day")
        if role == "day" and "month" in file.column:
            parts = {"year": years, "month": file.numbers("month"), "day": file.numbers("day")}
            dates = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
        else:
            days = file.numbers(role).where(lambda day: day.between(1, 366))
            first = pd.to_datetime(pd.DataFrame({"year": years, "month": 1, "day": 1}), errors="coerce")
            dates = first + pd.to_timedelta(days - 1, unit="D")
            dates = dates.where(dates.dt.year == years)
    file.refuse(dates.isna(), role, "gives no date. Correct it, or delete the row.")
    return dates


def _daily(values: pd.DataFrame, places: pd.Series, dates: pd.Series) -> pd.DataFrame:
    """A day with under three quarters of its place's usual readings is a gap."""
    days = values.groupby([places, dates])
    daily, readings = days.mean(), days.size().groupby(level=0).transform("median") // 1
    full = days.count().ge(FULL_DAY * readings, axis=0)
    for role in daily.columns.intersection(["rain", "radiation"]):
        daily[role] = days[role].sum()
    for role, how in (("tmax", "max"), ("tmin", "min")):
        if role in daily:
            daily[role] = days[role].agg(how)
        elif "tmean" in daily and readings.max() > 1:
            daily[role], full[role] = days["tmean"].agg(how), full["tmean"] & (readings > 1)
    return daily.where(full)
