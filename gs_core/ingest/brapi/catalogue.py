"""What a server holds, for a user to browse: programmes, their trials, and the trials' studies."""

from contextlib import suppress
from dataclasses import dataclass

from gs_core.ingest.brapi.client import Client, NotOffered, Record, text_at


@dataclass(frozen=True)
class Listed:
    """A record's ID and name, with a few words `about` it."""

    id: str
    name: str
    about: str = ""


def _listed(record: Record, kind: str, *about: str) -> Listed:
    record_id = text_at(record, f"{kind}DbId")
    # BMS has given programmes a `name` in place of a `programName`.
    name = text_at(record, f"{kind}Name") or text_at(record, "name") or record_id
    return Listed(record_id, name, ", ".join(filter(None, about)))


def programmes(client: Client) -> list[Listed]:
    """List the server's programmes."""
    return [_listed(record, "program") for record in client.listed("programs", "programDbId")]


def trials(client: Client, programme: str) -> list[Listed]:
    """List a programme's trials, each of which is a group of studies. A server may have none."""
    with suppress(NotOffered):
        return [_listed(record, "trial") for record in client.listed("trials", "trialDbId", programDbId=programme)]
    return []


def studies(client: Client, programme: str, trial: str | None) -> list[Listed]:
    """List the studies of a trial, or of the whole programme. A study is one environment."""
    filters = {"trialDbId": trial} if trial else {"programDbId": programme}
    return [
        _listed(record, "study", text_at(record, "locationName"), text_at(record, "startDate")[:10])
        for record in client.listed("studies", "studyDbId", **filters)
    ]


def variant_sets(client: Client) -> list[Listed]:
    """List the server's sets of genotypes. Many servers have none."""
    with suppress(NotOffered):
        records = client.listed("variantsets", "variantSetDbId")
        return [_listed(record, "variantSet", _size_of(record)) for record in records]
    return []


def _size_of(variant_set: Record) -> str:
    counts = [text_at(variant_set, name) for name in ("callSetCount", "variantCount")]
    return " × ".join(counts) if all(counts) else ""
