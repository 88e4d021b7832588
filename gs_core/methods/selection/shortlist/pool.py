"""The candidates, with all that is known of them. It is gathered once, so that a change of rules costs little."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE
from gs_core.methods.mixed.traits import Borrowing


@dataclass(frozen=True, eq=False)
class Pool:
    """`values`, `error_variances` and `reliabilities` are entries × traits, in the traits' units, with NaN if unknown.

    `entries` has family and entry_type. `adjusted` has the adjusted means of whatever has records, such as the
    `known_checks`. `frequencies` are the entries' dosages over the ploidy, at a sample of markers. `together` groups
    the traits that one model predicted jointly. `genetic` is the genetic covariance of the traits that have one,
    and `borrowing`, where relationships gave it, what those traits tell of each other. `error_factors` has, for
    some traits, entries × factors F, such that FF' is the covariance between two entries' errors.
    """

    entries: pd.DataFrame
    values: pd.DataFrame
    error_variances: pd.DataFrame
    reliabilities: pd.DataFrame
    adjusted: pd.DataFrame = field(default_factory=pd.DataFrame)
    frequencies: pd.DataFrame | None = None
    together: tuple[tuple[str, ...], ...] = ()
    genetic: pd.DataFrame | None = None
    unit: str = "line"
    notes: tuple[str, ...] = ()
    known_checks: tuple[str, ...] = ()
    genetic_source: str = ""
    # Entries that fail a rule on their markers, with the reason.
    barred: tuple[tuple[pd.Series, str], ...] = ()
    borrowing: Borrowing | None = None
    error_factors: dict[str, pd.DataFrame] = field(default_factory=dict)

    def groups_of(self, traits: list[str]) -> list[list[int]]:
        """Their places, by the model that predicted them."""
        groups = [own for group in self.together if (own := [traits.index(name) for name in group if name in traits])]
        return groups + [[at] for at in range(len(traits)) if not any(at in own for own in groups)]

    @cached_property
    def is_candidate(self) -> pd.Series:
        return self.entries["entry_type"] == CANDIDATE

    @cached_property
    def heterozygosity(self) -> float:
        return self.heterozygosity_of(self.entries.index[self.is_candidate])

    def heterozygosity_of(self, entries: pd.Index) -> float:
        """Expected under random mating among them. NaN without markers."""
        if self.frequencies is None or not (rows := self.frequencies.index.isin(entries)).any():
            return np.nan
        p = self.frequencies.to_numpy()[rows].mean(axis=0, dtype=float)
        return float(np.mean(2 * p * (1 - p)))
