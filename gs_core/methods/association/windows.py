"""What stretches of the genome explain, from the draws of a Bayesian fit of all markers."""

import numpy as np
import pandas as pd

from gs_core.methods.genetics.matrix import MarkerRows

WINDOW_MARKERS = 20
NOTABLE_SHARE = 0.01


def window_variances(lines: MarkerRows, draws: np.ndarray, places: pd.DataFrame) -> pd.DataFrame:
    """Tabulate each window's mean share of the genetic variance, and the probability that it exceeds 1%.

    `draws` is draws × the panel's markers, and `places` is in map order.
    """
    # The tiny term keeps a draw with no effects from dividing by zero.
    genetic_variances = lines.times(draws.T).var(axis=0) + 1e-300
    column_of = pd.Series(range(lines.n_markers), list(lines.matrix.panel.markers))
    window_numbers = places.groupby("chromosome").cumcount() // WINDOW_MARKERS
    rows = []
    for (chromosome, _), window in places.groupby(["chromosome", window_numbers], sort=False):
        columns = column_of[window.index].to_numpy()
        shares = (lines.centred(columns) @ draws[:, columns].T).var(axis=0) / genetic_variances
        start = window["position"].iloc[0]
        end = window["position"].iloc[-1]
        rows.append((chromosome, start, end, len(window), shares.mean(), (shares > NOTABLE_SHARE).mean()))
    return pd.DataFrame(rows, columns=["chromosome", "start", "end", "n_markers", "variance_share", "probability"])
