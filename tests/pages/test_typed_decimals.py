"""Decimal commas in editable tables."""

import re

import pytest

from gs_core.domain.language import read_by, reader_for
from gs_core.features.data import load_dataset
from gs_core.features.field_books import BookTrait, ChosenTraits
from gs_core.store.field_books import save_book
from pages.common.facts import facts_of
from pages.common.typed_decimals import decimal_column
from tests.field_books import small_book
from tests.pages.driver import edit_cell, labelled, visit
from tests.support import data_spec

PLOTS = "line,environment,yield\nA,Assis,4.5\nB,Assis,6\nC,Assis,5\n"


@pytest.fixture
def confirmed(project):
    project.confirm_data(data_spec(project.files, {"phenotypes": PLOTS}))
    return project


def test_a_point_that_may_mark_thousands_is_refused():
    with read_by(reader_for("pt-BR")):
        any_size = decimal_column("")["type_config"]["validate"]
        degrees = decimal_column("", below_thousand=True)["type_config"]["validate"]
    typed = ["0,5", "-2.25", "3500", "0.125", "", "3.500", "1.234,5", "a"]
    assert [text for text in typed if not re.search(any_size, text)] == ["3.500", "1.234,5", "a"]
    assert re.search(degrees, "-22.715")


def test_an_optimum(confirmed):
    page = visit("data", "pt-BR", tab="Units and targets")
    edit_cell(page, page.dataframe[0], 0, "optimum", "0,5")
    assert facts_of(confirmed).target("yield").optimum == 0.5
    assert list(visit("data", "pt-BR", tab="Units and targets").dataframe[0].value["optimum"]) == ["0,5"]


def test_coordinates(confirmed):
    page = visit("connect", "pt-BR", step="weather")
    labelled(page.button, "Salvar estes dados").click()
    edit_cell(page, page.dataframe[0], 0, "latitude", "-2,5")
    assert load_dataset(confirmed.data().spec, confirmed.files).environments.table.loc["Assis", "latitude"] == -2.5


def test_a_traits_bound_is_stored_as_in_english(confirmed):
    save_book(confirmed, small_book(), "run")
    page = visit("designs", "pt-BR", step="books")
    assert list(page.dataframe[0].value["details"]) == ["Até agora, de 4,5 a 6"]
    edit_cell(page, page.dataframe[0], 0, "maximum", "12,5")
    stored = confirmed.draft("traits to record", ChosenTraits)
    assert stored.traits == (BookTrait("yield", minimum=0, maximum=12.5, details="So far 4.5 to 6"),)
