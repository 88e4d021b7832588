from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gs_core.domain.context import Context
from gs_core.methods.selection.crosses import training_set
from gs_core.methods.selection.crosses.training_set import Design
from tests.refusals import refused


def relationships(seed, n_lines):
    generator = np.random.default_rng(seed)
    Z = generator.normal(size=(n_lines, 60)) + generator.normal(size=(4, 60))[generator.integers(4, size=n_lines)]
    return Z @ Z.T / 60


def cdmean(G, n_known, chosen, ratio):
    """From the mixed-model equations, one contrast at a time."""
    Z = np.eye(len(G))[[*range(n_known), *(n_known + line for line in chosen)]]
    M = np.eye(len(Z)) - 1 / len(Z)
    explained = G - ratio * np.linalg.inv(Z.T @ M @ Z + ratio * np.linalg.inv(G))
    candidates = np.eye(len(G))[n_known:]
    return np.mean([c @ explained @ c / (c @ G @ c) for c in candidates - candidates.mean(axis=0)])


@given(st.integers(0, 10_000), st.sampled_from([0, 1, 8]), st.floats(0.05, 20))
def test_cdmean_is_that_of_the_mixed_model_equations(seed, n_known, ratio):
    G, lines = relationships(seed, 25), np.random.default_rng(seed).permutation(25 - n_known)[:6]
    design = Design.of(G, n_known, ratio)
    assert design.curve(lines) == pytest.approx([cdmean(G, n_known, lines[:n], ratio) for n in range(1, 7)], abs=1e-4)
    assert design.start == pytest.approx(cdmean(G, n_known, [], ratio) if n_known else 0, abs=1e-4)


@pytest.mark.parametrize("n_known", [0, 5])
@pytest.mark.parametrize("seed", range(4))
def test_no_exchange_helps_and_brute_force_does_hardly_better(seed, n_known, monkeypatch):
    monkeypatch.setattr(training_set, "BATCH_SIZE", 3)
    G = relationships(seed, 13 + n_known)
    chosen = frozenset(Design.of(G, n_known, 1.0).choose(4, Context()))
    values = {frozenset(lines): cdmean(G, n_known, lines, 1.0) for lines in combinations(range(13), 4)}
    assert values[chosen] >= max(value for lines, value in values.items() if len(lines & chosen) == 3) - 1e-5
    assert values[chosen] >= 0.98 * max(values.values())


def test_identical_candidates_are_refused():
    with refused("training_set.identical_candidates"):
        Design.of(np.ones((5, 5)), 0, 1.0)
