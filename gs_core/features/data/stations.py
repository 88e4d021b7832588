"""Says which place weather is for, when its file names none, or names it otherwise than the other tables do."""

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


def placed(readings: Sequence[SiteReading], table: pd.DataFrame, notes: list[Message]) -> list[SiteReading]:
    """Give each station's weather to the places that it is for.

    They are found by the name that the user gave, by a name in the file's name or header, by nearness, or for want of
    another place.
    """
    located = table["location"] != ""
    places = table.assign(by=np.where(located, "location", "environment"))
    places = places.assign(name=table["location"].where(located, table["listed_as"]))
    kind_of = dict.fromkeys(table["listed_as"], "environment") | dict.fromkeys(
        table.loc[located, "location"], "location"
    )
    found = [_under_listed_names(reading, table, notes) for reading in readings if reading.by != STATION]
    stations = [
        (reading, label) for reading in readings if reading.by == STATION for label in reading.rows.index.unique()
    ]
    distances = [_distances(reading.stations.reindex([label]).iloc[0], places) for reading, label in stations]
    for (reading, label), distance in zip(stations, distances, strict=True):
        names = [name for name in kind_of if name == label]
        if not names and len(reading.stations) == 1:
            titles = [PurePath(reading.file).stem, *reading.stations["name"]]
            names = _named_in(titles, list(kind_of))
        if not names:
            nearest = (distance <= NEAR_KM) & (distance <= np.fmin.reduce(distances))
            names = list(places.loc[nearest, "name"].unique())
        if not names and table["location"].nunique() == 1 and not (distance > NEAR_KM).any():
            names = list(places["name"].unique())
        if not names or (label and label not in reading.stations.index and names != [label]):
            raise InputError(
                Message("weather.place_unclear", file=reading.file, places=kind_of, assignment=reading.file + "=NAME")
            )
        if names != [label]:
            notes.append(Message("weather.station_placed", file=reading.file, places=names))
        rows = reading.rows.loc[[label]]
        found += [replace(reading, by=kind_of[name], rows=rows.rename(index={label: name})) for name in names]
    return found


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
    """Find the locations, or the environments by their `listed_as`, that a name in a weather file means."""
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


def _distances(station: pd.Series, places: pd.DataFrame) -> np.ndarray:
    """Give the distance of each place from a station, in km."""
    north, east = (places[axis].to_numpy(float) - float(station[axis]) for axis in ("latitude", "longitude"))
    return KM_A_DEGREE * np.hypot(north, ((east + 180) % 360 - 180) * np.cos(np.radians(float(station["latitude"]))))


def _named_in(titles: list[str], names: list[str]) -> list[str]:
    """The longest name that stands in a title as whole words, if only one does."""

    def words(text: str) -> str:
        return f" {' '.join(map(keyword, re.findall(r'[^ _.,/-]+', text)))} "

    found = [name for name in names if keyword(name) and any(words(name) in words(title) for title in titles)]
    found = [name for name in found if not any(name != other and words(name) in words(other) for other in found)]
    return found if len(found) == 1 else []
