import pandas as pd
import pytest

from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.ingest.relatives.pedigree import read_pedigree
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.tables.table import TableOptions
from gs_core.methods.genetics.ancestry import Ancestry
from tests.refusals import said
from tests.support import data_spec, source, winnow

MARKS = [
    *("NA", "N/A", "n/d", "?", "??", "-", "0", "0.0", "-9", "none", "NA/NA", "? x ?", "Unknown male"),
    *("O.P.", "OP", "open-pollinated", "bulk", "Bulk 2019", "bulk pollen", "Polycross", "OP bulk"),
    *("pai desconhecido", "Polinização livre", "mistura de pólen", "sem informação"),
    *("desconocido", "polinización abierta", "père inconnu", "Pollinisation libre"),
]
NAMES = ["OP-367", "NA 56-79", "Unknown 1", "9", "10", "郑单958", "中0", "京", "TMS 00/0070", "12/0", "Male", "Windsor"]


def parents_in(text, *missing):
    rows = read_pedigree(source(text), SiteOptions(TableOptions(missing=missing))).rows
    return {line: (mother, father) for line, mother, father in rows.itertuples()}


def recorded_parents(rows):
    files = FilesInMemory()
    pedigree = load_dataset(data_spec(files, {"phenotypes": f"line,mother,father,yield\n{rows}"}), files).pedigree
    return {line: (mother, father) for line, mother, father in pedigree.itertuples()}


@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_is_an_unknown_parent_in_a_pedigree_and_in_the_phenotypes(mark):
    expected = {"L1": ("A", ""), "L2": ("", "B")}
    assert parents_in(f"line,mother,father\nL1,A,{mark}\nL2,{mark},B\n") == expected
    assert recorded_parents(f"L1,A,{mark},1\nL1,A,,3\nL2,{mark},B,2\n") == expected


@pytest.mark.parametrize("name", NAMES)
def test_a_name_that_resembles_a_mark_is_a_parent(name):
    assert parents_in(f"line,mother,father\nL1,A,{name}\nL2,B,C\n")["L1"] == ("A", name)


def test_a_variety_with_parents_of_its_own_is_real_whatever_its_name_but_zero_is_not():
    found = parents_in("line,mother,father\nWind,A,B\n0,A,B\nUnknown,0,0\nL1,Wind,0\nL2,A,Unknown\n")
    assert (found["L1"], found["L2"]) == (("Wind", ""), ("A", ""))


@pytest.mark.parametrize(
    ("cross", "parents"),
    [
        ("NA/NA", ("", "")),
        ("N/D", ("", "")),
        ("P/?", ("P", "")),
        ("?/P", ("", "P")),
        ("P/O.P.", ("P", "")),
        ("P x bulk", ("P", "")),
        ("inconnu × P", ("", "P")),
        ("P x N/A", ("P", "")),
        ("P/N/A", ("P", "")),
        ("NA/NA//P", ("", "P")),
        ("Q/?//P", ("", "P")),
        ("P/3/Q//R/desconhecido", ("P", "")),
        ("(Q x ?) x P", ("", "P")),
        ("P*2/?", ("P", "")),
        ("P/self", ("P", "P")),
        ("Q/R//P", ("Q/R", "P")),
    ],
)
def test_marks_in_purdy_strings(cross, parents):
    assert parents_in(f"line,pedigree\nL1,{cross}\nL2,A/B\n")["L1"] == parents


def test_the_users_marks_count():
    assert parents_in("line,mother,father\nL1,A,zz\nL2,A,B\n", "zz")["L1"] == ("A", "")
    assert parents_in("line,cross\nL1,A/zz\nL2,s/i\n", "zz", "s/i") == {"L1": ("A", ""), "L2": ("", "")}


def test_open_pollinated_lines_of_one_mother_are_half_sibs_and_the_mark_is_noted():
    reading = read_pedigree(source("line,mother,father\nL1,A,O.P.\nL2,A,O.P.\nL3,B,O.P.\n"), SiteOptions())
    lines = pd.Index(["L1", "L2", "L3"])
    assert Ancestry(reading.rows).between(lines, lines)[0] == pytest.approx([1, 0.25, 0])
    assert said(reading.notes[0], "pedigree.unknown_parents", marks=["O.P."])


@pytest.mark.parametrize("word", ["self", "Autofecundação", "⊗"])
def test_self_as_a_father_or_as_a_cross_type(word):
    assert recorded_parents(f"L1,A,{word},1\nL2,B,{word},2\n") == {"L1": ("A", "A"), "L2": ("B", "B")}
    found = parents_in(f"line,mother,father,type\nC1,A1,,{word}\nC2,A1,A2,biparental\nC3,A1,,open\n")
    assert found == {"C1": ("A1", "A1"), "C2": ("A1", "A2"), "C3": ("A1", "")}


def test_a_group_of_plants_in_a_breedbase_cross_is_no_parent():
    text = (
        "Accession,Female_Parent,Male_Parent,Cross_Type\nC1,A,Nursery,polycross\nC2,A,Field7,open\nC3,A,B,open\n"
        "C4,Pop1,B,bulk\nC5,Pop1,,bulk_self\nC6,Pop1,Pop2,bulk_open\nC7,A,D,unknown\n"
    )
    expected = [("A", ""), ("A", ""), ("A", "B"), ("", "B"), ("", ""), ("", ""), ("A", "D")]
    assert list(parents_in(text).values()) == expected
    notes = read_pedigree(source(text), SiteOptions()).notes
    assert said(notes[0], "pedigree.groups_of_plants", groups=["Field7", "Nursery", "Pop1", "Pop2"])
    assert parents_in("line,mother,father,type\nC1,A,Reds,bulk\nC2,A,B,biparental\n")["C1"] == ("A", "")


def test_an_untested_line_of_unknown_parents_is_predicted_at_the_mean(tmp_path):
    crosses = {"C": ("P1/P2", 8), "D": ("P3/P4", 10), "F": ("NA/NA", 14)}
    rows = [(f"{name}{n}", cross, mean + n / 4) for name, (cross, mean) in crosses.items() for n in range(5)]
    table = pd.DataFrame([*rows, ("U1", "NA/NA", None)], columns=["line", "pedigree", "yield"])
    table[["line", "pedigree"]].to_csv(tmp_path / "pedigree.csv", index=False)
    table[["line", "yield"]].dropna().to_csv(tmp_path / "yield.csv", index=False)
    files = ["--phenotypes", tmp_path / "yield.csv", "--pedigree", tmp_path / "pedigree.csv"]
    assert winnow("predict", *files, "--trait", "yield", "--model", "pedigree-blup", "--out", tmp_path / "out") == 0
    ranking = pd.read_csv(tmp_path / "out/ranking.csv", keep_default_na=False).set_index("line")
    assert set(ranking.index) == {*table["line"], "P1", "P2", "P3", "P4"}
    assert ranking.at["U1", "gebv"] == pytest.approx(0, abs=1e-9)
