"""Says which place a weather file is for, when the file itself does not."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from gs_core.data.errors import InputError, listed, quoted
from gs_core.readers.names import keyword
from gs_core.readers.sites import SiteReading
from gs_core.readers.weather import STATION

NEAR_KM, KM_A_DEGREE = 50, 111.2


def placed(readings: Sequence[SiteReading], table: pd.DataFrame, notes: list[str]) -> list[SiteReading]:
    """By the name that the user gave, a name in the file's name or header, nearness, or for want of another place."""
    located = table["location"] != ""
    places = table.assign(by=np.where(located, "location", "environment"))
    places = places.assign(name=table["location"].where(located, table["listed_as"]))
    kind_of = dict.fromkeys(table["listed_as"], "environment") | dict.fromkeys(
        table.loc[located, "location"], "location"
    )
    found = [reading for reading in readings if reading.by != STATION]
    stations = [(own, label) for own in readings if own.by == STATION for label in own.rows.index.unique()]
    distances = [_distances(own.stations.reindex([label]).iloc[0], places) for own, label in stations]
    for (reading, label), distance in zip(stations, distances, strict=True):
        titles = [PurePath(reading.file).stem, *reading.stations["name"]] * (len(reading.stations) == 1)
        nearest = (distance <= NEAR_KM) & (distance <= np.fmin.reduce(distances))
        names = (
            [name for name in kind_of if name == label]
            or _named_in(titles, list(kind_of))
            or list(places.loc[nearest, "name"].unique())
            or list(places["name"].unique()) * (table["location"].nunique() == 1 and not (distance > NEAR_KM).any())
        )
        if not names or (label and label not in reading.stations.index and names != [label]):
            raise InputError(
                f"{reading.file}: it is not plain which place this weather is for. Name one of {listed(kind_of, 8)} "
                "for the file "
                f"(--place {quoted(reading.file + '=NAME')}), or give each environment a latitude and a longitude."
            )
        if names != [label]:
            notes.append(f"{reading.file}: taken as the weather of {listed(names)}.")
        rows = reading.rows.loc[[label]]
        found += [replace(reading, by=kind_of[name], rows=rows.rename(index={label: name})) for name in names]
    return found


def _distances(station: pd.Series, places: pd.DataFrame) -> np.ndarray:
    north, east = (places[axis].to_numpy(float) - float(station[axis]) for axis in ("latitude", "longitude"))
    return KM_A_DEGREE * np.hypot(north, ((east + 180) % 360 - 180) * np.cos(np.radians(float(station["latitude"]))))


def _named_in(titles: list[str], names: list[str]) -> list[str]:
    """The longest name that stands in a title as whole words, if only one does."""

    def words(text: str) -> str:
        return f" {' '.join(map(keyword, re.findall(r'[^ _.,/-]+', text)))} "

    found = [name for name in names if keyword(name) and any(words(name) in words(title) for title in titles)]
    found = [name for name in found if not any(name != other and words(name) in words(other) for other in found)]
    return found if len(found) == 1 else []
