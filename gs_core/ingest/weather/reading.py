"""Daily or hourly weather, of environments or of locations, as daily rows."""

import re
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import PLACE_WORDS, Layout, SiteOptions, SiteReading, SiteTable
from gs_core.ingest.tables.roles import NO_TRAIT
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.weather.environments import place_names
from gs_core.ingest.weather.radiation import with_daily_radiation
from gs_core.ingest.weather.services import one_table, passed_over, stations
from gs_core.ingest.weather.units import in_usual_unit, is_amount

TIME = {"date": names.TIME["date"], "year": names.YEAR} | names.TIME
# Codes and compass directions have no mean.
NO_AMOUNT = re.compile("code|direction|direção", re.IGNORECASE)
NO_WEATHER = frozenset((*NO_TRAIT, *names.NO_MEASURE, *(word for words in TIME.values() for word in words)))
WEATHER = Layout(
    {**PLACE_WORDS, **TIME, **names.WEATHER},
    "other",
    lambda cells: holds_numbers(cells) and keyword(cells.name) not in NO_WEATHER and not NO_AMOUNT.search(cells.name),
    one_table,
)
TIME_OF_DAY = r"[ T]([0-9]{1,2}:.*)"
FULL_DAY = 0.75
FILLS = ("-999", "-9999")
STATION = "station"


def read_weather(source: Source, options: SiteOptions) -> SiteReading:
    """Read daily or hourly weather as daily rows.

    The rows have a `date`, and the known variables under their roles' names, in the units of `units.UNITS`.
    """
    table_options = replace(options.table, missing=(*options.table.missing, *FILLS))
    file = SiteTable(source, replace(options, table=table_options), WEATHER)
    by, labels = _places(file)
    dates = _dates(file)
    values = pd.DataFrame({role: file.numbers(role) for role in names.WEATHER if role in file.column})
    for column in file.rest:
        values[_further_name(column)] = file.numbers_in(column)
    if values.isna().all(axis=None):
        raise InputError(Message("weather.no_measurement", file=file.name))
    times = file.labels("date") + file.labels("hour")
    clock = file.labels("date").str.extract(TIME_OF_DAY)[0].fillna("") + file.labels("hour")
    readings_a_day = times.groupby([labels, dates]).nunique().groupby(level=0).median() // 1
    values = values.apply(in_usual_unit, args=(file, labels.map(readings_a_day)))
    if "radiation" in values and readings_a_day.min() <= 1:
        values = with_daily_radiation(values, file, labels, dates)
    if "radiation" in values and readings_a_day.min() > 1:
        values["radiation"] = _with_dark_hours(values["radiation"], labels, dates, clock)
    if {"tmin", "tmax"} <= set(values) and (values["tmin"] > values["tmax"]).mean() > 0.5:
        raise InputError(Message("weather.extremes_swapped", file=file.name))
    moments = pd.DataFrame({"place": labels, "date": dates, "time": times})
    is_distinct = ~moments.join(values.add_prefix("value ")).duplicated()
    _refuse_repeated_moments(file, moments[is_distinct])
    amounts = [
        "rain",
        "radiation",
        *(_further_name(column) for column in file.rest if is_amount(column, file, readings_a_day)),
    ]
    rows = _daily(
        values[is_distinct],
        labels[is_distinct].rename("name"),
        dates[is_distinct].rename("date"),
        clock[is_distinct],
        amounts,
    )
    _note_unused(file, values, rows)
    return SiteReading(
        file.name,
        file.roles,
        by,
        rows.reset_index("date"),
        tuple(file.notes),
        stations(file.table),
        options.fetched_for,
    )


def _with_dark_hours(radiation: pd.Series, places: pd.Series, dates: pd.Series, clock: pd.Series) -> pd.Series:
    """Fill in zeros for the night: the hours that a station mostly leaves blank, on days with readings."""
    is_dark = radiation.isna().groupby([places, clock]).transform("mean") > 0.5
    is_working = radiation.notna().groupby([places, dates]).transform("any")
    return radiation.mask(is_dark & is_working & radiation.isna(), 0).clip(lower=0)


def _refuse_repeated_moments(file: SiteTable, moments: pd.DataFrame) -> None:
    """Refuse two rows of one place, date and time. One in 25 is allowed, for the day when the clocks go back."""
    twice = moments.duplicated()
    by_day = twice.groupby([moments["place"], moments["date"]])
    is_clock_change = by_day.transform("sum") <= by_day.transform("size") / 25
    conflicting = twice & ~is_clock_change
    if conflicting.any():
        row = conflicting.idxmax()
        place = moments.at[row, "place"]
        date = moments.at[row, "date"].date()
        raise InputError(Message("weather.day_twice", file=file.name, row=row, place=place, date=date))


def _note_unused(file: SiteTable, readings: pd.DataFrame, daily: pd.DataFrame) -> None:
    """Name the columns of weather that gave no daily value."""
    lost = [file.column.get(name, name) for name in readings if readings[name].count() and not daily[name].count()]
    if lost:
        file.notes.append(Message("weather.too_few_readings", file=file.name, columns=lost))
    unread = passed_over(file.table)
    if unread:
        file.notes.append(Message("weather.earlier_tables", file=file.name, columns=unread))


def _further_name(column: str) -> str:
    """Name an extra weather variable by its heading, adding "(as given)" if a built-in variable has that name."""
    return f"{column} (as given)" if column in (*names.WEATHER, "gdd", "kdd") else column


def _places(file: SiteTable) -> tuple[str, pd.Series]:
    """Tell whether the rows are by environment, location or station, and give each row's name."""
    if file.options.place:
        return STATION, pd.Series(file.options.place, file.cells.index)
    if file.table.cells.preface or not PLACE_WORDS.keys() & file.column.keys():
        return STATION, file.labels("location")
    return place_names(file, with_year=False)


def _dates(file: SiteTable) -> pd.Series:
    """Read each row's date: from a column of dates, from year, month and day, or from year and day of the year."""
    if "date" in file.column or "year" not in file.column:
        role = file.require("date", "day")
        dates = file.dates(role)
    else:
        years = file.numbers(file.require("year"))
        role = file.require("day-of-year", "day")
        if role == "day" and "month" in file.column:
            parts = {"year": years, "month": file.numbers("month"), "day": file.numbers("day")}
            dates = pd.to_datetime(pd.DataFrame(parts), errors="coerce")
        else:
            days = file.numbers(role).where(lambda day: day.between(1, 366))
            first = pd.to_datetime(pd.DataFrame({"year": years, "month": 1, "day": 1}), errors="coerce")
            dates = first + pd.to_timedelta(days - 1, unit="D")
            dates = dates.where(dates.dt.year == years)
    file.refuse(dates.isna(), role, Message("weather.no_date"))
    return dates


def _daily(
    values: pd.DataFrame, places: pd.Series, dates: pd.Series, clock: pd.Series, amounts: list[str]
) -> pd.DataFrame:
    """Reduce sub-daily readings to one row for each place and day.

    The `amounts` are summed, `tmax` and `tmin` take the day's extreme, and other variables are averaged. If the file
    lacks `tmax` or `tmin`, it is derived from the readings of `tmean`.

    A day with under three quarters of its place's median number of readings is NaN. The exception is a variable that is
    read once a day at a fixed hour of the `clock`, as a manned station reads its rain gauge.
    """
    days = values.groupby([places, dates])
    daily = days.mean()
    readings = days.size().groupby(level=0).transform("median") // 1
    full = days.count().ge(FULL_DAY * readings, axis=0)
    for name in daily.columns.intersection(amounts):
        daily[name] = days[name].sum()
    for role, how in (("tmax", "max"), ("tmin", "min")):
        if role in daily:
            daily[role] = days[role].agg(how)
        elif "tmean" in daily and readings.max() > 1:
            daily[role] = days["tmean"].agg(how)
            full[role] = full["tmean"] & (readings > 1)
    for name in values:
        counts = days[name].count()
        is_read_once_a_day = counts.max() == 1 and counts.sum() > 1
        if is_read_once_a_day and clock[values[name].notna()].nunique() == 1:
            full[name] = counts == 1
    return daily.where(full)
