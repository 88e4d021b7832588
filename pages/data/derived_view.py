"""Traits that are worked out from others by a formula."""

import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data import (
    LONGEST_FORMULA,
    LONGEST_TRAIT_NAME,
    DataSpec,
    DerivedTrait,
    deriving,
    first_derived_rows,
    new_trait_name,
    removing,
    with_derived,
)
from gs_core.store.projects import DataVersion, Project
from pages.common.display import plain_table
from pages.common.facts import facts_of, state
from pages.common.glossary import explain
from pages.common.loading import dataset_of
from pages.common.messages import code, guarded, show_notes


def derived_view(project: Project, data: DataVersion, phenotypes: Phenotypes) -> None:
    """List the project's derived traits, each in a form that changes it, and offer to add one."""
    facts = facts_of(project)
    st.caption(
        tr(
            "A derived trait is worked out for each plot, also in later seasons' files, and is offered wherever a "
            "trait is. Give it a unit and a direction under **Units and targets**."
        )
    )
    key = f"derived {data.id} {len(facts.statements)}"
    for trait in facts.derived_traits:
        with st.expander(f"{code(trait.name)} = {code(trait.formula)}", expanded=trait.name in phenotypes.problems):
            _trait_form(project, data.spec, phenotypes, trait, f"{key} {trait.name}")
    if project.is_editable:
        st.subheader(tr("A new trait"), anchor=False)
        st.caption(tr("Your traits: {traits}", traits=", ".join(map(code, phenotypes.traits))))
        _trait_form(project, data.spec, phenotypes, None, key)


def _trait_form(project: Project, data: DataSpec, phenotypes: Phenotypes, saved: DerivedTrait | None, key: str) -> None:
    """Ask for one trait's formula, or with None for a new trait, and show what it gives before it is saved."""
    facts = facts_of(project)
    with st.form(f"{key} form", border=False):
        with st.container(horizontal=True):
            if saved:
                name = saved.name
            else:
                label, example = tr("Name of the trait"), tr("Sugar (t/ha)")
                name = st.text_input(label, "", LONGEST_TRAIT_NAME, f"{key} name", placeholder=example, width=260)
            typed = st.text_input(
                tr("Formula"),
                saved.formula if saved else "",
                LONGEST_FORMULA,
                f"{key} formula",
                help=explain("Formula"),
                placeholder=tr("Cane yield × Brix / 100"),
            )
        label = phrase("Take the inputs as typed")
        as_typed = st.checkbox(tr(label), bool(saved and saved.as_typed), f"{key} as typed", explain(label))
        with st.container(horizontal=True):
            is_tried = st.form_submit_button(tr("Preview"))
            is_saved = st.form_submit_button(tr("Save trait"), type="primary", disabled=not project.is_editable)
            is_removed = saved is not None and st.form_submit_button(
                tr("Remove trait"), disabled=not project.is_editable
            )
    with guarded():
        if is_removed:
            state(project, removing(name, facts), data)
            st.rerun()
        shown = saved
        if is_tried or is_saved:
            name = name if saved else new_trait_name(name, phenotypes, facts)
            shown = deriving(name, typed, phenotypes, facts, as_typed=as_typed)
        if shown:
            _preview(project, data, shown)
        if shown and is_saved:
            state(project, shown, data)
            st.rerun()


def _preview(project: Project, data: DataSpec, trait: DerivedTrait) -> None:
    """Show how a formula was read, and its first values beside its inputs. Refuse one that gives no value."""
    dataset = dataset_of(project, with_derived(data.records_only, [trait]))
    rows = first_derived_rows(dataset.phenotypes, trait)
    values = dataset.phenotypes.values[trait.name].dropna()
    gist = tr_count(
        "{count:,} value from {lowest:.4g} to {highest:.4g}, with a mean of {mean:.4g}. The first are:",
        "{count:,} values from {lowest:.4g} to {highest:.4g}, with a mean of {mean:.4g}. The first are:",
        len(values),
        lowest=values.min(),
        highest=values.max(),
        mean=values.mean(),
    )
    st.caption(gist)
    plain_table(rows, hide_index=True, placeholder=tr("missing"), width="content")
    show_notes(note for note, traits in dataset.traits_of_notes.items() if trait.name in traits)
