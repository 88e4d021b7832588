"""Imputation against simulated truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.genotypes import MISSING, Genotypes, as_floats
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.accuracy import (
    accuracy_of,
    by_chromosome,
    centred_correlation,
)
from gs_core.methods.imputation.accuracy import tests_of as hidden_calls_of
from gs_core.methods.imputation.by_line import LineReport
from gs_core.methods.imputation.family import dense_ancestors
from gs_core.methods.imputation.from_ld import parents_means
from gs_core.methods.imputation.hidden_calls import CUT, EXPECTED, OWN_CALLS, WHOLE_MARKERS
from tests.cheap_panels import programme


def with_dosages(made, dosages):
    return replace(made, genotypes=replace(made.genotypes, dosages=dosages))


def line_table(imputer):
    report = LineReport(imputer)
    report.add(imputer.imputed(np.arange(len(imputer.genotypes.lines))))
    everyone = np.full(len(imputer.genotypes.lines), "")
    return report.table([accuracy_of(hidden, imputer, everyone) for hidden in hidden_calls_of(imputer)])


@pytest.mark.parametrize(("kind", "least"), [("DH", 0.89), ("F6", 0.83), ("F2", 0.89), ("BC1", 0.89), ("F3", 0.86)])
def test_progeny_of_inbred_parents_are_imputed_with_and_without_a_pedigree(kind, least):
    made = programme(kind)
    imputed = made.imputer().imputed(made.sparse)
    assert set(imputed.methods) == {"parents"} and made.accuracy(imputed) > least
    errors = np.where(np.isnan(imputed.calls), imputed.dosages - made.truth[made.sparse], 0)
    assert imputed.doubt.sum() == pytest.approx(np.sum(errors**2), rel=0.3)
    unrecorded = made.imputer(pedigree=None).imputed(made.sparse)
    assert set(unrecorded.methods) == {"population"} and made.accuracy(unrecorded) > least - 0.07


def test_f1s_of_heterozygous_parents_are_imputed_as_far_as_the_parents_phase_is_known():
    made = programme("F1", size=45, dense_sibs=12, step=4)
    assert made.accuracy(made.imputer().imputed(made.sparse)) > 0.85
    # These founders have no LD, so with only sparse progeny nothing phases the other markers.
    made = programme("F1", step=4)
    imputer = made.imputer()
    imputed = imputer.imputed(made.sparse)
    measured = accuracy_of(hidden_calls_of(imputer)[0], imputer, made.families)
    assert measured.test == WHOLE_MARKERS
    assert max(measured.r_within_families, made.accuracy(imputed)) < 0.4
    errors = np.where(np.isnan(imputed.calls), imputed.dosages - made.truth[made.sparse], 0)
    assert imputed.doubt.sum() == pytest.approx(np.sum(errors**2), rel=0.3)


def test_calls_are_kept_and_every_gap_is_filled_whatever_the_order_of_lines_and_markers():
    made = programme("F2", size=15)
    rows = np.arange(len(made.truth))
    imputed = made.imputer().imputed(rows)
    is_called = ~np.isnan(imputed.calls)
    assert (imputed.dosages[is_called] == imputed.calls[is_called]).all()
    assert imputed.dosages.min() >= 0 and imputed.dosages.max() <= 2

    generator = np.random.default_rng(0)
    lines, markers = (generator.permutation(size) for size in made.truth.shape)
    shuffled = made.genotypes.select(made.genotypes.line_index[lines]).at_markers(made.map["marker"][markers])
    linkage = Linkage.of(made.map["chromosome"][markers], made.map["cm"][markers])
    again = made.imputer(genotypes=shuffled, linkage=linkage).imputed(rows).dosages
    assert np.abs(again - imputed.dosages[np.ix_(lines, markers)]).mean() < 0.005
    in_floats = with_dosages(made, as_floats(made.genotypes.dosages))
    assert in_floats.imputer().imputed(rows).dosages == pytest.approx(imputed.dosages, abs=0.011)


def test_a_line_with_a_wrong_parent_is_imputed_from_the_population():
    made = programme()
    wrong = made.pedigree.copy()
    wrong.iloc[:3, 1] = "P2"
    imputed = made.imputer(pedigree=wrong).imputed(made.sparse)
    assert np.flatnonzero(imputed.is_doubted).tolist() == [0, 1, 2]
    assert np.abs(imputed.dosages - made.truth[made.sparse])[:3].mean() < 0.15


def test_a_parent_without_dense_calls_is_replaced_by_its_own_parents():
    rows = {"F1": "AB", "BC": ("F1", "A"), "self": ("BC", "BC"), "three": ("F1", "C"), "half": ("A", ""), "lost": "AX"}
    pedigree = pd.DataFrame(map(tuple, rows.values()), list(rows), ["mother", "father"])
    found = dense_ancestors(pedigree, {"A", "B", "C"})
    assert found == {"F1": ("A", "B"), "BC": ("A", "B"), "self": ("A", "B"), "three": ("A", "B", "C")}


def test_two_panels_that_overlap_fill_each_other():
    made = programme(size=50, dense_sibs=50)
    dosages = made.genotypes.dosages.copy()
    thirds = np.arange(dosages.shape[1]) % 3
    dosages[::2, thirds == 0] = dosages[1::2, thirds == 1] = MISSING
    made = with_dosages(made, dosages)
    imputer = made.imputer(pedigree=None)
    assert [panel.typed.sum() for panel in imputer.panels] == [600, 600]
    assert made.accuracy(imputer.imputed(np.arange(len(dosages)))) > 0.93


def test_a_shuffled_map_is_not_followed():
    made = programme(size=60, dense_sibs=40)
    places = made.map.sample(frac=1, random_state=0)
    imputer = made.imputer(linkage=Linkage.of(places["chromosome"], places["cm"]))
    assert imputer.notes and imputer.by_haplotypes.mean() < 0.1
    assert made.accuracy(imputer.imputed(made.sparse)) > 0.8


def test_without_a_map_sparse_progeny_do_no_worse_than_their_parents_mean():
    made = programme()
    nowhere = pd.Series(np.nan, range(900))
    imputer = made.imputer(linkage=Linkage.of(nowhere, nowhere))
    imputed = imputer.imputed(made.sparse)
    means, _ = parents_means(made.genotypes, made.pedigree, made.sparse, np.arange(900))
    truth = np.where(
        np.isnan(imputed.calls + means), np.where(np.isnan(means), np.nan, made.truth[made.sparse]), np.nan
    )
    assert np.nanmean((imputed.dosages - truth) ** 2) < 1.05 * np.nanmean((means - truth) ** 2)
    assert hidden_calls_of(imputer) == []


def test_tetraploids_are_imputed_by_local_ld():
    made = programme("F1", ploidy=4, size=70, dense_sibs=55, step=3, n_markers=600)
    imputed = made.imputer().imputed(made.sparse)
    assert set(imputed.methods) == {"local LD"} and made.accuracy(imputed) > 0.5


@pytest.mark.parametrize("kind", ["DH", "F1"])
def test_the_accuracy_on_hidden_calls_is_that_in_the_real_gaps(kind):
    made = programme(kind, size=70, dense_sibs=45)
    imputer = made.imputer()
    true_accuracy = made.accuracy(imputer.imputed(made.sparse))
    cut, own = (accuracy_of(hidden, imputer, made.families) for hidden in hidden_calls_of(imputer))
    assert (cut.test, own.test) == (CUT, OWN_CALLS)
    assert cut.r_within_families == pytest.approx(true_accuracy, abs=0.03)
    assert own.r_within_families < true_accuracy + 0.01
    assert cut.r_parents_mean < cut.r and cut.rmse < cut.rmse_marker_mean


def test_noise_has_no_accuracy_whatever_the_model_learns_from_it():
    made = programme(size=60, dense_sibs=40, step=15)
    noise = 2 * np.random.default_rng(0).integers(2, size=made.truth.shape, dtype=np.int8)
    imputer = with_dosages(made, np.where(made.genotypes.dosages == MISSING, np.int8(MISSING), noise)).imputer(
        pedigree=None
    )
    assert [abs(accuracy_of(hidden, imputer, made.families).r) < 0.1 for hidden in hidden_calls_of(imputer)] == [
        True
    ] * 2


def test_a_spoilt_sample_and_a_chromosome_without_panel_markers_did_badly():
    made = programme(size=60, dense_sibs=30)
    dosages = made.genotypes.dosages.copy()
    dosages[made.sparse[0], ::6] = np.random.default_rng(0).integers(3, size=150)
    imputer = with_dosages(made, dosages).imputer()
    lines = line_table(imputer).loc[made.sparse]
    assert lines["did_badly"].iloc[0] and lines["did_badly"].sum() <= 3

    dosages[made.sparse, :180] = MISSING
    imputer = with_dosages(made, dosages).imputer()
    chromosomes = made.map["chromosome"].astype(int).to_numpy().astype(str)
    table = by_chromosome(hidden_calls_of(imputer)[0], chromosomes, made.families)
    assert table["did_badly"].tolist() == [True, False, False, False, False]


def test_the_accuracy_allows_for_chromosomes_that_no_hidden_call_can_test():
    made = programme()
    dosages = made.genotypes.dosages.copy()
    dosages[made.sparse, :360] = MISSING
    imputer = with_dosages(made, dosages).imputer()
    expected, own = (accuracy_of(hidden, imputer, made.families) for hidden in hidden_calls_of(imputer))
    assert (expected.test, expected.calls) == (EXPECTED, 0) and own.r_within_families > 0.8
    assert expected.r_within_families == pytest.approx(made.accuracy(imputer.imputed(made.sparse)), abs=0.05)


@pytest.mark.parametrize("lines_left_out", [0, 1])
def test_the_lines_expected_accuracy_holds_where_the_parents_are_unlike_their_progeny(lines_left_out):
    made = programme("F2", n_families=1, size=60, step=12)
    genotypes = made.genotypes.select(made.genotypes.lines[lines_left_out:])
    imputer = made.imputer(genotypes=genotypes)
    rows = made.sparse - lines_left_out
    truth = np.where(np.arange(900) % 12, made.truth[made.sparse], np.nan)
    true_accuracy = centred_correlation(imputer.imputed(rows).dosages, truth, np.full(60, "all"))
    assert line_table(imputer)["accuracy"][rows].mean() == pytest.approx(
        true_accuracy, abs=0.15 if lines_left_out else 0.04
    )


@pytest.mark.parametrize("has_map", [True, False])
def test_a_new_family_is_not_credited_with_the_accuracy_of_the_dense_ones(has_map):
    dense, new = programme(n_families=2, size=45, dense_sibs=45), programme(n_families=1, size=40, step=10, seed=1)
    lines = (*dense.genotypes.lines[3:], *(f"new {row}" for row in new.sparse))
    dosages = np.vstack([dense.genotypes.dosages[3:], new.genotypes.dosages[new.sparse]])
    nowhere = pd.Series(np.nan, range(900))
    linkage = dense.linkage if has_map else Linkage.of(nowhere, nowhere)
    imputer = dense.imputer(
        genotypes=replace(dense.genotypes, lines=lines, dosages=dosages), linkage=linkage, pedigree=None
    )
    imputed = imputer.imputed(np.arange(90, 130))
    errors = np.where(np.isnan(imputed.calls), imputed.dosages - new.truth[new.sparse], 0)
    assert imputed.doubt.sum() > 0.7 * np.sum(errors**2)
    assert accuracy_of(hidden_calls_of(imputer)[0], imputer, np.full(130, "")).r < 0.4
    assert line_table(imputer)["accuracy"][90:].mean() < 0.5


def test_a_nearly_failed_sample_is_left_near_its_parents_mean_and_did_badly():
    made = programme(n_families=1)
    dosages = made.genotypes.dosages.copy()
    dosages[2, 30:] = MISSING
    imputer = with_dosages(made, dosages).imputer()
    imputed = imputer.imputed(np.array([2]))
    midparent = made.truth[:2].mean(axis=0)
    assert np.abs(imputed.dosages - midparent)[:, 180:].mean() < 0.05
    line = line_table(imputer).loc[2]
    assert line["did_badly"] and line["accuracy"] < 0.7


def test_families_of_one_line_are_tested_over_all_lines():
    made = programme(n_families=40, size=1, step=30)
    imputer = made.imputer()
    leading = accuracy_of(hidden_calls_of(imputer)[0], imputer, made.families)
    truth = np.where(np.arange(900) % 30, made.truth[made.sparse], np.nan)
    true_accuracy = centred_correlation(imputer.imputed(made.sparse).dosages, truth, np.full(40, "all"))
    assert leading.r_within_families is None and leading.r < true_accuracy + 0.03


def test_the_correlation_is_that_of_deviations_from_each_familys_means():
    generator = np.random.default_rng(0)
    truth, noise = generator.normal(size=(2, 30, 20))
    truth[generator.random(truth.shape) < 0.2] = np.nan
    families = np.array(["a", "b", ""] * 10)
    guesses = np.where(np.isnan(truth), np.nan, truth + noise + (families == "a")[:, None] * 5)
    named = [pd.DataFrame(table[families != ""]) for table in (guesses, truth)]
    x, y = ((table - table.groupby(families[families != ""]).transform("mean")).stack() for table in named)
    assert centred_correlation(guesses, truth, families) == pytest.approx(x.corr(y))
    assert centred_correlation(np.ones_like(truth), truth, families) == 0
    assert centred_correlation(guesses, np.ones_like(truth), families) is None


@pytest.mark.parametrize("seed", range(40))
def test_any_small_table_is_filled_within_range(seed):
    generator = np.random.default_rng(seed)
    n_lines, n_markers = generator.integers(1, 12), generator.integers(1, 40)
    ploidy = int(generator.choice([1, 2, 2, 2, 4]))
    dosages = generator.integers(ploidy + 1, size=(n_lines, n_markers), dtype=np.int8)
    dosages[generator.random(dosages.shape) < generator.random((n_lines, 1))] = MISSING
    names = tuple(map(str, range(n_lines)))
    genotypes = Genotypes(names, tuple(map(str, range(n_markers))), dosages, ploidy)
    positions = pd.Series(generator.integers(0, 5, n_markers)).where(generator.random(n_markers) < 0.8)
    linkage = Linkage.of(pd.Series(generator.integers(3, size=n_markers)).where(positions.notna()), positions)
    pedigree = pd.DataFrame({"mother": "0", "father": str(seed % 2)}, names[2:])
    imputer = programme(size=1, n_markers=10).imputer(genotypes=genotypes, linkage=linkage, pedigree=pedigree)
    imputed = imputer.imputed(np.arange(n_lines))
    assert (imputed.dosages >= 0).all() and (imputed.dosages <= ploidy).all() and (imputed.doubt >= 0).all()
    assert line_table(imputer)["unrecovered"].between(0, 1).all()
