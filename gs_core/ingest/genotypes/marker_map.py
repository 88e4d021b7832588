"""A map: the chromosome and position of each marker."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.genotypes.formats.positions import DECIMAL
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Cells, Row
from gs_core.ingest.tables.numbers import is_number
from gs_core.ingest.tables.roled_table import IGNORE, Layout, SiteOptions, SiteReading, SiteTable

# By the number of columns: Flapjack's map, and PLINK's map and bim.
HEADINGS = {
    3: ["marker", "chromosome", "position"],
    4: ["chromosome", "marker", "cm", "position"],
    6: ["chromosome", "marker", "cm", "position", "allele 1", "allele 2"],
}
CHROMOSOME_PREFIX = "^(chr(om(osome)?)?[ _]?)?0*"
DOSAGE = re.compile("[0-4]|-?9|NA")
UNPLACED = re.compile(r"(chr)?(|0|un?|unk|unknown|unmapped|unplaced|na)", re.IGNORECASE)


def with_header(cells: Cells) -> Cells:
    """Gives a map that has no header one, and drops Flapjack's comments and its rows of chromosome lengths."""
    start = [row for _, row in islice(cells.rows(), 200) if len(row) > 2 and not row[0].startswith("# ")]
    headings = HEADINGS.get(len(start[0])) if start else None
    if not headings or not is_number(start[0][headings.index("position")]):
        return cells
    if _are_dosages(start):
        return cells
    # Markers have more names than chromosomes do.
    markers, chromosomes = (len({row[headings.index(role)] for row in start}) for role in ("marker", "chromosome"))
    if markers < chromosomes:
        headings = [headings[1], headings[0], *headings[2:]]

    def rows() -> Iterator[Row]:
        yield 0, headings
        yield from (row for row in cells.rows() if len(row[1]) > 2 and not row[1][0].startswith("# "))

    return replace(cells, rows=rows)


def _are_dosages(rows: list[list[str]]) -> bool:
    """Whether the rows are names with their calls. A map has more than a few numbers, or no two markers alike."""
    calls = [tuple(row[1:]) for row in rows]
    if not all(DOSAGE.fullmatch(cell.strip()) for row in calls for cell in row):
        return False
    return len(calls[0]) > 2 or len(set(calls)) < len(calls)


MAP = Layout(
    {
        "marker": (*names.MARKER, "customersnpid", "name", "id"),
        "chromosome": ("chromosome", "chrom", "chr", "lg", "linkagegroup", "cromossomo", "cromosoma"),
        "position": ("positionbp", "bp", "position", "pos", "mb", "positioncm", "cm", "posicao", "posicion"),
        "genetic-position": ("positioncm", "cm", "poscm", "geneticposition"),
    },
    IGNORE,
    lambda cells: False,
    with_header,
)


def read_map(source: Source, options: SiteOptions) -> SiteReading:
    """Read a map. Markers that lack a chromosome or a position are left out. A genetic position becomes `cm`."""
    file = SiteTable(source, options, MAP)
    markers = file.labels(file.require("marker"))
    for role in ("chromosome", "position"):
        if role not in file.column:
            file.require(role)
    # A column of numbers with a gap in it is often saved as 1.0, 2.0.
    chromosomes = file.labels("chromosome").str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)
    rows = pd.DataFrame({"name": markers, "chromosome": chromosomes, "position": file.numbers("position")})
    rows = rows[~rows["chromosome"].str.fullmatch(UNPLACED.pattern, case=False)].dropna().drop_duplicates()
    if "genetic-position" in file.column:
        rows["cm"] = file.numbers("genetic-position")
    on_two_chromosomes = rows.groupby("name")["chromosome"].transform("nunique") > 1

    unplaced = rows.loc[on_two_chromosomes, "name"].unique()
    if len(unplaced):
        file.notes.append(Message("map.on_two_chromosomes", file=file.name, count=len(unplaced), markers=unplaced))
    repeated = rows.loc[rows["name"].duplicated() & ~on_two_chromosomes, "name"].unique()
    if len(repeated):
        file.notes.append(Message("map.at_several_positions", file=file.name, count=len(repeated), markers=repeated))
    rows = rows[~on_two_chromosomes].drop_duplicates("name").set_index("name")
    return SiteReading(file.name, file.roles, "marker", rows, tuple(file.notes))


def map_in(genotypes: Genotypes) -> pd.DataFrame | None:
    """Make a map of the places that the genotype files give. None if they place no marker."""
    places = [place.rpartition(":") for place in genotypes.places]
    placed = {
        marker: (chromosome, float(position))
        for marker, (chromosome, _, position) in zip(genotypes.markers, places, strict=False)
        if DECIMAL.fullmatch(position) and not UNPLACED.fullmatch(chromosome)
    }
    return pd.DataFrame(placed.values(), list(placed), ["chromosome", "position"]) if placed else None


def with_one_spelling(marker_map: pd.DataFrame) -> pd.DataFrame:
    """Give each chromosome the first of its spellings, where maps of two laboratories have both `chr01` and `1`."""
    spellings = pd.Series(marker_map["chromosome"].unique())
    bare = spellings.str.casefold().str.replace(CHROMOSOME_PREFIX, "", regex=True)
    first = dict(zip(spellings, spellings.groupby(bare).transform("first"), strict=True))
    return marker_map.assign(chromosome=marker_map["chromosome"].map(first).astype(marker_map["chromosome"].dtype))
