"""The Data page asks what the files leave open, and keeps the answers for the next file."""

import numpy as np

from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec, PhenotypeFile
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from tests.pages.driver import labelled, upload, visit
from tests.support import source
from tests.trial_files import field_trial

PHENOTYPES = 1


def can_confirm(page):
    return not labelled(page.button, "Confirm").disabled


def confirmed(project, page):
    labelled(page.button, "Confirm").click().run()
    return load_dataset(project.data().spec, project.files).phenotypes


def test_answers_settle_a_file_and_serve_the_next_season(project):
    table = field_trial().rename(columns={"rep": "fnord"})
    table["entry type"] = np.where(table["line"] == "L07", "padrinho", "test")
    first, second = (rows for _, rows in table.groupby("year"))
    page = visit("data")
    upload(page, PHENOTYPES, "2023.csv", first)
    assert not can_confirm(page)
    labelled(page.selectbox, "What is").set_value("replicate").run()
    assert not can_confirm(page)
    labelled(page.selectbox, "Lines of the type").set_value("check").run()
    assert labelled(page.multiselect, "Entry types that are checks").value == ["padrinho"]
    assert confirmed(project, page).has("replicate")

    page = visit("data")
    upload(page, PHENOTYPES, "2024.csv", second.assign(Prod=second["yield"] / 1000).drop(columns="yield"))
    assert not [box for box in page.selectbox if box.label.startswith(("What is", "Lines of the type"))]
    assert not can_confirm(page)
    labelled(page.selectbox, "` Prod ` in").set_value("yield").run()
    assert labelled(page.number_input, "Multiplied by").value == 1000
    phenotypes = confirmed(project, page)
    assert np.allclose(phenotypes.values["yield"], table["yield"])
    assert (phenotypes.plots["trial"].nunique(), phenotypes.lines.at["L07", "entry_type"]) == (2, "check")
    assert not [button for button in visit("data").button if button.label == "Discard changes"]


def test_proposals_follow_the_layout_and_the_users_changes_stand(project):
    page = visit("data")
    upload(page, PHENOTYPES, "p.csv", "line,N,S,W,Total\nA,4,5,6,15\nB,5,7,6,18\nC,3,5,4,12\nD,6,6,8,20\n")
    labelled(page.multiselect, "Traits").unselect("W").run()
    assert labelled(page.multiselect, "Traits").value == ["N", "S", "Total"]
    labelled(page.text_input, "The trait columns are").set_value("yield").run()
    assert labelled(page.multiselect, "Traits").value == ["N", "S"]
    assert set(confirmed(project, page).records["environment"]) == {"N", "S"}


def test_genotypes_that_come_later_move_the_line_names(project, tables):
    records = tables["phenotypes"].rename(columns={"line": "Lab code"})
    page = visit("data")
    upload(page, PHENOTYPES, "p.csv", records.assign(name="field " + records["Lab code"].str[::-1]))
    upload(page, 0, "g.csv", tables["genotypes"])
    assert set(confirmed(project, page).plots["line"]) == set(records["Lab code"])


def test_roles_that_were_confirmed_stand_against_any_new_proposal(project):
    table = field_trial().rename(columns={"year": "Safra", "rep": "Replicates"})
    roles = {"line": "line", "Safra": "ignore", "location": "environment", "Replicates": "trait", "yield": "trait"}
    spec = DataSpec(phenotypes=(PhenotypeFile(project.files.add(source(table)), PhenotypeOptions(roles=roles)),))
    project.confirm_data(spec)
    assert project.files.phenotypes(spec.phenotypes[0]).roles == roles
    confirmed(project, visit("data"))
    assert [version.spec for version in project.data_versions()] == [spec]
