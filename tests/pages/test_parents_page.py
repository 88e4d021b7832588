"""The tab that checks parents."""

from dataclasses import replace

import pytest

from gs_core.features.data import DataSpec
from gs_core.store.projects import Workspace
from tests.crossing import stored_block
from tests.pages.driver import labelled, visit
from tests.support import run_queued


@pytest.mark.parametrize("is_confirmed", [True, False])
def test_corrections_are_accepted_and_undone(home, is_confirmed):
    project = Workspace().create("p")
    data = stored_block(project)
    if is_confirmed:
        project.confirm_data(data)
    else:
        project.save_draft("data", replace(data, phenotypes=()))

    def corrections():
        spec = project.data().spec if is_confirmed else project.draft("data", DataSpec)
        return [one.line for one in (*spec.corrected_parents, *spec.swaps)]

    address = {"project": project.id, "step": "parents"}
    labelled(visit("genotypes", **address).button, "Check parents").click().run()
    run_queued(project)
    page = visit("genotypes", **address)
    assert [card.value for card in page.metric] == ["27", "4", "6", "2"]
    labelled(page.button, "Accept 2 confident corrections").click().run()
    assert corrections() == ["L6", "L36"] and "Out of date" in page.warning[0].value
    labelled(page.multiselect, "Pairs to exchange").select(0).run()
    labelled(page.button, "Exchange the samples").click().run()
    assert corrections() == ["L6", "L36", "L17"] and not page.subheader

    labelled(page.button, "Bring everything up to date").click().run()
    run_queued(project)
    page = visit("genotypes", **address)
    assert [card.value for card in page.metric] == ["31", "0", "6", "0"]
    labelled(page.button, "Undo all").click().run()
    assert corrections() == [] and not page.exception
    assert len(project.data_versions()) == 4 * is_confirmed
    for label in ("By cross", "All lines"):
        page.session_state["parents tab"] = label
        assert len(page.run().dataframe[-1].value) == {"By cross": 4, "All lines": 37}[label]
