"""Step 3, first part: the roles of a plant file's columns, and the decisions ticked in the page.

A tick is a decision to select or discard a plant that the user makes in the page's table. It overrules the file.
`entry` is the current file with its reading options and ticks, and `key` is the prefix of the widgets' keys.
"""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.keys import natural_order
from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.domain.plain import content_key
from gs_core.domain.plants import Plants
from gs_core.features.common.table_words import column_word, in_readers_words
from gs_core.features.data import FileRef, TableOptions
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
    without_unplaced_ticks,
)
from gs_core.store.projects import Project
from pages.common.display import plain_table
from pages.common.downloads import downloads, save_button
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, cells_of, remembered
from pages.common.local_numbers import with_local_numbers
from pages.common.messages import code, guarded, show_notes
from pages.common.paging import page_of
from pages.common.reading_options import optional_choice, sheet_choice, table_options
from pages.families.decision_words import ask_meanings
from pages.families.plant_uploads import DRAFT, WIDGET_VERSION, file_choice, saved_files

# An editable table is sent to the browser whole, so a longer one is shown in pages.
ROWS_AT_ONCE = 5000
ROLES_IN_A_ROW = 4
ROLE_LABELS: dict[PlantRole, str] = {
    "decision": phrase("Decision"),
    "family": phrase("Family"),
    "plant": phrase("Plant in the plot"),
    "line": phrase("Or the plant's own name"),
    "site": phrase("Site"),
    "experiment": phrase("Experiment"),
    "replicate": phrase("Replicate"),
    "block": phrase("Block"),
    "plot": phrase("Plot"),
    "row": phrase("Row"),
    "column": phrase("Column"),
}


def plant_records(project: Project) -> None:
    """Take uploads, ask how to read the current file, and show its plants to tick."""
    revision = f"{revision_of(project, DRAFT, PlantFiles)} {st.session_state.get(WIDGET_VERSION, 0)}"
    entry = file_choice(project, revision)
    if entry is None:
        return
    key = f"{revision} {content_key(entry.file)}"
    with guarded():
        entry = _ask_reading_options(project, entry, key)
        _show_decisions(project, entry, entry.read(RememberedFiles(project)), key)


def _ask_reading_options(project: Project, entry: PlantFile, key: str) -> PlantFile:
    """Ask for a file's sheet, format, column roles and decision words, and return the file with the answers.

    Proposed roles are stored only once the user changes one. Storing them unchanged would alter the file's options, and
    so mark the selectors trained on it as out of date merely because the page was opened.
    """
    options = entry.options
    saved = saved_files(project)
    try:
        with st.expander(tr("Columns"), expanded=not options.roles and not entry.n_ticks, key=f"{key} columns"):
            sheet = sheet_choice(project, entry.file, options.table, key)
            # The roles are drawn above the format options, but can be worked out only after those are known.
            roles_place = st.container()
            table = table_options(options.table, sheet, key, with_decimal=True)
            options = replace(options, table=table)
            with roles_place:
                cells = cells_of(project, entry.file, table)
                shown = propose_roles(cells, options.roles)
                roles = _ask_roles(cells, shown, key)
            if roles != shown:
                options = replace(options, roles=roles)
        decision_column = _column_with("decision", roles)
        if decision_column is not None:
            options = ask_meanings(cells[decision_column], options, key)
        if options != entry.options:
            # The project's next file starts from these choices.
            saved = saved.with_choices_remembered(
                replace(entry, options=options), _proposed_roles(project, entry.file, table)
            )
    finally:
        # The choices so far are saved even if a later one raises an InputError.
        if options != entry.options:
            # Other options may give the plants other keys, so the ticks are carried over as for a corrected file.
            entry = entry.corrected(entry.file, options)
            keep_draft(project, DRAFT, saved.with_current(entry))
    return entry


@remembered
def _proposed_roles(project: Project, file: FileRef, table: TableOptions) -> dict[str, PlantRole]:
    """Return the roles that Winnow would propose for a file's columns without any choice by the user."""
    return propose_roles(cells_of(project, file, table), {})


def _column_with(role: PlantRole, roles: dict[str, PlantRole]) -> str | None:
    return next((column for column in roles if roles[column] == role), None)


def _ask_roles(cells: pd.DataFrame, proposed: dict[str, PlantRole], key: str) -> dict[str, PlantRole]:
    """Ask which column has each role, and which of the other columns are traits. The widgets start from `proposed`.

    Returns every column's role, which is "ignore" for a column that was not chosen.
    """
    columns = {column: column for column in cells}
    key = f"{key} {content_key(list(cells))}"
    chosen: dict[PlantRole, str] = {}
    for start in range(0, len(ROLE_LABELS), ROLES_IN_A_ROW):
        with st.container(horizontal=True):
            for role in list(ROLE_LABELS)[start : start + ROLES_IN_A_ROW]:
                label = tr(ROLE_LABELS[role])
                column = optional_choice(label, columns, _column_with(role, proposed), key, tr("(none)"))
                if column:
                    chosen[role] = column
    roles = roles_by_column(chosen)
    without_role = [column for column in columns if column not in roles]
    proposed_traits = [column for column in without_role if proposed[column] == "trait"]
    traits = st.multiselect(
        tr("Traits"),
        without_role,
        proposed_traits,
        wrap=True,
        help=explain("Traits"),
        key=f"{key} traits {without_role}",
    )
    roles |= dict.fromkeys(traits, "trait")
    return {column: roles.get(column, "ignore") for column in columns}


@remembered
def _plants_to_tick(project: Project, entry: PlantFile) -> pd.DataFrame:
    return plants_to_tick(entry.read(RememberedFiles(project)))


def _show_decisions(project: Project, entry: PlantFile, plants: Plants, key: str) -> None:
    """Show how many plants are decided, and the table in which to tick them."""
    show_notes(plants.notes)
    _show_unplaced_ticks(project, entry, list(plants.traits))
    decisions = plants.decisions
    counts = {
        tr("Selected"): (decisions == 1).sum(),
        tr("Discarded"): (decisions == 0).sum(),
        tr("Undecided"): decisions.isna().sum(),
    }
    for place, (label, count) in zip(st.columns(3), counts.items(), strict=True):
        place.metric(label, local_number(count, ","), help=explain("Your decisions"), border=True)
    everything = _plants_to_tick(project, entry)
    rows = everything
    if "family" in labels_in_use(plants):
        families = sorted(rows["family"].unique().tolist(), key=natural_order)
        chosen = st.multiselect(
            tr("Show families"), families, placeholder=tr_as("lines or families", "All"), key=f"{key} families"
        )
        if chosen:
            rows = rows[rows["family"].isin(chosen)]
    rows = rows.iloc[page_of(len(rows), ROWS_AT_ONCE, tr("Show these of the {total:,} plants", total=len(rows)))]
    before = tick_boxes(plants).loc[rows.index]
    locked = not project.is_editable
    with st.form(f"{key} {content_key(entry)}", border=False):
        headings = {box: tr(box) for box in before} | {name: column_word(name) for name in labels_in_use(plants)}
        cells, columns = with_local_numbers(rows, headings)
        after = st.data_editor(
            before.join(cells), column_config=columns, hide_index=True, disabled=list(rows), height=350, placeholder=""
        )
        if st.form_submit_button(tr("Save ticks"), type="primary", disabled=locked):
            _save(project, with_ticks(entry, plants, ticks_made(before, after[list(before)])))
    if entry.n_ticks and not locked:
        with st.popover(tr("Clear all ticks")):
            st.write(tr("This cannot be undone. The file's own decisions stay."))
            if st.button(tr("Clear them"), key=f"{key} clear"):
                _save(project, without_ticks(entry))
    st.caption(
        tr(
            "Ticks overrule {file}, which stays as it is. Save them before you leave this table.",
            file=code(entry.file.name),
        )
    )
    downloads(
        everything.assign(decision=decisions.map(DECISION_NAMES)), tr("plant records"), traits=list(plants.traits)
    )


def _show_unplaced_ticks(project: Project, entry: PlantFile, traits: list[str]) -> None:
    """List the plants that were ticked before a correction, and that were not found again."""
    unplaced = entry.carried_ticks(RememberedFiles(project)).unplaced
    if len(unplaced):
        with st.expander(tr("Ticks that could not be carried ({n_unplaced:,})", n_unplaced=len(unplaced))):
            st.caption(
                tr("These plants are as they stood when you ticked them. Tick again any that are in the table below.")
            )
            plain_table(in_readers_words(unplaced, traits), hide_index=True, placeholder="")
            with st.container(horizontal=True):
                save_button(unplaced, tr("these ticks"), traits)
                if project.is_editable and st.button(
                    tr("Forget these ticks"), type="tertiary", icon=":material/delete:"
                ):
                    _save(project, without_unplaced_ticks(entry, RememberedFiles(project)))


def _save(project: Project, entry: PlantFile) -> None:
    """Store `entry` as the current file, and draw the page again."""
    keep_draft(project, DRAFT, saved_files(project).with_current(entry))
    st.rerun()
