"""The roles of a phenotype file's columns, the meanings of its entry types, and the questions about both.

The widgets show the proposal, and the options keep only what the user changes. All other roles are proposed
afresh whenever a filter, another role or another file changes the structure of the data.
"""

from collections import Counter
from dataclasses import replace
from typing import Literal

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.labels import find_column
from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.phenotypes import CANDIDATE, CHECK, FILLER, PARENT
from gs_core.domain.questions import EntryTypeQuestion, RoleQuestion, SowingQuestion, sowing_key
from gs_core.features.data import (
    PARENT_WORDS,
    SINGLE_ROLES,
    PhenotypeOptions,
    PhenotypeReading,
    Role,
    entry_type,
    having,
)
from pages.common.glossary import explain
from pages.common.messages import code, show_question
from pages.common.reading_options import optional_choice
from pages.data.uploads import redraw_from_draft

LINE_LABELS: dict[Role, str] = {
    "line": phrase("Line names"),
    "family": phrase("Family"),
    "entry-type": phrase("Entry type (checks, parents)"),
    "mother": phrase("Mother"),
    "father": phrase("Father"),
    "released": phrase("Year of release"),
}
DESIGN_LABELS: dict[Role, str] = {
    "experiment": phrase("Experiment"),
    "replicate": phrase("Replicate"),
    "block": phrase("Block"),
    "plot": phrase("Plot"),
    "row": phrase("Field row"),
    "column": phrase("Field column"),
    "plant": phrase("Plant in the plot"),
    "cycle": phrase("Crop cycle (plant cane, ratoons)"),
}
ANSWERS: dict[Role, str] = {
    "environment": phrase("Environment: a season, a site or a treatment"),
    **DESIGN_LABELS,
    "family": LINE_LABELS["family"],
    "entry-type": LINE_LABELS["entry-type"],
    "line": LINE_LABELS["line"],
    "released": LINE_LABELS["released"],
    "standard-error": phrase("The standard error of the trait on its left"),
    "trait": phrase("A trait"),
    "ignore": phrase("Nothing: leave it out"),
}


ENTRY_TYPES = {
    CANDIDATE: phrase("candidates"),
    CHECK: phrase("checks"),
    PARENT: phrase("parents"),
    FILLER: phrase("fillers"),
}
TYPE_LABELS = {
    CHECK: phrase("Entry types that are checks"),
    PARENT: phrase("Entry types that are parents"),
    FILLER: phrase("Entry types that are fillers"),
}


def role_choices(roles: dict[str, Role], key: str) -> tuple[dict[str, Role], DeltaGenerator]:
    """Draw the widgets for the columns' roles.

    Returns the role of each column, and an empty container for the widgets of year and location.
    """
    columns = list(roles)

    def choose_column(label: str, role: Role) -> list[str]:
        before = next(iter(having(roles, role)), None)
        column = optional_choice(tr(label), {column: column for column in columns}, before, key, tr("(none)"))
        return [column] if column else []

    st.caption(tr("Check the role proposed for each column. Columns with no role are not used."))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = {role: choose_column(label, role) for role, label in LINE_LABELS.items()}
    places, traits = st.columns([1, 2])
    chosen["environment"] = places.multiselect(
        tr("Environment"),
        columns,
        having(roles, "environment"),
        help=explain("Environment"),
        placeholder=tr("(one trial)"),
        key=f"{key} places",
    )
    chosen["trait"] = traits.multiselect(
        tr("Traits"), columns, having(roles, "trait"), wrap=True, help=explain("Traits"), key=f"{key} traits"
    )
    beside_environment = st.container(horizontal=True)
    has_design = bool(having(roles, *DESIGN_LABELS, "standard-error"))
    with st.expander(tr("Trial design"), expanded=has_design, key=f"{key} design"):
        st.caption(tr("For files with a row for each plot or plant. Trial models are built from these columns."))
        labels = list(DESIGN_LABELS.items())
        for row in (labels[:4], labels[4:]):
            with st.container(horizontal=True):
                chosen |= {role: choose_column(label, role) for role, label in row}
        chosen["standard-error"] = st.multiselect(
            tr("Standard errors"),
            columns,
            having(roles, "standard-error"),
            wrap=True,
            help=explain("Standard errors"),
            placeholder=tr("(none)"),
            key=f"{key} errors",
        )
    return _role_of_each_column(chosen, columns), beside_environment


def _role_of_each_column(chosen: dict[Role, list[str]], columns: list[str]) -> dict[str, Role]:
    """Invert the columns chosen for each role. Refuse a column with two roles, or no column of lines or families."""
    if not chosen["line"] and not chosen["family"]:
        raise InputError(Message("roles.no_line"))
    # Half-sib families go by their mother's name, and that column then serves as the family.
    chosen = chosen | {role: [] for role in PARENT_WORDS if chosen[role] == chosen["family"]}
    uses = Counter(column for named in chosen.values() for column in named)
    twice = [column for column, n in uses.items() if n > 1]
    if twice:
        raise InputError(Message("roles.column_twice", columns=twice))
    given = {column: role for role, named in chosen.items() for column in named}
    return {column: given.get(column, "ignore") for column in columns}


def with_changed_roles(options: PhenotypeOptions, before: dict[str, Role], now: dict[str, Role]) -> PhenotypeOptions:
    """Record the roles that the user changed. The environment's columns are recorded together."""
    changed = {column: role for column, role in now.items() if role != before[column]}
    if having(now, "environment") != having(before, "environment"):
        changed |= dict.fromkeys(having(now, "environment"), "environment")
    unchanged = {name: role for name, role in options.roles.items() if find_column(name, list(now)) not in changed}
    return replace(options, roles=unchanged | changed)


def entry_type_choices(cells: pd.Series, options: PhenotypeOptions, key: str) -> PhenotypeOptions:
    """Show what each value of the entry-type column is taken to mean, and record those that the user changes."""
    values = sorted(set(cells.unique()) - {""}, key=natural_order)
    before = {value: entry_type(value, options) or CANDIDATE for value in values}
    chosen = {}
    for place, (kind, label) in zip(st.columns(3), TYPE_LABELS.items(), strict=True):
        chosen[kind] = place.multiselect(
            tr(label),
            values,
            [value for value in values if before[value] == kind],
            help=explain("Entry type"),
            placeholder=tr("(none)"),
            key=f"{key} {cells.name} {kind}",
        )
    changed = {}
    for value in values:
        kinds = [kind for kind in chosen if value in chosen[kind]] or [CANDIDATE]
        new_kinds = [kind for kind in kinds if kind != before[value]]
        if new_kinds:
            changed[value] = new_kinds[0]
        if len(kinds) > 1:
            redraw_from_draft()
    candidates = [value for value in values if (before | changed)[value] == CANDIDATE]
    if candidates:
        st.text(tr("Candidates: {types:listed 12}", types=candidates))
    return replace(options, entry_types=options.entry_types | changed)


def answers(reading: PhenotypeReading, key: str) -> PhenotypeOptions:
    """Ask the file's open questions. The options hold the answers given."""
    options = reading.options
    taken = (SINGLE_ROLES.keys() & reading.roles.values()) - {"line"}
    for question in reading.questions:
        show_question(question.message)
        if isinstance(question, RoleQuestion):
            free = [role for role in ANSWERS if role not in taken]
            label = tr("What is {column} for?", column=code(question.column))
            answer_key = f"{key} role of {question.column}"
            role = st.selectbox(label, free, None, lambda role: tr(ANSWERS[role]), answer_key)
            if role:
                freed: dict[str, Role] = dict.fromkeys(
                    having(reading.roles, "line") if role == "line" else (), "ignore"
                )
                options = replace(options, roles=options.roles | freed | {question.column: role})
        elif isinstance(question, EntryTypeQuestion):
            label = tr("Lines of the type {value} are", value=code(question.value))
            answer_key = f"{key} type {question.value}"
            kind = st.selectbox(label, list(ENTRY_TYPES), None, lambda kind: tr(ENTRY_TYPES[kind]), answer_key)
            if kind:
                options = replace(options, entry_types=options.entry_types | {question.value: kind})
        elif isinstance(question, SowingQuestion):
            options = replace(options, sown=options.sown | _sowing_answers(question, key))
    if options != reading.options:
        redraw_from_draft()
    return options


def _sowing_answers(question: SowingQuestion, key: str) -> dict[str, Literal["book", "file"]]:
    """Show the plots in which a returned book differs from its design, and ask which of the two is right."""
    st.dataframe(
        pd.DataFrame(question.plots, columns=[tr("Plot ID"), tr("In the design"), tr("In the file")]), hide_index=True
    )
    labels: dict[Literal["book", "file"], str] = {
        "file": tr("The lines in the file: it corrects a mistake in sowing"),
        "book": tr("The lines in the design: the file is wrong"),
    }
    answer = st.selectbox(tr("What was sown there?"), list(labels), None, labels.__getitem__, f"{key} sown")
    return {sowing_key(plot_id, in_file): answer for plot_id, _, in_file in question.plots} if answer else {}
