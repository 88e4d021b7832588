"""Which lines still exist. Every year's records inform a model, but only these lines can be advanced or crossed."""

from collections.abc import Mapping
from typing import Literal

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.features.data.dataset import Dataset

CURRENT = "current"
NEW = "new"
NO_LONGER_GROWN = "no longer grown"
ONLY_IN_PEDIGREE = "only in the pedigree"
# What the user can say of a line, whatever the trials suggest.
StatedStatus = Literal["kept", "dropped"]
KEPT_STATUS: StatedStatus = "kept"
DROPPED_STATUS: StatedStatus = "dropped"
AVAILABLE = (CURRENT, NEW, KEPT_STATUS)
# If more lines than this stood in every trial, that does not set them apart as checks.
MOST_LIKELY_CHECKS = 10


def line_statuses(
    dataset: Dataset, lines: pd.Index, genotyped: pd.Index, stated: Mapping[str, StatedStatus] | None = None
) -> pd.DataFrame:
    """Give each of the lines its `status`, its `last_year` in a trial, and whether it `is_available`.

    A line is current if it was in a trial of the latest year, or only in trials that have no year. An untested line is
    new, unless it has neither markers nor a place among the hybrids, or it is a parent of lines that were last grown
    before the latest year. What the user has `stated` overrules all of this.

    `dataset` may be without its genotypes, since the `genotyped` lines are given apart.
    """
    last_years = dataset.last_years.reindex(lines)
    latest_year = dataset.last_years.max()
    is_tested = lines.isin(dataset.last_years.index)
    status = pd.Series(NEW, lines)
    if dataset.pedigree is not None and dataset.hybrids is None:
        earlier_lines = dataset.last_years.index[dataset.last_years < latest_year]
        earlier_parents = dataset.pedigree.reindex(earlier_lines).to_numpy().ravel()
        status[lines.isin(earlier_parents)] = NO_LONGER_GROWN
    if dataset.pedigree is not None:
        in_pedigree = lines.isin(dataset.pedigree.index) | lines.isin(dataset.pedigree.to_numpy().ravel())
        status[in_pedigree & ~lines.isin(genotyped) & ~lines.isin(_hybrids_and_parents(dataset))] = ONLY_IN_PEDIGREE
    status[is_tested] = CURRENT
    status[last_years < latest_year] = NO_LONGER_GROWN
    status = pd.Series(stated or {}, dtype=str).reindex(lines).fillna(status)
    return pd.DataFrame(
        {"status": status, "last_year": last_years.astype("Int64"), "is_available": status.isin(AVAILABLE)}
    )


def _hybrids_and_parents(dataset: Dataset) -> list[str]:
    """List the hybrids and their parents, which exist although they may have no record and no markers."""
    if dataset.hybrids is None:
        return []
    return [*dataset.hybrids.index, *dataset.hybrids.to_numpy().ravel()]


def line_register(dataset: Dataset, stated: Mapping[str, StatedStatus]) -> pd.DataFrame:
    """Tabulate every line of the data: its family, entry type and status, and its numbers of `years` and `trials`.

    `is_in_every_trial` marks the lines that no trial lacks. The most tested lines come first.
    """
    phenotypes = dataset.phenotypes
    names = phenotypes.lines.index.union(dataset.genotyped)
    if dataset.pedigree is not None:
        names = names.union(dataset.pedigree.index)
    counts = phenotypes.plots.groupby("line").agg(years=("year", "nunique"), trials=("trial", "nunique"))
    lines = phenotypes.lines.reindex(names).fillna({"family": "", "entry_type": CANDIDATE})
    lines = lines.join([counts.reindex(names, fill_value=0), line_statuses(dataset, names, dataset.genotyped, stated)])
    lines["is_in_every_trial"] = lines["trials"] == phenotypes.plots["trial"].nunique()
    return lines.rename_axis("line").sort_values("trials", ascending=False, kind="stable")


def likely_checks(register: pd.DataFrame) -> list[str]:
    """List the candidates of a `line_register` that stood in every trial, provided that few did."""
    everywhere = register.index[register["is_in_every_trial"] & (register["entry_type"] == CANDIDATE)]
    return list(everywhere) if len(everywhere) <= MOST_LIKELY_CHECKS else []


def undated_notes(phenotypes: Phenotypes) -> list[Message]:
    """Name the files whose trials have no year beside others that have, since one of them may be the latest season."""
    is_undated = phenotypes.plots["year"].isna()
    if is_undated.all() or not is_undated.any():
        return []
    return [Message("statuses.undated", files=phenotypes.plots.loc[is_undated, "file"].unique())]
