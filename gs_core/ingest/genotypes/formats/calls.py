"""What the readers of all genotype formats hand back, and the checks that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import MISSING, Genotypes
from gs_core.domain.messages import Message, phrase
from gs_core.ingest.genotypes.coding import CodingName
from gs_core.ingest.genotypes.limits import check_shape
from gs_core.ingest.tables.table import TableOptions

Orientation = Literal["rows", "columns"]
FEWEST_FOR_PLOIDY = 3


@dataclass(frozen=True)
class GenotypeOptions:
    """What the user has settled about a genotype file. None leaves a choice to the reader."""

    table: TableOptions = field(default_factory=TableOptions)
    lines_in: Orientation | None = None
    coding: CodingName | None = None
    ploidy: int | None = None


@dataclass(frozen=True)
class GenotypeReading:
    """What was read from one genotype file.

    `families` is by line, from a family column beside the calls. `stated` is whether the coding is beyond doubt.

    A line that was genotyped twice stands twice in `genotypes`.
    """

    genotypes: Genotypes
    lines_in: Orientation
    coding: str
    notes: tuple[Message, ...]
    families: dict[str, str]
    stated: bool = False
    format: str = phrase("numeric table")


def refuse_repeats(
    file: str, labels: Sequence[str], kind: Literal["line", "marker"], axis: Orientation, numbers: Sequence[int]
) -> None:
    """Refuse a name that stands twice among `labels`. `numbers` are their rows or columns in the file."""
    repeated = pd.Index(labels).duplicated()
    if not repeated.any():
        return
    again = int(repeated.argmax())
    label = labels[again]
    first = numbers[labels.index(label)]
    second = numbers[again]
    if kind == "line":
        duplicate = Message("calls.line_in_two_rows", line=label, first=first, second=second)
    elif axis == "rows":
        duplicate = Message("calls.marker_in_two_rows", marker=label, first=first, second=second)
    else:
        duplicate = Message("calls.marker_in_two_columns", marker=label, first=first, second=second)
    raise InputError(Message("calls.duplicate", file=file, duplicate=duplicate, count=repeated.sum()))


def mixed_ploidy(file: str, lines: Sequence[str]) -> InputError:
    """Make the error for lines of another ploidy than the rest of their file."""
    return InputError(Message("calls.mixed_ploidy", file=file, lines=lines))


def refuse_mixed_ploidy(file: str, lines: Sequence[str], n_other: np.ndarray, n_usual: np.ndarray) -> None:
    """Refuse the lines with more calls of another ploidy than of the file's ploidy. A few stray calls are allowed."""
    odd = (n_other >= FEWEST_FOR_PLOIDY) & (n_other > n_usual)
    if odd.any():
        raise mixed_ploidy(file, list(compress(lines, odd)))


def marker_names(file: str, names: Sequence[str], places: Sequence[str], notes: list[Message]) -> tuple[str, ...]:
    """Give each marker a name that no other has.

    A marker with no name goes by its place. Markers that share a name are told apart by place, then by number.
    """
    given = pd.Series(names, dtype=object)
    positions = pd.Series(places, dtype=object)
    given = given.mask(given.isin(["", "."]), positions)
    shared = given.duplicated(keep=False)
    if shared.any():
        notes.append(Message("calls.markers_renamed", file=file, n_markers=shared.sum(), names=given[shared].unique()))
        given = given.mask(shared & (given != positions), given + "@" + positions)
        numbers = given.groupby(given).cumcount()
        given = given.mask(numbers > 0, given + "#" + (numbers + 1).astype(str))
    return tuple(given)


def reading_of(
    file: str, format: str, genotypes: Genotypes, lines_in: Orientation, notes: list[Message]
) -> GenotypeReading:
    """Check the genotypes from a format that states its coding, and wrap them as a reading."""
    if not genotypes.lines:
        raise InputError(Message("calls.no_samples", file=file, format=format))
    if not genotypes.markers:
        raise InputError(Message("calls.no_markers", file=file, format=format))
    if "" in genotypes.lines:
        raise InputError(Message("calls.unnamed_sample", file=file, sample=genotypes.lines.index("") + 1))
    check_shape(file, len(genotypes.lines), len(genotypes.markers))
    dosages = genotypes.dosages
    if not (dosages.max() > MISSING if dosages.dtype == np.int8 else genotypes.call_rates.any()):
        raise InputError(Message("calls.all_missing", file=file))
    return GenotypeReading(
        genotypes,
        lines_in,
        coding=f"0 to {genotypes.ploidy}",
        notes=tuple(notes),
        families={},
        stated=True,
        format=format,
    )
