"""A fit's outliers, and the plots that the user excludes. Each tick is kept at once, for the whole project."""

from functools import partial

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr
from gs_core.domain.plain import content_key
from gs_core.features.common.table_words import column_heading
from gs_core.features.data import DataSpec, Exclusions
from gs_core.features.trials import TrialsResult, TrialsSpec, updated_trials
from gs_core.store.projects import Project
from pages.common.display import explained
from pages.common.downloads import save_button
from pages.common.facts import present_of, state
from pages.common.launching import estimate, launch_here
from pages.common.line_buttons import with_line_buttons
from pages.common.local_numbers import with_local_numbers

number = st.column_config.NumberColumn


def outliers_view(project: Project, job_spec: TrialsSpec, result: TrialsResult, key: str) -> None:
    """List one trait's outliers and excluded records for the user to tick, and offer to run `job_spec` again."""
    st.caption(
        tr(
            "A record is flagged if chance alone would give so large a residual in fewer than one trial in twenty. "
            "Unlike a gross error, it may be true, so it stays until you exclude it. A tick is kept at once. It "
            "leaves the plot out of every analysis of this trait, also after you correct the file."
        )
    )
    present = present_of(project)
    trait = result.summary.trait
    has_present_files = job_spec.data.phenotypes == present.data.phenotypes
    if has_present_files:
        excluded = present.data.excluded.get(trait, ())
    else:
        st.info(tr("This run is of earlier files. Bring it up to date to exclude plots."), icon=":material/info:")
        excluded = result.summary.spec.adjustment.excluded
    search = st.text_input(tr("Find other records"), placeholder=tr("Part of an entry's name"), key=f"{key} find")
    rows = result.records_to_review(excluded, search.strip())
    if rows.empty:
        st.success(tr("No record is flagged or excluded."), icon=":material/check:")
        return
    is_locked = not (has_present_files and project.is_editable)
    shown = _tick_table(project, present.data, trait, rows, key, is_locked=is_locked)

    changes = {
        tr("Refit with these ticks"): None,
        tr("Exclude all flagged"): Exclusions(trait, tuple(rows.index[rows["outlier"]])),
        tr("Restore all"): Exclusions(trait, (), restored=tuple(rows.index[rows["excluded"]])),
    }
    with st.container(horizontal=True):
        for label, change in changes.items():
            if st.button(label, type="secondary" if change else "primary", disabled=is_locked):
                if change:
                    state(project, change, present.data)
                launch_here(project, updated_trials(job_spec, present_of(project)))
    st.caption(tr("Each fits the trials again. {estimate}", estimate=estimate(project, job_spec)))
    save_button(shown, tr("these records"))


def _tick_table(
    project: Project, data: DataSpec, trait: str, rows: pd.DataFrame, key: str, *, is_locked: bool
) -> pd.DataFrame:
    """Draw the records with a box to tick for each, and return the columns shown."""
    columns: dict = {"excluded": tr("Exclude"), "trial": tr("Trial"), "line": tr("Entry")}
    columns |= {
        name: column_heading(name) for name in ("replicate", "block", "row", "column") if (rows[name] != "").any()
    }
    columns |= {"value": number(tr("Value"), format="%.5g"), "score": number(tr("Residual in SDs"), format="%.1f")}
    columns |= {"file": tr("File"), "file_row": tr("Row in file")}
    shown = rows[list(columns)]
    # The table remembers its ticks by position, so it starts afresh when its rows or the stored ticks change.
    key = f"{key} ticks {content_key(rows['excluded'].to_dict())}"
    cells, settings = with_line_buttons(*with_local_numbers(shown, explained(columns)))
    st.data_editor(
        cells,
        column_config=settings,
        hide_index=True,
        disabled=is_locked or [name for name in columns if name != "excluded"],
        placeholder="",
        key=key,
        on_change=partial(_state_ticks, project, data, trait, rows.index, key),
    )
    return shown


def _state_ticks(project: Project, data: DataSpec, trait: str, records: pd.Index, key: str) -> None:
    """Record the boxes that were just ticked or cleared in the table with this key, which was drawn for `data`."""
    ticks = {records[int(row)]: cells["excluded"] for row, cells in st.session_state[key]["edited_rows"].items()}
    ticked = tuple(record for record in ticks if ticks[record])
    cleared = tuple(record for record in ticks if not ticks[record])
    state(project, Exclusions(trait, ticked, cleared), data)
