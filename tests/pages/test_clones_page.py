"""The Clones page at each stage of a project, and the withdrawal of a promotion."""

from gs_core.features.clones import origins
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from tests.clones import PLOTS, promoted
from tests.pages.driver import every_tab, labelled, visit
from tests.support import data_spec


def test_a_promotion_is_withdrawn_with_a_reason():
    project = Workspace().create("p")
    project.confirm_data(data_spec(project.files, {"phenotypes": PLOTS}))
    for page in every_tab("clones"):
        assert not page.exception and not page.error
    promoted(project, "family == 'FAB'")
    page = visit("clones")
    labelled(page.multiselect, "Whole promotions").set_value([1])
    labelled(page.button, "Withdraw").click().run()
    assert "reason" in page.error[0].value
    assert len(DataHistory(project).facts().clones) == 9
    labelled(page.text_input, "Reason").set_value("wrong season")
    labelled(page.button, "Withdraw").click().run()
    assert not DataHistory(project).facts().clones
    assert set(page.dataframe[0].value["Withdrawn"]) == {"wrong season"}


def test_a_clone_has_a_card_before_its_first_trial():
    project = Workspace().create("p")
    project.confirm_data(data_spec(project.files, {"phenotypes": PLOTS}))
    promoted(project, "family == 'FAB'")
    first = origins(DataHistory(project).facts())[0]
    about = " ".join(text.value for text in visit("lines", line=first.line).markdown)
    assert "Mother plant" in about and "FAB" in about
