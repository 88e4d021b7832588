"""Figures on the quality and structure of a data set, for the eye to judge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.domain.phenotypes import Phenotypes
from gs_core.methods.genetics.imputation import SAMPLE_MARKERS, spread_over
from gs_core.methods.genetics.matrix import MarkerMatrix
from gs_core.methods.genetics.panel import choose_panel
from gs_core.methods.genetics.qc import KEPT, MarkerRules, marker_fates
from gs_core.methods.models.across.line_features import leading

COMPONENT_LINES = 1000
KINSHIP_LINES = 300
FEWEST_PAIRS = 5


def line_quality(genotypes: Genotypes) -> pd.DataFrame:
    """Give each line's `call_rate`, and its `heterozygosity` as a share of its calls."""
    mixed = np.empty(len(genotypes.lines))
    for rows in blocks(*genotypes.dosages.shape):
        calls = np.rint(as_floats(genotypes.dosages[rows]))
        mixed[rows] = ((calls > 0) & (calls < genotypes.ploidy)).mean(axis=1)
    rates = genotypes.call_rates
    return pd.DataFrame({"call_rate": rates, "heterozygosity": mixed / rates}, genotypes.line_index)


@dataclass(frozen=True, eq=False)
class Structure:
    """The population's structure.

    `components` place every line, and `explained` is their share of the variance. `kinship` is of a sample of the
    lines.
    """

    components: pd.DataFrame
    explained: list[float]
    kinship: pd.DataFrame


def structure(genotypes: Genotypes, statistics: pd.DataFrame, rules: MarkerRules) -> Structure:
    """Find two principal components and VanRaden's kinship, from up to 3,000 of the markers kept.

    The kinship is ordered so that relatives stand side by side.
    """
    kept = statistics[marker_fates(statistics, rules) == KEPT]
    kept = kept.iloc[spread_over(len(kept), SAMPLE_MARKERS)]
    thinned = genotypes.at_markers(kept.index)
    lines = genotypes.line_index
    matrix = MarkerMatrix(thinned, choose_panel(thinned, kept, rules))
    order = np.random.default_rng(0).permutation(len(lines))
    basis = matrix.select(lines[order[:COMPONENT_LINES]]).centred()
    eigenvalues, vectors = leading((basis @ basis.T).astype(float), 2)
    axes = basis.T @ vectors
    everyone = matrix.select(lines)
    scores = np.vstack([everyone[part].centred() @ axes for part in blocks(len(lines), len(kept))])
    sample = matrix.select(lines[np.sort(order[:KINSHIP_LINES])])
    kinship = pd.DataFrame(sample.products(sample) / matrix.scale, sample.lines, sample.lines)
    by_relatives = slice(None)
    if len(sample) > 2:
        tree = scipy.cluster.hierarchy.linkage(sample.centred(), "ward")
        by_relatives = scipy.cluster.hierarchy.leaves_list(tree)
    explained = list(eigenvalues / np.sum(basis**2, dtype=float))
    return Structure(pd.DataFrame(scores, lines), explained, kinship.iloc[by_relatives, by_relatives])


def trait_correlations(phenotypes: Phenotypes, traits: list[str]) -> pd.DataFrame:
    """Correlate the traits over the lines' mean deviations from their environments.

    The deviations keep good sites from passing for good lines.
    """
    records = phenotypes.records[phenotypes.records["trait"].isin(traits)]
    deviations = records["value"] - records.groupby(["trait", "environment"])["value"].transform("mean")
    means = deviations.groupby([records["line"], records["trait"]]).mean().unstack()
    return means.reindex(columns=traits).corr(min_periods=FEWEST_PAIRS)
