from itertools import combinations

import numpy as np
import pandas as pd

from gs_core.features.common.labels import GAP, LETTER_WIDTH, LINE_HEIGHT, POSITIONS, label_positions


def test_no_two_labels_overlap_and_only_a_crowd_loses_any():
    points = pd.DataFrame(np.random.default_rng(0).uniform(0, 1, (40, 2)), [f"Site {n:02}" for n in range(40)])
    assert None not in label_positions(points, 2000)
    positions = label_positions(points, 150)
    half_size = np.array([7 * LETTER_WIDTH, LINE_HEIGHT]) / 2
    centres = [
        150 * point + (half_size + GAP) * POSITIONS[position]
        for point, position in zip(points.to_numpy(), positions, strict=True)
        if position
    ]
    assert 10 < len(centres) < 40
    assert all((abs(one - other) >= 2 * half_size).any() for one, other in combinations(centres, 2))
