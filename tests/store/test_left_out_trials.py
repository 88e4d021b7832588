"""A trial that the user leaves out counts in no analysis, until it is put back."""

import io
from dataclasses import replace

import pandas as pd
import pytest

from gs_core.features.data import Source, TrialSet, TrialsLeftOut, leaving_out, line_register, load_dataset
from gs_core.features.trials import TrialsSpec
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.transfer import export_project, import_project
from tests.pages.driver import labelled, visit
from tests.refusals import refused, said
from tests.store.test_updating import confirm, no_worker, plots, present_data, reasons, state, trained  # noqa: F401
from tests.support import finished, stored_result

# ruff: noqa: F811
HAIL = TrialsLeftOut(("B / 2023",), None, "hail")


def dataset_of(project):
    return load_dataset(present_data(project), project.files)


def left_out(project):
    return [(entry.trial, entry.trait) for entry in DataHistory(project).facts().left_out_trials]


def test_a_run_gives_what_a_file_without_the_trial_gives_and_says_why(project, plots):
    state(project, HAIL)
    state(project, TrialsLeftOut(("A / 2022",), "height", "wrong ruler"))
    result = stored_result(project, finished(project, TrialsSpec(present_data(project), "yield")))
    other = Workspace().create("without")
    confirm(other, plots.query("location == 'A' or year == 2022"))
    expected = stored_result(other, finished(other, TrialsSpec(present_data(other), "yield")))
    pd.testing.assert_frame_equal(result.entries, expected.entries)
    assert said(result.notes, "left_out.all_traits", trials=["B / 2023"], reason="hail")
    assert not said(result.notes, "left_out.one_trait")
    assert said(stored_result(project, trained(project, "height")).summary.notes, "left_out.one_trait", trait="height")


def test_lines_of_left_out_trials_still_count_as_grown(project, plots):
    before = line_register(dataset_of(project), {})
    state(project, TrialsLeftOut(("A / 2023", "B / 2023"), None, "flood"))
    assert set(dataset_of(project).phenotypes.records["environment"]) == {"A / 2022", "B / 2022"}
    pd.testing.assert_frame_equal(line_register(dataset_of(project), {}), before)


def test_only_the_runs_that_had_values_from_the_trial_become_stale(project, plots):
    confirm(project, plots.assign(height=plots["height"].where(plots["year"] == 2022)))
    data = present_data(project)
    specs = [TrialsSpec(data, "yield"), TrialsSpec(data, "height")]
    specs.append(TrialsSpec(replace(data, trial_set=TrialSet("A", locations=("A",))), "yield"))
    runs = [finished(project, spec) for spec in specs]
    state(project, HAIL)
    assert [reasons(project, run) for run in runs] == [["stale.left_out"], [], []]
    state(project, replace(HAIL, put_back=True))
    state(project, TrialsLeftOut(("A / 2022",), "height", "wrong ruler"))
    assert [reasons(project, run) for run in runs] == [[], ["stale.left_out"], []]


def test_the_fact_follows_a_renamed_trial_and_trait_and_waits_while_the_file_is_away(project, plots):
    state(project, replace(HAIL, trait="yield"))
    renamed = plots.replace({"location": {"B": "Bream"}}).rename(columns={"yield": "grain"})
    confirm(project, renamed.query("year == 2022"))
    assert left_out(project) == []
    confirm(project, renamed.sample(frac=1, random_state=0))
    assert left_out(project) == [("Bream / 2023", "grain")]
    exported = io.BytesIO()
    export_project(project, exported, genotypes=True)
    assert left_out(import_project(Workspace(), Source("p.zip", exported.getvalue()))) == left_out(project)
    state(project, DataHistory(project).facts().left_out_trials[0].putting_back)
    assert left_out(project) == []


def test_a_reason_is_needed_and_a_trial_has_to_remain(project, plots):
    phenotypes = dataset_of(project).phenotypes
    every_trial = tuple(phenotypes.plots["trial"].unique())
    with refused("left_out.no_reason"):
        leaving_out(["B / 2023"], None, "  ", phenotypes)
    with refused("left_out.nothing_left", trait="height"):
        leaving_out(every_trial, "height", "all wrong", phenotypes)
    state(project, TrialsLeftOut(every_trial, "height", "all wrong"))
    with refused("left_out.trait_unmeasured", trait="height"):
        dataset_of(project).phenotypes.find_trait("height")


@pytest.mark.parametrize(("scope", "trait"), [("All traits", None), ("Only yield", "yield")])
def test_the_trials_page_leaves_a_trial_out_and_puts_it_back(project, plots, scope, trait):
    finished(project, TrialsSpec(present_data(project), "yield"))
    page = visit("trials", project=project.id)
    labelled(page.multiselect, "Trials to leave out").select("B / 2023")
    labelled(page.selectbox, "Leave out for").select(scope)
    labelled(page.text_input, "Reason").input("*hail*")
    labelled(page.button, "Leave out").click().run()
    assert left_out(project) == [("B / 2023", trait)]
    assert any(text.value.endswith(": *hail*") for text in page.text)
    labelled(page.button, "Put back").click().run()
    assert not page.exception and left_out(project) == []


def test_trials_can_be_put_back_when_no_other_is_left(project, plots):
    state(project, TrialsLeftOut(("A / 2023", "B / 2023"), None, "flood"))
    confirm(project, plots.query("year == 2023"))
    page = visit("trials", project=project.id)
    labelled(page.button, "Put back").click().run()
    assert not page.exception and len(left_out(project)) == 1
