from gs_core.features.designs import DesignResult, DesignSpec, Entry, Site
from gs_core.store.field_books import book_of, saved_books
from gs_core.store.shortlists import create_shortlist
from tests.pages.driver import edit_cell, every_tab, labelled, upload, visit
from tests.support import finished, run_queued, shortlist_spec, worked_out

ENTRIES = (Entry("*Check*", True), *(Entry(f"<b>L{number}") for number in range(19)))


def draft(project):
    return project.draft("design", DesignSpec)


def test_an_uploaded_list_is_edited_and_made_into_the_advised_design(project):
    page = visit("designs", project=project.id)
    upload(page, 0, "Stage 1.csv", "line,seed\n" + "".join(f"L{number},1\n" for number in range(30)))
    labelled(page.multiselect, "Checks").set_value(["L0", "L1"]).run()
    edit_cell(page, page.dataframe[0], 0, "seed", None)
    page = visit("designs", project=project.id)
    edit_cell(page, page.dataframe[0], 1, "seed", None)
    assert draft(project).name == "Stage 1"
    assert draft(project).entries[:3] == (Entry("L0", True), Entry("L1", True), Entry("L2", seed=1))

    page = visit("designs", project=project.id, step="design")
    assert "Advised: Augmented" in page.success[0].value
    labelled(page.button, "Make the design").click().run()
    run_queued(project)
    assert project.result(project.runs("design")[0], DesignResult).summary.design == "augmented"


def test_a_shortlist_gives_its_lines(project, tables):
    spec = shortlist_spec(project, tables)
    create_shortlist(project, "Best", spec)
    labelled(visit("designs", project=project.id).button, "Take its entries").click().run()
    assert tuple(draft(project).lines) == worked_out(project, spec).selected_entries


def test_a_design_that_does_not_fit_cannot_be_launched(project):
    project.save_draft("design", DesignSpec(ENTRIES, (Site("A", 5, 6),), "alpha"))
    page = visit("designs", project=project.id, step="design")
    assert page.error and "Partially replicated" in page.success[0].value
    assert not [button for button in page.button if button.label == "Make the design"]


def test_a_swap_after_saving_makes_a_second_book_and_keeps_the_first(project):
    finished(project, DesignSpec(ENTRIES, design="rcbd", year=2027))
    labelled(visit("designs", project=project.id, step="field").button, "Save the field book").click().run()
    page = visit("designs", project=project.id, step="field")
    labelled(page.selectbox, "Swap plot").set_value(101)
    labelled(page.selectbox, "with plot").set_value(102).run()
    labelled(page.button, "Swap").click().run()
    assert "another book" in page.info[0].value
    labelled(page.button, "Save the field book").click().run()
    first, second = (book_of(project, saved).plots["line"].tolist() for saved in saved_books(project))
    assert second == [first[1], first[0], *first[2:]]


def test_every_tab_opens_with_sparse_testing(project):
    spec = DesignSpec(ENTRIES, (Site("[A](x)", 5, 6, "R1C1"), Site("B")), "sparse", plots=36)
    project.save_draft("design", spec)
    finished(project, spec)
    assert not any(page.error for page in every_tab("designs", project=project.id))
