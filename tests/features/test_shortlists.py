from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import DataSpec, GenotypeFile, PhenotypeFile
from gs_core.features.families import FamiliesResult, FamiliesSpec
from gs_core.features.lines import records_of
from gs_core.features.prediction import PredictionResult
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.spec import Validation
from gs_core.features.scoring import ScoringResult, ScoringSpec
from gs_core.features.shortlists.card import both_values, relatives_of
from gs_core.features.shortlists.columns import PROBABILITY, models_of
from gs_core.features.shortlists.covariances import with_covariances
from gs_core.features.shortlists.gathering import gather
from gs_core.features.shortlists.proposals import starting_from
from gs_core.features.shortlists.realised import realised_gains
from gs_core.features.shortlists.report import Heading, html_report
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.trials.run import TrialsSpec
from gs_core.methods.models.combined.model import Combined
from gs_core.methods.selection.shortlist.deciding import decide
from gs_core.methods.selection.shortlist.rules import Goal, Limit
from gs_core.runtime import demos
from gs_core.runtime.job_process import run_job
from gs_core.store import projects
from tests.refusals import refused, said
from tests.support import data_spec, finished, library_of, series_tables, shortlist_spec, source, worked_out


def entries_of(shortlist):
    return shortlist.entries.set_index("entry")


def test_a_limit_in_per_cent_of_a_check_that_has_no_markers(project, tables):
    records = tables["phenotypes"]
    means = records.groupby("location", as_index=False)[["yield", "height"]].mean()
    check = means.assign(line="Old", entry_type="check", height=means["height"] + 2)
    tables["phenotypes"] = pd.concat([records, check])
    spec = shortlist_spec(project, tables, validation=Validation())
    shortlist = worked_out(project, spec, limits={"height": Limit(95, 100, of_checks=True)}, checks=("Old",))
    level, chosen = check["height"].mean(), entries_of(shortlist).query("selected")
    assert shortlist.summary.bounds["height"].most == pytest.approx(level)
    assert len(chosen) == 20 and chosen["value of height"].between(0.95 * level, level).all()
    assert said(shortlist.summary.rules["Limit on height"], "limit.most", level=shortlist.summary.bounds["height"].most)
    assert said(shortlist.summary.accuracy["yield"], "verdict.within_families")
    methods = shortlist.summary.methods
    assert "VanRaden" in str(methods)
    assert said(methods, "methods.scheme_with_folds", n_folds=5)
    assert said(methods, "limit.least", level=95, sign="%")
    assert said(methods, "rule.check_names", checks=["Old"])
    assert said(methods, "methods.marker_filters", n_read=150)


@pytest.mark.parametrize("markers", [True, False])
def test_genetic_correlations_are_told_from_those_of_the_errors(project, markers):
    generator, n_lines = np.random.default_rng(0), 400
    calls = generator.integers(0, 3, (n_lines, 150))
    truth = (calls - 1) @ generator.multivariate_normal([0, 0], [[1, -0.6], [-0.6, 1]], 150) / 10
    lines = [f"L{at}" for at in range(n_lines)]
    values = np.tile(truth, (2, 1)) + generator.multivariate_normal([20, 20], [[1, 0.8], [0.8, 1]], 2 * n_lines)
    sites = np.repeat(["A", "B"], n_lines)
    tables = {"phenotypes": pd.DataFrame(values, columns=["yield", "height"]).assign(line=lines * 2, location=sites)}
    if markers:
        tables["genotypes"] = pd.DataFrame(calls, pd.Index(lines, name="line")).add_prefix("m").reset_index()
        columns = shortlist_spec(project, tables).columns
    else:
        data = data_spec(project.files, tables)
        columns = [Column(trait, finished(project, TrialsSpec(data, trait)).id, trait) for trait in ("yield", "height")]
    library = library_of(project)
    genetic = gather(ShortlistSpec(tuple(columns)), library).genetic.to_numpy()
    assert genetic[0, 1] / np.sqrt(genetic.diagonal().prod()) == pytest.approx(np.corrcoef(truth.T)[0, 1], abs=0.15)


def test_scored_seedlings_and_single_environments_can_be_shortlisted(project):
    tables = series_tables()
    spec = shortlist_spec(project, tables, "reaction-norm", ("yield",))
    run, place = project.runs("prediction")[0], tables["phenotypes"]["environment"].iloc[0]
    local = spec.with_column(replace(spec.columns[0], environment=place), Goal(1))
    wanted = (
        project.result(run, PredictionResult)
        .by_environment.query("environment == @place")
        .set_index("line")["predicted"]
    )
    found = entries_of(worked_out(project, local))
    assert found["value of yield (2)"].to_numpy() == pytest.approx(wanted[found.index]) and found["chance"].isna().all()

    new = project.files.add(source(tables["genotypes"].assign(line="new " + tables["genotypes"]["line"])))
    scores = finished(project, ScoringSpec(project.fitted(run), DataSpec((GenotypeFile(new),)), origin=run.id))
    shortlist = worked_out(project, starting_from(Column("", scores.id, "", "reaction-norm"), library_of(project)))
    assert entries_of(shortlist).index[0] == project.result(scores, ScoringResult).ranking["line"][0]
    assert set(project.result(scores, ScoringResult).summary.notes) <= set(shortlist.summary.cautions) != set()
    assert 0 < shortlist.summary.diversity.heterozygosity_kept < 1.1


def test_families_and_plants_can_be_shortlisted_together(monkeypatch):
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)
    project = demos.open_demo(projects.Workspace(), "sugarcane")
    selector, families = project.jobs()
    run_job(project.workspace.queue, families)
    asked = from_json(demos.SelectorSpec, selector.spec)
    selector = finished(project, replace(asked, classes={}, n_folds=2))
    library = library_of(project)
    by_family = starting_from(Column("", families.id, ""), library)
    shortlist, ranked = worked_out(project, by_family, size=10), project.result(families, FamiliesResult).families
    assert list(entries_of(shortlist).query("selected").index) == list(ranked["family"][:10])
    assert entries_of(shortlist)["chance"].sum() == pytest.approx(10, abs=len(shortlist.checks) + 1e-6)

    plants = Column(PROBABILITY, selector.id, PROBABILITY, next(iter(models_of(library.run(selector.id)))))
    both = ShortlistSpec(()).with_column(plants, Goal(1)).with_column(by_family.columns[0], Goal(1))
    shortlist = worked_out(project, both, family_mode="cap", per_family=2)
    chosen, label = entries_of(shortlist).query("selected"), by_family.columns[0].label
    assert len(chosen) == 20 and chosen["family"].value_counts().max() == 2 and chosen.index.is_unique
    effects = chosen["family"].map(ranked.set_index("family")["effect"])
    assert (chosen[f"value of {label}"] - effects).to_numpy() == pytest.approx(
        project.result(families, FamiliesResult).summary.mean
    )
    # A plant is known less well than its family's mean, so the family's error gives it no chance.
    assert entries_of(worked_out(project, both, goals={label: Goal(1)}))["chance"].isna().all()

    # The demo's stalk weights are pure noise.
    parts = finished(project, FamiliesSpec(project.data().spec, ("stalks", "pol", "stalk_weight_kg")))
    assert list(gather(starting_from(Column("", parts.id, ""), library), library).genetic) == ["stalks", "pol"]


@pytest.mark.parametrize("cumulative", [True, False])
def test_realised_gain_uses_only_the_new_season(project, tables, cumulative):
    spec, truth = shortlist_spec(project, tables), tables["true_values"].set_index("line")["yield"]
    shortlist, library, data = worked_out(project, spec), library_of(project), project.data().spec

    def gains(data):
        return realised_gains(shortlist, load_dataset(data, project.files).phenotypes, library).gains

    assert gains(data).empty
    new = pd.DataFrame({"line": truth.index, "location": "D", "yield": 70 + truth.to_numpy()})
    added = PhenotypeFile(project.files.add(source(pd.concat([tables["phenotypes"], new]) if cumulative else new)))
    found = gains(replace(data, phenotypes=(*data.phenotypes * (not cumulative), added))).iloc[0]
    entries = entries_of(shortlist).query("entry_type == 'candidate'")
    for name, values in (("realised", truth), ("predicted", entries["value of yield"])):
        assert found[name] == pytest.approx(values.groupby(entries["selected"]).mean().diff().iloc[1])
    assert found["low"] < found["realised"] < found["high"] and found["environments"] == 1


def test_a_card_has_a_lines_records_and_relatives(project, tables):
    spec, library = shortlist_spec(project, tables), library_of(project)
    own = tables["phenotypes"].iloc[-1]
    records = records_of(own["line"], library.dataset(project.data().spec).phenotypes)
    assert list(records["Environment"]) == ["A", "B", "C"] and records["height"].iloc[-1] == own["height"]
    pedigree = pd.DataFrame({"mother": ["Mother"], "father": [""]}, [own["line"]])
    relatives = relatives_of(own["line"], gather(spec, library), pedigree)
    assert (
        list(relatives["relation"][:2]) == [Message("card.parent"), Message("card.sib")]
        and relatives["shared_alleles"][1] > 0.7
    )


def test_a_well_measured_trait_changes_as_its_true_values_do_among_a_few_families(project, tables):
    """Families that differ in both traits by chance must not pass for a genetic correlation."""
    truth, records = tables["true_values"].set_index("line")["height"], tables["phenotypes"]
    noise = np.random.default_rng(0).normal(0, 0.5, len(records))
    tables["phenotypes"] = records.assign(height=90 + records["line"].map(truth) + noise)
    shortlist = worked_out(project, shortlist_spec(project, tables))
    entries = entries_of(shortlist).query("entry_type == 'candidate'")
    true_change = truth[entries.index[entries["selected"]]].mean() - truth[entries.index].mean()
    assert shortlist.gains.set_index("trait").at["height", "change"] == pytest.approx(true_change, abs=0.3)


@pytest.mark.parametrize("method", ["weights", "smith-hazel", "restricted", "desired-gains"])
def test_the_weights_handed_to_crosses_give_the_index_from_single_trait_values(project, tables, method):
    goals = {"yield": Goal(1), "height": Goal(0.5, lower_is_better=True, held=method == "restricted")}
    shortlist = worked_out(project, shortlist_spec(project, tables), goals=goals, method=method)
    entries, weights = entries_of(shortlist), shortlist.gains["own_weight"].to_numpy()
    assert (entries[["value of yield", "value of height"]] @ weights - entries["index"]).std() < 1e-9


def test_a_trait_without_genetic_variance_has_no_correlations_and_no_expected_change(project, tables):
    records = tables["phenotypes"]
    noise = pd.Series(np.random.default_rng(0).normal(5, 1, len(records)), records.index)
    records["noise"] = noise - noise.groupby(records["family"]).transform("mean").fillna(5) + 5
    spec, library = shortlist_spec(project, tables, traits=("yield", "height", "noise")), library_of(project)
    pool = gather(spec, library)
    barely = replace(pool, values=pool.values.assign(noise=noise.to_numpy()[: len(pool.values)]), genetic=None)
    assert list(with_covariances(barely, spec.columns, library).genetic) == ["yield", "height"]
    gains = decide(replace(pool, values=pool.values.assign(noise=4.96)), spec.rules).gains
    assert gains["change"].isna().tolist() == [False, False, True]


def test_realised_gain_in_a_weighted_sum_of_families(project, tables):
    project.confirm_data(data := data_spec(project.files, tables))
    run, library = finished(project, FamiliesSpec(data, ("yield", "height"), {"height": -2})), library_of(project)
    spec = starting_from(Column("", run.id, ""), library)
    shortlist = worked_out(project, spec, size=3)
    new = tables["phenotypes"].query("location == 'A' and entry_type == 'candidate'").dropna().assign(location="D")
    # Values that repeated those of site A would be read as a copy of that site.
    new[["yield", "height"]] += np.random.default_rng(0).normal(0, 1, (len(new), 2)).round(2)
    later = replace(data, phenotypes=(*data.phenotypes, PhenotypeFile(project.files.add(source(new)))))
    found = realised_gains(shortlist, load_dataset(later, project.files).phenotypes, library).gains.iloc[0]
    sums = (new["yield"] - 2 * new["height"]).groupby(new["family"]).mean()
    assert found["trait"] == "weighted sum"
    assert found["realised"] == pytest.approx(sums.groupby(entries_of(shortlist)["selected"]).mean().diff().iloc[1])


def dense_error_covariance(run, project, lines):
    """Of the default model's values, by inverting the records' covariance, with the trials' means fixed."""
    spec = run.result.summary.spec
    plan = make_plan(spec, load_dataset(spec.data, project.files), project.files)
    model = Combined()
    model.fit(plan.records_for("combined", plan.traits[0]), plan.inputs, Context())
    solution = model.solution
    everyone = solution.kinship.group(lines, solution.kinship.markers)
    (K,) = solution.kinship.between(everyone, everyone, solution.genetic)
    tested = lines.get_indexer(solution.kinship.tested.names)
    inverse = np.linalg.inv(K[np.ix_(tested, tested)] + np.diag(1 / solution.means.precisions))
    P = inverse - np.outer(inverse.sum(axis=0), inverse.sum(axis=0)) / inverse.sum()
    return model.unit**2 * (K - K[:, tested] @ P @ K[tested])


@pytest.mark.parametrize("scored", [False, True])
def test_chances_match_draws_from_the_whole_covariance_of_the_errors(project, tables, scored):
    tables["phenotypes"] = tables["phenotypes"].query("location == 'A' and family < 'F04'")
    spec, library = shortlist_spec(project, tables, "combined", ("yield",)), library_of(project)
    trained = library.run(spec.columns[0].run)
    if scored:
        (job,), candidates = project.runs("prediction"), DataSpec(trained.result.summary.spec.data.genotypes)
        scores = finished(project, ScoringSpec(project.fitted(job), candidates, origin=job.id))
        spec = starting_from(Column("", scores.id, "", "combined"), library)
    pool = gather(spec, library)
    covariance = dense_error_covariance(trained, project, pool.entries.index)
    true = np.random.default_rng(0).multivariate_normal(pool.values["yield"], covariance, 20_000)
    ranks = pd.DataFrame(true, columns=pool.entries.index).loc[:, pool.is_candidate].rank(axis=1, ascending=False)
    expected = (ranks <= 20).mean()
    shared, independent = (
        (decide(own, spec.rules).entries["chance"] - expected).abs().max()
        for own in (pool, replace(pool, error_factors={}))
    )
    assert shared < min(0.015, independent)


def test_a_list_of_parents_ranks_on_breeding_values_and_says_so(project, tables):
    records = tables["phenotypes"]
    own = pd.Series(np.random.default_rng(0).normal(0, 5, records["line"].nunique()), records["line"].unique())
    records["yield"] += records["line"].map(own)
    varieties, library = shortlist_spec(project, tables, "combined"), library_of(project)
    parents = starting_from(replace(varieties.columns[0], breeding_values=True), library)
    run = library.run(varieties.columns[0].run).result
    ranking = run.ranking.query("trait == 'yield' and entry_type == 'candidate'").set_index("line")
    lists = {"gebv": worked_out(project, varieties), "breeding_value": worked_out(project, parents)}
    chosen = {column: list(entries_of(shortlist).query("selected").index) for column, shortlist in lists.items()}
    assert chosen == {column: list(ranking[column].nlargest(20).index) for column in lists}
    assert set(chosen["gebv"]) != set(chosen["breeding_value"])

    entries, mean = entries_of(lists["breeding_value"]).loc[ranking.index], run.summary.fits[0].mean
    assert list(entries["value of yield (breeding value)"]) == pytest.approx(list(mean + ranking["breeding_value"]))
    assert list(entries["reliability"]) == pytest.approx(list(ranking["breeding_value_reliability"]))
    assert entries["chance"].sum() == pytest.approx(20, abs=0.2)
    card = both_values(parents.columns, library)["yield"].loc[ranking.index]
    assert list(card["Genetic value"] - card["Breeding value"]) == pytest.approx(
        list(ranking["gebv"] - ranking["breeding_value"])
    )
    report = html_report(lists["breeding_value"], Heading("List", "Project", 1, "today")).decode()
    assert "passes on as a parent: yield, height" in report and "each line&#39;s own effect" in report
    assert said(lists["gebv"].summary.kinds, "shortlist.for_varieties", traits=["yield", "height"])


def test_a_run_with_one_kind_of_value_offers_no_other(project, tables):
    spec, library = shortlist_spec(project, tables), library_of(project)
    assert worked_out(project, spec).summary.kinds is None and both_values(spec.columns, library) == {}
    with refused("shortlist.no_breeding_values"):
        starting_from(replace(spec.columns[0], breeding_values=True), library)
