"""The world's coasts and borders, for a map that needs no network and to tell land from sea.

`outline.json.gz` has Natural Earth's 1:50m countries, which are in the public domain. The lines were simplified by
Douglas and Peucker's method to 0.08°, and every island was kept. Points are in hundredths of a degree.
"""

import gzip
import json
from functools import cache
from importlib import resources
from typing import Literal

import numpy as np

KM_A_DEGREE = 111.2
# The outline is within about 10 km of the real coast, and lacks the smallest islands.
OFFSHORE_KM = 25


@cache
def outline(kind: Literal["coasts", "borders"]) -> np.ndarray:
    """Give lines as rows of longitude and latitude, with a row of NaN after each line."""
    packed = resources.files("gs_core.features.fetching").joinpath("outline.json.gz").read_bytes()
    lines = json.loads(gzip.decompress(packed))[kind]
    return np.array([point for line in lines for point in (*line, (np.nan, np.nan))]) / 100


def degrees_east(longitude: np.ndarray | float, of: float) -> np.ndarray:
    """Give how far east of a meridian a longitude lies, the shorter way round. West is negative."""
    return (np.asarray(longitude) - of + 180) % 360 - 180


@cache
def is_at_sea(latitude: float, longitude: float) -> bool:
    """Whether a point lies in the sea, over `OFFSHORE_KM` from a coast.

    The North Pole is in the sea, so the way there from any point on land crosses an odd number of coasts.
    """
    coasts = outline("coasts")
    points = np.column_stack([degrees_east(coasts[:, 0], longitude), coasts[:, 1] - latitude])
    is_stretch = np.abs(np.diff(points[:, 0])) < 180
    points[:, 0] *= np.cos(np.radians(latitude))
    starts = points[:-1][is_stretch]
    ends = points[1:][is_stretch]
    steps = ends - starts

    crosses = (starts[:, 0] > 0) != (ends[:, 0] > 0)
    north = starts[crosses, 1] - starts[crosses, 0] * steps[crosses, 1] / steps[crosses, 0]
    if (north > 0).sum() % 2:
        return False
    nearest_share = -(starts * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-12)
    nearest = starts + nearest_share.clip(0, 1)[:, None] * steps
    return bool(KM_A_DEGREE * np.hypot(*nearest.T).min() > OFFSHORE_KM)
