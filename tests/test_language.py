"""Who reads which language, and how their numbers, dates and spreadsheets are written."""

import ast
import datetime
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from gs_core.domain.language import ENGLISH, local_day, local_number, read_by, reader, reader_for
from gs_core.domain.messages import Message, tr, tr_count, trait_word
from gs_core.features.common.spreadsheets import csv_bytes
from tests.support import ROOT

BRAZIL = reader_for("pt-BR")


@pytest.mark.parametrize(
    ("browser", "chosen", "language", "number", "day"),
    [
        ("en-GB", "", "en", "12,345.60", "05 Dec 2026"),
        ("de-DE", "", "en", "12,345.60", "05 Dec 2026"),
        ("", "", "en", "12,345.60", "05 Dec 2026"),
        ("pt-BR", "", "pt_BR", "12.345,60", "05 dez. 2026"),
        ("pt", "", "pt_BR", "12.345,60", "05 dez. 2026"),
        ("es-AR", "", "es", "12.345,60", "05 dic 2026"),
        ("es-MX", "", "es", "12,345.60", "05 dic 2026"),
        ("es-419", "es", "es", "12.345,60", "05 dic 2026"),
        ("es-AR", "es_419", "es", "12,345.60", "05 dic 2026"),
        ("es-../x", "", "es", "12.345,60", "05 dic 2026"),
        ("es-MX", "pt_BR", "pt_BR", "12.345,60", "05 dez. 2026"),
        ("pt-BR", "en", "en", "12,345.60", "05 Dec 2026"),
        ("pt-BR", "no such", "pt_BR", "12.345,60", "05 dez. 2026"),
    ],
)
def test_the_language_is_the_chosen_one_or_the_browsers_and_numbers_follow_the_country(
    browser, chosen, language, number, day
):
    with read_by(reader_for(browser, chosen)):
        assert reader().language == language
        assert (local_number(12345.6, ",.2f"), local_day(datetime.date(2026, 12, 5))) == (number, day)
    assert reader() == ENGLISH


def test_a_message_is_worded_for_its_reader_but_the_command_line_stays_english():
    message = Message("individuals.numbers_correlate", r=0.5)
    with read_by(BRAZIL):
        assert "0,50" in message.worded("page") and "família" in message.worded("page")
        assert str(message) == "The numbers by family correlate at 0.50."
        assert ThreadPoolExecutor(1).submit(reader).result() == ENGLISH


def test_plurals_follow_the_count():
    with read_by(BRAZIL):
        promoted = [tr_count("Promote {count:,} plant", "Promote {count:,} plants", n) for n in (1, 1200)]
    assert promoted == ["Promover 1 planta", "Promover 1.200 plantas"]


def test_a_users_text_is_neither_translated_nor_given_other_marks():
    with read_by(BRAZIL):
        assert tr("Only {trait}", trait="Family 1,234.5 {x}") == "Só Family 1,234.5 {x}"
        assert [trait_word(name) for name in ("Family", "cane (t/ha)")] == ["Family", "cana (t/ha)"]


@pytest.mark.parametrize(("browser", "row"), [("pt-BR", '"a;1.5";1234,5'), ("es-MX", "a;1.5,1234.5")])
def test_a_csv_file_has_the_marks_that_the_readers_spreadsheet_expects(browser, row):
    with read_by(reader_for(browser)):
        written = csv_bytes(pd.DataFrame({"line": ["a;1.5"], "value": [1234.5]}))
    assert written.decode("utf-8-sig").splitlines()[1] == row


def run_on_import(node):
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        for part in (node.args, *getattr(node, "decorator_list", ())):
            yield from ast.walk(part)
        return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from run_on_import(child)


def test_nothing_is_translated_on_import_when_no_reader_is_known():
    translating = {"tr", "tr_count", "tr_as", "explain", "glossary", "column_heading", "column_word", "code_word"}
    modules = [path for folder in ("gs_core", "pages") for path in (ROOT / folder).rglob("*.py")]
    early = [
        f"{path.name}:{node.lineno}"
        for path in modules
        if not path.name.endswith("page.py")
        for node in run_on_import(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in translating
    ]
    assert len(modules) > 500 and early == []
