from playwright.sync_api import expect

from tests.browser.steps import await_history_script, choose, click, go, settle


def test_back_leaves_a_lesson_and_the_class_number_outlasts_a_demo(page):
    page.goto("/learn?seed=42")
    await_history_script(page)
    lesson = page.get_by_test_id("stSelectbox").filter(has_text="Lesson").get_by_role("combobox")
    first = lesson.input_value()
    click(page, "Next: 2")
    expect(lesson).not_to_have_value(first)
    page.go_back()
    expect(lesson).to_have_value(first)
    settle(page)

    click(page, "Try it on")
    expect(page.get_by_role("heading", name="Learn", exact=True)).to_have_count(0)
    settle(page)
    go(page, "Learn")
    expect(page.get_by_role("spinbutton", name="Class number")).to_have_value("42")

    choose(page, "Lesson", "Exercise: run a programme")
    click(page, "Run cycle 1")
    page.reload()
    with page.expect_download() as started:
        click(page, "Download programme (CSV)")
    assert started.value.suggested_filename == "programme_42.csv"
