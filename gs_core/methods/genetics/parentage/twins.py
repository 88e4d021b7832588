"""Which name to give a parent that has copies, such as a second sample or the selfs of an inbred line."""

import numpy as np
import pandas as pd

from gs_core.methods.genetics.parentage.fitting import Noise
from gs_core.methods.genetics.parentage.recorded import Records

FEWEST_COMPARED = 20
MOST_DIFFERENT = 0.12
# A sample with this many times the calls of another is on a denser panel.
DENSER = 1.5


def originals(records: Records, candidates: np.ndarray, noise: Noise) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each line, the row under which it is named as a parent, and whether it is a twin that has none.

    Only copies of the `candidates` are looked for. Markers cannot tell copies apart. The original is the only known
    parent among them, or else the only one on a dense panel, or else the only one that is not named in the series of
    most lines. Known parents keep their own names.
    """
    series = records.names.index.str.replace(r"[\d\W_]+", "", regex=True)
    is_in_series = pd.Series(series).groupby(series).transform("size").to_numpy() > len(series) / 4
    n_calls = (records.calls.codes <= records.calls.ploidy).sum(axis=1)
    rows = np.arange(len(series))
    is_seen = np.zeros(len(rows), bool)
    is_twin = np.zeros(len(rows), bool)
    # Most wrong dosages of a polyploid cause no Mendelian error, so its copies differ by several times the noise.
    most = min((1.5 * noise.ploidy - 1) * noise.direct + noise.allowance / 2, MOST_DIFFERENT)
    for candidate in candidates:
        if is_seen[candidate]:
            continue
        differences, markers = records.screen.as_copy(candidate)
        # On a small panel, one wrong call is more than that share.
        is_alike = differences <= np.maximum(most * markers, 1)
        copies = np.flatnonzero(is_alike & (markers >= FEWEST_COMPARED) & ~is_seen)
        is_seen[copies] = True
        chosen = copies
        for merit in (records.is_parent, n_calls * DENSER > n_calls[copies].max(initial=0), ~is_in_series):
            if merit[chosen].any():
                chosen = chosen[merit[chosen]]
        others = copies[~records.is_parent[copies]]
        rows[others] = chosen[:1]
        is_twin[others] = len(chosen) > 1
    return rows, is_twin
