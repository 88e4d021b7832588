"""Step 3, first part: files of plant records, their columns' roles, and decisions ticked in the page."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.domain.plain import content_key
from gs_core.domain.plants import Plants
from gs_core.features.data import FileRef, Source, TableOptions
from gs_core.features.families import (
    DECISION_NAMES,
    PlantFile,
    PlantFiles,
    PlantRole,
    labels_in_use,
    plants_to_tick,
    propose_roles,
    roles_by_column,
    tick_boxes,
    ticks_made,
    with_ticks,
    without_ticks,
)
from gs_core.store.projects import Project
from pages.common.display import downloads, template_button
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, cells_of, remembered
from pages.common.messages import code, guarded, show_notes
from pages.common.paging import page_of
from pages.common.reading_options import optional_choice, sheet_choice, table_options
from pages.families.decision_words import ask_meanings

# A table that can be ticked is sent to the browser whole.
ROWS_AT_ONCE = 5000
ROLE_LABELS: dict[PlantRole, str] = {
    "decision": "Decision",
    "family": "Family",
    "plant": "Plant in the plot",
    "line": "Or the plant's own name",
    "site": "Site",
    "experiment": "Experiment",
    "replicate": "Replicate",
    "block": "Block",
    "plot": "Plot",
}


def _saved(project: Project) -> PlantFiles:
    return project.draft("plants", PlantFiles) or PlantFiles()


def plants_in_hand(project: Project) -> tuple[PlantFile, Plants] | None:
    """The file in hand and its plants. If there is none, the user is told to upload one."""
    files = _saved(project).files
    if not files:
        st.info("Upload your plants under **Plant records** first.", icon=":material/upload:")
        return None
    return files[0], files[0].read(RememberedFiles(project))


def _take_upload(project: Project, key: str) -> None:
    """Store the uploaded file, put it in hand, and empty the uploader."""
    upload = st.session_state[key]
    if not upload:
        return
    file = project.files.add(Source(upload.name, upload.getvalue()))
    saved = _saved(project)
    entry = saved.entry_for(file)
    keep_draft(project, "plants", saved.led_by(entry))
    if entry.options.ticks:
        st.toast("It replaces the file of that name, and keeps your ticks. Clear them for new plants.", duration="long")
    st.session_state["plant uploads"] = st.session_state.get("plant uploads", 0) + 1


def plant_records(project: Project) -> None:
    """Take uploads, ask how to read the file in hand, and show its plants to tick."""
    revision = f"{revision_of(project, 'plants', PlantFiles)} {st.session_state.get('plant uploads', 0)}"
    saved = _saved(project)
    locked = not project.is_editable
    left, right = st.columns(2)
    left.file_uploader("Plant records", key=revision, on_change=_take_upload, args=(project, revision), disabled=locked)
    left.caption("A row for each plant, such as the scoring sheet of step 2. A blank decision means undecided.")
    with left:
        template_button("plant_records")
    if not saved.files:
        return
    by_name = {entry.file.name: entry for entry in saved.files}
    names = sorted(by_name, key=natural_order)
    in_hand = names.index(saved.files[0].file.name)
    name = right.selectbox("File in hand", names, in_hand, help=explain("File in hand"), key=f"{revision} file")
    entry = by_name[name]
    key = f"{revision} {content_key(entry.file)}"
    with guarded():
        try:
            with st.expander("Columns", expanded=not entry.options.roles, key=f"{key} columns"):
                sheet = sheet_choice(project, entry.file, entry.options.table, key)
                roles_place = st.container()
                table = table_options(entry.options.table, sheet, key, with_decimal=True)
                entry = replace(entry, options=replace(entry.options, table=table))
                with roles_place:
                    cells = cells_of(project, entry.file, table)
                    roles = _roles(cells, entry.options.roles, key)
                entry = replace(entry, options=replace(entry.options, roles=roles))
            decision_column = _column_with("decision", roles)
            if decision_column is not None:
                entry = replace(entry, options=ask_meanings(cells[decision_column], entry.options, key))
            saved = saved.learning_from(entry, _proposed_roles(project, entry.file, table))
        finally:
            # The choices so far are kept even if a later one is refused.
            keep_draft(project, "plants", saved.led_by(entry))
        _decisions(project, entry, entry.read(RememberedFiles(project)), key)


@remembered
def _proposed_roles(project: Project, file: FileRef, table: TableOptions) -> dict[str, PlantRole]:
    return propose_roles(cells_of(project, file, table), {})


def _column_with(role: PlantRole, roles: dict[str, PlantRole]) -> str | None:
    return next((column for column in roles if roles[column] == role), None)


def _roles(cells: pd.DataFrame, before: dict[str, PlantRole], key: str) -> dict[str, PlantRole]:
    """Ask which column has each role, and which of the rest are traits."""
    proposed = propose_roles(cells, before)
    columns = {column: column for column in cells}
    key = f"{key} {content_key(list(cells))}"
    chosen: dict[PlantRole, str] = {}
    for row in (list(ROLE_LABELS)[:4], list(ROLE_LABELS)[4:]):
        with st.container(horizontal=True):
            for role in row:
                column = optional_choice(ROLE_LABELS[role], columns, _column_with(role, proposed), key, "(none)")
                if column:
                    chosen[role] = column
    roles = roles_by_column(chosen)
    free = [column for column in columns if column not in roles]
    usual = [column for column in free if proposed[column] == "trait"]
    traits = st.multiselect("Traits", free, usual, wrap=True, help=explain("Traits"), key=f"{key} traits {free}")
    roles |= dict.fromkeys(traits, "trait")
    return {column: roles.get(column, "ignore") for column in columns}


@remembered
def _plants_to_tick(project: Project, entry: PlantFile) -> pd.DataFrame:
    return plants_to_tick(entry.read(RememberedFiles(project)))


def _decisions(project: Project, entry: PlantFile, plants: Plants, key: str) -> None:
    """Show how many plants are decided, and the table in which to tick them."""
    show_notes(plants.notes)
    decisions = plants.decisions
    counts = {
        "Selected": (decisions == 1).sum(),
        "Discarded": (decisions == 0).sum(),
        "Undecided": decisions.isna().sum(),
    }
    for place, (label, count) in zip(st.columns(3), counts.items(), strict=True):
        place.metric(label, f"{count:,}", help=explain("Your decisions"), border=True)
    everything = _plants_to_tick(project, entry)
    rows = everything
    if "family" in labels_in_use(plants):
        families = sorted(rows["family"].unique().tolist(), key=natural_order)
        chosen = st.multiselect("Show families", families, placeholder="All", key=f"{key} families")
        if chosen:
            rows = rows[rows["family"].isin(chosen)]
    rows = rows.iloc[page_of(len(rows), ROWS_AT_ONCE, f"Show these of the {len(rows):,} plants")]
    before = tick_boxes(plants).loc[rows.index]
    locked = not project.is_editable
    with st.form(f"{key} {content_key(entry.options.ticks)}", border=False):
        after = st.data_editor(before.join(rows), hide_index=True, disabled=list(rows), height=350, placeholder="")
        with st.container(horizontal=True):
            if st.form_submit_button("Save ticks", type="primary", disabled=locked):
                _save(project, with_ticks(entry, plants, ticks_made(before, after[list(before)])))
            if entry.options.ticks and st.form_submit_button("Clear all ticks", disabled=locked):
                _save(project, without_ticks(entry))
    st.caption(f"Ticks overrule {code(entry.file.name)}, which stays as it is. Save them before you leave this table.")
    downloads(everything.assign(decision=decisions.map(DECISION_NAMES)), "plant records")


def _save(project: Project, entry: PlantFile) -> None:
    """Keep the file in hand as it now stands, and draw the page again."""
    keep_draft(project, "plants", _saved(project).led_by(entry))
    st.rerun()
