"""The models across years and locations, against dense algebra, lme4 and simulated truth."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from gs_core.domain.traits import MORE, Target
from gs_core.methods.seasons import factors, predictions
from gs_core.methods.seasons.comparisons import chances_against, head_to_head
from gs_core.methods.seasons.factors import fit_factors, most_factors
from gs_core.methods.seasons.kin import Relatives
from gs_core.methods.seasons.likelihood import Likelihood
from gs_core.methods.seasons.locations import accuracy_by_network, correlations, location_table
from gs_core.methods.seasons.locations import performance_and_stability as stability_of
from gs_core.methods.seasons.means import LINE, LOCATION, PRODUCT, TRIAL, YEAR, Means
from gs_core.methods.seasons.predictions import Predictions, overall_values, regional_values, reliabilities
from gs_core.methods.seasons.variances import fit_plain, fit_variances
from gs_core.methods.simulation.seasons import Design, Stage, simulate_seasons


@cache
def small_cells():
    """Forty lines in three cohorts at five locations of two kinds, with two checks, gaps and unequal errors."""
    generator = np.random.default_rng(4)
    lines = pd.Index([f"L{number:02}" for number in range(40)])
    cells = pd.MultiIndex.from_product([lines, [1.0, 2.0, 3.0], list("ABCDE")], names=["line", "year", "location"])
    cells = cells.to_frame(index=False)
    number = lines.get_indexer(cells["line"])
    cells["is_check"] = number < 2
    is_grown = cells["is_check"] | (cells["year"] - 1 - number % 3).isin([0, 1])
    side = np.where(cells["location"] < "C", 1, -1)
    value = 2 * generator.normal(size=40)[number] + side * generator.normal(size=40)[number]
    value += 0.8 * generator.normal(size=(40, 4))[number, cells["year"].astype(int)] + generator.normal(size=len(cells))
    cells["error"] = generator.uniform(0.2, 1.5, len(cells))
    cells["value"] = 50 + 3 * cells["year"] + value + generator.normal(0, cells["error"] ** 0.5)
    cells["trial"] = cells["location"] + cells["year"].astype(str)
    return cells[is_grown & (generator.random(len(cells)) < 0.85)]


def small_relatives():
    components = np.random.default_rng(1).normal(0, 0.35, (40, 6))
    lines = pd.Index(sorted(small_cells()["line"].unique()))
    return Relatives(pd.DataFrame(components, lines), pd.Series(0.25, lines), "markers")


def dense_variance(means, covariance):
    """Write out the variance of all the cells, element by element."""
    table = means.table
    same = {name: table[name].to_numpy()[:, None] == table[name].to_numpy() for name in table}
    kinship = covariance.shared @ covariance.shared.T + np.diag(covariance.own)
    common = (covariance.loadings @ covariance.loadings.T)[np.ix_(means.location, means.location)]
    V = kinship[np.ix_(means.line, means.line)] * common + np.diag(means.error + covariance.interactions[TRIAL])
    V += same["line"] * same["location"] * covariance.specific[means.location]
    V += same["line"] * same["year"] * covariance.interactions[YEAR]
    for year, Q in covariance.shared_in_year.items():
        in_year = Q[means.line] * (table["year"] == year).to_numpy()[:, None]
        V += in_year @ in_year.T
    return V


def dense_reml(means, V):
    """Give −2 times the restricted log likelihood, and the projection P."""
    X = np.eye(len(means.trials))[means.trial]
    inverse = np.linalg.inv(V)
    information = X.T @ inverse @ X
    P = inverse - inverse @ X @ np.linalg.solve(information, X.T @ inverse)
    determinants = np.linalg.slogdet(V)[1] + np.linalg.slogdet(information)[1]
    return determinants + means.value @ P @ means.value + (len(X) - X.shape[1]) * np.log(2 * np.pi), P


@cache
def small_fits(with_relatives):
    alike = fit_variances(Means.of(small_cells()), small_relatives() if with_relatives else None)
    return alike, fit_factors(alike, 2)


@pytest.mark.parametrize("with_relatives", [False, True])
def test_a_dense_twin_agrees_on_the_likelihood(with_relatives):
    for fit in small_fits(with_relatives):
        means = fit.at.means
        deviance, _ = dense_reml(means, dense_variance(means, fit.at.covariance))
        assert fit.converged and fit.at.deviance == pytest.approx(deviance, abs=1e-7)
    in_unit = replace(means, value=means.table["value"].to_numpy())
    deviance, _ = dense_reml(in_unit, dense_variance(means, fit.at.covariance) * means.unit**2)
    assert fit.log_likelihood == pytest.approx(-deviance / 2, abs=1e-5)


def test_the_gradient_is_that_of_the_dense_likelihood():
    at = small_fits(True)[1].at
    generator = np.random.default_rng(0)
    base = replace(at.covariance, specific=at.covariance.specific + 0.1, loadings=generator.normal(0.3, 0.3, (5, 2)))
    base = replace(base, shared_in_year={year: generator.normal(0, 0.2, (40, 2)) for year in (1.0, 3.0)})
    gradient = Likelihood(at.means, base).gradient

    def slope(changed):
        ends = [dense_reml(at.means, dense_variance(at.means, changed(step)))[0] for step in (1e-6, -1e-6)]
        return pytest.approx((ends[0] - ends[1]) / 2e-6, rel=1e-4)

    for name in ("loadings", "specific", "own"):
        way = generator.normal(size=getattr(base, name).shape)
        along = np.sum(getattr(gradient, name) * way)
        assert along == slope(
            lambda step, name=name, way=way: replace(base, **{name: getattr(base, name) + step * way})
        )
    assert gradient.shared.sum() == slope(lambda step: replace(base, shared=base.shared * np.exp(step / 2)))
    in_years = base.shared_in_year.items()
    assert gradient.shared_in_year == slope(
        lambda step: replace(base, shared_in_year={year: Q * np.exp(step / 2) for year, Q in in_years})
    )


def test_a_general_optimiser_finds_no_better_factors_and_some_specific_variance_is_zero():
    fit = small_fits(False)[1]
    means = fit.at.means
    parameters = factors._Factors(means, fit.at.covariance, [YEAR, TRIAL], 2)

    def deviance(values):
        at = Likelihood(means, parameters.covariance(values))
        penalty = parameters.penalty(values)
        return at.deviance + penalty.value, parameters.gradient(values, at) + penalty.gradient

    start = np.append(np.random.default_rng(0).normal(0.3, 0.2, 10), np.full(7, 0.1))
    found = minimize(deviance, start, jac=True, bounds=[(least, None) for least in parameters.lower])
    assert deviance(parameters.values_of(fit.at.covariance))[0] == pytest.approx(found.fun, abs=0.01)
    assert (fit.specific == 0).any() and location_table(fit)["explained"].max() == 1


def test_the_variances_are_those_of_lme4():
    # lme4 1.1-31: lmer(value ~ trial + (1|line) + (1|line:year) + (1|line:location)) on these cells.
    fit = fit_plain(Means.of(small_cells().assign(error=np.nan, is_check=False)), with_cohorts=False)
    assert fit.variances == pytest.approx(
        {LINE: 3.98905, YEAR: 0.787332, LOCATION: 1.432023, PRODUCT: 1.54866}, rel=2e-3
    )


@pytest.mark.parametrize("with_relatives", [False, True])
def test_values_and_their_errors_are_those_of_dense_algebra(with_relatives):
    alike, by_factors = small_fits(with_relatives)
    region = pd.Index(["A", "D"])
    for at, found, of_scores, of_locations, locations in (
        (alike.at, overall_values(alike), np.ones(1), np.zeros(5), list("ABCDE")),
        (by_factors.at, regional_values(by_factors.at, region), None, np.array([0.5, 0, 0, 0.5, 0]), region),
    ):
        means, covariance = at.means, at.covariance
        of_scores = of_locations @ covariance.loadings if of_scores is None else of_scores
        kinship = covariance.shared @ covariance.shared.T + np.diag(covariance.own)
        with_cells = kinship[:, means.line] * (covariance.loadings @ of_scores)[means.location]
        with_cells += np.eye(40)[:, means.line] * (covariance.specific * of_locations)[means.location]
        prior = kinship * (of_scores @ of_scores) + np.eye(40) * (covariance.specific @ of_locations**2)
        _, P = dense_reml(means, dense_variance(means, covariance))
        values = with_cells @ P @ means.value * means.unit
        errors = (prior - with_cells @ P @ with_cells.T) * means.unit**2
        compared = chances_against(found, ["L00"], MORE, 0)
        assert compared["expected_difference"].to_numpy() == pytest.approx(values[1:] - values[0])
        assert compared["se"].to_numpy() ** 2 == pytest.approx((errors.diagonal() + errors[0, 0] - 2 * errors[0])[1:])
        cells = means.table[means.table["location"].isin(locations)]
        assert found.values[cells["line"]].mean() == pytest.approx(cells["value"].mean())


def test_the_unit_and_the_order_of_the_cells_change_nothing():
    cells = small_cells()
    other = cells.assign(value=1000 * cells["value"] + 7, error=1e6 * cells["error"]).sample(frac=1, random_state=0)
    fit, usual = fit_variances(Means.of(other)), small_fits(False)[0]
    assert overall_values(fit).values.to_numpy() == pytest.approx(1000 * overall_values(usual).values + 7)
    assert reliabilities(fit).to_numpy() == pytest.approx(reliabilities(usual))


def test_only_the_terms_that_the_design_can_separate_are_fitted():
    cells = small_cells()
    twice = pd.concat([cells, cells.assign(trial=cells["trial"] + " irrigated")])
    for kept, terms in (
        (cells, (LINE, YEAR, LOCATION)),
        (cells[cells["location"] == "A"], (LINE,)),
        (cells[cells["year"] == 2], (LINE,)),
        (cells.assign(location=""), (LINE, YEAR)),
        (cells.assign(year=np.nan), (LINE, LOCATION)),
        (twice, (LINE, YEAR, LOCATION, PRODUCT)),
        (cells.drop_duplicates("line"), ()),
    ):
        assert Means.of(kept).separable_terms == terms
    assert [most_factors(n_locations) for n_locations in range(1, 7)] == [0, 0, 1, 1, 2, 3]


@pytest.mark.parametrize("target", [MORE, Target("less"), Target("optimum", 0.4)])
def test_chances_are_the_shares_of_draws_that_win(target):
    generator = np.random.default_rng(2)
    lines = pd.Index(list("abcdef"))
    known = Predictions(
        pd.Series(generator.normal(size=6), lines),
        pd.Series(generator.uniform(0.1, 1, 6), lines),
        pd.DataFrame(generator.normal(0, 0.5, (6, 3)), lines),
    )
    errors = np.diag(known.own_errors) + known.error_factors.to_numpy() @ known.error_factors.to_numpy().T
    found = chances_against(known, ["a", "b"], target, 2.0)
    for column, noise in (("chance_better", 0), ("chance_in_new_trial", 2.0)):
        draws = pd.DataFrame(
            generator.multivariate_normal(known.values, errors + noise * np.eye(6), 100_000), None, lines
        )
        wins = target.merits(draws[found.index]).gt(target.merits(draws[["a", "b"]].mean(axis=1)), axis=0)
        assert found[column].to_numpy() == pytest.approx(wins.mean(), abs=0.006)


def test_fewer_stored_factors_keep_each_lines_error(monkeypatch):
    whole = overall_values(small_fits(True)[0])
    monkeypatch.setattr(predictions, "MOST_STORED_NUMBERS", 0)
    monkeypatch.setattr(predictions, "FEWEST_STORED_FACTORS", 8)
    short = whole.shortened()
    assert short.error_factors.shape == (40, 8)
    assert short.error_variances.to_numpy() == pytest.approx(whole.error_variances)


def test_head_to_head_counts_only_the_trials_that_hold_both():
    cells = pd.DataFrame({"trial": list("1122334"), "line": list("acacbca"), "value": [6.0, 4, 5, 6, 9, 9, 100]})
    table = head_to_head(cells, "c", MORE)
    assert table.loc["a", ["trials", "difference", "percent", "wins"]].tolist() == pytest.approx([2, 0.5, 110, 1])
    assert table.loc["b", "wins"] == 0 == head_to_head(cells, "c", Target("less")).loc["b", "wins"]


def test_errors_hold_the_truth_in_a_programme_with_selection_and_gain():
    design = Design(n_years=6, gain=1, stages=(Stage(40, 2, 2), Stage(8, 4, 2)))
    scores = []
    for seed in range(12):
        programme = simulate_seasons(np.random.default_rng(seed), design)
        compared = chances_against(overall_values(fit_variances(Means.of(programme.cells()))), ["Check1"], MORE, 0)
        truth = programme.lines["value"] - programme.lines.at["Check1", "value"]
        scores.append((compared["expected_difference"] - truth[compared.index]) / compared["se"])
    scores = pd.concat(scores)
    assert abs(scores.mean()) < 0.3 and 0.88 < scores.std() < 1.12


def test_a_year_that_suits_a_family_is_not_taken_for_its_merit():
    generator = np.random.default_rng(0)
    cells = simulate_seasons(generator, Design(n_years=6, stages=(Stage(60, 3, 2), Stage(30, 3, 2)))).cells()
    lines = pd.Index(cells["line"].unique()).sort_values()
    family = pd.Series(np.arange(len(lines)) // 20, lines)
    luck = generator.normal(0, 3, (family.max() + 1, 6))[family[cells["line"]], pd.factorize(cells["year"])[0]]
    relatives = Relatives(pd.get_dummies(family) * 0.5**0.5, pd.Series(0.5, lines), "pedigree")
    fit = fit_variances(Means.of(cells.assign(value=cells["value"] + luck)), relatives)
    assert fit.additive_share < 0.2
    assert fit.at.covariance.variance_shared_in_year * fit.at.means.unit**2 == pytest.approx(9, rel=0.5)


def test_the_factors_find_the_regions_and_rank_better_within_them():
    design = Design(n_years=4, stages=(Stage(60, 6, 2), Stage(20, 6, 2)), n_regions=2, line_region_sd=2.5)
    programme = simulate_seasons(np.random.default_rng(0), replace(design, line_location_sd=0.5))
    alike = fit_variances(Means.of(programme.cells()))
    fit = fit_factors(alike, 2)
    assert fit.aic < alike.aic - 20
    assert pd.crosstab(location_table(fit)["group"], programme.regions).max(axis=None) == 3
    assert np.abs(correlations(fit) - programme.at_locations.corr()).max(axis=None) < 0.15
    region = programme.regions.index[programme.regions == 0]
    truth = programme.at_locations[region].mean(axis=1)
    assert regional_values(fit.at, region).values.corr(truth) > overall_values(alike).values.corr(truth) + 0.04
    stability = stability_of(fit)
    assert stability["performance"].corr(programme.at_locations.mean(axis=1)) > 0.85
    assert stability["instability"].corr(programme.at_locations.std(axis=1)) > 0.5


def test_closing_one_of_equal_sites_loses_what_the_textbook_formula_says():
    fit = fit_variances(Means.of(small_cells().assign(error=0.8)))
    line, year, location, product = (fit.variances[term] for term in (LINE, YEAR, LOCATION, PRODUCT))
    of_all, without = accuracy_by_network(fit, fit.at.means.locations)
    for n_sites, found in ((5, of_all), (4, without["C"])):
        of_mean = line + year + (location + product + 0.8) / n_sites
        assert found == pytest.approx(np.sqrt((line + location / 5) / of_mean), rel=1e-4)


def test_a_noisy_site_without_replicates_counts_for_little():
    generator = np.random.default_rng(0)
    programme = simulate_seasons(generator, Design(n_years=2, stages=(Stage(60, 6, 1), Stage(60, 6, 1)), error_sd=2))
    cells = programme.cells().assign(error=np.nan)
    is_noisy = cells["location"] == "Site01"
    cells["value"] += is_noisy * generator.normal(0, 10, len(cells))
    alike = fit_variances(Means.of(cells))
    without_site = overall_values(fit_variances(Means.of(cells[~is_noisy]))).values
    assert overall_values(alike).values.corr(without_site) > 0.99
    fit = fit_factors(alike, 1)
    assert accuracy_by_network(fit, fit.at.means.locations)[1].idxmax() == "Site01"
    assert location_table(fit).at["Site01", "genetic_variance"] < 25


def test_years_that_only_checks_link_still_rank_their_lines():
    for seed in range(15):
        cells = simulate_seasons(np.random.default_rng(seed), Design(n_years=2, stages=(Stage(30, 4, 2),))).cells()
        assert 0.3 < reliabilities(fit_variances(Means.of(cells))).median() < 0.85


def test_lines_whose_trials_have_no_year_keep_their_lead():
    cells = simulate_seasons(np.random.default_rng(0), Design(n_years=5, gain=2, stages=(Stage(30, 3, 2),))).cells()
    newest = cells.loc[(cells["year"] == 2019) & ~cells["is_check"], "line"].unique()
    dated, undated = (
        overall_values(fit_variances(Means.of(cells.assign(year=years)))).values[newest].mean()
        for years in (cells["year"], cells["year"].mask(cells["year"] == 2019))
    )
    assert undated == pytest.approx(dated, abs=0.5)


def test_a_site_where_lines_do_not_differ_is_not_taken_to_reverse_them():
    fit = small_fits(False)[1]
    loadings = fit.at.covariance.loadings.copy()
    for first_loading, has_stability in ((-0.01, True), (-0.5, False)):
        loadings[0, 0] = first_loading
        changed = replace(fit, at=Likelihood(fit.at.means, replace(fit.at.covariance, loadings=loadings)))
        assert (stability_of(changed) is not None) == has_stability
