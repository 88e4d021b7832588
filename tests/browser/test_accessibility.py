import os
from pathlib import Path

from playwright.sync_api import expect

from pages.parts.routes import ROUTES
from tests.browser.steps import download, go, open_tab, settle
from tests.support import ROOT, missing
from tests.whole_project import with_every_kind_of_run

AXE = Path(os.environ.get("WINNOW_AXE") or ROOT / ".venv" / "node_modules" / "axe-core" / "axe.min.js")


def serious_findings(page, theme):
    rules = {"runOnly": ["color-contrast", "link-in-text-block"]} if theme == "dark" else {}
    run = "async options => (await axe.run(options)).violations"
    found = page.evaluate(run, {"resultTypes": ["violations"], **rules})
    serious = [own for own in found if own["impact"] in ("serious", "critical")]
    return [(own["id"], node["html"][:200]) for own in serious for node in own["nodes"]]


def test_no_page_has_a_serious_finding_in_either_theme_and_a_plot_can_be_saved(page, project):
    if not AXE.exists():
        missing("no axe-core; run `npm install --prefix .venv axe-core`, or set WINNOW_AXE")
    with_every_kind_of_run(project)
    findings = {}
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        page.goto("/")
        page.evaluate(AXE.read_text(encoding="utf-8"))
        for route in ROUTES:
            go(page, route.capitalize())
            page.mouse.move(0, 0)
            expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
            settle(page)
            findings[theme, route] = serious_findings(page, theme)
    assert {place: found for place, found in findings.items() if found} == {}
    go(page, "Results")
    open_tab(page, "By family")
    page.locator(".js-plotly-plot").hover()
    assert download(page, "Download plot as a PNG").read_bytes().startswith(b"\x89PNG")
