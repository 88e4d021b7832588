"""What a Seasons run says of one line in one trait."""

from functools import cached_property
from typing import Any

import pandas as pd

from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.data import renamed_trials, unit_in_run
from gs_core.features.lines.records import beside_checks
from gs_core.features.lines.sources import Run, Sources
from gs_core.features.seasons import CheckChoice, Measure, SeasonsResult, against_table, checks_in_use, pairing_of
from gs_core.features.trials import fitted_unit
from gs_core.methods.trials.series import UNNAMED

MOST_CHECKS_COMPARED = 10
MEASURES: dict[str, Measure] = {
    phrase("Over the checks"): "difference",
    phrase("% chance of being better"): "chance_better",
}


class OverSeasons:
    """One line in one trait of a Seasons run. `trait`, `name` and `checks` are spelt as in that run.

    `name` is None if the run has no trial of the line.
    """

    def __init__(self, line: str, trait: str, run: Run[SeasonsResult], sources: Sources) -> None:
        self.trait = trait
        self.run = run
        self.sources = sources
        self.result = run.result.of_trait(trait)
        self.lines = self.result.lines.set_index("line")
        self.target = self.result.summary.spec.target(trait)
        self._tested = pd.Index(self.result.means["line"].unique())
        self.name = sources.directory.name_among(line, self._tested)

    @property
    def has_value(self) -> bool:
        """Whether the run gives the line a value over all its trials."""
        return self.name in self.lines.index

    @property
    def unit(self) -> str:
        """The unit of the run's values, or "" if that is unknown or they are transformed."""
        spec = self.result.summary.spec
        return fitted_unit(unit_in_run(self.sources.facts, spec.data, self.trait), spec.adjustments[self.trait])

    @property
    def adjustment(self) -> Message:
        """The sentence on what the run's means are adjusted for, and on which scale."""
        return Message("line.adjusted", what=self.result.summary.spec.adjustments[self.trait].description)

    @cached_property
    def checks(self) -> list[str]:
        """The checks that the Seasons page compares with."""
        chosen = self.sources.check_choice.by_trait.get(self.sources.facts.trait_name(self.trait), ())
        in_run = (self.sources.directory.name_among(line, self.lines.index) for line in chosen)
        return checks_in_use(self.result, CheckChoice({self.trait: tuple(filter(None, in_run))})).get(self.trait, [])

    def overall(self) -> dict[str, Any]:
        """Give the line's value with its error and rank, and how it stands against the mean of the checks."""
        own = self.lines[self.lines.index == self.name].iloc[0]
        n_ranked = self.lines.loc[self.lines["group"] == own["group"], "rank"].count()
        rank = tr("{rank:,.0f} of {count:,}", rank=own["rank"], count=n_ranked) if pd.notna(own["rank"]) else ""
        row = {
            tr("Unit"): self.unit,
            tr("Trials"): own["trials"],
            tr("Value"): own["value"],
            tr("SE"): own["se"],
            tr("Reliability"): own["reliability"],
            tr("Rank of all years"): rank,
        }
        for heading, measure in MEASURES.items():
            table = against_table(self.result, {self.trait: self.checks}, measure, self.trait)
            row[tr(heading)] = table.set_index(table.columns[0]).iloc[:, -1][self.name]
        return row

    def years(self) -> pd.DataFrame:
        """Give the line's mean in each of its years, with its rank among that year's candidates."""
        own = self.result.years[self.result.years["line"] == self.name].sort_values("year")
        headings = {
            "year": tr("Year"),
            "trials": tr("Trials"),
            "value": tr("Mean"),
            "rank": tr("Rank"),
            "lines": tr("Candidates"),
        }
        return own[list(headings)].rename(columns=headings)

    def checks_by_year(self) -> pd.DataFrame:
        """Give the means, as line, year and value, of the comparable checks in the years of this line."""
        years = self.result.years
        groups = self.lines["group"]
        is_comparable = (groups == groups.get(self.name)) & (groups.index != self.name)
        checks = self.lines.index[is_comparable & self.lines.index.isin(self._every_check)]
        return years[years["line"].isin(checks) & years["year"].isin(self.years()[tr("Year")])].sort_values("year")

    def against_each_check(self) -> pd.DataFrame:
        """Compare the line with each check, as the Seasons page does head to head."""
        if self.name is None:
            return pd.DataFrame()
        checks = [check for check in self.checks if check != self.name][:MOST_CHECKS_COMPARED]
        rows = [pairing_of(self.result, self.name, check).traits for check in checks]
        if not rows:
            return pd.DataFrame()
        table = pd.concat(rows, ignore_index=True).rename(columns={tr("The other's"): tr("The check's")})
        table.insert(1, tr("Check"), checks)
        return table

    @property
    def _every_check(self) -> set[str]:
        """The chosen checks, and all that are named as checks, since earlier trials may have had others."""
        directory = self.sources.directory
        named = (directory.name_among(check, self._tested) for check in directory.checks)
        return {*self.checks, *filter(None, named)}

    def trials(self) -> pd.DataFrame:
        """Give, by each trial's present name, the line's adjusted mean `beside_checks`, and the year and location."""
        means = self.result.means
        has_true_zero = self.result.summary.traits[self.trait].has_true_zero
        table = beside_checks(means, self.name or "", self._every_check, self.target, has_true_zero=has_true_zero)
        places = means[means["line"] == self.name].set_index("trial")[["year", "location"]]
        renamed = renamed_trials(self.sources.facts, self.result.summary.spec.data)
        # A trial that is gone may have left its name to another.
        gone = {name: tr("{trial} (former)", trial=name) for name in renamed.values() if name not in renamed}
        return table.join(places).rename(index={UNNAMED: ""}).rename(index=gone | renamed)

    def values_of(self, lines: pd.Index) -> pd.Series:
        """Give these lines' values, by their present names. Any that no trials link to this line is blank."""
        values = self.lines["value"]
        if self.has_value:
            values = values.where(self.lines["group"] == self.lines["group"].get(self.name))
        names = [self.sources.directory.name_among(line, values.index) for line in lines]
        return values.reindex(names).set_axis(lines).astype(float)
