import pytest

from pages.learning.lessons import LESSONS
from tests.pages.driver import labelled, visit


@pytest.mark.parametrize("key", LESSONS)
def test_a_lesson_answers_at_both_ends_of_its_sliders_and_gives_feedback(key):
    page = visit("learn", lesson=key)
    for end in ("min", "max"):
        for slider in page.slider:
            slider.set_value(type(slider.value)(getattr(slider, end)))
        assert not page.run().exception
    assert page.radio[0].set_value(LESSONS[key].answers[LESSONS[key].right]).run().success


def test_a_programme_ends_after_five_cycles():
    page = visit("learn", lesson="programme", seed="7")
    for _ in range(5):
        labelled(page.button, "Run cycle").click().run()
    assert labelled(page.button, "Run cycle").disabled and any("After cycle 5" in own.value for own in page.markdown)
    assert labelled(page.number_input, "Class").value == 7


def test_a_programmes_cycles_outlast_a_reload_and_a_spoilt_link_runs_only_what_it_can():
    page = visit("learn", lesson="programme", seed="7")
    labelled(page.button, "Run cycle").click().run()
    labelled(page.button, "Run cycle").click().run()
    reloaded = visit("learn", **page.query_params)
    assert reloaded.markdown[-1].value == page.markdown[-1].value and "After cycle 2" in page.markdown[-1].value
    spoilt = visit("learn", lesson="programme", seed="7", cycles="7_genomic-10.genomic-99999")
    assert "After cycle 1" in spoilt.markdown[-1].value
