"""The time and memory of a job, before it starts. Rates are for two cores, from `benchmarks/seasons_scale.py`."""

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import Dataset, Files, adjusting_cost, load_dataset, reading_cost
from gs_core.features.imputation import panels_cost
from gs_core.features.seasons.spec import SeasonsSpec
from gs_core.methods.seasons.kin import MOST_BASIS_LINES, MOST_COMPONENTS, MOST_COMPONENTS_OF_FACTORS
from gs_core.methods.seasons.locations import MOST_LOCATIONS
from gs_core.methods.seasons.means import count_pairs, refuse_too_many_pairs

# About how often the likelihood is worked out, for the plain models and for each factor.
STEPS = 12
STEPS_A_FACTOR = 20


def seasons_cost(spec: SeasonsSpec, files: Files) -> Cost:
    """Estimate the time and memory of the traits, one after another. Data past the limit on pairs are refused."""
    dataset = load_dataset(spec.used(spec.data), files)
    seconds = 0.0
    gigabytes = 0.0
    for trait, adjustment in spec.adjustments.items():
        trials = adjusting_cost(dataset.phenotypes, trait, adjustment)
        combining = _combining_cost(spec, dataset, trait)
        seconds += 2 * trials.seconds + combining.seconds
        gigabytes = max(gigabytes, trials.gigabytes + combining.gigabytes)
    relating = panels_cost(dataset, spec.used(spec.data), files) + _relating_cost(spec, dataset)
    return reading_cost(dataset) + relating + Cost(seconds, gigabytes)


def _n_components(spec: SeasonsSpec, dataset: Dataset) -> int:
    """Count the columns by which the lines will be related."""
    data = spec.data
    if spec.uses_relatives and (data.genotypes or data.relationship or dataset.pedigree is not None):
        return min(len(dataset.phenotyped), MOST_COMPONENTS)
    return 0


def _relating_cost(spec: SeasonsSpec, dataset: Dataset) -> Cost:
    """Estimate the cost of the relationships and their principal components."""
    if not _n_components(spec, dataset):
        return Cost()
    n_lines = len(dataset.phenotyped)
    n_basis = min(n_lines, MOST_BASIS_LINES)
    n_markers = dataset.genotypes.dosages.shape[1] if dataset.genotypes else 0
    return Cost(4e-11 * n_lines * n_basis * n_markers + 3e-10 * n_basis**3, 24 * n_lines * n_basis / GIGABYTE)


def _combining_cost(spec: SeasonsSpec, dataset: Dataset, trait: str) -> Cost:
    """Estimate the cost of the models across one trait's trials."""
    cells = dataset.phenotypes.records_of(trait).drop_duplicates(["line", "environment"])
    trials_of_line = cells["line"].value_counts()
    refuse_too_many_pairs(trials_of_line)
    n_pairs = count_pairs(trials_of_line)
    n_locations = min(dataset.environments.table["location"].nunique(), MOST_LOCATIONS)
    n_factors = spec.factors if n_locations > 2 else 0
    n_variates = len(cells) * n_locations * (n_factors + 1)
    n_components = _n_components(spec, dataset)
    n_outer = cells["environment"].nunique() + max(
        n_components, min(n_components, MOST_COMPONENTS_OF_FACTORS) * n_factors
    )
    n_products = len(trials_of_line) * n_outer
    a_step = 0.01 + 1.2e-7 * n_pairs + 3e-8 * n_variates + 4e-11 * n_outer * (n_products + n_outer**2)
    n_bytes = 32 * n_pairs + 24 * n_variates + 32 * n_products + 1000 * len(cells)
    return Cost((STEPS + STEPS_A_FACTOR * n_factors) * a_step, n_bytes / GIGABYTE)
