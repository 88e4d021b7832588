"""What each line passes on, by a shortlist's own models, environments and candidates."""

import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import content_key
from gs_core.features.crosses.evaluation import Evaluation, TraitValues
from gs_core.features.crosses.list_column import ListColumn
from gs_core.features.crosses.list_fit import ListFit, fit_again
from gs_core.features.crosses.parents import checks_among, possible_parents
from gs_core.features.crosses.population import Population
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import Files
from gs_core.features.prediction import rows_where
from gs_core.methods.catalogue import entry_of


def distinct_fits(columns: tuple[ListColumn, ...]) -> dict[str, ListColumn]:
    """Give one column for each training and scoring that the columns need, by the key of those two."""
    return {_fit_key(column): column for column in columns}


def _fit_key(column: ListColumn) -> str:
    return content_key(column.training, column.scoring)


def evaluate_list(spec: CrossesSpec, files: Files, context: Context, notes: list[Message]) -> Evaluation:
    """Work out the values of the spec's columns. Genotypes and kinship are those of the first column's lines."""
    needed = distinct_fits(spec.columns)
    fits = {
        key: fit_again(column.training, column.scoring, files, fit_context)
        for (key, column), fit_context in zip(needed.items(), context.members(len(needed)), strict=True)
    }
    population = fits[_fit_key(spec.columns[0])].population
    traits = {}
    for column in spec.columns:
        fit = fits[_fit_key(column)]
        traits[column.label] = _column_values(column, fit, population)
        notes += _notes_on(column, traits[column.label], fit)

    valued = pd.DataFrame({label: trait.values for label, trait in traits.items()}).dropna().index
    data_notes = [note for fit in fits.values() for note in (*fit.prediction.summary.notes, *fit.scoring_notes)]
    return Evaluation(
        population=population,
        traits=traits,
        weights=pd.Series({label: spec.weights[label] for label in traits}),
        possible=possible_parents(spec, population, valued, valued),
        checks=checks_among(valued, population),
        data_notes=tuple(dict.fromkeys(data_notes)),
    )


def _column_values(column: ListColumn, fit: ListFit, population: Population) -> TraitValues:
    """Read a column from its fit: breeding values where the model singles them out, and else its own values."""
    summary = next(own for own in fit.prediction.summary.fits if (own.trait, own.model) == (column.trait, column.model))
    optimum = column.target.about(summary.mean).optimum
    if column.environment:
        local = _rows_of_environment(column, fit)
        means = (local["predicted"] - local["gebv"]).dropna()
        mean = float(means.mean()) if len(means) else None
        return TraitValues(local["gebv"], mean, is_additive=not summary.non_additive, optimum=optimum)

    rows = rows_where(fit.ranking, trait=column.trait, model=column.model).set_index("line")
    effects = _marker_effects(column, fit, population)
    if "breeding_value" in rows and rows["breeding_value"].notna().any():
        on_list = None if column.breeding_values or column.stands_in else rows["gebv"]
        return TraitValues(
            rows["breeding_value"], summary.mean, is_additive=True, effects=effects, optimum=optimum, on_list=on_list
        )
    if summary.non_additive:
        return TraitValues(rows["gebv"], summary.mean, is_additive=False, optimum=optimum)
    return TraitValues(rows["gebv"], summary.mean, is_additive=True, effects=effects, optimum=optimum)


def _rows_of_environment(column: ListColumn, fit: ListFit) -> pd.DataFrame:
    table = fit.prediction.by_environment
    if table is not None:
        rows = rows_where(table, trait=column.trait, model=column.model, environment=column.environment)
        if len(rows):
            return rows.set_index("line")
    raise InputError(Message("crosses.environment_gone", environment=column.environment, trait=column.trait))


def _marker_effects(column: ListColumn, fit: ListFit, population: Population) -> pd.Series | None:
    """Give the fit's marker effects, provided that they are for the markers and alleles of the `population`."""
    table = fit.prediction.marker_effects
    has_same_genotypes = fit.population.data.genotypes == population.data.genotypes
    if table is None or not has_same_genotypes or column.training.predictors.kind != "snps":
        return None
    effects = rows_where(table, trait=column.trait, model=column.model).set_index("marker")["effect"]
    return effects if tuple(effects.index) == population.inputs.markers.panel.markers else None


def _notes_on(column: ListColumn, trait: TraitValues, fit: ListFit) -> list[Message]:
    """Say where the values of the crosses are not the list's, or are no breeding values, or give no SD."""
    model = entry_of(column.model).title
    notes = []
    if column.stands_in:
        notes.append(Message("crosses.list_values_replaced", trait=column.label, model=model))
    if trait.on_list is not None:
        notes.append(Message("crosses.list_of_genetic_values"))
    if not trait.is_additive:
        notes.append(Message("crosses.whole_values", trait=column.label, model=model))
    if fit.population.dataset.genotypes is None:
        notes.append(Message("crosses.no_effects"))
    elif trait.effects is None:
        notes.append(Message("crosses.column_without_effects", trait=column.label, model=model))
    for summary in fit.prediction.summary.fits:
        if (summary.trait, summary.model) == (column.trait, column.model):
            notes += [Message("crosses.about_trait", trait=column.trait, note=note) for note in summary.notes]
    return notes
