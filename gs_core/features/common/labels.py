"""Places the labels of a scatter plot's points so that none covers another."""

import numpy as np
import pandas as pd

# In pixels, at Plotly's usual font size. The gap lies between a point and its label.
LETTER_WIDTH = 7.5
LINE_HEIGHT = 15
GAP = 6
# By Plotly's name of a position, the direction in which the label lies from its point.
POSITIONS = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top right": (1, 1),
    "top left": (-1, 1),
    "bottom right": (1, -1),
    "bottom left": (-1, -1),
}


def label_positions(points: pd.DataFrame, pixels_per_unit: float) -> list[str | None]:
    """Give each point the first position at which its label is clear of the earlier labels, or None if there is none.

    `points` has the x and the y of each point in its two columns, and the labels as its index. Both axes have the scale
    `pixels_per_unit`.
    """
    centres = np.empty((0, 2))
    half_sizes = np.empty((0, 2))
    positions: list[str | None] = []
    for label, point in zip(points.index, points.to_numpy(float) * pixels_per_unit, strict=True):
        half_size = np.array([LETTER_WIDTH * len(str(label)), LINE_HEIGHT]) / 2
        positions.append(None)
        for position, direction in POSITIONS.items():
            centre = point + np.array(direction) * (half_size + GAP)
            overlaps = (np.abs(centres - centre) < half_sizes + half_size).all(axis=1)
            if not overlaps.any():
                positions[-1] = position
                centres = np.vstack([centres, centre])
                half_sizes = np.vstack([half_sizes, half_size])
                break
    return positions
