"""A shortlist's predicted gain against the gain seen in records that its runs did not have."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.errors import InputError
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.features.common.outcome import Outcome
from gs_core.features.shortlists.record import VALUE
from gs_core.features.shortlists.spec import Column, Library, Run
from gs_core.methods.models.line_values import line_values
from gs_core.methods.trials.cane import with_cane_yield

COLUMNS = ["trait", "against", "predicted", "realised", "low", "high", "selected", "others", "environments", "r"]
FEWEST_TO_CORRELATE = 10


def realised_gains(
    shortlist: Outcome, columns: tuple[Column, ...], now: Phenotypes, library: Library
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The gains, and each retested entry's predicted and new value. Both sides of a gain cover the same entries."""
    entries, gains, pairs = shortlist.tables["entries"].set_index("entry"), [], []
    for column in columns:
        run = library.trained(library.run(column.run))
        if column.environment or run.kind == "selector":
            continue
        before = library.dataset(run.spec.data.records_only).phenotypes
        before, later = (_with_derived(own, run) for own in (before, now))
        if column.trait not in later.traits:
            continue
        records = _new_records(later, before, column.trait, by_family=shortlist.summary["unit"] == "family")
        predicted = entries[VALUE + column.label].dropna()
        chosen = predicted.index[entries.loc[predicted.index, "selected"]]
        if not records["line"].isin(chosen).any():
            continue
        is_candidate = entries.loc[predicted.index, "entry_type"] == CANDIDATE
        checks = _known_checks(shortlist, column)
        for against, others in (("other candidates", predicted[is_candidate]), ("checks", checks)):
            both = pd.concat([predicted[chosen], others.drop(chosen, errors="ignore")])
            if (found := _compared(records, both, chosen)) is not None:
                gains.append({"trait": column.label, "against": against, **found[0]})
                pairs.append(found[1].assign(trait=column.label, against=against))
    return pd.DataFrame(gains, columns=COLUMNS), pd.concat(pairs or [pd.DataFrame()])


def _with_derived(phenotypes: Phenotypes, run: Run) -> Phenotypes:
    """With the cane yields and the weighted sum that a families run works out, as far as the records allow."""
    if run.kind != "families":
        return phenotypes
    with suppress(InputError):
        phenotypes = with_cane_yield(phenotypes, run.spec.cane)
        if len(run.spec.traits) > 1:
            values = phenotypes.values.assign(**{run.spec.label: run.spec.total(phenotypes)})
            return replace(phenotypes, traits=(*phenotypes.traits, run.spec.label), values=values)
    return phenotypes


def _known_checks(shortlist: Outcome, column: Column) -> pd.Series:
    """The adjusted means of the chosen checks or, if none were chosen, of all."""
    checks = shortlist.tables["checks"].set_index("entry")
    return (checks[checks["chosen"]] if checks["chosen"].any() else checks)[VALUE + column.label].dropna()


def _new_records(now: Phenotypes, before: Phenotypes, trait: str, *, by_family: bool) -> pd.DataFrame:
    """Neither the same row of the same file, nor the same line in the same environment."""
    plots, cell = (
        now.plots.assign(value=now.values[trait]).dropna(subset="value"),
        ["line", "environment", "experiment"],
    )
    old = before.plots[before.values[trait].notna()] if trait in before.traits else before.plots[:0]
    seen = plots.set_index(cell).index.isin(old.set_index(cell).index)
    # Without named environments, only a file that stands beside the old one can be told to be new.
    if old.index.isin(plots.index).all():
        seen &= plots["environment"] != ""
    plots = plots[~plots.index.isin(old.index) & ~seen]
    names = plots["line"]
    if by_family:
        names = plots["family"].where(names.map(now.lines["entry_type"]) == CANDIDATE, names)
    return pd.DataFrame({"line": names, "environment": plots["trial"], "value": plots["value"], "weight": 1.0})


def _compared(records: pd.DataFrame, predicted: pd.Series, chosen: pd.Index) -> tuple[dict, pd.DataFrame] | None:
    """Only trials that are linked to both sides can compare them."""
    groups = records["environment"].map(line_values(records).environments["group"])
    sides = records["line"].isin(chosen), records["line"].isin(predicted.index.difference(chosen))
    if (records := records[groups.isin(set(groups[sides[0]]) & set(groups[sides[1]]))]).empty:
        return None
    rows = pd.DataFrame({"predicted": predicted, "observed": line_values(records).table["value"]}).dropna()
    rows["selected"] = rows.index.isin(chosen)
    mine, others = rows[rows["selected"]], rows[~rows["selected"]]
    found = {
        "predicted": mine["predicted"].mean() - others["predicted"].mean(),
        "realised": mine["observed"].mean() - others["observed"].mean(),
        "selected": len(mine),
        "others": len(others),
        "environments": records["environment"].nunique(),
    }
    if min(mine["observed"].nunique(), others["observed"].nunique()) > 1:
        found["low"], found["high"] = scipy.stats.ttest_ind(
            mine["observed"], others["observed"], equal_var=False
        ).confidence_interval()
    enough = len(rows) >= FEWEST_TO_CORRELATE and rows[["predicted", "observed"]].nunique().min() > 1
    found["r"] = rows["predicted"].corr(rows["observed"]) if enough else np.nan
    return found, rows.reset_index(names="entry")
