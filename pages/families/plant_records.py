"""Step 3, first part: files of plant records, their columns' roles, and decisions ticked in the page."""

from collections import Counter
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError, listed
from gs_core.domain.keys import natural_order
from gs_core.domain.plain import content_key
from gs_core.domain.plants import LABELS, Plants
from gs_core.features.data import FileRef
from gs_core.features.families import (
    PlantFile,
    PlantFiles,
    PlantRole,
    Source,
    TableOptions,
    in_field_order,
    plant_roles,
    ticks_by_key,
)
from gs_core.store.projects import Project
from pages.common.display import downloads, template_button
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, cells_of, remembered
from pages.common.messages import code, guarded, show_notes
from pages.common.reading_options import optional_choice, sheet_choice, table_options
from pages.families.decision_words import decision_words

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
    if not (files := _saved(project).files):
        st.info("Upload your plants under **Plant records** first.", icon=":material/upload:")
        return None
    return files[0], files[0].read(RememberedFiles(project))


def _take_upload(project: Project, key: str) -> None:
    if upload := st.session_state[key]:
        file, saved = project.files.add(Source(upload.name, upload.getvalue())), _saved(project)
        entry = saved.entry_for(file)
        keep_draft(project, "plants", saved.led_by(entry))
        if entry.options.ticks:
            st.toast(
                "It replaces the file of that name, and keeps your ticks. Clear them for new plants.", duration="long"
            )
        st.session_state["plant uploads"] = st.session_state.get("plant uploads", 0) + 1


def plant_records(project: Project) -> None:
    revision = f"{revision_of(project, 'plants', PlantFiles)} {st.session_state.get('plant uploads', 0)}"
    saved, locked = _saved(project), not project.is_editable
    left, right = st.columns(2)
    left.file_uploader("Plant records", key=revision, on_change=_take_upload, args=(project, revision), disabled=locked)
    left.caption("A row for each plant, such as the scoring sheet of step 2. A blank decision means undecided.")
    with left:
        template_button("plant_records")
    if not saved.files:
        return
    by_name = {entry.file.name: entry for entry in saved.files}
    names = sorted(by_name, key=natural_order)
    entry = by_name[
        right.selectbox(
            "File in hand",
            names,
            names.index(saved.files[0].file.name),
            help=explain("File in hand"),
            key=f"{revision} file",
        )
    ]
    key = f"{revision} {content_key(entry.file)}"
    with guarded():
        try:
            with st.expander("Columns", expanded=not entry.options.roles, key=f"{key} columns"):
                sheet, roles_place = sheet_choice(project, entry.file, entry.options.table, key), st.container()
                table = table_options(entry.options.table, sheet, key, with_decimal=True)
                entry = replace(entry, options=replace(entry.options, table=table))
                with roles_place:
                    cells = cells_of(project, entry.file, table)
                    roles = _roles(cells, entry.options.roles, key)
                entry = replace(entry, options=replace(entry.options, roles=roles))
            if decided := [column for column, role in roles.items() if role == "decision"]:
                meanings = decision_words(cells[decided[0]], entry.options, key)
                entry = replace(entry, options=replace(entry.options, meanings=meanings))
            saved = saved.learning_from(entry, _proposed_roles(project, entry.file, table))
        finally:
            keep_draft(project, "plants", saved.led_by(entry))
        _decisions(project, entry, entry.read(RememberedFiles(project)), key)


@remembered
def _proposed_roles(project: Project, file: FileRef, table: TableOptions) -> dict[str, PlantRole]:
    return plant_roles(cells_of(project, file, table), {})


def _roles(cells: pd.DataFrame, before: dict[str, PlantRole], key: str) -> dict[str, PlantRole]:
    roles = before if before.keys() == set(cells) else plant_roles(cells, before)
    columns, key = {column: column for column in cells}, f"{key} {content_key(list(cells))}"
    chosen: list[tuple[str, PlantRole]] = []
    for row in (list(ROLE_LABELS)[:4], list(ROLE_LABELS)[4:]):
        with st.container(horizontal=True):
            for role in row:
                now = next((column for column in roles if roles[column] == role), None)
                if column := optional_choice(ROLE_LABELS[role], columns, now, key, "(none)"):
                    chosen.append((column, role))
    if twice := [column for column, n in Counter(column for column, _ in chosen).items() if n > 1]:
        raise InputError(f"A column can have one role only. Take {listed(twice)} out of one of them.")
    given = dict(chosen)
    free = [column for column in columns if column not in given]
    usual = [column for column in free if roles[column] == "trait"]
    given |= dict.fromkeys(
        st.multiselect("Traits", free, usual, wrap=True, help=explain("Traits"), key=f"{key} traits {free}"), "trait"
    )
    return {column: given.get(column, "ignore") for column in columns}


@remembered
def _in_the_field(project: Project, entry: PlantFile) -> pd.DataFrame:
    labels = in_field_order((plants := entry.read(RememberedFiles(project))).labels)
    labels = labels[[name for name in LABELS if (labels[name] != "").any()]]
    taken = (*labels, "Select", "Discard")
    return labels.join(plants.traits.rename(columns=lambda name: f"{name} " if name in taken else name))


def _decisions(project: Project, entry: PlantFile, plants: Plants, key: str) -> None:
    show_notes(plants.notes)
    decisions = plants.decisions
    counts = {
        "Selected": (decisions == 1).sum(),
        "Discarded": (decisions == 0).sum(),
        "Undecided": decisions.isna().sum(),
    }
    for place, (label, count) in zip(st.columns(3), counts.items(), strict=True):
        place.metric(label, f"{count:,}", help=explain("Your decisions"), border=True)
    everything = rows = _in_the_field(project, entry)
    if (plants.labels["family"] != "").any():
        families = sorted(rows["family"].unique().tolist(), key=natural_order)
        chosen = st.multiselect("Show families", families, placeholder="All", key=f"{key} families")
        rows = rows[rows["family"].isin(chosen)] if chosen else rows
    if len(rows) > ROWS_AT_ONCE:
        parts = {at: f"{at + 1:,} to {min(at + ROWS_AT_ONCE, len(rows)):,}" for at in range(0, len(rows), ROWS_AT_ONCE)}
        start = st.selectbox(f"Show these of the {len(rows):,} plants", parts, format_func=parts.__getitem__, width=300)
        rows = rows[start : start + ROWS_AT_ONCE]
    before = pd.DataFrame({"Select": decisions == 1, "Discard": decisions == 0}).loc[rows.index]
    with st.form(f"{key} {content_key(entry.options.ticks)}", border=False):
        after = st.data_editor(before.join(rows), hide_index=True, disabled=list(rows), height=350, placeholder="")
        made = ticks_made(before, after[list(before)])
        with st.container(horizontal=True):
            for label in ("Save ticks", "Clear all ticks") if entry.options.ticks else ("Save ticks",):
                look: Any = "primary" if label == "Save ticks" else "secondary"
                if st.form_submit_button(label, type=look, disabled=not project.is_editable):
                    ticks = ticks_by_key(entry.options.ticks, decisions.index) | made if label == "Save ticks" else {}
                    ticked = replace(entry, options=replace(entry.options, ticks=ticks))
                    keep_draft(project, "plants", _saved(project).led_by(ticked))
                    st.rerun()
    st.caption(f"Ticks overrule {code(entry.file.name)}, which stays as it is. Save them before you leave this table.")
    downloads(everything.assign(decision=decisions.map({1: "select", 0: "discard"})), "plant records")


def ticks_made(before: pd.DataFrame, after: pd.DataFrame) -> dict[str, bool | None]:
    """Where both boxes are ticked, the new tick wins. Two new ticks leave a plant undecided."""
    changed = after[(after != before).any(axis=1)]
    boxes = changed & ~(before.loc[changed.index].to_numpy() & changed.all(axis=1).to_numpy()[:, None])
    return {plant: None if select == discard else bool(select) for plant, select, discard in boxes.itertuples()}
