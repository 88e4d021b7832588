import numpy as np
import pandas as pd
import pytest

from gs_core.domain.messages import Message
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.ingest.genotypes.marker_map import read_map
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.reading import read_phenotypes
from gs_core.ingest.relatives.pedigree import purdy_parents, read_pedigree
from gs_core.ingest.relatives.relationship import read_relationship
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.weather.reading import read_weather
from gs_core.methods.catalogue import DEFAULT
from tests.refusals import refused, said
from tests.support import analyse, data_spec, dosages_in, gebv_of, source, winnow


def test_long_wide_and_sheet_by_sheet_tables_give_one_ranking(tables, tmp_path):
    records, expected = tables["phenotypes"], gebv_of(analyse(tables, DEFAULT))
    labels = [column for column in records if column not in ("yield", "height")]
    place = next(column for column in labels if set(records[column]) == {"A", "B", "C"})
    long = records.melt(labels, var_name="Trait", value_name="Value").sample(frac=1, random_state=0)
    wide = records.pivot(index=[own for own in labels if own != place], columns=place, values="yield").reset_index()
    sheets = {name: rows.drop(columns=place) for name, rows in records.groupby(place)}
    tables["genotypes"].to_csv(tmp_path / "g.csv", index=False)
    for content, *flags in (
        (long,),
        (long.rename(columns={"Trait": "what", "Value": "n"}), "--column", "trait-name=what", "--column", "value=n"),
        (wide, "--one-trait", "yield"),
        (excel_bytes(sheets), "--all-sheets"),
    ):
        (tmp_path / "p").write_bytes(source(content).whole())
        files = ["--genotypes", tmp_path / "g.csv", "--phenotypes", tmp_path / "p", "--out", tmp_path]
        assert winnow("predict", *files, "--trait", "yield", *flags) == 0
        np.testing.assert_allclose(
            pd.read_csv(tmp_path / "ranking.csv").sort_values("line")["gebv"], expected, atol=1e-6
        )


def test_a_slip_in_a_long_table_is_cited_at_its_own_row():
    text = "line,trait,value\nA,h,1\nB,h,2\nC,h,2\nA,y,3\nB,y,4o\nC,y,5\n"
    problem = read_phenotypes(source(text), PhenotypeOptions()).problems["y"]
    assert (problem.id, problem.arguments["row"]) == ("cell.faulty", 6)


@pytest.mark.parametrize(
    ("text", "id", "values"),
    [
        (
            "line,trait,value,unit\nA,h,1,m\nB,h,200,cm\n",
            "long_table.several_units",
            {"trait": "h", "units": ["m", "cm"]},
        ),
        ("line,trait,amount\nA,h,1\nA,y,2\n", "long_table.no_values", {"column": "trait", "traits": ["h", "y"]}),
        (
            "germplasmName,observationLevel,h\nA,plot,1\nA,plant,2\n",
            "table.several_levels",
            {"levels": ["plot", "plant"]},
        ),
    ],
)
def test_records_that_would_be_mixed_are_refused(text, id, values):
    with refused(id, **values):
        read_phenotypes(source(text), PhenotypeOptions())


@pytest.mark.parametrize(
    ("cross", "parents"),
    [
        ("A/B//C", ("A/B", "C")),
        ("A/3/B//C/D", ("A", "B//C/D")),
        ("B/3*A", ("B/2*A", "A")),
        ("A*2/B", ("A", "A/B")),
        ("OK91724/2180//Pecos", ("OK91724/2180", "Pecos")),
        ("'A (=X/Y)/B", ("A", "B")),
        ("A x B", ("A", "B")),
        ("A/B/C", None),
        ("Sut/*5AG", None),
        ("Kharkof", None),
    ],
)
def test_purdy_strings(cross, parents):
    assert purdy_parents(cross) == parents


@pytest.mark.parametrize(
    ("rows", "id", "values"),
    [
        ("A,B,C\nB,A,0", "pedigree.loop", {"line": "A"}),
        ("A,B,C\nA,B,D", "pedigree.listed_twice", {"line": "A", "row": 3}),
    ],
)
def test_impossible_pedigrees_are_refused(rows, id, values):
    with refused(id, **values):
        read_pedigree(source(f"id,dam,sire\n{rows}\n"), SiteOptions())


def test_a_map_without_a_header_keeps_only_what_is_placed_once():
    text = "# fjFile = MAP\n1H\t200\nm1\t1H\t5.5\nm2\tUNK\t0\nm3\t1H\t7\nm3\t2H\t7\n"
    assert read_map(source(text), SiteOptions()).rows.to_dict("index") == {"m1": {"chromosome": "1H", "position": 5.5}}


@pytest.mark.parametrize(
    "text",
    [
        "id,A,B,C\nA,1,.5,0\nB,.5,1,0\nC,0,0,2\n",
        ";C;A;B\nA;0;1;0,5\nB;0;0,5;1\nC;2;0;0\n",
        "3\nA\t1\t.5\t0\nB\t.5\t1\t0\nC\t0\t0\t2\n",
        "id,A,B,C\nA,1,,\nB,.5,1,\nC,0,0,2\n",
    ],
)
def test_a_relationship_matrix_as_programs_write_it(text):
    rows = read_relationship(source(text), SiteOptions()).rows
    assert (list(rows.index), rows.to_numpy().tolist()) == (list("ABC"), [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 2]])


@pytest.mark.parametrize(
    ("rows", "id", "values"),
    [
        ("A,1,.5\nB,.2,1", "relationship.asymmetric", {"line": "A", "other_line": "B"}),
        ("A,0,3\nB,3,0", "relationship.negative_eigenvalue", {}),
        ("A,1,0\nC,0,1", "relationship.names_differ", {"rows": ["A", "C"], "columns": ["A", "B"]}),
    ],
)
def test_what_is_no_relationship_matrix_is_refused(rows, id, values):
    with refused(id, **values):
        read_relationship(source(f"id,A,B\n{rows}\n"), SiteOptions())


def test_gblup_from_a_ready_matrix_equals_gblup_from_the_markers(tables):
    calls = dosages_in(tables)
    share = calls.mean() / 2
    centred = (calls - 2 * share).fillna(0).loc[:, share.between(0.05, 0.95, "neither")]
    matrix = centred @ centred.T / (2 * share * (1 - share))[centred.columns].sum()
    given = analyse({"phenotypes": tables["phenotypes"], "relationship": matrix.reset_index()})
    np.testing.assert_allclose(gebv_of(given), gebv_of(analyse(tables)), atol=1e-3)
    assert given.models[0].restore().report.variances == pytest.approx(given.summary.variances)


def test_weather_units_in_headings_and_in_powers_header():
    plain = "site,date,TMAX_F,tmin (K),rain [in],srad (W/m2)\nN,2026-01-01,86,283.15,0.5,250\n"
    power = "-BEGIN HEADER-\nALLSKY_SFC_SW_DWN  Irradiance (kW-hr/m^2/day)\n-END HEADER-\n"
    power += "YEAR,DOY,ALLSKY_SFC_SW_DWN\n2026,1,6\n2026,2,-999\n"
    assert read_weather(source(plain), SiteOptions()).rows.iloc[0, 1:].tolist() == pytest.approx([30, 10, 12.7, 21.6])
    np.testing.assert_allclose(read_weather(source(power), SiteOptions()).rows["radiation"], [21.6, np.nan])


def test_stations_find_their_places_by_nearness_or_are_refused():
    days = "".join(f"{site},2026-05-{day:02},{10 * site + 5}\n" for site in (0, 1) for day in range(1, 16))
    tables = {
        "phenotypes": "line,site,yield\na,N,1\na,S,2\n",
        "environments": "site,sown,harvest,lat,lon\nN,2026-05-01,2026-05-15,52,13\nS,2026-05-01,2026-05-15,40,3\n",
        "weather": "location_id,latitude,longitude,utc_offset_seconds\n0,40.1,3,0\n1,52,13.1,0\n\n"
        f"location_id,time,temperature_2m (°C)\n0,2026-05-01T00:00,1\n\nlocation_id,time,rain_sum (mm)\n{days}",
    }
    found = load_dataset(data_spec(files := FilesInMemory(), tables), files).environments
    assert found.weather_of(pd.Index(["N", "S"]))[:, 0, 0].tolist() == [15, 5]
    tables["weather"] = "date,rain\n2026-05-01,3\n"
    with refused("weather.place_unclear", assignment="weather.csv=NAME"):
        load_dataset(data_spec(files, tables), files)


@pytest.mark.parametrize("headings", ["TmaxF,RainInches", "tmax.degF,precip.in", "tmax_f,rain_inch"])
def test_a_unit_joined_to_its_heading_is_converted(headings):
    text = f"site,date,tmin,{headings}\n,,-,-,-\nSão\u00a0João,2025-01-01,2,50,1\n"
    rows = read_weather(source(text), SiteOptions()).rows
    assert rows.loc["São João", ["tmin", "tmax", "rain"]].tolist() == pytest.approx([2, 10, 25.4])


def test_a_common_year_has_no_day_366():
    with refused("cell.faulty", row=3, fault=Message("weather.no_date")):
        read_weather(source("site,year,doy,tmax\nN,2024,366,5\nN,2025,366,4\n"), SiteOptions())


def test_self_is_the_mother_and_minus_nine_is_unknown():
    rows = read_pedigree(source("line,mother,father\nA,P,Self\nB,P,-9\n"), SiteOptions()).rows
    assert rows["father"].tolist() == ["P", ""]


@pytest.mark.parametrize("text", ["m1 1 0.5 100\nm2 1 0.7 200\n", "marker,chr,pos\nm1,1.0,100\nm2,1.0,200\n"])
def test_maps_as_they_are_saved(text):
    rows = read_map(source(text), SiteOptions()).rows
    assert list(rows[["chromosome", "position"]].itertuples(name=None)) == [("m1", "1", 100), ("m2", "1", 200)]


def test_tassels_row_of_environments_is_not_taken_for_a_line():
    with refused("tassel.older_rows", tag="<Header name=env>"):
        read_phenotypes(source("<Trait>\tyield\n<Header name=env>\t2025\na\t1\nb\t2\n"), PhenotypeOptions())


@pytest.mark.parametrize("slip", ["NORTH", "North.", "\uff2eorth"])
def test_a_slip_in_an_environments_name_is_mended_and_pointed_out(slip):
    files = FilesInMemory()
    dataset = load_dataset(data_spec(files, {"phenotypes": f"line,site,yield\na,North,1\nb,{slip},2\n"}), files)
    assert set(dataset.phenotypes.records["environment"]) == {"North"}
    assert said(dataset.notes, "records.respelled", spellings=[slip], usual=["North"])
