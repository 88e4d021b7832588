"""A shortlist of scored plants takes the field list of the Families page, and follows its file."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.features.clones import origins
from gs_core.features.families import (
    CullingRule,
    FamiliesSpec,
    NetworkSettings,
    PickingRules,
    PlantFile,
    PlantFiles,
    QuotaRule,
    SelectorSpec,
)
from gs_core.features.shortlists import Column, models_of, starting_from
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import simulate_plants
from gs_core.store.history import DataHistory
from gs_core.store.quotas import quota_draft
from gs_core.store.shortlists import create_shortlist, shortlists_of
from tests.fields import field, plot_data
from tests.pages.driver import labelled, visit
from tests.support import finished, library_of, source

PLOTS = field(n_lines=12)[0].rename(columns={"line": "family"}).assign(plot=range(101, 137))
PLANTS = PLOTS[["plot", "family"]].merge(pd.DataFrame({"row": range(1, 5)}), how="cross")
PLANTS = PLANTS.assign(column=PLANTS["plot"] - 100, plant=[f"S{number}" for number in range(len(PLANTS))])
PLANTS = PLANTS.join(simulate_plants(np.full(len(PLANTS), 0.4), np.random.default_rng(0)))
PLANTS["smut"] = np.where(PLANTS.index % 3 == 0, "yes", "no")


@pytest.fixture
def shortlist(project):
    project.confirm_data(plot_data(PLOTS, project.files))
    ranking = finished(project, FamiliesSpec(project.data().spec, ("yield",)))
    project.save_draft(quota_draft(ranking), QuotaRule(typed=dict.fromkeys(PLOTS["family"].unique()[:6], 4)))
    project.save_draft("picking", PickingRules((CullingRule("smut", barred=("yes",)),), reallocate=True))
    entry = PlantFile(project.files.add(source(PLANTS, "plants.csv")))
    project.save_draft("plants", PlantFiles((entry,)))
    selector = finished(project, SelectorSpec(entry, CANE_TRAITS, n_folds=2, network=NetworkSettings((2,), 5, 1)))
    library = library_of(project)
    model = list(models_of(library.run(selector.id)))[-1]
    return create_shortlist(project, "Plants", starting_from(Column("", selector.id, "", model, plants=entry), library))


def on_field_list():
    page = visit("families")
    page.session_state["families step"] = "3. Pick plants"
    page.session_state["picking part"] = "Field list"
    return next(table.value for table in page.run().dataframe if "reason" in table.value).set_index("plant")


def listed(page):
    assert not page.exception and not page.error
    return next(table.value for table in page.dataframe if "Why" in table.value).set_index("Plant")


def test_a_shortlist_takes_exactly_the_field_lists_plants_and_tells_when_those_change(project, shortlist):
    page = visit("shortlists")
    unrelated = listed(page)
    taken = listed(labelled(page.button, "Take the field list").click().run())
    picked = on_field_list()
    assert len(picked) > 10
    assert set(taken.index) == set(picked.index) != set(unrelated.index)
    assert taken["probability of selection"].to_dict() == pytest.approx(picked["probability"].to_dict())
    places = PLANTS.set_index("plant").loc[taken.index, ["row", "column"]].astype(str)
    assert taken[["Row", "Column"]].to_numpy().tolist() == places.to_numpy().tolist()
    assert not any("Out of date" in warning.value for warning in page.warning)

    project.save_draft("picking", PickingRules())
    retaken = listed(labelled(page.run().button, "Take the present field list").click().run())
    assert set(retaken.index) == set(on_field_list().index) != set(taken.index)


def test_a_corrected_file_of_plants_marks_the_list_until_it_is_taken(project, shortlist):
    best = listed(visit("shortlists")).index[0]
    corrected = project.files.add(source(PLANTS[PLANTS["plant"] != best], "plants.csv"))
    project.save_draft("plants", PlantFiles((replace(shortlist.spec.columns[0].plants, file=corrected),)))
    page = visit("shortlists")
    assert best not in listed(labelled(page.button, "Take the present file").click().run()).index
    assert {column.plants.file for column in shortlists_of(project)[0].spec.columns} == {corrected}


def test_the_listed_plants_are_promoted_to_clones(project, shortlist):
    page = visit("shortlists")
    plants = listed(page).index
    page.session_state["promote shortlist"] = True
    labelled(page.run().button, f"Promote {len(plants)} plants").click()
    page.session_state["promote shortlist"] = True
    assert not page.run().exception
    clones = origins(DataHistory(project).facts())
    assert {clone.plant["plant"] for clone in clones} == set(plants)
