"""Predicted SDs of crosses against those of simulated progeny, scored with the same marker effects."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.features.crosses.run import run_crosses
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data.files import FilesInMemory, GenotypeFile
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec
from gs_core.ingest.source import Source
from gs_core.methods.selection.crosses.variance import Progeny
from gs_core.methods.simulation.genome import Genome, cross, founders
from tests.support import data_spec

LENGTH, RIL_SELFINGS = 120, 9


@dataclass(frozen=True)
class Case:
    """Parents are selfed `selfings` times, or are doubled haploids if that is None."""

    progeny: Progeny
    selfings: int | None = None
    ploidy: int = 2
    phased: bool = False
    mapped: bool = True
    missing: float = 0.0


@dataclass(frozen=True)
class Simulation:
    case: Case
    generator: np.random.Generator
    n_markers: int = 1000
    n_chromosomes: int = 10
    n_lines: int = 300

    @cached_property
    def genome(self) -> Genome:
        return Genome.random(self.n_chromosomes, self.n_markers, LENGTH, self.generator)

    def gametes(self, plants: np.ndarray) -> np.ndarray:
        """One of each diploid plant. Crossovers are dropped on the chromosomes, so no map function is involved."""
        strands = np.empty((len(plants), self.n_markers), bool)
        for chromosome in range(1, self.n_chromosomes + 1):
            loci = self.genome.chromosomes == chromosome
            crossovers = np.zeros((len(plants), loci.sum() + 1), np.int8)
            crossovers[:, 0] = self.generator.integers(2, size=len(plants))
            owners = np.arange(len(plants)).repeat(self.generator.poisson(LENGTH / 100, len(plants)))
            places = np.searchsorted(self.genome.positions[loci], self.generator.uniform(0, LENGTH, len(owners)))
            np.add.at(crossovers, (owners, places), 1)
            strands[:, loci] = crossovers.cumsum(axis=1, dtype=np.int8)[:, :-1] & 1
        return np.where(strands, plants[:, 0], plants[:, 1])

    def inbred(self, plants: np.ndarray, selfings: int | None) -> np.ndarray:
        for _ in range(selfings or 0):
            plants = np.stack([self.gametes(plants), self.gametes(plants)], axis=1)
        return self.gametes(plants)[:, None].repeat(2, axis=1) if selfings is None else plants

    @cached_property
    def lines(self) -> np.ndarray:
        """Families of a dozen founders, so that parents range from sibs to unrelated."""
        stock = founders(self.genome, 12, self.case.ploidy, self.generator)
        pairs = [self.generator.choice(12, 2, replace=False) for _ in range(self.n_lines // 20)]
        plants = np.concatenate([cross(stock[a], stock[b], 20, self.genome, self.generator) for a, b in pairs])
        return self.inbred(plants, self.case.selfings)

    def progeny(self, mother: int, father: int, n: int) -> np.ndarray:
        if self.case.ploidy > 2:
            return cross(self.lines[mother], self.lines[father], n, self.genome, self.generator).sum(axis=1)
        plants = np.stack([self.gametes(self.lines[[parent] * n]) for parent in (mother, father)], axis=1)
        return self.inbred(plants, {"dh": None, "ril": RIL_SELFINGS, "clonal": 0}[self.case.progeny]).sum(axis=1)

    def training(self, files: FilesInMemory) -> PredictionSpec:
        names, markers = [f"L{at}" for at in range(len(self.lines))], [f"M{at}" for at in range(self.n_markers)]
        dosages, causal = self.lines.sum(axis=1), self.generator.random(self.n_markers) < 0.1
        truth = dosages[:, causal] @ self.generator.normal(size=causal.sum())
        called = np.where(self.generator.random(dosages.shape) < self.case.missing, np.nan, dosages)
        places = {"marker": markers, "chromosome": self.genome.chromosomes, "cM": self.genome.positions}
        tables = {
            "genotypes": pd.DataFrame(called, pd.Index(names, name="line"), markers).reset_index(),
            "phenotypes": pd.DataFrame({"line": names, "yield": self.generator.normal(truth, truth.std())}),
            **({"map": pd.DataFrame(places)} if self.case.mapped else {}),
        }
        data = data_spec(files, tables)
        if self.case.phased:
            data = replace(data, genotypes=(GenotypeFile(files.add(phased_vcf(self.lines, names, markers))),))
        return PredictionSpec(data, ("yield",), (ModelChoice("gblup"),))

    def compared(self, n_parents: int, n_progeny: int, *, rough: bool = False) -> pd.DataFrame:
        """The predicted crosses, with `simulated` SDs."""
        training = self.training(files := FilesInMemory())
        spec = CrossesSpec(training, {"yield": 1}, top=n_parents, progeny=self.case.progeny, rough_sd=rough)
        crosses = run_crosses(spec, files).crosses.dropna(subset="sd")
        fitted, effects = run_prediction(training, files).marker_effects, np.zeros(self.n_markers)
        assert fitted is not None
        effects[fitted["marker"].str[1:].astype(int)] = fitted["effect"]
        pairs = crosses[["parent_1", "parent_2"]].map(lambda name: int(name[1:])).to_numpy()
        return crosses.assign(simulated=[(self.progeny(a, b, n_progeny) @ effects).std(ddof=1) for a, b in pairs])


def phased_vcf(lines: np.ndarray, names: list[str], markers: list[str]) -> Source:
    rows = ["##fileformat=VCFv4.2", "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names])]
    for at, (marker, calls) in enumerate(zip(markers, lines.transpose(2, 0, 1).astype(str), strict=True), start=1):
        rows.append("\t".join([f"0\t{at}\t{marker}\tA\tG\t.\t.\t.\tGT", *map("|".join, calls)]))
    return Source("genotypes.vcf", "\n".join(rows).encode() + b"\n")


GIVEN = {
    "doubled haploids": Case("dh"),
    "RILs": Case("ril"),
    "doubled haploids of F4 parents, unphased, 5% missing": Case("dh", 3, missing=0.05),
    "doubled haploids of outbred parents, phased": Case("dh", 0, phased=True),
    "RILs of outbred parents, phased": Case("ril", 0, phased=True),
    "clonal F1, phased": Case("clonal", 0, phased=True),
    "clonal F1, tetraploid, phased": Case("clonal", 0, 4, phased=True),
}
ROUGH = {
    "doubled haploids, no map": Case("dh", mapped=False),
    "clonal F1, unphased": Case("clonal", 0),
    "clonal F1, tetraploid, unphased": Case("clonal", 0, 4),
}

if __name__ == "__main__":
    marks = {}
    for name, case in (GIVEN | ROUGH).items():
        found = Simulation(case, np.random.default_rng(1)).compared(12, 5000, rough=name in ROUGH)
        r, ratio = found["sd"].corr(found["simulated"]), found["sd"].mean() / found["simulated"].mean()
        print(f"{name}: {len(found)} crosses, r {r:.3f}, predicted over simulated {ratio:.3f}", flush=True)
        if name in GIVEN:
            marks[f"{name}: r is 0.95 or more, and the scale within 10%"] = r >= 0.95 and abs(ratio - 1) < 0.1
    conclude(marks)
