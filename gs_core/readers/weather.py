"""Daily or hourly weather, of environments or of locations, as daily rows."""

import pandas as pd

from gs_core.data.errors import InputError, quoted
from gs_core.readers import names
from gs_core.readers.environments import place_names
from gs_core.readers.names import keyword
from gs_core.readers.roles import NO_TRAIT, holds_numbers
from gs_core.readers.sites import PLACE_WORDS, Layout, SiteOptions, SiteReading, SiteTable
from gs_core.readers.source import Source
from gs_core.readers.weather_units import daily_radiation, in_usual_unit

TIME_WORDS = {
    "date": ("date", "datetime", "timestamp", "yyyymmdd", "data", "fecha", "datum", "time"),
    "year": names.YEAR,
    "day-of-year": ("doy", "yday", "dayofyear", "julianday"),
    "month": ("month", "mo", "mm"),
    "day": ("day", "dy", "dd"),
    "hour": ("hour", "hr", "time", "hora"),
}
NO_WEATHER = frozenset((*NO_TRAIT, *names.NO_MEASURE, *(word for words in TIME_WORDS.values() for word in words)))
WEATHER = Layout(
    {**PLACE_WORDS, **TIME_WORDS, **names.WEATHER},
    "other",
    lambda cells: holds_numbers(cells) and keyword(cells.name) not in NO_WEATHER,
)
FULL_DAY = 0.75


def read_weather(source: Source, options: SiteOptions) -> SiteReading:
    """`rows` have a `date`, and known variables under their roles' names. Their units are those of `weather_units`."""
    file = SiteTable(source, options, WEATHER)
    by, labels = place_names(file, with_year=False)
    dates = _dates(file)
    values = pd.DataFrame({role: file.numbers(role) for role in names.WEATHER if role in file.column})
    for column in file.rest:
        values[f"{column} (as given)" if column in (*names.WEATHER, "gdd", "kdd") else column] = file.numbers_in(column)
    if values.empty:
        raise InputError(f"{file.name}: no column holds a weather variable as numbers. Add one, such as tmax or rain.")
    values = values.apply(in_usual_unit, args=(file,))
    if {"tmin", "tmax"} <= set(values) and (values["tmin"] > values["tmax"]).mean() > 0.5:
        raise InputError(f"{file.name}: the least temperature is above the greatest on most days. Swap their columns.")
    moments = pd.DataFrame({"place": labels, "date": dates, "time": file.labels("date") + file.labels("hour")})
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
    return SiteReading(file.name, file.roles, by, rows.reset_index("date"), tuple(file.notes))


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
    file.refuse(dates.isna(), role, "gives no date. Correct it, or delete the row.")
    return dates


def _daily(values: pd.DataFrame, places: pd.Series, dates: pd.Series) -> pd.DataFrame:
    """A day with under three quarters of its place's usual readings is a gap."""
    days = values.groupby([places, dates])
    daily, readings = days.mean(), days.size().groupby(level=0).transform("median") // 1
    full = days.count().ge(FULL_DAY * readings, axis=0)
    if "rain" in daily:
        daily["rain"] = days["rain"].sum()
    if "radiation" in daily:
        daily["radiation"] = daily_radiation(daily["radiation"], days["radiation"].max(), readings)
    for role, how in (("tmax", "max"), ("tmin", "min")):
        if role in daily:
            daily[role] = days[role].agg(how)
        elif "tmean" in daily and readings.max() > 1:
            daily[role], full[role] = days["tmean"].agg(how), full["tmean"] & (readings > 1)
    return daily.where(full)
