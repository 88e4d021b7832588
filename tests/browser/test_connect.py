from playwright.sync_api import expect

from gs_core.features.prediction.spec import PredictionSpec
from gs_core.features.shortlists import starting_from
from gs_core.features.shortlists.spec import Column
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist
from tests.browser.steps import choose, click, go
from tests.fetching import files_with
from tests.mock_brapi import PASSWORD, TOKEN, USER, Breedbase, trial_tables
from tests.support import finished, library_of, quick, worked_out


def test_trials_come_from_breedbase_and_a_shortlist_goes_back(page, home):
    project = Workspace().create("Barley")
    with Breedbase(trial_tables()) as mock:
        page.goto("/connect")
        for label, text in {"Address of the server": mock.url, "User name": USER, "Password": PASSWORD}.items():
            page.get_by_role("textbox", name=label).fill(text)
        click(page, "Connect")
        click(page, "Choose all 3")
        page.get_by_text("Fetch genotypes too").click()
        choose(page, "Genotypes to fetch", "50K array (77 × 50)")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Fetch", exact=True).click()
        click(page, "Accept as a new version")
        expect(page.get_by_text("Version 1 of the data has all of this")).to_be_visible()

        run = finished(project, PredictionSpec(project.data().spec, (mock.heading("yield"),), (quick("gblup"),)))
        spec = starting_from(Column("", run.id, "", "gblup"), library_of(project))
        create_shortlist(project, "Stage 2", spec)
        go(page, "Shortlists")
        click(page, "Send to a database")
        expect(page.get_by_text("This makes a new list")).to_be_visible()
        assert mock.writes == []
        click(page, "Send the list")
        expect(page.get_by_text("is on")).to_be_visible()
    assert [made["data"] for made in mock.lists] == [list(worked_out(project, spec).selected_entries)]
    assert files_with(PASSWORD, home) == files_with(TOKEN, home) == []
