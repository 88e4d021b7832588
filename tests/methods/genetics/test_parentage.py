from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.context import Context
from gs_core.domain.genotypes import MISSING, as_floats
from gs_core.methods.genetics.parentage import calls, find_parentage, parent_checks, search
from gs_core.methods.genetics.parentage.calls import Calls
from gs_core.methods.genetics.parentage.inheritance import first_generation
from gs_core.methods.genetics.parentage.screening import Screen
from tests.crossing import Nursery

SIDES = ["mother", "father"]
KINDS = [("DH", True, 2), ("F6", True, 2), ("F2", True, 2), ("BC1", True, 2), ("F1", True, 2), ("F1", False, 2)]
KINDS += [("F1", False, 4)]


def block(kind="F1", inbred=False, ploidy=2, size=15, n_markers=600, seed=0):
    """Four families of eight founders, of which the first two share their mother."""
    nursery = Nursery(seed, n_markers, ploidy, n_chromosomes=12)
    nursery.founders(8, inbred)
    families = [nursery.cross(f"P{a}", f"P{b}", size, kind) for a, b in ((0, 1), (0, 2), (3, 4), (5, 6))]
    return nursery, families


def checked(genotypes, pedigree):
    return find_parentage(genotypes, pedigree, Context())


def contradicted(lines):
    return set(lines.index[lines["verdict"] == "contradicted"])


def pairs(table):
    return [set(pair) for pair in table[SIDES].to_numpy()]


def exchanged(genotypes, first, second):
    names = {first: second, second: first}
    return replace(genotypes, lines=tuple(names.get(line, line) for line in genotypes.lines))


@pytest.mark.parametrize("ploidy", [2, 4, 6])
def test_the_chances_of_offspring_are_those_of_counting_gametes(ploidy):
    counted = np.zeros((ploidy + 1,) * 3)
    gametes = [
        [sum(copy < dosage for copy in copies) for copies in combinations(range(ploidy), ploidy // 2)]
        for dosage in range(ploidy + 1)
    ]
    for mother, father in product(range(ploidy + 1), repeat=2):
        for egg, pollen in product(gametes[mother], gametes[father]):
            counted[egg + pollen, mother, father] += 1
    np.testing.assert_allclose(first_generation(ploidy), counted / counted.sum(axis=0), atol=1e-12)


@pytest.mark.parametrize("ploidy", [2, 4])
def test_both_kernels_count_the_errors_that_a_plain_rule_does(ploidy):
    genotypes = block(ploidy=ploidy, size=3, n_markers=200)[0].genotypes(error=0.1, missing=0.2)
    dosages = as_floats(genotypes.dosages)
    least = np.maximum(dosages[:2] - ploidy // 2, 0).sum(axis=0)
    most = np.minimum(dosages[:2], ploidy // 2).sum(axis=0)
    errors = ((dosages < least) | (dosages > most)).sum(axis=1)[2:]
    markers = np.isfinite(dosages + least).sum(axis=1)[2:]
    sample = Calls(np.nan_to_num(dosages, nan=ploidy + 1).astype(np.int8), ploidy)
    lines = np.arange(2, len(dosages))
    trios = sample.trios(lines, 0 * lines, 0 * lines + 1)
    np.testing.assert_array_equal(trios[["errors_direct", "markers"]].T, [errors, markers])
    screen = Screen(sample)
    np.testing.assert_array_equal(screen.as_offspring(0, 1, direct=True)[:, 2:], [errors, markers])
    assert screen.as_mate(9, 0)[1] == pytest.approx((errors[7] + 1) / (markers[7] + 2))


@pytest.mark.parametrize(("kind", "inbred", "ploidy"), KINDS)
def test_wrong_parents_are_contradicted_and_the_true_ones_named_in_their_roles(kind, inbred, ploidy):
    nursery, families = block(kind, inbred, ploidy)
    truth = nursery.pedigree
    recorded = truth.copy()
    recorded.loc[families[0][0]] = "P0", "P2"
    recorded.loc[families[2][0]] = "P0", "P1"
    recorded.loc[families[3][0]] = "P7", "P6"
    genotypes = nursery.genotypes(error=0.01)
    lines = checked(genotypes, recorded).lines
    assert contradicted(lines) == {families[0][0], families[2][0], families[3][0]}
    pd.testing.assert_frame_equal(lines.loc[truth.index, SIDES], truth, check_names=False)
    assert set(lines.loc[truth.index, "cross"]) == {"true F1" if kind == "F1" else "later generation"}
    assert (lines.loc[list(contradicted(lines)), "margin"] > 3).all()
    assert lines.drop(truth.index)[["verdict", *SIDES]].drop_duplicates().to_numpy().tolist() == [["unknown", "", ""]]
    flags = parent_checks(genotypes, recorded)
    assert (len(flags), set(flags.loc[flags["contradicted"], "line"])) == (len(truth), contradicted(lines))


@pytest.mark.parametrize(("kind", "inbred", "ploidy"), KINDS)
def test_with_no_pedigree_parents_are_found_and_sibs_progeny_and_duplicates_are_not(kind, inbred, ploidy):
    nursery, families = block(kind, inbred, ploidy, size=30)
    truth = nursery.pedigree
    nursery.plants["L999"] = nursery.plants[families[0][0]]
    truth.loc["L999"] = "P0", "P1"
    genotypes = nursery.genotypes(error=0.03 if ploidy > 2 else 0.005)
    lines = checked(genotypes, None).lines
    assert pairs(lines.loc[truth.index]) == pairs(truth)
    assert pairs(lines.drop(truth.index)) == [{""}] * 8
    assert pairs(checked(genotypes.select(truth.index), None).lines) == [{""}] * len(truth)


@pytest.mark.parametrize(
    ("inbred", "ploidy", "n_markers"), [(True, 2, 600), (True, 2, 40), (False, 2, 600), (False, 4, 600)]
)
def test_a_self_is_no_true_f1(inbred, ploidy, n_markers):
    nursery, _ = block("F1", inbred, ploidy, n_markers=n_markers)
    selfs = nursery.cross("P0", "P0", 2) + nursery.cross("P3", "P3", 20)
    recorded = nursery.pedigree
    recorded.loc[selfs, "father"] = ["P1"] * 2 + ["P4"] * 20
    found = checked(nursery.genotypes(), recorded)
    assert contradicted(found.lines) == set(selfs) and found.doubted.empty
    assert (
        found.lines.loc[selfs, [*SIDES, "cross"]].to_numpy().tolist()
        == [["P0", "P0", "self"]] * 2 + [["P3", "P3", "self"]] * 20
    )


def test_six_markers_that_tell_the_parents_apart_tell_an_f1_from_a_self():
    nursery = Nursery(n_markers=6)
    nursery.plants = {"A": np.zeros((2, 6), np.int8), "B": np.ones((2, 6), np.int8)}
    hybrids = nursery.cross("A", "B", 4)
    (failed,) = nursery.cross("A", "A", 1)
    lines = checked(nursery.genotypes(error=0, missing=0), nursery.pedigree.assign(father="B")).lines
    assert lines.loc[[*hybrids, failed], ["verdict", "cross"]].to_numpy().tolist() == [["fits", "true F1"]] * 4 + [
        ["contradicted", "self"]
    ]


def test_inbred_lines_and_backcrosses_beside_the_f1s_of_their_cross_are_no_failed_f1s():
    nursery, _ = block("F1", inbred=True, n_markers=1500)
    nursery.cross("P0", "P1", 4, "DH")
    nursery.cross("P3", "P4", 4, "F2")
    nursery.cross("P5", "P7", 12, "BC2")
    lines = checked(nursery.genotypes(), nursery.pedigree).lines
    assert set(lines.loc[nursery.pedigree.index, "verdict"]) == {"fits"}


@pytest.mark.parametrize("ploidy", [2, 4])
def test_the_father_in_a_polycross_is_found_unless_he_was_not_genotyped(ploidy):
    nursery = Nursery(3, 150 * ploidy**2 // 2, ploidy)
    founders = nursery.founders(15, inbred=False)
    for mother, father in product(founders[:3], founders[3:]):
        nursery.cross(mother, father, nursery.generator.integers(1, 4))
    truth = nursery.pedigree
    recorded = truth.assign(father="")
    recorded.iloc[0, 0] = "P1"
    lines = checked(nursery.genotypes(without=["P14"]), recorded).lines.loc[truth.index]
    assert contradicted(lines) == {truth.index[0]} and "unknown" not in set(lines["verdict"])
    assert lines[SIDES].to_numpy().tolist() == truth.replace("P14", "").to_numpy().tolist()


@pytest.mark.parametrize(("kind", "inbred"), [("DH", True), ("F1", False)])
def test_a_parent_that_was_not_genotyped_is_unknown_and_nobody_takes_its_place(kind, inbred):
    nursery, families = block(kind, inbred, size=40)
    recorded = nursery.pedigree
    stray = families[3][0]
    recorded.loc[stray] = "P3", "P4"
    lines = checked(nursery.genotypes(without=["P4"]), recorded).lines
    assert lines.loc[families[2], ["verdict", "father"]].drop_duplicates().to_numpy().tolist() == [["unknown", ""]]
    assert lines.loc[stray, ["verdict", *SIDES]].tolist() == ["contradicted", "P5", "P6"]


def test_parents_that_the_markers_cannot_tell_apart_are_left_blank():
    nursery, families = block()
    nursery.plants["P8"] = nursery.plants["P1"]
    recorded = nursery.pedigree
    recorded.loc[families[0], "father"] = ""
    lines = checked(nursery.genotypes(), recorded).lines.loc[families[0]]
    assert lines[[*SIDES, "is_tied"]].drop_duplicates().to_numpy().tolist() == [["P0", "", True]]


def test_an_inbred_mother_is_not_named_after_her_selfs():
    nursery, families = block("F1", inbred=True)
    nursery.cross("P0", "P0", 5)
    assert pairs(checked(nursery.genotypes(), None).lines.loc[families[0]]) == [{"P0", "P1"}] * 15


def test_the_lines_of_each_sparse_panel_keep_their_markers(monkeypatch):
    monkeypatch.setattr(calls, "MARKERS_A_LINE", 300)
    nursery, families = block("DH", inbred=True, n_markers=6000)
    genotypes = nursery.genotypes()
    for at, family in enumerate(families):
        genotypes.dosages[np.ix_(genotypes.rows_of(family), np.arange(6000) % 40 != at // 2)] = MISSING
    recorded = nursery.pedigree
    recorded.loc[families[0][0], "father"] = "P2"
    lines = checked(genotypes, recorded).lines.loc[recorded.index]
    assert lines["markers"].min() > 100 and contradicted(lines) == {families[0][0]}
    assert pairs(lines) == pairs(nursery.pedigree)


def test_noisy_calls_contradict_nobody():
    nursery, _ = block(n_markers=2000)
    genotypes = nursery.genotypes(error=0.04, missing=0.3)
    assert not contradicted(checked(genotypes, nursery.pedigree).lines)


@pytest.mark.parametrize(("kind", "inbred"), [("DH", True), ("F1", False)])
def test_swapped_lines_swapped_parents_and_a_wrong_parents_sample_are_told_apart(kind, inbred):
    nursery, families = block(kind, inbred)
    genotypes = nursery.genotypes()
    found = checked(exchanged(genotypes, families[0][0], families[2][0]), nursery.pedigree)
    assert found.swaps.to_numpy().tolist() == [[*sorted([families[0][0], families[2][0]]), False]]
    assert found.doubted.empty
    found = checked(exchanged(genotypes, "P1", "P4"), nursery.pedigree)
    assert found.swaps.to_numpy().tolist() == [["P1", "P4", True]]
    found = checked(exchanged(genotypes, "P0", "P7").select(set(genotypes.lines) - {"P7"}), nursery.pedigree)
    assert found.doubted.to_numpy().tolist() == [["P0", 30, 30, ""]] and found.swaps.empty


@pytest.mark.parametrize(("n_lines", "n_markers", "ploidy"), [(1, 5, 2), (2, 1, 2), (3, 80, 1), (6, 80, 3), (6, 3, 2)])
def test_tiny_and_odd_data_get_a_row_for_every_line(n_lines, n_markers, ploidy):
    genotypes = block(size=1, n_markers=n_markers)[0].genotypes().select([f"P{at}" for at in range(n_lines)])
    genotypes = replace(genotypes, dosages=np.minimum(genotypes.dosages, ploidy), ploidy=ploidy)
    for pedigree in (None, pd.DataFrame([("P1", "P2"), ("P2", "")], ["P0", "P1"], SIDES)):
        assert tuple(checked(genotypes, pedigree).lines.index) == genotypes.lines


@pytest.mark.parametrize("without", [(), ("P0",)])
def test_a_backcross_of_a_genotyped_f1_is_no_self_of_it(without):
    nursery, families = block("F1", inbred=True, size=1, n_markers=3000)
    backcrossed = nursery.cross(families[0][0], "P0", 60)
    nursery.cross(families[2][0], families[2][0], 10, "DH")
    lines = checked(nursery.genotypes(without, error=0.01), nursery.pedigree).lines
    assert not contradicted(lines) and "self" not in set(lines.loc[backcrossed, "cross"])


def test_a_self_is_told_from_its_sibs_though_their_father_was_not_genotyped():
    nursery, _ = block()
    (failed,) = nursery.cross("P0", "P0", 1)
    lines = checked(nursery.genotypes(without=["P1"]), nursery.pedigree.replace({"father": {"P0": "P1"}})).lines
    assert contradicted(lines) == {failed} and lines.at[failed, "cross"] == "self"


@pytest.mark.parametrize("ploidy", [2, 4])
def test_the_errors_of_a_pedigree_that_is_wrong_throughout_do_not_pass_for_noise(ploidy):
    nursery, _ = block(ploidy=ploidy, n_markers=1500)
    recorded = nursery.pedigree.assign(father="P7")
    found = checked(nursery.genotypes(), recorded)
    assert contradicted(found.lines) == set(recorded.index) and list(found.doubted["parent"]) == ["P7"]


def test_a_copy_of_a_parent_of_another_cross_is_named_as_its_self():
    nursery = Nursery()
    nursery.founders(4, inbred=True)
    nursery.cross("P0", "P1", 15, "DH")
    copy, *_ = nursery.cross("P2", "P3", 15, "DH")
    nursery.plants[copy] = nursery.plants["P1"]
    found = find_parentage(nursery.genotypes(error=0.002), nursery.pedigree, Context()).lines.loc[copy]
    assert found[["verdict", "mother", "father", "cross"]].tolist() == ["contradicted", "P1", "P1", "self"]


def crossing_block(seed, n_markers, kind="F1", inbred=True):
    """Twenty unrelated founders, each in two crosses of five lines."""
    nursery = Nursery(seed, n_markers)
    founders = nursery.founders(20, inbred)
    for at, mother in enumerate(founders):
        nursery.cross(mother, founders[(at + 3) % 20], 5, kind)
    return nursery, founders


@pytest.mark.parametrize(("n_markers", "kind"), [(24, "F1"), (48, "F1"), (24, "DH")])
def test_founders_on_a_small_panel_get_no_parents_by_chance(n_markers, kind):
    nursery, founders = crossing_block(n_markers, n_markers, kind)
    lines = checked(nursery.genotypes(), nursery.pedigree).lines
    assert pairs(lines.loc[founders]) == [{""}] * 20
    assert not contradicted(lines) and (lines["verdict"] == "fits").sum() > 50


def test_a_self_does_not_fit_where_too_few_markers_tell_its_parents_apart():
    nursery = Nursery(n_markers=30)
    nursery.founders(6, inbred=True)
    nursery.plants["P1"] = nursery.plants["P0"] ^ (np.arange(30) < 3)
    hybrids = nursery.cross("P0", "P1", 5)
    nursery.cross("P2", "P3", 5)
    (failed,) = nursery.cross("P0", "P0", 1)
    recorded = nursery.pedigree.replace({"father": {"P0": "P1"}})
    lines = checked(nursery.genotypes(error=0, missing=0), recorded).lines
    assert lines.loc[[*hybrids, failed], "verdict"].tolist() == ["fits"] * 5 + ["unknown"]


@pytest.mark.parametrize("kind", ["DH", "F2"])
def test_a_family_that_stands_alone_is_tested_where_nobody_varies(kind):
    nursery = Nursery(n_markers=100)
    family = nursery.cross(*nursery.founders(2, inbred=True), 40, kind)
    lines = checked(nursery.genotypes(error=0), nursery.pedigree).lines
    assert set(lines.loc[family, "verdict"]) == {"fits"}


@pytest.mark.parametrize("without", [(), ("P1",)])
@pytest.mark.parametrize("kind", ["DH", "BC1"])
def test_with_few_chromosomes_a_line_that_takes_after_one_parent_is_no_self(kind, without):
    nursery = Nursery(2, 84, n_chromosomes=3)
    nursery.founders(6, inbred=True)
    nursery.cross("P0", "P1", 150, kind)
    nursery.cross("P2", "P3", 50, kind)
    assert not contradicted(checked(nursery.genotypes(without), nursery.pedigree).lines)


def test_a_copy_of_the_mother_is_a_self_among_inbred_lines_whose_father_was_not_genotyped():
    nursery, families = block("DH", inbred=True, n_markers=200)
    nursery.plants[families[0][0]] = nursery.plants["P0"]
    lines = checked(nursery.genotypes(without=["P1"]), nursery.pedigree).lines
    assert contradicted(lines) == {families[0][0]} and lines.at[families[0][0], "cross"] == "self"


def test_a_true_f1_that_lacks_a_few_alleles_of_a_heterozygous_parent_is_no_self():
    for seed in range(3):
        nursery, _ = crossing_block(seed, 24, inbred=False)
        assert not contradicted(checked(nursery.genotypes(error=0), nursery.pedigree).lines)


def tetraploids_with_a_sparse_family(seed):
    """Two dense families, and one of a parent of each that has every tenth marker."""
    nursery = Nursery(seed, 1000, ploidy=4, n_chromosomes=5)
    nursery.founders(4, inbred=False)
    nursery.cross("P0", "P1", 20)
    nursery.cross("P2", "P3", 20)
    sparse = nursery.cross("P0", "P2", 50)
    genotypes = nursery.genotypes(error=0.002, missing=0)
    genotypes.dosages[np.ix_(genotypes.rows_of(sparse), np.arange(1000) % 10 > 0)] = MISSING
    return genotypes, sparse


def test_parents_found_for_other_families_are_tried_where_sibs_crowd_them_out(monkeypatch):
    genotypes, sparse = tetraploids_with_a_sparse_family(0)
    proposed = search._proposed
    monkeypatch.setattr(search, "_proposed", lambda *given: proposed(*given).query("mother != 0 or father != 2"))
    named = pairs(checked(genotypes, None).lines.loc[sparse])
    assert named.count({"P0", "P2"}) > 25 and set().union(*named) <= {"P0", "P2", ""}


def test_tetraploid_sibs_on_a_small_panel_do_not_pass_for_absent_parents():
    genotypes, sparse = tetraploids_with_a_sparse_family(1)
    lines = checked(genotypes.select(genotypes.lines[4:]), None).lines.loc[sparse]
    assert pairs(lines).count({""}) >= 48
