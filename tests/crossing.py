"""Simulated crosses with known parents, at any even ploidy, on linked markers."""

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import MISSING, Genotypes
from tests.support import data_spec


class Nursery:
    """Plants by name, each as chromosome sets × markers, with their true parents. A chromosome is 1.5 morgans."""

    def __init__(self, seed=0, n_markers=500, ploidy=2, n_chromosomes=10):
        self.generator = np.random.default_rng(seed)
        self.ploidy = ploidy
        self.frequencies = self.generator.uniform(0.1, 0.9, n_markers)
        starts = np.diff(np.arange(n_markers) * n_chromosomes // n_markers, prepend=-1) > 0
        self.recombination = np.where(starts, 0.5, (1 - np.exp(-3 * n_chromosomes / n_markers)) / 2)
        self.plants = {}
        self.parents = {}

    def founders(self, count, inbred):
        names = [f"P{at}" for at in range(count)]
        for name in names:
            sets = self.generator.random((1 if inbred else self.ploidy, len(self.frequencies))) < self.frequencies
            self.plants[name] = sets.repeat(self.ploidy if inbred else 1, axis=0).astype(np.int8)
        return names

    def gamete(self, plant):
        bivalents = self.generator.permutation(plant).reshape(self.ploidy // 2, 2, -1)
        strands = (self.generator.random(bivalents[:, 0].shape) < self.recombination).cumsum(axis=1) % 2
        return np.where(strands, bivalents[:, 0], bivalents[:, 1])

    def mated(self, mother, father):
        return np.vstack([self.gamete(mother), self.gamete(father)])

    def cross(self, mother, father, count, kind="F1"):
        """Add progeny of a kind: F1, F2 and so on, DH, or BC1 and so on, to the mother."""
        names = [f"L{len(self.plants) + at}" for at in range(count)]
        for name in names:
            plant = self.mated(self.plants[mother], self.plants[father])
            if kind == "DH":
                plant = self.gamete(plant).repeat(2, axis=0)
            elif kind.startswith("BC"):
                for _ in range(int(kind[2:])):
                    plant = self.mated(self.plants[mother], plant)
            else:
                for _ in range(int(kind[1:]) - 1):
                    plant = self.mated(plant, plant)
            self.plants[name] = plant
            self.parents[name] = mother, father
        return names

    @property
    def pedigree(self):
        return pd.DataFrame(self.parents.values(), list(self.parents), ["mother", "father"])

    def genotypes(self, without=(), error=0.005, missing=0.03):
        """Call the plants. A wrong call is any other dosage in a diploid, and a neighbouring one in a polyploid."""
        names = [name for name in self.plants if name not in without]
        calls = np.array([self.plants[name].sum(axis=0) for name in names], np.int8)
        step = self.generator.choice(np.array([-1, 1], np.int8), calls.shape)
        wrong = (calls + step) % 3 if self.ploidy == 2 else np.clip(calls + step, 0, self.ploidy)
        calls = np.where(self.generator.random(calls.shape, np.float32) < error, wrong, calls)
        calls[self.generator.random(calls.shape, np.float32) < missing] = MISSING
        return Genotypes(tuple(names), tuple(f"m{at}" for at in range(calls.shape[1])), calls, self.ploidy)


def faulty_block():
    """Tables of three families of F1s, in which L6 has a wrong father, L17 and L27 are swapped, and L36 is a self."""
    nursery = Nursery(n_markers=400)
    nursery.founders(6, inbred=False)
    for mother, father, count in (("P0", "P1", 10), ("P0", "P2", 10), ("P3", "P4", 10), ("P0", "P0", 1)):
        nursery.cross(mother, father, count)
    pedigree = nursery.pedigree
    pedigree.loc[["L6", "L36"], "father"] = "P2"
    families = pedigree["father"].map({"P1": "First", "P2": "Second", "P4": "Third"})
    records = pd.DataFrame({"family": families, "height": nursery.generator.normal(100, 5, len(families)).round(1)})
    calls = nursery.genotypes().to_frame().rename({"L17": "L27", "L27": "L17"}).loc[list(nursery.plants)]
    tables = {"genotypes": calls, "pedigree": pedigree, "phenotypes": records}
    return {kind: table.rename_axis("line").reset_index() for kind, table in tables.items()}


def stored_block(project):
    """The data of `faulty_block`, with its files in the project."""
    return data_spec(project.files, faulty_block())
