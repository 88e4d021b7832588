"""The points whose coordinates a fetch sends, and those among them that look wrong or share their weather."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gs_core.domain.messages import Message
from gs_core.features.fetching.weather_outline import KM_A_DEGREE, degrees_east, is_at_sea
from gs_core.features.fetching.weather_spec import Sowing
from gs_core.ingest.weather.archives import Archive

Point = tuple[float, float]
# A site is out of place if it is this far from all others, and a slip of the pen would bring it this near to one.
FAR_KM = 2_500
NEAR_KM = 500


@dataclass(frozen=True)
class Site:
    """A point, with the `names` of its locations or, where they have none, of its environments."""

    latitude: float
    longitude: float
    names: tuple[str, ...]
    is_doubtful: bool


def point_of(sowing: Sowing) -> Point | None:
    """Give an environment's latitude and longitude. None if they are lacking or impossible, or 0 and 0 for unknown."""
    if sowing.latitude is None or sowing.longitude is None:
        return None
    point = (sowing.latitude, sowing.longitude)
    return point if abs(sowing.latitude) <= 90 and abs(sowing.longitude) <= 180 and point != (0, 0) else None


def doubts(sowings: Sequence[Sowing]) -> tuple[tuple[Site, ...], tuple[Message, ...]]:
    """Give the distinct points of these environments, and a message on each that is at sea or out of place."""
    at_point = defaultdict(list)
    for sowing in sowings:
        if point := point_of(sowing):
            at_point[point].append(sowing)
    points = np.array(list(at_point))
    sites = []
    messages = []
    for at, (point, there) in enumerate(at_point.items()):
        doubt = _doubt(point, np.delete(points, at, axis=0), [sowing.environment for sowing in there])
        names = tuple(dict.fromkeys(sowing.location or sowing.environment for sowing in there))
        sites.append(Site(*point, names, doubt is not None))
        if doubt:
            messages.append(doubt)
    return tuple(sites), tuple(messages)


def _doubt(point: Point, others: np.ndarray, environments: list[str]) -> Message | None:
    """Say what is odd about a point, with where a lost minus sign or an exchange of its numbers would put it."""
    at_sea = is_at_sea(*point)
    is_alone = len(others) > 1 and _km_to_nearest(point, others) > FAR_KM
    if not at_sea and not is_alone:
        return None
    latitude, longitude = point
    slips = [(latitude, -longitude), (-latitude, longitude), (-latitude, -longitude), (longitude, latitude)]
    on_land = [slip for slip in slips if abs(slip[0]) <= 90 and not is_at_sea(*slip)]
    likely = [slip for slip in on_land if _km_to_nearest(slip, others) < NEAR_KM]
    guesses = [Message("weather_fetch.perhaps", coordinates=_written(slip)) for slip in likely[:1]]
    if at_sea:
        return Message("weather_fetch.at_sea", environments=environments, coordinates=_written(point), guess=guesses)
    if likely:
        return Message("weather_fetch.far_off", environments=environments, coordinates=_written(point), guess=guesses)
    return None


def _written(point: Point) -> str:
    return f"{point[0]:g}, {point[1]:g}"


def _km_to_nearest(point: Point, others: np.ndarray) -> float:
    """Give the great-circle distance to the nearest of the other points, which is infinite if there is none."""
    here = np.radians(point[0])
    there = np.radians(others[:, 0])
    apart = np.radians(degrees_east(others[:, 1], point[1]))
    cosines = np.sin(here) * np.sin(there) + np.cos(here) * np.cos(there) * np.cos(apart)
    return float(KM_A_DEGREE * np.degrees(np.arccos(cosines.clip(-1, 1))).min(initial=np.inf))


def shared_cells(sites: Sequence[Site], archive: Archive) -> list[Message]:
    """Name the places that lie in one cell of the service's grid, with centres at multiples of the cell's size."""
    in_cell: dict[tuple[int, int], dict[str, None]] = defaultdict(dict)
    for site in sites:
        cell = round(site.latitude / archive.cell[0]), round(site.longitude / archive.cell[1])
        in_cell[cell] |= dict.fromkeys(site.names)
    return [
        Message("weather_fetch.one_cell", places=list(names), service=archive.title)
        for names in in_cell.values()
        if len(names) > 1
    ]
