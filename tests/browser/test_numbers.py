"""Numbers as they are typed and shown with either decimal mark."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from gs_core.domain.traits import MORE, Target
from gs_core.features.shortlists import with_target
from gs_core.store.history import DataHistory
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.browser.machine import new_visitor
from tests.browser.steps import settle
from tests.support import data_spec, eventually, shortlist_spec

FORMER = 45.0
# For each locale, what is typed and the number that it means. None if its mark may stand for thousands.
TYPED = {
    "pt-BR": {"3.500": None, "3.500,5": None, "1,000,000": None, "2,5": 2.5, "3,500": 3.5, "2.5": 2.5, "0.125": 0.125},
    "es-419": {"3,500": None, "2,5": 2.5, "3.500": 3.5},
    "en-US": {"3,500.5": None, "2,5": 2.5},
}


def stored_optimum(project):
    return shortlists_of(project)[0].spec.rules.goal("yield").optimum


def optimum_box(page):
    page.goto("/shortlists")
    box = page.get_by_role("spinbutton", name=re.compile("timo de|Optimum of"))
    expect(box).to_be_visible()
    page.wait_for_function("window.winnowMarks")
    settle(page)
    return box


def type_into(box, text):
    box.select_text()
    box.press_sequentially(text, delay=20)


@pytest.fixture
def with_optimum(project, tables):
    spec = shortlist_spec(project, tables)
    rules = with_target(spec.rules, "yield", Target("optimum", FORMER), MORE)
    create_shortlist(project, "List", replace(spec, rules=rules))
    return project


@pytest.mark.parametrize("locale", TYPED)
def test_a_box_takes_either_mark_and_keeps_its_value_if_the_mark_is_doubtful(browser, server, with_optimum, locale):
    page = new_visitor(browser, server, locale=locale)
    for typed, meant in TYPED[locale].items():
        box = optimum_box(page)
        type_into(box, typed)
        page.keyboard.press("Enter")
        assert ("3500" in box.evaluate("box => box.validationMessage")) == (meant is None)
        settle(page)
        eventually(lambda meant=meant: stored_optimum(with_optimum) == (meant or FORMER))
    page.context.close()


def test_leaving_a_doubtful_box_stores_nothing_and_presses_nothing(browser, server, with_optimum):
    page = new_visitor(browser, server, locale="pt-BR")
    box = optimum_box(page)
    for leave in (lambda: page.keyboard.press("Tab"), page.get_by_role("button", name="Fazer uma reunião").click):
        type_into(box, "4.600")
        leave()
        settle(page)
        expect(box).to_have_value("45")
        expect(box).to_be_focused()
        assert "3500" in box.evaluate("box => box.validationMessage")
        assert stored_optimum(with_optimum) == FORMER
    page.keyboard.type("4600", delay=20)
    page.keyboard.press("Enter")
    eventually(lambda: stored_optimum(with_optimum) == 4600)
    page.context.close()


@pytest.mark.parametrize(("typed", "optimum"), [("2,5", 2.5), ("3,500", None)])
def test_an_english_table_takes_a_decimal_comma_and_refuses_a_doubtful_one(page, project, typed, optimum):
    project.confirm_data(data_spec(project.files, {"phenotypes": "line,yield\nA,4.5\nB,6\nC,5\n"}))
    page.goto("/data?tab=Units and targets")
    table = page.get_by_test_id("stDataFrame")
    expect(table.locator("td").first).to_be_attached()
    settle(page)
    table.dblclick(position={"x": table.bounding_box()["width"] * 0.9, "y": 52})
    page.locator("#portal textarea").press_sequentially(typed, delay=20)
    page.keyboard.press("Enter")
    settle(page)
    if optimum is not None:
        eventually(lambda: DataHistory(project).facts().target("yield"))
    target = DataHistory(project).facts().target("yield")
    assert (target and target.optimum) == optimum


def test_a_table_with_decimal_commas_rounds_its_numbers(browser, server, project, tables):
    """A table is drawn on a canvas. Its text for screen readers has the numbers that it draws, before any format."""
    shortlist_spec(project, tables)
    texts = {}
    for locale in ("en-US", "pt-BR"):
        page = new_visitor(browser, server, locale=locale)
        page.goto("/results")
        cells = page.get_by_test_id("stDataFrame").first.locator("tbody tr:nth-child(-n+6) td")
        numbers = cells.filter(has_text=re.compile(r"^-?[0-9.]+$"))
        expect(numbers.nth(11)).to_be_attached()
        texts[locale] = numbers.all_text_contents()[:12]
        page.context.close()
    assert texts["pt-BR"] != texts["en-US"]
    for whole, rounded in zip(texts["en-US"], texts["pt-BR"], strict=True):
        assert float(rounded) == round(float(whole), len(rounded.partition(".")[2]))
