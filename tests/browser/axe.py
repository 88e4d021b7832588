"""What axe-core finds wrong with a page."""

import os
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.steps import settle
from tests.support import ROOT, missing

AXE = Path(os.environ.get("WINNOW_AXE") or ROOT / ".venv" / "node_modules" / "axe-core" / "axe.min.js")


def add_axe(page):
    if not AXE.exists():
        missing("no axe-core; run `npm install --prefix .venv axe-core`, or set WINNOW_AXE")
    page.evaluate(AXE.read_text(encoding="utf-8"))


def serious_findings(page, theme):
    page.mouse.move(0, 0)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    settle(page)
    # The dark theme changes only colours.
    rules = {"runOnly": ["color-contrast", "link-in-text-block"]} if theme == "dark" else {}
    run = "async options => (await axe.run(options)).violations"
    found = page.evaluate(run, {"resultTypes": ["violations"], **rules})
    serious = [own for own in found if own["impact"] in ("serious", "critical")]
    return [(own["id"], node["html"][:200]) for own in serious for node in own["nodes"]]
