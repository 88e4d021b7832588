"""Which days a fetch of weather needs at which points, and the fewest requests that give them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import spelling_key
from gs_core.domain.messages import Message
from gs_core.features.fetching.weather_sites import Site, doubts, point_of, shared_cells
from gs_core.features.fetching.weather_spec import Sowing, WeatherSpec
from gs_core.ingest.weather.archives import Archive, Span

MOST_REQUESTS = 5_000
# A season's last window may end after it, by up to an eighth of its length or half a month.
OVERHANG_SHARE = 0.125
OVERHANG_DAYS = 15


@dataclass(frozen=True)
class Season:
    """The days that an environment needs. For a past season, `name` is its location's."""

    name: str
    span: Span
    is_past_season: bool = False


@dataclass(frozen=True)
class WeatherPlan:
    """The `seasons` to fetch, the `requests` that cover them, and the `calls` that the service counts for those.

    `doubts` are on the coordinates of the `sites`, and `notes` name what will be lacking.
    """

    seasons: tuple[Season, ...]
    requests: tuple[Span, ...]
    calls: int
    sites: tuple[Site, ...]
    doubts: tuple[Message, ...]
    notes: tuple[Message, ...]

    def check(self, archive: Archive) -> None:
        """Refuse a fetch of nothing, or of more than can be had."""
        if not self.requests:
            raise InputError(Message("weather_fetch.nothing_to_fetch", reasons=self.notes))
        if len(self.requests) > MOST_REQUESTS:
            raise InputError(Message("weather_fetch.too_many", count=len(self.requests), most=MOST_REQUESTS))
        if self.calls > archive.calls_a_day:
            quota = archive.calls_a_day
            raise InputError(Message("weather_fetch.over_quota", service=archive.title, calls=self.calls, quota=quota))


def plan_weather(spec: WeatherSpec) -> WeatherPlan:
    """Work out a fetch, with no request."""
    spec.check()
    archive = spec.archive
    newest = date.fromisoformat(spec.today) - timedelta(archive.delay)
    wanted = [sowing for sowing in spec.sowings if not sowing.is_served]
    own = [(sowing, span) for sowing in wanted if (span := _span_of(sowing, spec))]
    seasons = [
        Season(sowing.environment, replace(span, first=max(span.first, archive.first_day), last=min(span.last, newest)))
        for sowing, span in own
        if span.first <= newest and span.last >= archive.first_day
    ]
    past = _past_seasons(spec, newest)
    if past:
        _refuse_namesakes(spec.sowings, past)
    seasons += past
    requests = _merged((season.span for season in seasons), archive)
    calls = math.ceil(sum(map(archive.calls, requests)))
    asked_points = {(span.latitude, span.longitude) for span in requests}
    sites, doubted = doubts([sowing for sowing in spec.sowings if point_of(sowing) in asked_points])
    notes = [*_lacking(wanted), *_out_of_range(own, spec, newest), *shared_cells(sites, archive)]
    unplaced = [sowing.environment for sowing, _ in own if not sowing.location]
    if spec.past_seasons and unplaced:
        notes.append(Message("weather_fetch.no_location", environments=unplaced))
    if archive.calls_an_hour < calls <= archive.calls_a_day:
        notes.append(Message("weather_fetch.over_an_hour", service=archive.title, quota=archive.calls_an_hour))
    return WeatherPlan(tuple(seasons), requests, calls, sites, doubted, tuple(notes))


def _span_of(sowing: Sowing, spec: WeatherSpec) -> Span | None:
    """Give the days from planting to harvest, or to the end of the last window. None without coordinates or a date."""
    point = point_of(sowing)
    if point is None or sowing.start is None:
        return None
    start = date.fromisoformat(sowing.start)
    days = sowing.days or math.ceil(spec.usual_days * (1 + OVERHANG_SHARE)) + OVERHANG_DAYS
    return Span(*point, start, start + timedelta(days))


def _past_seasons(spec: WeatherSpec, newest: date) -> list[Season]:
    """Move each location's latest season to the latest years in which it would be over, as the outlook does.

    A year in which the location has an environment counts as one of them, and needs no further weather.
    """
    by_location = defaultdict(list)
    for sowing in sorted(spec.sowings, key=lambda sowing: (sowing.start or "", sowing.days or math.inf)):
        if sowing.location and sowing.start:
            by_location[sowing.location].append(sowing)
    seasons = []
    for location, sowings in by_location.items():
        placed = next((sowing for sowing in reversed(sowings) if point_of(sowing)), sowings[-1])
        latest = _span_of(replace(sowings[-1], latitude=placed.latitude, longitude=placed.longitude), spec)
        if latest is None:
            continue
        moved = (_moved_to(year, latest) for year in range(newest.year, spec.archive.first_day.year - 1, -1))
        finished = [span for span in moved if span.last <= newest][: spec.past_seasons]
        sown_years = {pd.Timestamp(sowing.start).year for sowing in sowings}
        seasons += [Season(location, span, True) for span in finished[::-1] if span.first.year not in sown_years]
    return seasons


def _moved_to(year: int, span: Span) -> Span:
    """Give the same season in another year. 29 February becomes the 28th where there is none."""
    first = (pd.Timestamp(span.first) + pd.DateOffset(years=year - span.first.year)).date()
    return replace(span, first=first, last=first + (span.last - span.first))


def _refuse_namesakes(sowings: tuple[Sowing, ...], past: list[Season]) -> None:
    """Refuse an environment whose rows could not be told from those of a location at other coordinates."""
    locations = {spelling_key(sowing.location) for sowing in sowings if sowing.location}
    points = {spelling_key(season.name): (season.span.latitude, season.span.longitude) for season in past}
    for sowing in sowings:
        name = spelling_key(sowing.environment)
        point = point_of(sowing)
        is_its_location = name == spelling_key(sowing.location) and points.get(name, point) == point
        if point and name in locations and not is_its_location:
            raise InputError(Message("weather_fetch.namesake", environment=sowing.environment))


def _merged(spans: Iterable[Span], archive: Archive) -> tuple[Span, ...]:
    """Join the spans of a point wherever one request counts as no more calls than two."""
    requests: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.latitude, span.longitude, span.first)):
        if requests and (requests[-1].latitude, requests[-1].longitude) == (span.latitude, span.longitude):
            both = replace(requests[-1], last=max(requests[-1].last, span.last))
            overlaps = span.first <= requests[-1].last
            if overlaps or archive.calls(both) <= archive.calls(requests[-1]) + archive.calls(span):
                requests[-1] = both
                continue
        requests.append(span)
    return tuple(requests)


def _lacking(sowings: list[Sowing]) -> list[Message]:
    """Name the environments that cannot be fetched, with what each lacks."""
    blank = [sowing.environment for sowing in sowings if None in (sowing.latitude, sowing.longitude)]
    impossible = [sowing.environment for sowing in sowings if not point_of(sowing) and sowing.environment not in blank]
    undated = [sowing.environment for sowing in sowings if sowing.start is None]
    notes = []
    if blank:
        notes.append(Message("weather_fetch.no_coordinates", environments=blank))
    if impossible:
        notes.append(Message("weather_fetch.impossible_coordinates", environments=impossible))
    if undated:
        notes.append(Message("weather_fetch.no_planting", environments=undated))
    return notes


def _out_of_range(own: list[tuple[Sowing, Span]], spec: WeatherSpec, newest: date) -> list[Message]:
    """Name the environments whose season starts before the service's weather, or ends after it."""
    archive = spec.archive
    to_come = []
    under_way = []
    too_early = []
    without_radiation = []
    for sowing, span in own:
        if span.first > newest:
            to_come.append(sowing.environment)
        elif span.first + timedelta(sowing.days or spec.usual_days) > newest:
            under_way.append(sowing.environment)
        if span.first < archive.first_day:
            too_early.append(sowing.environment)
        elif span.first < archive.first_radiation:
            without_radiation.append(sowing.environment)
    notes = []
    if to_come and spec.past_seasons:
        notes.append(Message("weather_fetch.to_come", environments=to_come))
    elif to_come:
        notes.append(Message("weather_fetch.to_come_without_past", environments=to_come))
    if under_way:
        notes.append(Message("weather_fetch.under_way", environments=under_way))
    if too_early:
        year = archive.first_day.year
        notes.append(Message("weather_fetch.too_early", service=archive.title, year=year, environments=too_early))
    if without_radiation:
        year = archive.first_radiation.year
        notes.append(
            Message("weather_fetch.no_radiation", service=archive.title, year=year, environments=without_radiation)
        )
    return notes
