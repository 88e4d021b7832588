"""The demos and the files of plants, in each language."""

import html
import io
import json
import re

import pandas as pd
import pytest

from gs_core.domain.language import read_by, reader_for
from gs_core.features.common.spreadsheets import csv_bytes
from gs_core.features.common.table_words import in_readers_words
from gs_core.features.data import Source, load_dataset
from gs_core.features.families import FamiliesResult, PlantFile, PlantFiles, run_families
from gs_core.features.seasons import CheckChoice, SeasonsResult, SeasonsSpec, checks_in_use
from gs_core.features.seasons.report import Report, html_report, workbook
from gs_core.features.trials import Adjustment
from gs_core.ingest.entry_lists import read_entries
from gs_core.ingest.genotypes.marker_map import read_map
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.methods.simulation.demos import DEMOS
from gs_core.runtime.demos import open_demo, true_values
from gs_core.store.clones import clone_tables
from gs_core.store.projects import Workspace
from gs_core.store.run_names import run_title
from gs_core.store.staleness import spec_of
from pages.common.local_numbers import with_local_numbers
from tests.foreign_words import figure_texts, foreign_words, texts_on, words_in
from tests.pages.driver import visit
from tests.support import data_spec, run_queued

BRAZIL = reader_for("pt-BR")
LOCALES = ("pt-BR", "es-AR", "es-MX")


def demo_in(locale, name, folder):
    with read_by(reader_for(locale)):
        return open_demo(Workspace(folder / locale), name)


@pytest.mark.parametrize("locale", LOCALES[:2])
def test_the_cane_demo_has_the_readers_words_and_the_same_numbers(locale, tmp_path):
    projects = [demo_in(own, "sugarcane", tmp_path) for own in ("en", locale)]
    english, local = (run_families(spec_of(project.jobs()[-1]), project.files) for project in projects)
    assert isinstance(local, FamiliesResult) and local.summary.model == english.summary.model
    pd.testing.assert_series_equal(local.effects, english.effects)
    assert set(local.summary.left_out) == {"row", "column"} and "term.left_out" not in [note.id for note in local.notes]
    plants = [project.draft("plants", PlantFiles).current.read(project.files) for project in projects]
    assert list(plants[0].decisions.fillna(-1)) == list(plants[1].decisions.fillna(-1))
    assert set(plants[0].traits) & set(plants[1].traits) == set() and len(plants[1].traits.columns) == 11
    datasets = [load_dataset(project.data().spec, project.files) for project in projects]
    pd.testing.assert_frame_equal(datasets[0].phenotypes.lines, datasets[1].phenotypes.lines)


@pytest.mark.parametrize("name", sorted(DEMOS.keys() - {"sugarcane", "tetraploid"}))
def test_each_demo_analyses_the_traits_under_their_translated_names(name, tmp_path):
    project = demo_in("pt-BR", name, tmp_path)
    data = project.data().spec
    traits = set(load_dataset(data.records_only, project.files).phenotypes.traits)
    assert traits == set(true_values(project, data)) and any("produtividade" in trait for trait in traits)
    spec = spec_of(project.jobs()[-1])
    assert set(spec.adjustments if name == "programme" else getattr(spec, "training", spec).traits) <= traits


def test_a_runs_title_is_stored_in_english_and_read_in_any_language(tmp_path):
    project = demo_in("pt-BR", "sugarcane", tmp_path)
    run = project.jobs()[-1]
    assert run_title(run) == run.title == "Families by cane (t/ha)"
    with read_by(reader_for("es")):
        assert run_title(run) == "Familias por caña (t/ha)"
        project.workspace.queue.rename(run, "Families")
        assert run_title(project.job(run.id)) == "Families"


@pytest.mark.parametrize("locale", LOCALES)
def test_a_downloaded_sheet_of_plants_reads_back_the_same(locale, project):
    places = {name: ["1", "2"] for name in ("site", "experiment", "replicate", "block", "plot", "row", "column")}
    sheet = pd.DataFrame(places | {"family": ["A", "B"], "plant": ["3", "4"], "weight": [1.234, 18.5]})
    sheet["decision"] = ["select", "discard"]
    read = []
    for own in ("en", locale):
        with read_by(reader_for(own)):
            content = csv_bytes(in_readers_words(sheet, ["weight"]))
        read.append(PlantFile(project.files.add(Source("plants.csv", content))).read(project.files))
    assert "family" not in pd.read_csv(io.BytesIO(content), sep=None, engine="python")
    pd.testing.assert_frame_equal(read[0].labels, read[1].labels)
    assert list(read[1].decisions) == [1, 0] and list(read[1].traits["weight"]) == [1.234, 18.5]


@pytest.mark.parametrize(
    ("printf", "values", "step"),
    [
        ("%.2f", [1.0], 0.01),
        ("%.4g", [123.456, 0.5], 0.1),
        ("%.9g", [5234, 0.00012], 1e-5),
        (None, [2024.0], None),
        (None, [4569.117], 1e-3),
        ("%.3g", [51.2, 1.3, 0.00498], 1e-3),
        ("%.3g", [4569.117], 1),
    ],
)
def test_a_tables_decimals_take_the_readers_mark_and_keep_their_digits(printf, values, step):
    columns = {"x": {"label": "X", "type_config": {"type": "number", "format": printf}}}
    assert with_local_numbers(pd.DataFrame({"x": values}), columns)[1] == columns
    with read_by(BRAZIL):
        settings = with_local_numbers(pd.DataFrame({"x": values}), columns)[1]["x"]["type_config"]
    assert settings.get("step") == pytest.approx(step) and settings["format"] == ("localized" if step else printf)


@pytest.mark.parametrize(
    ("printf", "values", "drawn"),
    [
        ("%.1f", [2.389, -0.285], [2.4, -0.3]),
        ("%.0f", [3852.92], [3853]),
        ("%.10g", [4334, -74.27, 0.00912], ["4334", "-74,27", "0,00912"]),
    ],
)
def test_a_tables_cells_are_rounded_as_in_english(printf, values, drawn):
    table = pd.DataFrame({"x": values})
    with read_by(BRAZIL):
        cells, _ = with_local_numbers(table, {"x": {"type_config": {"type": "number", "format": printf}}})
    assert list(cells["x"]) == drawn and list(table["x"]) == values


@pytest.mark.parametrize("locale", LOCALES[:2])
def test_every_lesson_and_exercise_is_in_the_readers_language(locale):
    page = visit("learn", locale=locale)
    texts = set()
    for position in range(len(page.main.selectbox[0].options)):
        # AppTest writes the options itself, outside the page's thread.
        with read_by(reader_for(locale)):
            page.main.selectbox[0].select_index(position).run()
        assert not page.exception
        texts.update(texts_on(page))
    assert len(texts) > 150 and foreign_words(texts, reader_for(locale).language) == {}


@pytest.mark.parametrize("locale", LOCALES[:2])
def test_the_report_and_the_workbook_of_the_seasons_have_no_english(locale, tmp_path):
    project = demo_in(locale, "programme", tmp_path)
    run_queued(project)
    result = project.result(project.runs("seasons")[0], SeasonsResult)
    with read_by(reader_for(locale)):
        report = Report(result, "P", {}, checks_in_use(result, CheckChoice()), clone_tables(project, project.files))
        page = re.sub("(?s)<(script|style)>.*?</(script|style)>", "", html_report(report).decode())
        sheets = pd.read_excel(io.BytesIO(workbook(report)), sheet_name=None, engine="calamine")
    figures = [json.loads(html.unescape(figure)) for figure in re.findall('data-figure="([^"]*)"', page)]
    texts = [html.unescape(re.sub("<[^>]*>", " ", page)), *sheets, *figure_texts(figures)]
    for sheet in sheets.values():
        texts += [*sheet.columns, *{cell for cell in sheet.to_numpy().ravel() if isinstance(cell, str)}]
    names = " ".join(
        [*result.means["line"], *result.trials["trial"], *result.regions["region"], *result.lines["family"]]
    )
    assert len(sheets) > 15 and foreign_words(texts, reader_for(locale).language, words_in(f"{names} Founder")) == {}


def downloaded(table, locale):
    with read_by(reader_for(locale)):
        return Source("download.csv", csv_bytes(in_readers_words(table)))


@pytest.mark.parametrize("locale", LOCALES)
def test_downloaded_entries_and_markers_read_back_as_lines_and_a_map(locale):
    entries = pd.DataFrame(
        {"entry": list("abc"), "family": list("xyz"), "entry_type": ["check", "candidate", "parent"]}
    )
    markers = pd.DataFrame({"marker": ["m1", "m2"], "chromosome": ["1", "1"], "position": [1.5, 20.25]})
    for table, read in ((entries, read_entries), (markers, read_map)):
        english, local = (read(downloaded(table, own), SiteOptions()) for own in ("en", locale))
        pd.testing.assert_frame_equal(local.rows, english.rows)
        assert local.by == english.by and len(local.rows) == len(table)


def test_a_title_is_translated_whatever_the_order_of_its_traits(project, tables):
    project.confirm_data(data := data_spec(project.files, tables))
    run = project.launch(SeasonsSpec(data, {"yield": Adjustment(), "height": Adjustment()}))
    with read_by(BRAZIL):
        assert run_title(run) == "Safras de height, yield"
