"""The tabs that impute, and that design a panel. Neither needs phenotypes."""

from gs_core.store.projects import Workspace
from tests.cheap_panels import programme
from tests.features.test_imputation import stored
from tests.pages.driver import labelled, visit
from tests.support import run_queued


def with_draft():
    project = Workspace().create("p")
    project.save_draft("data", stored(project.files, programme().tables()))
    return project


def test_progeny_are_imputed_and_the_accuracy_is_shown(home):
    project = with_draft()
    labelled(visit("genotypes", project=project.id).button, "Impute").click().run()
    run_queued(project)
    page = visit("genotypes", project=project.id)
    cards = {card.label: float(card.value) for card in page.metric}
    assert cards["Parents' mean, over all lines"] < 0.8 < cards["Within families"] < cards["Over all lines"]
    for tab, n_rows in {"Lines": 94, "Chromosomes": 5, "Panels and tests": 2}.items():
        page.session_state["imputation tab"] = tab
        assert len(page.run().dataframe[0].value) == n_rows and not page.exception


def test_a_panel_is_designed_for_the_pedigrees_parents(home):
    project = with_draft()
    page = visit("genotypes", project=project.id, step="panel")
    assert labelled(page.multiselect, "Parents of the crosses").value == ["P0", "P1", "P2", "P3"]
    labelled(page.number_input, "Markers in the panel").set_value(60).run()
    labelled(page.button, "Design the panel").click().run()
    run_queued(project)
    page = visit("genotypes", project=project.id, step="panel")
    assert page.metric[0].value == "60" and len(page.dataframe[0].value) == 60
    for tab in ("Other sizes", "By cross"):
        page.session_state["panel tab"] = tab
        assert not page.run().exception
    assert len(page.dataframe[0].value) == 6
