"""axe-core on every page, tab and lesson at 1366 × 768, light and dark. Name a folder to get screenshots too."""

import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.clicks import closed_tabs, cold_page
from benchmarks.common import conclude
from gs_core.store.projects import Workspace
from pages.common.downloads import file_stem
from pages.common.routes import ROUTES
from tests.browser.axe import add_axe, serious_findings
from tests.browser.steps import click, go, settle
from tests.whole_project import with_every_kind_of_run


def every_view(page: Page) -> Iterator[str]:
    for route in ROUTES:
        go(page, route.capitalize())
        yield route
        for name, tab in closed_tabs(page, set()):
            tab.click()
            settle(page)
            yield f"{route}: {name}"
    go(page, "Learn")
    while (onward := page.get_by_role("button", name="Next:")).count():
        name = onward.inner_text().partition("Next:")[2].strip()
        click(page, "Next:")
        yield f"learn: {name}"


def main() -> None:
    findings = {}
    with cold_page() as (page, _):
        with_every_kind_of_run(Workspace().create("Benchmark"))
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            page.goto("/")
            add_axe(page)
            for view in every_view(page):
                findings[theme, view] = serious_findings(page, theme)
                for folder in sys.argv[1:]:
                    page.screenshot(path=Path(folder) / f"{file_stem(theme, view)}.png")
    faulty = {place: found for place, found in findings.items() if found}
    print(f"{len(findings)} views, {len(faulty)} with a serious finding", *faulty.items(), sep="\n")
    conclude({"no serious finding": not faulty})


if __name__ == "__main__":
    main()
