import io
import zipfile

import pandas as pd
import pytest

from gs_core.domain.messages import Message
from gs_core.domain.questions import sowing_key
from gs_core.features.common.spreadsheets import excel_bytes
from gs_core.features.data import first_analysis, sorted_by_kind
from gs_core.features.families import FamiliesSpec, QuotaRule, Quotas, run_families
from gs_core.features.field_books import BookTrait, book_files, plots_with_values
from gs_core.features.trials import TrialsSpec, run_trials
from gs_core.ingest.archives import zipped
from tests.field_books import LINES, database_export, measured, read_back, returned, small_book, table_in
from tests.refusals import refused, said
from tests.support import source, winnow

BOOK = small_book()
FILLED = measured(BOOK)
BARE = FILLED[["plot_id", "yield", "height"]]
LABELS = ["location", "plot", "line", "replicate", "block", "row", "column", "family"]
TRAITS = [BookTrait("yield"), BookTrait("height"), BookTrait("never scored")]
TEST_ROW = FILLED.index[FILLED["line"] == "L01"][0]
TEST_ID = FILLED.at[TEST_ROW, "plot_id"]


def assert_as_planned(dataset, filled=FILLED):
    phenotypes = dataset.phenotypes
    assert sorted(phenotypes.traits) == ["height", "yield"]
    assert not phenotypes.questions
    found = phenotypes.plots[LABELS].join(phenotypes.values[["yield", "height"]])
    expected = filled[filled["type"] != "filler"].astype(dict.fromkeys(LABELS, str))[list(found)]
    found, expected = (table.sort_values(LABELS[:2]).to_numpy().tolist() for table in (found, expected))
    assert found == expected
    assert set(phenotypes.plots["trial"]) == {"North / 2027", "South / 2027"}
    assert set(phenotypes.plots["year"]) == {2027}
    assert sorted(phenotypes.lines.index[phenotypes.lines["entry_type"] == "check"]) == ["Check A", "Check B"]


def filled_workbook():
    sheets = pd.read_excel(io.BytesIO(book_files(BOOK, TRAITS)["field_book.xlsx"]()), None, engine="calamine")
    return excel_bytes(sheets | {"Field book": sheets["Field book"].assign(**VALUES)})


def app_table(book=BOOK, name="field_book_app.zip"):
    archive = zipfile.ZipFile(io.BytesIO(book_files(book, TRAITS)[name]()))
    fields = [table_in(archive.read(name)) for name in archive.namelist() if name.endswith(".csv")]
    return pd.concat(fields, ignore_index=True)


VALUES = FILLED[["yield", "height"]]
WITH_THE_DESIGN = {
    "workbook": filled_workbook,
    "csv": lambda: table_in(book_files(BOOK, TRAITS)["field_book_for_excel.csv"]()).assign(**VALUES),
    "the command's table": lambda: FILLED,
    "with slips": lambda: FILLED.assign(trial=["prelim", *FILLED["trial"][1:]], year=FILLED["year"].astype(float)),
    "app table": lambda: app_table().assign(**VALUES),
    "app database": lambda: database_export(app_table().assign(**VALUES)),
    "two columns named location": lambda: database_export(FILLED),
}
IDS_ALONE = {
    "table": lambda: BARE,
    "database": lambda: database_export(BARE),
    "a trait respelled": lambda: with_cell(database_export(BARE), "trait", "Yield"),
    "scanned": lambda: BARE.iloc[::-1, ::-1].rename(columns={"plot_id": "Código"}),
    "retyped": lambda: BARE.assign(plot_id=" " + BARE["plot_id"].str.lower() + " "),
    "semicolons": lambda: "Harvest\n\n" + BARE.to_csv(index=False, sep=";", decimal=","),
    "with the rest": lambda: BARE.assign(sown="2027-04-02", notes="wet", photo="a.jpg", person=7, spare=""),
    "with a mean": lambda: BARE.to_csv(index=False) + "Mean,61.2,90.1\n",
    "a row copied": lambda: pd.concat([BARE, BARE.head(1)]),
}


@pytest.mark.parametrize("form", [*WITH_THE_DESIGN, *IDS_ALONE])
def test_every_form_joins_its_book(form):
    dataset = read_back([small_book(key="W00000001"), BOOK], (WITH_THE_DESIGN | IDS_ALONE)[form]())
    assert_as_planned(dataset)
    assert {note.id for note in dataset.notes} <= {
        "records.fillers_skipped",
        "table.rows_above_header",
        "table.summaries_skipped",
    }


@pytest.mark.parametrize("form", WITH_THE_DESIGN)
def test_a_full_book_needs_no_stored_one(form):
    assert_as_planned(read_back([], WITH_THE_DESIGN[form]()))


def test_the_apps_zip_gives_one_file_without_notes_on_its_photos():
    members = {"a_table.csv": BARE, "a_database.csv": database_export(BARE)}
    contents = {name: table.to_csv(index=False).encode() for name, table in members.items()}
    photos = {f"plot_data/{number}.jpg": b"\xff\xd8" for number in range(1200)}
    notes = []
    [(kind, member)] = sorted_by_kind([zipped("export.zip", contents | photos)], "phenotypes", notes)
    assert (kind, member.name, notes) == ("phenotypes", "a_database.csv", [])


@pytest.mark.parametrize(
    "parts",
    [
        [BARE[FILLED["location"] == site] for site in ("North", "South")],
        [BARE[["plot_id", "yield"]], database_export(BARE[["plot_id", "height"]], ["height"])],
        [BARE[FILLED["replicate"] == number] for number in (1, 2, 3)],
        [FILLED.assign(height=None, **{"yield": FILLED["yield"].head(30)}), BARE.head(100), FILLED],
    ],
    ids=["by site", "by trait", "by date", "cumulatively"],
)
def test_a_book_in_several_files_has_one_record_for_each_plot(parts):
    dataset = read_back([BOOK], *parts)
    assert_as_planned(dataset)
    assert {note.id for note in dataset.notes} == {"records.fillers_skipped"}


def test_a_later_file_corrects_a_few_values_but_not_a_whole_trait():
    corrected = FILLED.copy()
    corrected.loc[TEST_ROW, "yield"] = 55.5
    dataset = read_back([BOOK], BARE, corrected)
    assert_as_planned(dataset, corrected)
    assert said(dataset.notes, "book.values_corrected", trait="yield", count=1)
    with refused("book.measured_again", trait="height"):
        read_back([BOOK], BARE, BARE.assign(height=BARE["height"] + 20))


def test_two_trials_of_one_name_at_one_site_stay_apart():
    other = small_book(key="W00000001", sites=["North"])
    both = pd.concat([BARE, measured(other, seed=1)[list(BARE)]])
    phenotypes = read_back([BOOK, other], both).phenotypes
    assert phenotypes.plots["trial"].value_counts().to_dict() == {
        "North / 2027 / Prelim W3FA9": 69,
        "North / 2027 / Prelim W0000": 69,
        "South / 2027": 69,
    }
    assert plots_with_values(other, phenotypes).to_numpy().tolist() == [["North", 69, 69, "yield, height"]]


def test_a_site_without_values_is_no_trial():
    phenotypes = read_back([BOOK], FILLED.assign(**VALUES.head(24))).phenotypes
    assert set(phenotypes.plots["trial"]) == {"North / 2027"}
    assert plots_with_values(BOOK, phenotypes)["with_values"].tolist() == [23, 0]


def test_traits_come_back_under_their_own_names():
    names = ["Yield (t/ha)", 'Height "cm"|CO_321:0000020', "=ratio"]
    in_app = table_in(book_files(BOOK, [BookTrait(name) for name in names])["traits.trt"]())["trait"]
    assert not in_app.str.contains(r'[/?<>*|"\\]').any()
    export = database_export(BARE[["plot_id"]].assign(**dict.fromkeys(in_app, BARE["yield"])), list(in_app))
    assert read_back([BOOK], export).phenotypes.traits == tuple(names)


def test_repeated_measures_and_harvests_belong_to_their_plot():
    first = database_export(BARE)
    plots = read_back([BOOK], pd.concat([first, first.assign(number=2, value=first["value"] + 1)])).phenotypes.plots
    assert set(plots.groupby(["trial", "plot"]).size()) == {2}
    plots = read_back([BOOK], pd.concat([BARE.assign(cut=1), BARE.assign(cut=2)])).phenotypes.plots
    assert plots["cycle"].value_counts().to_dict() == {"1": 138, "2": 138}


def with_cell(table, column, cell, row=TEST_ROW):
    changed = table.copy()
    changed.loc[row, column] = cell
    return changed


def test_faults_name_their_cause():
    row = TEST_ROW + 2
    with refused("book.not_here", keys=["W3FA9C21B"]):
        read_back([small_book(key="W00000001")], BARE)
    with refused("book.unknown_ids", row=row, ids=["W3FA9C21B_1_999"]):
        read_back([BOOK], with_cell(BARE, "plot_id", "W3FA9C21B_1_999"))
    with refused("book.unknown_ids", row=row):
        read_back([BOOK], with_cell(FILLED, "plot_id", "W3FA9C21C_1_101"))
    with refused("book.damaged_id", row=row):
        read_back([], with_cell(FILLED, "plot_id", "W3FA9C21C_1_101"))
    with refused("book.damaged_id", row=row, cell="W3FA9C21B_1"):
        read_back([BOOK], with_cell(BARE, "plot_id", "W3FA9C21B_1"))
    with refused("cell.blank_label", row=row):
        read_back([BOOK], with_cell(BARE, "plot_id", ""))
    with refused("book.damaged_id", row=row):
        read_back([BOOK], with_cell(BARE[["plot_id"]].assign(rust="low"), "plot_id", "W3FA9C21B_1"))
    twice = with_cell(BARE, "plot_id", TEST_ID, row=100)
    with refused("book.id_twice", id=TEST_ID, first_row=row, row=102):
        read_back([BOOK], twice)
    with refused("book.id_twice", id=TEST_ID, first_row=row, row=102):
        read_back([BOOK], database_export(twice))
    with refused("book.no_values"):
        read_back([BOOK], book_files(BOOK, TRAITS)["field_book.xlsx"]())
    with refused("table.no_header"):
        read_back([BOOK], BARE.to_csv(index=False, header=False))
    with refused("book.files_differ_in_lines", plots=[TEST_ID]):
        read_back([], FILLED, with_cell(FILLED, "line", "L02"))


def test_a_changed_design_column_is_overruled_with_a_note():
    dataset = read_back([BOOK], with_cell(FILLED, "row", 99))
    assert_as_planned(dataset)
    assert said(dataset.notes, "book.design_prevails", columns=[Message("table.column_name", name="row")])


def test_names_that_a_spreadsheet_mangled_are_no_contradiction():
    mangled = {"007": "7", "3-12": "03-Dec", "MAR5": "46086", "12E3": "1.20E+04", "-x": "#NAME?", "=y": "'=y"}
    mangled |= {"Paraná": "ParanÃ¡", "São 1": "S?o 1", "true": "TRUE", "2.10": "2.1"}
    book = small_book(lines=[*mangled, *LINES[len(mangled) :]])
    filled = measured(book)
    assert_as_planned(read_back([book], filled.assign(line=filled["line"].replace(mangled))), filled)


def line_in_test_plot(dataset):
    plots = dataset.phenotypes.plots
    found = plots[(plots["location"] == "North") & (plots["plot"] == TEST_ID[-3:])]
    return found[["line", "entry_type"]].to_numpy().tolist()


def test_another_line_is_asked_about_and_its_answer_holds_for_all_files():
    sown_otherwise = with_cell(FILLED, "line", "Check A").drop(columns="height")
    files = [BARE[["plot_id", "height"]], sown_otherwise]
    [question] = read_back([BOOK], *files).phenotypes.questions
    assert question.plots == ((TEST_ID, "L01", "Check A"),)
    key = sowing_key(TEST_ID, "Check A")
    assert line_in_test_plot(read_back([BOOK], *files, sown={key: "book"})) == [["L01", "candidate"]]
    corrected = read_back([BOOK], *files, sown={key: "file"})
    assert line_in_test_plot(corrected) == [["Check A", "check"]]
    assert said(corrected.notes, "book.sown_otherwise", plots=[TEST_ID])
    assert read_back([BOOK], with_cell(FILLED, "line", "L02"), sown={key: "file"}).phenotypes.questions
    assert not line_in_test_plot(read_back([BOOK], files[0], with_cell(FILLED, "line", "Filler"), sown={"*": "file"}))


@pytest.mark.parametrize(
    ("design", "name", "has_random_blocks"),
    [
        ("rcbd", "design.complete_blocks", False),
        ("row-column", "design.complete_blocks", False),
        ("alpha", "design.resolvable", True),
        ("augmented", "design.augmented", None),
        ("p-rep", "design.partly_replicated", None),
    ],
)
def test_a_book_is_analysed_by_its_design(design, name, has_random_blocks):
    book = small_book(design, sites=["North"])
    spec, files = returned([book], measured(book)[list(BARE)])
    result = run_trials(TrialsSpec(spec, "yield"), files)
    assert said(result.trials["design"].tolist(), name)
    terms = set(result.trial_variances["term"])
    assert {"row", "column"} <= terms
    assert has_random_blocks is None or ("block" in terms) == has_random_blocks
    means = result.trial_entries.set_index("line")["blue"][LINES]
    assert means.corr(pd.Series(range(len(LINES)), LINES)) > (0.8 if design == "augmented" else 0.95)


@pytest.mark.parametrize("by_plant", [False, True])
def test_a_family_trial_is_ranked_and_leads_to_its_scoring_sheet(by_plant):
    book = small_book("rcbd", sites=["North"], plants=4)
    export = measured(book)[["plot_id", "yield"]]
    if by_plant:
        ids = app_table(book, "plant_book_app.zip")[["plant_id"]]
        of_plot = ids["plant_id"].str[:-2].map(export.set_index("plot_id")["yield"])
        export = ids.assign(**{"yield": of_plot + ids.index % 7 / 10})
    spec, files = returned([book], export)
    assert first_analysis(spec, read_back([book], export).phenotypes) == "families"
    ranking = run_families(FamiliesSpec(spec, ("yield",)), files)
    assert sorted(ranking.effects.index) == LINES
    assert ranking.effects.idxmax() in LINES[-2:]
    sheet = Quotas(ranking, QuotaRule()).scoring_sheet(["vigour"], plants_in_a_plot=book.plants)
    assert set(sheet.groupby("plot").size()) == {4}
    labels = ["plot", "row", "column", "family"]
    assert set(map(tuple, sheet[labels].to_numpy())) <= set(map(tuple, book.plots[labels].astype(str).to_numpy()))


def test_the_command_line_joins_an_export_to_its_book(tmp_path, capsys):
    tables = {"field_book": BOOK.plots, "bare": BARE, "full": FILLED, "other": with_cell(FILLED, "line", "L02")}
    for name, table in tables.items():
        (tmp_path / f"{name}.csv").write_bytes(source(table).whole())
    book = ["--field-book", tmp_path / "field_book.csv"]

    def trial(name, *flags):
        return winnow(
            "trial",
            "--phenotypes",
            tmp_path / f"{name}.csv",
            "--trait",
            "yield",
            "--entry",
            "line",
            "--out",
            tmp_path / name,
            *flags,
        )

    assert trial("bare") != 0
    assert "--field-book" in capsys.readouterr().err
    assert trial("bare", *book) == trial("full") == 0
    assert (tmp_path / "bare/entries.csv").read_text() == (tmp_path / "full/entries.csv").read_text()
    assert trial("other", *book) != 0
    assert "--sown-as" in capsys.readouterr().err
    assert trial("other", *book, "--sown-as", "book") == 0
    assert (tmp_path / "other/entries.csv").read_text() == (tmp_path / "full/entries.csv").read_text()
