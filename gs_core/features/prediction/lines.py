"""Which lines a run may learn from, which it ranks, and how the two are related."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

import pandas as pd

from gs_core.domain.errors import InputError, listed
from gs_core.domain.keys import natural_order
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.data import Dataset
from gs_core.features.prediction.inputs import reach_of
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.catalogue import find_model
from gs_core.methods.models.contract import Inputs


@dataclass(frozen=True)
class RankedLines:
    """The candidates to rank, by what is known of their families for one trait.

    `trained` have records that are learned from. `untrained` have records, in families that are not trained on.
    `unrecorded` are in families with no record at all. Untested siblings of tested lines are in none of the three.
    """

    trained: pd.Index
    untrained: pd.Index
    unrecorded: pd.Index


@dataclass(frozen=True, eq=False)
class LineSets:
    """`table` has every line's family and entry type. `learned` and `rankable` are those to train on and to rank.

    `reaches` are the lines that each chosen model can predict. `related` have markers or a pedigree, so that they can
    be predicted without records of their own.
    """

    table: pd.DataFrame
    learned: pd.Index
    rankable: pd.Index
    reaches: tuple[pd.Index, ...]
    related: pd.Index

    @cached_property
    def common(self) -> pd.Index:
        """The lines that every chosen model can predict."""
        return reduce(pd.Index.intersection, self.reaches)

    @cached_property
    def families(self) -> pd.Series:
        """The family of every candidate, with "" for none."""
        return self.table.loc[self.table["entry_type"] == CANDIDATE, "family"]

    @cached_property
    def ranked_candidates(self) -> pd.Index:
        return self.families.index.intersection(self.rankable).intersection(self.common)

    def ranked(self, recorded: pd.Index) -> RankedLines:
        """`recorded` are all the lines with a record of the trait."""
        lines = self.ranked_candidates.intersection(self.related)
        has_record, is_learned = lines.isin(recorded), lines.isin(self.learned)
        families = self.families[lines]
        with_records = self.families[self.families.index.isin(recorded)].unique()
        in_unrecorded_family = (families != "") & ~families.isin(with_records)
        return RankedLines(lines[has_record & is_learned], lines[has_record & ~is_learned], lines[in_unrecorded_family])


def line_table(dataset: Dataset, further: Iterable[str] = ()) -> pd.DataFrame:
    lines = dataset.phenotypes.lines
    everyone = lines.index.union(dataset.genotyped).union(pd.Index(list(further), dtype=str))
    return lines.reindex(everyone).fillna({"family": "", "entry_type": CANDIDATE})


def line_sets(spec: PredictionSpec, dataset: Dataset, inputs: Inputs) -> LineSets:
    reaches = tuple(reach_of(find_model(choice.name), dataset, inputs) for choice in spec.models)
    table = line_table(dataset, reduce(pd.Index.union, reaches))
    learned = _in_families(table, spec.train_families, "train on")
    rankable = _in_families(table, spec.rank_families, "rank")
    sets = LineSets(table, learned, rankable, reaches, dataset.genotyped.union(inputs.related_lines))
    if rankable.intersection(sets.common).empty:
        raise InputError("No line of the families to rank is genotyped. Choose other families.")
    return sets


def _in_families(lines: pd.DataFrame, families: tuple[str, ...] | None, purpose: str) -> pd.Index:
    """Checks and parents always stay: they link the trials, and are what candidates are compared with."""
    if families is None:
        return lines.index
    known = set(lines["family"])
    if unknown := [family for family in families if family not in known]:
        names = sorted(known - {""}, key=natural_order)
        cure = f"Choose from {listed(names, 10)}." if names else "The data name no families."
        raise InputError(f"There is no family {listed(unknown)} to {purpose}. {cure}")
    return lines.index[lines["family"].isin(families) | (lines["entry_type"] != CANDIDATE)]
