"""What a user asks of a weather service."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.features.data import MOST_DAYS, MOST_PAST_YEARS, USUAL_DAYS
from gs_core.ingest.servers.addresses import host_of
from gs_core.ingest.weather.archives import ARCHIVES, Archive, ServiceName

USUAL_PAST_SEASONS = 10


@dataclass(frozen=True)
class Sowing:
    """An environment, with the `start` of its season in ISO 8601 and the `days` to harvest. None is unknown.

    One that `is_served` has uploaded weather that is to stay, and gets no other.
    """

    environment: str
    location: str = ""
    latitude: float | None = None
    longitude: float | None = None
    start: str | None = None
    days: int | None = None
    is_served: bool = False


@dataclass(frozen=True)
class WeatherSpec:
    """The environments whose weather is asked of the `service` at `address`, as things stood `today`.

    Each location also gets its latest `past_seasons`. `season_days` stands for an unknown time to harvest. Unless the
    fetch `keeps_uploads`, its weather is meant to take the place of any that the user has uploaded.
    """

    service: ServiceName
    address: str
    today: str
    sowings: tuple[Sowing, ...]
    past_seasons: int = 0
    season_days: int | None = None
    keeps_uploads: bool = False

    @property
    def archive(self) -> Archive:
        """The service."""
        return ARCHIVES[self.service]

    @property
    def host(self) -> str:
        """The host that gets the coordinates."""
        return host_of(self.address)

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        return tr("Fetch of weather from {service}", service=self.archive.title)

    @property
    def usual_days(self) -> int:
        """The days that a season's windows span: the user's choice, or else the median time to harvest."""
        known = [sowing.days for sowing in self.sowings if sowing.days]
        return self.season_days or (int(pd.Series(known).median()) if known else USUAL_DAYS)

    @property
    def points(self) -> dict[str, tuple[float, float]]:
        """The latitude and longitude of each environment that has them."""
        return {
            sowing.environment: (sowing.latitude, sowing.longitude)
            for sowing in self.sowings
            if sowing.latitude is not None and sowing.longitude is not None
        }

    def check(self) -> None:
        """Refuse numbers of seasons and of days that no analysis would use."""
        if not 0 <= self.past_seasons <= MOST_PAST_YEARS:
            raise InputError(Message("weather_fetch.past_seasons_out_of_range", most=MOST_PAST_YEARS))
        if self.season_days is not None and not 7 <= self.season_days <= MOST_DAYS:
            raise InputError(Message("weather.season_out_of_range", most=MOST_DAYS))


def changed_since(spec: WeatherSpec, sowings: tuple[Sowing, ...]) -> list[str]:
    """Name the environments that are new since a fetch, or whose place or dates are no longer those that it had."""
    fetched = {replace(sowing, is_served=False) for sowing in spec.sowings}
    return [sowing.environment for sowing in sowings if sowing not in fetched]


def utc_today() -> date:
    """Give today's date at Greenwich."""
    return datetime.now(UTC).date()


def sowings_in(table: pd.DataFrame) -> tuple[Sowing, ...]:
    """Turn the table that `listed_environments` gives into a spec's environments."""
    return tuple(
        Sowing(
            environment=str(name),
            location=row["location"],
            latitude=None if pd.isna(row["latitude"]) else float(row["latitude"]),
            longitude=None if pd.isna(row["longitude"]) else float(row["longitude"]),
            start=None if pd.isna(row["start"]) else row["start"].date().isoformat(),
            days=None if pd.isna(row["days"]) else int(row["days"]),
            is_served=bool(row.get("is_served", False)),
        )
        for name, row in table.iterrows()
    )
