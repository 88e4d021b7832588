"""Traits that are worked out from others, through corrections and later seasons."""

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data import (
    DerivedTrait,
    Exclusions,
    TraitDirection,
    TrialsLeftOut,
    deriving,
    load_dataset,
    new_trait_name,
    removing,
)
from gs_core.features.trials import TrialsSpec
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from tests.pages.driver import labelled, visit
from tests.refusals import refused, said
from tests.store.test_updating import (  # noqa: F401
    confirm,
    first_record,
    no_worker,
    plots,
    present_data,
    reasons,
    state,
    trained,
)
from tests.support import finished, stored_result, winnow

# ruff: noqa: F811


def dataset_of(project):
    return load_dataset(present_data(project), project.files)


def values_of(project, trait="bulk"):
    phenotypes = dataset_of(project).phenotypes
    return phenotypes.values[phenotypes.find_trait(trait)].to_numpy()


def derive(project, name="bulk", formula="yield × height / 100"):
    state(project, deriving(name, formula, dataset_of(project).phenotypes, DataHistory(project).facts()))


def bulk(plots):
    return plots["yield"] * plots["height"] / 100


def test_a_derived_trait_is_analysed_as_a_column_of_its_values_would_be(project, plots):
    derive(project)
    other = Workspace().create("typed")
    confirm(other, plots.assign(bulk=bulk(plots)))
    derived, typed = (stored_result(p, finished(p, TrialsSpec(present_data(p), "bulk"))) for p in (project, other))
    pd.testing.assert_frame_equal(derived.entries, typed.entries)
    assert said(derived.notes, "derived.formula", formula='"yield" * "height" / 100')


def test_no_slip_code_exclusion_or_left_out_trial_of_an_input_leaks(project, plots):
    spoilt = plots.copy()
    spoilt.loc[3, "yield"] *= 10
    spoilt.loc[4, "height"] = 999
    spoilt.loc[5, "height"] = np.nan
    confirm(project, spoilt)
    derive(project, "ratio", "yield / height")
    derive(project, "bulk", "ratio * height^2 / 100")
    records = DataHistory(project).snapshot(2).ids.index
    state(project, Exclusions("yield", (records[6],)))
    state(project, Exclusions("ratio", (records[7],)))
    state(project, TrialsLeftOut(("B / 2023",), "yield", "hail"))
    is_out = plots.index.isin(range(3, 8)) | ((plots["location"] == "B") & (plots["year"] == 2023))
    np.testing.assert_allclose(values_of(project), bulk(plots).mask(is_out))
    notes = dataset_of(project).notes_on(["bulk"])
    assert said(notes, "derived.input_records", trait="yield", row=5) and said(
        notes, "left_out.one_trait", reason="hail"
    )
    assert not said(dataset_of(project).notes_on(["height"]), "derived.formula")


def test_inputs_can_be_taken_as_typed_which_makes_a_run_stale(project, plots):
    plots.loc[3, "yield"] *= 10
    confirm(project, plots)
    derive(project)
    run = trained(project, "bulk")
    state(project, DerivedTrait("bulk", present_data(project).derived["bulk"], as_typed=True))
    np.testing.assert_allclose(values_of(project), bulk(plots))
    assert reasons(project, run) == ["stale.formulas"]


def test_a_division_by_zero_is_missing_and_counted(project, plots):
    ears = np.arange(len(plots)) % 7
    confirm(project, plots.assign(ears=ears + 0.5))
    derive(project, "bulk", "yield / (ears - 0.5)")
    np.testing.assert_array_equal(np.isnan(values_of(project)), ears == 0)
    assert said(dataset_of(project).notes, "derived.undefined", count=int((ears == 0).sum()), row=2)


def test_only_the_runs_that_use_a_derived_trait_become_stale(project, plots):
    of_yield = trained(project)
    derive(project)
    derive(project, "twice", "2 * yield")
    runs = [of_yield, trained(project, "bulk"), trained(project, "twice")]
    assert [reasons(project, run) for run in runs] == [[], [], []]
    state(project, Exclusions("height", (first_record(project),)))
    assert [reasons(project, run) for run in runs] == [[], ["stale.exclusions"], []]
    state(project, Exclusions("height", (), restored=(first_record(project),)))
    derive(project, "twice", "3 * yield")
    assert [reasons(project, run) for run in runs] == [[], [], ["stale.formulas"]]
    derive(project, "twice", "2*YIELD")
    state(project, TrialsLeftOut(("B / 2023",), "height", "wrong ruler"))
    assert [reasons(project, run) for run in runs] == [[], ["stale.left_out"], []]


def test_it_keeps_its_values_and_optimum_when_an_input_is_renamed_and_converted(project, plots):
    confirm(project, plots.query("year == 2022"))
    derive(project)
    state(project, TraitDirection("bulk", "optimum", 45))
    confirm(project, plots.assign(**{"yield": plots["yield"] * 1000}).rename(columns={"yield": "Grain (kg/ha)"}))
    facts = DataHistory(project).facts()
    assert facts.derived == {"bulk": '("Grain (kg/ha)" / 1000) * "height" / 100'}
    np.testing.assert_allclose(values_of(project), bulk(plots))
    assert facts.target("bulk").optimum == 45


def test_a_later_column_of_the_same_name_is_used_only_if_it_bears_the_formula_out(project, plots):
    derive(project)
    later = plots.assign(bulk=bulk(plots).round(1), height=plots["height"].mask(plots.index < 3))
    confirm(project, later)
    np.testing.assert_allclose(values_of(project), bulk(later).fillna(later["bulk"]))
    assert said(dataset_of(project).notes, "derived.column_agrees", count=3)
    confirm(project, later.assign(bulk=later["bulk"] * 1000))
    with refused("derived.unusable", trait="bulk") as raised:
        values_of(project)
    assert said(raised.value.message, "derived.column_differs")


def test_a_lost_input_spoils_only_the_traits_that_need_it(project, plots):
    derive(project)
    confirm(project, plots.drop(columns="height"))
    assert dataset_of(project).phenotypes.traits == ("yield",)
    assert said(dataset_of(project).notes, "trait.unknown", trait="height")


def test_loops_taken_names_and_removing_an_input_are_refused(project, plots):
    derive(project)
    derive(project, "half", "bulk / 2")
    facts = DataHistory(project).facts()
    with refused("derived.loop"):
        derive(project, "bulk", "half * 2")
    with refused("derived.name_taken"):
        new_trait_name(" YIELD ", dataset_of(project).phenotypes, facts)
    with refused("derived.in_use", traits=["half"]):
        removing("bulk", facts)
    assert removing("half", facts) == DerivedTrait("half")


def test_the_data_page_previews_saves_and_removes_a_trait(project, plots):
    page = visit("data", project=project.id, tab="Derived traits")
    labelled(page.text_input, "Name of the trait").input("bulk")
    labelled(page.text_input, "Formula").input("yield x heigth")
    labelled(page.button, "Save trait").click().run()
    assert "heigth" in page.error[0].value
    labelled(page.text_input, "Formula").input("yield x height / 100")
    labelled(page.button, "Preview").click().run()
    np.testing.assert_allclose(page.dataframe[0].value["bulk"], bulk(plots)[:8])
    assert present_data(project).derived == {}
    labelled(page.button, "Save trait").click().run()
    assert "bulk" in labelled(visit("trials", project=project.id).selectbox, "Trait").options
    labelled(page.button, "Remove trait").click().run()
    assert not page.exception and present_data(project).derived == {}


@pytest.mark.parametrize("model", [(), ("--fixed", "location:year")])
def test_the_flag_derives_a_trait(plots, tmp_path, model):
    plots.to_csv(tmp_path / "plots.csv", index=False)
    flags = ("--derive", "half=bulk/2", "--derive", "bulk = Yield * height / 100")
    assert not winnow("inspect", tmp_path / "plots.csv", *flags, "--export", tmp_path / "tidy.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "tidy.csv")["half"], bulk(plots) / 2)
    plots.assign(half=bulk(plots) / 2).to_csv(tmp_path / "typed.csv", index=False)
    trial = ("trial", "--trait", "half", "--entry", "line", *model, "--phenotypes")
    assert not winnow(*trial, tmp_path / "plots.csv", *flags, "--out", tmp_path / "derived")
    assert not winnow(*trial, tmp_path / "typed.csv", "--out", tmp_path / "typed")
    pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / name / "entries.csv") for name in ("derived", "typed")))
    assert winnow("inspect", tmp_path / "plots.csv", "--derive", "a=b", "--derive", "b=a") == 2
