"""Cases that users of other tools have reported, each on a small file."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.alleles import COMPLEMENT
from gs_core.domain.matching import spoilt_names, suggest_aliases
from gs_core.domain.messages import Message
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory, GenotypeFile, PhenotypeFile
from gs_core.features.data.quality import line_quality, structure
from gs_core.features.data.reconciling import compare_names, nearly_identical
from gs_core.ingest.relatives.aliases import resolved_aliases
from gs_core.methods.genetics.identity import MOST_PAIRS
from gs_core.methods.genetics.imputation import filled_from_neighbours, imputation_errors
from gs_core.methods.genetics.parentage import parent_checks
from gs_core.methods.genetics.qc import MarkerRules, marker_statistics
from tests.refusals import refused, said
from tests.support import analyse, data_spec, dosages_in, gebv_of, source, winnow
from tests.writers import WRITERS, hapmap, swapped, vcf, with_letters

RECORDS = "line,yield\nA,1\nB,2\n"


@pytest.fixture
def calls(tables):
    return dosages_in(tables)


def gebv(tables):
    return gebv_of(analyse(tables))


def loaded(tables, *further, **choices):
    files = FilesInMemory()
    spec = data_spec(files, tables)
    spec = replace(spec, genotypes=spec.genotypes + tuple(GenotypeFile(files.add(own)) for own in further), **choices)
    return load_dataset(spec, files)


@pytest.mark.parametrize(
    ("recorded", "sample", "reason"),
    [
        ("Ab 1", "AB  1", "case"),
        ("Pérez-1", "perez_1", "punctuation"),
        ("L7", "L007", "zeros"),
        ("KBH_076", "KBH_076:CA93YANXX:4:525971", "suffix"),
        ("NR7734", "NR7734.A07064", "suffix"),
        ("Parent_IA3023", "IA3023", "prefix"),
        ("33-16", "X33.16", "prefix"),
        ("1-11", "11-2", None),
        ("1-11", "11-1", None),
        ("TMS-30-572", "TMS30572", "numbers"),
        ("L7", "L70", None),
    ],
)
def test_suggested_matches(recorded, sample, reason):
    found = suggest_aliases([recorded], [sample])
    expected = [(sample, recorded, f"names.differ_by_{reason}")] if reason else []
    assert [(alias, line, why.id) for alias, line, why in found.to_numpy()] == expected


def test_unmatched_names_are_listed_and_merged_only_once_accepted(tables, tmp_path, capsys):
    expected = gebv(tables)
    tables["genotypes"]["line"] += ":C3:1:42"
    for kind in ("genotypes", "phenotypes"):
        tables[kind].to_csv(tmp_path / kind, index=False)
    flags = [
        "--genotypes",
        tmp_path / "genotypes",
        "--phenotypes",
        tmp_path / "phenotypes",
        "--trait",
        "yield",
        "--out",
        tmp_path,
    ]
    assert winnow("predict", *flags) == 2
    assert "may match" in capsys.readouterr().err
    assert (
        winnow("inspect", tmp_path / "genotypes", tmp_path / "phenotypes", "--suggest-aliases", tmp_path / "a.csv") == 0
    )
    report = json.loads(capsys.readouterr().out)
    assert report["lines"]["both"] == 0
    assert report["without_genotype"][0] == report["suggested_matches"][0]["line"]
    assert winnow("predict", *flags, "--model", "gblup", "--aliases", tmp_path / "a.csv") == 0
    found = pd.read_csv(tmp_path / "ranking.csv")
    np.testing.assert_allclose(
        found.set_index(found["line"].str.removesuffix(":C3:1:42"))["gebv"][expected.index], expected, atol=1e-6
    )


def test_a_known_synonym_is_suggested_and_its_alias_serves_a_later_upload():
    files = FilesInMemory()
    spec = data_spec(
        files,
        {"genotypes": "line,m1,m2\nOld,0,2\nB,2,1\n", "phenotypes": 'line,synonyms,yield\nA,"Old,Older",1\nB,,2\n'},
    )
    assert compare_names(spec, files).suggestions.to_numpy().tolist() == [
        ["Old", "A", Message("names.differ_by_synonym")]
    ]
    later = PhenotypeFile(files.add(source("line,year,yield\nOld,2027,5\nB,2027,6\n", "2027.csv")))
    dataset = load_dataset(replace(spec, phenotypes=(*spec.phenotypes, later), aliases={"Old": "A"}), files)
    assert dataset.phenotypes.records["line"].tolist() == ["A", "B", "A", "B"]
    assert dataset.line_counts["both"] == 2


def test_aliases_lead_to_one_name_and_never_in_a_circle():
    assert resolved_aliases([("a", "b"), ("b", "c")]) == {"a": "c", "b": "c"}
    for second, id in ((("b", "a"), "aliases.circle"), (("a", "c"), "aliases.two_lines")):
        with refused(id, alias="a"):
            resolved_aliases([("a", "b"), second])


def test_ids_that_excel_has_spoilt_are_named():
    notes = spoilt_names("f", ["9.01E+11", "33-16", "3-Mar", "2026-01-02", "Marco-1"])
    assert said(notes, "names.spoilt_by_excel", count=3, names=["9.01E+11", "3-Mar", "2026-01-02"])


def test_a_renamed_line_and_a_wrong_parent_are_flagged():
    generator = np.random.default_rng(0)
    parents = generator.integers(0, 2, (20, 400)) * 2.0
    inbreds = np.where(generator.random((10, 400)) < 0.5, parents[:10], parents[10:])
    calls = pd.DataFrame(np.vstack([parents, inbreds]), [f"L{at}" for at in range(30)]).add_prefix("m")
    calls.loc["Renamed"] = calls.loc["L25"].mask(generator.random(400) < 0.3)
    calls.iloc[-1, :2] = 1
    pedigree = pd.DataFrame([(f"L{at}", f"L{at + 10}") for at in range(10)], calls.index[20:30])
    pedigree.loc["L23", 1], pedigree.loc["L24", 1] = "L19", "Ungenotyped"
    genotypes = with_letters(calls)
    pairs = nearly_identical(genotypes, marker_statistics(genotypes))
    checked = parent_checks(genotypes, pedigree.set_axis(["mother", "father"], axis=1))
    assert pairs[["line", "other"]].to_numpy().tolist() == [["L25", "Renamed"]]
    assert (len(checked), checked.loc[checked["contradicted"], "line"].tolist()) == (9, ["L23"])


def test_a_check_genotyped_every_year_shows_its_concordance_and_is_merged_or_chosen():
    tables = {"phenotypes": RECORDS, "genotypes": "line,m1,m2,m3,m4,m5\nA,0,2,1,NA,0\nB,2,0,0,1,1\n"}
    again = source("line,m5,m4,m3,m2,m1\nA,2,2,1,2,0\n", "2027.csv")
    with refused(
        "joining.repeated_samples", line="A", n_samples=2, agreement=Message("joining.concordance", concordance=0.75)
    ):
        loaded(tables, again)
    outcomes = {"merge": [0, 2, 1, 2, np.nan], "first": [0, 2, 1, np.nan, 0], "fullest": [0, 2, 1, 2, 2]}
    for choice, expected in outcomes.items():
        np.testing.assert_array_equal(
            loaded(tables, again, repeats={"": choice}).genotypes.to_frame().loc["A"], expected
        )
    assert loaded(tables, again, repeats={"": "merge", "A": "2027.csv, sample 1"}).genotypes.dosages[0, 4] == 2


def test_two_letter_calls_rank_as_their_dosages_do_either_way_round(tables, calls):
    letters = WRITERS["letters"](with_letters(calls)).whole().decode()
    across = "\n".join(map(",".join, zip(*(row.split(";") for row in letters.splitlines()), strict=True)))
    for text in (letters, across.replace("line", "", 1)):
        np.testing.assert_allclose(gebv(tables | {"genotypes": text}), gebv(tables), atol=1e-6)


def test_missing_calls_and_constant_markers_are_counted_and_do_no_harm(tables, calls):
    calls = calls.fillna(1)
    clean = analyse(tables | {"genotypes": calls.reset_index()})
    calls.iloc[:3, calls.columns.get_loc(clean.tables["marker_effects"].at[0, "marker"])] = np.nan
    spoilt = analyse(tables | {"genotypes": calls.assign(fixed=1, empty=np.nan).reset_index()})
    extra = {name: n - clean.summary.markers[name] for name, n in spoilt.summary.markers.items()}
    assert extra == {"read": 2, "kept": 0, "too many missing": 1, "constant": 1, "too rare": 0, "calls imputed": 3}
    assert (
        spoilt.tables["ranking"].merge(clean.tables["ranking"], on="line")[["gebv_x", "gebv_y"]].corr().min(axis=None)
        > 0.999
    )


def test_batches_that_count_opposite_alleles_are_joined_by_their_letters(calls):
    truth = with_letters(calls)
    first, second = truth.select(truth.lines[:-2]), swapped(truth.select(truth.lines[-2:]), slice(0, None, 2))
    found = loaded({"phenotypes": RECORDS}, vcf(first), hapmap(second)).genotypes
    assert found.counted_alleles == truth.counted_alleles
    np.testing.assert_array_equal(found.dosages, truth.dosages)
    with refused("joining.opposite_alleles"):
        loaded({"phenotypes": RECORDS}, source(calls[::2].reset_index()), source((2 - calls[1::2]).reset_index()))


def test_tetraploid_calls_may_be_missing_as_na_or_minus_nine():
    found = loaded({"phenotypes": RECORDS, "genotypes": "line,m1,m2,m3,m4\nA,4,-9,2,1\nB,NA,3,0,1\n"}).genotypes
    assert (found.ploidy, found.call_rates.tolist()) == (4, [0.75, 0.75])


@pytest.mark.parametrize("name", ["vcf", "hapmap", "letters"])
def test_lines_of_different_ploidy_are_refused_by_name(name):
    frame = pd.DataFrame(np.ones((3, 6)), ["A", "B", "Rose"]).add_prefix("m")
    text = WRITERS[name](
        replace(with_letters(frame, ploidy=4), counted_alleles=("G",) * 6, other_alleles=("A",) * 6)
    ).whole()
    mixed = (
        text.replace(b"0/0/0/1\n", b"0/1\n")
        .replace(b"\tAAAG\n", b"\tAG\n")
        .replace(b"Rose" + b";AAAG" * 6, b"Rose" + b";AG" * 6)
    )
    with refused("calls.mixed_ploidy", lines=["Rose"]):
        loaded({"phenotypes": RECORDS, "genotypes": mixed})


def test_neighbours_fill_calls_as_a_slow_twin_does_and_beat_the_mean_among_relatives(calls):
    calls = calls.mask(np.random.default_rng(0).random(calls.shape) < 0.1)
    filled, line = filled_from_neighbours(with_letters(calls)).to_frame(), calls.iloc[7]
    nearest = calls.loc[((calls - line) ** 2).mean(axis=1).sort_values(kind="stable").index[:20]]
    expected = line.fillna(nearest.apply(lambda offers: offers.dropna().head(5).mean()))
    np.testing.assert_allclose(filled.iloc[7], expected, atol=1e-6)
    errors = imputation_errors(with_letters(calls))["rmse"]
    assert errors["knn"] < 0.8 * errors["mean"]
    assert errors["mean"] == pytest.approx(np.sqrt(calls.var().mean()), rel=0.1)


def test_a_line_that_shares_no_call_with_any_donor_is_filled_with_the_marker_means():
    calls = pd.DataFrame([[0.0, 2.0]] * 5 + [[2.0, 0.0]] * 15 + [[np.nan, np.nan]], columns=["m1", "m2"])
    filled = filled_from_neighbours(with_letters(calls.rename(index="L{}".format)))
    np.testing.assert_allclose(filled.dosages[-1], [1.5, 0.5])


def test_quality_figures_agree_with_plain_arithmetic(calls):
    genotypes = with_letters(calls)
    np.testing.assert_allclose(
        line_quality(genotypes)["heterozygosity"], (calls == 1).sum(axis=1) / calls.count(axis=1)
    )
    found, centred = (
        structure(genotypes, marker_statistics(genotypes), MarkerRules(0)),
        (calls - calls.mean()).fillna(0),
    )
    values, vectors = np.linalg.eigh(centred @ centred.T)
    assert found.explained[0] == pytest.approx(values[-1] / values.sum(), rel=1e-4)
    assert abs(np.corrcoef(found.components[0], vectors[:, -1])[0, 1]) > 0.9999


def test_a_later_batch_with_another_allele_at_one_marker_loses_only_those_calls(calls):
    truth = with_letters(calls)
    first, later = truth.select(truth.lines[:-2]), truth.select(truth.lines[-2:])
    third = min(set("ACGT") - {truth.counted_alleles[0], truth.other_alleles[0]})
    found = loaded(
        {"phenotypes": RECORDS}, vcf(first), vcf(replace(later, counted_alleles=(third, *later.counted_alleles[1:])))
    )
    expected = truth.to_frame()
    expected.iloc[-2:, 0] = np.nan
    pd.testing.assert_frame_equal(found.genotypes.to_frame(), expected)
    assert found.genotypes.counted_alleles == truth.counted_alleles
    assert said(found.notes, "joining.clashes_left_out", count=1)
    turned = {name: tuple(map(COMPLEMENT.get, getattr(later, name))) for name in ("counted_alleles", "other_alleles")}
    with refused("joining.other_strand"):
        loaded({"phenotypes": RECORDS}, vcf(first), vcf(replace(later, **turned)))


def test_inspect_lists_every_identical_pair_and_unmatched_name(calls, tmp_path, capsys):
    copies = calls.fillna(1).iloc[[*range(30), *[30] * 120]]
    copies.set_axis([f"L{at}" for at in range(150)]).rename_axis("line").to_csv(tmp_path / "g.csv")
    (tmp_path / "p.csv").write_text(RECORDS)
    assert winnow("inspect", tmp_path / "g.csv", tmp_path / "p.csv", "--check-markers") == 0
    report = json.loads(capsys.readouterr().out)
    assert (len(report["without_records"]), len(report["near_identical"])) == (150, MOST_PAIRS)
    assert report["near_identical_complete"] is False


def test_the_repeat_that_is_reported_is_the_least_alike():
    with refused(
        "joining.repeated_samples", line="B", n_samples=2, agreement=Message("joining.concordance", concordance=0.5)
    ):
        loaded({"phenotypes": RECORDS, "genotypes": "line,m1,m2\nA,0,2\nA,0,2\nB,1,2\nB,1,0\n"})
