"""The kinds of file that a user can upload, each registered once.

A kind's name is also that of its field in `DataSpec`, of any flag, and of its template in `assets/templates`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.known_genes import KNOWN_GENES, read_known_genes
from gs_core.ingest.genotypes.marker_map import MAP, read_map
from gs_core.ingest.genotypes.omics import read_omics
from gs_core.ingest.relatives.pedigree import PEDIGREE, read_pedigree
from gs_core.ingest.relatives.relationship import read_relationship
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import Layout, SiteOptions, SiteReading
from gs_core.ingest.weather.environments import ENVIRONMENTS, SOIL, read_environments, read_soil
from gs_core.ingest.weather.reading import WEATHER, read_weather


@dataclass(frozen=True)
class InputKind:
    """A kind of upload. `about` tells the user what such a file holds.

    `read` is None for genotypes and phenotypes, which have readers and previews of their own. Any other kind is a
    table, whose columns have the roles of its `layout` if it has one.
    """

    name: str
    about: Message
    read: Callable[[Source, SiteOptions], SiteReading] | None = None
    layout: Layout | None = None
    has_dates: bool = False


INPUT_KINDS = {
    kind.name: kind
    for kind in (
        InputKind("genotypes", Message("upload.genotypes")),
        InputKind("phenotypes", Message("upload.phenotypes")),
        InputKind("environments", Message("upload.environments"), read_environments, ENVIRONMENTS, has_dates=True),
        InputKind("weather", Message("upload.weather"), read_weather, WEATHER, has_dates=True),
        InputKind("soil", Message("upload.soil"), read_soil, SOIL),
        InputKind("map", Message("upload.map"), read_map, MAP),
        InputKind("pedigree", Message("upload.pedigree"), read_pedigree, PEDIGREE),
        InputKind("relationship", Message("upload.relationship"), read_relationship),
        InputKind("omics", Message("upload.omics"), read_omics),
        InputKind("known_genes", Message("upload.known_genes"), read_known_genes, KNOWN_GENES),
    )
}
KINDS = tuple(INPUT_KINDS)
# The kinds that a fit can use, each of which has a flag.
ANALYSED_KINDS = tuple(kind for kind in KINDS if kind != "known_genes")
SITE_READERS = {name: kind.read for name, kind in INPUT_KINDS.items() if kind.read}
LAYOUTS = {name: kind.layout for name, kind in INPUT_KINDS.items() if kind.layout}
