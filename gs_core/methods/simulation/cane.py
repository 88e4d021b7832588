"""A first-stage sugarcane trial in the shape of Brasileiro et al. (2015), and a breeder who culls its plants."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SITES = ("Hills", "Plains")
N_EXPERIMENTS = 7
N_REPLICATES = 4
# The number of plants in a plot.
N_PLANTS = 10
# Each experiment has N_UNIQUE families of its own, and the N_COMMON families that link all experiments.
N_UNIQUE = 18
N_COMMON = 2
# Each mother stood in several polycrosses, and has a family from each.
N_MOTHERS = 32
# The share of the variance among families that is due to their mothers.
MOTHERS_SHARE = 0.7
# In square metres.
PLOT_AREA = 7.0
N_DECIDED_FAMILIES = 22
# The share of the breeder's decisions that go against the thresholds.
SLIPS = 0.02
GRADES = np.array(["poor", "fair", "good"])
CLASS_TRAITS = {"stalk_number": "tillering", "diameter_mm": "diameter_class", "height_m": "height_class"}


def simulate_plants(merit: np.ndarray, generator: np.random.Generator, slips: float = SLIPS) -> pd.DataFrame:
    """Simulate plants' traits, and the decisions of a breeder who keeps what passes every threshold.

    `merit` is what a plant's family and plot add, in standard deviations of a plant. A share `slips` of the decisions
    is reversed.
    """
    n = len(merit)
    growth = merit + generator.normal(0, 0.6, n)
    stalks, girth, height, vigour = (share * growth + generator.normal(0, 0.8, n) for share in (0.9, 0.3, 0.8, 1.0))
    plants = pd.DataFrame(
        {
            "stalk_number": np.maximum(np.rint(9 + 3 * stalks), 1).astype(int),
            "diameter_mm": (25 + 3.5 * girth).round(1),
            "height_m": (2.5 + 0.3 * height).round(2),
            "internode": generator.choice(GRADES, n, p=[0.15, 0.35, 0.5]),
            "bud": generator.choice(GRADES, n, p=[0.12, 0.33, 0.55]),
            "cracks": generator.choice(GRADES, n, p=[0.08, 0.22, 0.7]),
            "smut": (generator.random(n) < 0.08).astype(int),
            "vigour": np.clip(np.rint(3 + vigour), 1, 5).astype(int),
        }
    )
    for name, value in zip(CLASS_TRAITS.values(), (stalks, girth, height), strict=True):
        plants[name] = GRADES[np.digitize(value + generator.normal(0, 0.45, n), [-0.5, 0.5])]
    passes = (
        (plants["stalk_number"] >= 8)
        & plants["diameter_mm"].between(22, 30)
        & (plants["height_m"] >= 2.3)
        & (plants["bud"] != "poor")
        & (plants["smut"] == 0)
        & (plants["vigour"] >= 3)
    )
    slipped = generator.random(n) < slips
    return plants.assign(decision=np.where(passes != slipped, "select", "discard"))


def _field_plan(generator: np.random.Generator) -> pd.DataFrame:
    """Lay out randomised complete blocks, one to a field row. The column `member` numbers the families."""
    plots = []
    for site in SITES:
        for experiment in range(N_EXPERIMENTS):
            members = np.r_[:N_COMMON, N_COMMON + N_UNIQUE * experiment + np.arange(N_UNIQUE)]
            for replicate in range(N_REPLICATES):
                row = experiment * N_REPLICATES + replicate + 1
                for column, member in enumerate(generator.permutation(members), start=1):
                    plots.append((site, f"E{experiment + 1}", replicate + 1, 100 * row + column, row, column, member))
    return pd.DataFrame(plots, columns=["site", "experiment", "replicate", "plot", "row", "column", "member"])


def _mothers(family_values: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Name each family's mother, so that mothers differ in their general combining ability.

    A polycross is simulated as its mother's combining ability plus the effect of its pollen. The best polycross is the
    best family, and so on down.
    """
    mothers = np.arange(len(family_values)) % N_MOTHERS
    abilities = generator.normal(0, np.sqrt(MOTHERS_SHARE), N_MOTHERS)
    polycrosses = abilities[mothers] + generator.normal(0, np.sqrt(1 - MOTHERS_SHARE), len(mothers))
    family_ranks = family_values.argsort().argsort()
    return np.array([f"M{mother + 1:02}" for mother in mothers[polycrosses.argsort()][family_ranks]])


@dataclass(frozen=True)
class CaneDemo:
    """A demo of sugarcane families in linked experiments, with scored plants and no markers."""

    title: str
    description: str

    def tables(self, seed: int = 1) -> dict[str, pd.DataFrame]:
        """Simulate the tables phenotypes (by plot), plants and true_values (by family, in t/ha).

        The plants are those of the second site, and only some in the best families have the breeder's decision.
        """
        generator = np.random.default_rng(seed)
        plots = _field_plan(generator)
        member = plots.pop("member").to_numpy()
        n_families = N_COMMON + N_UNIQUE * N_EXPERIMENTS
        names = np.array([f"HS{number:03}" for number in range(1, n_families + 1)])
        site = pd.factorize(plots["site"])[0]
        block = plots.groupby(["site", "row"]).ngroup().to_numpy()
        family = generator.normal(0, 0.33, n_families)
        family_by_site = generator.normal(0, 0.15, (n_families, len(SITES)))
        block_effect = generator.normal(0, 0.2, block.max() + 1)
        field_trend = 0.25 * np.sin(plots["column"].to_numpy() / 4 + 2 * site)
        plot_error = generator.normal(0, 0.3, len(plots))
        merit = family[member] + family_by_site[member, site] + block_effect[block] + field_trend + plot_error
        plants = simulate_plants(np.repeat(merit, N_PLANTS), generator)
        plots["family"] = names[member]
        places = plots.loc[plots.index.repeat(N_PLANTS), ["site", "experiment", "replicate", "plot", "family"]]
        plants = pd.concat([places.reset_index(drop=True).assign(plant=plants.index % N_PLANTS + 1), plants], axis=1)
        plots["stalks"] = plants["stalk_number"].to_numpy().reshape(-1, N_PLANTS).sum(axis=1)
        plots["stalk_weight_kg"] = (0.9 + 0.1 * site + generator.normal(0, 0.06, len(plots))).round(2)
        family_pol = generator.normal(0, 0.5, n_families)
        plots["pol"] = (14 + family_pol[member] + generator.normal(0, 0.7, len(plots))).round(1)
        best = plots.groupby("family")["stalks"].mean().nlargest(N_DECIDED_FAMILIES).index
        decided = plants["family"].isin(best) & (plants["replicate"] <= 2) & (plants["plant"] <= 7)
        plants["decision"] = plants["decision"].where(decided, "")
        after_family = list(plots).index("family") + 1
        plots.insert(after_family, "mother", _mothers(family, generator)[member])
        plots.insert(after_family + 1, "father", "unknown")
        # A unit of merit adds 2.7 stalks to each plant, and a stalk weighs 0.95 kg on average.
        truth = family * 2.7 * N_PLANTS * 0.95 * 10 / PLOT_AREA
        return {
            "phenotypes": plots,
            "plants": plants[plants["site"] == SITES[1]].reset_index(drop=True),
            "true_values": pd.DataFrame({"line": names, "cane (t/ha)": truth.round(4)}),
        }
