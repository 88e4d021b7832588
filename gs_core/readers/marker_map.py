"""A map: the chromosome and position of each marker."""

import pandas as pd

from gs_core.data.errors import InputError, quoted
from gs_core.readers import names
from gs_core.readers.sites import IGNORE, Layout, SiteOptions, SiteReading, SiteTable
from gs_core.readers.source import Source

MAP = Layout(
    {
        "marker": (*names.MARKER, "name", "id"),
        "chromosome": ("chromosome", "chrom", "chr", "lg", "linkagegroup"),
        "position": ("positionbp", "bp", "position", "pos", "mb", "positioncm", "cm"),
    },
    IGNORE,
    lambda cells: False,
)


def read_map(source: Source, options: SiteOptions) -> SiteReading:
    """Markers that lack a chromosome or a position are left out."""
    file = SiteTable(source, options, MAP)
    markers = file.labels(file.require("marker"))
    for role in ("chromosome", "position"):
        if role not in file.column:
            file.require(role)
    rows = pd.DataFrame(
        {"name": markers, "chromosome": file.labels("chromosome"), "position": file.numbers("position")}
    )
    rows = rows[rows["chromosome"] != ""].dropna().drop_duplicates()
    for row, name in rows.loc[rows["name"].duplicated(), "name"].head(1).items():
        raise InputError(f"{file.name}, row {row}: the marker {quoted(name)} has two positions. Keep one.")
    return SiteReading(file.name, file.roles, "marker", rows.set_index("name"), tuple(file.notes))
