"""The compiled forward-backward passes, against the textbook algorithm on whole transition matrices."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.anchors import Anchors
from gs_core.methods.imputation.chains import UNKNOWN, between_anchors, one_gamete
from gs_core.methods.imputation.family import FamilyModel, whole_calls

N_MARKERS = 14


def posteriors(transitions, emissions):
    """Markers × states, by matrix products. The first transition has the start in every row."""
    forward = [transitions[0][0] * emissions[0]]
    for transition, emission in zip(transitions[1:], emissions[1:], strict=True):
        forward.append(forward[-1] @ transition * emission)
    backward = [np.ones(len(emissions[0]))]
    for transition, emission in zip(transitions[:0:-1], emissions[:0:-1], strict=True):
        backward.insert(0, transition @ (emission * backward[0]))
    joint = np.array(forward) * backward
    return joint / joint.sum(axis=1, keepdims=True)


def without_call(emissions, marker):
    return np.where(np.arange(len(emissions))[:, None] == marker, 1, emissions)


def anchors_at(centimorgans, chromosomes, typed=None):
    everywhere = np.ones(len(centimorgans), bool)
    linkage = Linkage.of(pd.Series(chromosomes), pd.Series(centimorgans, dtype=float))
    return Anchors.of(linkage, everywhere, everywhere if typed is None else typed)


def two_chromosomes(generator):
    return anchors_at(np.sort(generator.uniform(0, 90, N_MARKERS)), np.arange(N_MARKERS) // 8)


@pytest.mark.parametrize("seed", range(4))
def test_one_gamete_equals_the_slow_pass(seed):
    generator = np.random.default_rng(seed)
    anchors = two_chromosomes(generator)
    alleles = generator.choice([0, 1, 0.5, UNKNOWN], (N_MARKERS, 6), p=[0.4, 0.4, 0.1, 0.1]).astype(np.float32)
    frequencies = generator.random(N_MARKERS, np.float32)
    likelihoods = np.array([[0.98, 0.02], [0.02, 0.98], [1, 1]], np.float32)[generator.integers(3, size=N_MARKERS)]
    priors = np.column_stack([generator.dirichlet(np.ones(5), 2), [0, 0]]).astype(np.float32)
    jumps = anchors.jumps(4).astype(np.float32)
    copied = np.empty_like(alleles)
    left_out = np.empty_like(frequencies)
    one_gamete(alleles, frequencies, likelihoods, priors, anchors.chromosomes, jumps, copied, left_out)

    chances = np.where(alleles < 0, frequencies[:, None], alleles)
    emissions = likelihoods[:, :1] * (1 - chances) + likelihoods[:, 1:] * chances
    transitions = [
        (1 - jump) * np.eye(6) + jump * priors[at] for jump, at in zip(jumps, anchors.chromosomes, strict=True)
    ]
    assert copied == pytest.approx(posteriors(transitions, emissions), abs=1e-5)
    for marker, known in enumerate(alleles >= 0):
        weights = posteriors(transitions, without_call(emissions, marker))[marker]
        assert left_out[marker] == pytest.approx(np.average(alleles[marker, known], weights=weights[known]), abs=2e-3)


def test_a_line_that_fits_its_own_barred_template_for_long_does_not_overflow():
    alleles = np.tile(np.float32([1, 0]), (500, 1))
    copied = np.empty_like(alleles)
    left_out = np.empty(500, np.float32)
    likelihoods = np.tile(np.float32([0.001, 0.999]), (500, 1))
    jumps = np.float32([1] + [0.01] * 499)
    one_gamete(alleles, alleles.mean(1), likelihoods, np.float32([[0, 1]]), np.zeros(500, int), jumps, copied, left_out)
    assert copied[:, 1] == pytest.approx(1) and left_out.max() < 1e-3


@pytest.mark.parametrize("kind", ["independent gametes", "doubled haploid", "partly inbred"])
def test_two_gametes_equal_the_slow_pass(kind):
    generator = np.random.default_rng(len(kind))
    anchors = two_chromosomes(generator)
    alleles = generator.integers(2, size=(3, N_MARKERS)).astype(np.float32)
    shares = generator.dirichlet(np.ones(3) * 3)
    inbreeding = {"independent gametes": 0, "doubled haploid": 1 - 1e-9, "partly inbred": 0.7}[kind]
    prior = inbreeding * np.diag(shares) + (1 - inbreeding) * np.outer(shares, shares)
    model = FamilyModel(anchors, alleles, prior, generator.uniform(0.01, 0.1, N_MARKERS), rate=2)
    calls = generator.choice([0, 1, 2, np.nan], (1, N_MARKERS))
    (pairs,), (left_out,) = model.posteriors(whole_calls(calls))

    transitions = []
    for jump, (neither, one, both) in zip(anchors.jumps(2), model.moves(), strict=True):
        of_gamete = (1 - jump) * np.eye(3) + jump * shares
        alone = np.zeros((3, 3, 3, 3))
        for first, second, new in product(range(3), repeat=3):
            alone[first, second, new, second] += prior[new, second] / shares[second]
            alone[first, second, first, new] += prior[first, new] / shares[first]
        transitions.append(neither * np.eye(9) + one * alone.reshape(9, 9) + both * prior.ravel())
        if kind == "independent gametes":
            assert transitions[-1] == pytest.approx(np.kron(of_gamete, of_gamete))
        if kind == "doubled haploid":
            assert transitions[-1][::4, ::4] == pytest.approx(of_gamete, abs=1e-6)
    dosages = (alleles.T[:, :, None] + alleles.T[:, None, :]).reshape(N_MARKERS, 9)
    errors = model.errors[:, None]
    emissions = np.where(np.isnan(calls.T), 1, (1 - errors) * (dosages == calls.T) + errors / 3)
    assert pairs.reshape(N_MARKERS, 9) == pytest.approx(posteriors(transitions, emissions), abs=1e-5)
    for marker in range(N_MARKERS):
        weights = posteriors(transitions, without_call(emissions, marker))[marker]
        assert left_out[marker] == pytest.approx(np.bincount(dosages[marker].astype(int), weights, 3), abs=1e-5)


def test_a_doubled_haploid_between_two_markers_follows_haldane():
    anchors = anchors_at([0, 10, 40], [1, 1, 1], np.array([True, False, True]))
    model = FamilyModel(anchors, np.float32([[1] * 3, [0] * 3]), np.eye(2) / 2 + 1e-12, np.full(3, 1e-9), rate=2)
    left, right = (1 - np.exp(-2 * np.array([0.1, 0.3]))) / 2
    same = (1 - left) * (1 - right) / ((1 - left) * (1 - right) + left * right)
    crossed = (1 - left) * right / ((1 - left) * right + left * (1 - right))
    found = model.estimate(np.array([[2, np.nan, 2], [2, np.nan, 0]])).dosages[:, 1]
    assert found == pytest.approx([2 * same, 2 * crossed], abs=1e-5)


def test_between_anchors_weighs_the_templates_that_have_a_call():
    alleles = np.float32([[0, 1, UNKNOWN, UNKNOWN, 0], [0, 0, 1, UNKNOWN, 0]])
    chances = np.zeros(5, np.float32)
    copied = np.float32([[1, 0], [0.2, 0.8]])
    between_anchors(
        copied, alleles, np.full(5, 0.3, np.float32), np.array([0, 4]), np.float32([0, 0.25, 0.5, 0.75, 0]), chances
    )
    assert chances[1:4] == pytest.approx([0.8, 1, 0.3], abs=1e-3)
