"""A square matrix of relationships, with the lines named along its side."""

import re

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgError, cholesky, eigh

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.calls import refuse_repeats
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Row, read_cells
from gs_core.ingest.tables.roled_table import SiteOptions, SiteReading
from gs_core.ingest.tables.table import table_in

MAX_RELATED = 20_000
# As shares of the mean diagonal: what rounding may do to symmetry, and to the least eigenvalue.
ASYMMETRY, NEGATIVE = 1e-3, 0.1


def read_relationship(source: Source, options: SiteOptions) -> SiteReading:
    """The header may be absent, as in TASSEL's and GAPIT's files, and one triangle may be blank."""
    file, cells = (
        source.name,
        read_cells(
            source, sheet=options.table.sheet, encoding=options.table.encoding, raw_numbers=options.table.raw_numbers
        ),
    )
    table = table_in(file, cells, options.table)
    header = [name for name in table.header[1:] if name]
    if len(header) > MAX_RELATED:
        raise InputError(Message("relationship.too_large", file=file, most=MAX_RELATED))
    numbers, lines, rows = [], list[str](), []
    for row in table.rows():
        if len(lines) == len(header):
            raise InputError(Message("relationship.too_many_rows", file=file, n_rows=len(header), count=len(header)))
        numbers.append(row[0])
        lines.append(clean(row[1][0]))
        rows.append(_numbers(file, row, len(header)))
    if len(lines) == len(header) - 1 and not set(header) >= set(lines):
        numbers, lines = [table.header_row, *numbers], [table.header[0], *lines]
        rows, header = [_numbers(file, (table.header_row, list(table.header)), len(header)), *rows], lines
    if len(lines) != len(header):
        raise InputError(Message("relationship.not_square", file=file, n_rows=len(lines), count=len(header)))
    refuse_repeats(file, lines, "line", "rows", numbers)
    values = np.array(rows)
    if set(header) == set(lines):
        values = values[:, pd.Index(header).get_indexer(lines)]
    elif not all(_spelled_by_r(line) == _spelled_by_r(name) for line, name in zip(lines, header, strict=True)):
        raise InputError(Message("relationship.names_differ", file=file, rows=lines, columns=header))
    notes = list(table.notes)
    return SiteReading(file, {}, "line", pd.DataFrame(_checked(file, values, lines, notes), lines, lines), tuple(notes))


def _spelled_by_r(name: str) -> str:
    return re.sub(r"[^\w]", ".", name).removeprefix("X")


def _numbers(file: str, row: Row, width: int) -> np.ndarray:
    cells = [cell.strip().replace(",", ".") for cell in row[1][1 : width + 1]]
    try:
        return np.array(
            [float(cell) if cell not in ("", "NA") else np.nan for cell in cells + [""] * (width - len(cells))]
        )
    except ValueError as error:
        raise InputError(Message("relationship.not_a_number", file=file, row=row[0])) from error


def _checked(file: str, values: np.ndarray, lines: list[str], notes: list[str]) -> np.ndarray:
    values = np.where(np.isnan(values), values.T, values)
    for row, column in np.argwhere(~(np.abs(values) < 1e30))[:1]:
        raise InputError(Message("relationship.value_missing", file=file, line=lines[row], other_line=lines[column]))
    size = values.diagonal().mean()
    for row, column in np.argwhere(np.abs(values - values.T) > ASYMMETRY * abs(size))[:1]:
        raise InputError(Message("relationship.asymmetric", file=file, line=lines[row], other_line=lines[column]))
    values = (values + values.T) / 2
    try:
        cholesky(values + 1e-8 * size * np.eye(len(values)), overwrite_a=True)
    except LinAlgError as error:
        spectrum, vectors = eigh(values)
        if size <= 0 or spectrum[0] < -NEGATIVE * size:
            raise InputError(Message("relationship.negative_eigenvalue", file=file, eigenvalue=spectrum[0])) from error
        notes.append(f"{file}: eigenvalues down to {spectrum[0]:.2g}, as rounding leaves, were set to zero.")
        values = (vectors * spectrum.clip(0)) @ vectors.T
    return values
