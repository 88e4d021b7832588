"""Fits a trial model whose terms the user types."""

from dataclasses import dataclass, replace
from functools import partial

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data import Files
from gs_core.features.trials.typed_records import CHECK_COLUMN, TypedRecords, typed_records
from gs_core.features.trials.typed_result import TypedResult, TypedSummary
from gs_core.features.trials.typed_spec import TypedSpec
from gs_core.methods.trials.design import Field
from gs_core.methods.trials.model import MixedFit, fit_model
from gs_core.methods.trials.single import candidate_mean, entry_terms
from gs_core.methods.trials.terms import Term, covariate, factor


@dataclass(frozen=True, eq=False)
class TypedFit:
    """A typed model's records and their fit, in which the entries' term has the name that was typed."""

    spec: TypedSpec
    records: TypedRecords
    fit: MixedFit

    def summary(self, further_notes: list[Message] | None = None) -> TypedSummary:
        """Summarise the fit. `further_notes` follow those on the records, and precede those on the fit."""
        mean = candidate_mean(self.fit) if self.spec.checks_apart else self.fit.mean
        return TypedSummary(
            **vars(replace(self.fit.summary(), mean=mean)),
            spec=self.spec,
            trait=self.spec.trait,
            heritability=self.fit.heritability(self.spec.entry),
            notes=(*self.records.notes, *(further_notes or []), *self.fit.notes),
        )


def run_typed(spec: TypedSpec, files: Files, monitor: Monitor | None = None) -> TypedResult:
    """Fit the typed terms, and predict the entries."""
    typed = fit_typed(spec, files, monitor or Monitor())
    blups = typed.fit.blups(spec.entry).rename_axis("entry").reset_index()
    entries = blups[["entry", "blup", "reliability", "pev"]].assign(predicted=typed.fit.mean + blups["blup"])
    entries = entries.sort_values("blup", ascending=False, kind="stable", ignore_index=True)
    return TypedResult(summary=typed.summary(), entries=entries, set_aside=typed.records.set_aside)


def fit_typed(spec: TypedSpec, files: Files, monitor: Monitor) -> TypedFit:
    """Screen the records, and fit the typed terms to those that have every label."""
    monitor.progress(0, Message("stage.reading_data"))
    records = typed_records(spec, files)
    try:
        fit = _fit(spec, records, monitor)
    except InputError as error:
        raise InputError(Message("typed.not_fitted", source=records.source, cause=error.message)) from error
    return TypedFit(spec, records, fit)


def _fit(spec: TypedSpec, records: TypedRecords, monitor: Monitor) -> MixedFit:
    if len(records.values) < 3:
        raise InputError(Message("typed.too_few_records"))
    fixed, random = _terms(spec, records)
    weights = None
    if spec.weights:
        weights = records.values[spec.weights].to_numpy()
        if weights.min() <= 0:
            raise InputError(Message("typed.bad_weights", column=spec.weights, lowest=weights.min()))
    on_step = partial(monitor.progress, 0.5, Message("stage.fitting_model"))
    fit = fit_model(records.values[spec.trait].to_numpy(), fixed, random, weights=weights, on_step=on_step)
    if spec.entry in fit.left_out:
        raise InputError(Message("typed.entry_left_out", entry=spec.entry, reason=fit.left_out[spec.entry]))
    return fit


def _terms(spec: TypedSpec, records: TypedRecords) -> tuple[list[Term], list[Term]]:
    """The model's fixed terms and its random terms, of which the entries' is the first."""
    labels = records.labels
    columns = records.term_columns
    (entry,) = columns[spec.entry]
    fixed = [factor(term, labels, columns[term]) for term in dict.fromkeys(spec.fixed)]
    fixed += [covariate(f"{name} (covariate)", records.values[name].to_numpy()) for name in spec.covariates]
    entries = factor(spec.entry, labels, [entry])
    if spec.checks_apart and labels[CHECK_COLUMN].dtype == bool:
        checks, entries = entry_terms(labels, entry, spec.entry)
        fixed += checks
    random = {spec.entry: entries}
    random |= {term: factor(term, labels, columns[term]) for term in spec.random if term != spec.entry}
    if spec.spatial:
        position = [name for axis in spec.spatial for name in columns[axis]]
        if len(position) != 2:
            raise InputError(Message("typed.bad_positions"))
        field = Field.of(labels, position, entry, records.grid_labels)
        plane, smooth = field.surface(labels)
        for axis, column in zip(spec.spatial, position, strict=True):
            random.setdefault(axis, factor(axis, labels, [*field.within, column], where=labels[column] != ""))
        fixed += plane
        random |= {term.name: term for term in smooth if term.name not in random}
    return fixed, list(random.values())
