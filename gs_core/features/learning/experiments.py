"""One experiment for each lesson. Values are in genetic standard deviations, and each takes well under a second."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.context import Context
from gs_core.domain.errors import counted
from gs_core.features.learning.engines import blups, correlation, gebvs
from gs_core.methods.selection.plants.network import NetworkSettings
from gs_core.methods.selection.plants.selector import METHODS, train_selector
from gs_core.methods.simulation.population import observe
from gs_core.methods.simulation.programme import N_MARKERS, Generation, genotypes_of
from gs_core.methods.trials.blupis import QuotaRule, quotas

Random = np.random.Generator
SMALL_NETWORK = NetworkSettings((6,), 80, 1)
HOT_WEEK, N_WEEKS = 9, 16


@dataclass(frozen=True, eq=False)
class Finding:
    """`points` has series, x and y."""

    kind: Literal["points", "lines", "bars"]
    points: pd.DataFrame
    x_title: str
    y_title: str
    sentence: str


def _table(rows: Sequence[tuple[str, object, Any]]) -> pd.DataFrame:
    """Rows of one series and x are repeats, and are averaged."""
    return pd.DataFrame(rows, columns=["series", "x", "y"]).groupby(["series", "x"], sort=False, as_index=False).mean()


def _families(generator: Random, n_families: int = 12, size: int = 40) -> tuple[Generation, pd.Series]:
    lines = Generation.of_founders(n_families, generator).crossed(np.arange(n_families), size, generator)
    return lines, (lines.truth - lines.truth.mean()) / lines.truth.std()


def breeders_equation(generator: Random, heritability: float, kept: float) -> Finding:
    _, truth = _families(generator, 25, 20)
    records = observe(truth, heritability, generator)
    chosen = records.rank(ascending=False) <= kept / 100 * len(records)
    points = pd.DataFrame({"series": chosen.map({False: "Discarded", True: "Kept"}), "x": records, "y": truth})
    reach = records[chosen].mean() - records.mean()
    sentence = (
        f"The lines kept looked {reach:.2f} better than the mean. The equation expects {heritability:.2f} of that, "
        f"or {heritability * reach:.2f}, and they are truly {truth[chosen].mean():.2f} better."
    )
    return Finding("points", points.sort_values("series"), "What the field showed", "True value", sentence)


def shrinkage(generator: Random, few_plots: int, heritability: float) -> Finding:
    rows, lucky, plots = [], [], np.repeat([few_plots, 12], 60)
    for _ in range(12):
        truth = generator.normal(size=len(plots))
        means = truth + generator.normal(0, np.sqrt((1 / heritability - 1) / plots))
        for name, values in (("Plain means", means), ("BLUP", blups(means, plots, 1 / heritability - 1))):
            top = np.argsort(-values)[:10]
            rows += [("Promised", name, values[top].mean()), ("True", name, truth[top].mean())]
        lucky.append(np.mean(np.argsort(-means)[:10] < 60))
    sentence = (
        f"Half of the lines have {counted(few_plots, 'plot')} and half have 12. The first half takes "
        f"{np.mean(lucky):.0%} of the top ten by plain means."
    )
    return Finding("bars", _table(rows), "Top ten, chosen by", "Their mean, over 12 trials", sentence)


def families_first(generator: Random, heritability: float, plots: int) -> Finding:
    rows, n_families, size, n_kept = [], 60, 50, 60
    for _ in range(12):
        family = generator.normal(0, 0.5**0.5, n_families)
        truth = family[:, None] + generator.normal(0, 0.5**0.5, (n_families, size))
        looks = truth + generator.normal(0, (1 / heritability - 1) ** 0.5, truth.shape)
        weighed = truth.mean(axis=1) + generator.normal(0, plots**-0.5, n_families)
        merit = pd.Series(blups(weighed, np.full(n_families, plots), 2.0)).sort_values(ascending=False)
        rows.append(("True gain", "Mass selection", truth.ravel()[np.argsort(-looks, axis=None)[:n_kept]].mean()))
        if merit.max() > 0:
            quota = quotas(merit, QuotaRule(top_share=0.2, total=n_kept)).sort_index().to_numpy()
            rows.append(("True gain", "BLUPIS", truth[(-looks).argsort().argsort() < quota[:, None]].mean()))
    table = _table(rows)
    sentence = (
        f"Both keep {n_kept} of {n_families * size:,} plants. {table.loc[table['y'].idxmax(), 'x']} gains more here."
    )
    return Finding("bars", table, "", "True gain, over 12 trials", sentence)


def relatives(generator: Random, markers: int, heritability: float) -> Finding:
    lines, truth = _families(generator)
    tested = generator.random(len(truth)) < 0.7
    records, family = observe(truth, heritability, generator)[tested], pd.Series(lines.families, truth.index)
    by_family = family.map(records.groupby(family).mean()) - records.mean()
    found = {"Family mean": by_family[~tested], "GBLUP": gebvs(genotypes_of([lines], markers), records)[~tested]}
    points = pd.concat(pd.DataFrame({"series": name, "x": own, "y": truth[~tested]}) for name, own in found.items())
    r = [correlation(own, truth[~tested]) for own in found.values()]
    among_sibs = correlation(*(own - own.groupby(family).transform("mean") for own in (found["GBLUP"], truth[~tested])))
    sentence = (
        f"None of these lines was grown. Their family's mean correlates {r[0]:.2f} with the truth, "
        f"and GBLUP {r[1]:.2f}. Among sibs, of whom that mean says nothing, GBLUP reaches {among_sibs:.2f}."
    )
    return Finding("points", points, "Predicted", "True value", sentence)


def drivers(generator: Random, vary: str) -> Finding:
    steps: dict[str, tuple] = {
        "Training lines": (25, 50, 100, 200, 300),
        "Markers": (7, 20, 60, 180, N_MARKERS),
        "Relatedness": ("No sibs tested", "Sibs tested"),
        "Heritability": (0.1, 0.2, 0.4, 0.6, 0.8),
        "Generations": (0, 1, 2, 4, 6),
    }
    rows = []
    for _ in range(2):
        lines, truth = _families(generator)
        order, later = generator.permutation(truth.index), [lines]
        noise = pd.Series(generator.normal(size=len(truth)), truth.index)
        for _ in range(6 * (vary == "Generations")):
            later.append(later[-1].crossed(generator.permutation(len(later[-1].alleles))[:30], 5, generator))
        for step in steps[vary]:
            given: dict = {"Training lines": 200, "Markers": N_MARKERS, "Heritability": 0.4, "Generations": 0} | {
                vary: step
            }
            tested, target = order[: given["Training lines"]], later[given["Generations"]]
            wanted = target.truth if target is not lines else truth[order[300:]]
            if vary == "Relatedness":
                wanted = truth[order[300:]].loc[lambda own, half=truth.index[lines.families < 6]: own.index.isin(half)]
                tested = tested if step == steps[vary][1] else truth.index[lines.families >= 6][:200]
            records = (truth + noise * (1 / given["Heritability"] - 1) ** 0.5)[tested]
            predicted = gebvs(genotypes_of(list(dict.fromkeys([lines, target])), given["Markers"]), records)
            rows.append(("Accuracy", step, correlation(predicted[wanted.index], wanted)))
    table = _table(rows)
    sentence = (
        f"From the first setting to the last, accuracy goes from {table['y'].iloc[0]:.2f} to {table['y'].iloc[-1]:.2f}."
    )
    return Finding("bars" if vary == "Relatedness" else "lines", table, vary, "Correlation with the truth", sentence)


def fooled(generator: Random, family_gap: float, picked: int) -> Finding:
    lines, truth = _families(generator, 10, 30)
    family, genotypes = pd.Series(lines.families, truth.index), genotypes_of([lines])
    rows = []
    for _ in range(3):
        held = generator.random(len(truth)) < 0.4
        records = observe(truth, 0.5, generator) + family_gap * generator.normal(size=10)[family]
        predicted = gebvs(genotypes, records[~held])
        within = np.mean([correlation(predicted[own.index], own) for _, own in records[held].groupby(family)])
        pooled = correlation(predicted[held], records[held])
        rows += [("A real trait", "Pooled", pooled), ("A real trait", "Within families", within)]
    unrelated = genotypes_of([Generation.of_founders(150, generator)])
    calls, held = unrelated.dosages.astype(float), np.arange(150) < 60
    for _ in range(3):
        noise = pd.Series(generator.normal(size=150), unrelated.line_index)
        for name, seen in (("Markers picked on all lines", np.full(150, True)), ("Picked on training lines", ~held)):
            strength = np.abs((noise[seen] - noise[seen].mean()).to_numpy() @ calls[seen])
            best = np.argsort(-strength / (calls[seen].std(axis=0) + 1e-9), kind="stable")[:picked]
            predicted = gebvs(unrelated.at_markers([unrelated.markers[at] for at in best]), noise[~held])
            rows.append(("Pure noise", name, correlation(predicted[held], noise[held])))
    r = (table := _table(rows))["y"]
    sentence = (
        f"One model scores {r[0]:.2f} pooled and {r[1]:.2f} among sibs. A trait of pure noise scores {r[2]:.2f} "
        "when its markers were picked with the test lines in view."
    )
    return Finding("bars", table, "", "Predictive ability (r)", sentence)


def weather_map(generator: Random, trials: int, persistence: float) -> Finding:
    shocks = generator.normal(size=(trials, 3 * N_WEEKS))
    heat = scipy.signal.lfilter([(1 - persistence**2) ** 0.5], [1, -persistence], shocks)[:, -N_WEEKS:]
    heat = (heat - heat.mean(axis=0)) / heat.std(axis=0)
    yields = np.outer(generator.normal(size=100), heat[:, HOT_WEEK - 1]) + generator.normal(0, 2, (100, trials))
    yields -= yields.mean(axis=0)
    rows = []
    for name, weather in (("Real weather", heat), ("Weather shuffled among the trials", generator.permutation(heat))):
        explained = ((yields @ weather) ** 2).sum(axis=0) ** 2
        rows += [(name, week, share) for week, share in enumerate(explained / explained.sum(), start=1)]
    peaks = (table := _table(rows)).loc[table.groupby("series", sort=False)["y"].idxmax(), "x"].tolist()
    sentence = (
        f"Only week {HOT_WEEK} matters. The map peaks in week {peaks[0]}, and with shuffled weather it still peaks, "
        f"in week {peaks[1]}."
    )
    return Finding("lines", table, "Week of the season", "Share of the map", sentence)


def networks(generator: Random, plants: int, rule: str) -> Finding:
    traits = pd.DataFrame(generator.normal(size=(plants + 1500, 4)), columns=["diameter", "height", "stalks", "vigour"])
    windows = (traits[["diameter", "height"]].abs() < 1.05).all(axis=1)
    decisions = (
        (windows if rule == "Windows" else traits.sum(axis=1) > 0) != (generator.random(len(traits)) < 0.08)
    ).astype(float)
    selector, rows = train_selector(traits[:plants], decisions[:plants], (), SMALL_NETWORK, Context(0)), []
    for method, title in METHODS.items():
        wrong = (selector.probabilities(traits, method) > 0.5) != decisions
        rows += [
            ("Plants trained on", title, 100 * wrong[:plants].mean()),
            ("New plants", title, 100 * wrong[plants:].mean()),
        ]
    sentence = (
        f"On new plants, the network gets {rows[1][2]:.0f}% wrong and the regression {rows[3][2]:.0f}%. "
        "The breeder's own slips make 8% unavoidable."
    )
    return Finding("bars", _table(rows), "", "Wrong decisions (%)", sentence)


EXPERIMENTS: dict[str, Callable[..., Finding]] = {
    own.__name__: own
    for own in (breeders_equation, shrinkage, families_first, relatives, drivers, fooled, weather_map, networks)
}
