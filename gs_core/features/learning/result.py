"""What a lesson's experiment shows."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from gs_core.domain.messages import Message


@dataclass(frozen=True, eq=False)
class Finding:
    """The data of one plot, and a sentence that sums it up. `points` has the columns series, x and y.

    Its titles, and the names of its series and bars, are phrases.
    """

    kind: Literal["points", "lines", "bars"]
    points: pd.DataFrame
    x_title: str
    y_title: str
    sentence: Message | None = None
