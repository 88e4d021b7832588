"""How several phenotype files go together: which columns are one trait, and whether the files are one trial."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.data import DataSpec, PhenotypeReading, PossibleJoin, SameTrait, possible_joins
from pages.common.glossary import explain
from pages.common.messages import code, show_question


def season_choices(spec: DataSpec, readings: Sequence[PhenotypeReading], key: str) -> DataSpec:
    """Ask which columns of several files are one trait, and whether the files are one trial."""
    options = [entry.options for entry in spec.phenotypes]
    for possible in possible_joins(readings):
        file_options = options[possible.file_number]
        join = _join(possible, readings[possible.file_number].file, f"{key} {possible.file_number} {possible.column}")
        if join != possible.join:
            others = {column: other for column, other in file_options.same_traits.items() if column != possible.column}
            options[possible.file_number] = replace(
                file_options, same_traits=others | ({possible.column: join} if join else {})
            )
    label = phrase("These files are parts of one trial")
    before = all(file_options.one_trial for file_options in options)
    if st.checkbox(tr(label), before, help=explain(label), key=f"{key} one trial") != before:
        options = [replace(file_options, one_trial=not before) for file_options in options]
    entries = (
        replace(entry, options=file_options) for entry, file_options in zip(spec.phenotypes, options, strict=True)
    )
    return replace(spec, phenotypes=tuple(entries))


def _join(possible: PossibleJoin, file: str, key: str) -> SameTrait | None:
    """Ask whether a column is a trait of its own or the same trait as another, and by which factor to convert it.

    Returns None if the answer is incomplete, or if the column stays a trait of its own and there was nothing to decide.
    """
    column = possible.column
    before = possible.join
    traits = list(dict.fromkeys([column, *possible.factors, *([before.trait] if before else [])]))
    if before:
        chosen_at = traits.index(before.trait)
    elif possible.question:
        chosen_at = None
    else:
        chosen_at = 0
    question_place = st.empty()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        trait = st.selectbox(
            tr("{column} in {file} is", column=code(column), file=code(file)),
            traits,
            chosen_at,
            lambda name: tr("a trait of its own") if name == column else tr("the same trait as {trait}", trait=name),
            key=f"{key} trait",
        )
        factor: float | None = 1.0
        if trait and trait != column:
            proposed = before.factor if before and before.trait == trait else possible.factors[trait]
            label = phrase("Multiplied by")
            factor = st.number_input(
                tr(label), 0.0, None, proposed, format="%g", help=explain(label), key=f"{key} {trait}"
            )
    if not trait or not factor:
        if possible.question:
            with question_place:
                show_question(possible.question.message)
        return None
    is_untouched = trait == column and not before and not possible.question
    return None if is_untouched else SameTrait(trait, factor)
