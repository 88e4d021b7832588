"""The project's traits, with the unit and the target of each."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.traits import Trait
from gs_core.features.data import DataSpec, TraitDirection, TraitUnit, traits_in
from gs_core.store.projects import DataVersion, Project
from pages.common.display import explained
from pages.common.facts import TARGETS, facts_of, state
from pages.common.messages import show_error
from pages.common.typed_decimals import decimal_column, for_editing, typed_decimal

TARGET_NAMES = {direction: name for name, direction in TARGETS.items()}
SCALES = {"classes": phrase("Classes"), "whole numbers": phrase("Whole numbers"), "continuous": phrase("Continuous")}
LONGEST_UNIT = 20


def traits_view(project: Project, data: DataVersion, phenotypes: Phenotypes) -> None:
    """List the traits of the confirmed data, and let an editor give their units and targets."""
    facts = facts_of(project)
    traits = [facts.described(trait) for trait in traits_in(data.spec, phenotypes)]
    table = pd.DataFrame(
        {
            "trait": [trait.name for trait in traits],
            "scale": [tr(SCALES[trait.scale]) for trait in traits],
            "unit": [trait.unit for trait in traits],
            "direction": [TARGET_NAMES[trait.target.direction] if trait.target else None for trait in traits],
            "optimum": pd.Series([trait.target.optimum if trait.target else None for trait in traits], dtype=float),
        }
    )
    columns = {
        "trait": tr("Trait"),
        "scale": tr("Scale"),
        "unit": st.column_config.TextColumn(tr("Unit"), max_chars=LONGEST_UNIT),
        "direction": st.column_config.SelectboxColumn(
            tr("Direction"), options=list(TARGETS), format_func=lambda name: tr(str(name)), required=True
        ),
        "optimum": decimal_column(tr("Optimum")),
    }
    st.caption(tr("What you set here holds on every page, and stays when files are corrected or added."))
    key = f"traits {data.id} {len(facts.statements)}"
    edited = st.data_editor(
        for_editing(table, ["optimum"]),
        column_config=explained(columns),
        hide_index=True,
        disabled=["trait", "scale"] if project.is_editable else True,
        placeholder="",
        key=key,
        on_change=_state_edits,
        args=(project, data.spec, traits, key),
    )
    lacks_value = (edited["direction"] == TARGET_NAMES["optimum"]) & edited["optimum"].map(typed_decimal).isna()
    for trait in edited.loc[lacks_value, "trait"]:
        show_error(InputError(Message("target.optimum_needed", trait=trait)))


def _state_edits(project: Project, data: DataSpec, traits: list[Trait], key: str) -> None:
    """Record the cells that were just edited. Typing an optimum also makes that the trait's direction."""
    for row, cells in st.session_state[key]["edited_rows"].items():
        trait = traits[int(row)].name
        if "unit" in cells:
            state(project, TraitUnit(trait, (cells["unit"] or "").strip()), data)
        direction = TARGETS.get(cells.get("direction"))
        optimum = typed_decimal(cells.get("optimum"))
        if optimum is not None:
            state(project, TraitDirection(trait, "optimum", optimum), data)
        elif direction in ("more", "less"):
            state(project, TraitDirection(trait, direction), data)
