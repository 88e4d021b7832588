"""The records that a run set aside or rescaled, each with a button to keep it as typed."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr, tr_count
from gs_core.features.families import FamiliesSpec
from gs_core.features.trials import Adjustment, Overruling, describe_changes
from gs_core.store.projects import Project
from pages.common.downloads import save_button
from pages.common.glossary import explain
from pages.common.paging import page_of

ROWS_AT_ONCE = 10


def changes_view(
    project: Project, changes: pd.DataFrame | None, used: Adjustment | FamiliesSpec, key: str
) -> Overruling | None:
    """List the changes of a run that `used` these settings. If a button was pressed, return what to fit with."""
    overruled = bool(used.kept) or not used.screened
    if changes is None or (changes.empty and not overruled):
        return None
    locked = not project.is_editable
    wanted = None
    with st.expander(tr("Records set aside or rescaled"), expanded=True, key=f"{key} screening"):
        st.caption(
            tr("Each button fits again. Your files stay as they are."), help=explain("Records set aside or rescaled")
        )
        sentences = describe_changes(changes)
        label = tr("Show these of the {total:,}", total=len(sentences))
        shown = page_of(len(sentences), ROWS_AT_ONCE, label, f"{key} screening page")
        for record, of_record in list(sentences.items())[shown]:
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button(tr("Keep"), key=f"{key} keep {record}", disabled=locked):
                    wanted = Overruling(kept=(*used.kept, str(record)))
                st.text("\n".join(sentence.worded("page") for sentence in of_record), width="stretch")
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(changes) and st.button(tr("Keep all as typed"), key=f"{key} keep all", disabled=locked):
                wanted = Overruling(screened=False)
            if overruled:
                if st.button(tr("Screen all records again"), key=f"{key} screen", disabled=locked):
                    wanted = Overruling()
                kept = tr_count(
                    "You kept {count:,} record as typed.", "You kept {count:,} records as typed.", len(used.kept)
                )
                st.text(kept if used.screened else tr("You kept all records as typed."))
            if len(changes):
                save_button(changes.drop(columns="record"), tr("this list"))
    return wanted
