"""The services that give daily weather by coordinates: how each is asked, and how its reply becomes a table."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal
from urllib.parse import urlsplit

import pandas as pd

from gs_core.ingest.servers.addresses import checked_address

ServiceName = Literal["power", "open-meteo"]
# The variables that are fetched, by their roles in a table of weather, with the units that the reader gives them.
FETCHED_UNITS = {"tmax": "C", "tmin": "C", "tmean": "C", "rain": "mm", "radiation": "MJ/m2", "humidity": "%"}
FETCHED_UNITS |= {"dew-point": "C"}


class CutShort(Exception):
    """A reply that starts as weather, and ends too early."""


@dataclass(frozen=True)
class Span:
    """The days from `first` to `last`, both included, at one point."""

    latitude: float
    longitude: float
    first: date
    last: date

    @property
    def n_days(self) -> int:
        """The number of days."""
        return (self.last - self.first).days + 1


class Archive(ABC):
    """A service of past weather.

    Its weather starts on `first_day` and its radiation on `first_radiation`, and both end about `delay` days ago.
    `cell` is the size of its grid in degrees of latitude and longitude. The environment variable `variable` may name
    another address than the usual one.
    """

    title: str
    usual_host: str
    path: str
    variable: str
    codes: tuple[str, ...]
    first_day: date
    first_radiation: date
    delay: int
    cell: tuple[float, float]
    calls_an_hour = float("inf")
    calls_a_day = float("inf")

    def address(self, typed: str | None = None) -> str:
        """Give the endpoint: as typed, or else from the environment, or the usual. A bare host gets the usual path."""
        address = checked_address(typed if typed is not None else os.environ.get(self.variable) or self.usual_host)
        return address if urlsplit(address).path else address + self.path

    def calls(self, span: Span) -> float:
        """Give the number of calls that the service counts for one request."""
        return 1

    @abstractmethod
    def query(self, span: Span) -> Mapping[str, object]:
        """Give the arguments of the request for a span."""

    @abstractmethod
    def table(self, text: str) -> str | None:
        """Give a reply as CSV with its units, or None if it is not weather. May raise CutShort."""

    @abstractmethod
    def stated_last_day(self, text: str) -> date | None:
        """Give the day up to which a reply says that it has weather, if it does."""


class Power(Archive):
    """NASA POWER's daily weather at a point, in the units of its agricultural community and in local solar time."""

    title = "NASA POWER"
    usual_host = "https://power.larc.nasa.gov"
    path = "/api/temporal/daily/point"
    variable = "WINNOW_POWER_URL"
    codes = ("T2M_MAX", "T2M_MIN", "T2M", "PRECTOTCORR", "ALLSKY_SFC_SW_DWN", "RH2M", "T2MDEW")
    first_day = date(1981, 1, 1)
    first_radiation = date(1984, 1, 1)
    delay = 2
    cell = (0.5, 0.625)

    def query(self, span: Span) -> Mapping[str, object]:
        """Ask for CSV, which states its units."""
        return {
            "parameters": ",".join(self.codes),
            "community": "AG",
            "longitude": f"{span.longitude:.6f}",
            "latitude": f"{span.latitude:.6f}",
            "start": f"{span.first:%Y%m%d}",
            "end": f"{span.last:%Y%m%d}",
            "format": "CSV",
            "time-standard": "LST",
        }

    def table(self, text: str) -> str | None:
        """Give the reply as it is, if its last row is whole."""
        if not text.lstrip().startswith("-BEGIN HEADER-"):
            return None
        rows = text.partition("-END HEADER-")[2].strip().splitlines()
        # Values have at most two decimals, so one that has both has lost no digit.
        is_last_value_whole = text.endswith("\n") or re.search(r"\.\d\d$", text)
        if len(rows) < 2 or rows[-1].count(",") != rows[0].count(",") or not is_last_value_whole:
            raise CutShort
        return text

    def stated_last_day(self, text: str) -> date | None:
        """Read the header's dates. POWER cuts a span at its own today, and says so only there."""
        found = re.search(r"through (\d\d/\d\d/\d{4})", text)
        return datetime.strptime(found[1], "%m/%d/%Y").date() if found else None


class OpenMeteo(Archive):
    """Open-Meteo's archive of the ERA5 reanalysis, in local days. Its default blend of models differs between years."""

    title = "Open-Meteo"
    usual_host = "https://archive-api.open-meteo.com"
    path = "/v1/archive"
    variable = "WINNOW_OPEN_METEO_URL"
    codes = (
        *("temperature_2m_max", "temperature_2m_min", "temperature_2m_mean", "precipitation_sum"),
        *("shortwave_radiation_sum", "relative_humidity_2m_mean", "dew_point_2m_mean"),
    )
    first_day = first_radiation = date(1940, 1, 1)
    delay = 5
    cell = (0.25, 0.25)
    calls_an_hour = 5_000
    calls_a_day = 10_000

    def calls(self, span: Span) -> float:
        """Count a call for each ten variables and fourteen days, and at least one."""
        return max(1, len(self.codes) / 10 * max(1, span.n_days / 14))

    def query(self, span: Span) -> Mapping[str, object]:
        """Ask for JSON, which is the default."""
        return {
            "latitude": f"{span.latitude:.6f}",
            "longitude": f"{span.longitude:.6f}",
            "start_date": span.first.isoformat(),
            "end_date": span.last.isoformat(),
            "daily": ",".join(self.codes),
            "timezone": "auto",
            "models": "era5_seamless",
        }

    def table(self, text: str) -> str | None:
        """Write the daily values under headings with their units, as the service's own CSV has them."""
        if not text.lstrip().startswith("{"):
            return None
        try:
            reply = json.loads(text)
            days = pd.DataFrame(reply["daily"])
            headings = {code: f"{code} ({reply['daily_units'][code]})" for code in days if code != "time"}
        except ValueError as error:
            raise CutShort from error
        except (KeyError, TypeError):
            return None
        if days.empty:
            raise CutShort
        return days.rename(columns=headings).to_csv(index=False)

    def stated_last_day(self, text: str) -> date | None:
        """Read the range that the service names when it refuses a date that is still to come."""
        found = re.search(r"out of allowed range from \S+ to (\d{4}-\d\d-\d\d)", text)
        return date.fromisoformat(found[1]) if found else None


ARCHIVES: dict[ServiceName, Archive] = {"power": Power(), "open-meteo": OpenMeteo()}
