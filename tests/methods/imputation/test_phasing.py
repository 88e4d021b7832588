import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.crosses_truth import INFERRED, PROVEN, Case, Design, Simulation
from benchmarks.phasing import inferred, switch_error, true_signs
from gs_core.domain.genotypes import Genotypes, as_stored
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.phase_kernels import SURE, UNCALLED, resample_line
from gs_core.methods.imputation.phase_relatives import UNKNOWN, relatives_of
from gs_core.methods.imputation.phase_runs import followed
from gs_core.methods.imputation.phasing import Phase, phased


def genotypes_of(calls):
    lines = tuple(f"L{at}" for at in range(len(calls)))
    return Genotypes(lines, tuple(f"M{at}" for at in range(calls.shape[1])), as_stored(calls))


def evenly(n_markers):
    return Linkage.of(pd.Series(np.ones(n_markers)), pd.Series(np.linspace(0, 100, n_markers)))


def chain_likelihood(emissions, stays):
    """The forward algorithm with whole transition matrices."""
    n_states = emissions.shape[1]
    forward = np.ones(n_states) / n_states
    for emission, stay in zip(emissions, stays, strict=True):
        forward = forward @ (stay * np.eye(n_states) + (1 - stay) / n_states) * emission
    return forward.sum()


def test_the_sweeps_visit_each_phase_as_often_as_enumeration_says():
    generator = np.random.default_rng(0)
    calls = np.array([0, 1, 0, UNCALLED, 0, -1, 0], np.int8)
    templates = generator.integers(-1, 2, (7, 5)).astype(np.int8)
    gametes = generator.choice([-70, 0, 70], (7, 3)).astype(np.int8)
    anchors, error = np.array([0, 0, 0.8, 0, 0, 0, -0.5]), 0.15
    jumps, linkages = generator.uniform(0.1, 0.4, 7), generator.uniform(0.5, 0.9, 7)
    homozygous = np.where(calls == UNCALLED, 0, calls)
    exact = {}
    for choice in itertools.product((1, -1), repeat=4):
        signs = np.zeros(7)
        signs[calls == 0] = choice
        exact[choice] = np.exp(signs @ anchors / 2)
        for alleles in (homozygous + signs, homozygous - signs):
            exact[choice] *= chain_likelihood(1 + (1 - 2 * error) * alleles[:, None] * templates, 1 - jumps)
        for leans in gametes.T / SURE:
            exact[choice] *= chain_likelihood(1 + np.outer(signs * leans, [1, -1]), linkages)

    own = np.array([homozygous, homozygous], np.int8)
    visits = dict.fromkeys(exact, 0)
    for _ in range(20_000):
        resample_line(own, calls, templates, gametes, anchors, jumps, linkages, error, 1, generator, np.zeros(4))
        visits[tuple(own[0, calls == 0])] += 1
    expected = np.array(list(exact.values()))
    assert np.array(list(visits.values())) / 20_000 == pytest.approx(expected / expected.sum(), abs=0.01)


def test_the_marked_stretches_are_the_best_of_all():
    scores = np.random.default_rng(0).normal(size=(8, 40)).astype(np.float32)
    paths = np.array(list(itertools.product((0, 1), repeat=8)))
    costs = 0.8 * np.abs(np.diff(paths)).sum(axis=1) + 0.3 * (paths[:, 0] + paths[:, -1])
    best = paths[(paths @ scores - costs[:, None]).argmax(axis=0)].T
    assert (followed(scores, np.float32(0.8), np.float32(0.3)) == best).all()


def test_the_confidence_equals_the_sum_over_pairs_of_calls():
    generator = np.random.default_rng(0)
    places, weights = generator.uniform(0, 100, 20), generator.random(20)
    dosages = generator.integers(3, size=(1, 20)).astype(np.float32)
    draws = generator.choice([-1, 1], (3, 1, 20), p=[0.1, 0.9]).astype(np.int8)
    phase = Phase(dosages, draws, dosages > 2, Linkage.of(pd.Series(np.ones(20)), pd.Series(places)))
    counted = weights * (dosages[0] == 1)
    pairs = np.triu(np.exp(-4 * np.abs(places[:, None] - places) / 100) * np.outer(counted, counted), 1)
    agreements = [(a * b) @ pairs @ (a * b) for a, b in itertools.combinations(draws[:, 0], 2)]
    assert phase.confidence(weights) == pytest.approx([np.mean(agreements) / pairs.sum()])


@pytest.mark.parametrize(
    ("name", "n_markers"),
    [
        ("no pedigree", 100),
        ("no pedigree", 450),
        ("the same, 20% of the pedigree wrong", 100),
        ("half-sib progeny, fathers unknown", 100),
        ("selfed progeny", 100),
    ],
)
def test_relatives_give_the_true_phase(name, n_markers):
    simulation = Simulation(INFERRED[name], np.random.default_rng(3), n_markers, 1)
    lines = simulation.crossed_founders or simulation.names[:300:7]
    rows = pd.Index(simulation.names).get_indexer(lines)
    phase = inferred(simulation, lines)
    assert switch_error(np.sign(phase.leans), true_signs(simulation, rows), simulation.genome.chromosomes) < 0.03
    assert phase.confidence(np.ones(n_markers)).mean() > 0.8
    assert phase.haplotypes.dtype == np.float32
    assert phase.haplotypes.sum(axis=1) == pytest.approx(simulation.calls[rows], abs=1e-6, nan_ok=True)


def test_sparse_progeny_phase_their_own_markers_and_leave_the_others_in_doubt():
    design = replace(PROVEN, n_founders=2, size=60)
    simulation = Simulation(Case("clonal", 0, design=design), np.random.default_rng(0), 600, 1, 60)
    on_panel = np.arange(600) % 15 == 0
    simulation.calls[:60, ~on_panel] = np.nan
    phase = inferred(simulation, ["L60", "L61"])
    right = phase.leans * true_signs(simulation, np.array([60, 61]))
    is_heterozygous = simulation.calls[60:] == 1
    for own, heterozygous in zip(right, is_heterozygous, strict=True):
        assert abs(own[heterozygous & on_panel].mean()) > 0.95
        assert np.abs(own[heterozygous & ~on_panel]).mean() < 0.4


def test_lines_without_relatives_or_ld_stay_in_doubt():
    calls = np.random.default_rng(0).binomial(2, 0.4, (80, 150)).astype(float)
    genotypes = genotypes_of(calls)
    phase = phased(genotypes, genotypes.line_index[:20], evenly(150), None)
    assert phase.confidence(np.ones(150)).max() < 0.3
    assert np.abs(phase.leans[calls[:20] == 1]).mean() < 0.3


@pytest.mark.parametrize("n_lines", [1, 5])
def test_a_lone_line_or_an_unplaced_marker_has_no_phase(n_lines):
    genotypes = genotypes_of(np.tile([1, 2, 1, np.nan, 0, 1], (n_lines, 1)))
    nowhere = pd.Series(np.full(6, np.nan))
    linkage = evenly(6) if n_lines == 1 else Linkage.of(nowhere, nowhere)
    haplotypes = phased(genotypes, pd.Index(["L0"]), linkage, None).haplotypes
    np.testing.assert_array_equal(haplotypes, [[[0.5, 1, 0.5, np.nan, 0, 0.5]] * 2])


def test_a_stated_phase_stands_and_the_rest_is_joined_to_it():
    simulation = Simulation(Case("clonal", 0, design=PROVEN), np.random.default_rng(0), 100, 1, 100)
    truth = simulation.lines[:1, ::-1]
    is_stated = (simulation.calls[0] == 1) & (np.arange(100) % 2 == 0)
    linkage = Linkage.of(pd.Series(np.ones(100)), pd.Series(simulation.genome.positions))
    found = phased(genotypes_of(simulation.calls), pd.Index(["L0"]), linkage, simulation.pedigree, truth * is_stated)
    assert (found.haplotypes == truth)[:, :, is_stated].all()
    assert np.abs(found.haplotypes - truth).mean() < 0.02


def test_the_order_of_markers_and_the_type_of_calls_change_nothing():
    simulation = Simulation(INFERRED["no pedigree"], np.random.default_rng(0), 60, 1, 40)
    shuffled = np.random.default_rng(1).permutation(60)
    genotypes = replace(genotypes_of(simulation.calls), dosages=simulation.calls[:, shuffled].astype(np.float32))
    linkage = Linkage.of(pd.Series(np.ones(60)), pd.Series(simulation.genome.positions[shuffled]))
    found = phased(genotypes, pd.Index(["L3", "L1"]), linkage, None)
    np.testing.assert_array_equal(found.haplotypes, inferred(simulation, ["L3", "L1"]).haplotypes[:, :, shuffled])


def test_a_contradicted_parent_counts_as_unknown():
    case = Case("clonal", 0, errors=0.01, design=Design(recorded=("mother", "father"), founders_genotyped=True))
    simulation = Simulation(case, np.random.default_rng(0), 600, 6, 100)
    mother, father = simulation.bred[1][0] + 100
    stranger = min({*range(100, 112)} - {mother, father})
    simulation.pedigree.loc["L0", "father"] = f"L{stranger}"
    simulation.pedigree.loc["L1"] = ["L1", "not genotyped"]
    relatives = relatives_of(genotypes_of(simulation.calls), np.array([0, 1, 2, stranger]), simulation.pedigree)
    assert relatives.parents[:3].tolist() == [[mother, UNKNOWN], [UNKNOWN, UNKNOWN], [mother, father]]
    assert 0 not in relatives.progeny[3][:, 0]


def test_importing_the_module_leaves_numba_out():
    code = "import sys, gs_core.methods.imputation.phasing; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
