"""Who is held out when."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, counted, listed
from gs_core.domain.keys import natural_order, seed_for
from gs_core.methods.validation.twins import NO_TWINS, genotype_names, with_twins

Scheme = Literal[
    "auto", "kfold", "within-family", "new-families", "ranked-families", "new-parents",
    "gaps", "new-lines", "new-environments", "new-years", "new-both", "forward", "replay",
]  # fmt: skip
SCHEMES: dict[Scheme, str] = {
    "kfold": "Lines are held out at random.",
    "within-family": "The same share of every family is held out, so each line is predicted from its siblings.",
    "new-families": "Whole families are held out, so each line is predicted with no sibling tested.",
    "ranked-families": "The families to rank are scored, and those that are not trained on are judged apart.",
}
HYBRID_SCHEMES: dict[Scheme, str] = {
    "new-parents": "Parents are held out, so that hybrids are predicted with two, one or no parents tested.",
}
ENVIRONMENT_SCHEMES: dict[Scheme, str] = {
    "gaps": "Lines are held out in some environments, and known from the others (CV2).",
    "new-lines": "Lines are held out everywhere, and predicted in environments that were tested (CV1).",
    "new-environments": "Whole environments are held out, and the lines are known from the others (CV0).",
    "new-years": "Each year is held out in turn, and the lines are known from the other years (CV0).",
    "new-both": "Each year is held out in turn, and so are the lines predicted in it (CV00).",
    "forward": "Each year is predicted from the years before it alone.",
    "replay": "For each year, the lines are ranked from the years before it, and scored in that year's trials.",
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
    """The fold of each line, from 1. `families` lists the lines that may be held out, with "" for no family.

    Near-identical lines, to which `twins` gives one name, share a fold unless whole families are drawn.
    """
    families = families.sort_index()
    generator = np.random.default_rng(seed_for(seed, "folds", repeat))
    if scheme != "kfold" and (families == "").all():
        raise InputError(
            f"the scheme {scheme} needs families, and no line has one. "
            "Name the column that holds them (--column family=NAME), or use kfold."
        )
    if scheme == "new-families":
        return _whole_families(families[families != ""], n_folds, generator)
    genotypes = genotype_names(families.index.to_series(), twins)
    distinct = families.groupby(genotypes).first()
    if len(distinct) < n_folds:
        raise InputError(
            f"there are fewer lines ({len(distinct)}) than folds ({n_folds}). Use fewer folds (--n-folds), "
            "or add lines that are both genotyped and phenotyped."
        )
    shuffled = distinct.iloc[generator.permutation(len(distinct))]
    if scheme == "within-family":
        shuffled = shuffled.sort_values(kind="stable")
    folds = pd.Series(np.arange(len(shuffled)) % n_folds + 1, index=shuffled.index).astype(str)
    return genotypes.map(folds)


def _whole_families(families: pd.Series, n_folds: int, generator: np.random.Generator) -> pd.Series:
    names = sorted(families.unique())
    if len(names) < n_folds:
        raise InputError(
            f"there are fewer families ({len(names)}) than folds ({n_folds}). "
            "Use fewer folds (--n-folds), or another scheme."
        )
    folds = generator.permutation(len(names)) % n_folds + 1
    return families.map(dict(zip(names, map(str, folds), strict=True)))


def own_folds(folds: pd.Series, lines: pd.Index, file: str) -> tuple[pd.Series, list[str]]:
    """A user's folds for the lines that can be tested, and notes on what did not match."""
    usable = folds[folds.index.isin(lines)]
    if usable.nunique() < 2:
        raise InputError(
            f"{file}: fewer than two folds hold lines that are genotyped and phenotyped. The file names "
            f"{listed(folds.index, 3)}, and the data {listed(lines, 3)}. Check the names and the fold column."
        )
    unlisted = lines.difference(usable.index)
    note = f"{file}: no fold for {counted(len(unlisted), 'line')} ({listed(unlisted, 3)}): always trained on."
    return usable, [note] if len(unlisted) else []


def split_records(records: pd.DataFrame, folds: pd.Series, repeat: int) -> list[Split]:
    """All records of a line go together."""
    fold_of_record = records["line"].map(folds)
    names = sorted(folds.unique(), key=natural_order)
    return [Split(repeat, fold, held := (fold_of_record == fold).to_numpy(), ~held) for fold in names]


def with_siblings(lines: Collection[str], families: pd.Series) -> pd.Index:
    """Every member of these lines' families."""
    return families.index[families.isin(families[families.index.isin(lines)]) & (families != "")]


def without_siblings(split: Split, records: pd.DataFrame, families: pd.Series) -> Split:
    """Siblings that cannot be tested, for want of markers, would still teach a model that has a pedigree."""
    barred = with_siblings(records.loc[split.tested, "line"].unique(), families)
    return replace(split, training=split.training & ~records["line"].isin(barred).to_numpy())


def without_twins(split: Split, records: pd.DataFrame, twins: pd.Series) -> Split:
    """A tested line's twin may stand outside its fold: as a check, or in another family. It is not trained on."""
    barred = with_twins(records.loc[split.tested, "line"].unique(), twins)
    return replace(split, training=split.training & ~records["line"].isin(barred).to_numpy())
