"""Hybrids held out so that two, one or none of their parents were tested in other crosses."""

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import seed_for
from gs_core.domain.messages import Message
from gs_core.methods.validation.splits import Split

PARENTS_TESTED = ("no-parent-tested", "one-parent-tested", "two-parents-tested")


def parents_tested(hybrids: pd.DataFrame, lines: pd.Series, trained: pd.Series) -> pd.Series:
    """Count, for each of the `lines`, its parents that have a hybrid among the `trained`."""
    known = set(hybrids[hybrids.index.isin(trained)].to_numpy().ravel())
    return lines.map(hybrids.isin(known).sum(axis=1)).astype(float)


def parent_splits(records: pd.DataFrame, hybrids: pd.DataFrame, n_folds: int, seed: int, repeat: int) -> list[Split]:
    """Deal the parents into folds, and make splits that train on no hybrid of a fold's parents.

    Each hybrid is tested once, in the fold of one or both of its parents. Of the hybrids whose parents are in
    different folds, a third are tested instead in a fold that has neither.
    """
    generator = np.random.default_rng(seed_for(seed, "parents", repeat))
    hybrids = hybrids.sort_index()
    mothers = generator.permutation(hybrids["mother"].unique())
    fathers = generator.permutation(hybrids["father"].unique())
    parents = pd.Index([*mothers, *fathers]).unique()
    if not 3 <= n_folds <= len(parents):
        raise InputError(Message("scheme.parent_folds", n_parents=len(parents)))

    parent_folds = np.column_stack([parents.get_indexer(side) % n_folds for _, side in hybrids.items()])
    has_parent_in_fold = (parent_folds[:, :, None] == np.arange(n_folds)).any(axis=1)
    with_both_tested = (parent_folds[:, 0] != parent_folds[:, 1]) & (generator.random(len(hybrids)) < 1 / 3)
    is_eligible = has_parent_in_fold != with_both_tested[:, None]
    folds = np.where(is_eligible, generator.random(is_eligible.shape), 0).argmax(axis=1)

    lines = records["line"]
    splits = []
    for fold in np.unique(folds):
        tested = lines.isin(hybrids.index[folds == fold]).to_numpy()
        is_offspring = lines.isin(hybrids.index[has_parent_in_fold[:, fold]]).to_numpy()
        is_parent = lines.isin(parents[fold::n_folds]).to_numpy()
        splits.append(Split(repeat, str(fold + 1), tested, ~(tested | is_offspring | is_parent)))
    return splits
