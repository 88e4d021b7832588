"""A list of lines sent to a server. This is the only call by which Winnow changes anything there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.client import Client, Refused, at, list_at, text_at
from gs_core.ingest.servers.web import Interrupted

# The limits of BMS, which no other server undercuts.
LONGEST_NAME = 50
LONGEST_DESCRIPTION = 225
MOST_LINES = 2_000
NAME_TAKEN = 409


@dataclass(frozen=True)
class LineList:
    """A list as it will be sent. `items` are names for Breedbase, and germplasm IDs for any other server."""

    name: str
    description: str
    items: tuple[str, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.name.strip()) <= LONGEST_NAME or len(self.description) > LONGEST_DESCRIPTION:
            raise InputError(Message("lists.name_length", name=LONGEST_NAME, description=LONGEST_DESCRIPTION))
        if not self.items:
            raise InputError(Message("lists.empty"))


def lines_on_server(
    client: Client, lines: Sequence[str], known: Mapping[str, Sequence[tuple[str, str]]]
) -> pd.DataFrame:
    """Find each line on the server, as rows of line, item and problem. A line with a problem has no item.

    `known` has the names and IDs under which lines were fetched from this server. The others are looked up by name.
    """
    if len(lines) > MOST_LINES:
        raise InputError(Message("lists.too_long", count=len(lines), most=MOST_LINES))
    rows: list[tuple[str, str, Message | None]] = []
    for line in lines:
        matches = known.get(line) or _looked_up(client, line)
        items = {name if client.server.kind == "breedbase" else germplasm_id for name, germplasm_id in matches}
        if len(items) == 1:
            rows.append((line, items.pop(), None))
        else:
            rows.append((line, "", Message("lists.several_found") if items else Message("lists.not_found")))
    return pd.DataFrame(rows, columns=["line", "item", "problem"])


def _looked_up(client: Client, line: str) -> list[tuple[str, str]]:
    records = client.listed("germplasm", "germplasmDbId", germplasmName=line)
    pairs = [(text_at(record, "germplasmName"), text_at(record, "germplasmDbId")) for record in records]
    return [(name, germplasm_id) for name, germplasm_id in pairs if clean(name) == line]


def send_list(client: Client, lines: LineList) -> str:
    """Create the list, and give its ID if the server tells it. The request is never repeated, lest it make two."""
    body = {
        "listName": lines.name.strip(),
        "listType": "germplasm",
        "listDescription": lines.description,
        "data": list(lines.items),
    }
    try:
        reply = client.web.ask("POST", client.url("lists"), once=True, json=[body])
    except Interrupted as error:
        raise InputError(Message("lists.outcome_unknown", fault=error.message, name=lines.name)) from error
    if reply.status == NAME_TAKEN:
        raise InputError(Message("lists.name_taken", name=lines.name))
    answer = client.answer_in(reply, "lists")
    made = list_at(answer, "result", "data")
    # BMS gives its refusals as statuses of other types than ERROR, and makes nothing.
    if at(answer, "result") is None or (client.server.kind == "bms" and not made):
        words = " ".join(text_at(status, "message") for status in list_at(answer, "metadata", "status"))
        raise Refused(Message("brapi.error", host=client.server.host, call="lists", text=client.web.excerpt(words)))
    return text_at(made[0], "listDbId") if made else ""
