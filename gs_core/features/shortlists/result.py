"""A shortlist as tables and sentences that need no run: what a version stores, and what a report shows."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.domain.messages import Message, tr
from gs_core.domain.phenotypes import CANDIDATE, CHECK
from gs_core.domain.plain import content_key
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.data import AVAILABLE
from gs_core.features.shortlists.spec import ShortlistSpec
from gs_core.methods.selection.shortlist.deciding import Diversity
from gs_core.methods.selection.shortlist.pool import Unit, count_of
from gs_core.methods.selection.shortlist.rules import Bounds

ENTRY_COLUMNS = ["rank", "entry", "family", "entry_type", "selected", "index", "chance", "reliability", "reason"]
GAIN_COLUMNS = ["trait", "candidates", "selected", "change", "per_cent", "in_sd", "own_weight", "lower_is_better"]
# Each trait's columns stand under these prefixes, so that no trait can take the name of another column.
VALUE = "value of "
ERROR = "standard error of "


def heading_of_trait(trait: str, spec: ShortlistSpec, deviations: tuple[str, ...]) -> str:
    """Give a column's title, marked if it is among the columns that hold deviations."""
    title = spec.title_of(trait)
    return tr("{trait} (deviation)", trait=title) if trait in deviations else title


@dataclass(frozen=True, kw_only=True)
class ShortlistSummary(Summary):
    """The counts of a shortlist, and its rules, accuracy and methods in words.

    `traits` are the columns' labels, and `weighted` those that have a weight or a desired gain. `bounds` are the
    limits in the traits' units. `kinds` says which columns hold genetic values and which breeding values. `accuracy`
    is by label. `cautions` are the notes of the runs that gave the values. `scope` says who the candidates are.
    `deviations` are the columns whose values lack their mean.
    """

    spec: ShortlistSpec
    unit: Unit
    traits: tuple[str, ...]
    weighted: tuple[str, ...]
    candidates: int
    selected: int
    diversity: Diversity
    bounds: dict[str, Bounds]
    rules: dict[str, Message]
    kinds: Message | None = None
    accuracy: dict[str, Message]
    cautions: tuple[Message, ...] = ()
    methods: Message
    scope: Message | None = None
    deviations: tuple[str, ...] = ()

    def heading_of(self, trait: str) -> str:
        """Give the words that stand for a column in tables and plots."""
        return heading_of_trait(trait, self.spec, self.deviations)

    @property
    def size_in_words(self) -> Message:
        """How many of the candidates are selected, as in "20 of 144 lines"."""
        return Message("shortlist.size", selected=self.selected, candidates=count_of(self.unit, self.candidates))

    @property
    def diversity_in_words(self) -> Message:
        """Sentences on the families and the marker diversity that the list keeps, as far as they are known."""
        diversity = self.diversity
        sentences = []
        if diversity.families:
            sentences.append(
                Message(
                    "shortlist.families_kept",
                    n_families=diversity.families,
                    count=diversity.of_families,
                    effective_families=diversity.effective_families,
                )
            )
        if diversity.heterozygosity_kept is not None:
            sentences.append(Message("shortlist.diversity_kept", share=diversity.heterozygosity_kept))
        return Message("shortlist.sentences", sentences=sentences)


@dataclass(frozen=True, eq=False, kw_only=True)
class ShortlistResult(Result):
    """Every entry in order of rank, the expected change in each trait, and the checks' values.

    `entries` has a `VALUE` and an `ERROR` column for each trait. `checks` and `genetic_correlations` have `VALUE`
    columns. In `gains`, `own_weight` is the weight that gives the index from the single-trait values.
    It leaves out a trait's distance from its optimum. The `chosen` checks are those that gains are stated against.

    A saved version may lack any column that is not declared here.
    """

    summary: ShortlistSummary
    entries: Annotated[pd.DataFrame, Columns(*ENTRY_COLUMNS)]
    gains: Annotated[pd.DataFrame, Columns(*GAIN_COLUMNS, "index_weight")]
    checks: Annotated[pd.DataFrame, Columns("entry", "chosen")]
    genetic_correlations: Annotated[pd.DataFrame | None, Columns("trait")] = None

    @property
    def selected_entries(self) -> tuple[str, ...]:
        """The names of those on the list, in order of rank."""
        return tuple(self.entries.loc[self.entries["selected"], "entry"])

    @property
    def has_chosen_checks(self) -> bool:
        """Whether there are checks to state gains against."""
        return bool(self.checks["chosen"].any())

    @property
    def is_candidate(self) -> pd.Series:
        """For each row of `entries`, whether it competed for a place."""
        return self.entries.get("is_candidate", self.entries["entry_type"] == CANDIDATE)

    @property
    def pinned_checks(self) -> list[str]:
        """The checks that head the list's tables: all that are known, and any other line that serves as one."""
        is_pinned = self.checks["chosen"] | self.checks.get("is_check", False)
        ranked = self.entries.loc[self.entries["entry_type"] == CHECK, "entry"]
        return list(dict.fromkeys([*ranked, *self.checks.loc[is_pinned, "entry"]]))

    @property
    def optima(self) -> dict[str, float]:
        """The optimum of each trait that has one, on the scale of its values."""
        return self.gains.set_index("trait").reindex(columns=["optimum"])["optimum"].dropna().to_dict()

    @property
    def fingerprint(self) -> str:
        """A key that two results share if they are the same list, by the same rules and under the same facts."""
        selected = self.entries[self.entries["selected"]]
        gone = selected.loc[~selected["status"].isin(AVAILABLE), "entry"] if "status" in selected else ()
        return content_key(
            self.summary.spec,
            self.selected_entries,
            list(gone),
            sorted(self.entries.loc[self.is_candidate, "entry"]),
            sorted(self.pinned_checks),
            self.gains["lower_is_better"].tolist(),
            self.optima,
        )
