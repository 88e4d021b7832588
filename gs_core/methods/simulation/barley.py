"""A demo of six years of a barley programme, whose lines inherit their merit from the best of earlier cohorts."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE, CHECK
from gs_core.domain.traits import Direction
from gs_core.methods.simulation.genome import Genome, cross, doubled_haploids, founders
from gs_core.methods.simulation.population import CHROMOSOME_CENTIMORGANS

YEARS = range(2020, 2026)
REGIONS = {"Coast": ("Bayside", "Estuary", "Marsh"), "Inland": ("Downs", "Plateau", "Ridge")}
# By stage: the number of lines, and their locations. Every stage is grown in both regions.
STAGES = {
    "T1": (60, ("Bayside", "Estuary", "Downs", "Plateau")),
    "T2": (18, (*REGIONS["Coast"], *REGIONS["Inland"])),
    "T3": (6, (*REGIONS["Coast"], *REGIONS["Inland"])),
}
CHECKS = ("Anchor", "Beacon", "Compass")
# The location and year of a waterlogged trial, whose plots say little about the lines.
POOR_TRIAL = ("Estuary", 2023)
N_REPLICATES = 2
N_FOUNDERS = 16
N_PARENTS = 5
N_FAMILIES = 6
N_MARKERS = 700
N_CAUSAL = 200
LOST_PLOTS = 0.02
# Standard deviations, as multiples of the founders' genetic SD.
REGION_SD = 0.6
LINE_LOCATION_SD = 0.2
LINE_YEAR_SD = 0.25
LINE_TRIAL_SD = 0.35
ENVIRONMENT_SD = 0.9
REPLICATE_SD = 0.3


@dataclass(frozen=True)
class BarleyTrait:
    """An additive trait. `error_sd` is that of a plot, as a multiple of the founders' `genetic_sd`."""

    mean: float
    genetic_sd: float
    error_sd: float
    direction: Direction


YIELD = "yield_t_ha"
TRAITS = {
    YIELD: BarleyTrait(6.5, 0.4, 1.0, "more"),
    "plump_grain_pct": BarleyTrait(76, 2.5, 0.8, "more"),
    "height_cm": BarleyTrait(85, 4, 0.7, "less"),
}


@dataclass(frozen=True)
class BarleyDemo:
    """A demo of a programme in three stages, with two regions that rank its lines differently."""

    title: str
    description: str

    def tables(self, seed: int = 1) -> dict[str, pd.DataFrame]:
        """Simulate the tables genotypes, phenotypes, pedigree and true_values, as deviations over both regions."""
        programme = _Programme(np.random.default_rng(seed))
        # Two earlier years, of which no records are kept, fill the later stages of the first.
        plots = pd.concat(programme.season(year) for year in range(YEARS.start - len(STAGES) + 1, YEARS.stop))
        plots = plots[plots["year"].isin(YEARS)].reset_index(drop=True)
        pedigree = pd.DataFrame(programme.pedigree, columns=["line", "mother", "father"])
        lines = list(plots["line"].unique())
        calls = np.array([programme.genomes[line].sum(axis=0)[programme.is_marker] for line in lines])
        markers = [f"SNP{number:04}" for number in range(1, N_MARKERS + 1)]
        truth = programme.true_values(lines).mean(axis=2) * [trait.genetic_sd for trait in TRAITS.values()]
        index = pd.Index(lines, name="line")
        return {
            "genotypes": pd.DataFrame(calls, index, markers).reset_index(),
            "phenotypes": plots,
            "pedigree": pedigree[pedigree["line"].isin([*lines, *pedigree["mother"], *pedigree["father"]])],
            "true_values": pd.DataFrame(truth - truth.mean(axis=0), index, list(TRAITS)).round(4).reset_index(),
        }


class _Programme:
    """A programme as it runs: its lines' genomes and parents, and the yields that its breeder has seen."""

    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator
        self.genome = Genome.random(7, N_MARKERS + N_CAUSAL, CHROMOSOME_CENTIMORGANS, generator)
        self.is_marker = generator.permutation(N_MARKERS + N_CAUSAL) < N_MARKERS
        inbreds = founders(self.genome, N_FOUNDERS, 1, generator).repeat(2, axis=1)
        self.founders = [*CHECKS, *(f"Founder{number:02}" for number in range(1, N_FOUNDERS - len(CHECKS) + 1))]
        self.genomes = dict(zip(self.founders, inbreds, strict=True))
        self.pedigree: list[tuple[str, str, str]] = []
        self.families: dict[str, str] = {}
        self.stages: list[list[str]] = []
        # For each year, every line's mean yield above the mean of the checks.
        self.leads: dict[int, pd.Series] = {}

        # Effects are loci × traits × locations: a main effect, a contrast of the regions, and a location's own.
        self.locations = [location for locations in REGIONS.values() for location in locations]
        side = np.where(np.isin(self.locations, REGIONS["Coast"]), 1, -1)
        causal = inbreds.sum(axis=1)[:, ~self.is_marker]
        self.centre = causal.mean(axis=0)
        drawn = generator.normal(size=(N_CAUSAL, len(TRAITS), 2 + len(side)))
        drawn /= np.tensordot(causal, drawn, 1).std(axis=0)
        self.effects = drawn[:, :, :1] + REGION_SD * side * drawn[:, :, 1:2] + LINE_LOCATION_SD * drawn[:, :, 2:]
        self.location_effects = generator.normal(0, ENVIRONMENT_SD, (len(TRAITS), len(side)))

    def true_values(self, lines: list[str]) -> np.ndarray:
        """Give the lines' true values as lines × traits × locations, in the founders' genetic SDs."""
        causal = np.array([self.genomes[line].sum(axis=0)[~self.is_marker] for line in lines])
        return np.tensordot(causal - self.centre, self.effects, 1)

    def season(self, year: int) -> pd.DataFrame:
        """Promote the best yielding lines, add a new cohort, and return the year's plots."""
        merit = pd.DataFrame(self.leads).mean(axis=1)
        sizes = [size for size, _ in STAGES.values()]
        promoted = [
            list(merit[lines].nlargest(size).index) for lines, size in zip(self.stages, sizes[1:], strict=False)
        ]
        self.stages = [self._cohort(year, sizes[0]), *promoted]
        stage_of = {line: stage for stage, lines in zip(STAGES, self.stages, strict=False) for line in lines}
        lines = [*CHECKS, *stage_of]
        values = self.true_values(lines) + self.location_effects
        values += self.generator.normal(0, LINE_YEAR_SD, (len(lines), len(TRAITS), 1))
        values += self.generator.normal(0, LINE_TRIAL_SD, values.shape)
        values += self.generator.normal(0, ENVIRONMENT_SD, (len(TRAITS), 1))
        values += self.generator.normal(0, ENVIRONMENT_SD, values.shape[1:])
        trials = []
        for place, location in enumerate(self.locations):
            is_grown = [line in CHECKS or location in STAGES[stage_of[line]][1] for line in lines]
            trials.append(self._trial(year, location, pd.DataFrame(values[:, :, place], lines, list(TRAITS))[is_grown]))
        plots = pd.concat(trials, ignore_index=True)
        of_checks = plots[YIELD].where(plots["line"].isin(CHECKS)).groupby(plots["location"]).transform("mean")
        self.leads[year] = (plots[YIELD] - of_checks).groupby(plots["line"]).mean()
        return plots

    def _cohort(self, year: int, size: int) -> list[str]:
        """Make families of doubled haploids. Their parents are the best lines known a year ago, or else founders."""
        known = pd.DataFrame({tested: leads for tested, leads in self.leads.items() if tested < year - 1})
        parents = self.founders if known.empty else list(known.mean(axis=1).nlargest(N_PARENTS).index)
        pairs = self.generator.permutation(list(combinations(parents, 2)))[:N_FAMILIES]
        lines = []
        for number, (mother, father) in enumerate(pairs, start=1):
            family = f"B{year % 100}{'ABCDEFGHIJ'[number - 1]}"
            (f1,) = cross(self.genomes[mother], self.genomes[father], 1, self.genome, self.generator)
            for sib, genome in enumerate(doubled_haploids(f1, size // N_FAMILIES, self.genome, self.generator), 1):
                line = f"{family}-{sib:02}"
                self.genomes[line] = genome
                self.families[line] = family
                self.pedigree.append((line, str(mother), str(father)))
                lines.append(line)
        return lines

    def _trial(self, year: int, location: str, values: pd.DataFrame) -> pd.DataFrame:
        """Grow the lines in complete blocks. `values` is lines × traits, in genetic SDs."""
        is_poor = (location, year) == POOR_TRIAL
        lines = np.concatenate([self.generator.permutation(values.index) for _ in range(N_REPLICATES)])
        replicate = np.repeat(np.arange(N_REPLICATES), len(values))
        plots = pd.DataFrame({"line": lines, "family": [self.families.get(line, "") for line in lines]})
        plots["entry_type"] = np.where(np.isin(lines, CHECKS), CHECK, CANDIDATE)
        plots = plots.assign(year=year, location=location, replicate=replicate + 1)
        is_lost = self.generator.random(len(lines)) < (0.15 if is_poor else LOST_PLOTS)
        for name, trait in TRAITS.items():
            expected = values.loc[lines, name].to_numpy()
            error_sd = trait.error_sd
            if is_poor:
                expected = 0.2 * expected - 5
                error_sd *= 2.5
            observed = self.generator.normal(expected, error_sd)
            observed += self.generator.normal(0, REPLICATE_SD, N_REPLICATES)[replicate]
            plots[name] = np.where(is_lost, np.nan, trait.mean + trait.genetic_sd * observed).round(2)
        return plots
