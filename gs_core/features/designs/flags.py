"""The flags of `winnow design` that describe the sites, and the ways through them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.features.data import SiteOptions, Source
from gs_core.features.data.flags import flag
from gs_core.features.designs.entries import sites_in_file
from gs_core.features.designs.orders import Corner, Numbering, Orders, Walk
from gs_core.features.designs.sites import LONGEST_SIDE, Site
from gs_core.features.designs.spec import DesignSpec

Way = Literal["rows", "columns", "serpentine-rows", "serpentine-columns"]


def counted(text: str, most: int) -> Any:
    """Declare an option that takes a whole number from 1 to `most`."""
    return typer.Option(help=text, min=1, max=most, metavar="N", show_default=False)


@dataclass(frozen=True)
class Places:
    """The flags that give the sites, as a group for `with_flags`."""

    location: Annotated[list[str] | None, flag("A site's name; may repeat.", metavar="NAME")] = None
    rows: Annotated[int | None, counted("The rows of each site's field.", LONGEST_SIDE)] = None
    columns: Annotated[int | None, counted("The columns of each site's field.", LONGEST_SIDE)] = None
    unusable: Annotated[list[str] | None, flag("Plots not to sow, such as R3C4 or R5C1-3.", metavar="PLOTS")] = None
    sites: Annotated[
        Path | None, flag("Sites that differ: location, rows, columns, replicates, unusable.", metavar="FILE")
    ] = None

    def as_sites(self, options: SiteOptions) -> tuple[Site, ...]:
        """Give the sites of the file, or else one of the same size for each location."""
        if self.sites is None:
            names = self.location or [DesignSpec().sites[0].name]
            return tuple(Site(clean(name), self.rows, self.columns, ", ".join(self.unusable or ())) for name in names)
        if self.location or self.rows or self.columns or self.unusable:
            raise InputError(Message("sites.file_and_flags"))
        return sites_in_file(Source.from_path(self.sites), options)


@dataclass(frozen=True)
class Ordering:
    """The flags that number the plots and order their planting and harvest, as a group for `with_flags`."""

    numbers: Annotated[Numbering, flag("Plot numbers from 101, 201 by replicate, or running from 1.")] = "replicate"
    corner: Annotated[Corner, flag("The row and then the column in which all three orders start.")] = "first-first"
    numbering: Annotated[Way, flag("The path of the plot numbers.")] = "serpentine-rows"
    planting: Annotated[Way, flag("The path of the planter.")] = "serpentine-rows"
    harvest: Annotated[Way, flag("The path of the harvester.")] = "serpentine-rows"

    @property
    def orders(self) -> Orders:
        """The three orders."""
        walks = [
            Walk(self.corner, "rows" if path.endswith("rows") else "columns", path.startswith("serpentine"))
            for path in (self.numbering, self.planting, self.harvest)
        ]
        return Orders(self.numbers, *walks)
