"""Long lists, shown a part at a time."""

import streamlit as st

from gs_core.domain.messages import tr


def page_of(n_rows: int, rows_at_once: int, label: str, key: str | None = None) -> slice:
    """The rows to show. If they do not all fit, the user is asked which part."""
    if n_rows <= rows_at_once:
        return slice(None)
    starts = range(0, n_rows, rows_at_once)
    parts = {
        start: tr("{first:,} to {last:,}", first=start + 1, last=min(start + rows_at_once, n_rows)) for start in starts
    }
    start = st.selectbox(label, parts, format_func=parts.__getitem__, key=key, width=300)
    return slice(start, start + rows_at_once)
