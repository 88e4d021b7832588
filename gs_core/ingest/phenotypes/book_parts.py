"""A field book that came back in several files: by site, by trait, by date or in full. Each plot is one record."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import FILLER
from gs_core.ingest.phenotypes.reading import PhenotypeReading

# A later file may correct this share of a trial's values of a trait. More are another measurement.
MOST_CORRECTED = 0.2
ALWAYS_CORRECTABLE = 3


def with_books_joined(readings: Sequence[PhenotypeReading], notes: list[Message]) -> list[PhenotypeReading]:
    """Move each plot's values to the first file that has the plot. Where two files differ, the later one counts."""
    joined = list(readings)
    books = [at for at, reading in enumerate(readings) if reading.returned]
    if len(books) < 2:
        return joined
    corrected = pd.concat(reading.returned.corrected for reading in readings if reading.returned)
    corrected = corrected[~corrected.index.duplicated(keep="last")]
    for number, later in enumerate(books):
        joined[later] = _as_sown(joined[later], corrected)
        for earlier in books[:number]:
            joined[earlier], joined[later] = _moved(joined[earlier], joined[later], notes)
    return joined


def _as_sown(reading: PhenotypeReading, corrected: pd.DataFrame) -> PhenotypeReading:
    """Apply the corrections of all files to one, since what was sown in a plot holds for all its traits."""
    plot_ids = reading.cells.loc[reading.rows.index, "plot_id"]
    plot_ids = plot_ids[plot_ids.isin(corrected.index)]
    rows = reading.rows.copy()
    rows.loc[plot_ids.index, ["line", "entry_type", "family"]] = corrected.loc[plot_ids].to_numpy()
    return _with_rows(replace(reading, rows=rows), rows.index[rows["entry_type"] != FILLER])


def _with_rows(reading: PhenotypeReading, rows: pd.Index) -> PhenotypeReading:
    return replace(
        reading, rows=reading.rows.loc[rows], values=reading.values.loc[rows], errors=reading.errors.loc[rows]
    )


def _units(reading: PhenotypeReading) -> pd.Series:
    assert reading.returned
    return reading.returned.units[reading.rows.index]


def _moved(
    earlier: PhenotypeReading, later: PhenotypeReading, notes: list[Message]
) -> tuple[PhenotypeReading, PhenotypeReading]:
    """Move the later file's values of the plots that both have to the earlier file."""
    positions = pd.Index(_units(earlier)).get_indexer(pd.Index(_units(later)))
    old_rows = earlier.rows.index[positions[positions >= 0]]
    new_rows = later.rows.index[positions >= 0]
    if new_rows.empty:
        return earlier, later
    is_other_line = earlier.rows.loc[old_rows, "line"].to_numpy() != later.rows.loc[new_rows, "line"].to_numpy()
    if is_other_line.any():
        plots = earlier.cells.loc[old_rows[is_other_line], "plot_id"].unique()
        raise InputError(Message("book.files_differ_in_lines", file=later.file, other_file=earlier.file, plots=plots))
    values = earlier.values.copy()
    trials = earlier.rows["environment"] + " / " + earlier.rows["experiment"]
    for trait in later.values:
        new = later.values.loc[new_rows, trait].set_axis(old_rows).reindex(values.index)
        old = values.get(trait, pd.Series(float("nan"), values.index))
        differs = (new - old).abs() > 1e-9 * old.abs()
        if differs.any():
            most = (MOST_CORRECTED * old.groupby(trials).count()).clip(lower=ALWAYS_CORRECTABLE)
            if (differs.groupby(trials).sum() > most).any():
                raise InputError(
                    Message(
                        "book.measured_again",
                        file=later.file,
                        other_file=earlier.file,
                        trait=trait,
                        count=differs.sum(),
                    )
                )
            notes.append(
                Message(
                    "book.values_corrected", file=later.file, other_file=earlier.file, trait=trait, count=differs.sum()
                )
            )
        values[trait] = new.fillna(old)
    return replace(earlier, values=values), _with_rows(later, later.rows.index[positions < 0])
