"""Fetches the daily weather of environments and of their locations' past seasons, as one table."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date, timedelta
from time import sleep

import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import Cost
from gs_core.features.data import START, Files
from gs_core.features.fetching.session import permit_of, resumable
from gs_core.features.fetching.weather_plan import Season, WeatherPlan, plan_weather
from gs_core.features.fetching.weather_result import WeatherResult, WeatherSummary
from gs_core.features.fetching.weather_spec import WeatherSpec
from gs_core.ingest.servers.replies import Journal
from gs_core.ingest.weather.archives import FETCHED_UNITS
from gs_core.ingest.weather.asking import LATE_DAYS, WeatherWeb, fetch_days

# A service replaces its first estimates for up to four months.
PROVISIONAL_DAYS = 120


def weather_cost(spec: WeatherSpec, files: Files) -> Cost:
    """Give a rough cost. The time is the service's, and cannot be known."""
    plan = plan_weather(spec)
    plan.check(spec.archive)
    return START + Cost(len(plan.requests) + plan.calls / 10, 0.2)


def run_weather(spec: WeatherSpec, files: Files, monitor: Monitor) -> WeatherResult:
    """Fetch as a job, from where an earlier attempt stopped."""
    with resumable(permit_of(monitor).folder) as journal:
        return fetch_weather(spec, journal, monitor)


def fetch_weather(spec: WeatherSpec, journal: Journal, monitor: Monitor) -> WeatherResult:
    """Fetch all that the spec needs, one request at a time, or raise InputError: no part of it is given alone."""
    plan = plan_weather(spec)
    plan.check(spec.archive)
    today = date.fromisoformat(spec.today)
    days_of = _days_of_seasons(spec, plan, journal, monitor)
    weather = _weather_table(days_of)
    if weather.empty:
        raise InputError(Message("weather_fetch.none_yet", service=spec.archive.title))
    replies = journal.table
    fetched = replies["fetched"].max()
    notes = (*plan.doubts, *plan.notes, *_gaps(days_of, spec), *_provisional(days_of, today))
    summary = WeatherSummary(spec=spec, fetched=fetched, credit=_credit(spec, fetched), notes=notes)
    return WeatherResult(summary=summary, weather=weather, seasons=_coverage(days_of), replies=replies)


def _days_of_seasons(
    spec: WeatherSpec, plan: WeatherPlan, journal: Journal, monitor: Monitor
) -> dict[Season, pd.DataFrame]:
    """Make the plan's requests, and cut each season's days from the replies. A day that they lack is NaN."""
    at_point = defaultdict(list)
    done = 0.0

    def pause(seconds: float) -> None:
        monitor.progress(done, Message("stage.waiting_to_ask", seconds=seconds))
        sleep(seconds)

    with WeatherWeb(spec.address, journal, pause=pause) as web:
        for at, span in enumerate(plan.requests):
            done = at / len(plan.requests)
            monitor.progress(done, Message("stage.request", number=at + 1, total=len(plan.requests)))
            days = fetch_days(web, spec.archive, span, date.fromisoformat(spec.today))
            at_point[span.latitude, span.longitude].append(days)
    weather = {point: pd.concat(parts) for point, parts in at_point.items()}
    return {
        season: weather[season.span.latitude, season.span.longitude].reindex(
            pd.date_range(season.span.first, season.span.last, name="date")
        )
        for season in plan.seasons
    }


def _weather_table(days_of: Mapping[Season, pd.DataFrame]) -> pd.DataFrame:
    """Stack the seasons under headings with units.

    Past seasons stand under their location's name, and the first column is then headed `location`. A name there that
    is no location's is read as an environment's.
    """
    heading = "location" if any(season.is_past_season for season in days_of) else "environment"
    parts = [days.dropna(how="all").reset_index().assign(**{heading: season.name}) for season, days in days_of.items()]
    table = pd.concat(parts, ignore_index=True).drop_duplicates([heading, "date"])
    table["date"] = table["date"].dt.strftime("%Y-%m-%d")
    headings = {variable: f"{variable} ({unit})" for variable, unit in FETCHED_UNITS.items()}
    return table[[heading, "date", *FETCHED_UNITS]].rename(columns=headings).reset_index(drop=True)


def _coverage(days_of: Mapping[Season, pd.DataFrame]) -> pd.DataFrame:
    """Tabulate each season's days, and those that have every variable."""
    return pd.DataFrame(
        {
            "name": season.name,
            "kind": "past season" if season.is_past_season else "environment",
            "first": season.span.first.isoformat(),
            "last": season.span.last.isoformat(),
            "days": len(days),
            "complete_days": len(days.dropna()),
        }
        for season, days in days_of.items()
    )


def _gaps(days_of: Mapping[Season, pd.DataFrame], spec: WeatherSpec) -> list[Message]:
    """Name the places that lack values which the service should have, and those whose last days are yet to come."""
    due = pd.Timestamp(spec.today) - pd.Timedelta(days=LATE_DAYS)
    with_gaps: dict[str, None] = {}
    late: dict[str, None] = {}
    for season, days in days_of.items():
        is_missing = days.isna()
        is_missing["radiation"] &= days.index >= pd.Timestamp(spec.archive.first_radiation)
        missing_days = days.index[is_missing.any(axis=1)]
        if (missing_days <= due).any():
            with_gaps[season.name] = None
        elif len(missing_days):
            late[season.name] = None
    notes = []
    if with_gaps:
        notes.append(Message("weather_fetch.gaps", service=spec.archive.title, places=list(with_gaps)))
    if late:
        notes.append(Message("weather_fetch.last_days_missing", service=spec.archive.title, places=list(late)))
    return notes


def _provisional(days_of: Mapping[Season, pd.DataFrame], today: date) -> list[Message]:
    """Name the places with days that the service may still revise, and the date by which it will have."""
    recent = [season for season in days_of if (today - season.span.last).days < PROVISIONAL_DAYS]
    if not recent:
        return []
    settled = max(season.span.last for season in recent) + timedelta(PROVISIONAL_DAYS)
    places = list(dict.fromkeys(season.name for season in recent))
    return [Message("weather_fetch.provisional", days=PROVISIONAL_DAYS, places=places, date=settled)]


def _credit(spec: WeatherSpec, fetched: str) -> Message:
    if spec.service == "power":
        return Message("weather_fetch.credit_power", date=fetched[:10])
    return Message("weather_fetch.credit_open_meteo", date=fetched[:10])
