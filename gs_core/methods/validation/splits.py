"""The validation schemes, and the folds of those that hold out whole lines."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order, seed_for
from gs_core.domain.messages import Message
from gs_core.methods.validation.twins import NO_TWINS, genotype_names, with_twins

Scheme = Literal[
    "auto", "kfold", "within-family", "new-families", "ranked-families", "new-parents",
    "gaps", "new-lines", "new-environments", "new-years", "new-both", "forward", "replay",
]  # fmt: skip
SCHEMES: dict[Scheme, Message] = {
    "kfold": Message("scheme.meaning_kfold"),
    "within-family": Message("scheme.meaning_within_family"),
    "new-families": Message("scheme.meaning_new_families"),
    "ranked-families": Message("scheme.meaning_ranked_families"),
}
HYBRID_SCHEMES: dict[Scheme, Message] = {
    "new-parents": Message("scheme.meaning_new_parents"),
}
ENVIRONMENT_SCHEMES: dict[Scheme, Message] = {
    "gaps": Message("scheme.meaning_gaps"),
    "new-lines": Message("scheme.meaning_new_lines"),
    "new-environments": Message("scheme.meaning_new_environments"),
    "new-years": Message("scheme.meaning_new_years"),
    "new-both": Message("scheme.meaning_new_both"),
    "forward": Message("scheme.meaning_forward"),
    "replay": Message("scheme.meaning_replay"),
}
MEANINGS = SCHEMES | HYBRID_SCHEMES | ENVIRONMENT_SCHEMES
# These hold out whole years, and draw nothing at random.
WITHOUT_FOLDS = ("new-years", "forward", "replay")
# Under these, a line that is held out in one trial may be trained on in another.
WITH_KNOWN_LINES = ("gaps", "new-environments", "new-years", "forward", "replay")


@dataclass(frozen=True, eq=False)
class Split:
    """Masks over the records. Those tested are never trained on. A split that is `secondary` is scored apart."""

    repeat: int
    fold: str
    tested: np.ndarray
    training: np.ndarray
    secondary: bool = False


def draw_folds(
    families: pd.Series, scheme: Scheme, n_folds: int, seed: int, repeat: int, twins: pd.Series = NO_TWINS
) -> pd.Series:
    """Draw each line's fold, from 1. `families` lists the lines that may be held out, with "" for no family.

    Near-identical lines, to which `twins` gives one name, share a fold unless whole families are drawn.
    """
    families = families.sort_index()
    generator = np.random.default_rng(seed_for(seed, "folds", repeat))
    if scheme != "kfold" and (families == "").all():
        raise InputError(Message("scheme.needs_families", scheme=scheme))
    if scheme == "new-families":
        return _whole_families(families[families != ""], n_folds, generator)
    genotypes = genotype_names(families.index.to_series(), twins)
    distinct = families.groupby(genotypes).first()
    if len(distinct) < n_folds:
        raise InputError(Message("scheme.too_few_lines", n_lines=len(distinct), n_folds=n_folds))
    shuffled = distinct.iloc[generator.permutation(len(distinct))]
    if scheme == "within-family":
        shuffled = shuffled.sort_values(kind="stable")
    folds = pd.Series(np.arange(len(shuffled)) % n_folds + 1, index=shuffled.index).astype(str)
    return genotypes.map(folds)


def _whole_families(families: pd.Series, n_folds: int, generator: np.random.Generator) -> pd.Series:
    """Deal whole families into folds, and return the fold by line."""
    names = sorted(families.unique())
    if len(names) < n_folds:
        raise InputError(Message("scheme.too_few_families", n_families=len(names), n_folds=n_folds))
    folds = generator.permutation(len(names)) % n_folds + 1
    return families.map(dict(zip(names, map(str, folds), strict=True)))


def own_folds(folds: pd.Series, lines: pd.Index, file: str) -> tuple[pd.Series, list[Message]]:
    """Return a user's folds for the lines that can be tested, and notes on what did not match."""
    usable = folds[folds.index.isin(lines)]
    if usable.nunique() < 2:
        raise InputError(Message("scheme.own_folds_unmatched", file=file, listed=folds.index, lines=lines))
    unlisted = lines.difference(usable.index)
    note = Message(
        "scheme.lines_without_fold", file=file, n_lines=Message("count.lines", count=len(unlisted)), lines=unlisted
    )
    return usable, [note] if len(unlisted) else []


def split_records(records: pd.DataFrame, folds: pd.Series, repeat: int) -> list[Split]:
    """Make a split for each fold, which holds out all the records of the fold's lines."""
    fold_of_record = records["line"].map(folds)
    splits = []
    for fold in sorted(folds.unique(), key=natural_order):
        tested = (fold_of_record == fold).to_numpy()
        splits.append(Split(repeat, fold, tested, ~tested))
    return splits


def with_siblings(lines: Collection[str], families: pd.Series) -> pd.Index:
    """Every member of these lines' families."""
    return families.index[families.isin(families[families.index.isin(lines)]) & (families != "")]


def without_siblings(split: Split, records: pd.DataFrame, families: pd.Series) -> Split:
    """Remove the tested lines' siblings from the training records.

    Siblings that cannot be tested, for want of markers, would still teach a model that has a pedigree.
    """
    excluded = with_siblings(records.loc[split.tested, "line"].unique(), families)
    return replace(split, training=split.training & ~records["line"].isin(excluded).to_numpy())


def without_twins(split: Split, records: pd.DataFrame, twins: pd.Series) -> Split:
    """Remove the tested lines' near-identical twins from the training records.

    A twin may stand outside its line's fold: as a check, or in another family.
    """
    excluded = with_twins(records.loc[split.tested, "line"].unique(), twins)
    return replace(split, training=split.training & ~records["line"].isin(excluded).to_numpy())
