"""In Chromium: clicks and seconds to a first ranking, and the answer to a click on each page of a large project."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

from playwright.sync_api import Locator, Page, expect

from benchmarks.common import DATA, conclude
from benchmarks.full_projects import load_programme, load_soynam
from gs_core.methods.simulation.demos import DEMOS
from gs_core.store.projects import Project, Workspace
from pages.common.routes import ROUTES
from pages.learning.lessons import LESSONS
from tests.browser.machine import chromium, new_visitor, serving
from tests.browser.steps import click, open_demo_named, settle, upload

# From the press to the first frame drawn after the page's script has ended.
STOPWATCH = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    window.watch = {};
    for (const kind of ['pointerdown', 'keydown'])
        addEventListener(kind, () => window.watch = {start: performance.now()}, true);
    new MutationObserver(() => {
        if (app.dataset.testScriptState === 'notRunning')
            requestAnimationFrame(() => window.watch.end = performance.now());
    }).observe(app, {attributeFilter: ['data-test-script-state']});
}"""
Marks = dict[str, bool]


@contextmanager
def cold_page() -> Iterator[tuple[Page, float]]:
    """With an empty workspace, and the time at which its server was started."""
    with tempfile.TemporaryDirectory() as os.environ["WINNOW_HOME"], chromium() as browser:
        start = time.perf_counter()
        with serving() as server:
            yield new_visitor(browser, server), start
            for project in Workspace().projects():
                project.delete()


def wait_for_ranking(page: Page) -> None:
    expect(page.get_by_role("button", name="Download ranking (CSV)")).to_be_visible(timeout=900_000)


def demo() -> Marks:
    with cold_page() as (page, start):
        open_demo_named(page, next(iter(DEMOS)))
        opened = time.perf_counter() - start
        wait_for_ranking(page)
        seconds = time.perf_counter() - start
    print(f"A demo's ranking: one click, {opened:.1f} s after the server's start; on screen after {seconds:.1f} s")
    return {"a demo's ranking within 15 s": seconds < 15}


def own_files() -> Marks:
    """Choosing a file counts as one click, and so does entering the name's field."""
    with cold_page() as (page, start):
        page.goto("/")
        page.evaluate("window.clicks = 0; addEventListener('pointerdown', () => window.clicks++, true)")
        page.get_by_label("Project name").click()
        page.keyboard.type("Wheat")
        click(page, "Create project")
        files = {"Genotypes": "genotypes.csv.gz", "Phenotypes": "phenotypes.csv"}
        for label, name in files.items():
            upload(page, label, DATA / "wheat599" / name)
        for label in ("Confirm and go on", "Start training"):
            click(page, label)
        page.get_by_role("button", name="See results").click(timeout=900_000)
        wait_for_ranking(page)
        n_clicks = page.evaluate("window.clicks") + len(files)
    print(f"The wheat's ranking, with the defaults: {n_clicks} clicks, {time.perf_counter() - start:.0f} s")
    return {"a ranking from two files within eight clicks": n_clicks <= 8}


def answer(page: Page, act: Callable[[], None]) -> float:
    act()
    settle(page)
    watch = page.evaluate("window.watch")
    # A few tabs are drawn with their page, and run no script.
    return (watch.get("end", watch["start"]) - watch["start"]) / 1000


def closed_tabs(page: Page, seen: set[str]) -> Iterator[tuple[str, Locator]]:
    """The last first, so that the tabs within a tab come before it is left."""
    while fresh := [own for own in page.get_by_role("tab", selected=False).all_inner_texts() if own not in seen]:
        seen.add(fresh[-1])
        yield fresh[-1], page.get_by_role("tab", name=fresh[-1], exact=True, selected=False).last


def every_click(load: Callable[[Project], None], routes: Iterable[str]) -> Marks:
    """The first round fills the caches, and the figure is the median of three more."""
    times: dict[str, list[float]] = {}
    with cold_page() as (page, _):
        load(Workspace().create("Benchmark"))
        page.goto("/learn")
        expect(page.get_by_role("slider").first).to_be_visible()
        page.evaluate(STOPWATCH)
        for route in [*routes] * 4:
            link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=route.capitalize())
            times.setdefault(route, []).append(answer(page, link.click))
            for name, tab in closed_tabs(page, set()):
                times.setdefault(f"{route}: {name}", []).append(answer(page, tab.click))
                expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
    return within_a_second(times, "every page and tab")


def soynam() -> Marks:
    return every_click(load_soynam, ROUTES)


def programme() -> Marks:
    """No mark is set at this size."""
    every_click(load_programme, ["families", "results", "shortlists"])
    return {}


def move_control(page: Page, turn: int) -> None:
    if page.get_by_role("slider").count():
        page.get_by_role("slider").first.press("ArrowLeft" if turn % 2 else "ArrowRight")
    else:
        page.get_by_role("combobox").last.click()
        page.get_by_role("option").nth(turn + 1).click()


def lessons() -> Marks:
    times: dict[str, list[float]] = {}
    with cold_page() as (page, _):
        for key in LESSONS:
            page.goto(f"/learn?lesson={key}")
            expect(page.locator(".js-plotly-plot")).to_be_visible()
            page.evaluate(STOPWATCH)
            times[key] = [answer(page, partial(move_control, page, at)) for at in range(4)]
    return within_a_second(times, "every lesson")


def within_a_second(times: dict[str, list[float]], what: str) -> Marks:
    usual = {place: median(own[1:] or own) for place, own in times.items()}
    for place, seconds in usual.items():
        print(f"  {place}: {seconds:.2f} s; at first {times[place][0]:.2f} s")
    n_quick = sum(seconds < 1 for seconds in usual.values())
    print(f"{n_quick} of {len(usual)} clicks within a second: median {median(usual.values()):.2f} s")
    return {f"{what} answers within a second": max(usual.values()) < 1}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (demo, own_files, lessons, soynam, programme)}
    conclude({mark: passed for name in sys.argv[1:] or parts for mark, passed in parts[name]().items()})
