from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.panel_choice import STRETCHES, Meioses, chosen_markers, unexplained_shares


def unexplained(morgans, meioses, panel):
    """The variance that the best linear prediction from all informative markers leaves, by matrix algebra."""
    total = 0
    for informs, variances, rate in zip(meioses.informs, meioses.variances, meioses.rates, strict=True):
        correlations = np.exp(-rate * np.abs(morgans[:, None] - morgans))
        used = [marker for marker in panel if informs[marker]]
        explained = correlations[used] * np.linalg.solve(correlations[np.ix_(used, used)], correlations[used])
        total += variances @ (1 - explained.sum(axis=0))
    return total


def test_the_unexplained_share_is_that_of_a_regression_on_both_flanks():
    shares = unexplained_shares(0.03)
    flanks = np.exp(-0.03 * np.array([10, 30]))
    between = np.exp(-0.03 * 40)
    assert shares[20, 10, 50] == pytest.approx(1 - flanks @ np.linalg.solve([[1, between], [between, 1]], flanks), 1e-5)
    assert shares[20, 10, STRETCHES + 1] == pytest.approx(1 - flanks[0] ** 2, 1e-5)
    assert (shares[20, 0, STRETCHES + 1], shares[20, 20, 50], shares[20, 30, 50]) == (1, 0, 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_panel_is_nearly_the_best_of_all_and_has_what_is_required(seed):
    generator = np.random.default_rng(seed)
    morgans = np.sort(generator.choice(150, 16, replace=False)) / 100
    informs = generator.random((4, 16)) < 0.5
    meioses = Meioses(informs, informs.astype(np.float32), np.array([2, 2, 3.5, 3.5]))
    linkage = Linkage.of(pd.Series(np.ones(16)), pd.Series(100 * morgans))
    none = np.zeros(16, bool)
    panel = chosen_markers(meioses, linkage, np.ones(16), 4, none)
    best = min(unexplained(morgans, meioses, other) for other in combinations(range(16), 4))
    assert len(panel) == 4 and unexplained(morgans, meioses, panel) < 1.1 * best

    unchosen = np.setdiff1d(range(16), panel)[0]
    with_required = chosen_markers(meioses, linkage, np.ones(16), 4, np.arange(16) == unchosen)
    assert len(with_required) == 4 and unchosen in with_required
    assert chosen_markers(meioses, linkage, np.ones(16), 99, none).tolist() == np.flatnonzero(informs.any(0)).tolist()
