"""The choices that make a `MarkersSpec`."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr, tr_as
from gs_core.features.data import Dataset, lost_trait_notes
from gs_core.features.markers import (
    MAX_PERMUTATIONS,
    MIN_CARRIER_LIMIT,
    MarkersSpec,
    propose_markers,
    scan_filter,
    scan_training,
)
from gs_core.features.prediction import PredictionSpec
from gs_core.store.projects import DataVersion, Project
from pages.common.adjustments import latest_adjustments, show_changed_exclusions
from pages.common.facts import facts_of, target_choice
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here
from pages.common.messages import code, show_notes
from pages.markers.choices import block_rules


def launch_form(project: Project, data: DataVersion, dataset: Dataset, earlier: MarkersSpec | None) -> None:
    """Ask for the traits and the settings of blocks and scans, and offer to start the run."""
    key = f"markers {data.id}"
    all_traits = dataset.phenotypes.traits
    trait_name = facts_of(project).trait_name
    draft = project.draft("train", PredictionSpec)
    if earlier:
        earlier = replace(earlier, training=earlier.training.with_traits_renamed(trait_name))
    if draft:
        draft = draft.with_traits_renamed(trait_name)
    last = earlier.training if earlier else draft
    show_notes(lost_trait_notes(dataset.phenotypes, last.traits if last else ()))
    before = propose_markers(data.spec, all_traits, earlier, draft)
    left, right = st.columns(2)
    traits = left.multiselect(tr("Traits"), all_traits, before.training.traits, wrap=True, key=f"{key} traits")
    targets = {}
    with right:
        for trait in traits:
            usual = before.training.target(trait)
            targets[trait] = target_choice(project, data.spec, trait, code(trait), f"{key} way {trait}", usual)
    show_changed_exclusions(project, traits)
    rules = block_rules(before.blocks, key)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        permutations = st.number_input(
            tr("Permutations"),
            min_value=0,
            max_value=MAX_PERMUTATIONS,
            value=before.permutations,
            help=explain("Permutations"),
            width=160,
            key=f"{key} n",
        )
        fewest_carriers = st.number_input(
            tr("Fewest carriers"),
            min_value=MIN_CARRIER_LIMIT,
            value=before.tested.fewest_carriers,
            help=explain("Fewest carriers"),
            width=160,
            key=f"{key} carriers",
        )
        leave_out = st.toggle(
            tr("Leave the tested chromosome out of the kinship"),
            before.leave_out,
            help=explain("Leave the tested chromosome out of the kinship"),
            key=f"{key} out",
        )
        bayes = st.toggle(
            tr("Also fit all markers at once"),
            before.bayes,
            help=explain("Also fit all markers at once"),
            key=f"{key} bayes",
        )
    if not traits:
        raise InputError(Message("scan.no_trait"))
    spec = MarkersSpec(
        training=scan_training(data.spec, targets, latest_adjustments(project)),
        blocks=rules,
        leave_out=leave_out,
        permutations=permutations,
        bayes=bayes,
        tested=scan_filter(data.spec, fewest_carriers),
    )
    if launch_button(project, spec, tr_as("verb", "Start")):
        launch_here(project, spec)
