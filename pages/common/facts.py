"""What the user has said once of a trait or a plot, as each page reads it and adds to it."""

from functools import partial

import streamlit as st

from gs_core.features.data import DataSpec, Fact, Facts, TraitDirection
from gs_core.store.history import DataHistory
from gs_core.store.projects import Project
from pages.common.display import DIRECTIONS
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, once_for


def history_of(project: Project) -> DataHistory:
    """Give the project's versions of the data, read through the cache."""
    return DataHistory(project, RememberedFiles(project))


def facts_of(project: Project) -> Facts:
    """Give what the user has stated, for the latest version of the data. It is cached until either changes."""
    facts = history_of(project).facts()
    return once_for(project, ("facts", facts.version, len(facts.statements)), lambda: facts)


def state(project: Project, fact: Fact, data: DataSpec) -> None:
    """Record a fact about these data. A viewer may try settings out, and those are not recorded."""
    if project.is_editable:
        history_of(project).state(fact, data)


def direction_choice(project: Project, data: DataSpec, trait: str, label: str, key: str, *, usual: bool) -> bool:
    """Ask whether more or less of a trait is better, and say whether less is. The answer holds for the whole project.

    `usual` is the answer to start from while the user has given none.
    """
    more_is_better, less_is_better = DIRECTIONS
    stated = facts_of(project).direction(trait)
    is_less = usual if stated is None else stated == "less"
    if key not in st.session_state or (stated and project.is_editable):
        st.session_state[key] = less_is_better if is_less else more_is_better
    record = partial(_state_direction, project, data, trait, key)
    chosen = st.radio(label, DIRECTIONS, horizontal=True, help=explain("Direction"), key=key, on_change=record)
    return chosen == less_is_better


def _state_direction(project: Project, data: DataSpec, trait: str, key: str) -> None:
    _, less_is_better = DIRECTIONS
    state(project, TraitDirection(trait, "less" if st.session_state[key] == less_is_better else "more"), data)
