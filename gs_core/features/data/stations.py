"""Assigns weather to places, when its file names no place or spells the name differently from the other tables.

A place is a location or an environment. `table` is the table of environments that the module `environments` describes.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword, spelling_key
from gs_core.domain.messages import Message
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.ingest.weather.reading import STATION

NEAR_KM = 50
KM_A_DEGREE = 111.2
# About a kilometre, which is far finer than any weather service's grid.
SAME_PLACE_DEGREES = 0.01


def assign_to_places(readings: Sequence[SiteReading], table: pd.DataFrame, notes: list[Message]) -> list[SiteReading]:
    """Return the weather readings with their rows indexed by the table's names of locations or environments.

    A weather station's rows are copied to each place that the station serves. A station that serves none is refused.
    """
    has_location = table["location"] != ""
    kind_of = dict.fromkeys(table["listed_as"], "environment")
    kind_of |= dict.fromkeys(table.loc[has_location, "location"], "location")
    named = [part for reading in readings if reading.by != STATION for part in _by_kind(reading, table)]
    assigned = [_under_listed_names(reading, table, notes) for reading in named]
    stations = [
        (reading, label) for reading in readings if reading.by == STATION for label in reading.rows.index.unique()
    ]
    distances = [_distances(reading.stations.reindex([label]).iloc[0], table) for reading, label in stations]
    for (reading, label), distance in zip(stations, distances, strict=True):
        names = _places_by_name(reading, label, list(kind_of))
        if not names:
            names = _places_by_distance(table, distance, np.fmin.reduce(distances))
        # A label that is none of the file's stations is the user's name for the place, and must match exactly.
        is_named_by_user = bool(label) and label not in reading.stations.index
        if not names or (is_named_by_user and names != [label]):
            raise InputError(
                Message("weather.place_unclear", file=reading.file, places=kind_of, assignment=reading.file + "=NAME")
            )
        if names != [label]:
            notes.append(Message("weather.station_placed", file=reading.file, places=names))
        rows = reading.rows.loc[[label]]
        assigned += [replace(reading, by=kind_of[name], rows=rows.rename(index={label: name})) for name in names]
    return assigned


def without_moved_places(
    readings: Sequence[SiteReading], table: pd.DataFrame, notes: list[Message]
) -> list[SiteReading]:
    """Drop the weather that was fetched for an environment, and for its location, if it has since been moved."""
    kept = []
    for reading in readings:
        points = pd.DataFrame(reading.fetched_for, index=["latitude", "longitude"], dtype=float).T
        then = points.reindex(table.index).fillna(points.reindex(table["listed_as"]).set_axis(table.index))
        moved = table[((then - table[points.columns].astype(float)).abs() > SAME_PLACE_DEGREES).any(axis=1)]
        if len(moved):
            notes.append(Message("weather.fetched_elsewhere", file=reading.file, environments=moved.index))
            names = [*moved.index, *moved["listed_as"], *moved["location"]]
            reading = replace(reading, rows=reading.rows[~reading.rows.index.isin(names)])
        if len(reading.rows):
            kept.append(reading)
    return kept


def _places_by_name(reading: SiteReading, label: str, places: list[str]) -> list[str]:
    """Find the place in a station's label or, if its file has only that station, in the file's or station's name."""
    if label in places:
        return [label]
    if len(reading.stations) == 1:
        return _named_in([PurePath(reading.file).stem, *reading.stations["name"]], places)
    return []


def _places_by_distance(table: pd.DataFrame, distance: np.ndarray, least_distance: np.ndarray) -> list[str]:
    """Find the places within `NEAR_KM` of a station that have no nearer station.

    The distances are from each environment to this station and to its nearest station. If no place qualifies and the
    table has just one location, the station serves every place, unless some place is known to be too far away.
    """
    names = table["location"].where(table["location"] != "", table["listed_as"])
    is_served = (distance <= NEAR_KM) & (distance <= least_distance)
    if is_served.any():
        return list(names[is_served].unique())
    if table["location"].nunique() == 1 and not (distance > NEAR_KM).any():
        return list(names.unique())
    return []


def _by_kind(reading: SiteReading, table: pd.DataFrame) -> list[SiteReading]:
    """Split a file by location that also names environments exactly, as fetched weather with past seasons does."""
    if reading.by != "location":
        return [reading]
    listed = reading.rows.index.unique().intersection(table["listed_as"])
    environments = [name for name in listed if not _listed_names(name, "location", table)]
    is_environment = reading.rows.index.isin(environments)
    if is_environment.all() or not is_environment.any():
        return [reading]
    own = replace(reading, by="environment", rows=reading.rows[is_environment])
    return [own, replace(reading, rows=reading.rows[~is_environment])]


def _under_listed_names(reading: SiteReading, table: pd.DataFrame, notes: list[Message]) -> SiteReading:
    """Rename the places of a weather file to those of the table. A place that the table lacks keeps its name.

    An environment may be named as in the phenotypes, and any place in another letter case or spacing. A file that
    names no place of its own kind may name the other kind: locations under the heading `environment`, or the reverse.
    """
    other_kind = "location" if reading.by == "environment" else "environment"
    for kind in (reading.by, other_kind):
        matches = {name: _listed_names(name, kind, table) for name in reading.rows.index.unique()}
        if any(matches.values()):
            break
    else:
        return reading
    renamed = [name for name, found in matches.items() if found and found != [name]]
    if not renamed:
        return replace(reading, by=kind)
    taken_for = [place for name in renamed for place in matches[name]]
    notes.append(Message("weather.places_renamed", file=reading.file, names=renamed, places=taken_for))
    parts = [
        reading.rows.loc[[name]].rename(index={name: place})
        for name, found in matches.items()
        for place in found or [name]
    ]
    return replace(reading, by=kind, rows=pd.concat(parts))


def _listed_names(name: str, kind: str, table: pd.DataFrame) -> list[str]:
    """Find the locations, or the environments by their `listed_as`, that a name in a weather file means.

    An exact match is preferred. A match that ignores letter case and spacing counts only if it is unambiguous.
    """
    if kind == "location":
        listed_as = table["location"]
        spellings = [table["location"]]
    else:
        listed_as = table["listed_as"]
        spellings = [listed_as, table.index.to_series(), table["environment"].fillna(""), table["occasion"]]
    for spelling in spellings:
        same = spelling == name
        if same.any():
            return list(listed_as[same].unique())
    for spelling in spellings:
        alike = spelling.map(spelling_key) == spelling_key(name)
        if spelling[alike].nunique() == 1:
            return list(listed_as[alike].unique())
    return []


def _distances(station: pd.Series, table: pd.DataFrame) -> np.ndarray:
    """Give each environment's distance from a station in km, by the equirectangular approximation. NaN if unknown."""
    degrees_north = table["latitude"].to_numpy(float) - float(station["latitude"])
    degrees_east = table["longitude"].to_numpy(float) - float(station["longitude"])
    shorter_way_east = (degrees_east + 180) % 360 - 180
    return KM_A_DEGREE * np.hypot(degrees_north, shorter_way_east * np.cos(np.radians(float(station["latitude"]))))


def _named_in(titles: list[str], names: list[str]) -> list[str]:
    """Find the name that occurs in a title as whole words, as a list of one, or [] if no name or several do.

    A name that is part of a longer name found, as `Ames` is of `Ames North`, does not count.
    """

    found = [name for name in names if keyword(name) and any(_has_words(title, name) for title in titles)]
    found = [name for name in found if not any(other != name and _has_words(other, name) for other in found)]
    return found if len(found) == 1 else []


def _has_words(text: str, words: str) -> bool:
    """Whether `words` occur in `text` as consecutive whole words, whatever their case and the marks between them."""

    def spaced(phrase: str) -> str:
        keywords = map(keyword, re.findall(r"[^ _.,/-]+", phrase))
        return f" {' '.join(keywords)} "

    return spaced(words) in spaced(text)
