"""Shortlists and meetings in each language: what is stored, what is shown, and what reads back."""

import html
import io
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from gs_core.domain.language import read_by, reader_for
from gs_core.domain.plain import to_json
from gs_core.features.advancement import entry_list, stages_in
from gs_core.features.advancement.report import Minutes, html_minutes, minutes_workbook
from gs_core.features.common.spreadsheets import csv_bytes
from gs_core.features.common.table_words import in_readers_words
from gs_core.features.data import SiteOptions, Source
from gs_core.features.designs import entries_in_file, entries_in_table
from gs_core.features.shortlists import entry_table, with_overrides, with_recognised_words
from gs_core.features.shortlists.format_1_words import recognised
from gs_core.features.shortlists.report import Heading, html_report, workbook
from gs_core.features.shortlists.stored_words import rules_by_heading
from gs_core.methods.catalogue import ENTRIES
from gs_core.methods.selection.shortlist.rules import Limit
from gs_core.store.meetings import amend_meeting, open_meetings
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import shortlists_of
from tests.foreign_words import foreign_words, texts_on, words_in
from tests.meetings import PLOTS, confirm, facts, listed, recorded, started, stored_programme  # noqa: F401
from tests.pages.driver import edit_cell, every_tab, labelled, visit
from tests.refusals import refused

LOCALES = ("pt-BR", "es-AR")
BRAZIL = reader_for("pt-BR")


@pytest.fixture
def project(listed):  # noqa: F811
    return listed


def english_in(texts, locale):
    names = " ".join(map(str, PLOTS.select_dtypes(exclude="number").stack().unique()))
    given = words_in(names + " ".join(entry.paper for entry in ENTRIES)) | {"yield", "height", "list"}
    without_ids = [re.sub(r"\([0-9a-f]{8}\)", "", text) for text in texts]
    return foreign_words(without_ids, reader_for(locale).language, given)


def texts_in_page(content):
    main = content.decode().partition("<main>")[2].partition("</main>")[0]
    titles = re.findall(r'"(?:text|name|hovertemplate)":("[^"]*")', html.unescape(main))
    return [*map(html.unescape, re.split("<[^>]*>", main)), *map(json.loads, titles)]


def texts_in_workbook(content):
    sheets = pd.read_excel(io.BytesIO(content), sheet_name=None, header=None, engine="calamine")
    return [*sheets, *(cell for sheet in sheets.values() for cell in sheet.to_numpy().flat if isinstance(cell, str))]


def with_many_rules(project):
    shortlist = shortlists_of(project)[0]
    last = shortlist.result().entries.dropna(subset="rank")["entry"].iloc[-1]
    rules = with_overrides(shortlist.spec.rules, [last], keep=True, reason="2", actor="")
    rules = replace(rules, limits={"yield": Limit(-1000.5, 1000.5)}, family_mode="cap", least_reliability=0.01)
    return replace(shortlist, spec=replace(shortlist.spec, rules=rules))


@pytest.mark.parametrize("locale", LOCALES)
def test_a_list_is_the_same_whoever_makes_it_and_its_files_have_no_english(project, locale):
    shortlist = with_many_rules(project)
    english = shortlist.result()
    with read_by(reader_for(locale)):
        result = shortlist.result()
        heading = Heading("A", "B", 1, "2023")
        texts = texts_in_page(html_report(result, heading)) + texts_in_workbook(workbook(result, heading))
        content = csv_bytes(entry_table(result, selected_only=True))
    assert to_json(result.summary) == to_json(english.summary) and result.entries.equals(english.entries)
    assert len(texts) > 100 and english_in(texts, locale) == {}
    in_english = csv_bytes(entry_table(english, selected_only=True))
    read = [entries_in_file(Source("list.csv", own), SiteOptions()).entries for own in (content, in_english)]
    assert read[0] == read[1] and set(result.selected_entries) <= {entry.line for entry in read[0]}


@pytest.mark.parametrize("locale", LOCALES)
def test_amended_minutes_have_no_english_and_the_entry_list_reads_back(project, locale):
    meeting = recorded(project, started(project)).meeting
    amend_meeting(project, meeting.id)
    first, second = (decision.line for decision in meeting.decisions[:2])
    marks = {first: {"stage": "T4", "action": "advance", "is_parent": True}, second: {"stage": "Untested"}}
    record = recorded(project, meeting, marks)
    evidence = shortlists_of(project)[0].latest_version().result()
    entries = entry_list(record.meeting, evidence, facts(project))
    with read_by(reader_for(locale)):
        minutes = Minutes(record, evidence, facts(project), "A", "B")
        texts = texts_in_page(html_minutes(minutes)) + texts_in_workbook(minutes_workbook(minutes))
        content = csv_bytes(in_readers_words(entries))
    assert len(texts) > 100 and english_in(texts, locale) == {}
    assert entries_in_file(Source("list.csv", content), SiteOptions()).entries == entries_in_table(entries).entries


@pytest.mark.parametrize(
    ("heading", "word", "field", "stored"),
    [("Decisão", "repetir", "action", "repeat"), ("Fase", "Sem teste", "stage", "Untested")],
)
def test_a_meetings_cells_take_the_words_that_they_show(project, heading, word, field, stored):
    labelled(visit("shortlists").button, "Hold a meeting").click().run()
    page = visit("advancement", locale="pt-BR")
    table = page.dataframe[-1]
    assert word in json.loads(table.proto.columns)[heading]["type_config"]["options"]
    assert table.value["Decisão"][0] == "avançar"
    with read_by(BRAZIL):
        edit_cell(page, table, 0, heading, word)
    (meeting,) = open_meetings(project, facts(project)).values()
    assert getattr(meeting.decisions[0], field) == stored


def test_a_stage_cannot_take_the_readers_word_for_released():
    with read_by(BRAZIL), refused("stages.reserved"):
        stages_in("T1, lançada")


def test_no_stage_is_named_as_another_language_names_the_last():
    with refused("stages.reserved"):
        stages_in("T1, T2, Liberada")


def test_a_trait_named_line_does_not_take_the_place_of_the_names(project):
    result = shortlists_of(project)[0].result()
    trait = result.summary.traits[0]
    renamed = replace(
        result,
        summary=replace(result.summary, traits=("Line",)),
        entries=result.entries.rename(columns={f"value of {trait}": "value of Line"}),
    )
    with read_by(BRAZIL):
        table = entry_table(renamed, selected_only=True)
        read = entries_in_file(Source("list.csv", csv_bytes(table)), SiteOptions())
    assert [entry.line for entry in read.entries] == list(table["Linhagem"])


def test_a_meeting_held_in_portuguese_is_stored_in_english(project):
    shortlists_of(project)[0].edit(lambda spec: replace(spec, rules=replace(spec.rules, size=6)))
    with read_by(BRAZIL):
        labelled(visit("shortlists", locale="pt-BR").button, "Fazer uma reunião").click().run()
        page = visit("advancement", locale="pt-BR")
        texts = set(texts_on(page))
        edit_cell(page, page.dataframe[-1], 0, "Genitor", True)
        (meeting,) = open_meetings(project, facts(project)).values()
        labelled(page.button, "Registrar: avançar").click().run()
        confirm(project, PLOTS)
        for route in ("advancement", "shortlists"):
            for page in every_tab(route, locale="pt-BR"):
                assert not page.error
                texts.update(texts_on(page))
        version = shortlists_of(project)[0].latest_version()
        assert version.shown_note == "Para uma reunião"
    assert version.note == "For a meeting" and "Weight of yield" in version.result().summary.rules
    assert meeting.decisions[0].is_parent and meeting.decisions[0].action == "advance"
    assert english_in(texts, "pt-BR") == {}


def test_a_version_of_format_1_has_its_reasons_and_rules_translated(home):
    shutil.unpack_archive(Path(__file__).parents[1] / "store/format_1.zip", home)
    (stored,) = Workspace(actor="editor@example.org").projects()
    saved = shortlists_of(stored)[0].latest_version().result()
    result = with_recognised_words(saved)
    assert list(map(str, result.entries["reason"])) == list(saved.entries["reason"])
    with read_by(BRAZIL):
        rules = {heading: words.worded("page") for heading, words in rules_by_heading(result.summary).items()}
        reasons = set(entry_table(result, selected_only=False)["Por quê"])
    assert rules.items() >= {"Índice": "Soma ponderada", "Peso de yield": "+1 por DP", "Tamanho": "20 vagas"}.items()
    assert len(reasons) == 3 and english_in(reasons, "pt-BR") == {}


@pytest.mark.parametrize(
    "english",
    [
        "yield below 2.5; no value for height",
        "forced in: yield (though yield above 1200)",
        "at least 95% and at most 105% of the checks, which is at least 4.5 and at most 5",
    ],
)
def test_the_parts_of_a_stored_text_are_recognised(english):
    with read_by(BRAZIL):
        assert str(recognised(english)) == english
        assert english_in([recognised(english).worded("page")], "pt-BR") == {}
