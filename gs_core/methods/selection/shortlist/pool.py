"""The candidates, with all that is known of them. It is gathered once, so that a change of rules costs little."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.methods.mixed.traits import Borrowing

Unit = Literal["line", "family", "plant"]


def count_of(unit: Unit, count: int) -> Message:
    """Give a number of entries with their noun, as in "144 lines"."""
    if unit == "family":
        return Message("count.families", count=count)
    if unit == "plant":
        return Message("count.plants", count=count)
    return Message("count.lines", count=count)


class Fault(NamedTuple):
    """A rule that bars entries: by entry whether it is broken, and the reason that is given."""

    is_broken: pd.Series
    reason: Message


@dataclass(frozen=True, eq=False)
class Pool:
    """The entries that a shortlist is chosen from, which are lines, families or plants by `unit`."""

    # By entry: family and entry_type. There may be status and last_year, and for plants row and column.
    entries: pd.DataFrame
    # These three are entries × traits, in the traits' units, with NaN where unknown.
    values: pd.DataFrame
    error_variances: pd.DataFrame
    reliabilities: pd.DataFrame
    # The adjusted means of all that has records, such as the `known_checks`, which need not be entries.
    adjusted: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The entries' dosages over the ploidy, at a sample of markers.
    frequencies: pd.DataFrame | None = None
    # The groups of traits that one model predicted jointly.
    together: tuple[tuple[str, ...], ...] = ()
    # The genetic covariances of the traits that have them. `genetic_source` says how they were estimated.
    genetic: pd.DataFrame | None = None
    unit: Unit = "line"
    notes: tuple[Message, ...] = ()
    # The checks and the parents, of which `checks` are the checks.
    known_checks: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    genetic_source: Message | None = None
    # The entries that lack a required allele.
    barred: tuple[Fault, ...] = ()
    # What each required allele is, in words.
    required_alleles: tuple[Message, ...] = ()
    # The entries that are no candidates although they are under test, such as lines that are no longer grown.
    passed_over: tuple[Fault, ...] = ()
    # The traits whose values are on a transformed scale, are deviations from an unknown mean, or are breeding values.
    transformed: tuple[str, ...] = ()
    deviations: tuple[str, ...] = ()
    breeding_values: tuple[str, ...] = ()
    # What the traits of `genetic` tell of each other, if it was estimated from relationships.
    borrowing: Borrowing | None = None
    # For some traits, entries × factors F, such that FF' is the covariance between the entries' errors.
    error_factors: dict[str, pd.DataFrame] = field(default_factory=dict)

    def groups_of(self, traits: list[str]) -> list[list[int]]:
        """Group the positions in `traits` by the fit that predicted them. A single-trait fit is a group of one."""
        joint = [[traits.index(trait) for trait in group if trait in traits] for group in self.together]
        groups = [group for group in joint if group]
        grouped = {position for group in groups for position in group}
        return groups + [[position] for position in range(len(traits)) if position not in grouped]

    @cached_property
    def is_under_test(self) -> pd.Series:
        """By entry, whether it is neither a check nor a parent."""
        return self.entries["entry_type"] == CANDIDATE

    @cached_property
    def is_candidate(self) -> pd.Series:
        """By entry, whether it competes for a place: it is under test, and not passed over."""
        is_candidate = self.is_under_test
        for fault in self.passed_over:
            is_candidate = is_candidate & ~fault.is_broken
        return is_candidate

    def check_values(self, checks: Sequence[str]) -> pd.DataFrame:
        """Give checks × traits: each check's value as a candidate would have it, or else its adjusted mean.

        An adjusted mean does not stand in for a breeding value.
        """
        adjusted = self.adjusted.drop(columns=list(self.breeding_values), errors="ignore")
        values = self.values.reindex(list(checks))
        return values.fillna(adjusted.reindex_like(values).astype(float))

    def has_ratios(self, trait: str) -> bool:
        """Say whether a percentage of the trait's values has a meaning, as far as their scale goes."""
        return trait not in self.transformed and trait not in self.deviations

    @cached_property
    def families(self) -> set[str]:
        """The names of the entries' families."""
        return set(self.entries["family"]) - {""}

    @property
    def has_adjusted_means(self) -> bool:
        """Whether anything has an adjusted mean, and so could serve as a check."""
        return len(self.adjusted) > 0

    @property
    def has_reliabilities(self) -> bool:
        """Whether any value has a reliability."""
        return bool(self.reliabilities.notna().any(axis=None))

    def range_of(self, trait: str) -> tuple[float, float]:
        """Give the lowest and the highest of the candidates' values of a trait."""
        values = self.values.loc[self.is_candidate, trait]
        return values.min(), values.max()

    @cached_property
    def heterozygosity(self) -> float:
        """The expected heterozygosity of all the candidates."""
        return self.heterozygosity_of(self.entries.index[self.is_candidate])

    def heterozygosity_of(self, entries: pd.Index) -> float:
        """Give the heterozygosity that is expected under random mating among these entries. NaN without markers."""
        if self.frequencies is None:
            return np.nan
        rows = self.frequencies.index.isin(entries)
        if not rows.any():
            return np.nan
        p = self.frequencies.to_numpy()[rows].mean(axis=0, dtype=float)
        return float(np.mean(2 * p * (1 - p)))
