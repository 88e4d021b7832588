import io
import re
import zipfile
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
import segno

from gs_core.features.data import DataSpec, FilesInMemory, PhenotypeFile, PhenotypeOptions
from gs_core.features.field_books import BookTrait, book_files, proposed_traits
from tests.field_books import LINES, small_book, table_in
from tests.refusals import refused
from tests.support import source

ODD = ["007", "=1+1", '<img src="x">', "Paraná, 2"]
BOOK = small_book(lines=[*ODD, *LINES[4:]], sites=["North/East?", "South"])
TRAITS = [BookTrait("Yield (t/ha)", minimum=0), BookTrait("rust", "categorical", categories=("low", "high"))]
FILES = book_files(BOOK, TRAITS)


def test_the_workbook_keeps_names_as_text_and_has_an_empty_column_for_each_trait():
    sheets = pd.read_excel(io.BytesIO(FILES["field_book.xlsx"]()), None, engine="calamine", dtype=object)
    plots = sheets["Field book"]
    assert plots["line"].tolist() == BOOK.plots["line"].tolist()
    assert plots[["Yield (t/ha)", "rust"]].isna().all(axis=None)
    assert dict(sheets["About this book"].to_numpy())["Trait: rust"] == "categorical; low, high"
    assert "'=1+1" in set(table_in(FILES["field_book_for_excel.csv"]())["line"])


def test_the_app_gets_a_field_for_each_site_by_its_rules():
    archive = zipfile.ZipFile(io.BytesIO(FILES["field_book_app.zip"]()))
    *fields, traits = archive.namelist()
    assert fields == [
        "field_import/Prelim_North_East_plots_W3FA9C21B_1.csv",
        "field_import/Prelim_South_plots_W3FA9C21B_2.csv",
    ]
    assert all(archive.read(name).startswith(b"plot_id,site,") for name in fields)
    assert [plot for name in fields for plot in table_in(archive.read(name))["plot_id"]] == list(BOOK.plots["plot_id"])
    assert archive.read(traits) == FILES["traits.trt"]()
    assert archive.read(traits).decode().splitlines() == [
        '"trait","format","defaultValue","minimum","maximum","details","categories","isVisible","realPosition"',
        '"Yield (t\uff0fha)","numeric","","0","","","","true","1"',
        '"rust","categorical","","","","","low/high","true","2"',
    ]


def test_only_a_family_trial_has_a_row_for_each_plant():
    assert not [name for name in FILES if name.startswith("plant")]
    plants = table_in(book_files(small_book(plants=3), TRAITS)["plant_book_for_excel.csv"]())
    assert len(plants) == plants["plant_id"].nunique() == 138 * 3
    assert (plants["plant_id"].str.split("_").str[2:].str.join(" ") == plants["plot"] + " " + plants["plant"]).all()


def test_the_map_shows_each_plot_once_and_marks_gaps():
    plots = BOOK.plots.assign(row=BOOK.plots["row"] * 2 - 1, column=BOOK.plots["column"] + 10)
    html = book_files(replace(BOOK, plots=plots), ())["field_map.html"]().decode()
    assert "<img" not in html
    assert html.count("<section>") == 2 * 2 * 2
    shown = [(int(plot), unescape(line)) for plot, line in re.findall(r"<b>(\d+)</b>.*?<br>(.*?)</td>", html)]
    assert sorted(shown) == sorted(zip(plots["plot"], plots["line"], strict=True))
    assert html.count('class="gap"') == 2 * 23 * 16 - len(plots)
    assert html.count('class="check') == 12


@pytest.mark.parametrize(("paper", "n_sheets"), [("a4", 8), ("letter", 6)])
def test_a_label_has_the_code_of_its_plot_id(paper, n_sheets):
    html = FILES[f"labels_{paper}.html"]().decode()
    assert "<img" not in html
    assert html.count("<section>") == n_sheets
    paths = re.findall(r'<path d="(.*?)"', html)
    for path, plot_id in zip(paths, BOOK.plots["plot_id"], strict=True):
        expected = np.pad(segno.make_qr(plot_id, error="m", mask=2).matrix, 4)
        drawn = np.zeros_like(expected)
        for x, y, length in np.array(re.findall(r"M(\d+) (\d+)h(\d+)", path), int):
            drawn[y, x : x + length] = 1
        assert (drawn == expected).all()


def test_measured_traits_are_proposed():
    files = FilesInMemory()
    table = "line,yield,change,rust\nA,4.5,-1,low\nB,6,2,high\n"
    entry = PhenotypeFile(files.add(source(table)), PhenotypeOptions(classes={"rust": ("low", "high")}))
    assert proposed_traits(DataSpec(phenotypes=(entry,), derived={"twice": "2 * yield"}), files) == (
        BookTrait("yield", minimum=0, details="So far 4.5 to 6"),
        BookTrait("change", details="So far -1 to 2"),
        BookTrait("rust", "categorical", categories=("low", "high")),
    )
    assert proposed_traits(DataSpec(), files) == ()


def test_traits_that_could_not_come_back_are_refused():
    for names in (["Row"], ["yield", "Yield"], [" "], ["date"], ["trait"]):
        with refused("book.trait_name_taken"):
            book_files(BOOK, [BookTrait(name) for name in names])
    with refused("book.trait_bounds"):
        book_files(BOOK, [BookTrait("yield", minimum=2, maximum=1)])
    with refused("book.trait_categories"):
        book_files(BOOK, [BookTrait("rust", "categorical")])
