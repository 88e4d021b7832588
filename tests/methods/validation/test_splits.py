import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gs_core.methods.validation.splits import SCHEMES, draw_folds
from tests.refusals import refused

sizes = st.lists(st.integers(1, 20), min_size=4, max_size=8)


def families(counts):
    return pd.Series({f"{family}-{at}": f"F{family}" for family, n in enumerate(counts) for at in range(n)})


@given(sizes, st.sampled_from(list(SCHEMES)), st.integers(0, 99))
def test_every_line_gets_one_fold_whatever_the_order_of_the_file(counts, scheme, seed):
    lines = families(counts)
    folds = draw_folds(lines, scheme, 4, seed, 1)
    assert sorted(folds.index) == sorted(lines.index)
    assert set(folds) == {"1", "2", "3", "4"}
    assert folds.to_dict() == draw_folds(lines[::-1], scheme, 4, seed, 1).to_dict()


@given(sizes)
def test_families_are_spread_evenly_or_kept_whole(counts):
    lines = families(counts)
    spread = pd.crosstab(lines, draw_folds(lines, "within-family", 4, 0, 1))
    assert (spread.max(axis=1) - spread.min(axis=1)).max() <= 1
    assert (draw_folds(lines, "new-families", 4, 0, 1).groupby(lines).nunique() == 1).all()


def test_repeats_differ():
    lines = families([30])
    assert draw_folds(lines, "kfold", 5, 0, 1).to_dict() != draw_folds(lines, "kfold", 5, 0, 2).to_dict()


@pytest.mark.parametrize(
    ("scheme", "message", "found"),
    [("kfold", "scheme.too_few_lines", {"n_lines": 4}), ("new-families", "scheme.too_few_families", {"n_families": 2})],
)
def test_too_many_folds(scheme, message, found):
    with refused(message, n_folds=5, **found):
        draw_folds(families([2, 2]), scheme, 5, 0, 1)
