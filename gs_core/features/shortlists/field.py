"""A field of randomised complete blocks for a saved shortlist, and its file for the Field Book app."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.plain import content_key
from gs_core.features.common.spreadsheets import csv_bytes
from gs_core.features.shortlists.result import ShortlistResult

MAX_REPLICATES = 20
MAX_ROW_LENGTH = 1000


@dataclass(frozen=True)
class FieldOptions:
    """How a field is laid out. With `checks`, each block also has the checks that the shortlist's rules name."""

    site: str = ""
    replicates: int = 1
    row_length: int = 10
    checks: bool = True


def field_of_version(shortlist: ShortlistResult, version_id: str, options: FieldOptions) -> pd.DataFrame:
    """Lay out a saved version. The same options give the same field, and any others another order and plot IDs."""
    site = options.site.strip()
    checks = options.checks and shortlist.has_chosen_checks
    key = "W" + content_key(version_id[:8], site, options.replicates, options.row_length, checks)[:8]
    field = field_layout(shortlist, key, options.replicates, options.row_length, checks=checks)
    return field.assign(site=site) if site else field


def field_layout(
    shortlist: ShortlistResult, key: str, replicates: int, row_length: int, *, checks: bool
) -> pd.DataFrame:
    """Lay out complete blocks, each shuffled and starting a new row. `key` seeds them, and begins each plot ID."""
    lines = _lines_to_sow(shortlist, with_checks=checks)
    generator = np.random.default_rng(list(key.encode()))
    positions = np.arange(len(lines))
    rows_per_block = math.ceil(len(lines) / row_length)
    blocks = []
    for block in range(replicates):
        shuffled = lines.iloc[generator.permutation(len(lines))]
        rows = block * rows_per_block + positions // row_length + 1
        blocks.append(shuffled.assign(replicate=block + 1, row=rows, column=positions % row_length + 1))
    field = pd.concat(blocks, ignore_index=True)
    plots = field.index + 1
    field = field.assign(plot=plots, plot_id=[f"{key}_{plot:05}" for plot in plots])
    return field[["plot_id", "row", "column", "plot", "replicate", "line", "family", "entry_type"]]


def _lines_to_sow(shortlist: ShortlistResult, *, with_checks: bool) -> pd.DataFrame:
    """List the selected entries, followed if wanted by the chosen checks that are not among them."""
    entries = shortlist.entries
    lines = entries.loc[entries["selected"], ["entry", "family"]].assign(entry_type="candidate")
    if with_checks:
        checks = shortlist.checks
        added = checks.loc[checks["chosen"] & ~checks["entry"].isin(lines["entry"]), ["entry"]]
        lines = pd.concat([lines, added.assign(family="", entry_type="check")])
    return lines.rename(columns={"entry": "line"})


def field_book(field: pd.DataFrame) -> bytes:
    """Write a field as CSV. It has no byte order mark, which Field Book would read into the first column's name."""
    return csv_bytes(field, encoding="utf-8")
