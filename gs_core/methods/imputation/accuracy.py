"""How good an imputation is: by panel and by chromosome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.methods.imputation.from_ld import parents_means
from gs_core.methods.imputation.hidden_calls import EXPECTED, HiddenCalls, cut_to_panel, markers_taken_off, on_own_lines
from gs_core.methods.imputation.imputer import Imputer

# A panel is tested if it has this share of all the gaps.
TESTED_GAPS = 0.05
FEWEST_CALLS = 50
# Cut lines stand for a panel's own if the errors expected of the two are within this factor of each other.
ALIKE = 1.5
ALIKE_AT_CALLS = 1.3
# A panel's own calls flatter the imputation if the correlation expected in its gaps is lower by this much.
HARDER = 0.02
# A line or a chromosome did badly if it leaves this many times the median share of the variance unexplained, and at
# least this share. So did any that leaves most of it unexplained.
MUCH_WORSE = 2.5
LEAST_UNEXPLAINED = 0.2
MOST_UNEXPLAINED = 0.75
# A marker seems reversed if this many calls are wrong by a copy or more, and turning them leaves this share of that.
REVERSED_CALLS = 15
REVERSED_ERROR = 0.3
REVERSED_AMONG = 0.6
# With a smaller share of its calls missing, a line's imputation cannot matter.
FEW_GAPS = 0.1


@dataclass(frozen=True)
class Accuracy:
    """How well the `calls` hidden in some `lines` were imputed, in a `test` for the `panel` of that number, from 1.

    Correlations are with the hidden calls: `r` with each marker centred, and `r_within_families` with each marker
    centred within each family, where the parents' mean has none. `r_parents_mean` is the `r` of that mean. `rmse` is in
    allele copies, and `rmse_marker_mean` is that of filling each gap with the marker's mean. A figure that the data do
    not give is None.
    """

    panel: int
    test: str
    lines: int
    calls: int
    r: float | None
    r_within_families: float | None
    r_parents_mean: float | None
    rmse: float
    rmse_marker_mean: float

    @property
    def headline(self) -> float | None:
        """The correlation within families or, without any, that over all lines."""
        return self.r if self.r_within_families is None else self.r_within_families


def tests_of(imputer: Imputer) -> list[HiddenCalls]:
    """Test every panel that has many gaps. That with most comes first, and its more telling test leads."""
    gaps = pd.Series(1 - imputer.genotypes.call_rates).groupby(imputer.panel_numbers).sum()
    gaps = gaps[(gaps > 0) & (gaps >= TESTED_GAPS * gaps.sum())].sort_values(ascending=False, kind="stable")
    tests = (test for number in gaps.index for test in _tests_of_panel(imputer, number))
    return [test for test in tests if test and np.count_nonzero(~np.isnan(test.truth)) >= FEWEST_CALLS]


def _tests_of_panel(imputer: Imputer, number: int) -> tuple[HiddenCalls | None, ...]:
    """Give the tests that suit a panel, with the one that best shows the accuracy in its gaps first."""
    own, expected = on_own_lines(imputer, number)
    if imputer.panels[number].typed.mean() > 1 - FEW_GAPS:
        # For scattered gaps, a line's own calls are the pattern of use. Local LD does not predict those.
        return (own if imputer.by_haplotypes.any() else cut_to_panel(imputer, number),)
    cut = cut_to_panel(imputer, number)
    if cut and _are_alike(own, cut):
        return cut, own
    if imputer.by_haplotypes.any():
        own = markers_taken_off(imputer, number) or own
    elif np.isnan(own.truth).all():
        return (cut,)
    families = np.array([repr(ancestors) for ancestors in imputer.from_parents.ancestors], object)
    if centred_correlation(expected.imputed, expected.truth, families[expected.rows]) is None:
        families[:] = "all"
    at_calls, in_gaps = (centred_correlation(test.imputed, test.truth, families[test.rows]) for test in (own, expected))
    are_gaps_harder = at_calls is None or (in_gaps is not None and in_gaps < at_calls - HARDER)
    return (expected, own, cut) if are_gaps_harder else (own, cut)


def _are_alike(own: HiddenCalls, cut: HiddenCalls) -> bool:
    """Whether cut lines can stand for a panel's own: as much in doubt, and hardly easier at the panel's markers."""
    are_as_doubtful = max(own.doubt, cut.doubt) <= ALIKE * min(own.doubt, cut.doubt)
    return are_as_doubtful and own.own_error <= ALIKE_AT_CALLS * cut.own_error


def accuracy_of(hidden: HiddenCalls, imputer: Imputer, families: np.ndarray) -> Accuracy:
    """Score a test. `families` names each row's family, or is "" for none."""
    is_hidden = ~np.isnan(hidden.truth)
    means = imputer.means[hidden.columns]
    midparents, _ = parents_means(imputer.genotypes, imputer.pedigree, hidden.rows, hidden.columns)
    has_parents = ~np.isnan(midparents).all(axis=1, keepdims=True)
    midparents = np.where(has_parents & np.isnan(midparents), means, midparents)
    everyone = np.full(len(hidden.rows), "all")
    return Accuracy(
        panel=hidden.panel + 1,
        test=hidden.test,
        lines=len(hidden.rows),
        calls=0 if hidden.test == EXPECTED else int(is_hidden.sum()),
        r=centred_correlation(hidden.imputed, hidden.truth, everyone),
        r_within_families=centred_correlation(hidden.imputed, hidden.truth, families[hidden.rows]),
        r_parents_mean=centred_correlation(midparents, hidden.truth, everyone),
        rmse=float(np.sqrt(np.nanmean((hidden.imputed - hidden.truth) ** 2))),
        rmse_marker_mean=float(np.sqrt(np.nanmean((means - hidden.truth) ** 2))),
    )


def centred_correlation(guesses: np.ndarray, truth: np.ndarray, groups: np.ndarray) -> float | None:
    """Correlate two tables of lines × markers where both have a value, with each marker centred within each group.

    Lines of the group "" are left out. Guesses that do not vary have 0. None if too few calls vary.
    """
    products = np.zeros(3)
    n_free = 0
    for group in np.unique(groups[groups != ""]):
        is_known = ~np.isnan(guesses[groups == group] + truth[groups == group])
        n_known = np.maximum(is_known.sum(axis=0), 1)
        x, y = (np.where(is_known, table[groups == group], 0).astype(float) for table in (guesses, truth))
        x, y = ((table - table.sum(axis=0) / n_known) * is_known for table in (x, y))
        products += np.sum(x * y), np.sum(x * x), np.sum(y * y)
        n_free += int(np.sum(n_known - 1))
    if n_free < FEWEST_CALLS or products[2] < 1e-9:
        return None
    return float(products[0] / np.sqrt(products[1] * products[2])) if products[1] > 1e-9 else 0.0


def by_chromosome(hidden: HiddenCalls, chromosomes: np.ndarray, families: np.ndarray) -> pd.DataFrame:
    """Score a test on each chromosome. `chromosomes` names each marker's, or is "" for none."""
    found = []
    everyone = np.full(len(hidden.rows), "all")
    of_columns = chromosomes[hidden.columns]
    for chromosome in sorted(set(chromosomes.tolist()) - {""}, key=natural_order):
        imputed = hidden.imputed[:, of_columns == chromosome]
        truth = hidden.truth[:, of_columns == chromosome]
        r = centred_correlation(imputed, truth, everyone)
        within = centred_correlation(imputed, truth, families[hidden.rows])
        n_calls = 0 if hidden.test == EXPECTED else np.count_nonzero(~np.isnan(truth))
        found.append((chromosome, n_calls, r, within))
    table = pd.DataFrame(found, columns=["chromosome", "calls", "r", "r_within_families"])
    table = table.astype({"r": float, "r_within_families": float})
    return table.assign(did_badly=did_badly(1 - table["r_within_families"].fillna(table["r"]).clip(0) ** 2))


def reversed_markers(hidden: HiddenCalls, ploidy: int) -> np.ndarray:
    """Give the columns of the markers whose hidden calls fit only if they count the other allele than the donors'.

    Where most markers are imputed badly, some fit the other way by chance, and none is given.
    """
    if (centred_correlation(hidden.imputed, hidden.truth, np.full(len(hidden.rows), "all")) or 0) < REVERSED_AMONG:
        return hidden.columns[:0]
    as_given = np.nansum((hidden.imputed - hidden.truth) ** 2, axis=0)
    turned = np.nansum((hidden.imputed + hidden.truth - ploidy) ** 2, axis=0)
    n_calls = np.count_nonzero(~np.isnan(hidden.truth), axis=0)
    return hidden.columns[(n_calls >= REVERSED_CALLS) & (as_given > n_calls) & (turned < REVERSED_ERROR * as_given)]


def did_badly(unexplained: pd.Series) -> pd.Series:
    """Mark the shares of unexplained variance that are far above the median, or are nearly all of it."""
    usual = unexplained.median() if unexplained.notna().any() else 0
    return unexplained > np.clip(MUCH_WORSE * usual, LEAST_UNEXPLAINED, MOST_UNEXPLAINED)
