"""Reads and screens the records for a model whose terms the user types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import find_column
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.domain.questions import SowingQuestion
from gs_core.features.data import (
    Derivation,
    Files,
    PhenotypeFile,
    refuse_twice_given,
    refuse_unknown_checks,
    under_aliases,
    with_checks,
)
from gs_core.features.trials.typed_spec import TypedSpec
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.phenotypes.records import join_phenotypes
from gs_core.ingest.tables.numbers import is_unknown
from gs_core.ingest.tables.roles import Role
from gs_core.methods.trials.model import RESIDUAL
from gs_core.methods.trials.screening import SET_ASIDE
from gs_core.methods.trials.set_aside import screen_traits, set_aside_notes
from gs_core.methods.trials.terms import group_codes
from gs_core.methods.trials.transformation import transformation_notes, transformed

PLACE_ROLES = ("environment", "experiment", "replicate", "block")
CHECK_COLUMN = "is_check"
# The levels of a fixed factor are screened apart if they usually have this many records.
FEWEST_IN_LEVEL = 20


@dataclass(frozen=True, eq=False)
class TypedRecords:
    """The `labels` and `values` of the records that have all that the model needs. `source` names files and trait.

    `term_columns` gives the columns of each term, and `grid_labels` those that may tell a field's grids apart.
    `set_aside` lists what the screening changed, and `candidates_set_aside` the entries, other than checks, that lost
    records to it. `plots` has every row of the files, with its entry as its `line`.
    """

    source: Message
    labels: pd.DataFrame
    values: pd.DataFrame
    term_columns: dict[str, list[str]]
    grid_labels: list[str]
    set_aside: pd.DataFrame
    candidates_set_aside: list[str]
    plots: pd.DataFrame
    notes: list[Message]


def typed_records(spec: TypedSpec, files: Files) -> TypedRecords:
    """Read the columns that the model names, screen the values, and leave out records that lack any of them."""
    named = [spec.entry, *spec.measured]
    if len({name.casefold() for name in named}) < len(named):
        raise InputError(Message("typed.same_columns"))
    readings = [files.phenotypes(_with_roles(entry, spec)) for entry in spec.data.phenotypes]
    refuse_twice_given(readings)
    refuse_unknown_checks(spec.data, files, readings)
    joined, notes_on_joining = join_phenotypes(readings, {})
    joined = with_checks(joined, spec.data.checks, genotyped=pd.Index([]))
    notes = notes_on_joining if len(readings) > 1 else list(readings[0].notes)
    notes += _open_questions(spec, joined)
    derivation = Derivation(spec.data, joined)
    joined = derivation.phenotypes
    notes += derivation.notes

    factors = (spec.entry, *spec.fixed, *spec.random)
    term_columns = {term: _columns_of_term(term, readings[0]) for term in (*factors, *spec.spatial)}
    factor_columns = [name for term in factors for name in term_columns[term]]
    place_columns = _place_columns(readings) if spec.spatial else []
    label_columns = [name for columns in term_columns.values() for name in columns] + place_columns
    labels = pd.concat([_labels(reading, label_columns, spec.data.checks) for reading in readings], ignore_index=True)
    labels = labels.iloc[joined.plots["position"]].reset_index(drop=True)
    entry = term_columns[spec.entry][0]
    labels[entry] = under_aliases(labels[entry], spec.data.aliases)

    measured = joined.values[[joined.find_trait(name) for name in spec.measured]].set_axis(spec.measured, axis=1)
    fixed_columns = dict.fromkeys(name for term in spec.fixed for name in term_columns[term])
    treatments = [name for name in fixed_columns if readings[0].roles.get(name) not in PLACE_ROLES]
    records = _for_screening(replace(joined, values=measured), labels[entry], labels[treatments])
    records, changes = screen_traits(records, [spec.trait, *spec.covariates], kept=spec.kept, screened=spec.screened)
    notes += set_aside_notes(changes)

    values = records.values.set_axis(labels.index)
    trials = records.plots["trial"].set_axis(labels.index)
    notes += transformation_notes(values[spec.trait], trials, spec.transformation, spec.trait)
    values[spec.trait] = transformed(values[spec.trait], spec.transformation, spec.trait)
    complete = _is_complete(spec.trait, values, labels, factor_columns, notes)
    return TypedRecords(
        source=Message("typed.source", files=(reading.file for reading in readings), trait=spec.trait),
        labels=labels[complete],
        values=values[complete],
        term_columns=term_columns,
        grid_labels=factor_columns + place_columns,
        set_aside=changes,
        candidates_set_aside=_candidates_set_aside(records.plots, changes),
        plots=joined.plots.assign(line=labels[entry].to_numpy()),
        notes=notes,
    )


def _open_questions(spec: TypedSpec, phenotypes: Phenotypes) -> list[Message]:
    """The reader's questions about columns, except about those that a typed term uses."""
    terms = [*spec.fixed, *spec.random, *spec.spatial]
    used = [name for term in terms for name in (term, *term.split(":"))]
    return [
        question.message
        for question in phenotypes.questions
        if isinstance(question, SowingQuestion) or not find_column(question.column, used)
    ]


def _place_columns(readings: Sequence[PhenotypeReading]) -> list[str]:
    """The columns of environment, experiment, replicate and block that every file has."""
    names = [name for name, role in readings[0].roles.items() if role in PLACE_ROLES]
    return [name for name in names if all(name in reading.cells for reading in readings)]


def _is_complete(
    trait: str, values: pd.DataFrame, labels: pd.DataFrame, factor_columns: list[str], notes: list[Message]
) -> pd.Series:
    """Whether each record has every label and number. Records with a trait value that do not are noted."""
    complete = values[trait].notna()
    blanks = [(name, labels[name] == "") for name in factor_columns] + list(values.isna().items())
    for name, is_blank in blanks:
        n_lost = int((complete & is_blank).sum())
        if n_lost:
            notes.append(Message("trials.column_missing", column=name, count=n_lost))
            complete &= ~is_blank
    return complete


def _candidates_set_aside(plots: pd.DataFrame, changes: pd.DataFrame) -> list[str]:
    """The entries, other than checks, that have a record set aside."""
    lost = plots.loc[changes.loc[changes["action"] == SET_ASIDE, "record"]]
    checks = plots.loc[plots["entry_type"] != CANDIDATE, "line"]
    return sorted(set(lost["line"]) - {"", *checks})


def _labels(reading: PhenotypeReading, names: Sequence[str], checks: Sequence[str]) -> pd.DataFrame:
    """These columns of one file, with unknown labels blank, and with a column that marks the checks."""
    rows = reading.rows
    cells = pd.DataFrame({name: reading.cells.loc[rows.index, _column(name, reading)] for name in names})
    unknown = [label for name in cells for label in cells[name].unique() if is_unknown(label)]
    labels = cells.mask(cells.isin(unknown), "")
    if CHECK_COLUMN not in labels:
        labels[CHECK_COLUMN] = rows["line"].isin([*rows.loc[rows["entry_type"] != CANDIDATE, "line"], *checks])
    return labels


def _for_screening(phenotypes: Phenotypes, entries: pd.Series, fixed: pd.DataFrame) -> Phenotypes:
    """The records as the screening takes them, with the typed fixed factors telling it what to judge apart.

    Where no column has the role of environment, the large fixed factors that have no role name the trials.
    Otherwise they divide the trials as crop cycles do, so that a treatment's effect is never taken for an error.
    """
    plots = phenotypes.plots.assign(line=entries.to_numpy())
    large = [name for name in fixed if fixed[name].value_counts().median() >= FEWEST_IN_LEVEL]
    if large and plots["trial"].nunique() == 1:
        plots["trial"] = fixed[large].agg(" / ".join, axis=1).to_numpy()
    elif large:
        plots["cycle"] += " / " + group_codes(fixed, large).astype(str).astype(object)
    return replace(phenotypes, plots=plots)


def _with_roles(entry: PhenotypeFile, spec: TypedSpec) -> PhenotypeFile:
    """The file, to be read with the typed entry as its line and the typed columns of numbers as traits."""
    roles: dict[str, Role] = {name: role for name, role in entry.options.roles.items() if role != "line"}
    roles |= {spec.entry: "line", **dict.fromkeys(spec.measured, "trait")}
    return replace(entry, options=replace(entry.options, roles=roles))


def _column(name: str, reading: PhenotypeReading) -> str:
    """The file's spelling of a column that the user typed."""
    column = find_column(name, list(reading.cells))
    if column is None:
        raise InputError(Message("typed.no_column", file=reading.file, column=name, columns=reading.cells))
    return column


def _columns_of_term(term: str, reading: PhenotypeReading) -> list[str]:
    """The columns of a term. A column's own name may hold a colon."""
    if term == RESIDUAL:
        raise InputError(Message("typed.reserved_name", term=term))
    names = [term] if find_column(term, list(reading.cells)) else term.split(":")
    return [_column(name, reading) for name in names]
