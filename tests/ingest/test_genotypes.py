import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.ingest import source as sources
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions
from gs_core.ingest.genotypes.joining import gather_samples
from gs_core.ingest.genotypes.reading import Known, read_genotypes
from gs_core.ingest.tables.table import TableOptions
from tests.refusals import refused
from tests.support import source

LINES = ["007", "1e3", "NA", "Línea 4", "B73*Mo17"]


def call_at(row, column, call):
    return Message("calls.at_cell", file="file.csv", row=row, column=column, call=call)


def read(content, **options):
    return read_genotypes(source(content), GenotypeOptions(**options))


@given(
    st.integers(0, 10_000),
    st.sampled_from(["0/1/2", "-1/0/1", "0/1", "fractional", "tetraploid"]),
    st.booleans(),
    st.sampled_from([",", "\t", ";", "gzip", "excel", "cp1252", "utf-16"]),
)
def test_any_saving_of_any_coding_reads_back(seed, coding, transposed, saving):
    generator = np.random.default_rng(seed)
    levels = {"0/1": [0, 2], "fractional": [0, 0.25, 1.5, 2], "tetraploid": range(5)}.get(coding, range(3))
    dosages = generator.choice(levels, (5, 8)).astype(float)
    dosages[: len(levels), 0], dosages[1, 1] = levels, np.nan
    written = {"-1/0/1": dosages - 1, "0/1": dosages / 2}.get(coding, dosages)
    table = pd.DataFrame(written, pd.Index(LINES, name="line"), pd.Index([f"m{i}" for i in range(8)], name="marker"))
    table = (table.T if transposed else table).reset_index()
    text = table.to_csv(index=False, sep=saving if len(saving) == 1 else ",", decimal="," if saving == ";" else ".")
    packed = {"gzip": gzip.compress(text.encode()), "excel": excel_bytes({"calls": table})}
    genotypes = read(packed.get(saving) or text.encode(saving if "-" in saving or "1" in saving else "utf-8")).genotypes
    assert (list(genotypes.lines), genotypes.ploidy) == (LINES, 4 if coding == "tetraploid" else 2)
    np.testing.assert_array_equal(genotypes.to_frame(), dosages)


def test_the_phenotypes_lines_settle_the_orientation():
    text = ",a,b\nx,0,1\ny,2,1\n"
    with refused("genotypes.orientation_unclear", rows=["x", "y"], columns=["a", "b"]):
        read(text)
    assert read_genotypes(source(text), GenotypeOptions(), Known(frozenset("ab"))).genotypes.lines == ("a", "b")


def test_a_family_column_beside_the_calls():
    reading = read("line,family,m1,m2\na,7,0,1\nb,,2,1\n")
    assert (reading.families, reading.genotypes.markers) == ({"a": "7"}, ("m1", "m2"))


@pytest.mark.parametrize(
    ("text", "id", "values"),
    [
        ("line,m1,m2\na,0,x\nb,1,2", "genotypes.faulty_call", {"cell": call_at(2, "m2", "x")}),
        ("line,m1,m2\na,AA,AG\nb,GG,7", "calls.not_letters", {"cell": call_at(3, "m2", "7")}),
        ("line,ploidy,m1,m2\na,2,0,1\nb,4,3,2", "calls.mixed_ploidy", {"lines": ["b"]}),
        ("line,m1,m2\na,0,9\nb,1,2", "coding.not_polyploid", {"cell": call_at(2, "m2", "9")}),
        (
            "line,m1,m1\na,0,1\nb,1,2",
            "calls.duplicate",
            {"duplicate": Message("calls.marker_in_two_columns", marker="m1", first=2, second=3)},
        ),
        ("line,m1,m2\na,0,1\nb,1", "genotypes.short_row", {"row": 3}),
        ("line,m1,m2\n", "table.no_rows", {}),
        (gzip.compress(b"line,m1\na,1\n" * 99, mtime=0)[:-9], "file.damaged", {}),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, id, values):
    with refused(id, **values):
        read(text)


def test_remarks_and_totals_are_no_calls():
    genotypes = read("line,m1,m2,Remarks\n\x1bÉ\x1b,0,2,ok\nb,1,2,\nTotal,1,4,\n").genotypes
    assert (genotypes.lines, genotypes.markers) == (("\x1bÉ\x1b", "b"), ("m1", "m2"))


def test_a_declared_missing_code():
    reading = read("line,m1,m2\na,0,9\nb,1,2", table=TableOptions(missing=("9",)))
    assert reading.genotypes.call_rates.tolist() == [0.5, 1]


def test_the_size_limit_holds_after_unpacking(monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    with refused("file.too_large"):
        read(gzip.compress(b"0," * 5000))


def joined(*texts):
    return gather_samples(list(map(read, texts)), "xy", {}).joined({}, [])


def test_files_are_joined_by_name():
    assert joined("line,m1,m2\na,0,2", "line,m2,m1\nb,1,2").dosages.tolist() == [[0, 2], [2, 1]]
    with refused("joining.repeated_samples", line="a"):
        joined("line,m1,m2\na,0,2", "line,m1,m2\na,0,2")


@given(st.integers(0, 40), st.binary(max_size=6))
def test_damage_gives_data_or_a_message(at, junk):
    clean = b"line,m1,m2,m3\na,0,1,2\nb,2,1,0\nc,1,1,0\n"
    try:
        assert np.nanmax(read(clean[:at] + junk + clean[at + 2 :]).genotypes.to_frame()) <= 32
    except InputError as error:
        assert "file.csv" in error.message.worded("page")


@pytest.mark.parametrize(
    ("other", "id", "values"),
    [
        ("line,m1,m2\nb,0,1", "joining.codings_differ", {"coding": Message("coding.dosages", ploidy="2")}),
        ("line,s1,s2\nb,0,2", "joining.nothing_shared", {"markers": ["m1", "m2"]}),
    ],
)
def test_files_that_do_not_fit_together(other, id, values):
    with refused(id, **values):
        joined("line,m1,m2\na,1,2", other)


def test_quality_columns_are_no_lines():
    assert read("marker,maf,Call rate,a,b\nm1,0.5,1,0,2\nm2,0.25,1,1,2").genotypes.lines == ("a", "b")


@pytest.mark.parametrize(
    "calls",
    [
        "A,H,G,N",
        "A,H,B,U",
        "a,h,b,u",
        "A,H,B,X",
        "A,H,B,0",
        "AA,Aa,aa,-",
        "X:X,X:Y,Y:Y,?",
        "XX,XY,YY,NA",
        "A A,A G,G G,0 0",
        "AA,AG,GG,-9",
        "A:A,A:G,G:G,-:-",
        "0/0,1|0,1/2,./.",
    ],
)
def test_other_ways_to_write_two_homozygotes_their_heterozygote_and_a_gap(calls):
    found = read(f"marker,a,b,c,d\nm1,{calls}\n").genotypes
    np.testing.assert_array_equal(found.to_frame()["m1"], [0, 1, 2, np.nan])


def test_a_dash_is_a_deletion_only_beside_one_other_allele():
    found = read("marker,a,b,c\nindel,C/C,C/-,-/-\nsnp,A/A,-/-,G/G\n").genotypes
    np.testing.assert_array_equal(found.to_frame().T, [[2, 1, 0], [0, np.nan, 2]])


@pytest.mark.parametrize(
    ("calls", "id", "call"),
    [("A,H,B,D", "calls.not_letters", "D"), ("0/0,0/1,1/1,01-Jan", "genotypes.other_ploidy", "01-Jan")],
)
def test_what_gives_no_dosage_is_named(calls, id, call):
    with refused(id, cell=call_at(2, "d", call)):
        read(f"marker,a,b,c,d\nm1,{calls}\n")


def test_rows_of_a_map_under_the_header_are_no_lines():
    assert read("line,m1,m2\n,-,-\nchr,1,1\ncM,0,1.5\na,2,1\nb,1,0\n").genotypes.lines == ("a", "b")
