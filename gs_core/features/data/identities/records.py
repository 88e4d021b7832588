"""The plots of one version of the data, with all by which another version's can be recognised as the same."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import DESIGN, Phenotypes

# `part` is the key of a file's content and sheet.
LABELS = ["part", "file", "file_row", "environment", "trial", "year", "location", "family", "line", *DESIGN]
# Values count as equal within this share of their size, since a file that is saved again may round them.
TOLERANCE = 1e-3
# Two columns are copies if they differ in no more than this share of the plots in which unrelated columns would.
MOST_CORRECTED = 0.2
FEWEST_COMPARED = 4


@dataclass(frozen=True, eq=False)
class PlotRecords:
    """The `LABELS` of some plots and their `values` of each trait, both indexed by record key."""

    labels: pd.DataFrame
    values: pd.DataFrame

    @classmethod
    def of(cls, phenotypes: Phenotypes) -> "PlotRecords":
        """Take every row of the phenotype files."""
        return cls(phenotypes.plots[LABELS], phenotypes.values)

    def __len__(self) -> int:
        return len(self.labels)

    def where(self, wanted: pd.Series | np.ndarray) -> "PlotRecords":
        """Keep the plots for which `wanted` is true."""
        return PlotRecords(self.labels[wanted], self.values[wanted])

    def by_trial(self) -> dict[str, "PlotRecords"]:
        """Split the plots by trial, each with only the traits that it measured."""
        return {
            str(trial): PlotRecords(self.labels.iloc[rows], self.values.iloc[rows].dropna(axis=1, how="all"))
            for trial, rows in self.labels.groupby("trial", sort=False).indices.items()
        }


def are_copies(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether two columns of values for the same plots are one measurement, perhaps corrected or in another unit.

    Agreement is judged against chance, since two seasons' scores of a rare disease agree in most plots as well.
    """
    in_both = ~np.isnan(old) & ~np.isnan(new)
    old = old[in_both]
    new = new[in_both]
    _, counts = np.unique(old, return_counts=True)
    if len(old) < FEWEST_COMPARED or len(counts) == 1:
        return False
    n_differing_by_chance = len(old) * (1 - np.sum((counts / len(old)) ** 2))
    is_nonzero = old != 0
    unit_factor = np.median(new[is_nonzero] / old[is_nonzero])
    factors = [1.0, unit_factor] if unit_factor > 0 else [1.0]
    n_differing = min(np.sum(~np.isclose(old * factor, new, rtol=TOLERANCE, atol=0)) for factor in factors)
    allowed = MOST_CORRECTED * float(n_differing_by_chance)
    if len(counts) >= FEWEST_COMPARED:
        allowed = max(allowed, 1)
    return bool(n_differing <= allowed)
