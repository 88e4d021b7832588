"""A site of a planned trial, and how its unusable plots are written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count, product

from gs_core.domain.designs import Ground
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr

LONGEST_SIDE = 1_000
MOST_CELLS = 50_000
SPAN = r"([0-9]{1,6})(?:[-–]([0-9]{1,6}))?"
PATCH = re.compile(rf"(?:R{SPAN})?(?:C{SPAN})?", re.IGNORECASE)
Cell = tuple[int, int]


@dataclass(frozen=True)
class Site:
    """A place where the trial is sown. Without `rows` and `columns`, the design chooses the field's shape.

    `unusable` is as typed, such as "R3C4, R5C1-3, C12". `replicates` overrules the trial's number at this site, and the
    entries that are `left_out` are not sown here.
    """

    name: str
    rows: int | None = None
    columns: int | None = None
    unusable: str = ""
    replicates: int | None = None
    left_out: tuple[str, ...] = ()

    @property
    def ground(self) -> Ground | None:
        """The site's grid of plots, or None if it has no size. Raises InputError if it is stated wrongly."""
        if self.rows is None and self.columns is None and not self.unusable.strip():
            return None
        if self.rows is None or self.columns is None:
            raise InputError(Message("sites.size_needed", site=self.name))
        sides = (self.rows, self.columns)
        if min(sides) < 1 or max(sides) > LONGEST_SIDE or self.rows * self.columns > MOST_CELLS:
            raise InputError(Message("sites.size_limits", site=self.name, side=LONGEST_SIDE, most=MOST_CELLS))
        cells: set[Cell] = set()
        for patch in dict.fromkeys(filter(None, map(str.strip, re.split("[,;]", self.unusable)))):
            cells.update(self._cells_of(patch, self.rows, self.columns))
        return Ground(self.rows, self.columns, tuple(sorted(cells)))

    def _cells_of(self, patch: str, n_rows: int, n_columns: int) -> Iterable[Cell]:
        """List the plots of one patch. One that names no column spans whole rows, and the reverse."""
        match = PATCH.fullmatch("".join(patch.split()))
        if match is None:
            raise InputError(Message("sites.unusable_unclear", site=self.name, text=patch))
        spans = []
        for first, last, length in ((match[1], match[2], n_rows), (match[3], match[4], n_columns)):
            start, end = sorted([int(first), int(last or first)]) if first else (1, length)
            if start < 1 or end > length:
                raise InputError(
                    Message("sites.unusable_outside", site=self.name, text=patch, rows=n_rows, columns=n_columns)
                )
            spans.append(range(start, end + 1))
        rows, columns = spans
        return product(rows, columns)

    def with_toggled(self, cells: Iterable[Cell]) -> "Site":
        """Make these plots unusable or, if they all are already, usable again."""
        ground = self.ground
        unusable = set(ground.unusable if ground else ())
        chosen = set(cells)
        return replace(self, unusable=as_typed(unusable - chosen if chosen <= unusable else unusable | chosen))


def as_typed(cells: Iterable[Cell]) -> str:
    """Write plots as a site's `unusable`, with neighbours in a row joined, as in "R3C4, R5C1-3"."""
    runs: list[list[int]] = []
    for row, column in sorted(cells):
        if runs and runs[-1][0] == row and runs[-1][2] == column - 1:
            runs[-1][2] = column
        else:
            runs.append([row, column, column])
    return ", ".join(f"R{row}C{first}" + (f"-{last}" if last > first else "") for row, first, last in runs)


def with_another_site(sites: tuple[Site, ...]) -> tuple[Site, ...]:
    """Add a site of the last one's size, under the first name such as "Site 2" that is free."""
    taken = {site.name for site in sites}
    name = next(name for number in count(len(sites) + 1) if (name := tr("Site {number}", number=number)) not in taken)
    return (*sites, Site(name, sites[-1].rows, sites[-1].columns))
