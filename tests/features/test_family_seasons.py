"""All years inform a ranking of families, but plants are taken only from the plots that still stand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.features.families import FamiliesSpec, QuotaRule, Quotas, rank_individuals
from gs_core.features.shortlists import Column, starting_from
from tests.fields import families_of
from tests.refusals import said
from tests.support import data_spec, finished, library_of, winnow, worked_out

# Each family is better than the one after it.
EFFECTS = {f"F{number}": 12.0 - 3 * number for number in range(1, 9)}
EARLIER = ["F1", "F2", "F3", "F6", "F7"]
LATEST = ["F3", "F4", "F5", "F6", "F7", "F8"]


def trial(families, year, **labels):
    """Two replicates of the families, with three plants in a plot."""
    plants = pd.MultiIndex.from_product([families, [1, 2], [1, 2, 3]], names=["family", "rep", "plant"])
    plots = plants.to_frame(index=False).assign(location="A", year=year, **labels)
    noise = np.random.default_rng(year + len(families)).normal(0, 1, len(plots))
    return plots.assign(**{"yield": (50 + plots["family"].map(EFFECTS) + noise).round(2)})


PLOTS = pd.concat([trial(EARLIER, 2022), trial(LATEST, 2023)])


@pytest.fixture(scope="module")
def ranking():
    return families_of(PLOTS)


def given(quotas):
    return quotas.by_family[quotas.by_family > 0].to_dict()


def test_quotas_plots_and_plants_are_those_of_the_latest_season(ranking):
    families = ranking.families.set_index("family")
    assert families.loc["F1", ["rank", "status", "last_year"]].tolist() == [1, "no longer grown", 2022]
    quotas = Quotas(ranking, QuotaRule(top_share=1 / 3))
    assert given(quotas) == {"F3": 16, "F4": round(16 * ranking.effects["F4"] / ranking.effects["F3"])}
    assert set(quotas.plots["last_year"]) == {2023} and quotas.plots["plants"].sum() == quotas.by_family.sum()
    assert len(quotas.scoring_sheet([])) == 2 * 6
    assert len(rank_individuals(quotas, "full-sib").plants) == 6 * len(LATEST)
    assert said(quotas.season_notes, "quotas.families_gone", count=2, n_families=8)


def test_all_seasons_give_the_quotas_of_a_ranking_that_was_stored_without_statuses(ranking):
    tables = {name: getattr(ranking, name).drop(columns=["status", "last_year"]) for name in ("families", "plots")}
    stored = Quotas(replace(ranking, **tables), QuotaRule(top_share=0.3))
    of_all = Quotas(ranking, QuotaRule(top_share=0.3, all_seasons=True))
    assert given(of_all) == given(stored) and list(given(stored)) == ["F1", "F2", "F3"]
    assert set(of_all.plots["last_year"]) == {2022, 2023}
    assert said(of_all.season_notes, "quotas.gone_with_quota", count=2)


def test_a_family_that_is_gone_gets_a_typed_quota_and_no_other(ranking):
    quotas = Quotas(ranking, QuotaRule("picked", picked=("F1", "F3"), typed={"F2": 4}, total=10))
    assert given(quotas) == {"F2": 4, "F3": 6}
    assert said(quotas.season_notes, "quotas.picked_gone") and said(quotas.season_notes, "quotas.without_plots")


def test_undated_trials_all_count():
    undated = PLOTS.assign(location=PLOTS["year"].map({2022: "North", 2023: "South"})).drop(columns="year")
    assert given(Quotas(families_of(undated), QuotaRule())) == {"F1": 16}


def test_a_perennial_series_stands_while_it_is_harvested_or_awaits_its_first_ratoon():
    series = [
        trial(["F1", "F6"], 2021, experiment="S1", cycle=1),
        trial(["F1", "F6"], 2022, experiment="S1", cycle=2),
        trial(["F2", "F6", "F7"], 2022, experiment="S2", cycle=1),
        trial(["F3", "F6", "F7", "F8"], 2022, experiment="S3", cycle=1),
        trial(["F3", "F6", "F7", "F8"], 2023, experiment="S3", cycle=2),
    ]
    quotas = Quotas(families_of(pd.concat(series)), QuotaRule("above-mean"))
    assert set(given(quotas)) == {"F2", "F3"}
    assert quotas.plots["family"].value_counts().to_dict() == {"F2": 2, "F3": 2}


@pytest.mark.parametrize(("model", "n_candidates"), [("", 6), ("full-sib", 36)])
def test_a_new_shortlist_chooses_among_the_latest_seasons_families_or_plants(project, model, n_candidates):
    project.confirm_data(data := data_spec(project.files, {"phenotypes": PLOTS}))
    run = finished(project, FamiliesSpec(data, ("yield",)))
    spec = starting_from(Column("", run.id, "", model), library_of(project))
    shortlist = worked_out(project, spec, size=1)
    assert shortlist.summary.candidates == n_candidates
    assert shortlist.selected_entries[0].startswith("F3")
    of_all = worked_out(project, replace(spec, candidates="all"), size=1)
    assert of_all.selected_entries[0].startswith("F1") and said(of_all.notes, "shortlist.gone", count=1)


@pytest.mark.parametrize("terms", [[], ["--fixed", "year"]])
@pytest.mark.parametrize(("flags", "best"), [([], "F3"), (["--all-seasons"], "F1")])
def test_the_command_gives_quotas_to_the_latest_season_unless_all_are_wanted(tmp_path, terms, flags, best):
    PLOTS.to_csv(path := tmp_path / "plots.csv", index=False)
    command = ["families", "--phenotypes", path, "--trait", "yield", "--entry", "family", "--out", tmp_path / "out"]
    assert winnow(*command, *terms, *flags) == 0
    families = pd.read_csv(tmp_path / "out" / "families.csv").set_index("family")
    assert families.query("quota > 0")["quota"].to_dict() == {best: 16}
    assert families.loc[["F1", "F3"], "status"].tolist() == ["no longer grown", "current"]
