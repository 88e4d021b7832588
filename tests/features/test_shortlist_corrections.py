"""A shortlist's realised gains, limits and checks stay right when the files' names and units are corrected."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.features import shortlists
from gs_core.features.data import DerivedTrait, NamedChecks
from gs_core.features.families import FamiliesSpec
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.features.shortlists import Column, starting_from
from gs_core.features.trials import Adjustment
from gs_core.methods.selection.shortlist.rules import Goal, Limit
from gs_core.store.history import DataHistory
from gs_core.store.shortlists import create_shortlist, shortlists_of
from gs_core.store.updating import start_update
from tests.refusals import said
from tests.seasons import state
from tests.support import data_spec, finished, library_of, quick, run_queued, worked_out
from tests.years import programme

GENOTYPES = programme()["genotypes"]
PLOTS = programme()["phenotypes"]


def confirm(project, plots, genotypes=GENOTYPES):
    project.confirm_data(data := data_spec(project.files, {"genotypes": genotypes, "phenotypes": plots}))
    return data


def list_of_lines(project, data, **adjustment):
    run = finished(
        project, PredictionSpec(data, ("yield",), (quick("gblup"),), adjustments={"yield": Adjustment(**adjustment)})
    )
    return starting_from(Column("", run.id, "", "gblup"), library_of(project))


def realised(project, shortlist):
    library = library_of(project)
    return shortlists.realised_gains(
        shortlist, library.dataset(library.facts.applied_to(library.data)).phenotypes, library
    ).gains


def with_next_season(plots):
    """Add one trial of 2024, with one plot of every line."""
    new = plots.drop_duplicates("line").assign(location="A", year=2024)
    new[["yield", "height"]] = np.random.default_rng(0).normal([50, 90], 4, (len(new), 2)).round(2)
    return new, pd.concat([plots, new])


def test_renamed_training_plots_are_no_new_records(project):
    shortlist = worked_out(project, list_of_lines(project, confirm(project, PLOTS)))
    confirm(project, PLOTS.replace({"A": "Arlington"}))
    assert realised(project, shortlist).empty


def test_a_realised_gain_is_on_the_lists_scale_whatever_the_files_now_call_things(project):
    shortlist = worked_out(project, list_of_lines(project, confirm(project, PLOTS), factor=10, transformation="sqrt"))
    new, plots = with_next_season(PLOTS)
    retested = [line for line in shortlist.selected_entries if line in set(new["line"])]
    renamed = {retested[0]: "Ada", "B": "Bath"}
    plots = plots.assign(**{"yield": plots["yield"] * 100}).rename(columns={"yield": "Grain"})
    confirm(project, plots.replace(renamed), GENOTYPES.replace(renamed))
    found = realised(project, shortlist).iloc[0]
    is_selected = shortlist.entries.query("is_candidate").set_index("entry")["selected"]
    means = np.sqrt(10 * new.set_index("line")["yield"]).groupby(is_selected).mean()
    assert found["realised"] == pytest.approx(means[True] - means[False])
    assert (found["selected"], found["environments"]) == (len(retested), 1)


def test_a_derived_trait_is_not_realised_by_another_formula(project):
    confirm(project, PLOTS)
    state(project, DerivedTrait("bulk", '"yield" * "height"'))
    run = finished(project, PredictionSpec(DataHistory(project).present().data, ("bulk",), (quick("gblup"),)))
    shortlist = worked_out(project, starting_from(Column("", run.id, "", "gblup"), library_of(project)))
    confirm(project, with_next_season(PLOTS)[1])
    assert len(realised(project, shortlist))
    state(project, DerivedTrait("bulk", '"yield" + "height"'))
    assert realised(project, shortlist).empty


def test_a_weighted_sum_of_families_is_realised_in_the_units_of_its_run(project):
    run = finished(project, FamiliesSpec(confirm(project, PLOTS), ("yield", "height"), {"height": -0.5}))
    spec = replace(starting_from(Column("", run.id, ""), library_of(project)), candidates="all")
    shortlist = worked_out(project, spec, size=3)
    new, plots = with_next_season(PLOTS)
    plots = plots.assign(height=plots["height"] / 100).rename(columns={"height": "height (m)"})
    confirm(project, plots.replace({shortlist.selected_entries[0]: "Best"}))
    new = new.query("entry_type == 'test'")
    sums = (new["yield"] - 0.5 * new["height"]).groupby(new["family"]).mean()
    means = sums.groupby(sums.index.isin(shortlist.selected_entries)).mean()
    assert realised(project, shortlist).at[0, "realised"] == pytest.approx(means[True] - means[False])


@pytest.mark.parametrize(("transformation", "transform"), [("sqrt", np.sqrt), ("log", np.log1p)])
def test_rules_on_a_transformed_trait_follow_it_into_a_new_unit(project, transformation, transform):
    spec = list_of_lines(project, confirm(project, PLOTS), transformation=transformation)
    rules = replace(
        spec.rules,
        goals={"yield": Goal(2, optimum=float(transform(48)))},
        limits={"yield": Limit(most=float(transform(53)))},
        per_unit=True,
    )
    before = create_shortlist(project, "List", replace(spec, rules=rules)).result()
    confirm(project, PLOTS.assign(**{"yield": PLOTS["yield"] / 100}))
    start_update(project)
    run_queued(project)
    (updated,) = shortlists_of(project)
    goal = updated.spec.rules.goal("yield")
    assert updated.spec.rules.limit("yield").most == pytest.approx(transform(0.53))
    assert goal.optimum == pytest.approx(transform(0.48))
    spreads = [shortlist.entries["value of yield"].std() for shortlist in (before, updated.result())]
    assert goal.weight * spreads[1] == pytest.approx(2 * spreads[0], rel=0.05)


def test_a_list_names_the_check_that_has_no_prediction(project):
    data = confirm(project, PLOTS.drop(columns="entry_type"), GENOTYPES.query("line != 'P01'"))
    state(project, NamedChecks(("P01", "P02")))
    words = shortlists.checks_in_words(worked_out(project, list_of_lines(project, data)))
    (used,) = said(words, "shortlist.against_checks")
    assert sorted(used.arguments["checks"]) == ["P01", "P02"]
    (by_records,) = said(words, "shortlist.checks_by_records")
    assert list(by_records.arguments["checks"]) == ["P01"]
