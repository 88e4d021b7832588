"""Data fetched from other computers: trials and genotypes by BrAPI, and weather by coordinates."""

from gs_core.features.analysis import NEVER_STALE, Analysis
from gs_core.features.fetching.changes import other_changes
from gs_core.features.fetching.overlaps import trials_held_twice
from gs_core.features.fetching.sending import decided_lists, names_on_server
from gs_core.features.fetching.taking import DataFile, Fetched, brapi_entries, brapi_sources, with_fetched
from gs_core.features.fetching.trials_result import BrapiResult
from gs_core.features.fetching.trials_run import brapi_cost, run_brapi
from gs_core.features.fetching.trials_spec import BrapiSpec
from gs_core.features.fetching.weather_plan import WeatherPlan, plan_weather
from gs_core.features.fetching.weather_result import WeatherResult
from gs_core.features.fetching.weather_run import run_weather, weather_cost
from gs_core.features.fetching.weather_spec import USUAL_PAST_SEASONS, WeatherSpec, changed_since, sowings_in, utc_today
from gs_core.features.fetching.weather_taking import (
    environments_of,
    to_be_typed,
    typed_source,
    weather_source,
    with_typed,
)
from gs_core.ingest.brapi import catalogue
from gs_core.ingest.brapi.client import Client
from gs_core.ingest.brapi.genotypes import holds_calls
from gs_core.ingest.brapi.lists import LONGEST_DESCRIPTION, LONGEST_NAME, LineList, lines_on_server, send_list
from gs_core.ingest.brapi.servers import SERVER_KINDS, Server, server_at, sign_in
from gs_core.ingest.servers.addresses import is_exposed, refuse_unlisted
from gs_core.ingest.servers.replies import packed_replies
from gs_core.ingest.servers.web import WHILE_A_USER_WAITS, Web
from gs_core.ingest.weather.archives import ARCHIVES

BRAPI = "brapi"
WEATHER = "weather"
# A fetch is a record of what a server said. Nothing in the project makes it out of date, and no update repeats it.
ANALYSES = (
    Analysis(BRAPI, BrapiSpec, BrapiResult, brapi_cost, run_brapi, NEVER_STALE, needs_permit=True),
    Analysis(WEATHER, WeatherSpec, WeatherResult, weather_cost, run_weather, NEVER_STALE, needs_permit=True),
)

__all__ = [
    "ANALYSES",
    "ARCHIVES",
    "BRAPI",
    "LONGEST_DESCRIPTION",
    "LONGEST_NAME",
    "SERVER_KINDS",
    "USUAL_PAST_SEASONS",
    "WEATHER",
    "WHILE_A_USER_WAITS",
    "BrapiResult",
    "BrapiSpec",
    "Client",
    "DataFile",
    "Fetched",
    "LineList",
    "Server",
    "WeatherPlan",
    "WeatherResult",
    "WeatherSpec",
    "Web",
    "brapi_entries",
    "brapi_sources",
    "catalogue",
    "changed_since",
    "decided_lists",
    "environments_of",
    "holds_calls",
    "is_exposed",
    "lines_on_server",
    "names_on_server",
    "other_changes",
    "packed_replies",
    "plan_weather",
    "refuse_unlisted",
    "send_list",
    "server_at",
    "sign_in",
    "sowings_in",
    "to_be_typed",
    "trials_held_twice",
    "typed_source",
    "utc_today",
    "weather_source",
    "with_fetched",
    "with_typed",
]
