"""What a fetch from each dialect gives: the tables that were served, and the same ranking as their upload."""

import gzip
import json
import time
from functools import cache

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.genotypes import as_floats
from gs_core.features.data import DataSpec, GenotypeFile, load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.features.fetching import brapi_sources
from gs_core.ingest.brapi import calls, genotypes
from tests.fetching import fetched
from tests.mock_brapi import TOKEN, Bms, Breedbase, Gigwa, ReferenceServer, Specification, trial_tables
from tests.mock_server import CUT, Response
from tests.refusals import refused, said
from tests.support import data_spec, source, winnow

TABLES = trial_tables()
DOSAGES = TABLES["genotypes"].set_index("line")
NO_MATRIX = ["search/allelematrix"]


def as_read(table):
    return pd.read_csv(source(table).open())


def genotypes_in(result, **settled):
    files = FilesInMemory()
    (file,) = (files.add(source) for key, source in brapi_sources(result).items() if key.startswith("genotypes"))
    phenotypes = data_spec(files, {"phenotypes": TABLES["phenotypes"]}).phenotypes
    return load_dataset(DataSpec((GenotypeFile(file),), phenotypes, **settled), files).genotypes


def assert_has_dosages(found, expected):
    table = pd.DataFrame(as_floats(found.dosages), list(found.lines), list(found.markers))
    assert table.shape == expected.shape
    np.testing.assert_array_equal(table.loc[expected.index, expected.columns], expected)


@pytest.mark.parametrize("dialect", [Specification, ReferenceServer, Breedbase, Bms])
def test_the_tables_come_back_as_they_were_served(dialect):
    with dialect(TABLES) as mock:
        result = fetched(mock, variant_sets=())
        assert mock.writes == []
    plots = as_read(result.phenotypes).rename(columns={mock.heading(trait): trait for trait in mock.traits})
    pd.testing.assert_frame_equal(plots.drop(columns="synonyms"), TABLES["phenotypes"], check_like=True)
    assert set(plots.loc[plots["line"] == "P01", "synonyms"]) == {"Old P01"}
    pd.testing.assert_frame_equal(as_read(result.pedigree), TABLES["pedigree"])
    # Latitudes that come first can be told only where the longitude is beyond 90 degrees.
    sure = slice(1 if dialect is ReferenceServer else 0, None)
    pd.testing.assert_frame_equal(as_read(result.environments)[sure], TABLES["environments"][sure])
    assert result.traits[["unit", "maximum"]].to_numpy().tolist() == [["cm", "200"], ["dt/ha", "200"]]
    assert {note.id for note in result.notes} == ({"brapi.plants_averaged"} if dialect is Breedbase else set())


def test_parents_come_from_the_pedigree_string_where_the_server_has_no_pedigree():
    with Breedbase(TABLES, lacks=["pedigree", "search/pedigree"]) as mock:
        pd.testing.assert_frame_equal(as_read(fetched(mock, variant_sets=()).pedigree), TABLES["pedigree"])


@pytest.mark.parametrize(
    ("dialect", "settings"),
    [
        (Specification, {}),
        (Specification, {"ploidy": 4, "searching": "saved", "lacks": ["search/samples", "search/germplasm"]}),
        (Specification, {"lacks": NO_MATRIX}),
        (Specification, {"lacks": [*NO_MATRIX, "calls"], "largest_size": 3000}),
        (ReferenceServer, {}),
        (Gigwa, {}),
        (Gigwa, {"expands": False}),
        (Breedbase, {"call_form": "letters", "largest_size": 770}),
        (Breedbase, {"call_form": "GT", "kind": "other"}),
        (Breedbase, {"call_form": "dosages"}),
    ],
)
def test_the_genotypes_come_back_with_their_names_places_and_ploidy(dialect, settings):
    with dialect(TABLES, **settings) as mock:
        result = fetched(mock, studies=())
        assert mock.writes == []
    found = genotypes_in(result)
    assert_has_dosages(found, DOSAGES)
    places = [f"{chromosome}:{position}" for _, chromosome, position in TABLES["map"].to_numpy()]
    assert [place.removeprefix("chr_") for place in found.places] == places
    has_dosages = settings.get("call_form") == "dosages"
    assert (found.ploidy, set(found.counted_alleles)) == (mock.ploidy, {"" if has_dosages else "G"})
    assert [note.id for note in result.notes] == (["brapi.dosages"] if has_dosages else [])


@pytest.mark.parametrize("dialect", [Gigwa, Breedbase])
def test_two_samples_of_a_line_are_left_to_the_user_to_settle(dialect):
    again = TABLES["genotypes"][10:11].fillna(0).assign(SNP00001=lambda row: (row["SNP00001"] + 1) % 3)
    with dialect(TABLES | {"genotypes": pd.concat([TABLES["genotypes"], again])}) as mock:
        result = fetched(mock, studies=())
    assert result.variant_sets[["samples", "lines"]].to_numpy().tolist() == [[78, 77]]
    with refused("joining.repeated_samples", line=again["line"].item()):
        genotypes_in(result)
    assert_has_dosages(genotypes_in(result, repeats={"": "first"}), DOSAGES)


def vcf_rows(result):
    (content,) = result.vcf_by_set.values()
    return [row.split("\t") for row in gzip.decompress(content).decode().splitlines() if not row.startswith("##")]


def test_the_specifications_own_matrix_is_read_with_its_phase_and_is_known_to_be_a_part(shared):
    answer = json.loads((shared / "formats" / "brapi" / "allelematrix.json").read_text())
    for side in answer["result"]["pagination"]:
        side["totalCount"] = 4
    with Specification(TABLES) as mock:
        mock.fail(Response(answer), matching="allelematrix", times=99)
        with refused("brapi.incomplete"):
            fetched(mock, studies=())
        result = fetched(mock, studies=(), accepts_incomplete=True)
    header, *rows = vcf_rows(result)
    assert header[9:] == answer["result"]["callSetDbIds"] and said(result.notes, "brapi.samples_unnamed", count=3)
    assert [row[9:] for row in rows] == [["0|0", "1|0", "1/1"]] * 3 and not result.summary.complete


@pytest.mark.parametrize(
    ("call", "written"),
    [
        *(("AnullG", "0/1"), ("GA", "1/0"), ("G", "1"), ("g|a", "1|0"), (["A", "G"], "0/1"), ("A/N", "0/.")),
        *(("-", "."), (None, "."), ("A/T", None), ("2", None), ("R", None), ("0.5", None)),
    ],
)
def test_a_call_is_read_however_it_is_written_or_else_refused(call, written):
    class Writing(Specification):
        def get_calls(self, filters):
            form = {"genotype": {"values": call}} if isinstance(call, list) else {"genotypeValue": call}
            return [record | {"genotypeValue": None} | form for record in super().get_calls(filters)]

    with Writing(TABLES | {"genotypes": TABLES["genotypes"].iloc[:1, :2]}, lacks=NO_MATRIX) as mock:
        if written:
            assert vcf_rows(fetched(mock, studies=()))[1][9] == written
        else:
            with refused("brapi.call_unreadable", marker="SNP00001"):
                fetched(mock, studies=())


@pytest.mark.parametrize(
    ("dialect", "short"),
    [(Gigwa, "VARIANTS"), (Gigwa, "CALLSETS"), (Breedbase, "calls"), (Breedbase, "observations"), (Bms, "pedigree")],
)
def test_a_partial_fetch_is_refused_or_else_marked(dialect, short):
    with dialect(TABLES, withheld={short: 1}) as mock:
        with refused("brapi.incomplete"):
            fetched(mock)
        result = fetched(mock, accepts_incomplete=True)
    assert not result.summary.complete and said(result.notes, "brapi.incomplete_accepted")


def test_pages_that_overlap_do_not_pass_for_a_further_sample():
    class Overlapping(Breedbase):
        def get_calls(self, filters):
            records = super().get_calls(filters)
            return records[:-1] + records[:1]

    with Overlapping(TABLES) as mock, refused("brapi.pages_overlap"):
        fetched(mock, studies=())


def test_too_many_calls_are_refused_before_any_download(monkeypatch):
    monkeypatch.setattr(calls, "MOST_RECORDS", 1000)
    with Breedbase(TABLES) as mock:
        with refused("brapi.too_many_calls", count=DOSAGES.size, most=1000):
            fetched(mock, studies=())
        assert mock.requests[-1].query["pageSize"] == "1" and len(mock.requests) == 2
        monkeypatch.setattr(genotypes, "MOST_CALLS", 2000)
        with refused("brapi.too_many_calls", most=2000):
            fetched(mock)
        with refused("brapi.no_variant_set"):
            fetched(mock, variant_sets=("other",))
        assert {request.path for request in mock.requests[2:]} == {"/brapi/v2/variantsets"}


def test_the_empty_answers_that_t3_gives_a_stranger_are_no_data():
    with Breedbase(TABLES, is_t3=True, token="another") as mock, refused("brapi.no_plots"):
        fetched(mock, variant_sets=())


def ranking_of(folder, trait, *files):
    flags = [word for file in files for word in (f"--{file.name.partition('.')[0]}", file)]
    assert winnow("predict", *flags, "--trait", trait, "--out", folder) == 0
    return pd.read_csv(folder / "ranking.csv").set_index("line")[["rank", "gebv"]].sort_index()


@pytest.fixture(scope="module")
def uploaded(tmp_path_factory):
    """The tables as files."""
    folder = tmp_path_factory.mktemp("uploaded")
    for kind, table in TABLES.items():
        table.to_csv(folder / f"{kind}.csv", index=False)
    return folder


@cache
def ranking_of_upload(folder):
    files = [folder / f"{kind}.csv" for kind in ("genotypes", "phenotypes", "pedigree", "environments")]
    return ranking_of(folder / "out", "yield", *files)


def command(mock, out, *flags):
    studies = [] if isinstance(mock, Gigwa) else [f"--study={study}" for study in mock.study_ids]
    sets = [] if isinstance(mock, Bms) else ["--variant-set", mock.variant_set]
    return winnow("fetch", "brapi", "--server", mock.base, *studies, *sets, "--out", out, *flags)


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setenv("WINNOW_BRAPI_TOKEN", TOKEN)


@pytest.mark.parametrize("dialect", [ReferenceServer, Breedbase, Bms, Gigwa])
def test_fetched_files_give_the_ranking_of_the_same_data_uploaded(dialect, uploaded, tmp_path, token):
    with dialect(TABLES) as mock:
        assert command(mock, tmp_path) == 0
    files = [
        next(tmp_path.glob(f"{kind}.*"), uploaded / f"{kind}.csv")
        for kind in ("genotypes", "phenotypes", "pedigree", "environments")
    ]
    assert sum(file.parent == tmp_path for file in files) == {Bms: 3, Gigwa: 1}.get(dialect, 4)
    found = ranking_of(tmp_path / "out", mock.heading("yield"), *files)
    pd.testing.assert_frame_equal(found, ranking_of_upload(uploaded), rtol=1e-5)


def test_a_command_resumes_and_its_replies_repeat_it_with_the_server_down(tmp_path, token, capsys, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with Specification(TABLES, searching="slowly") as mock:
        mock.fail(CUT, matching="allelematrix", after=4, times=5)
        assert command(mock, first := tmp_path / "first") == 2
        assert [path.name for path in first.iterdir()] == ["unfinished-fetch"]
        mock.requests.clear()
        assert command(mock, first) == 0
        assert not any("observation" in request.path for request in mock.requests)
    assert command(mock, tmp_path / "down") == 2
    assert f"{mock.host} could not be reached" in capsys.readouterr().err
    assert command(mock, again := tmp_path / "again", "--replies", first / "replies.jsonl.gz") == 0
    for name in (
        "phenotypes.csv",
        "environments.csv",
        "pedigree.csv",
        "traits.csv",
        "genotypes.vcf.gz",
        "summary.json",
    ):
        assert (again / name).read_bytes() == (first / name).read_bytes()
    assert not (first / "unfinished-fetch").exists()
