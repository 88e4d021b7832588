"""One experiment for each lesson. Values are in genetic standard deviations, and each takes well under a second."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.context import Context
from gs_core.domain.messages import Message, phrase
from gs_core.features.learning.engines import SMALL_NETWORK, blups, correlation, gebvs
from gs_core.features.learning.result import Finding
from gs_core.methods.selection.plants.selector import METHODS, train_selector
from gs_core.methods.simulation.population import observe
from gs_core.methods.simulation.programme import N_MARKERS, Generation, genotypes_of
from gs_core.methods.trials.blupis import QuotaRule, quotas

Random = np.random.Generator
# A point of a plot: its series, x and y.
Point = tuple[str, object, float]
N_WEEKS = 16
HOT_WEEK = 9


def _averaged(points: Sequence[Point]) -> pd.DataFrame:
    """Tabulate the points, with the mean y of those that share a series and an x."""
    table = pd.DataFrame(points, columns=["series", "x", "y"])
    return table.groupby(["series", "x"], sort=False, as_index=False).mean()


def _families(generator: Random, n_families: int = 12, size: int = 40) -> tuple[Generation, pd.Series]:
    """Simulate full-sib families, and return them with their standardised true values."""
    lines = Generation.of_founders(n_families, generator).crossed(np.arange(n_families), size, generator)
    return lines, (lines.truth - lines.truth.mean()) / lines.truth.std()


def breeders_equation(generator: Random, heritability: float, kept: float) -> Finding:
    """Keep the best `kept` percent on their records, and compare their gain with h² × the selection differential."""
    _, truth = _families(generator, n_families=25, size=20)
    records = observe(truth, heritability, generator)
    is_kept = records.rank(ascending=False) <= kept / 100 * len(records)
    points = pd.DataFrame(
        {"series": is_kept.map({False: phrase("Discarded"), True: phrase("Kept")}), "x": records, "y": truth}
    )
    differential = records[is_kept].mean() - records.mean()
    sentence = Message(
        "lesson.response",
        differential=differential,
        heritability=heritability,
        expected=heritability * differential,
        realised=truth[is_kept].mean(),
    )
    return Finding(
        "points", points.sort_values("series"), phrase("What the field showed"), phrase("True value"), sentence
    )


def shrinkage(generator: Random, few_plots: int, heritability: float) -> Finding:
    """Choose the top ten by plain means and by BLUP, when half of the lines have only `few_plots` plots."""
    group_size = 60
    plots = np.repeat([few_plots, 12], group_size)
    error_variance = 1 / heritability - 1
    points: list[Point] = []
    shares_with_few_plots = []
    for _ in range(12):
        truth = generator.normal(size=len(plots))
        means = truth + generator.normal(0, np.sqrt(error_variance / plots))
        for method, values in ((phrase("Plain means"), means), (phrase("BLUP"), blups(means, plots, error_variance))):
            top = np.argsort(-values)[:10]
            points.append((phrase("Promised"), method, values[top].mean()))
            points.append((phrase("True"), method, truth[top].mean()))
        shares_with_few_plots.append(np.mean(np.argsort(-means)[:10] < group_size))
    sentence = Message(
        "lesson.shrinkage", plots=Message("count.plots", count=few_plots), share=np.mean(shares_with_few_plots)
    )
    return Finding(
        "bars", _averaged(points), phrase("Top ten, chosen by"), phrase("Their mean, over 12 trials"), sentence
    )


def winners(generator: Random, lines: int, locations: int, year_share: float) -> Finding:
    """Grow the same lines in two years, in many programmes, and follow the winner of the first year.

    `year_share` is the variance of line × year in per cent of the genetic variance. A line's result at a location also
    has noise of twice the genetic variance.
    """
    n_programmes = 400
    noise_sd = np.sqrt(year_share / 100 + 2 / locations)
    truth = generator.normal(size=(n_programmes, lines))
    first, second = generator.normal(truth, noise_sd, (2, n_programmes, lines))
    winner = first.argmax(axis=1)
    first_lead, second_lead, true_lead = (
        float((values[np.arange(n_programmes), winner] - values.mean(axis=1)).mean())
        for values in (first, second, truth)
    )
    points: list[Point] = [
        (phrase("Seen in the field"), phrase("The year it won"), first_lead),
        (phrase("Seen in the field"), phrase("The next year"), second_lead),
        (phrase("True"), phrase("Its true lead"), true_lead),
    ]
    sentence = Message(
        "lesson.winners",
        first=first_lead,
        second=second_lead,
        again=np.mean(second.argmax(axis=1) == winner),
        best=np.mean(truth.argmax(axis=1) == winner),
    )
    return Finding("bars", _averaged(points), "", phrase("The winner's lead, over 400 programmes"), sentence)


def families_first(generator: Random, heritability: float, plots: int) -> Finding:
    """Compare mass selection on single plants' looks with BLUPIS, which first weighs each family in `plots` plots."""
    n_families = 60
    family_size = 50
    n_kept = 60
    points: list[Point] = []
    for _ in range(12):
        family_effects = generator.normal(0, 0.5**0.5, n_families)
        truth = family_effects[:, None] + generator.normal(0, 0.5**0.5, (n_families, family_size))
        looks = truth + generator.normal(0, (1 / heritability - 1) ** 0.5, truth.shape)
        best_looking = np.argsort(-looks, axis=None)[:n_kept]
        points.append((phrase("True gain"), phrase("Mass selection"), truth.ravel()[best_looking].mean()))

        family_means = truth.mean(axis=1) + generator.normal(0, plots**-0.5, n_families)
        family_blups = pd.Series(blups(family_means, np.full(n_families, plots), 2.0)).sort_values(ascending=False)
        if family_blups.max() > 0:
            quota = quotas(family_blups, QuotaRule(top_share=0.2, total=n_kept)).sort_index().to_numpy()
            rank_in_family = (-looks).argsort().argsort()
            points.append((phrase("True gain"), phrase("BLUPIS"), truth[rank_in_family < quota[:, None]].mean()))
    table = _averaged(points)
    winner = table.loc[table["y"].idxmax(), "x"]
    sentence = Message("lesson.family_selection", n_kept=n_kept, n_plants=n_families * family_size, winner=winner)
    return Finding("bars", table, "", phrase("True gain, over 12 trials"), sentence)


def relatives(generator: Random, markers: int, heritability: float) -> Finding:
    """Predict untested lines from their tested sibs, by the family's mean and by GBLUP on this many `markers`."""
    lines, truth = _families(generator)
    family = pd.Series(lines.families, truth.index)
    is_tested = generator.random(len(truth)) < 0.7
    records = observe(truth, heritability, generator)[is_tested]
    untested_truth = truth[~is_tested]
    by_family = (family.map(records.groupby(family).mean()) - records.mean())[~is_tested]
    by_gblup = gebvs(genotypes_of([lines], markers), records)[~is_tested]
    points = pd.concat(
        pd.DataFrame({"series": method, "x": predicted, "y": untested_truth})
        for method, predicted in ((phrase("Family mean"), by_family), (phrase("GBLUP"), by_gblup))
    )

    def within_families(values: pd.Series) -> pd.Series:
        return values - values.groupby(family).transform("mean")

    among_sibs = correlation(within_families(by_gblup), within_families(untested_truth))
    sentence = Message(
        "lesson.untested_lines",
        r_family=correlation(by_family, untested_truth),
        r_gblup=correlation(by_gblup, untested_truth),
        r_among_sibs=among_sibs,
    )
    return Finding("points", points, phrase("Predicted"), phrase("True value"), sentence)


@dataclass(frozen=True)
class _Scenario:
    """What a prediction's accuracy depends on. With `sibs_tested` of None, lines of all families are predicted."""

    training_lines: int = 200
    markers: int = N_MARKERS
    heritability: float = 0.4
    generations: int = 0
    sibs_tested: bool | None = None


# For each driver of accuracy, its scenarios by their place on the x axis.
DRIVERS: dict[str, dict[object, _Scenario]] = {
    phrase("Training lines"): {n: _Scenario(training_lines=n) for n in (25, 50, 100, 200, 300)},
    phrase("Markers"): {n: _Scenario(markers=n) for n in (7, 20, 60, 180, N_MARKERS)},
    phrase("Relatedness"): {
        phrase("No sibs tested"): _Scenario(sibs_tested=False),
        phrase("Sibs tested"): _Scenario(sibs_tested=True),
    },
    phrase("Heritability"): {h2: _Scenario(heritability=h2) for h2 in (0.1, 0.2, 0.4, 0.6, 0.8)},
    phrase("Generations"): {n: _Scenario(generations=n) for n in (0, 1, 2, 4, 6)},
}


def drivers(generator: Random, vary: str) -> Finding:
    """Measure the accuracy of GBLUP as one of the `DRIVERS` varies and the others stay fixed."""
    scenarios = DRIVERS[vary]
    points: list[Point] = []
    for _ in range(2):
        lines, truth = _families(generator)
        shuffled = generator.permutation(truth.index)
        noise = pd.Series(generator.normal(size=len(truth)), truth.index)
        generations = [lines]
        for _ in range(max(scenario.generations for scenario in scenarios.values())):
            parents = generator.permutation(len(generations[-1].alleles))[:30]
            generations.append(generations[-1].crossed(parents, 5, generator))
        for x, scenario in scenarios.items():
            points.append((phrase("Accuracy"), x, _accuracy(scenario, generations, truth, noise, shuffled)))
    table = _averaged(points)
    sentence = Message("lesson.accuracy", first=table["y"].iloc[0], last=table["y"].iloc[-1])
    return Finding(
        "bars" if vary == "Relatedness" else "lines", table, vary, phrase("Correlation with the truth"), sentence
    )


def _accuracy(
    scenario: _Scenario, generations: list[Generation], truth: pd.Series, noise: pd.Series, shuffled: np.ndarray
) -> float:
    """Train on lines of the first generation, and correlate predictions with the truth of lines not trained on.

    `truth`, `noise` and the `shuffled` names are those of the first generation.
    """
    first = generations[0]
    training = shuffled[: scenario.training_lines]
    genotyped = [first]
    target_truth = truth[shuffled[300:]]
    if scenario.generations:
        genotyped.append(generations[scenario.generations])
        target_truth = generations[scenario.generations].truth
    if scenario.sibs_tested is not None:
        in_target_families = first.families < 6
        target_truth = target_truth[target_truth.index.isin(truth.index[in_target_families])]
        if not scenario.sibs_tested:
            training = truth.index[~in_target_families][: scenario.training_lines]
    records = (truth + noise * (1 / scenario.heritability - 1) ** 0.5)[training]
    predicted = gebvs(genotypes_of(genotyped, scenario.markers), records)
    return correlation(predicted[target_truth.index], target_truth)


def fooled(generator: Random, family_gap: float, picked: int) -> Finding:
    """Show two ways to overstate accuracy: pooling families, and picking markers with the test lines in view."""
    table = _averaged(_pooling_families(generator, family_gap) + _picking_markers(generator, picked))
    pooled, within_families, leaked, _ = table["y"]
    sentence = Message("lesson.flattery", pooled=pooled, within_families=within_families, leaked=leaked)
    return Finding("bars", table, "", phrase("Predictive ability (r)"), sentence)


def _pooling_families(generator: Random, family_gap: float) -> list[Point]:
    """Score a real trait pooled and within families, whose means also differ with the SD `family_gap`."""
    n_families = 10
    lines, truth = _families(generator, n_families, size=30)
    family = pd.Series(lines.families, truth.index)
    genotypes = genotypes_of([lines])
    points: list[Point] = []
    for _ in range(3):
        is_test = generator.random(len(truth)) < 0.4
        records = observe(truth, 0.5, generator) + family_gap * generator.normal(size=n_families)[family]
        predicted = gebvs(genotypes, records[~is_test])
        by_family = [correlation(predicted[sibs.index], sibs) for _, sibs in records[is_test].groupby(family)]
        points.append(("A real trait", phrase("Pooled"), correlation(predicted[is_test], records[is_test])))
        points.append(("A real trait", phrase("Within families"), float(np.mean(by_family))))
    return points


def _picking_markers(generator: Random, n_picked: int) -> list[Point]:
    """Score pure noise on the markers most correlated with it, in all the lines and in the training lines alone."""
    n_lines = 150
    genotypes = genotypes_of([Generation.of_founders(n_lines, generator)])
    calls = genotypes.dosages.astype(float)
    is_test = np.arange(n_lines) < 60
    lines_seen = {
        phrase("Markers picked on all lines"): np.full(n_lines, True),
        phrase("Picked on training lines"): ~is_test,
    }
    points: list[Point] = []
    for _ in range(3):
        noise = pd.Series(generator.normal(size=n_lines), genotypes.line_index)
        for name, is_seen in lines_seen.items():
            covariances = (noise[is_seen] - noise[is_seen].mean()).to_numpy() @ calls[is_seen]
            strengths = np.abs(covariances) / (calls[is_seen].std(axis=0) + 1e-9)
            strongest = [genotypes.markers[column] for column in np.argsort(-strengths, kind="stable")[:n_picked]]
            predicted = gebvs(genotypes.at_markers(strongest), noise[~is_test])
            points.append((phrase("Pure noise"), name, correlation(predicted[is_test], noise[is_test])))
    return points


def weather_map(generator: Random, trials: int, persistence: float) -> Finding:
    """Map which week's heat explains G×E when only one week matters, with the real weather and with shuffled weather.

    `persistence` is the correlation of one week's heat with the next.
    """
    n_lines = 100
    # The autoregression runs for two seasons before the one that is kept.
    shocks = generator.normal(size=(trials, 3 * N_WEEKS))
    heat = scipy.signal.lfilter([(1 - persistence**2) ** 0.5], [1, -persistence], shocks)[:, -N_WEEKS:]
    heat = (heat - heat.mean(axis=0)) / heat.std(axis=0)
    sensitivities = generator.normal(size=n_lines)
    yields = np.outer(sensitivities, heat[:, HOT_WEEK - 1]) + generator.normal(0, 2, (n_lines, trials))
    yields -= yields.mean(axis=0)
    points: list[Point] = []
    for name, weather in (
        (phrase("Real weather"), heat),
        (phrase("Weather shuffled among the trials"), generator.permutation(heat)),
    ):
        explained = ((yields @ weather) ** 2).sum(axis=0) ** 2
        points += [(name, week, share) for week, share in enumerate(explained / explained.sum(), start=1)]
    table = _averaged(points)
    real_peak, shuffled_peak = table.loc[table.groupby("series", sort=False)["y"].idxmax(), "x"]
    sentence = Message("lesson.attention", week=HOT_WEEK, real_peak=real_peak, shuffled_peak=shuffled_peak)
    return Finding("lines", table, phrase("Week of the season"), phrase("Share of the map"), sentence)


def networks(generator: Random, plants: int, rule: str) -> Finding:
    """Train a network and a regression on a breeder's decisions about this many `plants`, and count their errors."""
    traits = pd.DataFrame(generator.normal(size=(plants + 1500, 4)), columns=["diameter", "height", "stalks", "vigour"])
    if rule == "Windows":
        meets_rule = (traits[["diameter", "height"]].abs() < 1.05).all(axis=1)
    else:
        meets_rule = traits.sum(axis=1) > 0
    is_slip = generator.random(len(traits)) < 0.08
    decisions = (meets_rule != is_slip).astype(float)
    selector = train_selector(traits[:plants], decisions[:plants], (), SMALL_NETWORK, Context(0))
    points: list[Point] = []
    for method, title in METHODS.items():
        is_wrong = (selector.probabilities(traits, method) > 0.5) != decisions
        points.append((phrase("Plants trained on"), title, 100 * is_wrong[:plants].mean()))
        points.append((phrase("New plants"), title, 100 * is_wrong[plants:].mean()))
    table = _averaged(points)
    network_errors, regression_errors = table.loc[table["series"] == "New plants", "y"]
    sentence = Message("lesson.overfitting", network=network_errors, regression=regression_errors)
    return Finding("bars", table, "", phrase("Wrong decisions (%)"), sentence)


EXPERIMENTS: dict[str, Callable[..., Finding]] = {
    "breeders_equation": breeders_equation,
    "shrinkage": shrinkage,
    "winners": winners,
    "families_first": families_first,
    "relatives": relatives,
    "drivers": drivers,
    "fooled": fooled,
    "weather_map": weather_map,
    "networks": networks,
}
