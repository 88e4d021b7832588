"""Which lines may be parents, which of them are the best, and whether they still exist."""

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK
from gs_core.domain.rounding import is_constant, with_ties
from gs_core.features.crosses.index import Index
from gs_core.features.crosses.population import Population
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import DROPPED_STATUS, KEPT_STATUS, Dataset, Facts, line_statuses
from gs_core.features.prediction import line_table


def statuses_of(lines: pd.Index, spec: CrossesSpec, population: Population) -> pd.DataFrame:
    """Give the lines' `line_statuses`, under what the spec says the user has stated."""
    return line_statuses(population.dataset, lines, population.genotyped, spec.statuses)


def possible_parents(spec: CrossesSpec, population: Population, predictable: pd.Index, ranked: pd.Index) -> pd.Index:
    """Return the lines named in the spec, which have to be `predictable`, or else those `ranked` that still exist.

    With `all_lines`, any ranked line with markers or records counts. A line that is only a name in the pedigree may
    be long gone, so it is a parent only if it is named, or marked as kept.
    """
    if spec.parents:
        named = pd.Index([spec.data.aliases.get(name, name) for name in map(clean, spec.parents)], dtype=str).unique()
        unknown = named.difference(predictable)
        if len(unknown):
            raise InputError(Message("crosses.unknown_parents", parents=unknown, lines=predictable))
        return named
    statuses = statuses_of(ranked, spec, population)
    has_data = ranked.isin(population.genotyped) | ranked.isin(population.dataset.phenotyped)
    is_possible = has_data | (statuses["status"] == KEPT_STATUS).to_numpy()
    if spec.all_lines:
        return ranked[is_possible]
    existing = ranked[is_possible & statuses["is_available"].to_numpy()]
    if len(existing) < 2 <= is_possible.sum():
        raise InputError(Message("crosses.too_few_exist", count=len(existing), n_lines=is_possible.sum()))
    return existing


def checks_among(lines: pd.Index, population: Population) -> pd.Index:
    """Pick out the checks. One that has neither markers nor records has no value of its own, and is left out."""
    is_check = line_table(population.dataset, lines).loc[lines, "entry_type"] == CHECK
    has_data = lines.isin(population.genotyped) | lines.isin(population.dataset.phenotyped)
    return lines[is_check.to_numpy() & has_data]


def best_parents(values: pd.Series, index: Index, number: int) -> pd.Series:
    """Return the best `number` of the values, best first. Lines of equal merit follow their names."""
    if len(values) < 2:
        raise InputError(Message("crosses.one_line"))
    if is_constant(values.to_numpy()):
        raise InputError(Message("crosses.equal_values"))
    values = values.sort_index()
    merits = with_ties(index.merits(values).to_numpy())
    return values.iloc[np.argsort(-merits, kind="stable")[:number]]


def gone_lines(lines: pd.Index, records: Dataset, genotyped: pd.Index, facts: Facts) -> list[Message]:
    """Name those of the lines that no longer exist, by their `records` and by all that the user has stated."""
    return gone_notes(line_statuses(records, lines, genotyped, facts.statuses_of(lines)))


def gone_notes(statuses: pd.DataFrame) -> list[Message]:
    """Name the lines of a table of `line_statuses` that were dropped, and those that are no longer grown."""
    is_dropped = statuses["status"] == DROPPED_STATUS
    dropped = statuses.index[is_dropped]
    not_grown = statuses.index[~statuses["is_available"] & ~is_dropped]
    notes = []
    if len(dropped):
        notes.append(Message("crosses.lines_dropped", count=len(dropped), lines=dropped))
    if len(not_grown):
        notes.append(Message("crosses.lines_not_grown", count=len(not_grown), lines=not_grown))
    return notes
