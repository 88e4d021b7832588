"""A scan's defaults: an effect of family, and a filter by the count of carriers."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from gs_core.features.data.files import FilesInMemory
from gs_core.features.markers import MarkersSpec, run_markers
from gs_core.features.markers.blocks_run import NO_HAPLOTYPES
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.association.family_effects import fit_family_effects
from gs_core.methods.association.scan import fit_null_model, scan
from gs_core.methods.association.shrinkage import shrunk_effects
from gs_core.methods.models.contract import Inputs
from gs_core.methods.simulation.population import simulate_population
from tests.refusals import said
from tests.support import data_spec, winnow

NO_FAMILIES = pd.Series(dtype=str)


class Breeding:
    """Eight families, with genes on the first two of six chromosomes."""

    def __init__(self, seed, family_size=25):
        self.generator = np.random.default_rng(seed)
        self.population = simulate_population(
            self.generator, n_parents=12, n_families=8, family_size=family_size, n_markers=300, n_chromosomes=6
        )
        self.markers = Inputs(self.population.genotypes).markers
        places = self.population.marker_map.set_index("marker")
        self.chromosomes = places["chromosome"].astype(str)[list(self.markers.panel.markers)]
        self.families = self.population.lines["family"].loc[lambda family: family != ""]
        self.Z = self.markers.select(self.families.index).centred(dtype=np.float64)
        self.has_genes = self.chromosomes.isin(["1", "2"]).to_numpy()

    def values(self, family_sd):
        genetic = self.Z @ (self.generator.normal(size=len(self.has_genes)) * self.has_genes)
        shifts = self.generator.normal(0, family_sd, 8)[pd.factorize(self.families)[0]]
        value = genetic / genetic.std() + shifts + self.generator.normal(size=len(genetic))
        return pd.DataFrame({"value": value, "weight": 1.0}, self.families.index)

    def scanned(self, null):
        no_blocks = NO_HAPLOTYPES.assign(chromosome=""), np.empty((len(self.Z), 0))
        return scan(null, self.markers, self.chromosomes, *no_blocks, leave_out=True, on_progress=bool).markers


def test_variances_and_tests_with_a_family_effect_equal_a_dense_fit():
    breeding = Breeding(0, family_size=12)
    values = breeding.values(3).assign(weight=breeding.generator.uniform(0.5, 2, 96))
    y, weights, Z = values["value"].to_numpy(), values["weight"].to_numpy(), breeding.Z
    in_family = pd.get_dummies(pd.factorize(breeding.families)[0]).to_numpy(float)
    K = Z @ Z.T / breeding.markers.scale

    def inverse(K, ratio, family_ratio):
        return np.linalg.inv(K + family_ratio * in_family @ in_family.T + np.diag(ratio / weights))

    def projection(H_inverse):
        return H_inverse - np.outer(H_inverse.sum(axis=0), H_inverse.sum(axis=0)) / H_inverse.sum()

    def deviance(log_ratios):
        H_inverse = inverse(K, *np.exp(log_ratios))
        return 95 * np.log(y @ projection(H_inverse) @ y) - np.linalg.slogdet(H_inverse)[1] + np.log(H_inverse.sum())

    null = fit_null_model(breeding.markers, values, breeding.families)
    fit, dense = null.families, optimize.minimize(deviance, [0, 0], method="Nelder-Mead")
    assert not fit.from_markers
    assert [fit.ratio, fit.family_ratio] == pytest.approx(np.exp(dense.x), rel=0.02)
    assert fit.deviance == pytest.approx(dense.fun, abs=0.01)
    P = projection(inverse(K, fit.ratio, fit.family_ratio))
    assert fit.effects == pytest.approx(fit.family_ratio * in_family.T @ P @ y)

    found, variances = breeding.scanned(null), breeding.markers.panel.variances
    for marker in range(0, Z.shape[1], 23):
        kept = (breeding.chromosomes != breeding.chromosomes.iloc[marker]).to_numpy()
        rest = Z[:, kept] @ Z[:, kept].T / breeding.markers.scale * variances.sum() / variances[kept].sum()
        P, x = projection(inverse(rest, fit.ratio, fit.family_ratio)), Z[:, marker]
        effect = x @ P @ y / (x @ P @ x)
        error = np.sqrt((y - effect * x) @ P @ (y - effect * x) / 94 / (x @ P @ x))
        assert found.iloc[marker].tolist() == pytest.approx([effect, error, 2 * stats.t.sf(abs(effect / error), 94)])


def test_families_that_differ_by_chance_give_no_false_hits_whether_named_or_not():
    rates = []
    for seed in range(8):
        breeding = Breeding(seed)
        values = breeding.values(2)
        nulls = [fit_null_model(breeding.markers, values, known) for known in (breeding.families, NO_FAMILIES, None)]
        p_values = np.array([breeding.scanned(null)["p_value"] for null in nulls])
        rates.append([(p_values[:, where] < 0.05).mean(axis=1) for where in (~breeding.has_genes, breeding.has_genes)])
    (named, unnamed, without), (power_named, power_unnamed, power_without) = np.mean(rates, axis=0)
    assert max(named, unnamed) < 0.07 < without
    assert min(power_named, power_unnamed) > 0.75 * power_without


def test_identical_lines_have_no_family_effect_to_find():
    values = np.random.default_rng(0).normal(size=40)
    assert fit_family_effects(np.ones((40, 40)), values, np.ones(40), pd.Series([np.nan] * 40), 1.0) is None


def test_shrunk_effects_of_the_peaks_are_as_large_as_the_truth():
    generator = np.random.default_rng(0)
    errors = pd.Series(generator.uniform(0.5, 2, 20_000))
    true = errors * generator.laplace(0, 1.2, 20_000) * (generator.random(20_000) < 0.1)
    estimates = true + generator.normal(0, errors)
    peaks = (estimates / errors).nlargest(300).index
    assert estimates[peaks].mean() > 1.5 * true[peaks].mean()
    assert shrunk_effects(estimates, errors)[peaks].mean() == pytest.approx(true[peaks].mean(), rel=0.12)


def test_a_lone_large_effect_and_a_reference_haplotype_keep_their_size():
    effects = pd.Series([0, np.nan, 12, *np.random.default_rng(0).normal(size=500)])
    shrunk = shrunk_effects(effects, pd.Series([np.nan, np.nan, *np.ones(501)]))
    assert shrunk[:3].tolist() == pytest.approx([0, np.nan, 12], rel=0.03, nan_ok=True)
    assert shrunk[3:].abs().mean() < 0.1 * effects[3:].abs().mean()


@pytest.fixture
def rare_allele():
    """200 unrelated lines. Six carry a large gene at m0, and four a neutral allele at m1; m2 is constant."""
    generator = np.random.default_rng(0)
    calls = pd.DataFrame(2 * (generator.random((200, 120)) < 0.4)).add_prefix("m")
    calls["m0"], calls["m1"], calls["m2"] = 2 * (calls.index < 6), 2 * (calls.index >= 196), 0
    lines = pd.DataFrame({"line": [f"L{number}" for number in range(200)]})
    position = np.arange(120)
    return {
        "genotypes": lines.join(calls),
        "phenotypes": lines.assign(**{"yield": 1.5 * calls["m0"] + generator.normal(size=200)}),
        "map": pd.DataFrame({"marker": calls.columns, "chromosome": position // 40 + 1, "position": position % 40}),
    }


def test_a_rare_allele_is_found_and_what_was_dropped_is_said(rare_allele):
    files = FilesInMemory()
    training = PredictionSpec(data_spec(files, rare_allele), ("yield",), ())
    outcome = run_markers(MarkersSpec(training, permutations=0, bayes=True), files)
    best = outcome.markers.nsmallest(1, "p_value").iloc[0]
    assert (best["marker"], best["chromosome"]) == ("m0", "1")
    assert best["p_value"] < 1e-6 and best["effect"] == pytest.approx(1.5, abs=0.5)
    assert outcome.summary.traits["yield"].untested == {"constant": 1, "too few carriers": 1}
    assert said(outcome.notes, "scan.untested", count=2)


@pytest.mark.parametrize(
    ("flags", "tested"),
    [
        ("", {"m0"}),
        ("--min-maf 0.05", set()),
        ("--min-maf 0.01", {"m0", "m1"}),
        ("--min-carriers 4", {"m0", "m1"}),
        ("--min-carriers 7", set()),
    ],
)
def test_flags_decide_which_rare_markers_are_tested(rare_allele, tmp_path, flags, tested):
    given = ["--trait", "yield", "--out", tmp_path / "out", *flags.split()]
    for kind, table in rare_allele.items():
        table.to_csv(tmp_path / f"{kind}.csv", index=False)
        given += [f"--{kind}", tmp_path / f"{kind}.csv"]
    assert winnow("gwas", *given) == 0
    found = pd.read_csv(tmp_path / "out" / "markers.csv").dropna(subset="p_value")
    assert set(found["marker"]) & {"m0", "m1", "m2"} == tested
