"""Simulated programmes in which some lines have a sparse panel."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import MISSING, Genotypes
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.accuracy import centred_correlation
from gs_core.methods.imputation.imputer import Imputer
from tests.crossing import Nursery

N_CHROMOSOMES = 5


@dataclass
class Programme:
    """`truth` has the dosages of the lines of `genotypes`, and `sparse` the rows of those on the panel."""

    genotypes: Genotypes
    truth: np.ndarray
    sparse: np.ndarray
    pedigree: pd.DataFrame

    @property
    def map(self):
        n_markers = len(self.genotypes.markers)
        places = np.arange(n_markers) * N_CHROMOSOMES / n_markers
        return pd.DataFrame({"marker": self.genotypes.markers, "chromosome": places // 1 + 1, "cm": places % 1 * 150})

    @property
    def linkage(self):
        return Linkage.of(self.map["chromosome"], self.map["cm"])

    @property
    def families(self):
        return self.pedigree.sum(axis=1).reindex(self.genotypes.line_index, fill_value="").to_numpy(str)

    def imputer(self, **changes):
        return Imputer(**{"genotypes": self.genotypes, "linkage": self.linkage, "pedigree": self.pedigree} | changes)

    def accuracy(self, imputed):
        """The correlation within families in the gaps."""
        truth = np.where(np.isnan(imputed.calls), self.truth[imputed.rows], np.nan)
        return centred_correlation(imputed.dosages, truth, self.families[imputed.rows])

    def tables(self):
        calls = self.genotypes.to_frame()
        sparse = calls.iloc[self.sparse].dropna(axis=1, how="all")
        tables = {"dense": calls.drop(sparse.index), "sparse": sparse, "pedigree": self.pedigree.rename_axis("line")}
        return {name: table.reset_index() for name, table in tables.items()} | {"map": self.map}


def programme(kind="DH", *, n_families=3, size=30, dense_sibs=0, step=6, n_markers=900, ploidy=2, seed=0):
    """Families with one parent in common. All but `dense_sibs` of each are called at every `step`th marker."""
    nursery = Nursery(seed, n_markers, ploidy, N_CHROMOSOMES)
    common, *others = nursery.founders(n_families + 1, inbred=kind != "F1")
    sparse = [line for other in others for line in nursery.cross(common, other, size, kind)[dense_sibs:]]
    genotypes = nursery.genotypes(error=0.002, missing=0.01)
    rows = genotypes.rows_of(sparse)
    dosages = genotypes.dosages.copy()
    dosages[np.ix_(rows, np.arange(n_markers) % step > 0)] = MISSING
    truth = np.array([plant.sum(axis=0) for plant in nursery.plants.values()], float)
    return Programme(replace(genotypes, dosages=dosages), truth, rows, nursery.pedigree)
