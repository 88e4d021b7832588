"""The table in which any model gives its markers' effects."""

import numpy as np
import pandas as pd

from gs_core.methods.genetics.panel import MarkerPanel


def effects_table(panel: MarkerPanel, effects: np.ndarray) -> pd.DataFrame:
    """Tabulate marker effects, each the change in the trait for one more copy of the counted allele."""
    table = pd.DataFrame({"marker": panel.markers, "effect": effects, "frequency": panel.frequencies})
    return table.assign(counted_allele=panel.counted_alleles) if panel.counted_alleles else table
