import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.crosses_truth import GIVEN, INFERRED, Simulation
from gs_core.domain import genotypes
from gs_core.methods.genetics.linkage import MORGANS, Linkage, MapRules, linkage_of
from gs_core.methods.selection.crosses.usefulness import are_confident, intensity
from gs_core.methods.selection.crosses.variance import Parents, progeny_variances
from tests.refusals import said


@pytest.mark.parametrize("name", GIVEN)
def test_predicted_sds_are_those_of_simulated_progeny(name):
    simulation = Simulation(GIVEN[name], np.random.default_rng(2), n_markers=150, n_chromosomes=3, n_lines=120)
    found = simulation.compared(7, 1500)
    assert len(found) >= 15
    assert found["sd"].corr(found["simulated"]) >= 0.95
    assert found["sd"].mean() == pytest.approx(found["simulated"].mean(), rel=0.1 if GIVEN[name].missing else 0.02)


@pytest.mark.parametrize("name", ["no pedigree", "half-sib progeny, fathers unknown", "doubled haploids, no pedigree"])
def test_sds_from_an_inferred_phase_are_those_of_simulated_progeny(name):
    found = Simulation(INFERRED[name], np.random.default_rng(2), n_markers=200, n_chromosomes=2).compared(10, 1500)
    assert len(found) >= 28
    assert found["sd"].corr(found["simulated"]) >= 0.9
    assert found["sd"].mean() == pytest.approx(found["simulated"].mean(), rel=0.05)


@pytest.mark.parametrize("progeny", ["clonal", "dh", "ril"])
def test_an_inferred_phase_gives_the_mean_variance_of_its_draws(progeny):
    generator = np.random.default_rng(0)
    calls, effects = generator.integers(3, size=(3, 30)).astype(float), generator.normal(size=30)
    linkage = Linkage.of(pd.Series(generator.integers(2, size=30)), pd.Series(generator.uniform(0, 80, 30)))
    draws = generator.choice([-1, 1], (4, 3, 30)) * (calls == 1)
    stated = [Parents(calls, calls, 2, np.stack([signs > 0, signs < 0], axis=1).astype(np.int8)) for signs in draws]
    expected = np.mean([progeny_variances(parents, effects, linkage, progeny) for parents in stated], axis=0)
    assert progeny_variances(Parents(calls, calls, 2, draws=draws), effects, linkage, progeny) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("confidence", "kept"),
    [
        ([1, 1, 0.6, 0.5], 3),
        ([1, 0.9, 0.6, 0.1], 2),
        ([0.95, 0.7, 0.6, 0.6], 1),
        ([0.8, 0.6, 0.6], 0),
        ([0.3, 0.2], 0),
        ([], 0),
    ],
)
def test_a_less_sure_parent_keeps_its_sds_only_among_sure_ones(confidence, kept):
    assert list(np.flatnonzero(are_confident(np.array(confidence)))) == list(range(kept))


@given(st.integers(0, 10_000), st.sampled_from(["dh", "ril"]))
def test_the_pass_along_the_map_equals_the_sum_over_pairs_of_markers(seed, progeny):
    generator = np.random.default_rng(seed)
    dosages, effects = 2.0 * generator.integers(2, size=(4, 25)), generator.normal(size=25)
    chromosomes, places = generator.integers(3, size=25), 5.0 * generator.integers(20, size=25)
    places[:3] = np.nan
    r = (1 - np.exp(-2 * np.abs(places[:, None] - places) / 100)) / 2
    r[(chromosomes[:, None] != chromosomes) | np.isnan(r)] = 0.5
    np.fill_diagonal(r, 0)
    recombinant = r if progeny == "dh" else 2 * r / (1 + 2 * r)
    halves = (dosages[:, None] - dosages) / 2 * effects
    linkage = Linkage.of(pd.Series(chromosomes), pd.Series(places))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(genotypes, "BLOCK_CELLS", 70)
        found = progeny_variances(Parents(dosages, dosages, 2), effects, linkage, progeny)
    assert found == pytest.approx(np.einsum("abj,jk,abk->ab", halves, 1 - 2 * recombinant, halves), abs=1e-6)


@pytest.mark.parametrize(
    ("ploidy", "doses", "progeny", "variance"),
    [
        (2, (1, 1), "clonal", 1 / 2),
        (2, (1, 0), "dh", 3 / 4),
        (2, (1, 1), "ril", 1),
        (4, (2, 1), "clonal", 1 / 3 + 1 / 4),
    ],
)
def test_one_locus_segregates_as_mendel_says(ploidy, doses, progeny, variance):
    calls, linkage = np.array(doses, float)[:, None], Linkage.of(pd.Series([1]), pd.Series([0.0]))
    found = progeny_variances(Parents(calls, calls, ploidy), np.ones(1), linkage, progeny)
    assert found[0, 1] == pytest.approx(variance)


def test_intensities_are_the_textbooks():
    assert [intensity(share) for share in (0.01, 0.1, 0.5)] == pytest.approx([2.665, 1.755, 0.798], abs=5e-4)


@pytest.mark.parametrize(
    ("columns", "rules", "named", "gaps", "id", "values"),
    [
        ({"position": [0, 20, 100]}, MapRules(), None, [0.2, 0.8], "linkage.unit_guessed", {"unit": "cM"}),
        ({"position": [0, 0.2, 1]}, MapRules("M"), None, [0.2, 0.8], "linkage.unit_known", {"unit": MORGANS}),
        ({"position": [0, 0.2, 1]}, MapRules(), None, [0.002, 0.008], "linkage.unusual_length", {"length": 1}),
        ({"position": [0, 2e6, 1e7]}, MapRules(), None, [0.3, 1.2], "linkage.rate_guessed", {"rate": 15}),
        ({"position": [0, 20, 100]}, MapRules(cm_per_mb=2), "Mb", [0.4, 1.6], "linkage.rate_given", {"rate": 2}),
        (
            {"position": [0, 2e6, 1e7], "cm": [0, None, 50]},
            MapRules(),
            "bp",
            [0.1, 0.4],
            "linkage.interpolated",
            {"count": 1},
        ),
        ({"position": [0, 2e6, 1e7], "cm": [0, 0, 0]}, MapRules(), None, [0.3, 1.2], "linkage.rate_guessed", {}),
    ],
)
def test_a_map_in_any_unit_gives_morgans_and_says_how(columns, rules, named, gaps, id, values):
    marker_map = pd.DataFrame({"chromosome": "1H", **columns}, list("abc"))
    linkage, notes = linkage_of(marker_map, pd.Index(list("cab")), rules, named)
    assert list(linkage.order) == [1, 2, 0]
    assert linkage.gaps == pytest.approx([np.inf, *gaps])
    assert said(notes, id, **values)
