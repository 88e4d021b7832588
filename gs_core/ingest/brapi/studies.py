"""A study's environment: its name, location, year, dates and coordinates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.brapi.client import Client, NotOffered, Record, at, list_at, text_at
from gs_core.ingest.weather.environments import LONGEST_SEASON


@dataclass(frozen=True)
class Study:
    """One environment. What the server does not say is "" or None."""

    id: str
    name: str
    name_on_server: str
    location: str
    year: str
    planting: date | None
    harvest: date | None
    latitude: float | None
    longitude: float | None


def read_studies(client: Client, study_ids: Sequence[str]) -> list[Study]:
    """Describe these studies. One with an earlier one's name gets its ID after it, so that the two stay apart."""
    studies: list[Study] = []
    for study_id in study_ids:
        study = _read_study(client, study_id)
        is_taken = any(study.name.casefold() == earlier.name.casefold() for earlier in studies)
        studies.append(replace(study, name=f"{study.name} ({study.id})") if is_taken else study)
    return studies


def _read_study(client: Client, study_id: str) -> Study:
    try:
        record = client.one("studies", "studyDbId", study_id)
    except NotOffered as error:
        raise InputError(Message("brapi.no_study", study=study_id, base=client.server.base)) from error
    name = clean(text_at(record, "studyName")) or study_id
    location: Record = {}
    if location_id := text_at(record, "locationDbId"):
        with client.optional():
            location = client.one("locations", "locationDbId", location_id)
    planting = _date(text_at(record, "startDate"))
    harvest = _date(text_at(record, "endDate"))
    if planting and harvest and not 0 < (harvest - planting).days <= LONGEST_SEASON:
        client.notes.append(Message("brapi.end_unused", study=name, start=planting, end=harvest))
        harvest = None
    last_date = harvest or planting
    return Study(
        study_id,
        name,
        text_at(record, "studyName"),
        clean(text_at(record, "locationName") or text_at(location, "locationName")),
        _year_of_seasons(client, list_at(record, "seasons"), last_date) or (str(last_date.year) if last_date else ""),
        planting,
        harvest,
        *_coordinates(location),
    )


def _date(stamp: str) -> date | None:
    """Read the day of an ISO 8601 time. None if it is none."""
    try:
        return date.fromisoformat(stamp[:10])
    except ValueError:
        return None


def _year_of_seasons(client: Client, seasons: list, last_date: date | None) -> str:
    """Give the year of a study's first season, or "". Seasons are named by ID, which in Breedbase is the year."""
    if not seasons:
        return ""
    season = seasons[0]
    if not isinstance(season, dict):
        season_id = str(season)
        is_far_from_dates = last_date and season_id.isdecimal() and abs(int(season_id[:9]) - last_date.year) > 1
        season = {"year": "" if is_far_from_dates else season_id}
        with client.optional():
            listed = client.listed("seasons", "seasonDbId")
            season = next((row for row in listed if text_at(row, "seasonDbId") == season_id), season)
    year = re.search(rf"(?<![0-9]){names.YEAR_VALUE}(?![0-9])", text_at(season, "year"))
    return year[1] if year else ""


def _coordinates(location: Record) -> tuple[float | None, float | None]:
    """Give the latitude and longitude of a location's point, or the mean of its outline's corners.

    GeoJSON puts the longitude first. A pair that can only be the other way round is turned, and 0, 0 is unknown.
    """
    points = at(location, "coordinates", "geometry", "coordinates")
    try:
        pairs = np.array(points[0][:-1] if isinstance(points[0], list) else [points[:2]], dtype=float)
        longitude, latitude = pairs[:, :2].mean(axis=0)
    except (TypeError, ValueError, IndexError, KeyError):
        return None, None
    if abs(latitude) > 90:
        longitude, latitude = latitude, longitude
    if not (abs(latitude) <= 90 and abs(longitude) <= 180) or latitude == longitude == 0:
        return None, None
    return round(float(latitude), 6), round(float(longitude), 6)
