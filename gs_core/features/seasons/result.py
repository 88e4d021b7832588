"""The result of an analysis over the seasons. Every table holds all the traits, named in its column `trait`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.common.error_factors import PREFIX
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.seasons.spec import SeasonsSpec
from gs_core.methods.seasons.predictions import Predictions


@dataclass(frozen=True, kw_only=True)
class LocationsSummary:
    """The factor-analytic model over the locations. `explained` is the factors' share of the genetic variance.

    `aic_gain` is how much lower its AIC is than that of the model in which all locations are alike. Only if that is
    positive are the regions ranked by it. `accuracy` is that of a year's test at all the open sites.
    """

    factors: int
    explained: float
    log_likelihood: float
    aic_gain: float
    accuracy: float | None
    converged: bool


@dataclass(frozen=True, kw_only=True)
class GainSummary:
    """The range of the realised gain, in the trait's unit a year. It is None where the data cannot give one."""

    low: float | None
    high: float | None
    linking_lines: int
    by_release: bool


@dataclass(frozen=True, kw_only=True)
class TraitSummary:
    """One trait's numbers. If the lines get no overall values, `failure` says why.

    `variances` are by plain REML, and are within cohorts if those differ. One is None if the data cannot separate it,
    and it is then part of the others. `relatives` says what related the lines, and `additive_share` how much of their
    variance follows that. `variance_in_a_trial` is that of a line's mean in one new trial. Per cents are given only if
    it `has_true_zero`. The notes are divided by what they concern.
    """

    failure: Message | None = None
    variances: dict[str, float | None] = field(default_factory=dict)
    standard_errors: dict[str, float] = field(default_factory=dict)
    relatives: Literal["markers", "pedigree", ""] = ""
    additive_share: float = 0.0
    variance_in_a_trial: float = 0.0
    has_true_zero: bool = False
    locations: LocationsSummary | None = None
    gain: GainSummary | None = None
    trial_notes: tuple[Message, ...] = ()
    line_notes: tuple[Message, ...] = ()
    variance_notes: tuple[Message, ...] = ()
    location_notes: tuple[Message, ...] = ()
    region_notes: tuple[Message, ...] = ()
    gain_notes: tuple[Message, ...] = ()

    @property
    def notes(self) -> tuple[Message, ...]:
        """All that the user should know of this trait."""
        failures = (self.failure,) if self.failure else ()
        of_places = (*self.variance_notes, *self.location_notes, *self.region_notes)
        return (*self.trial_notes, *failures, *self.line_notes, *of_places, *self.gain_notes)


@dataclass(frozen=True, kw_only=True)
class SeasonsSummary(Summary):
    """Each trait's numbers. `variances` repeats those of the first trait, which is often the only one."""

    spec: SeasonsSpec
    variances: dict[str, float | None]
    traits: dict[str, TraitSummary]


TRIALS = Columns(
    "trial", "year", "location", "lines", "plots", "missing", "mean", "cv_percent", "heritability",
    "linking_lines", "linking_years", "agreement", "verdict", "reason",
)  # fmt: skip
MEANS = Columns("line", "trial", "year", "location", "value", "se", "plots", "is_check")
LINES = Columns(
    "line", "value", "se", "reliability", "first_year", "trials", "last_year", "rank", "family", "entry_type", "group"
)
YEARS = Columns("line", "year", "value", "trials", "rank", "lines")
AGAINST_CHECKS = Columns(
    "line", "check", "trials", "difference", "percent", "chance_better",
    "chance_in_new_trial", "wins", "expected_difference", "se",
)  # fmt: skip
LOCATIONS = Columns(
    "location", "explained", "group", "trials", "lines", "accuracy_lost", "genetic_variance", "specific_variance"
)
CORRELATIONS = Columns("location_1", "location_2", "correlation", "shared_lines")
STABILITY = Columns("line", "performance", "instability", "locations")
REGIONS = Columns("region", "line", "value", "se", "rank", "trials")
GAIN = Columns("method", "slope", "low", "high", "percent")
COHORTS = Columns("year", "lines", "mean", "se")


@dataclass(frozen=True, eq=False, kw_only=True)
class SeasonsResult(Result):
    """The tables, of which any but the first two is empty if the data cannot give it.

    `means` has each line's mean in each trial. A `rank` is among the candidates, with the best as 1. Lines of different
    `group`s cannot be compared. `errors` has each line's `own_error` and its loadings on the errors' common factors.
    """

    summary: SeasonsSummary
    trials: Annotated[pd.DataFrame, TRIALS]
    means: Annotated[pd.DataFrame, MEANS]
    lines: Annotated[pd.DataFrame, LINES]
    years: Annotated[pd.DataFrame, YEARS]
    against_checks: Annotated[pd.DataFrame, AGAINST_CHECKS]
    locations: Annotated[pd.DataFrame, LOCATIONS]
    correlations: Annotated[pd.DataFrame, CORRELATIONS]
    stability: Annotated[pd.DataFrame, STABILITY]
    regions: Annotated[pd.DataFrame, REGIONS]
    gain: Annotated[pd.DataFrame, GAIN]
    cohorts: Annotated[pd.DataFrame, COHORTS]
    year_links: Annotated[pd.DataFrame, Columns("year", "lines", "shared", "checks")]
    errors: Annotated[pd.DataFrame, Columns("line", "own_error", working=True)]

    @classmethod
    def of_tables(cls, summary: SeasonsSummary, by_trait: Sequence[dict[str, pd.DataFrame]]) -> "SeasonsResult":
        """Stack the traits' tables, which are given in the order of the summary's traits. Any may be absent."""
        stacked = {}
        for name, columns in cls._declared().items():
            parts = [
                tables[name].assign(trait=trait)
                for trait, tables in zip(summary.traits, by_trait, strict=True)
                if name in tables and len(tables[name])
            ]
            table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*columns.names, "trait"])
            stacked[name] = table[[*columns.names, *table.columns.drop(list(columns.names))]]
        return cls(summary=summary, **stacked)

    @property
    def notes(self) -> list[Message]:
        """The notes on the data, and then those on each trait."""
        traits = self.summary.traits
        notes = list(self.summary.notes)
        for trait, of_trait in traits.items():
            for note in of_trait.notes:
                notes.append(Message("about.trait", trait=trait, note=note) if len(traits) > 1 else note)
        return notes

    def of_trait(self, trait: str) -> "SeasonsResult":
        """Give the result as if only this trait had been analysed."""
        of_trait = self.summary.traits[trait]
        summary = replace(self.summary, variances=of_trait.variances, traits={trait: of_trait})
        tables = {name: getattr(self, name) for name in self._declared()}
        own_rows = {name: table[table["trait"] == trait].reset_index(drop=True) for name, table in tables.items()}
        return SeasonsResult(summary=summary, **own_rows)

    def predictions(self, trait: str) -> Predictions:
        """Give a trait's line values with the covariance of their errors."""
        errors = self.errors[self.errors["trait"] == trait].set_index("line")
        values = self.lines[self.lines["trait"] == trait].set_index("line")["value"]
        factors = errors.filter(like=PREFIX).dropna(axis=1, how="all").astype(float)
        return Predictions(values[errors.index], errors["own_error"], factors)


def error_table(predictions: Predictions) -> pd.DataFrame:
    """Write the covariance of the lines' errors as the table `errors`."""
    stored = predictions.shortened()
    names = [f"{PREFIX}{number}" for number in range(1, stored.error_factors.shape[1] + 1)]
    factors = pd.DataFrame(stored.error_factors.to_numpy(np.float32), stored.values.index, names)
    return pd.concat([stored.own_errors.rename("own_error"), factors], axis=1).rename_axis("line").reset_index()
