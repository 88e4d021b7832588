"""The project's traits with their units and directions, and what new data change in those that were confirmed."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.traits import Direction, Trait
from gs_core.features.data import DataChanges, DataSpec, TraitDirection, TraitUnit, changes_between, traits_in
from gs_core.store.projects import DataVersion, Project
from pages.common.display import DIRECTIONS, explained, figure_card, show_table
from pages.common.facts import facts_of, history_of, state
from pages.common.loading import once_for
from pages.common.messages import for_page

DIRECTION_NAMES: dict[Direction, str] = {"more": DIRECTIONS[0], "less": DIRECTIONS[1]}
LONGEST_UNIT = 20


def traits_view(project: Project, data: DataVersion, phenotypes: Phenotypes) -> None:
    """List the traits of the confirmed data, and let an editor give their units and directions."""
    facts = facts_of(project)
    traits = [facts.described(trait) for trait in traits_in(data.spec, phenotypes)]
    table = pd.DataFrame(
        {
            "trait": [trait.name for trait in traits],
            "scale": [trait.scale.capitalize() for trait in traits],
            "unit": [trait.unit for trait in traits],
            "direction": [DIRECTION_NAMES[trait.direction] if trait.direction else None for trait in traits],
        }
    )
    columns = {
        "trait": "Trait",
        "scale": "Scale",
        "unit": st.column_config.TextColumn("Unit", max_chars=LONGEST_UNIT),
        "direction": st.column_config.SelectboxColumn("Direction", options=DIRECTIONS, required=True),
    }
    st.caption("What you set here holds on every page, and stays when files are corrected or added.")
    key = f"traits {data.id} {len(facts.statements)}"
    st.data_editor(
        table,
        column_config=explained(columns),
        hide_index=True,
        disabled=["trait", "scale"] if project.is_editable else True,
        placeholder="",
        key=key,
        on_change=_state_edits,
        args=(project, data.spec, traits, key),
    )


def _state_edits(project: Project, data: DataSpec, traits: list[Trait], key: str) -> None:
    """Record the cells that were just edited in the table of traits."""
    directions = {name: direction for direction, name in DIRECTION_NAMES.items()}
    for row, cells in st.session_state[key]["edited_rows"].items():
        trait = traits[int(row)].name
        if "unit" in cells:
            state(project, TraitUnit(trait, (cells["unit"] or "").strip()), data)
        if cells.get("direction") in directions:
            state(project, TraitDirection(trait, directions[cells["direction"]]), data)


def changes_view(project: Project, confirmed: DataVersion, spec: DataSpec) -> None:
    """Show which plots of the confirmed data these files keep, and which values and names differ."""

    def compare() -> DataChanges:
        history = history_of(project)
        return changes_between(history.snapshot(confirmed.number), history.snapshot_if_confirmed(spec))

    changes = once_for(project, ("changes", confirmed.id, spec.records_only), compare)
    counts = {
        "Plots recognised": changes.n_kept,
        "Plots added": changes.n_added,
        "Plots gone": changes.n_removed,
        "Values changed": len(changes.values),
    }
    for column, (label, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        figure_card(column, label, f"{count:,}", term="Changes to the data")
    if len(changes.values):
        columns = {name: name.capitalize() for name in changes.values if name != "record"}
        show_table(changes.values, columns, 250, save_as="changed values")
    renamed = [
        {"kind": kind, "before": before, "now": now}
        for kind, names in (
            ("Trial", changes.renamed_trials),
            ("Line", changes.renamed_lines),
            ("Trait", changes.renamed_traits),
        )
        for before, now in names.items()
    ]
    if renamed:
        st.caption(for_page(Message("identities.renamed", count=len(renamed))))
        show_table(pd.DataFrame(renamed), {"kind": "What", "before": "Name before", "now": "Name now"}, 250)
