"""One genotype under several names, which validation has to treat as one line.

`twins` is indexed by the lines that have a near-identical twin, and gives the same name to all the lines of a group.
"""

from collections.abc import Collection

import pandas as pd

from gs_core.domain.messages import Message

NO_TWINS = pd.Series(dtype=str)


def genotype_names(lines: pd.Series, twins: pd.Series) -> pd.Series:
    """The name of each line's group of twins, or else its own."""
    if twins.empty:
        return lines
    return lines.mask(lines.isin(twins.index), lines.map(twins))


def with_twins(lines: Collection[str], twins: pd.Series) -> pd.Index:
    """These lines, and all that are near-identical to one of them."""
    named = pd.Index(list(lines), dtype=str)
    groups = twins[twins.index.isin(named)]
    return named.union(twins.index[twins.isin(groups)])


def parted_twins_note(folds: pd.Series, twins: pd.Series, file: str) -> Message | None:
    """A note on the groups of twins that a user's folds hold out at different times, if there are any."""
    fold_of_twin = folds.reindex(twins.index, fill_value="")
    n_folds = fold_of_twin.groupby(twins).nunique()
    parted = n_folds.index[n_folds > 1]
    if parted.empty:
        return None
    example = twins.index[twins == parted[0]]
    return Message("scheme.twins_parted", file=file, count=len(parted), example=example)
