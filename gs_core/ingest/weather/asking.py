"""Asks a service for the weather of a span of days, and takes only a reply that has them all."""

import json
from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.servers.replies import Reply
from gs_core.ingest.servers.web import TOO_MANY_REQUESTS, Interrupted, Web, request_line
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.tables.table import TableOptions
from gs_core.ingest.weather.archives import FETCHED_UNITS, Archive, CutShort, Span
from gs_core.ingest.weather.reading import read_weather

if TYPE_CHECKING:
    import httpx

# Open-Meteo names the limit that was passed, and sends no Retry-After.
LIMIT_SECONDS = {"Minutely": 60, "Hourly": 3600, "Daily": 24 * 3600}
# Radiation comes up to a week late, so a variable may be lacking on so many of the latest days.
LATE_DAYS = 10
FILLS = ("-999", "-999.0", "-999.00", "-99", "-99.0", "-99.00")


class WeatherWeb(Web):
    """The server of a weather service."""

    def asked_wait(self, response: "httpx.Response", text: str) -> float:
        """Give the seconds of Retry-After, or else those of the limit that the reply names."""
        asked = super().asked_wait(response, text)
        if asked > 0 or response.status_code != TOO_MANY_REQUESTS:
            return asked
        return next((seconds for limit, seconds in LIMIT_SECONDS.items() if f"{limit} API request" in text), 0)


def fetch_days(web: Web, archive: Archive, span: Span, today: date) -> pd.DataFrame:
    """Fetch a span as a table of dates × variables, in the usual units.

    It ends early only if the service says that it has no later day. A faulty reply is not recorded, so that a fetch
    that resumes asks for it again.
    """
    query = archive.query(span)
    checked: list[pd.DataFrame] = []

    def ask() -> Reply:
        for attempt in range(web.patience.attempts):
            if attempt:
                web.pause(web.patience.first_pause * 2 ** (attempt - 1))
            reply = web.ask("GET", web.address, query)
            try:
                if reply.status == 200:
                    checked.append(_days_in(reply, web, archive, span, today))
            except CutShort:
                continue
            return reply
        raise Interrupted(Message("weather_fetch.cut_short", host=web.host))

    reply = web.kept(request_line("GET", web.address, query), ask)
    if checked:
        return checked[0]
    if reply.status == 200:
        try:
            return _days_in(reply, web, archive, span, today)
        except CutShort as error:
            raise InputError(Message("weather_fetch.cut_short", host=web.host)) from error
    last = archive.stated_last_day(reply.text)
    if last is None or last >= span.last:
        cause = web.excerpt(_cause_in(reply.text))
        raise InputError(Message("weather_fetch.refused", host=web.host, status=reply.status, cause=cause))
    return fetch_days(web, archive, replace(span, last=last), today) if last >= span.first else no_days()


def no_days() -> pd.DataFrame:
    """Give a table of weather with no day in it."""
    return pd.DataFrame(index=pd.DatetimeIndex([], name="date"), columns=list(FETCHED_UNITS), dtype=float)


def _days_in(reply: Reply, web: Web, archive: Archive, span: Span, today: date) -> pd.DataFrame:
    """Read a reply as an upload would be read, and check its days against those that were asked for."""
    table = archive.table(reply.text)
    if table is None:
        raise Interrupted(Message("weather_fetch.not_weather", host=web.host, text=web.excerpt(_cause_in(reply.text))))
    try:
        reading = read_weather(Source(f"{archive.title}.csv", table.encode()), SiteOptions(TableOptions(missing=FILLS)))
    except InputError as error:
        if error.message.id != "weather.no_measurement":
            raise Interrupted(Message("weather_fetch.unreadable", host=web.host, cause=error.message)) from error
        days = no_days()
    else:
        days = reading.rows.set_index("date").reindex(columns=list(FETCHED_UNITS))
        last = min(span.last, archive.stated_last_day(reply.text) or span.last)
        asked = pd.date_range(span.first, last, name="date")
        if not asked.isin(days.index).all():
            raise CutShort
        days = days.reindex(asked)
    due = min(span.last, today - timedelta(LATE_DAYS))
    starts = dict.fromkeys(FETCHED_UNITS, span.first) | {"radiation": max(span.first, archive.first_radiation)}
    lacking = [variable for variable, start in starts.items() if start <= due and not days[variable].count()]
    if lacking:
        where = f"{span.latitude:g}, {span.longitude:g}"
        variables = [Message("table.column_name", name=variable) for variable in lacking]
        raise Interrupted(Message("weather_fetch.all_fill", host=web.host, variables=variables, coordinates=where))
    return days


def _cause_in(text: str) -> str:
    """Find the cause in an error: POWER's `messages` or `detail`, Open-Meteo's `reason`, or else the whole text."""
    try:
        error = json.loads(text)
        cause = error.get("messages") or error.get("detail") or error.get("reason") or text
        if isinstance(cause, str):
            return cause
        return " ".join(part if isinstance(part, str) else f"{part['loc'][-1]}: {part['msg']}" for part in cause)
    except (ValueError, AttributeError, LookupError, TypeError):
        return text
