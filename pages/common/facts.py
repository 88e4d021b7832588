"""What the user has said once of a trait, a plot, a line or a trial, as each page reads it and adds to it."""

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr, trait_word
from gs_core.domain.traits import Direction, Target
from gs_core.features.data import DataSpec, Fact, Facts, Present, TraitDirection
from gs_core.store.history import DataHistory
from gs_core.store.projects import Project
from pages.common.display import DIRECTIONS
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, once_for
from pages.common.messages import code

TARGETS: dict[str, Direction] = {DIRECTIONS[0]: "more", DIRECTIONS[1]: "less", phrase("An optimum"): "optimum"}


def history_of(project: Project) -> DataHistory:
    """Give the project's versions of the data, read through the cache."""
    return DataHistory(project, RememberedFiles(project))


def facts_of(project: Project) -> Facts:
    """Give what the user has stated, for the latest version of the data. It is cached until either changes."""
    facts = history_of(project).facts()
    return once_for(project, ("facts", facts.version, len(facts.statements)), lambda: facts)


def present_of(project: Project) -> Present:
    """Give the project as it now stands: its latest data under all that the user has stated."""
    return history_of(project).present(facts_of(project))


def state(project: Project, fact: Fact, data: DataSpec) -> None:
    """Record a fact about these data. A viewer may try settings out, and those are not recorded."""
    if project.is_editable:
        history_of(project).state(fact, data)


def target_choice(project: Project, data: DataSpec, trait: str, label: str, key: str, usual: Target) -> Target:
    """Ask whether more of a trait is better, or less, or an optimum. The answer holds for the whole project.

    `usual` is the answer to start from while the user has given none. An optimum without a value is refused.
    """
    shown = facts_of(project).target(trait) or usual
    # The widgets start afresh whenever the stated target changes, on any page and by anybody.
    key = f"{key} {shown}"

    def record() -> None:
        direction = TARGETS[st.session_state[key]]
        optimum = st.session_state.get(f"{key} optimum") if direction == "optimum" else None
        if direction != "optimum" or optimum is not None:
            state(project, TraitDirection(trait, direction, optimum), data)

    position = list(TARGETS.values()).index(shown.direction)
    chosen = st.radio(
        label, TARGETS, position, tr, horizontal=True, help=explain("Direction"), key=key, on_change=record
    )
    if TARGETS[chosen] != "optimum":
        return Target(TARGETS[chosen])
    optimum = st.number_input(
        tr("Optimum of {trait}", trait=code(trait_word(trait))),
        value=shown.optimum,
        format="%g",
        help=explain("Optimum"),
        width=220,
        key=f"{key} optimum",
        on_change=record,
    )
    if optimum is None:
        raise InputError(Message("target.optimum_needed", trait=trait))
    return Target("optimum", optimum)
