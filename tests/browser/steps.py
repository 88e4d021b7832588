"""What a user does, in Playwright's terms."""

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect


def settle(page):
    """Waits until the page has stood finished for a moment: a click starts its rerun a little later."""
    page.wait_for_function(
        """() => {
            const busy = document.querySelector('[data-testid=stApp]')?.dataset.testScriptState !== 'notRunning';
            if (busy || !window.calmSince) window.calmSince = Date.now();
            return Date.now() - window.calmSince > 400 && !(window.calmSince = 0);
        }""",
        polling=50,
    )


def click(page, name):
    page.get_by_role("button", name=name).first.click()
    settle(page)


def create_project(page, name):
    page.goto("/")
    page.get_by_label("Project name").fill(name)
    click(page, "Create project")
    expect(page.get_by_role("heading", name="Data", exact=True)).to_be_visible()


def upload_box(page, label):
    """By its label, never by its place: while a page loads, Streamlit may draw later boxes before the first."""
    return page.get_by_test_id("stFileUploaderDropzone").and_(page.get_by_label(label)).locator("input[type=file]")


def upload(page, label, path):
    upload_box(page, label).set_input_files(path)
    expect(page.get_by_role("code").filter(has_text=path.name).first).to_be_visible()
    settle(page)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path()


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    settle(page)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label).first
    wanted = page.get_by_role("option", name=option, exact=True)
    # A list closes if the page moves under it, as it does while a section unfolds.
    for timeout in (3000, None):
        box.click()
        box.fill(option)
        try:
            wanted.click(timeout=timeout)
            break
        except PlaywrightTimeout:
            if timeout is None:
                raise
            page.keyboard.press("Escape")
    settle(page)


def go(page, route):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=route).click()
    settle(page)


def open_experts(page):
    page.get_by_text("For experts").click()
    settle(page)


def await_history_script(page):
    page.wait_for_function("window.winnowHistory")
    settle(page)


def open_demo_named(page, key):
    page.goto("/")
    page.locator(f".st-key-demo-{key} button").click()
