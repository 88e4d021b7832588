"""The validation schemes for predictions of lines in each environment."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import seed_for
from gs_core.domain.messages import Message
from gs_core.methods.validation.splits import Scheme, Split, draw_folds
from gs_core.methods.validation.twins import NO_TWINS


def environment_splits(
    records: pd.DataFrame,
    facts: pd.DataFrame,
    candidates: pd.Index,
    scheme: Scheme,
    n_folds: int,
    seed: int,
    repeat: int,
    twins: pd.Series = NO_TWINS,
) -> list[Split]:
    """Make the splits of one repeat of a scheme across environments.

    `facts` has each environment's year and occasion. Only `candidates` are tested, and `twins` share a fold.
    """
    if len(facts) < 2:
        raise InputError(Message("scheme.needs_environments", scheme=scheme))
    generator = np.random.default_rng(seed_for(seed, "folds", repeat))
    testable = records["line"].isin(candidates)
    if scheme in ("gaps", "new-lines", "new-environments"):
        if scheme == "gaps":
            folds = _cell_folds(records[testable], n_folds, generator).reindex(records.index)
        elif scheme == "new-lines":
            folds = _line_folds(records, candidates, n_folds, seed, repeat, twins)
        else:
            folds = records["environment"].map(_environment_folds(facts, n_folds, generator))
        masks = [(str(fold), folds == fold, folds != fold) for fold in range(1, n_folds + 1)]
    else:
        lines = _line_folds(records, candidates, n_folds, seed, repeat, twins) if scheme == "new-both" else None
        years = records["environment"].map(_years(facts, scheme))
        masks = list(_by_year(years, lines, forward=scheme == "forward"))
    splits = []
    for fold, held_out, training in masks:
        tested = (held_out & testable).to_numpy()
        if tested.any():
            splits.append(Split(repeat, fold, tested, training.to_numpy()))
    if not splits:
        raise InputError(Message("scheme.nothing_to_test", scheme=scheme))
    return splits


def _line_folds(
    records: pd.DataFrame, candidates: pd.Index, n_folds: int, seed: int, repeat: int, twins: pd.Series
) -> pd.Series:
    """Return each record's fold, with all the records of a line in one."""
    folds = draw_folds(pd.Series("", index=candidates), "kfold", n_folds, seed, repeat, twins)
    return records["line"].map(folds.astype(int))


def _cell_folds(records: pd.DataFrame, n_folds: int, generator: np.random.Generator) -> pd.Series:
    """Return each record's fold. A line's cells go to different folds, so it is known from its other environments."""
    cells = records[["line", "environment"]].drop_duplicates().sort_values(["line", "environment"])
    if not cells["line"].duplicated().any():
        raise InputError(Message("scheme.no_gaps"))
    lines = pd.factorize(cells["line"])[0]
    cells = cells.iloc[np.lexsort([generator.random(len(cells)), generator.permutation(lines.max() + 1)[lines]])]
    folds = pd.Series(np.arange(len(cells)) % n_folds + 1, index=pd.MultiIndex.from_frame(cells))
    return records.join(folds.rename("fold"), on=["line", "environment"])["fold"]


def _environment_folds(facts: pd.DataFrame, n_folds: int, generator: np.random.Generator) -> pd.Series:
    """Return each environment's fold. The trials of one occasion are held out together."""
    facts = facts.sort_index()
    groups = pd.factorize(facts["occasion"])[0]
    if groups.max() + 1 < n_folds:
        raise InputError(Message("scheme.too_few_environments", n_environments=groups.max() + 1, n_folds=n_folds))
    return pd.Series(generator.permutation(groups.max() + 1)[groups] % n_folds + 1, index=facts.index)


def _years(facts: pd.DataFrame, scheme: Scheme) -> pd.Series:
    """Return each environment's year, and refuse data with undated environments or only one year."""
    undated = facts.index[facts["year"].isna()]
    if len(undated):
        raise InputError(Message("scheme.needs_years", scheme=scheme, undated=undated))
    if facts["year"].nunique() < 2:
        raise InputError(Message("scheme.needs_two_years", scheme=scheme))
    return facts["year"]


def _by_year(years: pd.Series, lines: pd.Series | None, *, forward: bool) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    """Yield the name, held-out mask and training mask of each year, or of each year × fold of `lines`."""
    tested_years = sorted(set(years))
    if forward:
        # The first year has nothing before it to train on.
        tested_years = tested_years[1:]
    for year in tested_years:
        training = years < year if forward else years != year
        if lines is None:
            yield f"{year:.0f}", years == year, training
        else:
            for fold in sorted(lines.dropna().unique()):
                yield f"{year:.0f}/{fold:.0f}", (years == year) & (lines == fold), training & (lines != fold)
