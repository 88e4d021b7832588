"""What stretches of the genome explain, from the draws of a Bayesian fit of all markers."""

import numpy as np
import pandas as pd

from gs_core.methods.genetics.matrix import MarkerRows

WINDOW_MARKERS, NOTABLE = 20, 0.01


def window_variances(lines: MarkerRows, draws: np.ndarray, places: pd.DataFrame) -> pd.DataFrame:
    """By window: its mean share of the genetic variance, and how likely that is to exceed 1%.

    `draws` is draws × the panel's markers, and `places` is in map order.
    """
    total, rows = lines.times(draws.T).var(axis=0) + 1e-300, []
    columns = pd.Series(range(lines.n_markers), list(lines.matrix.panel.markers))
    for (chromosome, _), own in places.groupby(
        ["chromosome", places.groupby("chromosome").cumcount() // WINDOW_MARKERS], sort=False
    ):
        at = columns[own.index].to_numpy()
        shares = (lines.centred(at) @ draws[:, at].T).var(axis=0) / total
        rows.append(
            (
                chromosome,
                own["position"].iloc[0],
                own["position"].iloc[-1],
                len(own),
                shares.mean(),
                (shares > NOTABLE).mean(),
            )
        )
    return pd.DataFrame(rows, columns=["chromosome", "start", "end", "n_markers", "variance_share", "probability"])
