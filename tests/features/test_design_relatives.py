"""How the entries of a planned trial are related, from whatever data there are."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.context import Context
from gs_core.domain.designs import PlanningVariances
from gs_core.features.data import DataSpec, FilesInMemory, MarkerRules, dataset_for_lines
from gs_core.features.designs.relatives import has_relatives, relatives_cost, relatives_of
from gs_core.methods.designs.sparse import Testing, allocate
from gs_core.methods.designs.sparse.accuracy import FIELD_LEFT
from gs_core.methods.models.combined.model import Combined
from tests.methods.designs.sparse_support import family_dosages
from tests.refusals import said
from tests.support import data_spec, small_files, small_hybrids

LINES = [f"L{number}" for number in range(60)]
DOSAGES = family_dosages(60, np.random.default_rng(0))
# Without markers, the default model expects two thirds of the genetic variance to follow the pedigree.
FULL_SIBS = 2 / 3 / 2
HALF_SIBS = 2 / 3 / 4


def genotypes(dosages=DOSAGES, lines=LINES):
    return pd.DataFrame(dosages, pd.Index(lines, name="line")).add_prefix("m").reset_index()


def pedigree(*rows):
    return pd.DataFrame(rows, columns=["line", "mother", "father"])


def related(lines, families=None, *, changes=None, **tables):
    files = FilesInMemory()
    data = replace(data_spec(files, tables), **changes or {})
    assert relatives_cost(lines, data, files).seconds > 0
    found = relatives_of(lines, families or [""] * len(lines), data, files)
    if found:
        assert found.kinship.diagonal().mean() == pytest.approx(1, abs=0.05)
        assert (found.kinship == found.kinship.T).all()
        assert np.linalg.eigvalsh(found.kinship).min() > -1e-9
        assert all(note.worded("page") for note in found.notes)
    return found


def test_nothing_known_gives_none():
    assert not has_relatives(DataSpec(), ["", ""])
    assert related(["A", "B"]) is None
    assert related(["A", "B"], ["F1", "F2"]) is None
    assert related(["A", "B"], pedigree=pedigree(("C", "P", "Q"))) is None


def test_families_alone_are_full_sibs():
    found = related(["A", "B", "C", "D"], ["F1", "F1", "F2", ""])
    assert found.kinship[0] == pytest.approx([1, FULL_SIBS, 0, 0])
    assert found.is_known.tolist() == [True, True, False, False]
    assert not found.has_markers.any()
    assert found.sources == ("families",)
    assert said(found.notes, "relatives.unrelated", lines=["C", "D"])


def test_a_pedigree_alone_relates_sibs_and_parents_and_gives_a_family_its_parents():
    rows = pedigree(("A", "P", "Q"), ("B", "P", "Q"), ("C", "P", "R"))
    found = related(["A", "B", "C", "P", "D", "E"], ["", "", "F", "", "F", ""], pedigree=rows)
    assert found.kinship[0] == pytest.approx([1, FULL_SIBS, HALF_SIBS, FULL_SIBS, HALF_SIBS, 0])
    assert found.sources == ("pedigree", "families")


def test_a_parent_that_is_listed_in_its_own_family_stays_a_parent():
    found = related(["P", "Q", "A"], ["P × Q"] * 3)
    assert found.kinship[0] == pytest.approx([1, 0, FULL_SIBS])


def test_entries_that_are_families_are_related_through_their_parents():
    crosses = ["P × Q", "P × R", "S × T"]
    assert related(crosses, crosses).kinship[0] == pytest.approx([1, HALF_SIBS, 0])

    members = pd.DataFrame(
        {"line": list("abcdef"), "family": np.repeat(["F1", "F2", "F3"], 2), "yield": [1.5, 2.5, 3.1, 4.2, 5.3, 6.4]}
    ).assign(mother=list("PPPPSS"), father=list("QQRRTT"))
    assert related(["F1", "F2", "F3"], phenotypes=members).kinship[0] == pytest.approx([1, HALF_SIBS, 0])


def test_genotypes_alone_give_the_kernels_in_their_prior_shares():
    found = related(LINES[::-1], genotypes=genotypes(), changes={"markers": MarkerRules(0)})
    Z = (DOSAGES - DOSAGES.mean(axis=0))[::-1]
    G = Z @ Z.T
    distances = G.diagonal()[:, None] + G.diagonal() - 2 * G
    expected = (5 * G / G.diagonal().mean() + 2 * np.exp(-2 * distances / distances.mean()) + 2 * np.eye(60)) / 9

    assert found.kinship == pytest.approx(expected, abs=0.003)
    assert found.sources == ("markers",)
    assert found.has_markers.all()
    assert not found.notes


def test_phenotypes_do_not_change_the_kinship():
    tables = small_files()
    lines = tables["genotypes"]["line"].tolist()[10:50]
    with_records = related(lines, genotypes=tables["genotypes"], phenotypes=tables["phenotypes"])
    assert with_records.kinship == pytest.approx(related(lines, genotypes=tables["genotypes"]).kinship)


def test_an_ungenotyped_line_is_related_through_its_genotyped_parents():
    found = related([*LINES[2:], "X", "Y"], genotypes=genotypes(), pedigree=pedigree(("X", "L0", "L1")))
    with_x = found.kinship[-2]
    assert with_x[:8].mean() > with_x[8:58].mean() + 0.15
    assert found.is_known[-2:].tolist() == [True, False]
    assert found.has_markers[-3:].tolist() == [True, False, False]


def test_hybrids_get_their_parents_markers_with_or_without_records():
    tables = small_hybrids()
    hybrids = tables["pedigree"]["line"].tolist()[:40]
    alone = related(hybrids, genotypes=tables["genotypes"], pedigree=tables["pedigree"])
    assert alone.has_markers.all()
    assert alone.kinship == pytest.approx(related(hybrids, **tables).kinship)
    assert related(hybrids, pedigree=tables["pedigree"], phenotypes=tables["phenotypes"]).is_known.all()


def test_missing_calls_and_ploidy_change_little():
    whole = related(LINES, genotypes=genotypes()).kinship
    gaps = np.where(np.random.default_rng(0).random(DOSAGES.shape) < 0.08, np.nan, DOSAGES)
    assert related(LINES, genotypes=genotypes(gaps)).kinship == pytest.approx(whole, abs=0.15)

    tetraploid = DOSAGES // 2 + DOSAGES[::-1] // 2 + np.roll(DOSAGES, 7, axis=0)
    centred = tetraploid - tetraploid.mean(axis=0)
    pairs = np.triu_indices(60, 1)
    found = related(LINES, genotypes=genotypes(tetraploid)).kinship
    assert np.corrcoef(found[pairs], (centred @ centred.T)[pairs])[0, 1] > 0.98


def test_a_sparse_panel_is_imputed_as_it_is_for_the_default_model():
    files = FilesInMemory()
    dense = data_spec(files, {"genotypes": genotypes()[::2]})
    sparse = data_spec(files, {"genotypes": genotypes().iloc[1::2, ::4]})
    found = relatives_of(LINES, [""] * 60, replace(dense, genotypes=dense.genotypes + sparse.genotypes), files)
    pairs = np.triu_indices(60, 1)
    assert np.corrcoef(found.kinship[pairs], related(LINES, genotypes=genotypes()).kinship[pairs])[0, 1] > 0.95


def test_an_uploaded_matrix_is_used_on_any_scale():
    values = 10 * np.array([[1, 0.5, 0.25], [0.5, 1, 0], [0.25, 0, 1]])
    matrix = pd.DataFrame(values, pd.Index(list("ABC"), name="line"), list("ABC")).reset_index()
    found = related(list("ABCD"), relationship=matrix)
    assert found.kinship[0] == pytest.approx([1, FULL_SIBS, HALF_SIBS, 0])
    assert found.sources == ("relationship matrix",)


def test_an_alias_is_its_line():
    found = related(["old", *LINES[1:]], genotypes=genotypes(), changes={"aliases": {"old": "L0"}})
    assert found.kinship == pytest.approx(related(LINES, genotypes=genotypes()).kinship)


@pytest.mark.parametrize("n_matching", [0, 1, 3])
def test_names_that_hardly_match_the_genotypes_are_reported(n_matching):
    lines = [*LINES[:n_matching], *(f"line {line}" for line in LINES[n_matching:])]
    found = related(lines, genotypes=genotypes())
    assert said(found.notes, "relatives.names_differ", n_found=n_matching, n_entries=60, file="genotypes.csv")
    assert found.is_known.sum() == (n_matching if n_matching > 1 else 0)


def test_a_few_genotypes_that_all_match_are_not_reported():
    found = related([*LINES, *(f"new {number}" for number in range(300))], genotypes=genotypes())
    assert [note.id for note in found.notes] == ["relatives.unrelated"]


def test_the_default_model_reaches_about_the_expected_accuracy():
    generator = np.random.default_rng(0)
    lines = [f"L{number}" for number in range(150)]
    files = FilesInMemory()
    data = data_spec(files, {"genotypes": genotypes(family_dosages(150, generator), lines)})
    kinship = relatives_of(lines, [""] * 150, data, files).kinship
    variances = PlanningVariances()
    allocation = allocate(
        Testing(kinship, np.zeros(150, bool), np.full(150, 9), (None,) * 4, 240, variances), Context()
    )
    entries, sites = np.repeat(np.nonzero(allocation.copies), allocation.copies[allocation.copies > 0], axis=1)
    records = pd.DataFrame({"line": np.array(lines)[entries], "environment": sites.astype(str), "weight": 1.0})
    inputs = dataset_for_lines(lines, data, files).inputs(data.markers)

    accuracies = []
    for _ in range(12):
        true, *by_site = generator.multivariate_normal(np.zeros(150), kinship, 5, method="cholesky")
        errors = generator.normal(0, np.sqrt(variances.error + FIELD_LEFT * variances.field), len(entries))
        values = sites + true[entries] + np.sqrt(variances.line_by_site) * np.array(by_site)[sites, entries] + errors
        model = Combined()
        model.fit(records.assign(value=values), inputs, Context())
        predicted = model.predict_values(pd.DataFrame({"line": lines}), inputs)["predicted"]
        accuracies.append(np.corrcoef(predicted, true)[0, 1])
    assert np.mean(accuracies) == pytest.approx(allocation.accuracy, abs=0.04)
