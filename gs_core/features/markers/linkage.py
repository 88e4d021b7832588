"""Linkage disequilibrium along a stretch of a chromosome."""

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.methods.genetics.ld import Mapped


def markers_around(places: pd.DataFrame, position: float, n_markers: int) -> pd.DataFrame:
    """Take `n_markers` neighbours from one chromosome's `places`, centred on the position as far as its ends allow."""
    centred_start = places["position"].searchsorted(position) - n_markers // 2
    start = int(np.clip(centred_start, 0, max(len(places) - n_markers, 0)))
    return places.iloc[start : start + n_markers]


def ld_between(genotypes: Genotypes, region: pd.DataFrame) -> pd.DataFrame:
    """Tabulate r², D′ and recombinants for each pair of the region's markers, in the order of `np.triu_indices`."""
    firsts, seconds = np.triu_indices(len(region), 1)
    names = region["marker"].to_numpy()
    pairs = pd.DataFrame({"marker": names[firsts], "other": names[seconds]})
    return pairs.join(Mapped(genotypes, region.set_index("marker")).between(firsts, seconds))
