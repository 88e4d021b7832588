"""A design's field book, and the changes that a user makes to it."""

import hashlib
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.designs import BOOK_COLUMNS, FIELD_KEY_LENGTH, KEY_LENGTH, RESOLVABLE, TEST, FieldBook, FieldDesign
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK, FILLER
from gs_core.features.designs.orders import Orders, in_order
from gs_core.features.designs.sites import Cell
from gs_core.features.designs.spec import DesignSpec
from gs_core.methods.designs.efficiency import efficiency

FILLER_NAME = "Filler"
# What moves when two plots are swapped. The rest belongs to the place.
OF_THE_ENTRY = ["entry", "line", "type", "family"]


@dataclass(frozen=True)
class Swap:
    """Two plots of a site, by row and column, whose entries change places."""

    site: str
    first: Cell
    second: Cell


@dataclass(frozen=True)
class Edits:
    """The `orders` that the user wants for a finished design, and the `swaps` in the order made."""

    orders: Orders
    swaps: tuple[Swap, ...] = ()


def named_plots(plots: pd.DataFrame, spec: DesignSpec) -> pd.DataFrame:
    """Add the entries' labels to plots whose `entry` indexes the spec's entries, with -1 for a filler."""
    types = [CHECK if entry.is_check else TEST for entry in spec.entries]
    labels = pd.DataFrame({"line": list(spec.lines), "type": types, "family": spec.families})
    labels.loc[-1] = FILLER_NAME, FILLER, ""
    named = plots.join(labels, on="entry")
    numbers = (named["entry"] + 1).where(named["entry"] >= 0).astype("Int64")
    return named.assign(entry=numbers, trial=spec.name.strip(), year=spec.year)


def field_key(plots: pd.DataFrame) -> str:
    """Give the beginning of a book's key, from where the design puts each line, whatever the plots' numbers."""
    by_place = plots.sort_values(["location", "row", "column"])[["trial", "year", "location", "row", "column", "line"]]
    return ("W" + _hash(by_place))[:FIELD_KEY_LENGTH]


def _hash(plots: pd.DataFrame, *about: object) -> str:
    content = f"{about}\n" + plots.to_csv(index=False, lineterminator="\n")
    return hashlib.sha256(content.encode()).hexdigest().upper()


def make_book(plots: pd.DataFrame, spec: DesignSpec, design: FieldDesign, orders: Orders, of_field: str) -> FieldBook:
    """Number the named plots of all sites, and give them IDs. Their key adds a hash of the book to that `of_field`."""
    sites = [in_order(of_site, orders) for _, of_site in plots.groupby("location", sort=False)]
    ordered = pd.concat(sites, ignore_index=True)[list(BOOK_COLUMNS[1:])]
    plants = spec.plants if spec.of_families else 1
    key = (of_field + _hash(ordered, design, spec.of_families, plants))[:KEY_LENGTH]
    site_numbers = pd.factorize(ordered["location"])[0] + 1
    ordered.insert(
        0, "plot_id", [f"{key}_{site}_{plot}" for site, plot in zip(site_numbers, ordered["plot"], strict=True)]
    )
    return FieldBook(ordered, design, spec.of_families, plants)


def edited_book(book: FieldBook, spec: DesignSpec, edits: Edits) -> FieldBook:
    """Apply swaps and orders to the book of a design. With none changed, it keeps its plot IDs."""
    plots = book.plots
    for swap in edits.swaps:
        plots = _swapped(plots, swap)
    return make_book(plots, spec, book.design, edits.orders, book.key[:FIELD_KEY_LENGTH])


def _plot_at(plots: pd.DataFrame, site: str, cell: Cell) -> pd.Series:
    row, column = cell
    found = plots[(plots["location"] == site) & (plots["row"] == row) & (plots["column"] == column)]
    if found.empty:
        raise InputError(Message("swaps.no_plot", site=site, row=row, column=column))
    return found.iloc[0]


def _swapped(plots: pd.DataFrame, swap: Swap) -> pd.DataFrame:
    places = [_plot_at(plots, swap.site, cell).name for cell in (swap.first, swap.second)]
    swapped = plots.copy()
    for column in OF_THE_ENTRY:
        swapped.loc[places, column] = plots.loc[places[::-1], column].array
    return swapped


def with_swap(edits: Edits, book: FieldBook, swap: Swap) -> Edits:
    """Add a swap to the edits that gave this book. One that would break the design is refused."""
    first, second = (_plot_at(book.plots, swap.site, cell) for cell in (swap.first, swap.second))
    if (first["line"], first["type"]) == (second["line"], second["type"]):
        raise InputError(Message("swaps.same_entry"))
    if book.design in RESOLVABLE and first["replicate"] != second["replicate"]:
        raise InputError(Message("swaps.between_replicates"))
    if book.design == "augmented" and first["block"] != second["block"] and CHECK in (first["type"], second["type"]):
        raise InputError(Message("swaps.check_between_blocks"))
    swapped = _swapped(book.plots, swap)
    if site_efficiency(swapped[swapped["location"] == swap.site], book.design) is None:
        raise InputError(Message("swaps.disconnects"))
    return replace(edits, swaps=(*edits.swaps, swap))


def site_efficiency(plots: pd.DataFrame, design: FieldDesign) -> float | None:
    """Work out the efficiency of one site's plots of a field book. None if its entries cannot all be compared."""
    sown = plots[plots["type"] != FILLER]
    groupings = [["replicate", "row"], ["replicate", "column"]] if design == "row-column" else [["block"]]
    blockings = [sown.groupby(labels).ngroup().to_numpy() for labels in groupings]
    return efficiency(sown["entry"].to_numpy(int), *blockings)
