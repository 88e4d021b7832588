"""The genetic covariances between a shortlist's traits, which the indices need and single-trait runs do not give."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.domain.plain import content_key
from gs_core.features.families import FamiliesResult
from gs_core.features.prediction import PredictionResult
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column
from gs_core.features.trials import TrialsResult
from gs_core.methods.genetics.qc import KEPT, marker_fates
from gs_core.methods.mixed.traits import Borrowing, borrowing, trait_covariances
from gs_core.methods.models.contract import Inputs
from gs_core.methods.selection.shortlist.pool import Pool

MIN_ENTRIES = 30
# Of more lines than this, a random sample is used.
MAX_LINES = 2500
# Correlations that are estimated from records can imply a negative variance. Their eigenvalues are raised to this.
MIN_EIGENVALUE = 0.01
# The z-score of a one-sided 5% test for genetic variance. Without any, a trait's genetic correlations are noise.
MIN_Z_SCORE = 1.645
# What makes two records of an entry repeats of each other. The first that gives enough entries is used.
KINDS_OF_REPEAT = (["environment"], ["trial", "replicate", "block", "plot", "row", "column"])


@dataclass(frozen=True)
class Estimate:
    """The genetic covariance `matrix` of the columns with these `labels`, which are none if the data cannot give it.

    `source` says in words how it was estimated.
    """

    labels: tuple[str, ...] = ()
    matrix: list[list[float]] = field(default_factory=list)
    source: Message | None = None
    borrowing: Borrowing | None = None


@dataclass(frozen=True, eq=False)
class _Trait:
    """A column that takes part in the estimate, with the analysis of the records behind it."""

    label: str
    name: str
    run_id: str
    training: PredictionResult | TrialsResult | FamiliesResult


def with_covariances(pool: Pool, columns: Sequence[Column], library: Library) -> Pool:
    """Add the genetic covariances between the columns to a pool, as far as the data give them."""
    traits = _eligible_traits(pool, columns, library)
    if len(traits) < 2:
        return pool
    estimate = _kept_estimate(pool, traits, library)
    if not estimate.labels:
        return pool
    genetic = pd.DataFrame(estimate.matrix, index=list(estimate.labels), columns=list(estimate.labels))
    return replace(pool, genetic=genetic, genetic_source=estimate.source, borrowing=estimate.borrowing)


def _eligible_traits(pool: Pool, columns: Sequence[Column], library: Library) -> list[_Trait]:
    """Take each trait's first column that rests on field records, covers all environments, and varies."""
    varies = pool.values[pool.is_under_test].nunique() > 1
    traits: dict[str, _Trait] = {}
    for column in columns:
        training = library.training_result(column.run)
        if training is not None and not column.environment and varies[column.label]:
            run_id = library.training_run(library.run(column.run)).id
            traits.setdefault(column.trait, _Trait(column.label, column.trait, run_id, training))
    return list(traits.values())


def _kept_estimate(pool: Pool, traits: list[_Trait], library: Library) -> Estimate:
    """Estimate from relationships or else from repeated records, unless the project already has the estimate.

    It is kept with the project, so that its shortlists stay the same where it is imported without genotypes.
    """
    # An import keeps only the first eight digits of a run's ID.
    sources = [(trait.label, trait.name, trait.run_id[:8]) for trait in traits]
    key = "covariances " + content_key(pool.unit, pool.together, sources)
    estimate = library.drafts.draft(key, Estimate)
    if estimate is not None:
        return estimate
    try:
        estimate = _from_relationships(pool, traits, library)
    except InputError:
        # The genotypes are absent. This estimate is not kept, so that it gives way when they are uploaded.
        return _from_repeated_records(pool, traits, library)
    if estimate is None:
        estimate = _from_repeated_records(pool, traits, library)
    if library.keep:
        library.keep(key, estimate)
    return estimate


def _complete_cases(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows that have every trait, after dropping the traits that would leave too few rows or no variance."""
    kept: list[str] = []
    for trait in table:
        rows = table[[*kept, trait]].dropna()
        if len(rows) >= MIN_ENTRIES and (rows.nunique() > 1).all():
            kept.append(trait)
    return table[kept].dropna()


def _from_relationships(pool: Pool, traits: list[_Trait], library: Library) -> Estimate | None:
    """Fit multi-trait REML to the lines' adjusted means. None if there are no relationships, or the fit fails."""
    data_specs = [trait.training.summary.spec.data for trait in traits]
    data = next((data for data in data_specs if data.genotypes or data.relationship), None)
    if pool.unit != "line" or data is None:
        return None
    dataset = library.dataset(data)
    candidates = dataset.genotyped.difference(pool.known_checks)
    means = _complete_cases(pool.adjusted.reindex(candidates)[[trait.label for trait in traits]])
    if means.shape[1] < 2:
        return None
    means = means.sample(min(len(means), MAX_LINES), random_state=0)
    inputs = Inputs(dataset.genotypes, data.markers, relationship=dataset.relationship)
    if dataset.genotypes and not (marker_fates(inputs.marker_statistics, data.markers) == KEPT).any():
        # The panels share no marker, and only a job imputes them.
        return None
    lines = inputs.relatives.select(means.index)
    fit = trait_covariances(lines.products(lines) / lines.matrix.scale, means.to_numpy())  # type: ignore[arg-type]
    if not fit.converged:
        return None

    is_heritable = fit.evidence > MIN_Z_SCORE
    labels = list(means.columns[is_heritable])
    if len(labels) < 2:
        return Estimate()
    fit = fit.of_traits(is_heritable)
    genomic = {trait.label for trait in traits if isinstance(trait.training, PredictionResult)}
    without_relatives = [position for position, label in enumerate(labels) if label not in genomic]
    return Estimate(
        labels=tuple(labels),
        matrix=fit.genetic.tolist(),
        source=Message("covariances.by_reml", count=len(means)),
        borrowing=borrowing(fit, pool.groups_of(labels), without_relatives),
    )


def _from_repeated_records(pool: Pool, traits: list[_Trait], library: Library) -> Estimate:
    """Estimate from an entry's records in different environments, or else plots, which share only its genes."""
    phenotypes = library.dataset(traits[0].training.summary.spec.data.records_only).phenotypes
    is_candidate = phenotypes.plots["line"].map(phenotypes.lines["entry_type"]) == CANDIDATE
    plots = phenotypes.plots[is_candidate]
    values = phenotypes.values.reindex(index=plots.index, columns=[trait.name for trait in traits])
    values = _complete_cases(values.set_axis([trait.label for trait in traits], axis=1))
    if values.shape[1] < 2:
        return Estimate()
    plots = plots.loc[values.index]
    entry = plots["line" if pool.unit == "line" else "family"]
    deviations = values - values.groupby([plots["trial"], plots["cycle"]]).transform("mean")
    for factors in KINDS_OF_REPEAT:
        repeats = deviations.groupby([entry, *(plots[name] for name in factors)]).mean().drop("", errors="ignore")
        repeats = repeats[repeats.groupby(level=0).transform("size") > 1]
        if repeats.groupby(level=0).ngroups >= MIN_ENTRIES:
            return _covariance_between_repeats(repeats)
    return Estimate()


def _covariance_between_repeats(repeats: pd.DataFrame) -> Estimate:
    """Average the cross-products of each entry's different repeats. The first level of the index is the entry."""
    counts = repeats.groupby(level=0).size()
    sums = repeats.groupby(level=0).sum()
    n_pairs = counts * (counts - 1)
    weights = 1 / (n_pairs * len(counts))
    # The products of all pairs of an entry's repeats, less those of each repeat with itself.
    genetic = sums.mul(weights, axis=0).T @ sums - repeats.mul(weights, axis=0, level=0).T @ repeats
    variance_by_entry = (sums**2 - (repeats**2).groupby(level=0).sum()).div(n_pairs, axis=0)
    heritable = genetic.index[variance_by_entry.mean() > MIN_Z_SCORE * variance_by_entry.sem()]
    if len(heritable) < 2:
        return Estimate()
    return Estimate(
        labels=tuple(heritable),
        matrix=_bent(genetic.loc[heritable, heritable].to_numpy()).tolist(),
        source=Message("covariances.by_repeats", count=len(counts)),
    )


def _bent(covariance: np.ndarray) -> np.ndarray:
    """Make a covariance matrix positive definite, by raising the small eigenvalues of its correlations."""
    scales = np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    eigenvalues, eigenvectors = np.linalg.eigh(covariance / scales)
    return (eigenvectors * np.maximum(eigenvalues, MIN_EIGENVALUE)) @ eigenvectors.T * scales
