"""What NASA POWER, Open-Meteo, Daymet and INMET write above their tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np
import pandas as pd

from gs_core.domain.labels import keyword
from gs_core.ingest.names import HEADINGS, WEATHER
from gs_core.ingest.tables.cells import Cells, Row
from gs_core.ingest.tables.table import Table

COORDINATE = r"{}:?\s+(-?[0-9]+(?:[.,][0-9]+)?)"
UNIT = re.compile(r"[(\[\uff08]([^()\[\]\uff08]*)[)\]\uff09]$|[_ ]°?(f|degf|in|inch|inches)$", re.IGNORECASE)
DAYMET_HEADINGS = frozenset(HEADINGS["daymet"])


def _is_open_meteo(first: list[str]) -> bool:
    """Whether a file's first row is the header of Open-Meteo's table of places."""
    return "utc_offset_seconds" in first


def _is_open_meteo_header(row: list[str]) -> bool:
    """Whether a row is the header of one of Open-Meteo's tables of weather."""
    return "time" in row[:2]


def is_daymet(table: Table, radiation_column: str) -> bool:
    """Tell Daymet's table by its preamble or, where that was cut off, by its headings."""
    if "Daymet" in str(table.above):
        return True
    has_companion = not DAYMET_HEADINGS.isdisjoint(map(keyword, table.header))
    return has_companion and keyword(radiation_column) in ("srad", "sradwm2")


def one_table(cells: Cells) -> Cells:
    """Keep only the last table of an Open-Meteo file, which may hold current, hourly and daily ones in that order.

    The preface gets the table of places, and then the headers of the tables that were passed over.
    """
    if not any(_is_open_meteo(row) for _, row in islice(cells.rows(), 1)):
        return cells
    headers = [number for number, row in cells.rows() if _is_open_meteo_header(row)]
    if not headers:
        return cells
    preface = [row for number, row in cells.rows() if number < headers[0] or number in headers[:-1]]

    def rows() -> Iterator[Row]:
        return (row for row in cells.rows() if row[0] >= headers[-1])

    return replace(cells, rows=rows, preface=tuple(preface))


def passed_over(table: Table) -> list[str]:
    """List the headings that only the earlier tables of an Open-Meteo file have."""
    headings = [heading for row in table.cells.preface if _is_open_meteo_header(row) for heading in row]
    return [heading for heading in dict.fromkeys(headings) if heading and heading not in table.header]


def stations(table: Table) -> pd.DataFrame:
    """Tabulate the latitude, longitude and name of each weather station, from the rows above the table's header.

    The index is the station's label in the table, or "" if the table does not label its stations.
    """
    preface = list(takewhile(lambda row: not _is_open_meteo_header(row), table.cells.preface))
    if preface:
        places = pd.DataFrame([dict(zip(preface[0], row, strict=False)) for row in preface[1:]])
        found = places.reindex(columns=["latitude", "longitude"]).apply(pd.to_numeric, errors="coerce")
        return found.set_axis(places.get("location_id", [""] * len(places))).assign(name="")
    text = "\n".join(" ".join(row) for row in table.above)
    matches = {name: re.search(COORDINATE.format(name), text, re.IGNORECASE) for name in ("latitude", "longitude")}
    found = {name: float(match[1].replace(",", ".")) if match else np.nan for name, match in matches.items()}
    name = re.search(r"^(?:ESTA\w+|Nome):\s+(.+)", text, re.MULTILINE)
    return pd.DataFrame({**found, "name": name[1].strip() if name else ""}, index=[""])


def unit_of(column: str, table: Table) -> str:
    """Find a column's unit, or "": in its heading or, as POWER has it, in the row above that describes the column."""
    above = [" ".join(row).strip() for row in table.above]
    described = [text for text in above if text.startswith(f"{column} ")]
    for text in (column, *described):
        found = UNIT.search(text)
        if found:
            return found[1] or found[2] or ""
    # Headings such as TmaxF and precip.in are a known word and a unit.
    joined = re.fullmatch("(.+?)(degf|f|inches|inch|in|kwhm2|wm2|kwh|mjm2|mj)", keyword(column))
    return joined[2] if joined and any(joined[1] in words for words in WEATHER.values()) else ""
