"""Rankings for chosen environments and sites, worked out from a finished fit."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.features.prediction.fit_result import FitResult
from gs_core.methods.selection.stability import MIN_ENVIRONMENTS, Biplot, gge, winners


class EnvironmentReport:
    """One fit's rows of the tables `by_environment` (as `cells`), `by_site` (as `sites`) and `stability`."""

    def __init__(self, fit: FitResult) -> None:
        self.cells = fit.rows(fit.run.by_environment)
        self.sites = fit.rows(fit.run.by_site)
        self.stability = fit.rows(fit.run.stability)
        self.target = fit.gebv_target

    @cached_property
    def is_tested(self) -> dict[str, bool]:
        """Whether each environment has records. The environments are in the order of their names."""
        tested = self.cells.groupby("environment")["tested"].first()
        return {name: bool(tested[name]) for name in sorted(tested.index, key=natural_order)}

    @property
    def tested_environments(self) -> list[str]:
        """The environments that have records."""
        return sorted(name for name, is_tested in self.is_tested.items() if is_tested)

    @property
    def locations(self) -> list[str]:
        """The locations for which next year can be ranked."""
        return sorted(set(self.sites["location"]), key=natural_order)

    @property
    def has_biplot(self) -> bool:
        """Whether there are enough lines and tested environments for a GGE biplot."""
        return min(self._merits.shape) >= MIN_ENVIRONMENTS

    def biplot(self) -> Biplot:
        """Make the GGE biplot of the predictions in the tested environments."""
        return gge(self._merits)

    def winners(self) -> pd.DataFrame:
        """Name the best line in each tested environment, with its lead over the next."""
        return winners(self._merits)

    def ranking_in(self, environments: Sequence[str]) -> pd.DataFrame:
        """Rank the lines by their mean over these environments.

        `low` and `high` are a line's lowest and highest value among them.
        """
        by_line = self.cells[self.cells["environment"].isin(environments)].groupby("line", as_index=False)
        return self._ranked(by_line.agg(gebv=("gebv", "mean"), low=("gebv", "min"), high=("gebv", "max")))

    def ranking_at(self, location: str) -> pd.DataFrame:
        """Rank the lines for next year at a location, by their mean over the seasons on record there."""
        return self._ranked(self.sites[self.sites["location"] == location])

    @cached_property
    def _merits(self) -> pd.DataFrame:
        """Lines × tested environments, scored so that more is better."""
        tested = self.cells[self.cells["tested"]]
        merits = tested.assign(merit=self.target.merits(tested["gebv"]))
        return merits.pivot(index="line", columns="environment", values="merit")

    def _ranked(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.assign(merit=self.target.merits(table["gebv"]))
        table = table.sort_values(["merit", "line"], ascending=[False, True], ignore_index=True).drop(columns="merit")
        table.insert(0, "rank", table.index + 1)
        return table
