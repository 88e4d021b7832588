"""Demo projects, as the files that a breeder would upload."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gs_core.domain.messages import phrase
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.methods.simulation.barley import BarleyDemo
from gs_core.methods.simulation.cane import CaneDemo
from gs_core.methods.simulation.environments import SeriesDemo
from gs_core.methods.simulation.hybrids import HybridDemo
from gs_core.methods.simulation.population import observe, simulate_population
from gs_core.methods.simulation.soybean import SoybeanDemo

# The shares of candidates without records, of plots without a value, and of genotype calls that are missing.
UNTESTED_SHARE = 0.25
LOST_PLOTS = 0.04
MISSING_CALLS = 0.02


@dataclass(frozen=True)
class DemoTrait:
    """An additive trait to simulate. `heritability` is that of a single plot."""

    name: str
    mean: float
    genetic_sd: float
    heritability: float
    n_qtl: int


@dataclass(frozen=True)
class Demo:
    """A demo of biparental families tried at a few sites. `population` holds options for `simulate_population`."""

    title: str
    description: str
    traits: tuple[DemoTrait, ...]
    sites: tuple[str, ...]
    population: dict[str, int] = field(default_factory=dict)
    mapped: bool = False
    # Models that the demo fits besides the default model.
    further_models: tuple[str, ...] = ()

    def tables(self, seed: int = 1) -> dict[str, pd.DataFrame]:
        """Simulate the tables genotypes, phenotypes, map (if `mapped`) and true_values, as deviations."""
        generator = np.random.default_rng(seed)
        population = simulate_population(generator, **self.population)
        lines = population.lines
        untested = (lines["entry_type"] == CANDIDATE) & (generator.random(len(lines)) < UNTESTED_SHARE)
        truth = pd.DataFrame({trait.name: population.trait(trait.n_qtl, generator) for trait in self.traits})
        trials = []
        for site in self.sites:
            trial = lines[~untested].assign(location=site)
            for trait in self.traits:
                level = trait.mean + generator.normal(0, 1.5 * trait.genetic_sd)
                values = level + trait.genetic_sd * observe(truth[trait.name], trait.heritability, generator)
                trial[trait.name] = values.round(2).mask(generator.random(len(values)) < LOST_PLOTS)
            trials.append(trial)
        calls = population.genotypes.to_frame()
        calls = calls.mask(generator.random(calls.shape) < MISSING_CALLS)
        tables = {
            "genotypes": pd.concat([lines["family"], calls], axis=1).reset_index(),
            "phenotypes": pd.concat(trials).reset_index(),
        }
        if self.mapped:
            tables["map"] = population.marker_map.rename(columns={"position": "cM"}).round(2)
        tables["true_values"] = (truth * [trait.genetic_sd for trait in self.traits]).round(4).reset_index()
        return tables


DEMOS: dict[str, Demo | CaneDemo | SeriesDemo | HybridDemo | SoybeanDemo | BarleyDemo] = {
    "inbred": Demo(
        phrase("Inbred cereal"),
        phrase("Twelve families of doubled haploids, tried at three sites. A quarter of the lines have markers only."),
        (DemoTrait("yield_t_ha", 7.5, 0.45, 0.3, 120), DemoTrait("height_cm", 88, 5, 0.6, 30)),
        ("North", "River", "Upland"),
        mapped=True,
    ),
    "tetraploid": Demo(
        phrase("Tetraploid potato"),
        phrase("Eight families of clones with dosages from 0 to 4, tried at two sites."),
        (DemoTrait("yield_t_ha", 42, 4.5, 0.4, 100), DemoTrait("dry_matter_pct", 21, 1.2, 0.6, 40)),
        ("Coast", "Valley"),
        {"n_parents": 8, "n_families": 8, "family_size": 45, "n_chromosomes": 12, "ploidy": 4},
        further_models=("rkhs",),
    ),
    "hybrids": HybridDemo(
        phrase("Maize hybrids"),
        phrase("Thirty mothers × thirty fathers, with markers on the parents alone. Three crosses in ten were tried."),
    ),
    "soybean": SoybeanDemo(
        phrase("Soybean haplotypes"),
        phrase("227 lines and five traits. One block on chromosome 19 moves them all: find it, and its genes."),
    ),
    "sugarcane": CaneDemo(
        phrase("Sugarcane families"),
        phrase("128 half-sib families in seven linked experiments at two sites, with scored plants and no markers."),
    ),
    "weather": SeriesDemo(
        phrase("Weather and G × E"),
        phrase(
            "Eight sites in five years. Heat on days 57 to 70 decides which lines win: "
            "see whether the network finds it."
        ),
    ),
    "programme": BarleyDemo(
        phrase("Six years of barley"),
        phrase(
            "Three stages, three checks and six sites in two regions. Find the poor trial, "
            "and see what six years gained."
        ),
    ),
}
