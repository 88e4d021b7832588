"""`winnow fetch`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.output import check_folder, progress_bar, write_made
from gs_core.features.data.flags import flag, with_flags
from gs_core.features.fetching.session import journal_of_command, write_replies
from gs_core.features.fetching.trials_result import BrapiResult
from gs_core.features.fetching.trials_run import fetch_brapi
from gs_core.features.fetching.trials_spec import BrapiSpec
from gs_core.features.fetching.weather_command import weather
from gs_core.features.registry import CommandGroup
from gs_core.ingest.brapi.servers import ServerKind, server_at
from gs_core.ingest.servers.addresses import is_exposed

TOKEN_VARIABLE = "WINNOW_BRAPI_TOKEN"


@with_flags()
def brapi(
    *,
    server: Annotated[str, flag("The server's address, with or without /brapi/v2.", metavar="URL")],
    out: Annotated[Path, flag("The folder to write to.", metavar="DIR")],
    study: Annotated[list[str] | None, flag("A study's ID; may repeat.", metavar="ID")] = None,
    variant_set: Annotated[list[str] | None, flag("The ID of a set of genotypes; may repeat.", metavar="ID")] = None,
    kind: Annotated[ServerKind | None, flag("The kind of server, if its address does not tell.")] = None,
    accept_incomplete: Annotated[
        bool, flag("Take fewer records than the server counts.", "--accept-incomplete")
    ] = False,
    unencrypted: Annotated[bool, flag("Send the token to an http:// address.", "--unencrypted")] = False,
    replies: Annotated[Path | None, flag("Repeat a fetch offline, from its replies.jsonl.gz.", metavar="FILE")] = None,
) -> None:
    """Fetch trials and genotypes from a BrAPI server. A token comes from WINNOW_BRAPI_TOKEN."""
    studies, variant_sets = (tuple(dict.fromkeys(ids or ())) for ids in (study, variant_set))
    spec = BrapiSpec(server_at(server, kind), studies, variant_sets, accept_incomplete)
    token = "" if replies else os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and is_exposed(spec.server.base) and not unencrypted:
        raise InputError(Message("web.exposed", host=spec.server.host))
    spec.check()
    check_folder(out, [], [replies] if replies else [])
    with journal_of_command(out, replies) as journal, progress_bar() as bar:
        result = fetch_brapi(spec, token, journal, bar)

    def with_replies(folder: Path) -> BrapiResult:
        if not replies:
            write_replies(result.all_replies, folder)
        for number, content in enumerate(result.vcf_by_set.values(), start=1):
            (folder / ("genotypes.vcf.gz" if number == 1 else f"genotypes_{number}.vcf.gz")).write_bytes(content)
        return result

    write_made(with_replies, out)
    typer.echo(str(Message("fetch.written", folder=out)))


COMMANDS = (CommandGroup("fetch", "Fetch trials from a database, or weather by coordinates.", (brapi, weather)),)
