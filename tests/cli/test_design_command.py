import json

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data import SiteOptions
from gs_core.features.designs import Entry, Site, entries_in_file, sites_in_file, with_checks, with_table_edits
from tests.refusals import refused
from tests.support import small_files, source, winnow

NAMED = ["plot_id", "location", "plot", "replicate", "block", "row", "column", "line", "type"]


def listed(content):
    return entries_in_file(source(content), SiteOptions())


def design(tmp_path, entries, *flags):
    (tmp_path / "entries.csv").write_text(entries)
    return winnow("design", "--entries", tmp_path / "entries.csv", "--out", tmp_path / "out", *flags)


def test_an_alpha_design_is_written_with_its_efficiency_and_files(tmp_path):
    entries = "line\n" + "".join(f"{number:03}\n" for number in range(24))
    flags = ("--design", "alpha", "--block-size", 4, "--replicates", 3, "--location", "A", "--location", "B")
    assert design(tmp_path, entries, *flags) == 0
    book = pd.read_csv(tmp_path / "out/field_book.csv", dtype={"line": str})
    assert (
        list(book)[:9] == NAMED and set(book.groupby(["location", "line"]).size()) == {3} and "007" in set(book["line"])
    )
    assert json.loads((tmp_path / "out/summary.json").read_text())["efficiency"] >= 0.72645
    assert (tmp_path / "out/field_book.xlsx").exists() and not (tmp_path / "out/labels_a4.html").exists()


def test_sparse_testing_keeps_to_its_budget_and_uses_the_markers(tmp_path):
    genotypes = small_files()["genotypes"][:60]
    genotypes.to_csv(tmp_path / "g.csv", index=False)
    flags = (
        "--design",
        "sparse",
        "--plots",
        50,
        "--location",
        "A",
        "--location",
        "B",
        "--genotypes",
        tmp_path / "g.csv",
    )
    assert design(tmp_path, genotypes[["line"]].to_csv(index=False), *flags) == 0
    assert len(pd.read_csv(tmp_path / "out/field_book.csv")) == 50
    assert json.loads((tmp_path / "out/summary.json").read_text())["related_by"] == ["markers"]


def test_sparse_testing_sows_every_line_if_it_can_and_spares_those_already_tested(tmp_path):
    genotypes = small_files()["genotypes"][5:65]
    genotypes.to_csv(tmp_path / "g.csv", index=False)
    generator = np.random.default_rng(0)
    known = genotypes["line"][::2]
    plots = pd.MultiIndex.from_product([known, list("XYZ"), [1, 2]], names=["line", "location", "replicate"]).to_frame()
    plots["yield"] = 50 + np.repeat(generator.normal(0, 3, 30), 6) + generator.normal(0, 3, 180)
    plots.to_csv(tmp_path / "p.csv", index=False)
    flags = ("--genotypes", tmp_path / "g.csv", "--phenotypes", tmp_path / "p.csv", "--trait", "yield")
    sparse = ("--design", "sparse", "--plots", 90, "--location", "A", "--location", "B", "--location", "C")
    assert design(tmp_path, genotypes[["line"]].to_csv(index=False), *sparse, *flags) == 0
    sown = pd.read_csv(tmp_path / "out/sown.csv").set_index("line")["plots"]
    assert sown.min() == 1 and sown[known].mean() + 0.5 < sown.drop(known).mean()


def test_too_small_a_field_is_refused_and_writes_no_book(tmp_path):
    entries = "line\n" + "".join(f"L{number}\n" for number in range(24))
    assert design(tmp_path, entries, "--design", "rcbd", "--replicates", 3, "--rows", 5, "--columns", 10) == 2
    assert not (tmp_path / "out/field_book.csv").exists()


@pytest.mark.parametrize(
    "content", ["line\nBR 10\n007\n", "Line name\r\nBR 10\r\n007\r\n", "\ufeffENTRY;NAME\n1;BR 10\n2;007\n"]
)
def test_a_bare_list_of_names_is_read(content):
    assert listed(content).entries == (Entry("BR 10"), Entry("007"))


def test_types_seed_and_families_are_read_in_the_users_words():
    found = listed("Genótipo;Tipo;Família;Sementes (g)\nA;testemunha;;\nB;test;F1;2,5\nFiller;filler;;\n")
    assert found.entries == (Entry("A", True), Entry("B", False, "F1", 2.5)) and not found.of_families
    assert listed("entry,family\n1,A x B\n2,C x D\n").of_families


@pytest.mark.parametrize("content", ["line\nA\nB\nA\n", "line,type\nA,E\nB,E\nC,T\n", "line,seed\nA,-1\nB,2\n"])
def test_a_doubtful_list_is_refused_at_its_cell(content):
    with refused("cell.faulty"):
        listed(content)


def test_a_check_is_found_among_the_entries_in_any_spelling():
    assert with_checks([Entry("Morex"), Entry("B")], ["morex", "C"]) == (
        Entry("Morex", True),
        Entry("B"),
        Entry("C", True),
    )


def test_sites_are_read_with_their_ground():
    content = 'location,rows,columns,replicates,unusable\nA,4,5,,"R1C1, R2"\nB,,,2,\n'
    assert sites_in_file(source(content), SiteOptions()) == (Site("A", 4, 5, "R1C1, R2"), Site("B", replicates=2))


def test_edits_of_the_table_change_add_and_delete_entries():
    edited = with_table_edits(
        [Entry("A"), Entry("B")], {1: {"seed": "1,5"}}, [{"line": " C ", "type": "check"}, {}], [0]
    )
    assert edited == (Entry("B", seed=1.5), Entry("C", True))
    for cells, fault in (({"seed": "20 g"}, "entries.not_an_amount"), ({"line": "A\nB"}, "entries.list_in_a_cell")):
        with refused(fault):
            with_table_edits([Entry("A")], {0: cells}, [], [])
