"""Genes from a GFF3 file, and their GO terms from a table."""

import re
from urllib.parse import unquote

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.genotypes.formats.positions import plain_position
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import read_cells
from gs_core.ingest.text import decode

MOST_GENES = 1_000_000
MOST_PAIRS = 5_000_000
GO_TERM = re.compile("GO:[0-9]{7}", re.IGNORECASE)
# A type is a term of the Sequence Ontology, given by its name or by its accession.
GENE_TYPES = ("gene", "SO:0000704", "protein_coding_gene", "SO:0001217", "ncRNA_gene", "SO:0001263")
REGION_TYPES = ("region", "SO:0000001")
# What a transcript's name adds to its gene's, as in Glyma.19G000100.1.p and Zm00001eb000010_T001.
TRANSCRIPT = re.compile(r"(\.[0-9]+)+(\.p)?$|_[TP][0-9]+$")


def read_genes(source: Source) -> pd.DataFrame:
    """Read the genes of a GFF3 file, as gene, id, chromosome, start, end, strand, description and GO terms."""
    rows = []
    chromosome_names = {}
    for number, raw in enumerate(source.lines(), start=1):
        # The sequences that may end the file start at their directive, or else at their first name.
        if raw.startswith((b"##FASTA", b">")):
            break
        if raw.startswith((b"#", b"\xef\xbb\xbf#")) or raw.isspace():
            continue
        cells = (raw.decode() if raw.isascii() else decode(source.name, raw)[0]).rstrip("\r\n").split("\t")
        cells[3:5] = map(plain_position, cells[3:5])
        if len(cells) < 9 or not (cells[3].isdecimal() and cells[4].isdecimal()):
            raise InputError(Message("genes.not_gff3", file=source.name, row=number))
        if cells[2] not in (*GENE_TYPES, *REGION_TYPES):
            continue
        about = _attributes(cells[8])
        if cells[2] in REGION_TYPES:
            # NCBI names a sequence by its accession, and says here which chromosome it is.
            if about.get("genome") == "chromosome" and "chromosome" in about:
                chromosome_names[cells[0]] = about["chromosome"]
            continue
        identifier = about.get("ID", "").removeprefix("gene:").removeprefix("gene-") or about.get("Name")
        if not identifier:
            raise InputError(Message("genes.no_id", file=source.name, row=number))
        described = next((about[key] for key in ("description", "Note", "product") if key in about), "")
        name = about.get("Name") or identifier
        terms = " ".join(GO_TERM.findall(unquote(cells[8])))
        chromosome, _, _, start, end, _, strand = cells[:7]
        rows.append((name, identifier, unquote(chromosome), int(start), int(end), strand, described, terms))
        if len(rows) > MOST_GENES:
            raise InputError(Message("genes.too_many", file=source.name, most=MOST_GENES))
    if not rows:
        raise InputError(Message("genes.none", file=source.name))
    genes = pd.DataFrame(rows, columns=["gene", "id", "chromosome", "start", "end", "strand", "description", "terms"])
    names = genes["gene"].mask(genes["gene"].duplicated(keep=False), genes["id"])
    return genes.assign(gene=names, chromosome=genes["chromosome"].replace(chromosome_names)).drop_duplicates("gene")


def _attributes(cell: str) -> dict[str, str]:
    """Read the ninth column of a GFF3 row, such as `ID=g1;Name=A`."""
    attributes = {}
    for pair in cell.split(";"):
        key, _, value = pair.partition("=")
        attributes[key.strip()] = unquote(value)
    return attributes


def terms_in(genes: pd.DataFrame) -> pd.DataFrame:
    """List the GO terms that a GFF3 file gave its genes, as gene, term and an empty name."""
    rows = genes.assign(term=genes["terms"].str.upper().str.split(), name="").explode("term").dropna(subset="term")
    return rows[["gene", "term", "name"]].drop_duplicates()


def read_terms(source: Source, genes: pd.DataFrame) -> pd.DataFrame:
    """Read a table of GO terms, as gene, term and name.

    A row names a gene in one of its first cells, and any number of terms anywhere. The cell after a lone term is its
    name.
    """
    known = dict(zip(genes["id"], genes["gene"], strict=True)) | {name: name for name in genes["gene"]}
    pairs = []
    for _, cells in read_cells(source, sheet=None, encoding=None).rows():
        names = [spelling for cell in cells[:3] for spelling in (cell.strip(), TRANSCRIPT.sub("", cell.strip()))]
        gene = next((known[name] for name in names if name in known), names[0])
        for cell, following in zip(cells, [*cells[1:], ""], strict=True):
            is_named = GO_TERM.fullmatch(cell.strip()) and len(following) > 3 and not GO_TERM.search(following)
            pairs += [(gene, term.upper(), following.strip() if is_named else "") for term in GO_TERM.findall(cell)]
        if len(pairs) > MOST_PAIRS:
            raise InputError(Message("genes.too_many_terms", file=source.name, most=MOST_PAIRS))
    if not pairs:
        raise InputError(Message("genes.no_terms", file=source.name))
    return pd.DataFrame(pairs, columns=["gene", "term", "name"]).drop_duplicates(["gene", "term"])
