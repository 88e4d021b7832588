"""Reports as single HTML files that print, and whose content security policy forbids any use of the network.

A template extends `common/page.html`, and draws a `table_as_text` with the macro in `common/table.html`.
"""

from typing import Any

import pandas as pd

from gs_core.domain.language import local_number, reader
from gs_core.domain.messages import tr, tr_count
from gs_core.features.common.spreadsheets import number_formats, rounded_by_trait


def html_page(template: str, **values: object) -> bytes:
    """Fill in a template, which is named by its path among the features. Its filter `worded` words a message."""
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("gs_core.features", "."), autoescape=True, trim_blocks=True)
    environment.filters["worded"] = lambda message: message.worded("page")
    environment.globals.update(tr=tr, tr_count=tr_count, local_number=local_number, reader=reader())
    return environment.get_template(template).render(**values).encode()


def _as_text(cell: Any, number_format: str | None) -> str:
    return local_number(cell, number_format) if number_format else str(cell)


def table_as_text(table: pd.DataFrame, like: pd.DataFrame | None = None) -> dict[str, list]:
    """Format a table for a template: its headings, which columns are numeric, and its rows as text.

    A part of a larger table gets the decimals of the whole, if that is given as `like`.
    """
    numeric = table.select_dtypes("number")
    formats = number_formats(table if like is None else like)
    columns = [
        ["" if pd.isna(cell) else _as_text(cell, formats.get(name)) for cell in cells]
        for name, cells in rounded_by_trait(table).items()
    ]
    return {
        "headings": list(table),
        "numeric": [name in numeric for name in table],
        "rows": list(zip(*columns, strict=True)),
    }
