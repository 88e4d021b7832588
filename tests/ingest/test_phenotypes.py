import pytest

from gs_core.domain.messages import Message
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.reading import read_phenotypes
from gs_core.ingest.phenotypes.records import join_phenotypes
from gs_core.ingest.tables.filters import parse_filters
from tests.refusals import refused
from tests.support import source

CLEAN = "line,family,location,yield\n007,A,Évora,1234.5\n1e3,A,Évora,\nx y,B,Beja,987.25\n"


def read(*texts, **options):
    return join_phenotypes([read_phenotypes(source(text), PhenotypeOptions(**options)) for text in texts], {})[0]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
        CLEAN.replace(",", ";").replace("1234.5", "1.234,5").replace("987.", "987,"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        "Trial of 2025,,,\n\n" + CLEAN + ",,,\nMean,,,1110\n",
        CLEAN.replace(",\n", ",NA\n").replace(",A,", ", A ,"),
        CLEAN.replace(",\n", ",-999\n"),
        CLEAN.replace("line,family,location", "Genotype ID,FAMILY,Site"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(saved):
    found = read(saved)
    assert found.records.to_numpy().tolist() == [
        ["007", "Évora", "yield", 1234.5, 1],
        ["x y", "Beja", "yield", 987.25, 1],
    ]
    assert found.families.to_dict() == {"007": "A", "1e3": "A", "x y": "B"}


def test_location_and_year_make_one_environment_and_design_columns_are_no_traits():
    found = read("line,loc,year,rep,plot,yield\na,X,2024,1,101,5\na,X,2025,1,102,6\n")
    assert (found.traits, found.records["environment"].tolist()) == (("yield",), ["X / 2024", "X / 2025"])


def test_a_spoilt_trait_does_not_block_the_others():
    found = read("line,yield,height\na,5,80\nb,dead,81\nc,6,82\n")
    assert len(found.records_of("height")) == 3
    with refused("cell.faulty", row=3, column="yield", cell="dead", fault=Message("number.unreadable")):
        found.records_of("yield")


def test_an_ambiguous_number_is_not_guessed():
    unclear = Message("number.decimal_unclear", with_point=1234, with_comma=1.234)
    with refused("cell.faulty", fault=Message("number.more_faults", fault=unclear, count=1)):
        read('line,yield\na,"1,234"\nb,"2,345"\n').records_of("yield")


def test_filters_and_entry_types():
    text = (
        "line,family,entry_type,stand,site,yield\na,F,test,9,X,1\nb,F,Check,12,Y,2\nc,F,test,12,X,3\nd,F,test,12,Z,4\n"
    )
    found = read(text, filters=parse_filters(["stand>=10", "site=X", "site=Y"]))
    assert found.records_of("yield")["line"].tolist() == ["b", "c"]
    assert found.families.to_dict() == {"c": "F"}


def test_files_that_share_lines_count_as_environments():
    assert read("line,yield\na,1\nb,2", "line,yield\nb,12\nc,13").records["environment"].nunique() == 2


def test_retests_in_another_file_or_trial_are_not_replicates():
    seasons = read("line,site,yield\na,N,1\nb,N,2", "line,site,yield\nb,N,12\nc,N,13")
    trials = read("line,trial,year,yield\na,T1,2024,1\nb,T1,2024,2\nb,T2,2024,12\nc,T2,2024,13")
    traits = read("line,site,yield\na,N,1\nb,N,2", "line,site,height\na,N,12\nb,N,13")
    assert [found.records["environment"].nunique() for found in (seasons, trials, traits)] == [2, 2, 1]


def test_the_usual_spellings_of_checks_and_a_family_named_nd():
    found = read("line,family,entry type,yield\na,ND,Non-check,1\nb,ND,Local check,2\nc,ND,Parent1,3\nCV%,,,9")
    assert found.lines.iloc[:, :2].to_numpy().tolist() == [["ND", "candidate"], ["ND", "check"], ["ND", "parent"]]
