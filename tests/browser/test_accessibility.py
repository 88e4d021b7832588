from pages.common.routes import ROUTES
from tests.browser.axe import add_axe, serious_findings
from tests.browser.steps import download, go, open_tab
from tests.whole_project import with_every_kind_of_run


def test_no_page_has_a_serious_finding_in_either_theme_and_a_plot_can_be_saved(page, project):
    with_every_kind_of_run(project)
    findings = {}
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        page.goto("/")
        add_axe(page)
        for route in ROUTES:
            go(page, route.capitalize())
            findings[theme, route] = serious_findings(page, theme)
    assert {place: found for place, found in findings.items() if found} == {}
    go(page, "Results")
    open_tab(page, "By family")
    page.locator(".js-plotly-plot").hover()
    assert download(page, "Download plot as a PNG").read_bytes().startswith(b"\x89PNG")
