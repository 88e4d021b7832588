"""The rules that bar an entry from a shortlist whatever its index: culling levels, reliability and required alleles."""

from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.selection.shortlist.pool import Fault, Pool
from gs_core.methods.selection.shortlist.rules import Bounds, Limit, Rules


def bounds_of(pool: Pool, trait: str, rules: Rules) -> Bounds:
    """Express a trait's limit on the scale of its values. Raises InputError if it is impossible or has no meaning."""
    limit = rules.limit(trait)
    if limit.least is not None and limit.most is not None and limit.least > limit.most:
        raise InputError(Message("limit.impossible", limit=limit.description, trait=trait))
    if not limit.of_checks:
        for level in (limit.least, limit.most):
            refuse_level_beyond_deviations(pool, trait, level)
        return Bounds(limit.least, limit.most)
    check_mean = _check_mean(pool, trait, rules)

    def in_units(per_cent: float | None) -> float | None:
        return None if per_cent is None else float(per_cent * check_mean / 100)

    return Bounds(in_units(limit.least), in_units(limit.most))


def refuse_level_beyond_deviations(pool: Pool, trait: str, level: float | None) -> None:
    """Refuse a level that no deviation comes near, since it was meant for the trait itself, whose mean is unknown."""
    values = pool.values[trait]
    if trait in pool.deviations and level is not None and abs(level) > values.abs().max():
        raise InputError(
            Message("limit.beyond_deviations", trait=trait, level=level, lowest=values.min(), highest=values.max())
        )


def _check_mean(pool: Pool, trait: str, rules: Rules) -> float:
    """Average the values of the rules' checks, or else of the pool's, provided that a percentage has a meaning."""
    if trait in pool.transformed:
        raise InputError(Message("limit.transformed", trait=trait))
    if trait in pool.deviations:
        raise InputError(Message("limit.no_true_zero", trait=trait))
    checks = rules.checks or pool.checks
    if not checks:
        raise InputError(Message("limit.no_checks", trait=trait))
    if rules.checks and rules.checks_by_records:
        means = pool.adjusted.reindex(index=list(checks), columns=[trait])[trait]
    else:
        means = pool.check_values(checks)[trait]
    if means.isna().all() or (rules.checks and means.isna().any()):
        raise InputError(Message("limit.checks_without_means", trait=trait, checks=means.index[means.isna()]))
    values = pool.values[trait]
    if means.mean() <= 0 or values.mean() < values.std():
        raise InputError(Message("limit.no_true_zero", trait=trait))
    return means.mean()


def culling_faults(
    pool: Pool, rules: Rules, index_traits: Iterable[str], bounds: dict[str, Bounds], reliability: pd.Series
) -> list[Fault]:
    """List every rule that can bar an entry, with the entries that break it."""
    entry_types = pool.entries["entry_type"]
    faults = [
        Fault(entry_types == entry_type, Message("shortlist.entry_type", entry_type=entry_type))
        for entry_type in entry_types[~pool.is_under_test].unique()
    ]
    faults += pool.passed_over
    if rules.family_mode == "field list":
        is_listed = pd.Series(entry_types.index.isin(rules.field_list), entry_types.index)
        faults.append(Fault(~is_listed, Message("shortlist.off_field_list")))
        # The breeder may have picked a plant that has no value.
        index_traits = []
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
    return faults


def culls_in_words(faults: list[Fault], pool: Pool) -> list[Message]:
    """Say how many of the candidates each rule bars, the strictest rule first. Rules that bar none are left out."""
    counts = {fault.reason: int((fault.is_broken & pool.is_candidate).sum()) for fault in faults}
    strictest_first = sorted(counts, key=counts.__getitem__, reverse=True)
    return [Message("shortlist.cull", reason=reason, n=counts[reason]) for reason in strictest_first if counts[reason]]


def reasons_by_entry(faults: list[Fault], entries: pd.Index) -> pd.Series:
    """Give, by entry, a message with every rule that it breaks, or "". Entries with the same faults share one."""
    broken = pd.DataFrame(np.column_stack([fault.is_broken.reindex(entries) for fault in faults]))
    pattern_of_entry = broken.groupby(list(broken), sort=False).ngroup()
    patterns = broken.drop_duplicates().to_numpy()
    reasons = np.full(len(patterns), "", object)
    for number, pattern in enumerate(patterns):
        if pattern.any():
            reasons[number] = Message("shortlist.faults", faults=[fault.reason for fault in compress(faults, pattern)])
    return pd.Series(reasons[pattern_of_entry], entries, dtype=object)
