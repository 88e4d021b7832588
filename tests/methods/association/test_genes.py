import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from gs_core.ingest.genotypes.annotation import read_genes, read_terms, terms_in
from gs_core.methods.association.genes import chromosome_in, enrichment, genes_in
from tests.refusals import refused
from tests.support import source

GFF = """##gff-version 3
NC_1.1|RefSeq|region|1|9000|.|+|.|ID=r;chromosome=19;genome=chromosome
NC_1.1|RefSeq|gene|100|200|.|+|.|ID=gene-A.v1;Name=A;description=kinase%2C putative;Ontology_term=GO:0000001,GO:0000002
NC_1.1|RefSeq|mRNA|100|200|.|+|.|ID=A.1;Parent=A
NC_1.1|RefSeq|gene|500|900|.|-|.|ID=gene:B
scaffold_19|x|gene|100|200|.|+|.|ID=C
##FASTA
>x
""".replace("|", "\t")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        *(("19", name) for name in ("Gm19", "Chr19", "chr19", "glyma.Wm82.gnm2.Gm19", "chromosome_19", "19H", "LG19")),
        ("Gm09", "Chr9"),
        ("chr9", "SL4.0ch09"),
        ("chr3B", "3B"),
        ("A9", "chrA09"),
        ("7H", "7"),
    ],
)
def test_chromosome_spellings_are_matched(ours, theirs):
    assert chromosome_in(ours, pd.Series([theirs, "Gm01", "scaffold_19", "chr3A", "C09", "190", "chr1"])) == theirs


@pytest.mark.parametrize("ours", ["3", "1", "19"])
def test_a_chromosome_is_never_guessed(ours):
    with refused("genes.no_such_chromosome"):
        chromosome_in(ours, pd.Series(["chr3A", "chr3B", "chr12", "scaffold_19"]))


@pytest.mark.parametrize("content", [GFF, GFF.replace("\n", "\r\n"), gzip.compress(GFF.encode(), mtime=0)])
def test_genes_are_read_and_found_by_overlap(content):
    genes, places = read_genes(source(content)), pd.DataFrame({"chromosome": "19", "position": [1e6]})
    assert genes_in(genes, places, "Gm19", 200, 499)[["gene", "description"]].to_numpy().tolist() == [
        ["A", "kinase, putative"]
    ]
    assert list(genes_in(genes, places, "19", 0, 500)["gene"]) == ["A", "B"] and len(terms_in(genes)) == 2
    with refused("genes.map_not_physical"):
        genes_in(genes, places.assign(position=100), "19", 0, 5)


@pytest.mark.parametrize(
    "table",
    [
        "gene,go,name\nA,GO:0000001,growth\nA,GO:0000002,\nB,GO:0000001,growth\n",
        "7\tA.v1\tGO:0000001,GO:0000002\n8\tB.1.p\tgo:0000001\n",
    ],
)
def test_terms_are_read_long_or_joined(table):
    found = read_terms(source(table), read_genes(source(GFF)))
    assert found[["gene", "term"]].to_numpy().tolist() == [
        ["A", "GO:0000001"],
        ["A", "GO:0000002"],
        ["B", "GO:0000001"],
    ]


@pytest.mark.parametrize(("content", "id"), [("a,b\n1,2\n", "genes.not_gff3"), ("##gff-version 3\n", "genes.none")])
def test_other_files_are_refused(content, id):
    with refused(id):
        read_genes(source(content))


def test_enrichment_is_fishers_one_sided_test():
    terms = pd.DataFrame({"gene": [f"g{at}" for at in range(100)], "term": ["rare"] * 10 + ["usual"] * 90, "name": ""})
    found = enrichment(terms["gene"][6:14], terms, terms).iloc[0]
    assert (found["term"], found["expected"]) == ("rare", 0.8)
    assert found["p_value"] == pytest.approx(fisher_exact([[4, 4], [6, 86]], "greater").pvalue)


@pytest.mark.parametrize(
    ("chromosomes", "position", "message"),
    [
        (["1B", "1A"], 4e7, "genes.no_such_chromosome"),
        (["CM000835.1"], 4e7, "genes.no_such_chromosome"),
        (["1"], 4e4, "genes.map_not_physical"),
    ],
)
def test_subgenomes_accessions_and_kilobases_get_no_genes(chromosomes, position, message):
    genes = pd.DataFrame({"chromosome": ["1", "2"], "start": [100, 5e7], "end": [200, 5e7]})
    places = pd.DataFrame({"chromosome": chromosomes, "position": position})
    with refused(message):
        genes_in(genes, places, chromosomes[0], 0, 500)


def test_genes_drawn_at_random_are_seldom_enriched():
    generator = np.random.default_rng(0)
    genes = pd.DataFrame({"gene": np.arange(10_000).astype(str)})
    terms = pd.concat([genes] * 3).assign(term=generator.integers(2500, size=30_000), name="").drop_duplicates()
    found = [enrichment(genes["gene"].sample(15, random_state=at), genes, terms)["q_value"] for at in range(40)]
    assert sum(map(len, found)) > 5 and np.mean([(own < 0.05).any() for own in found]) <= 0.1
