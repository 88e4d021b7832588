"""Hybrids held out so that two, one or none of their parents were tested in other crosses."""

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import seed_for
from gs_core.domain.messages import Message
from gs_core.methods.validation.splits import Split

PARENTS_TESTED = ("no-parent-tested", "one-parent-tested", "two-parents-tested")


def parents_tested(hybrids: pd.DataFrame, lines: pd.Series, trained: pd.Series) -> pd.Series:
    """For each of the `lines`: how many of its parents have a hybrid among the `trained`."""
    known = set(hybrids[hybrids.index.isin(trained)].to_numpy().ravel())
    return lines.map(hybrids.isin(known).sum(axis=1)).astype(float)


def parent_splits(records: pd.DataFrame, hybrids: pd.DataFrame, n_folds: int, seed: int, repeat: int) -> list[Split]:
    """A fold trains on no hybrid of its share of the parents. Each hybrid is tested once: in the fold of one parent or
    both or, for a third of those that could be either, in a fold that has neither."""
    generator, hybrids = np.random.default_rng(seed_for(seed, "parents", repeat)), hybrids.sort_index()
    parents = pd.Index(
        [*generator.permutation(hybrids["mother"].unique()), *generator.permutation(hybrids["father"].unique())]
    ).unique()
    if not 3 <= n_folds <= len(parents):
        raise InputError(Message("scheme.parent_folds", n_parents=len(parents)))
    sides = np.column_stack([parents.get_indexer(own) % n_folds for _, own in hybrids.items()])
    is_parents = (sides[:, :, None] == np.arange(n_folds)).any(axis=1)
    with_both_tested = (sides[:, 0] != sides[:, 1]) & (generator.random(len(sides)) < 1 / 3)
    folds = (generator.random(is_parents.shape) * (is_parents != with_both_tested[:, None])).argmax(axis=1)
    splits = []
    for fold in np.unique(folds):
        tested, barred = (
            records["line"].isin(hybrids.index[own]).to_numpy() for own in (folds == fold, is_parents[:, fold])
        )
        held_parents = records["line"].isin(parents[fold::n_folds]).to_numpy()
        splits.append(Split(repeat, str(fold + 1), tested, ~(tested | barred | held_parents)))
    return splits
