"""Tables of known genes in both layouts, against genotypes in every coding."""

import pytest

from gs_core.features.data import FilesInMemory, gene_calls, load_dataset
from gs_core.features.data.file_kinds import guess_kind
from gs_core.ingest.tables.table import TableOptions
from tests.refusals import refused, said
from tests.support import data_spec, source

PHENOTYPES = "line,yield\nL1,5.1\nL2,6.2\nL3,4.9\nL4,5.5\n"
LETTERS = "line,m1,m2,m3,m4,m5\nL1,GG,AA,CC,AA,AA\nL2,AG,AT,CC,CC,CC\nL3,AA,TT,CC,GG,AA\nL4,NA,TT,CC,AA,CC\n"


def read(genes, genotypes=None, **tables):
    files = FilesInMemory()
    tables = {"phenotypes": PHENOTYPES, "known_genes": genes} | tables | ({"genotypes": genotypes} if genotypes else {})
    return load_dataset(data_spec(files, tables), files)


def calls_of(dataset, gene="Lr1"):
    """Each line's copies, + for a carrier of unknown copies, and ? for no call."""
    rows = gene_calls(dataset).query("gene == @gene")
    signs = rows["state"].map({"carries": "+", "no call": "?"})
    return "".join(rows["copies"].map("{:.0f}".format).where(rows["copies"].notna(), signs))


def listed(marker, allele):
    return f"Gene,Marker,Favourable allele\nLr1,{marker},{allele}\n"


def numbers(*calls):
    rows = [f"L{at + 1},{call},{calls[at % 3]},{calls[0]}" for at, call in enumerate(calls)]
    return "\n".join(["line,m1,m2,m3", *rows])


@pytest.mark.parametrize(
    ("genotypes", "marker", "allele", "expected"),
    [
        (LETTERS, "m1", "G", "210?"),
        (LETTERS, "M1", "a", "012?"),
        (LETTERS, "m1", "G:G", "210?"),
        (LETTERS, "m3", "T", "0000"),
        (LETTERS, "m4", "A", "2002"),
        (numbers(2, 1, 0, "NA"), "m1", "2", "210?"),
        (numbers(2, 1, 0, "NA"), "m1", "0", "012?"),
        (numbers(2, 1, 0, 1.03), "m1", "2", "210?"),
        (numbers(1, 0, -1, "NA"), "m1", "-1", "012?"),
        (numbers(1, 0, 0, "NA"), "m1", "1", "200?"),
        ("line,m1,m2\nL1,GGGG,AAAC\nL2,AGGG,AACC\nL3,AAAA,CCCC\nL4,AAAG,AAAA\n", "m1", "A", "0143"),
    ],
)
def test_the_favourable_allele_is_counted_whatever_the_genotypes_count(genotypes, marker, allele, expected):
    assert calls_of(read(listed(marker, allele), genotypes)) == expected


@pytest.mark.parametrize(
    ("genotypes", "marker", "allele", "cause"),
    [
        (LETTERS, "m1", "2", "needs_letter"),
        (LETTERS, "m1", "C", "allele_absent"),
        (LETTERS, "m1", "A/G", "allele_absent"),
        (LETTERS, "m3", "G", "allele_absent"),
        (LETTERS, "m4", "C", "several_alleles"),
        (LETTERS, "m9", "A", "marker_absent"),
        (numbers(2, 1, 0, 0), "m1", "A", "needs_number"),
        (numbers(2, 1, 0, 0), "m1", "1", "needs_number"),
        (numbers(1, 0, -1, 0), "m1", "0", "needs_number"),
        (None, "m1", "A", "no_genotypes"),
    ],
)
def test_an_allele_that_could_be_either_gives_no_calls(genotypes, marker, allele, cause):
    dataset = read(listed(marker, allele), genotypes)
    assert gene_calls(dataset).empty
    assert said(dataset.known_genes.notes, f"genes.{cause}")


def test_a_gene_needs_all_its_markers_and_a_doubtful_strand_is_noted():
    dataset = read(listed("m1", "G") + "Lr1,m2,T\n", LETTERS)
    assert calls_of(dataset) == "010?"
    assert said(dataset.known_genes.notes, "genes.strand_unchecked", genes=["Lr1"])
    assert guess_kind(source(listed("m1", "G")), TableOptions()) == "known_genes"


def test_a_hybrid_is_called_only_from_homozygous_parents():
    pedigree = "line,mother,father\nH1,L1,L3\nH2,L2,L1\nH3,L3,L2\n"
    dataset = read(listed("m1", "G"), LETTERS, phenotypes="line,yield\nH1,5.2\nH2,6.1\nH3,4.4\n", pedigree=pedigree)
    assert calls_of(dataset) == "1??210?"


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("+,-,+/-,", "+01?"),
        ("R,s,H,-", "+01?"),
        ("Present,absent,NA,seg", "+0??"),
        ("2,0,1,-", "201?"),
        ("1,0,1.0,?", "+0+?"),
        ("+,\u2212,+/+,-/-", "+020"),
    ],
)
def test_laboratory_calls_need_no_genotypes_and_may_lie_either_way(calls, expected):
    rows = [f"L{at + 1},{call},from the laboratory" for at, call in enumerate(calls.split(","))]
    assert calls_of(read("\n".join(["Variety,Lr1,Notes", *rows]))) == expected
    assert calls_of(read(f"Gene,L1,L2,L3,L4\nLr1,{calls}\nLr2,+,+,-,-\n")) == expected


def test_calls_that_contradict_each_other_give_none():
    dataset = read("line,Lr1\nL1,+\nL1,-\nL2,+\nL2,H\nL 3,+\n")
    assert calls_of(dataset) == "+?1??"
    assert said(dataset.known_genes.notes, "genes.calls_disagree", lines=["L1"])
    assert said(dataset.known_genes.notes, "genes.lines_unknown", lines=["L 3"])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("line,Lr1\nL1,R\nL2,S\nL3,MR\n", "cell.faulty"),
        ("line,Lr1\nL1,R\n,S\nL3,R\n", "cell.blank_label"),
        ("line,Lr1\nL1,S\nL2,N\n", "genes.s_unclear"),
        ("line,Lr1\nL1,AA\nL2,AG\n", "genes.no_calls"),
        ("line,gene,call\nL1,Lr1,+\nL2,Lr1,-\n", "genes.long_table"),
        ("gene,marker\nLr1,m1\n", "table.role_absent"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(table, cause):
    with refused(cause):
        read(table)
