"""The rules that bar an entry from a shortlist whatever its index: culling levels, reliability and required alleles."""

from collections.abc import Iterable

import pandas as pd

from gs_core.domain.errors import InputError, listed, quoted
from gs_core.methods.selection.shortlist.pool import Fault, Pool
from gs_core.methods.selection.shortlist.rules import Bounds, Limit, Rules


def bounds_of(pool: Pool, trait: str, limit: Limit, checks: tuple[str, ...]) -> Bounds:
    """Express a limit in the trait's unit. Raises InputError if it is impossible, or the checks give it no level."""
    if limit.least is not None and limit.most is not None and limit.least > limit.most:
        raise InputError(f"Nothing can be {limit} in {quoted(trait)}. Swap the two limits.")
    if not limit.of_checks:
        return Bounds(limit.least, limit.most)
    check_mean = _check_mean(pool, trait, checks)

    def in_units(per_cent: float | None) -> float | None:
        return None if per_cent is None else float(per_cent * check_mean / 100)

    return Bounds(in_units(limit.least), in_units(limit.most))


def _check_mean(pool: Pool, trait: str, checks: tuple[str, ...]) -> float:
    """Average the checks' adjusted means, provided that a percentage of that has a meaning."""
    if not checks:
        raise InputError(f"The limit on {quoted(trait)} is a percentage of the checks. Choose the checks.")
    means = pool.adjusted.reindex(index=list(checks), columns=[trait])[trait]
    if means.isna().any():
        raise InputError(
            f"There is no adjusted mean of {quoted(trait)} for {listed(means.index[means.isna()])}. "
            "Choose other checks, or give the limit in the trait's unit."
        )
    values = pool.values[trait]
    if means.mean() <= 0 or values.mean() < values.std():
        raise InputError(f"{quoted(trait)} lies around or below zero, so a percentage means nothing. Use its unit.")
    return means.mean()


def reasons_to_cull(
    pool: Pool, rules: Rules, index_traits: Iterable[str], bounds: dict[str, Bounds], reliability: pd.Series
) -> pd.Series:
    """Word, by entry, every rule that it breaks. An entry that breaks none has ""."""
    faults = [Fault(~pool.is_candidate, "a " + pool.entries["entry_type"]), *pool.barred]
    for trait in dict.fromkeys([*index_traits, *bounds]):
        values = pool.values[trait]
        limit = bounds.get(trait, Limit())
        faults.append(Fault(values.isna(), f"no value for {trait}"))
        if limit.least is not None:
            faults.append(Fault(values < limit.least, f"{trait} below {limit.least:.5g}"))
        if limit.most is not None:
            faults.append(Fault(values > limit.most, f"{trait} above {limit.most:.5g}"))
    if rules.least_reliability:
        without_reliability = [trait for trait in rules.weights if pool.reliabilities[trait].isna().all()]
        if without_reliability:
            raise InputError(
                f"There are no reliabilities for {listed(without_reliability)}. Set the least reliability to 0."
            )
        faults.append(Fault(reliability < rules.least_reliability, f"reliability below {rules.least_reliability:g}"))
        faults.append(Fault(reliability.isna(), "no reliability"))

    reasons = pd.Series("", index=pool.entries.index)
    for fault in faults:
        if fault.is_broken.any():
            reasons = reasons.mask(fault.is_broken, reasons + "; " + fault.reason)
    return reasons.str.removeprefix("; ")
