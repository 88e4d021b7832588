"""The result of trials analysed by their design."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated, Self

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.common.encoded import EncodedResult
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.trials.spec import TrialsSpec
from gs_core.methods.trials import set_aside
from gs_core.methods.trials.across import INTERACTION
from gs_core.methods.trials.model import FitSummary
from gs_core.methods.trials.single import ENTRY

SET_ASIDE_COLUMNS = Columns(*set_aside.COLUMNS)


@dataclass(frozen=True, kw_only=True)
class TrialFit(FitSummary):
    """One fit of one trial, with its notes."""

    notes: tuple[Message, ...] = ()


@dataclass(frozen=True)
class TrialFits:
    """A trial's fit with entries random and, if it has the replication for BLUEs, its fit with entries fixed."""

    random: TrialFit
    fixed: TrialFit | None = None


@dataclass(frozen=True, kw_only=True)
class TrialsSummary(Summary):
    """The fits of each trial, and the reason for each trial that could not be fitted."""

    spec: TrialsSpec
    trait: str
    trials: dict[str, TrialFits]
    failures: dict[str, Message]


@dataclass(frozen=True, kw_only=True)
class CombinedSummary(TrialsSummary, FitSummary):
    """Adds the fit behind the entries' BLUPs: that across the trials, or that of the only trial.

    `mean` is that of the candidates, without the checks.
    """

    heritability: float | None

    @property
    def interaction_ratio(self) -> float | None:
        """The entry × trial variance over the entry variance, if both were estimated and entries differ."""
        if INTERACTION not in self.variances or not self.variances.get(ENTRY):
            return None
        return self.variances[INTERACTION] / self.variances[ENTRY]


@dataclass(frozen=True, eq=False, kw_only=True)
class TrialsResult(Result):
    """`summary` is a `CombinedSummary` unless the trials could not be combined. One trial alone has no `links`.

    The summary and the tables are of one trait. A job of several traits has the results of the others in `further`,
    and its summary's spec names them all.
    """

    summary: TrialsSummary
    entries: Annotated[
        pd.DataFrame,
        Columns("entry", "blup", "reliability", "blue", "se", "weight", "group", "trials", "plots", "entry_type"),
    ]
    trials: Annotated[
        pd.DataFrame,
        Columns("trial", "design", "records", "entries", "mean", "heritability", "accuracy", "cv_percent", "converged"),
    ]
    trial_entries: Annotated[pd.DataFrame, Columns("trial", "line", "blue", "se", "blup", "reliability", "plots")]
    trial_variances: Annotated[pd.DataFrame, Columns("trial", "entries", "term", "variance", "se")]
    plots: Annotated[
        pd.DataFrame, Columns("record", "trial", "line", "value", "excluded", "trend", "residual", "score", "outlier")
    ]
    links: Annotated[pd.DataFrame | None, Columns("trial", "other", "shared", "r")] = None
    set_aside: Annotated[pd.DataFrame | None, SET_ASIDE_COLUMNS] = None
    further: tuple["TrialsResult", ...] = ()

    def encoded(self) -> EncodedResult:
        """Write each further trait's summary into the first's, and its tables under names that end in its number."""
        first = super().encoded()
        if not self.further:
            return first
        tables = dict(first.tables)
        summaries = []
        for number, result in enumerate(self.further):
            encoded = result.encoded()
            summaries.append(json.loads(encoded.summary_json))
            tables |= {f"{name}-{number}": table for name, table in encoded.tables.items()}
        return EncodedResult(tables, json.dumps(json.loads(first.summary_json) | {"further": summaries}))

    @classmethod
    def decoded(cls, stored: EncodedResult) -> Self:
        """The result that was written as `stored`, with the combined fit if it has one."""
        summary = json.loads(stored.summary_json)
        further = []
        for number, further_summary in enumerate(summary.get("further", ())):
            ending = f"-{number}"
            tables = {
                name.removesuffix(ending): table for name, table in stored.tables.items() if name.endswith(ending)
            }
            further.append(cls.decoded(EncodedResult(tables, json.dumps(further_summary))))
        result = replace(super().decoded(stored), further=tuple(further))
        if "model" not in summary:
            return result
        return replace(result, summary=from_json(CombinedSummary, stored.summary_json))

    @property
    def by_trait(self) -> dict[str, "TrialsResult"]:
        """The result of each trait that was fitted."""
        return {result.summary.trait: result for result in (self, *self.further)}

    @property
    def has_field_maps(self) -> bool:
        """Whether any trial's plots have positions, which are the columns `x` and `y` of `plots`."""
        return "x" in self.plots

    def records_to_review(self, excluded: Collection[str], search: str = "") -> pd.DataFrame:
        """By record key: the outliers, the records excluded then or now, and those whose entry contains `search`.

        The column `excluded` marks the records that are `excluded` now, whether or not they were in this fit.
        """
        plots = self.plots.set_index("record")
        is_excluded = plots.index.isin(excluded)
        wanted = plots["outlier"] | plots["excluded"] | is_excluded
        if search:
            wanted |= plots["line"].str.contains(search, case=False, regex=False)
        return plots.assign(excluded=is_excluded)[wanted]
