"""Which lines a run may train on, which it ranks, and how the two are related."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.data import Dataset
from gs_core.features.prediction.inputs import reach_of
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.catalogue import find_model
from gs_core.methods.models.contract import Inputs


@dataclass(frozen=True)
class RankedLines:
    """The candidates to rank, by what is known of their families for one trait.

    `trained` have records that are trained on. `untrained` have records, in families that are not trained on.
    `unrecorded` are in families with no record at all. Untested siblings of tested lines are in none of the three.
    """

    trained: pd.Index
    untrained: pd.Index
    unrecorded: pd.Index


@dataclass(frozen=True, eq=False)
class LineSets:
    """The lines of a run, by the part that they play. `table` has every line's family and entry type.

    `learned` are the lines to train on and `rankable` those to rank. `predicted_by_all` and `predicted_by_any` refer to
    the chosen models. `related` have markers or a pedigree, so that they can be predicted without being phenotyped.
    """

    table: pd.DataFrame
    learned: pd.Index
    rankable: pd.Index
    predicted_by_all: pd.Index
    predicted_by_any: pd.Index
    related: pd.Index

    @cached_property
    def families(self) -> pd.Series:
        """The family of every candidate, with "" for none."""
        return families_of_candidates(self.table)

    @cached_property
    def ranked_candidates(self) -> pd.Index:
        """The candidates of the families to rank that every chosen model can predict."""
        return self.families.index.intersection(self.rankable).intersection(self.predicted_by_all)

    def ranked(self, phenotyped: pd.Index) -> RankedLines:
        """Sort the candidates to rank by what is known of them, given the lines that have a record of the trait."""
        lines = self.ranked_candidates.intersection(self.related)
        has_record = lines.isin(phenotyped)
        is_learned = lines.isin(self.learned)
        families = self.families[lines]
        families_with_records = self.families[self.families.index.isin(phenotyped)].unique()
        return RankedLines(
            trained=lines[has_record & is_learned],
            untrained=lines[has_record & ~is_learned],
            unrecorded=lines[(families != "") & ~families.isin(families_with_records)],
        )


def line_table(dataset: Dataset, further: Iterable[str] = ()) -> pd.DataFrame:
    """Give the family and entry type of every phenotyped or genotyped line, and of any `further` lines.

    A line of which the files say nothing is a candidate without a family.
    """
    lines = dataset.phenotypes.lines[["family", "entry_type"]]
    everyone = lines.index.union(dataset.genotyped).union(pd.Index(list(further), dtype=str))
    return lines.reindex(everyone).fillna({"family": "", "entry_type": CANDIDATE})


def families_of_candidates(lines: pd.DataFrame) -> pd.Series:
    """Give the family of each candidate in a `line_table`, leaving out checks and parents."""
    return lines.loc[lines["entry_type"] == CANDIDATE, "family"]


def line_sets(spec: PredictionSpec, dataset: Dataset, inputs: Inputs) -> LineSets:
    """Find the lines that a spec trains on and ranks. Raises an InputError if there is none to rank."""
    predictable = [reach_of(find_model(choice.name), dataset, inputs) for choice in spec.models]
    predicted_by_any = reduce(pd.Index.union, predictable)
    table = line_table(dataset, predicted_by_any)
    sets = LineSets(
        table=table,
        learned=_in_families(table, spec.train_families, for_training=True),
        rankable=_in_families(table, spec.rank_families, for_training=False),
        predicted_by_all=reduce(pd.Index.intersection, predictable),
        predicted_by_any=predicted_by_any,
        related=dataset.genotyped.union(inputs.related_lines),
    )
    if sets.rankable.intersection(sets.predicted_by_all).empty:
        raise InputError(Message("prediction.nothing_to_rank"))
    return sets


def _in_families(lines: pd.DataFrame, families: tuple[str, ...] | None, *, for_training: bool) -> pd.Index:
    """Select the lines of these families, or all lines for None.

    Checks and parents always stay: they link the trials, and are what candidates are compared with.
    """
    if families is None:
        return lines.index
    known = set(lines["family"])
    unknown = [family for family in families if family not in known]
    if unknown:
        names = sorted(known - {""}, key=natural_order)
        cure = Message("prediction.choose_family", known=names) if names else Message("prediction.no_families")
        if for_training:
            raise InputError(Message("prediction.unknown_family_to_train", families=unknown, cure=cure))
        raise InputError(Message("prediction.unknown_family_to_rank", families=unknown, cure=cure))
    return lines.index[lines["family"].isin(families) | (lines["entry_type"] != CANDIDATE)]
