"""A field book that is filled in in Portuguese or Spanish, and the lists that go with it."""

import io
import zipfile

import pandas as pd
import pytest

from gs_core.domain.language import ENGLISH, read_by, reader_for
from gs_core.features.common.spreadsheets import csv_bytes, excel_bytes
from gs_core.features.common.table_words import with_column_words
from gs_core.features.data import (
    DataSpec,
    FilesInMemory,
    PhenotypeFile,
    SiteOptions,
    Source,
    load_dataset,
    read_aliases,
)
from gs_core.features.designs import Entry, editable_table, entries_in_file, with_table_edits
from gs_core.features.field_books import BookTrait, book_files
from tests.field_books import measured, read_back, small_book
from tests.foreign_words import foreign_words
from tests.refusals import refused
from tests.support import source

BOOK = small_book("augmented")
READERS = [reader_for("pt-BR"), reader_for("es-AR"), reader_for("es-MX")]


def filled_in(book, name, reader, trait="yield"):
    with read_by(reader):
        content = book_files(book, [BookTrait(trait)])[name]()
        if name.endswith("xlsx"):
            sheets = pd.read_excel(io.BytesIO(content), None, engine="calamine", dtype=object)
        else:
            sheets = {"": pd.read_csv(io.BytesIO(content), sep=None, engine="python", dtype=str, encoding="utf-8-sig")}
        rows = next(iter(sheets.values()))
        rows[trait] = [40.25 + at / 8 for at in range(len(rows))]
        return Source(name, excel_bytes(sheets) if name.endswith("xlsx") else csv_bytes(rows)), rows


def read(file, book=None):
    files = FilesInMemory()
    books = (files.add(source(book.plots, "field_book.csv")),) if book else ()
    return load_dataset(DataSpec(phenotypes=(PhenotypeFile(files.add(file), books=books),)), files)


@pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader.tag)
@pytest.mark.parametrize(
    ("book", "name", "is_at_hand"),
    [
        (BOOK, "field_book.xlsx", True),
        (BOOK, "field_book_for_excel.csv", False),
        (small_book(plants=2), "plant_book_for_excel.csv", True),
    ],
)
def test_a_book_comes_back_as_the_english_one_does(book, name, is_at_hand, reader):
    file, rows = filled_in(book, name, reader)
    assert {"parcela", "tipo"} < set(rows) and not {"check", "Filler"} & set(rows.to_numpy().ravel())
    local, english = (read(each, book if is_at_hand else None) for each in (file, filled_in(book, name, ENGLISH)[0]))
    tables = [
        each.phenotypes.plots.drop(columns="part").join(each.phenotypes.values).reset_index(drop=True)
        for each in (local, english)
    ]
    pd.testing.assert_frame_equal(*tables)
    assert local.notes == english.notes and not local.phenotypes.questions


def test_a_trait_with_the_name_of_a_heading_stays_a_trait():
    file, _ = filled_in(BOOK, "field_book.xlsx", READERS[0], "Tipo")
    assert list(read(file, BOOK).phenotypes.traits) == ["Tipo"]
    alone = measured(BOOK)[["plot_id", "yield"]].rename(columns={"yield": "Planta"})
    assert list(read_back([BOOK], alone).phenotypes.traits) == ["Planta"]


@pytest.mark.parametrize("reader", READERS[:2], ids=lambda reader: reader.tag)
def test_what_is_printed_is_translated_and_the_apps_files_are_not(reader):
    files = book_files(BOOK, [BookTrait("yield", minimum=0.5)])

    def for_the_app():
        archive = zipfile.ZipFile(io.BytesIO(files["field_book_app.zip"]()))
        return {name: archive.read(name) for name in archive.namelist()}

    english = for_the_app()
    with read_by(reader):
        assert for_the_app() == english
        printed = [files[name]().decode().split("</style>")[-1] for name in ("field_map.html", "labels_letter.html")]
    names = " ".join(BOOK.plots.drop(columns="type").astype(str).to_numpy(str).ravel()).lower().replace("filler", "")
    unknown = foreign_words(printed, reader.language)
    assert [word for word in unknown if word not in names] == []


@pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader.tag)
def test_downloaded_aliases_can_be_uploaded(reader):
    with read_by(reader):
        content = csv_bytes(with_column_words(pd.DataFrame({"alias": ["A 1"], "line": ["A-1"]})))
    assert read_aliases(Source("aliases.csv", content), SiteOptions()) == [("A 1", "A-1")]


@pytest.mark.parametrize(
    "text",
    ["linhagem;tipo;sementes\nA;teste;2,5\nB;testemunha;\n", "línea;tipo;semilla\nA;prueba;2,5\nB;testigo;\n"],
)
def test_a_list_of_entries_is_read_with_the_headings_that_the_page_names(text):
    assert entries_in_file(source(text), SiteOptions()).entries == (Entry("A", seed=2.5), Entry("B", is_check=True))


def test_seed_is_edited_with_a_decimal_comma():
    entries = (Entry("A", seed=0.5), Entry("B", seed=1.125))
    with read_by(READERS[0]):
        assert list(editable_table(entries)["seed"]) == ["0,5", "1,1250"]
        assert with_table_edits(entries, {}, [], []) == entries
        with refused("entries.not_an_amount"):
            with_table_edits(entries, {0: {"seed": "1.500"}}, [], [])


def test_a_check_is_edited_by_the_readers_word():
    with read_by(READERS[0]):
        assert list(editable_table([Entry("A", is_check=True)])["type"]) == ["testemunha"]
        assert with_table_edits([], {}, [{"line": "A", "type": "testemunha"}], []) == (Entry("A", is_check=True),)


@pytest.mark.parametrize(
    "text",
    ["Tratamento;Progênie\n1;RB1\n2;RB2\n", "Entry,Progeny\n1,RB1\n2,RB2\n", "Tratamento;Família\nT1;RB1\nT2;RB2\n"],
)
def test_the_numbers_of_entries_do_not_pass_for_their_names(text):
    with refused("entries.numbers_or_names"):
        entries_in_file(source(text), SiteOptions())


@pytest.mark.parametrize(
    "text", ["line,source\n1,Assis\n2,Jaú\n", "entry,remark\n1,late\n2,\n", "entry,mean\n1,4.5\n2,6\n"]
)
def test_lines_may_be_named_by_numbers(text):
    assert entries_in_file(source(text), SiteOptions()).entries == (Entry("1"), Entry("2"))


def test_entry_numbers_that_were_saved_with_a_point_still_only_number_the_families():
    listed = entries_in_file(source("entry,family\n101.0,F1\n102.0,F2\n"), SiteOptions())
    assert listed.of_families and [entry.line for entry in listed.entries] == ["F1", "F2"]
