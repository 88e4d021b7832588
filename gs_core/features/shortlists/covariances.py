"""The genetic covariances between a shortlist's traits, which the indices need and single-trait runs do not give."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, counted
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.domain.plain import content_key
from gs_core.features.shortlists.spec import Column, Library, Run
from gs_core.methods.mixed.traits import Borrowing, borrowing, trait_covariances
from gs_core.methods.models.contract import Inputs
from gs_core.methods.selection.shortlist.pool import Pool

FEWEST_ENTRIES, MOST_LINES = 30, 2500
# Of the genetic correlations: estimates from records can imply a negative variance, which is raised to this.
LEAST_EIGENVALUE = 0.01
# One-sided 5%. The genetic correlations of a trait that shows no genetic variance are noise, and often near 1 or -1.
LEAST_EVIDENCE = 1.645


@dataclass(frozen=True)
class Estimate:
    labels: tuple[str, ...] = ()
    matrix: list[list[float]] = field(default_factory=list)
    source: str = ""
    borrowing: Borrowing | None = None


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
    key = "covariances " + content_key(pool.unit, pool.together, [(*own, runs[own[0]].spec) for own in traits.items()])
    if (kept := library.drafts.draft(key, Estimate)) is None:
        try:
            kept = _from_markers(pool, {label: runs[label] for label in traits}, library)
        except InputError:
            # What stands in for genotypes that are away is not kept, so that it gives way when they are back.
            kept = _from_records(pool, traits, runs, library)
        else:
            library.drafts.save_draft(key, kept := kept or _from_records(pool, traits, runs, library))
    if not kept.labels:
        return pool
    genetic = pd.DataFrame(kept.matrix, list(kept.labels), list(kept.labels))
    return replace(pool, genetic=genetic, genetic_source=kept.source, borrowing=kept.borrowing)


def _complete(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have every trait, once traits that would leave too few are dropped."""
    kept: list[str] = []
    for trait in table:
        rows = table[[*kept, trait]].dropna()
        if len(rows) >= FEWEST_ENTRIES and (rows.nunique() > 1).all():
            kept.append(trait)
    return table[kept].dropna()


def _from_markers(pool: Pool, runs: dict[str, Run], library: Library) -> Estimate | None:
    marked = [run.spec.data for run in runs.values() if run.spec.data.genotypes or run.spec.data.relationship]
    if pool.unit != "line" or not marked:
        return None
    dataset = library.dataset(marked[0])
    means = _complete(pool.adjusted.reindex(dataset.genotyped.difference(pool.known_checks))[list(runs)])
    if means.shape[1] < 2:
        return None
    means = means.sample(min(len(means), MOST_LINES), random_state=0)
    lines = Inputs(dataset.genotypes, marked[0].markers, relationship=dataset.relationship).relatives.select(
        means.index
    )
    fit = trait_covariances(lines.products(lines) / lines.matrix.scale, means.to_numpy())  # type: ignore[arg-type]
    if not fit.converged:
        return None
    heritable = fit.evidence > LEAST_EVIDENCE
    if len(labels := list(means.columns[heritable])) < 2:
        return Estimate()
    fit = fit.of_traits(heritable)
    source = f"multi-trait REML on the adjusted means and relationships of {counted(len(means), 'line')}"
    unrelated = [at for at, label in enumerate(labels) if runs[label].kind != "prediction"]
    return Estimate(tuple(labels), fit.genetic.tolist(), source, borrowing(fit, pool.groups_of(labels), unrelated))


def _from_records(pool: Pool, traits: dict[str, str], runs: dict[str, Run], library: Library) -> Estimate:
    """Two records of one entry from different environments, or else plots, share only its genes."""
    phenotypes, by_family = (
        library.dataset(runs[next(iter(traits))].spec.data.records_only).phenotypes,
        pool.unit != "line",
    )
    plots = phenotypes.plots[phenotypes.plots["line"].map(phenotypes.lines["entry_type"]) == CANDIDATE]
    values = phenotypes.values.reindex(index=plots.index, columns=list(traits.values())).set_axis(list(traits), axis=1)
    if (values := _complete(values)).shape[1] < 2:
        return Estimate()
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
            by_entry = (sums**2 - (cells**2).groupby(level=0).sum()).div(counts * (counts - 1), axis=0)
            varying = genetic.index[by_entry.mean() > LEAST_EVIDENCE * by_entry.sem()]
            source = f"the covariances between repeated records of {counted(len(counts), 'entry', 'entries')}"
            if len(varying) > 1:
                return Estimate(tuple(varying), _bent(genetic.loc[varying, varying].to_numpy()).tolist(), source)
            break
    return Estimate()


def _bent(genetic: np.ndarray) -> np.ndarray:
    units = np.sqrt(np.outer(np.diag(genetic), np.diag(genetic)))
    values, vectors = np.linalg.eigh(genetic / units)
    return (vectors * np.maximum(values, LEAST_EIGENVALUE)) @ vectors.T * units
