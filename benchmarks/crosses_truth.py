"""Predicted SDs of crosses against those of simulated progeny, scored with the same marker effects."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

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
class Design:
    """Families of `size` from some founders, of which the `recorded` parents are in the pedigree.

    With a size of 0, the lines are unrelated mosaics of ten ancestors. A share `misrecorded` of the lines have parents
    at random in the pedigree.
    """

    n_founders: int = 12
    size: int = 20
    mating: Literal["pairs", "open", "selfed"] = "pairs"
    recorded: tuple[str, ...] = ()
    founders_genotyped: bool = False
    founders_crossed: bool = False
    misrecorded: float = 0.0


@dataclass(frozen=True)
class Case:
    """Parents are selfed `selfings` times, or are doubled haploids if that is None."""

    progeny: Progeny
    selfings: int | None = None
    ploidy: int = 2
    phased: bool = False
    mapped: bool = True
    missing: float = 0.0
    errors: float = 0.0
    design: Design = Design()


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
    def bred(self) -> tuple[np.ndarray, np.ndarray]:
        """The founders followed by their progeny, and the rows of each progeny's mother and father."""
        design = self.case.design
        stock = founders(
            self.genome, design.n_founders if design.size else self.n_lines, self.case.ploidy, self.generator
        )
        if not design.size:
            return stock, np.empty((0, 2), int)
        n_families = self.n_lines // design.size
        pairs = np.array([self.generator.choice(design.n_founders, 2, replace=False) for _ in range(n_families)])
        if design.mating == "selfed":
            pairs[:] = np.arange(n_families)[:, None] % design.n_founders
        parents = pairs.repeat(design.size, axis=0)
        if design.mating == "open":
            parents[:, 1] = self.generator.integers(design.n_founders, size=len(parents))
            plants = [cross(stock[a], stock[b], 1, self.genome, self.generator) for a, b in parents]
        else:
            plants = [cross(stock[a], stock[b], design.size, self.genome, self.generator) for a, b in pairs]
        return np.concatenate([stock, self.inbred(np.concatenate(plants), self.case.selfings)]), parents

    @cached_property
    def lines(self) -> np.ndarray:
        """The genotyped lines: the progeny, and then any founders."""
        plants, parents = self.bred
        n_founders = len(plants) - len(parents)
        has_founders = self.case.design.founders_genotyped or not len(parents)
        return np.concatenate([plants[n_founders:], plants[: n_founders * has_founders]])

    @property
    def names(self) -> list[str]:
        return [f"L{at}" for at in range(len(self.lines))]

    @cached_property
    def calls(self) -> np.ndarray:
        dosages = self.lines.sum(axis=1)
        if self.case.errors:
            is_wrong = self.generator.random(dosages.shape) < self.case.errors
            dosages[is_wrong] = (dosages[is_wrong] + self.generator.integers(1, 3, is_wrong.sum())) % 3
        return np.where(self.generator.random(dosages.shape) < self.case.missing, np.nan, dosages)

    @cached_property
    def pedigree(self) -> pd.DataFrame | None:
        design, parents = self.case.design, self.bred[1].copy()
        if not design.recorded:
            return None
        is_wrong = self.generator.random(len(parents)) < design.misrecorded
        parents[is_wrong] = self.generator.integers(design.n_founders, size=(is_wrong.sum(), 2))
        lines = pd.Index(self.names[: len(parents)], name="line")
        pedigree = pd.DataFrame(parents + len(parents), lines, ["mother", "father"]).map("L{}".format)
        return pedigree.assign(**dict.fromkeys(pedigree.columns.difference(design.recorded), ""))

    @property
    def crossed_founders(self) -> list[str]:
        """The founders that are recorded as parents, if those are to be crossed again."""
        if not self.case.design.founders_crossed or self.pedigree is None:
            return []
        return sorted(set(self.pedigree.to_numpy().ravel()) - {""})

    def progeny(self, mother: int, father: int, n: int) -> np.ndarray:
        if self.case.ploidy > 2:
            return cross(self.lines[mother], self.lines[father], n, self.genome, self.generator).sum(axis=1)
        plants = np.stack([self.gametes(self.lines[[parent] * n]) for parent in (mother, father)], axis=1)
        return self.inbred(plants, {"dh": None, "ril": RIL_SELFINGS, "clonal": 0}[self.case.progeny]).sum(axis=1)

    def training(self, files: FilesInMemory) -> PredictionSpec:
        names, markers = self.names, [f"M{at}" for at in range(self.n_markers)]
        dosages, causal = self.lines.sum(axis=1), self.generator.random(self.n_markers) < 0.1
        truth = dosages[:, causal] @ self.generator.normal(size=causal.sum())
        places = {"marker": markers, "chromosome": self.genome.chromosomes, "cM": self.genome.positions}
        tables = {
            "genotypes": pd.DataFrame(self.calls, pd.Index(names, name="line"), markers).reset_index(),
            "phenotypes": pd.DataFrame({"line": names, "yield": self.generator.normal(truth, truth.std())}),
            **({"map": pd.DataFrame(places)} if self.case.mapped else {}),
            **({} if self.pedigree is None else {"pedigree": self.pedigree.reset_index()}),
        }
        data = data_spec(files, tables)
        if self.case.phased:
            data = replace(data, genotypes=(GenotypeFile(files.add(phased_vcf(self.lines, names, markers))),))
        return PredictionSpec(data, ("yield",), (ModelChoice("gblup"),))

    def compared(self, n_parents: int, n_progeny: int, *, rough: bool = False) -> pd.DataFrame:
        """The predicted crosses, with `simulated` SDs."""
        training = self.training(files := FilesInMemory())
        spec = CrossesSpec(
            training, {"yield": 1}, tuple(self.crossed_founders), n_parents, self.case.progeny, rough_sd=rough
        )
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
BOTH = ("mother", "father")
TRIOS = Design(recorded=BOTH, founders_genotyped=True)
PROVEN = replace(TRIOS, founders_crossed=True)
NOISY = Case("clonal", 0, missing=0.05, errors=0.01)
INFERRED = {
    "no pedigree, clean calls": Case("clonal", 0),
    "no pedigree": NOISY,
    "no pedigree, 3% errors, 10% missing": replace(NOISY, missing=0.1, errors=0.03),
    "no pedigree, families of 5 from 40 founders": replace(NOISY, design=Design(40, 5)),
    "own parents and sibs genotyped": replace(NOISY, design=TRIOS),
    "the same, 20% of the pedigree wrong": replace(NOISY, design=replace(TRIOS, misrecorded=0.2)),
    "full-sib progeny genotyped": replace(NOISY, design=PROVEN),
    "half-sib progeny, fathers unknown": replace(NOISY, design=replace(PROVEN, mating="open", recorded=("mother",))),
    "selfed progeny": replace(NOISY, design=replace(PROVEN, mating="selfed")),
    "doubled haploids, no pedigree": replace(NOISY, progeny="dh"),
}
DOUBTFUL = {
    "four large families, their parents not genotyped": replace(NOISY, design=Design(40, 75)),
    "unrelated lines in LD": replace(NOISY, design=Design(size=0)),
}
ROUGH = {
    "doubled haploids, no map": Case("dh", mapped=False),
    "clonal F1, tetraploid, unphased": Case("clonal", 0, 4),
    **DOUBTFUL,
}


def agreement(name: str, case: Case, seeds: range, *, rough: bool = False) -> tuple[float, float]:
    """Print and return the mean r and the mean ratio of predicted to simulated SDs. Both are NaN without SDs."""
    runs = [Simulation(case, np.random.default_rng(seed)).compared(12, 5000, rough=rough) for seed in seeds]
    r = pd.Series([found["sd"].corr(found["simulated"]) for found in runs if len(found) > 2], dtype=float)
    ratio = pd.Series([found["sd"].mean() / found["simulated"].mean() for found in runs]).mean()
    counts = ", ".join(str(len(found)) for found in runs)
    print(f"{name}: {counts} crosses, r {r.mean():.3f} (least {r.min():.3f}), scale {ratio:.3f}", flush=True)
    return r.mean(), ratio


if __name__ == "__main__":
    marks = {}
    for name, case in GIVEN.items():
        r, ratio = agreement(name, case, range(1, 2))
        marks[f"{name}: r is 0.95 or more, and the scale within 10%"] = r >= 0.95 and abs(ratio - 1) < 0.1
    for name, case in INFERRED.items():
        r, ratio = agreement(f"phase inferred, {name}", case, range(1, 4))
        marks[f"{name}: r is 0.9 or more, and the scale within 10%"] = r >= 0.9 and abs(ratio - 1) < 0.1
    for name, case in DOUBTFUL.items():
        r, _ = agreement(f"phase in doubt, {name}", case, range(1, 4))
        marks[f"{name}: there is no SD, or r is 0.9 or more"] = not r < 0.9
    for name, case in ROUGH.items():
        agreement(f"rough SDs, {name}", case, range(1, 4 if name in DOUBTFUL else 2), rough=True)
    conclude(marks)
