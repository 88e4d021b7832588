"""Tables with a row for each environment, and of soil, with a row for each environment or horizon."""

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.numbers import is_unknown
from gs_core.ingest.tables.roled_table import PLACE_WORDS, Layout, SiteOptions, SiteReading, SiteTable
from gs_core.ingest.tables.roles import NO_TRAIT
from gs_core.ingest.tables.structure import holds_numbers, years_in

ENVIRONMENTS = Layout(
    {
        **PLACE_WORDS,
        "year": names.YEAR,
        "planting": names.PLANTING,
        "harvest": names.HARVEST,
        "previous-harvest": names.PREVIOUS_HARVEST,
        "cycle": names.ROW_LABELS["cycle"],
        "latitude": ("latitude", "lat"),
        "longitude": ("longitude", "lon", "long", "lng"),
    },
    "management",
    lambda cells: bool(names.MANAGEMENT.search(keyword(cells.name))),
)
SOIL = Layout(
    {**PLACE_WORDS, "year": names.YEAR, "top": names.SOIL_TOP, "bottom": names.SOIL_BOTTOM, "depth": names.SOIL_DEPTH},
    "property",
    lambda cells: holds_numbers(cells) and keyword(cells.name) not in (*NO_TRAIT, *names.NO_MEASURE),
)
MANAGED = "management: "
LONGEST_SEASON = 730
MOST_CLASSES = 8
PLANT_CROP = "p|pc|plant(?:crop|cane)?|(?:cana)?planta"
RATOON = "ratoon|soca|^r[0-9]|[0-9]r$"
DEPTHS = r"^([0-9.]+)\s*(?:-|–|to)\s*([0-9.]+)"
YES_NO = {"yes": 1, "y": 1, "true": 1, "t": 1, "no": 0, "n": 0, "false": 0, "f": 0}


def place_names(file: SiteTable, *, with_year: bool) -> tuple[str, pd.Series]:
    """Tell whether the rows describe environments or locations, and give their names.

    With `with_year`, a location and a year are joined into an environment's name, as in the phenotypes.
    """
    by = file.require("environment", "location")
    labels = file.cells[file.column[by]]
    if by == "location" and with_year and "year" in file.column:
        return "environment", labels + " / " + file.labels(file.require("year"))
    return by, labels


def read_environments(source: Source, options: SiteOptions) -> SiteReading:
    """Read a table of environments.

    `start` is the planting date or, for a ratoon, the previous harvest. `days` run from then to harvest.
    """
    file = SiteTable(source, options, ENVIRONMENTS)
    _, labels = place_names(file, with_year=True)
    planting = file.dates("planting")
    harvest = file.dates("harvest")
    locations = file.labels("location")
    previous = file.dates("previous-harvest")
    start = previous.fillna(planting)
    latitude = file.numbers("latitude")
    if "cycle" in file.column:
        start = previous.fillna(_crop_starts(file, planting, harvest))
        lost = labels[start.isna() & planting.notna()]
        if len(lost):
            file.notes.append(Message("environments.ratoon_without_harvest", file=file.name, environments=lost))
    days = (harvest - start).dt.days
    file.refuse((days <= 0) | (days > LONGEST_SEASON), "harvest", Message("environments.harvest_out_of_season"))
    file.refuse(latitude.abs() > 90, "latitude", Message("environments.not_a_latitude"))
    year = years_in(file.labels("year")).fillna(harvest.fillna(start).dt.year)
    rows = pd.DataFrame({"location": locations, "year": year, "start": start, "days": days, "latitude": latitude})
    rows["longitude"] = file.numbers("longitude")
    rows = pd.concat([rows, *(_management(file, column).add_prefix(MANAGED) for column in file.rest)], axis=1)
    if "environment" not in file.column and "year" not in file.column and labels.duplicated().any():
        labels = labels + year.map(" / {:.0f}".format, na_action="ignore").fillna("").astype(str)
    rows = rows.assign(name=labels).drop_duplicates()
    repeated = rows["name"].duplicated()
    if repeated.any():
        row = repeated.idxmax()
        name = rows.at[row, "name"]
        raise InputError(Message("environments.listed_twice", file=file.name, row=row, environment=name))
    return SiteReading(file.name, file.roles, "environment", rows.set_index("name"), tuple(file.notes))


def _crop_starts(file: SiteTable, planting: pd.Series, harvest: pd.Series) -> pd.Series:
    """Planting for a plant crop, and for a ratoon the harvest of the cycle just before it, if that is listed."""
    labels = file.labels("cycle").map(keyword)
    cycles = labels.str.extract("([0-9]+)")[0].astype(float).mask(labels.str.fullmatch(PLANT_CROP), 0)
    cycles = cycles.mask(labels.isin(("ratoon", "r", "soca")), 1)
    counts_ratoons = "ratoon" in keyword(file.column["cycle"]) or labels.str.contains(RATOON).any()
    first = 0 if counts_ratoons or cycles.min() == 0 else 1
    crop = [file.labels("location"), planting]
    before = harvest.groupby([*crop, cycles]).max().reindex(pd.MultiIndex.from_arrays([*crop, cycles - 1]))
    return planting.mask(cycles > first, before.set_axis(planting.index))


def _management(file: SiteTable, column: str) -> pd.DataFrame:
    """Numbers as they are, yes and no as 1 and 0, and for other texts a column for each of the commonest."""
    cells = file.cells[column].str.casefold()
    if holds_numbers(cells):
        return file.numbers_in(column).to_frame(column)
    known = cells[~cells.map(is_unknown)]
    if known.isin(YES_NO).all():
        return known.map(YES_NO).astype(float).reindex(cells.index).to_frame(column)
    common = known.value_counts().sort_index().nlargest(MOST_CLASSES).index
    return pd.DataFrame({f"{column} {name}": known.eq(name).astype(float) for name in common}).reindex(cells.index)


def read_soil(source: Source, options: SiteOptions) -> SiteReading:
    """Read a table of soil. Horizons are averaged by their thickness, and other rows of one place alike."""
    file = SiteTable(source, options, SOIL)
    by, labels = place_names(file, with_year=True)
    if not file.rest:
        raise InputError(Message("soil.no_property", file=file.name))
    values = pd.DataFrame({column: file.numbers_in(column) for column in file.rest})
    thickness = file.numbers("bottom") - file.numbers("top")
    file.refuse(thickness < 0, "bottom", Message("soil.bottom_above_top"))
    top, bottom = (pd.to_numeric(ends, errors="coerce") for _, ends in file.labels("depth").str.extract(DEPTHS).items())
    thickness = thickness.fillna((bottom - top).abs())
    if thickness.isna().all() and labels.duplicated().any():
        file.notes.append(Message("soil.no_depths", file=file.name))
    weights = thickness.fillna(thickness.median()).fillna(1).clip(lower=1e-9)
    totals = values.notna().mul(weights, axis=0).groupby(labels).sum().replace(0, np.nan)
    return SiteReading(
        file.name, file.roles, by, values.mul(weights, axis=0).groupby(labels).sum() / totals, tuple(file.notes)
    )
