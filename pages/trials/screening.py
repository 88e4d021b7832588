"""The records that a run set aside or rescaled, each with a button to keep it as typed."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted
from gs_core.features.common.outcome import Outcome
from gs_core.features.families import FamiliesSpec
from gs_core.features.trials import RESCALED, Adjustment
from gs_core.store.projects import Project
from pages.common.display import save_button
from pages.common.glossary import explain

ROWS_AT_ONCE = 10


@dataclass(frozen=True)
class Overruling:
    """What the user asks of the next fit: the records to keep as typed, and whether to screen at all."""

    kept: tuple[str, ...]
    screened: bool = True


def screening_view(project: Project, outcome: Outcome, used: Adjustment | FamiliesSpec, key: str) -> Overruling | None:
    """List the changes of a run that `used` these settings. If a button was pressed, return what to fit with."""
    changes = outcome.tables.get("set_aside")
    if changes is None or (changes.empty and used.screened and not used.kept):
        return None
    locked, wanted = not project.is_editable, None
    with st.expander("Records set aside or rescaled", expanded=True, key=f"{key} screening"):
        st.caption(
            "Each button fits again. Your files stay as they are.", help=explain("Records set aside or rescaled")
        )
        for record, text in _one_page(_descriptions(changes), key).items():
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button("Keep", key=f"{key} keep {record}", disabled=locked):
                    wanted = Overruling((*used.kept, str(record)))
                st.text(text, width="stretch")
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(changes) and st.button("Keep all as typed", key=f"{key} keep all", disabled=locked):
                wanted = Overruling((), screened=False)
            if used.kept or not used.screened:
                if st.button("Screen all records again", key=f"{key} screen", disabled=locked):
                    wanted = Overruling(())
                st.text(f"You kept {counted(len(used.kept), 'record') if used.screened else 'all records'} as typed.")
            if len(changes):
                save_button(changes.drop(columns="record"), "this list")
    return wanted


def _descriptions(changes: pd.DataFrame) -> pd.Series:
    """By record key, a sentence for each record set aside, and one for the first record of each trial rescaled."""
    found = {}
    rescaled = changes["action"] == RESCALED
    for (trait, trial, reason), rows in changes[rescaled].groupby(["trait", "trial", "reason"]):
        first = rows.iloc[0]
        found[first["record"]] = (
            f"{first['file']}, from row {first['row']}: {counted(len(rows), 'record')} of {trait}"
            f"{f' in {trial}' if trial else ''} are {reason}."
        )
    for own in changes[~rescaled].itertuples():
        where = f"{own.line} in {own.trial}" if own.trial else own.line
        text = f"{own.file}, row {own.row}: {own.trait} of {where} is {own.value:g}, {own.reason}."
        found[own.record] = f"{found[own.record]}\n{text}" if own.record in found else text
    return pd.Series(found, dtype=str)


def _one_page(texts: pd.Series, key: str) -> pd.Series:
    """As many as fit on the page, with a choice of which if there are more."""
    if len(texts) <= ROWS_AT_ONCE:
        return texts
    pages = {at: f"{at + 1:,} to {min(at + ROWS_AT_ONCE, len(texts)):,}" for at in range(0, len(texts), ROWS_AT_ONCE)}
    label = f"Show these of the {len(texts):,}"
    start = st.selectbox(label, pages, format_func=pages.__getitem__, key=f"{key} screening page", width=300)
    return texts.iloc[start : start + ROWS_AT_ONCE]
