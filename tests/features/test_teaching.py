"""Each lesson's claim, on average over seeds."""

import numpy as np
import pandas as pd
import pytest

from gs_core.features.learning import (
    BUDGET,
    GENOTYPING_COST,
    LINE_COST,
    METHODS,
    PLOT_COST,
    Cycle,
    experiments,
    picking_gains,
    plants_to_pick,
    run_programme,
    spending,
)


def found(experiment, seeds=3, **settings):
    points = pd.concat(experiment(np.random.default_rng(seed), **settings).points for seed in range(seeds))
    return points.groupby(["series", "x"], sort=False)["y"].mean()


@pytest.mark.parametrize("heritability", [0.2, 0.7])
def test_gain_is_heritability_times_the_lead(heritability):
    points = pd.concat(
        experiments.breeders_equation(np.random.default_rng(seed), heritability, 20).points for seed in range(4)
    )
    lead, gain = points.query("series == 'Kept'")[["x", "y"]].mean()
    assert gain == pytest.approx(heritability * lead, abs=0.07)


@pytest.mark.parametrize(("locations", "year_share"), [(2, 50), (20, 0), (20, 100)])
def test_a_winner_keeps_the_heritable_part_of_its_lead(locations, year_share):
    leads = found(experiments.winners, lines=100, locations=locations, year_share=year_share).droplevel("series")
    heritability = 1 / (1 + year_share / 100 + 2 / locations)
    # The largest of 100 standard normal values is 2.508 on average.
    assert leads["The year it won"] == pytest.approx(2.508 / heritability**0.5, abs=0.07)
    assert leads["The next year"] == pytest.approx(2.508 * heritability**0.5, abs=0.1)
    assert leads["Its true lead"] == pytest.approx(2.508 * heritability**0.5, abs=0.07)


def test_blup_keeps_its_promise_and_plain_means_do_not():
    means = found(experiments.shrinkage, few_plots=2, heritability=0.2)
    assert means["Promised", "Plain means"] > 1.5 * means["True", "Plain means"]
    assert means["True", "Plain means"] < means["True", "BLUP"] == pytest.approx(means["Promised", "BLUP"], rel=0.15)


def test_families_first_pays_only_where_plants_are_hard_to_judge():
    hard, easy = (found(experiments.families_first, 1, heritability=own, plots=4)["True gain"] for own in (0.1, 0.9))
    assert hard["BLUPIS"] > hard["Mass selection"] and easy["BLUPIS"] < easy["Mass selection"]


def test_markers_beat_the_family_mean():
    for seed in range(3):
        points = (finding := experiments.relatives(np.random.default_rng(seed), 210, 0.4)).points
        assert finding.sentence.arguments["r_among_sibs"] > 0.3
        r = points.groupby("series").apply(lambda own: own["x"].corr(own["y"]))
        assert r["GBLUP"] > r["Family mean"] + 0.05


@pytest.mark.parametrize("vary", ["Training lines", "Markers", "Relatedness", "Heritability", "Generations"])
def test_what_accuracy_rises_and_falls_with(vary):
    accuracy = found(experiments.drivers, vary=vary).to_numpy()
    assert (accuracy[-1] - accuracy[0]) * (-1 if vary == "Generations" else 1) > 0.08
    assert vary != "Markers" or accuracy[-1] - accuracy[-2] < (accuracy[2] - accuracy[0]) / 3


def test_pooling_and_leakage_flatter():
    pooled, within, leaked, honest = found(experiments.fooled, family_gap=2, picked=30)
    assert pooled > within + 0.25 and leaked > 0.25 and abs(honest) < 0.1


def test_a_map_finds_the_week_and_has_a_peak_in_any_case():
    for seed in range(5):
        points = experiments.weather_map(np.random.default_rng(seed), 30, 0.5).points
        real, shuffled = (own.set_index("x")["y"] for _, own in points.groupby("series", sort=False))
        assert real.idxmax() == experiments.HOT_WEEK and shuffled.max() > 1.3 * shuffled.mean()


def test_a_network_wins_on_windows_with_data_and_overfits_without():
    many, few = (
        found(experiments.networks, plants=400, rule="Windows"),
        found(experiments.networks, 6, plants=30, rule="More is better"),
    )
    assert many["New plants", "Neural network"] < many["New plants", "Logistic regression"] - 15
    assert few["New plants", "Neural network"] > few["Plants trained on", "Neural network"] + 5
    assert few["New plants", "Neural network"] > few["New plants", "Logistic regression"] - 2


def test_a_class_gets_the_same_plants_and_the_network_gains():
    plants = plants_to_pick(3)
    gains = picking_gains(plants, plants["merit"].nsmallest(6).index)
    assert plants.equals(plants_to_pick(3)) and gains["You"] < 0 < gains["The network"] <= gains["The best possible"]


@pytest.mark.parametrize("method", METHODS)
def test_a_programme_gains_within_its_budget_and_few_parents_cost_diversity(method):
    n_lines, n_plots = spending(method)
    few, many = (run_programme(1, [Cycle(method, parents)] * 5) for parents in (3, 25))
    assert n_lines * (LINE_COST + GENOTYPING_COST * (method == "genomic")) + n_plots * PLOT_COST <= BUDGET
    assert many["gain"].iloc[-1] > 1 and few["diversity"].iloc[-1] < many["diversity"].iloc[-1] < 1
    assert run_programme(1, [Cycle(method, 25)] * 2).equals(many[:3])
