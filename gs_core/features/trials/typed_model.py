"""A trial model whose terms the user types. Its terms are fitted as typed, whatever the columns' roles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.labels import find_column
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.data import DataSpec, Files, PhenotypeFile, refuse_twice_given, under_aliases
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.phenotypes.records import join_phenotypes
from gs_core.ingest.tables.numbers import is_unknown
from gs_core.ingest.tables.roles import Role
from gs_core.methods.trials.blupis import chance_notes
from gs_core.methods.trials.design import Field
from gs_core.methods.trials.families import family_table
from gs_core.methods.trials.model import RESIDUAL, MixedFit, fit_model
from gs_core.methods.trials.screening import SET_ASIDE
from gs_core.methods.trials.set_aside import screen_traits, set_aside_notes
from gs_core.methods.trials.single import CHECKS, entry_terms
from gs_core.methods.trials.terms import Term, covariate, factor, group_codes
from gs_core.methods.trials.transformation import Transformation, transformation_notes, transformed

PLACE_ROLES = ("environment", "experiment", "replicate", "block")
CHECK_COLUMN = "is_check"
# The levels of a fixed factor are screened apart if they usually have this many records.
FEWEST_IN_LEVEL = 20


@dataclass(frozen=True)
class TypedSpec:
    """A term is a column, or several joined by colons. `spatial` names the columns of field rows and columns.

    `kept`, `screened` and `transformation` are as in `Adjustment`.
    """

    data: DataSpec
    trait: str
    entry: str
    fixed: tuple[str, ...] = ()
    random: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    weights: str | None = None
    spatial: tuple[str, ...] = ()
    checks_apart: bool = False
    kept: tuple[str, ...] = ()
    screened: bool = True
    transformation: Transformation = "none"
    version: int = 1

    @property
    def measured(self) -> list[str]:
        return [self.trait, *self.covariates, *filter(None, [self.weights])]


@dataclass(frozen=True, eq=False)
class TypedFit:
    """In `fit`, the entries' term has the name typed. `set_aside` lists what the screening changed.

    `candidates_set_aside` names the entries, other than checks, of which it set records aside.
    """

    fit: MixedFit
    set_aside: pd.DataFrame
    candidates_set_aside: list[str]
    notes: list[str]


def fit_typed(spec: TypedSpec, files: Files, monitor: Monitor) -> TypedFit:
    """Screen the records, and fit the typed terms to those that have every label."""
    monitor.progress(0, "Reading the data")
    if len({name.casefold() for name in (spec.entry, *spec.measured)}) <= len(spec.measured):
        raise InputError("The trait, the entry, the covariates and the weights must be different columns.")
    readings = [files.phenotypes(_with_roles(entry, spec)) for entry in spec.data.phenotypes]
    refuse_twice_given(readings)
    joined, notes_on_joining = join_phenotypes(readings, {})
    notes = notes_on_joining if len(readings) > 1 else list(readings[0].notes)
    typed_columns = [name for term in (*spec.fixed, *spec.random, *spec.spatial) for name in (term, *term.split(":"))]
    notes += [str(question) for question in joined.questions if not find_column(question.column, typed_columns)]
    place = f"{', '.join(reading.file for reading in readings)}, column {quoted(spec.trait)}"
    parts = {term: _parts(term, readings[0]) for term in (spec.entry, *spec.fixed, *spec.random, *spec.spatial)}
    needed = [name for term in (spec.entry, *spec.fixed, *spec.random) for name in parts[term]]
    places = [name for name, role in readings[0].roles.items() if role in PLACE_ROLES and spec.spatial]
    shared = [name for name in places if all(name in reading.cells for reading in readings)]
    labels = _labels(readings, [*(name for names in parts.values() for name in names), *shared])
    labels = labels.iloc[joined.plots["position"]].reset_index(drop=True)
    labels[parts[spec.entry][0]] = under_aliases(labels[parts[spec.entry][0]], spec.data.aliases)
    values = joined.values[[joined.find_trait(name) for name in spec.measured]].set_axis(spec.measured, axis=1)
    fixed_columns = [name for term in spec.fixed for name in parts[term]]
    unplaced = [name for name in dict.fromkeys(fixed_columns) if readings[0].roles.get(name) not in PLACE_ROLES]
    records = _for_screening(replace(joined, values=values), labels[parts[spec.entry][0]], labels[unplaced])
    records, changes = screen_traits(records, [spec.trait, *spec.covariates], kept=spec.kept, screened=spec.screened)
    values = records.values.set_axis(labels.index)
    trials = records.plots["trial"].set_axis(labels.index)
    notes += set_aside_notes(changes)
    notes += transformation_notes(values[spec.trait], trials, spec.transformation, spec.trait)
    values[spec.trait] = transformed(values[spec.trait], spec.transformation, spec.trait)
    usable = values[spec.trait].notna()
    for name, absent in [*((name, labels[name] == "") for name in needed), *values.isna().items()]:
        if n_absent := int((usable & absent).sum()):
            notes.append(f"{quoted(name)} is missing for {counted(n_absent, 'record')}: left out.")
            usable &= ~absent
    try:
        if usable.sum() < 3:
            raise InputError("fewer than three records have a value and every label. Check the columns named.")
        fit = _fit(spec, labels[usable], values[usable], parts, [*needed, *shared], monitor)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    lost = records.plots.loc[changes.loc[changes["action"] == SET_ASIDE, "record"]]
    checks = records.plots.loc[records.plots["entry_type"] != CANDIDATE, "line"]
    return TypedFit(fit, changes, sorted(set(lost["line"]) - {"", *checks}), notes)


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
    roles: dict[str, Role] = {name: role for name, role in entry.options.roles.items() if role != "line"}
    roles |= {spec.entry: "line", **dict.fromkeys(spec.measured, "trait")}
    return replace(entry, options=replace(entry.options, roles=roles))


def _column(name: str, reading: PhenotypeReading) -> str:
    if (column := find_column(name, list(reading.cells))) is None:
        raise InputError(f"{reading.file}: there is no column {quoted(name)}. Choose from {listed(reading.cells, 30)}.")
    return column


def _parts(term: str, reading: PhenotypeReading) -> list[str]:
    if term == RESIDUAL:
        raise InputError(f"The name {quoted(term)} is kept for the model's residual. Rename the column.")
    names = [term] if find_column(term, list(reading.cells)) else term.split(":")
    return [_column(name, reading) for name in names]


def _labels(readings: Sequence[PhenotypeReading], names: Sequence[str]) -> pd.DataFrame:
    def of(reading: PhenotypeReading) -> pd.DataFrame:
        cells = pd.DataFrame({name: reading.cells.loc[reading.rows.index, _column(name, reading)] for name in names})
        unknown = [label for name in cells for label in cells[name].unique() if is_unknown(label)]
        checks = reading.rows["line"].isin(reading.rows.loc[reading.rows["entry_type"] != CANDIDATE, "line"])
        return cells.mask(cells.isin(unknown), "").assign(**({} if CHECK_COLUMN in cells else {CHECK_COLUMN: checks}))

    return pd.concat(map(of, readings), ignore_index=True)


def _fit(
    spec: TypedSpec,
    labels: pd.DataFrame,
    values: pd.DataFrame,
    parts: dict[str, list[str]],
    places: list[str],
    monitor: Monitor,
) -> MixedFit:
    (entry,) = parts[spec.entry]
    fixed = [factor(term, labels, parts[term]) for term in dict.fromkeys(spec.fixed)]
    fixed += [covariate(f"{name} (covariate)", values[name].to_numpy()) for name in spec.covariates]
    entries = factor(spec.entry, labels, [entry])
    if spec.checks_apart and labels[CHECK_COLUMN].dtype == bool:
        checks, entries = entry_terms(labels, entry, spec.entry)
        fixed += checks
    random: dict[str, Term] = {spec.entry: entries}
    random |= {term: factor(term, labels, parts[term]) for term in spec.random if term != spec.entry}
    if spec.spatial:
        if len(spot := [name for axis in spec.spatial for name in parts[axis]]) != 2:
            raise InputError("rows and columns (--spatial) must be one column each.")
        field = Field.of(labels, spot, entry, places)
        plane, smooth = field.surface(labels)
        for axis, column in zip(spec.spatial, spot, strict=True):
            random.setdefault(axis, factor(axis, labels, [*field.within, column], labels[column] != ""))
        fixed += plane
        random |= {term.name: term for term in smooth if term.name not in random}
    weights = values[spec.weights].to_numpy() if spec.weights else None
    if weights is not None and weights.min() <= 0:
        raise InputError(f"the weights must be above zero, and {quoted(str(spec.weights))} holds {weights.min():g}.")
    step = partial(monitor.progress, 0.5, "Fitting the model")
    fit = fit_model(values[spec.trait].to_numpy(), fixed, list(random.values()), weights=weights, on_step=step)
    if spec.entry in fit.left_out:
        raise InputError(f"no effects of {quoted(spec.entry)} can be predicted, because {fit.left_out[spec.entry]}.")
    return fit


def typed_summary(spec: TypedSpec, fit: MixedFit, notes: list[str]) -> dict[str, object]:
    found = {"trait": spec.trait, "heritability": fit.heritability(spec.entry), "notes": notes + fit.notes}
    mean = fit.mean - float(fit.contribution([CHECKS]).mean()) if spec.checks_apart else fit.mean
    return fit.summary() | found | {"mean": mean} | provenance(spec)


def run_typed(spec: TypedSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    typed = fit_typed(spec, files, monitor or Monitor())
    fit = typed.fit
    blups = fit.blups(spec.entry).rename_axis("entry").reset_index()
    entries = blups.assign(predicted=fit.mean + blups["blup"])[["entry", "blup", "reliability", "pev", "predicted"]]
    entries = entries.sort_values("blup", ascending=False, kind="stable", ignore_index=True)
    return Outcome({"entries": entries, "set_aside": typed.set_aside}, typed_summary(spec, fit, typed.notes))


def run_typed_families(spec: TypedSpec, files: Files, monitor: Monitor, *, lower_is_better: bool) -> Outcome:
    """Rank the entries as families, and test whether they differ."""
    typed = fit_typed(spec, files, monitor)
    fit = typed.fit
    p_value = fit.p_value(spec.entry)
    summary = typed_summary(spec, fit, typed.notes + chance_notes(fit.variances[spec.entry], p_value))
    families = family_table(fit, spec.entry, lower_is_better=lower_is_better, set_aside=typed.candidates_set_aside)
    return Outcome({"families": families, "set_aside": typed.set_aside}, summary | {"p_value": p_value})
