"""`winnow fetch weather`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.messages import Message
from gs_core.features.common.output import check_folder, progress_bar, show_notes, write_made
from gs_core.features.data import SITE_READERS, SiteOptions, Source, listed_environments
from gs_core.features.data.flags import flag, with_flags
from gs_core.features.fetching.session import journal_of_command, write_replies
from gs_core.features.fetching.weather_plan import plan_weather
from gs_core.features.fetching.weather_result import WeatherResult
from gs_core.features.fetching.weather_run import fetch_weather
from gs_core.features.fetching.weather_spec import WeatherSpec, sowings_in, utc_today
from gs_core.ingest.tables.dates import DateOrder
from gs_core.ingest.weather.archives import ARCHIVES, ServiceName


@with_flags()
def weather(
    *,
    environments: Annotated[
        list[Path], flag("Environments with coordinates and planting dates; may repeat.", metavar="FILE")
    ],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    service: Annotated[ServiceName, flag("NASA POWER, or Open-Meteo for non-commercial use only.")] = "power",
    server: Annotated[str | None, flag("Another address of the service, such as a mirror.", metavar="URL")] = None,
    past_seasons: Annotated[int, flag("Also fetch each location's latest seasons, for its outlook.", metavar="N")] = 0,
    season_days: Annotated[int | None, flag("The length of a season with no harvest date.", metavar="N")] = None,
    dates: Annotated[DateOrder | None, flag("The order of day and month, where the dates do not show it.")] = None,
    replies: Annotated[Path | None, flag("Repeat a fetch offline, from its replies.jsonl.gz.", metavar="FILE")] = None,
) -> None:
    """Fetch daily weather for each environment. This sends their coordinates to the service."""
    tables = [SITE_READERS["environments"](Source.from_path(path), SiteOptions(dates=dates)) for path in environments]
    sowings = sowings_in(listed_environments(tables))
    address = ARCHIVES[service].address(server)
    spec = WeatherSpec(service, address, utc_today().isoformat(), sowings, past_seasons, season_days)
    check_folder(out, [], [*environments, *([replies] if replies else [])])
    with journal_of_command(out, replies) as journal:
        if journal.recorded:
            spec = replace(spec, today=max(reply.fetched for reply in journal.recorded.values())[:10])
        plan = plan_weather(spec)
        plan.check(spec.archive)
        show_notes(note for table in tables for note in table.notes)
        if not replies:
            sending = Message("weather_fetch.sending", count=len(plan.sites), host=spec.host)
            quota = Message("weather_fetch.open_meteo_terms", calls=plan.calls, quota=spec.archive.calls_a_day)
            show_notes([*plan.doubts, sending, *([quota] if service == "open-meteo" else [])])
        with progress_bar() as bar:
            result = fetch_weather(spec, journal, bar)

    def with_replies(folder: Path) -> WeatherResult:
        if not replies:
            write_replies(result.replies, folder)
        return result

    write_made(with_replies, out)
    typer.echo(str(result.summary.credit))
    typer.echo(str(Message("fetch.written", folder=out)))
