import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from gs_core.domain import genotypes as storage
from gs_core.domain.genotypes import Genotypes, as_stored
from gs_core.methods.genetics.matrix import MarkerMatrix
from gs_core.methods.genetics.panel import choose_panel
from gs_core.methods.genetics.qc import MarkerRules, marker_counts, marker_fates, marker_statistics
from tests.refusals import refused


def genotypes(calls, ploidy=2):
    calls = np.array(calls, float)
    names = [tuple(f"{prefix}{at}" for at in range(n)) for prefix, n in zip("LM", calls.shape, strict=True)]
    return Genotypes(*names, as_stored(calls), ploidy)


def test_the_limits_fall_where_the_rules_say():
    columns = {
        "too rare": [2] + [0] * 19,
        "kept": [2, 1] + [0] * 18,
        "constant": [1] * 20,
        "too many missing": [np.nan] * 7 + [0] * 6 + [2] * 7,
    }
    just_enough_calls = [np.nan] * 6 + [0] * 7 + [2] * 7
    statistics = marker_statistics(genotypes(np.transpose([*columns.values(), just_enough_calls])))
    assert list(marker_fates(statistics, MarkerRules())) == [*columns, "kept"]
    assert marker_counts(statistics, MarkerRules(), 20)["calls imputed"] == 6
    assert marker_fates(statistics, MarkerRules(min_maf=0)).iloc[0] == "kept"


def test_a_single_dose_marker_of_a_polyploid_survives():
    statistics = marker_statistics(genotypes(np.transpose([[1] * 3 + [0] * 17, [4] + [0] * 19]), ploidy=4))
    assert list(marker_fates(statistics, MarkerRules())) == ["kept", "too rare"]


def test_filters_that_leave_nothing_say_why():
    calls = genotypes([[0, 1], [0, 1]])
    with refused("panel.no_marker_passes", n_constant=2):
        choose_panel(calls, marker_statistics(calls), MarkerRules())


@given(st.integers(0, 10_000), st.sampled_from(["mean", "commonest"]), st.booleans(), st.booleans())
def test_blockwise_products_equal_the_dense_ones(seed, imputation, fractional, kept):
    generator = np.random.default_rng(seed)
    calls = generator.integers(3, size=(17, 23)) * (0.75 if fractional else 1.0)
    calls[generator.random(calls.shape) < 0.1] = np.nan
    stored = genotypes(calls)
    commonest = [np.bincount(np.rint(column[~np.isnan(column)]).astype(int)).argmax() for column in calls.T]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage, "BLOCK_CELLS", 70)
        panel = choose_panel(stored, marker_statistics(stored), MarkerRules(0, 1, imputation))
        matrix = MarkerMatrix(stored, panel, stored.lines if kept else ())
        everyone, some = matrix.select(stored.lines), matrix.select(["L9", "L2"])
        own, across, lengths = everyone.products(everyone), some.products(everyone), some.squared_lengths
    Z = np.where(np.isnan(calls), np.nanmean(calls, axis=0) if imputation == "mean" else commonest, calls)
    Z -= Z.mean(axis=0)
    assert own == pytest.approx(Z @ Z.T)
    assert across == pytest.approx(Z[[9, 2]] @ Z.T)
    assert lengths == pytest.approx((Z[[9, 2]] ** 2).sum(axis=1))
    assert panel.mean_squared_distance == pytest.approx(cdist(Z, Z, "sqeuclidean").mean())
