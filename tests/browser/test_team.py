import pytest
from playwright.sync_api import expect

from gs_core.domain.traits import Target
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.browser.machine import Server, new_visitor
from tests.browser.provider import provider, sign_in_settings
from tests.browser.steps import choose, click, go, open_tab, settle
from tests.support import data_spec, eventually, quick, shortlist_spec

OWNER, COLLEAGUE = "owner@example.org", "colleague@example.org"


@pytest.fixture
def team(browser, tmp_path):
    """Under a path, as behind a proxy."""
    server, settings = Server(), tmp_path / "sign-in.toml"
    server.url += "/winnow"
    with provider() as provider_url:
        settings.write_text(sign_in_settings(provider_url, server.url))
        server.start("--url", server.url, "--sign-in", str(settings))
        yield server
        server.stop()


def signed_in(browser, server, email, link):
    page = new_visitor(browser, server)
    page.goto(server.url + link)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    expect(page.get_by_text("Secret trial")).to_have_count(0)
    settle(page)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("E-mail").fill(email)
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def test_sign_in_keeps_a_cold_deep_link_and_roles_hold(browser, team, tables):
    project = Workspace(actor=OWNER).create("Secret trial")
    shortlist = create_shortlist(project, "Best of all", shortlist_spec(project, tables))
    link = f"/shortlists?project={project.id}&shortlist={shortlist.id}"
    colleague = signed_in(browser, team, COLLEAGUE.upper(), link)
    expect(colleague.get_by_text("The project of this link is not here")).to_be_visible()

    owner = signed_in(browser, team, OWNER, "/")
    click(owner, "People")
    owner.get_by_label("E-mail address").fill(COLLEAGUE)
    click(owner, "Set role")
    eventually(lambda: project.access.people().get(COLLEAGUE) == "viewer")
    colleague.reload()
    expect(colleague.get_by_text("are on the list")).to_be_visible()
    expect(colleague.get_by_text("You are a viewer")).to_be_visible()
    expect(colleague.get_by_role("slider")).to_have_count(0)

    choose(owner, "Role", "Editor")
    click(owner, "Set role")
    eventually(lambda: project.access.people().get(COLLEAGUE) == "editor")
    colleague.reload()
    open_tab(colleague, "Card")
    colleague.get_by_label("Reason").fill("lodged")
    click(colleague, "Force out")
    forced = eventually(lambda: shortlists_of(project)[0].spec.rules.overrides)
    assert [(made.keep, made.actor, made.reason) for made in forced.values()] == [(False, COLLEAGUE, "lodged")]
    go(colleague, "Data")
    colleague.get_by_text("Environments, weather, soil, a map and more").click()
    expect(colleague.get_by_text("Template for omics")).to_be_visible()
    expect(colleague.get_by_text("path of a file")).to_have_count(0)
    colleague.get_by_role("button", name="Sign out").click()
    expect(colleague.get_by_role("button", name="Sign in")).to_be_visible()

    stranger = signed_in(browser, team, "unverified@example.org", "/")
    expect(stranger.get_by_text("gave no verified one")).to_be_visible()
    for page in (owner, colleague, stranger):
        page.context.close()


def test_ten_visitors_with_five_queued_jobs_see_only_their_own(browser, server, tables):
    projects, visitors = [], [new_visitor(browser, server) for _ in range(10)]
    for at in range(10):
        projects.append(project := Workspace().create(f"Project {at}"))
        own = tables | {"phenotypes": tables["phenotypes"].rename(columns={"yield": f"trait{at}"})}
        project.confirm_data(data_spec(project.files, own))
    for at, project in enumerate(projects[:5]):
        spec = PredictionSpec(project.data().spec, (f"trait{at}",), (quick("gblup"),))
        project.launch(spec)
    for at, (page, project) in enumerate(zip(visitors, projects, strict=True)):
        page.goto(f"/{'results' if at < 5 else 'train'}?project={project.id}", wait_until="commit")
    eventually(lambda: all(project.runs("prediction") for project in projects[:5]), 300)
    for at, page in enumerate(visitors):
        expect(page.get_by_role("button", name="Make a shortlist" if at < 5 else "Start training")).to_be_visible()
    for page in visitors[5::2]:
        page.get_by_text("Less is better").click()
    eventually(lambda: all(DataHistory(project).facts().statements for project in projects[5::2]))
    for at, (page, project) in enumerate(zip(visitors, projects, strict=True)):
        settle(page)
        expect(page.get_by_role("combobox", name="Project")).to_have_value(project.name)
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
        assert [other for other in range(10) if f"trait{other}" in page.content()] == [at]
        assert DataHistory(project).facts().target(f"trait{at}") == (Target("less") if at in (5, 7, 9) else None)
        page.context.close()
