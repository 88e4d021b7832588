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
ASYMMETRY = 1e-3
NEGATIVE = 0.1


def read_relationship(source: Source, options: SiteOptions) -> SiteReading:
    """Read a relationship matrix. One triangle may be blank, and the header absent, as TASSEL and GAPIT have it."""
    file = source.name
    cells = read_cells(
        source, sheet=options.table.sheet, encoding=options.table.encoding, raw_numbers=options.table.raw_numbers
    )
    table = table_in(file, cells, options.table)
    header = [name for name in table.header[1:] if name]
    if len(header) > MAX_RELATED:
        raise InputError(Message("relationship.too_large", file=file, most=MAX_RELATED))
    numbers = []
    lines: list[str] = []
    rows = []
    for row in table.rows():
        if len(lines) == len(header):
            raise InputError(Message("relationship.too_many_rows", file=file, n_rows=len(header), count=len(header)))
        numbers.append(row[0])
        lines.append(clean(row[1][0]))
        rows.append(_numbers(file, row, len(header)))
    if len(lines) == len(header) - 1 and not set(header) >= set(lines):
        # The file has no header: what was taken for it is the first line's row.
        numbers = [table.header_row, *numbers]
        lines = [table.header[0], *lines]
        rows = [_numbers(file, (table.header_row, list(table.header)), len(header)), *rows]
        header = lines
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
    """Spell a name so that it equals the heading that R makes of it."""
    return re.sub(r"[^\w]", ".", name).removeprefix("X")


def _numbers(file: str, row: Row, width: int) -> np.ndarray:
    """Read the numbers of one row, with NaN for those that it lacks."""
    cells = [cell.strip().replace(",", ".") for cell in row[1][1 : width + 1]]
    try:
        return np.array(
            [float(cell) if cell not in ("", "NA") else np.nan for cell in cells + [""] * (width - len(cells))]
        )
    except ValueError as error:
        raise InputError(Message("relationship.not_a_number", file=file, row=row[0])) from error


def _checked(file: str, values: np.ndarray, lines: list[str], notes: list[Message]) -> np.ndarray:
    """Fill in a blank triangle, and check that the matrix is whole, symmetric and positive semi-definite.

    Slightly negative eigenvalues, which rounding leaves, are set to zero.
    """
    values = np.where(np.isnan(values), values.T, values)
    is_absent = ~(np.abs(values) < 1e30)
    if is_absent.any():
        row, column = np.argwhere(is_absent)[0]
        raise InputError(Message("relationship.value_missing", file=file, line=lines[row], other_line=lines[column]))
    mean_diagonal = values.diagonal().mean()
    is_asymmetric = np.abs(values - values.T) > ASYMMETRY * abs(mean_diagonal)
    if is_asymmetric.any():
        row, column = np.argwhere(is_asymmetric)[0]
        raise InputError(Message("relationship.asymmetric", file=file, line=lines[row], other_line=lines[column]))
    values = (values + values.T) / 2
    try:
        cholesky(values + 1e-8 * mean_diagonal * np.eye(len(values)), overwrite_a=True)
    except LinAlgError as error:
        spectrum, vectors = eigh(values)
        if mean_diagonal <= 0 or spectrum[0] < -NEGATIVE * mean_diagonal:
            raise InputError(Message("relationship.negative_eigenvalue", file=file, eigenvalue=spectrum[0])) from error
        notes.append(Message("relationship.eigenvalues_zeroed", file=file, eigenvalue=spectrum[0]))
        values = (vectors * spectrum.clip(0)) @ vectors.T
    return values
