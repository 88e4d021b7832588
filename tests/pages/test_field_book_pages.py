from streamlit.testing.v1 import AppTest

from gs_core.features.data import DataSpec, load_dataset
from gs_core.features.families import FamiliesSpec
from gs_core.features.field_books import BookTrait, ChosenTraits
from gs_core.store.field_books import save_book, saved_books
from tests.field_books import database_export, measured, small_book
from tests.pages.driver import edit_cell, labelled, upload, visit
from tests.support import data_spec, finished

BOOK = small_book()
FILLED = measured(BOOK)


def panels(project_id):
    import streamlit as st

    from gs_core.store.field_books import saved_books
    from gs_core.store.projects import Workspace
    from pages.designs import book_files, returning

    project = Workspace().find(project_id)
    book_files.download_panel(project, saved_books(project)[0])
    go_to = returning.go_to
    returning.go_to = lambda route: st.session_state.update(led_to=route)
    try:
        returning.return_panel(project)
    finally:
        returning.go_to = go_to


def open_panels(project, book=BOOK):
    save_book(project, book, "run")
    page = AppTest.from_function(panels, args=(project.id,), default_timeout=60).run()
    assert not page.exception
    return page


def latest(project):
    return load_dataset(project.data().spec, project.files).phenotypes


def test_the_traits_to_record_start_from_the_projects(project):
    project.confirm_data(data_spec(project.files, {"phenotypes": "line,yield,height\nA,4,80\nB,5,90\n"}))
    page = open_panels(project)
    assert page.multiselect[0].value == ["yield", "height"]
    assert project.draft("traits to record", ChosenTraits) is None
    page.multiselect[0].unselect("height").run()
    chosen = project.draft("traits to record", ChosenTraits)
    assert chosen.traits == (BookTrait("yield", minimum=0, details="So far 4 to 5"),)


def test_a_new_trait_in_words_comes_back_by_its_categories(project):
    project.save_draft("traits to record", ChosenTraits((BookTrait("rust"),)))
    page = open_panels(project)
    editor = page.dataframe[0]
    edit_cell(page, editor, 0, "categories", "low / high")
    assert page.run().dataframe[0].proto.id == editor.proto.id
    edit_cell(page, editor, 0, "format", "categorical")
    upload(page, 0, "rust.csv", FILLED[["plot_id"]].assign(rust=FILLED["replicate"].map({1: "high", 2: "low"})))
    labelled(page.button, "Accept").click().run()
    assert latest(project).values["rust"].value_counts().to_dict() == {0: 46, 1: 46}


def test_exports_are_accepted_in_one_click_each(project):
    page = open_panels(project)
    for number, trait in enumerate(["yield", "height"], start=1):
        upload(page, 0, f"{trait}.csv", database_export(FILLED[["plot_id", trait]].head(72), [trait]))
        assert page.dataframe[-1].value["Plots with values"].tolist() == [69, 0]
        labelled(page.button, "Accept").click().run()
        assert (page.session_state["led_to"], project.data().number) == ("trials", number)
    assert latest(project).values.count().to_dict() == {"yield": 69, "height": 69}
    assert saved_books(project)[0].has_values


def test_a_fuller_book_takes_the_place_of_its_namesake(project):
    page = open_panels(project)
    upload(page, 0, "book.csv", FILLED.head(72))
    labelled(page.button, "Accept").click().run()
    for last_step, n_plots in (("Take them out", 69), ("Accept", 138)):
        upload(page.run(), 0, "book.csv", FILLED)
        labelled(page.button, "Replace it").click().run()
        labelled(page.button, last_step).click().run()
        assert page.run().dataframe[-1].value["Plots with values"].sum() == len(latest(project).plots) == n_plots
        assert project.draft("data", DataSpec) == project.data().spec


def test_another_line_is_settled_on_the_data_page(project):
    page = open_panels(project)
    upload(page, 0, "filled.csv", FILLED.assign(line=FILLED["line"].replace("L01", "New")))
    assert not [button for button in page.button if button.label.startswith("Accept")]
    page = visit("data", project=project.id)
    assert labelled(page.button, "Confirm").disabled
    labelled(page.selectbox, "What was sown").select("file").run()
    labelled(page.button, "Confirm").click().run()
    assert latest(project).plots["line"].value_counts()["New"] == 6


def test_a_file_without_ids_is_not_accepted_as_a_book(project):
    page = open_panels(project)
    upload(page, 0, "other.csv", FILLED[["line", "yield"]])
    assert "has no plot IDs" in page.error[0].value
    labelled(page.button, "Take them out").click().run()
    assert not page.error


def test_the_scoring_sheet_has_the_designs_plants(project):
    book = small_book("rcbd", sites=["North"], plants=4)
    page = open_panels(project, book)
    upload(page, 0, "plots.csv", measured(book)[["plot_id", "yield"]])
    labelled(page.button, "Accept").click().run()
    assert page.session_state["led_to"] == "families"
    finished(project, FamiliesSpec(project.data().spec, ("yield",)))
    page = visit("families", project=project.id)
    page.session_state["families step"] = "2. Set quotas"
    page.session_state["quotas tab"] = "Scoring sheet"
    assert labelled(page.run().number_input, "Plants in a plot").value == 4
    assert set(page.dataframe[-1].value.groupby(["row", "column"]).size()) == {4}
