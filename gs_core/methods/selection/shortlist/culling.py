"""The rules that bar an entry from a shortlist whatever its index: culling levels, reliability and required alleles."""

from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.selection.shortlist.pool import Fault, Pool
from gs_core.methods.selection.shortlist.rules import Bounds, Limit, Rules


def bounds_of(pool: Pool, trait: str, limit: Limit, checks: tuple[str, ...]) -> Bounds:
    """Express a limit in the trait's unit. Raises InputError if it is impossible, or the checks give it no level."""
    if limit.least is not None and limit.most is not None and limit.least > limit.most:
        raise InputError(Message("limit.impossible", limit=limit.description, trait=trait))
    if not limit.of_checks:
        return Bounds(limit.least, limit.most)
    check_mean = _check_mean(pool, trait, checks)

    def in_units(per_cent: float | None) -> float | None:
        return None if per_cent is None else float(per_cent * check_mean / 100)

    return Bounds(in_units(limit.least), in_units(limit.most))


def _check_mean(pool: Pool, trait: str, checks: tuple[str, ...]) -> float:
    """Average the checks' adjusted means, provided that a percentage of that has a meaning."""
    if not checks:
        raise InputError(Message("limit.no_checks", trait=trait))
    means = pool.adjusted.reindex(index=list(checks), columns=[trait])[trait]
    if means.isna().any():
        raise InputError(Message("limit.checks_without_means", trait=trait, checks=means.index[means.isna()]))
    values = pool.values[trait]
    if means.mean() <= 0 or values.mean() < values.std():
        raise InputError(Message("limit.no_true_zero", trait=trait))
    return means.mean()


def reasons_to_cull(
    pool: Pool, rules: Rules, index_traits: Iterable[str], bounds: dict[str, Bounds], reliability: pd.Series
) -> pd.Series:
    """Give, by entry, a message with every rule that it breaks. An entry that breaks none has ""."""
    entry_types = pool.entries["entry_type"]
    faults = [
        Fault(entry_types == entry_type, Message("shortlist.entry_type", entry_type=entry_type))
        for entry_type in entry_types[~pool.is_candidate].unique()
    ]
    faults += pool.barred
    for trait in dict.fromkeys([*index_traits, *bounds]):
        values = pool.values[trait]
        limit = bounds.get(trait, Limit())
        faults.append(Fault(values.isna(), Message("shortlist.no_value", trait=trait)))
        if limit.least is not None:
            faults.append(Fault(values < limit.least, Message("shortlist.below", trait=trait, least=limit.least)))
        if limit.most is not None:
            faults.append(Fault(values > limit.most, Message("shortlist.above", trait=trait, most=limit.most)))
    if rules.least_reliability:
        without_reliability = [trait for trait in rules.weights if pool.reliabilities[trait].isna().all()]
        if without_reliability:
            raise InputError(Message("shortlist.no_reliabilities", traits=without_reliability))
        faults.append(
            Fault(reliability < rules.least_reliability, Message("shortlist.unreliable", least=rules.least_reliability))
        )
        faults.append(Fault(reliability.isna(), Message("shortlist.no_reliability")))
    return _reasons_by_entry(faults, pool.entries.index)


def _reasons_by_entry(faults: list[Fault], entries: pd.Index) -> pd.Series:
    """Join each entry's faults. Entries that break the same rules share one message."""
    broken = pd.DataFrame(np.column_stack([fault.is_broken.reindex(entries) for fault in faults]))
    pattern_of_entry = broken.groupby(list(broken), sort=False).ngroup()
    patterns = broken.drop_duplicates().to_numpy()
    reasons = np.full(len(patterns), "", object)
    for number, pattern in enumerate(patterns):
        if pattern.any():
            reasons[number] = Message("shortlist.faults", faults=[fault.reason for fault in compress(faults, pattern)])
    return pd.Series(reasons[pattern_of_entry], entries, dtype=object)
