"""What was fetched from a weather service."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.fetching.weather_spec import WeatherSpec
from gs_core.ingest.servers.replies import REPLY_COLUMNS


@dataclass(frozen=True, kw_only=True)
class WeatherSummary(Summary):
    """`fetched` is the time of the last reply, and `credit` is what the service asks to have said of its data."""

    spec: WeatherSpec
    fetched: str
    credit: Message


@dataclass(frozen=True, eq=False, kw_only=True)
class WeatherResult(Result):
    """The daily `weather` as it would be uploaded, how much of it each of the `seasons` has, and the `replies`."""

    summary: WeatherSummary
    weather: Annotated[pd.DataFrame, Columns("date")]
    seasons: Annotated[pd.DataFrame, Columns("name", "kind", "first", "last", "days", "complete_days", working=True)]
    replies: Annotated[pd.DataFrame, Columns(*REPLY_COLUMNS, working=True)]
