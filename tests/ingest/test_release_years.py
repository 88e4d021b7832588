"""The column that holds each line's year of release."""

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data import DataSpec, FilesInMemory, PhenotypeFile, PhenotypeOptions, load_dataset
from tests.refusals import refused, said
from tests.support import source, winnow

YEARS = {"Purple": "1863", "Federation": "1901", "Gabo": "1,945", "Gutha": "1982", "Line 7": ""}


def trial(heading="yor", years=YEARS):
    rows = [{"gen": line, "site": site, heading: year} for site in "AB" for line, year in years.items()]
    return pd.DataFrame(rows).assign(**{"yield": np.random.default_rng(0).normal(5, 1, len(rows)).round(2)})


def read(table, traits=(), **options):
    files = FilesInMemory()
    spec = DataSpec(phenotypes=(PhenotypeFile(files.add(source(table)), PhenotypeOptions(**options)),))
    return load_dataset(spec.with_traits(traits), files)


@pytest.mark.parametrize("heading", ["yor", "Year of release", "Ano de lançamento", "RELEASED"])
def test_a_column_of_release_years_is_neither_a_trait_nor_the_trials_year(heading):
    phenotypes = read(trial(heading)).phenotypes
    np.testing.assert_array_equal(phenotypes.lines["released"], [1863, 1901, 1945, 1982, np.nan])
    assert phenotypes.traits == ("yield",)
    assert phenotypes.plots["year"].isna().all()
    with refused("trait.not_marked", column=heading):
        phenotypes.find_trait(heading)


def test_the_column_is_a_trait_when_asked_for_or_when_it_holds_no_years():
    asked = read(trial(), traits=["YOR"]).phenotypes
    counts = read(trial("released").assign(released=[3, 8, 12, 5, 9, 4, 7, 11, 2, 6])).phenotypes
    assert (asked.traits, counts.traits) == (("yor", "yield"), ("released", "yield"))
    assert asked.lines["released"].isna().all() and asked.lines["released"].dtype == float


def test_years_as_people_type_them():
    typed = {"A": "1863.0", "B": "1995/96", "C": "c. 1900", "D": "2005-03-01", "E": "95", "F": "NA"}
    dataset = read(trial("since", typed), roles={"since": "released"})
    np.testing.assert_array_equal(dataset.phenotypes.lines["released"], [1863, 1995, 1900, 2005, np.nan, np.nan])
    assert said(dataset.notes, "released.not_years", cells=["95"])


def test_one_row_may_give_the_year_and_a_line_with_two_years_gets_none():
    table = trial()
    table.loc[0, "yor"] = ""
    table.loc[1, "yor"] = "1910"
    dataset = read(table)
    np.testing.assert_array_equal(dataset.phenotypes.lines["released"][:2], [1863, np.nan])
    assert said(dataset.notes, "released.several", lines=["Federation"], years=[1901, 1910])


def test_the_flag_names_the_column(tmp_path):
    trial("since").to_csv(tmp_path / "trial.csv", index=False)
    assert not winnow("inspect", tmp_path / "trial.csv", "--column", "released=since", "--export", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["released"].min() == 1863
