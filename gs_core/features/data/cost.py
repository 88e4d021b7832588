"""The costs that several analyses share: reading a data set, and fitting its trials. Rates are for two cores."""

import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.common.budget import GIGABYTE, START_GIGABYTES, START_SECONDS, Cost
from gs_core.features.data.dataset import Dataset
from gs_core.features.data.panels import expecting_imputation
from gs_core.methods.genetics.imputation import MOST_DONORS, SAMPLE_MARKERS, spread_over
from gs_core.methods.genetics.qc import (
    KEPT,
    TOO_MANY_MISSING,
    MarkerRules,
    marker_fates,
    marker_statistics,
    with_failure_rates,
)
from gs_core.methods.trials.corrections import Adjustment

START = Cost(START_SECONDS, START_GIGABYTES)
SAMPLED_LINES = 300
SAMPLED_MARKERS = 500


def reading_cost(dataset: Dataset) -> Cost:
    """Estimate the cost of starting a process, reading the data, and one pass over the markers to filter them."""
    cells = dataset.phenotypes.plots.size + dataset.phenotypes.values.size
    cost = START + Cost(1e-6 * cells, 100 * cells / GIGABYTE)
    if dataset.genotypes:
        dosages = dataset.genotypes.dosages
        cost += Cost(2e-8 * dosages.size, dosages.nbytes / GIGABYTE)
    if dataset.relationship:
        cost += Cost(3e-7 * dataset.relationship.values.size, 2 * dataset.relationship.values.nbytes / GIGABYTE)
    return cost


def imputing_cost(dataset: Dataset, rules: MarkerRules) -> Cost:
    """Estimate the cost of imputing from neighbours. The other fills are made as the calls are used, for free."""
    if dataset.genotypes is None or rules.imputation != "knn":
        return Cost()
    n_lines, n_markers = dataset.genotypes.dosages.shape
    n_donors = min(n_lines, MOST_DONORS)
    seconds = n_lines * (1e-10 * n_donors * min(n_markers, SAMPLE_MARKERS) + 3e-8 * n_markers)
    return Cost(seconds, (5 * n_lines + 4 * n_donors) * n_markers / GIGABYTE)


def kept_markers(dataset: Dataset, rules: MarkerRules) -> int:
    """Estimate how many markers pass the filters, from a sample of the calls."""
    genotypes = dataset.genotypes
    if genotypes is None:
        return 0
    n_lines, n_markers = genotypes.dosages.shape
    rows = spread_over(n_lines, SAMPLED_LINES)
    columns = spread_over(n_markers, SAMPLED_MARKERS)
    calls = genotypes.dosages[rows[:, None], columns]
    sample = Genotypes(tuple(map(str, rows)), tuple(genotypes.markers[at] for at in columns), calls, genotypes.ploidy)
    statistics = with_failure_rates(marker_statistics(sample), expecting_imputation(dataset, rules).failure_rates)
    fates = marker_fates(statistics, rules)
    # The sample may hold too few of the dense lines to show that their markers vary.
    is_unseen = (statistics["missing"] > 0.9) & (fates != TOO_MANY_MISSING) & ("failed" in statistics)
    return max(1, round(n_markers * ((fates == KEPT) | is_unseen).mean()))


def adjusting_cost(phenotypes: Phenotypes, trait: str, adjustment: Adjustment) -> Cost:
    """Estimate the cost of fitting each trial of a trait once."""
    scored = phenotypes.values[phenotypes.find_trait(trait)].notna().to_numpy()
    plots: pd.Series = phenotypes.plots["trial"][scored].value_counts()
    if adjustment.spatial == "none":
        return Cost(0.05 * len(plots) + 5e-5 * plots.sum(), 2e-6 * plots.to_numpy().max(initial=0))
    return Cost(0.5 * len(plots) + 4e-4 * plots.sum(), 8e-5 * plots.to_numpy().max(initial=0))
