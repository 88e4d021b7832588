"""Genotype formats and GFF3 against their own specifications, and against what PLINK and bcftools write."""

import gzip
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.messages import Message
from gs_core.features.data.file_kinds import guess_kind
from gs_core.features.data.files import GenotypeFile
from gs_core.ingest.archives import members, with_its_set, zipped
from gs_core.ingest.genotypes.annotation import read_genes
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions
from gs_core.ingest.genotypes.formats.vcf_phase import read_haplotypes
from gs_core.ingest.genotypes.joining import gather_samples
from gs_core.ingest.genotypes.marker_map import map_in, read_map
from gs_core.ingest.genotypes.reading import Known, read_genotypes
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.tables.table import TableOptions
from gs_core.store import files as stored
from tests import support
from tests.refusals import refused, said
from tests.support import source

NA = np.nan
HAPMAP_HEADER = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panelLSID QCcode"


def read(content, *, missing=(), header_row=None, **options):
    file = content if isinstance(content, Source) else source(content)
    return read_genotypes(file, GenotypeOptions(TableOptions(missing=missing, header_row=header_row), **options))


def by_marker(reading):
    return reading.genotypes.to_frame().to_numpy().T


def tabbed(*rows):
    return "".join(row.replace(" ", "\t") + "\n" for row in rows)


def vcf_of(*records):
    """Each record is its FORMAT and its samples."""
    samples = " ".join(f"L{at}" for at in range(records[0].count(" ")))
    rows = [f"1 {at + 1} m{at} A G . . . {record}" for at, record in enumerate(records)]
    header = f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {samples}"
    declared = ["##contig=<ID=1>", '##FORMAT=<ID=GT,Number=1,Type=String,Description="">']
    return tabbed("##fileformat=VCFv4.2", *declared, header, *rows)


def hapmap_of(*markers):
    """Each marker is its alleles, its position and its calls."""
    samples = " ".join(f"L{at}" for at in range(len(markers[0][2].split())))
    rows = [f"m{at} {own[0]} 1 {own[1]} + NA NA NA NA NA NA {own[2]}" for at, own in enumerate(markers)]
    return tabbed(f"{HAPMAP_HEADER} {samples}", *rows)


def ped_of(*lines, positions=None):
    positions = positions or range(1, len("".join(lines[0].split())) // 2 + 1)
    ped = "".join(f"F L{at} 0 0 0 -9 {calls}\n" for at, calls in enumerate(lines))
    placed = "".join(f"1 m{at} 0 {position}\n" for at, position in enumerate(positions))
    return zipped("a.ped", {"a.ped": ped.encode(), "a.map": placed.encode()})


def bgzf_block(text):
    """As section 4.1 of the SAM specification lays it out."""
    content = text.encode()
    packed = zlib.compress(content, wbits=-15)
    header = struct.pack("<4BI2BH2sHH", 31, 139, 8, 4, 0, 0, 255, 6, b"BC", 2, len(packed) + 25)
    return header + packed + struct.pack("<2I", zlib.crc32(content), len(content))


@pytest.mark.parametrize("text", [vcf_of("GT 0/0 0/1", "GT 1/1 0/1"), "marker,a,b\nm1,0,1\nm2,2,1\n"])
def test_bgzf_is_read_only_with_its_last_block(text, tmp_path):
    blocks = [bgzf_block(row) for row in [*text.splitlines(keepends=True), ""]]
    assert by_marker(read(b"".join(blocks))).tolist() == [[0, 1], [2, 1]]
    for n_kept in range(1, len(blocks)):
        cut = b"".join(blocks[:n_kept])
        (path := tmp_path / "cut.gz").write_bytes(cut)
        for file in (source(cut), Source.from_path(path), *members(zipped("a.zip", {"cut.gz": cut}))):
            with refused("file.bgzf_cut_short"):
                read(file)
    assert by_marker(read(gzip.compress(text.encode()))).tolist() == [[0, 1], [2, 1]]


def test_bgzf_from_bcftools_is_read_whole_and_refused_when_cut():
    if not shutil.which("bcftools"):
        support.missing("bcftools is not installed")
    text = vcf_of("GT 0/0 0/1", "GT 1/1 0/1").encode()
    packed = subprocess.run(["bcftools", "view", "-Oz"], input=text, capture_output=True, check=True).stdout
    assert by_marker(read(packed)).tolist() == [[0, 1], [2, 1]]
    with refused("file.bgzf_cut_short"):
        read(packed[:-28])


@pytest.mark.parametrize(
    ("record", "dosages"),
    [
        ("GT:DP 0/0:0 0/0:10 0/0:. 0/0", [NA, 0, 0, 0]),
        ("GT:AD:DP:GQ 0|0:0,0:0:0 0/0:0,0:3:0 0/0:0,0:.:0 1/1:0,0:0:3", [NA, 0, NA, 2]),
        ("GT:DP:AD 0/0:0:0,0 0/0:3:0,0 0/0:.:0,0 0/1:4:2,2", [NA, 0, NA, 1]),
        ("GT:GQ:AD 0/0:0:0,0 0/0:0:0,1 0/0:0:10,0 0/0:0:.", [NA, 0, 0, 0]),
        ("GT:DP:DS 0/0:0:0.1 0/0:0:. ./.:0:1.5 0/1:0:1", [0, NA, 1.5, 1]),
        ("GT:GP:DP 0/0:0.9,0.1,0:0 0/0:.:0 0/1:0,1,0:0 1/1:0,0,1:9", [0, NA, 1, 2]),
        ("GT:DP 0/0/0/0:0 0/0/0/0:30 0/0/0/1:30 0/1/1/1:30", [NA, 0, 1, 3]),
    ],
)
def test_a_reference_call_with_no_reads_is_missing_unless_it_was_imputed(record, dosages):
    reading = read(vcf_of(record))
    np.testing.assert_array_equal(by_marker(reading), [dosages])
    assert n_noted_as_unread(reading) == np.isnan(dosages).sum()


def n_noted_as_unread(reading):
    (note,) = said(reading.notes, "vcf.unread_calls_missing")
    return note.arguments["count"]


def test_calls_with_no_reads_all_stay_in_a_file_where_they_are_of_every_genotype():
    reading = read(vcf_of(*["GT:DP 0/0:0 0/1:0 1/1:0 0/0:7"] * 10))
    assert by_marker(reading).tolist() == [[0, 1, 2, 0]] * 10
    assert said(reading.notes[0], "vcf.unread_calls_kept")


@pytest.mark.parametrize(
    "records",
    [
        ["GT:PS 0|1:1", "GT:PS 1|0:2", "GT:PS 0|1:2", "GT:PS 0|1:2"],
        ["GT:PID 0|1:1_A_G", "GT:PID 1|0:2_A_G", "GT:PID 0|1:2_A_G", "GT:PID 0|1:2_A_G"],
        ["GT:PID:PS 0|1:1_A_G:.", "GT:PID:PS 1|0:2_A_G:2", "GT:PID:PS 0|1:.:2", "GT:PS 0|1:2"],
        ["GT:PSL |0|1:a,b", "GT:PSL |1|0:c,d", "GT:PSL |0|1:c,d", "GT:PSL |1|0:d,c"],
        ["GT:PSL 0|1:a,a", "GT:PSL 1|0:c,c", "GT:PSL 0|1:c,c", "GT:PSL 0|1:c,c"],
        ["GT:PSL 0|1:a", "GT:PSL 1|0:c", "GT:PSL 0|1:c", "GT:PSL 0|1:c"],
        ["GT:PSL |0/1:a,.", "GT:PSL |0/1:c,.", "GT:PSL /0|1:.,c", "GT:PSL |1/0:c,."],
        ["GT:PSL 0/1:.,.", "GT:PSL 1|0:.,.", "GT 0|1", "GT:PSL 0|1"],
    ],
)
def test_phase_sets_are_kept_apart_however_they_are_marked(records):
    assert read_haplotypes(source(vcf_of(*records)), [0], 2)[0].tolist() == [[0, 1, 0, 0], [0, 0, 1, 1]]


@pytest.mark.parametrize("written", ["1e+05", "1.00E+05", "100000.0", "1,0e+05", "100000"])
def test_a_position_is_the_same_however_it_is_written(written):
    contents = [
        hapmap_of(("A/G", written, "AA AG GG")),
        vcf_of("GT 0/0 0/1").replace("1\t1\tm0", f"1\t{written}\tm0"),
        ped_of("A A", "A G", positions=[written]),
        tabbed("CHR SNP (C)M POS COUNTED ALT a_a b_b", f"1 m0 0 {written} A G 0 1"),
        tabbed("snp_name P1 P2 sequence sequence_position a", f"m0 1 2 1 {written} 0"),
    ]
    for content in contents:
        genotypes = read(content).genotypes
        assert genotypes.places == ("1:100000",)
        assert map_in(genotypes).loc["m0"].tolist() == ["1", 100_000]
    for header in ("marker chr pos", ""):
        placed = read_map(source(tabbed(header, f"m0 1 {written}", "m1 1 250117")), SiteOptions())
        assert placed.rows["position"].tolist() == [100_000, 250_117]


@pytest.mark.parametrize(
    ("alleles", "calls", "dosages", "counted"),
    [
        ("A/-", "A 0 - N", [0, 1, 2, NA], "-"),
        ("-/T", "T 0 - N", [2, 1, 0, NA], "T"),
        ("C/+", "C 0 + 0", [0, 1, 2, 1], "+"),
        ("+/-", "+ 0 - 0", [0, 1, 2, 1], "-"),
        ("A/-", "A 0 A A", [0, 1, 0, 0], "-"),
        ("A/G", "A 0 G R", [0, NA, 2, 1], "G"),
        ("A/G/-", "A 0 G -", [0, NA, 2, 2], "G,-"),
    ],
)
def test_tassels_zero_is_the_heterozygote_of_an_indel(alleles, calls, dosages, counted):
    reading = read(hapmap_of((alleles, 5, calls), ("G/-", 9, "0 G G -")))
    np.testing.assert_array_equal(by_marker(reading), [dosages, [1, 0, 0, 2]])
    assert reading.genotypes.counted_alleles == (counted, "-")


def plate(calls):
    """Three lines, of which two are named like wells, and then wells of every kind."""
    low, middle, high = calls
    rows = [
        ["a", low, middle, "?"],
        ["NTC-12", middle, high, low],
        ["Blanco", high, low, high],
        ["NTC", "NTC", "NTC", "NTC"],
        ["ntc", low, low, "?"],
        ["Unused", "Unused", "Unused", "Unused"],
        ["H12", "NTC", "?", "NTC"],
        ["Blank_A01", "?", low, "?"],
        ["Positive control 2", high, high, high],
        ["", "Empty", "Empty", "Empty"],
    ]
    return pd.DataFrame(rows, columns=["SubjectID", "snp1", "snp2", "snp3"]).set_index("SubjectID")


@pytest.mark.parametrize(
    "text",
    [
        plate(["A:A", "A:G", "G:G"]).to_csv(),
        plate(["AA", "AG", "GG"]).T.rename_axis("marker").to_csv(),
        plate("012").to_csv(),
        plate("012").T.rename_axis("marker").to_csv(),
        plate(["A:A", "A:G", "G:G"]).reset_index().melt("SubjectID", None, "SNPID", "Call").to_csv(index=False),
    ],
)
def test_empty_and_control_wells_are_no_lines(text):
    reading = read(text)
    assert reading.genotypes.lines == ("a", "NTC-12", "Blanco")
    np.testing.assert_array_equal(by_marker(reading), [[0, 1, 2], [1, 2, 0], [NA, 0, 2]])
    (note,) = said(reading.notes, "genotypes.wells_left_out")
    assert any("H12" in well for well in note.arguments["wells"])


def test_a_line_that_one_assay_left_unused_stays():
    reading = read("SubjectID,snp1,snp2\na,A:A,Unused\nb,A:G,C:C\nc,?,?\n")
    assert reading.genotypes.lines == ("a", "b", "c")


@pytest.mark.parametrize(
    "text",
    [
        "snp_name,P1,P2,sequence,sequence_position,a,b\nm1,2,1,1,3,0,NA\nm2,4,2,2,1.5,3,4\nm3,1,1,NA,NA,2,0\n",
        '"",mrk,P1,P2,seq,seqpos,a,b\n1,m1,2,1,1,3,0,NA\n2,m2,4,2,2,1.5,3,4\n3,m3,1,1,NA,7,2,0\n',
        "P1,P2,sequence_position,sequence,snp_name,a,b,Remarks\n2E+00,1,3,1,m1,0,,ok\n4,2,1.5,2,m2,3,4,\n"
        "1,1,,,m3,2,0,\n2.3,1.3,,,Mean,1.7,2,\n",
        "x,P1,P2,sequence,position,a,b\nm1,2,1,1,3,0,NA\nm2,4,2,2,1.5,3,4\nm3,1,1,NA,NA,2,0\n",
        "id,P1,P2,chrom,genome_pos,ref,alt,a,b\nm1,2,1,1,3,A,G,0,\nm2,4,2,2,1.5,A,G,3,4\nm3,1,1,,,A,G,2,0\n",
    ],
)
def test_mappolys_sequence_and_position_are_the_map(text):
    reading = read(text)
    assert (reading.genotypes.lines, reading.genotypes.ploidy) == (("P1", "P2", "a", "b"), 4)
    np.testing.assert_array_equal(by_marker(reading), [[2, 1, 0, NA], [4, 2, 3, 4], [1, 1, 2, 0]])
    assert map_in(reading.genotypes).to_dict("split")["data"] == [["1", 3], ["2", 1.5]]
    assert guess_kind(source(text), TableOptions()) == "genotypes"


@pytest.mark.parametrize("n_files", [1, 2])
def test_mappolys_map_is_kept_when_files_are_joined(n_files):
    texts = [f"snp_name,P1,P{at},sequence,sequence_position,L{at}\nm1,2,1,1,3,0\nm2,0,1,2,8,2\n" for at in (2, 3)]
    samples = gather_samples([read(text) for text in texts[:n_files]], ["a.csv", "b.csv"], {})
    assert samples.joined({"": "merge"}, []).places == ("1:3", "2:8")


@pytest.mark.parametrize(
    ("row", "id", "values"),
    [
        (
            "m2,1,1,1,9,x",
            "mappoly.not_a_dosage",
            {"cell": Message("calls.at_marker", file="file.csv", marker="m2", sample="a", call="x")},
        ),
        ("m2,1,1,1", "calls.wrong_width", {"n_cells": 4}),
        (
            "m1,1,1,1,9,0",
            "calls.duplicate",
            {"duplicate": Message("calls.marker_in_two_rows", marker="m1", first=2, second=3)},
        ),
    ],
)
def test_a_faulty_mappoly_table_is_refused_with_its_cause(row, id, values):
    with refused(id, **values):
        read(f"snp_name,P1,P2,sequence,sequence_position,a\nm1,2,1,1,3,0\n{row}\n")


@pytest.mark.parametrize(
    "calls",
    [
        ["0 0", "0 1", "1 1", "9 9"],
        ["0 0", "1 0", "1 1", "N N"],
        ["0 0", "0 1", "1 1", "-9 -9"],
        ["1 1", "1 2", "2 2", "0 0"],
        ["1 1", "1 2", "2 2", "0 1"],
        ["AA", "GA", "GG", "00"],
        ["00", "01", "11", "99"],
        ["11", "12", "22", "00"],
    ],
)
def test_each_coding_of_a_ped_file(calls):
    np.testing.assert_array_equal(by_marker(read(ped_of(*calls, positions=[5]))), [[0, 1, 2, NA]])


def test_inbred_lines_in_a_ped_file_coded_0_and_1():
    assert by_marker(read(ped_of("0 0 1 1", "1 1 1 1"))).tolist() == [[0, 2], [2, 2]]


def test_a_ped_file_must_say_whether_0_or_another_code_is_missing():
    file = ped_of("0 0", "0 1", "1 1", "2 2")
    with refused("plink.zero_unclear", allele="2"):
        read(file)
    np.testing.assert_array_equal(by_marker(read(file, missing=("2",))), [[0, 1, 2, NA]])
    np.testing.assert_array_equal(by_marker(read(file, missing=("0",))), [[NA, NA, 0, 2]])


@pytest.mark.parametrize(
    ("lines", "id", "values"),
    [
        (["A A C C", "A G"], "calls.wrong_width", {"row": 2}),
        (["A G", "A A"], "plink.not_two_alleles", {}),
        (["AA CC", "A A C C"], "calls.wrong_width", {"row": 2}),
    ],
)
def test_a_ped_file_that_does_not_fit_its_map_is_refused(lines, id, values):
    with refused(id, **values):
        read(ped_of(*lines, positions=[1, 2]))


@pytest.mark.parametrize(
    ("headings", "lines"),
    [
        ("0_a 0_b_1", ("a", "b_1")),
        ("a_1_a_1 b_b", ("a_1", "b")),
        ("F_a F_b", ("a", "b")),
        ("F_1 G_1", ("F_1", "G_1")),
        ("F_a_1 F_b", ("F_a_1", "F_b")),
    ],
)
def test_the_samples_of_a_traw_file_are_named_as_in_a_fam_file(headings, lines):
    reading = read(tabbed(f"CHR SNP (C)M POS COUNTED ALT {headings}", "1 m1 0 5 A G 0.25 NA", "1 m2 0 9 0 T 0 0"))
    assert (reading.genotypes.lines, reading.genotypes.counted_alleles) == (lines, ("A", ""))
    np.testing.assert_array_equal(by_marker(reading), [[0.25, NA], [0, 0]])


@pytest.mark.parametrize(
    ("recode", "ending", "reference"),
    [
        ("A-transpose", "traw", "A"),
        ("compound-genotypes", "ped", "A"),
        ("01 --output-missing-genotype 9", "ped", "1"),
        ("01 compound-genotypes --output-missing-genotype N", "ped", "1"),
    ],
)
def test_what_plink_writes_reads_back(tmp_path, recode, ending, reference):
    """PLINK's `01` writes REF, its second allele, as 1."""
    if not shutil.which("plink1.9"):
        support.missing("plink1.9 is not on PATH")
    truth = np.random.default_rng(0).choice([0, 1, 2, NA], (12, 30))
    calls = [" ".join({0: "0/0", 1: "0/1", 2: "1/1"}.get(dosage, "./.") for dosage in row) for row in truth]
    (tmp_path / "a.vcf").write_text(vcf_of(*(f"GT {row}" for row in calls)))
    command = f"plink1.9 --vcf a.vcf --keep-allele-order --memory 256 --recode {recode} --out b"
    subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True)
    reading = read(with_its_set(tmp_path / f"b.{ending}"))
    counts_reference = np.array(reading.genotypes.counted_alleles)[:, None] == reference
    np.testing.assert_array_equal(by_marker(reading), np.where(counts_reference, 2 - truth, truth))
    assert reading.genotypes.lines == tuple(f"L{at}" for at in range(30))


@pytest.mark.parametrize("lines_in", ["rows", "columns", None])
@pytest.mark.parametrize(
    "text",
    [
        "L01 1 2 0 2 0\nL02 1 1 0 0 1\n",
        "L01 0 1 2\nL02 1 1 0\nL03 2 1 0\n",
        "1001,0.12,1.9,1.01,9\n1002,0.3,1.2,0,2\n",
        "0,1,2,1\n1,1,0,0\n",
        "L01,3,4,0,NA\nL02,4,3,1,2\n",
        "m1,AA,AG,TT\nm2,CC,CT,GG\n",
        "m1,0/0,0/1,./.\nm2,1/1,1|0,0/0\n",
    ],
)
def test_a_table_of_calls_with_no_header_is_refused_as_such(text, lines_in):
    with refused("genotypes.no_header", row=1):
        read(text, lines_in=lines_in)


def test_a_table_of_calls_with_no_column_of_names_is_refused_as_such():
    with refused("genotypes.nameless_rows", calls=["0", "2"]):
        read("m1,m2,m3\n" + "0,1,2\n2,1,0\n" * 3, lines_in="rows")


@pytest.mark.parametrize("n_markers", [2, 3, 5])
def test_a_narrow_table_of_calls_with_no_header_is_no_map(n_markers):
    calls = np.random.default_rng(0).integers(0, 3, (12, n_markers))
    text = pd.DataFrame(calls, [f"L{at}" for at in range(12)]).to_csv(header=False)
    assert guess_kind(source(text), TableOptions()) != "map"


@pytest.mark.parametrize(
    ("header", "header_row"), [("line,0,1,2,3", None), (",0,1,2,3", None), ("X,1,2,3,4", None), ("X,0,1,2,3", 1)]
)
def test_numbered_markers_are_a_header(header, header_row):
    reading = read(f"{header}\na,0,1,2,0\nb,2,1,0,0\n", lines_in="rows", header_row=header_row)
    assert (reading.genotypes.lines, reading.genotypes.markers) == (("a", "b"), tuple(header.split(",")[1:]))


@pytest.mark.parametrize("sequences", [[">chr1", "ACGT"], [">", "ACGT"], ["##FASTA", ">chr1", "ACGT"]])
def test_gff3_with_accessions_for_types_and_with_sequences(sequences):
    text = tabbed(
        "##gff-version 3",
        "NC_1 . SO:0000001 1 900000 . + . ID=r;genome=chromosome;chromosome=1",
        "NC_1 . SO:0000704 10 90 . + . ID=g1",
        "NC_1 . SO:0000234 10 90 . + . ID=t1;Parent=g1",
        "NC_1 . SO:0001217 1e+05 100900 . - . ID=g2",
        "NC_1 . SO:0001263 200 300 . - . ID=g3",
        *sequences,
    )
    genes = read_genes(source(text))[["gene", "chromosome", "start"]]
    assert genes.to_numpy().tolist() == [["g1", "1", 10], ["g2", "1", 100_000], ["g3", "1", 200]]


def test_a_stored_reading_is_not_used_by_readers_of_a_later_revision(tmp_path, monkeypatch):
    files = stored.ProjectFiles(tmp_path)
    entry = GenotypeFile(files.add(source(vcf_of("GT:DP 0/0:0 0/1:9"))))
    with monkeypatch.context() as earlier:
        earlier.setattr(stored, "READERS_REVISION", stored.READERS_REVISION - 1)
        files.genotypes(entry, Known())
        (cached,) = tmp_path.glob("cache/*/dosages.npy")
        np.save(cached, np.array([[0], [1]], np.int8))
        assert by_marker(files.genotypes(entry, Known())).tolist() == [[0, 1]]
    np.testing.assert_array_equal(by_marker(files.genotypes(entry, Known())), [[NA, 1]])


def test_names_in_a_vcf_or_gff3_keep_their_accents_in_a_western_encoding():
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tA\tB\n"
    calls = header + "1\t5\tgène1\tA\tG\t.\t.\t.\tGT\t0/1\t1/1\n"
    genes = "1\t.\tgene\t1\t9\t.\t+\t.\tID=g1;Note=protéine\n"
    for encoding in ("utf-8", "cp1252"):
        reading = read_genotypes(source(calls.encode(encoding)), GenotypeOptions(), Known())
        assert reading.genotypes.markers == ("gène1",)
        assert list(read_genes(source(genes.encode(encoding)))["description"]) == ["protéine"]


def vcf_of_one_record(keys, calls):
    rows = ["##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b"]
    text = "\n".join([*rows, f"1 1 m1 A G . . . {keys} {calls}", ""]).replace(" ", "\t")
    return read_genotypes(Source("calls.vcf", text.encode()), GenotypeOptions()).genotypes.to_frame()["m1"]


@pytest.mark.parametrize(
    ("dose", "expected"),
    [("15e-1", 1.5), ("0.1E+1", 1), (".25,5e-1", 0.75), ("2.", 2)]
    + [(malformed, np.nan) for malformed in ("1+2", "1e", "1e0.1", "1e1-", "1.0.0", "1,", "-1")],
)
def test_a_vcf_dose_that_is_not_a_number_leaves_the_call_missing(dose, expected):
    np.testing.assert_array_equal(vcf_of_one_record("GT:DS", f"./.:{dose} 0/1:1"), [expected, 1])
