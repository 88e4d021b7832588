"""The genetic covariances between a shortlist's traits, which the indices need and single-trait runs do not give."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gs_core.analyses.files import DataSpec
from gs_core.analyses.shortlists.spec import Column, Library
from gs_core.data.errors import InputError, counted
from gs_core.data.phenotypes import CANDIDATE, Phenotypes
from gs_core.data.plain import content_key
from gs_core.mixed.traits import trait_covariances
from gs_core.models.contract import Inputs
from gs_core.selection.shortlist.pool import Pool

FEWEST_ENTRIES, MOST_LINES = 30, 2500
# Of the genetic correlations: estimates from records can imply a negative variance, which is raised to this.
LEAST_EIGENVALUE = 0.01


@dataclass(frozen=True)
class Estimate:
    labels: tuple[str, ...] = ()
    matrix: list[list[float]] = field(default_factory=list)
    source: str = ""


def with_covariances(pool: Pool, columns: Sequence[Column], library: Library) -> Pool:
    """Of the first column of each trait, among those that stand for all environments."""
    runs = {column.label: library.trained(library.run(column.run)) for column in columns}
    usable = [own for own in columns if not own.environment and runs[own.label].kind != "selector"]
    differing = pool.values[pool.is_candidate].nunique() > 1
    labels = {own.trait: own.label for own in reversed(usable) if differing[own.label]}
    traits = {own.label: own.trait for own in usable if own.label in labels.values()}
    if len(traits) < 2:
        return pool
    # Kept with the project, so that its shortlists stay the same where it is imported without genotypes.
    key = "covariances " + content_key(pool.unit, [(*pair, runs[pair[0]].spec) for pair in traits.items()])
    if (kept := library.drafts.draft(key, Estimate)) is None:
        found = _estimated(pool, traits, [runs[label].spec.data for label in traits], library)
        kept = Estimate(tuple(found[0]), found[0].to_numpy().tolist(), found[1]) if found else Estimate()
        library.drafts.save_draft(key, kept)
    genetic = pd.DataFrame(kept.matrix, list(kept.labels), list(kept.labels))
    return replace(pool, genetic=genetic, genetic_source=kept.source) if kept.labels else pool


def _estimated(
    pool: Pool, traits: dict[str, str], data: list[DataSpec], library: Library
) -> tuple[pd.DataFrame, str] | None:
    with suppress(InputError):
        if pool.unit == "line" and (marked := [own for own in data if own.genotypes or own.relationship]):
            dataset = library.dataset(marked[0])
            inputs = Inputs(dataset.genotypes, marked[0].markers, relationship=dataset.relationship)
            lines = dataset.genotyped.difference(pool.known_checks)
            if found := _from_markers(pool.adjusted.reindex(lines)[list(traits)], inputs):
                return found
    return _from_records(library.dataset(data[0].records_only).phenotypes, traits, by_family=pool.unit != "line")


def _complete(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have every trait, once traits that would leave too few are dropped."""
    kept: list[str] = []
    for trait in table:
        rows = table[[*kept, trait]].dropna()
        if len(rows) >= FEWEST_ENTRIES and (rows.nunique() > 1).all():
            kept.append(trait)
    return table[kept].dropna()


def _from_markers(means: pd.DataFrame, inputs: Inputs) -> tuple[pd.DataFrame, str] | None:
    if (means := _complete(means)).shape[1] < 2:
        return None
    means = means.sample(min(len(means), MOST_LINES), random_state=0)
    lines = inputs.relatives.select(means.index)
    fit = trait_covariances(lines.products(lines) / lines.matrix.scale, means.to_numpy())  # type: ignore[arg-type]
    source = f"multi-trait REML on the adjusted means and relationships of {counted(len(means), 'line')}"
    return (pd.DataFrame(fit.genetic, means.columns, means.columns), source) if fit.converged else None


def _from_records(
    phenotypes: Phenotypes, traits: dict[str, str], *, by_family: bool
) -> tuple[pd.DataFrame, str] | None:
    """Two records of one entry from different environments, or else plots, share only its genes."""
    plots = phenotypes.plots[phenotypes.plots["line"].map(phenotypes.lines["entry_type"]) == CANDIDATE]
    values = phenotypes.values.reindex(index=plots.index, columns=list(traits.values())).set_axis(list(traits), axis=1)
    if (values := _complete(values)).shape[1] < 2:
        return None
    plots = plots.loc[values.index]
    entry = plots["family" if by_family else "line"]
    values = values - values.groupby([plots["trial"], plots["cycle"]]).transform("mean")
    for places in (["environment"], ["trial", "replicate", "block", "plot", "row", "column"]):
        cells = values.groupby([entry, *(plots[name] for name in places)]).mean().drop("", errors="ignore")
        cells = cells[cells.groupby(level=0).transform("size") > 1]
        counts, sums = cells.groupby(level=0).size(), cells.groupby(level=0).sum()
        if len(counts) >= FEWEST_ENTRIES:
            weights = 1 / (counts * (counts - 1) * len(counts))
            genetic = sums.mul(weights, axis=0).T @ sums - cells.mul(weights, axis=0, level=0).T @ cells
            varying = genetic.index[np.diag(genetic) > 0]
            source = f"the covariances between repeated records of {counted(len(counts), 'entry', 'entries')}"
            return (_bent(genetic.loc[varying, varying]), source) if len(varying) > 1 else None
    return None


def _bent(genetic: pd.DataFrame) -> pd.DataFrame:
    units = np.sqrt(np.outer(np.diag(genetic), np.diag(genetic)))
    values, vectors = np.linalg.eigh(genetic / units)
    return pd.DataFrame(
        (vectors * np.maximum(values, LEAST_EIGENVALUE)) @ vectors.T * units, genetic.index, genetic.index
    )
