"""A shortlist's predicted gain against the gain seen in records that its runs did not have."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.features.shortlists.identities import present_labels
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.new_records import new_plots_of
from gs_core.features.shortlists.result import VALUE, ShortlistResult
from gs_core.features.shortlists.spec import Column
from gs_core.methods.models.line_values import line_values

COLUMNS = ["trait", "against", "predicted", "realised", "low", "high", "selected", "others", "environments", "r"]
# A mean of fewer entries than this says more about those entries than about the list.
FEW_ENTRIES = 5
MIN_ENTRIES_TO_CORRELATE = 10


class RealisedGains(NamedTuple):
    """`gains` has the `COLUMNS` and a `caution`, which is "" where there is none.

    `pairs` has each retested entry's predicted and observed value in each comparison. `notes` say what the screening
    changed in the new records, and why a trait cannot be tested.
    """

    gains: pd.DataFrame
    pairs: pd.DataFrame
    notes: tuple[Message, ...]


def realised_gains(shortlist: ShortlistResult, now: Phenotypes, library: Library) -> RealisedGains:
    """Compare the selected entries with the other candidates and with the checks, in the records that are new.

    A gain is a difference of two means. The predicted and the realised gain are over the same retested entries, and on
    the scale of the list's values.
    """
    entries = shortlist.entries.set_index("entry")
    gains = []
    all_pairs = []
    notes: list[Message] = []
    for column in shortlist.summary.spec.columns:
        new = new_plots_of(column, now, library)
        notes += [*new.notes, new.obstacle] if new.obstacle else new.notes
        if new.plots.empty:
            continue
        records = _as_listed(new.plots, now, shortlist, library)
        predicted = entries[VALUE + column.label].dropna()
        selected = predicted.index[entries.loc[predicted.index, "selected"]]
        if not records["line"].isin(selected).any():
            continue
        is_candidate = shortlist.is_candidate.set_axis(entries.index)[predicted.index]
        baselines = {"other candidates": predicted[is_candidate], "checks": _check_means(shortlist, column)}
        for against, baseline in baselines.items():
            others = baseline.drop(selected, errors="ignore")
            linked = _linking_records(records, selected, others.index)
            if linked.empty:
                continue
            observed = line_values(linked).table["value"]
            pairs = pd.DataFrame({"predicted": pd.concat([predicted[selected], others]), "observed": observed}).dropna()
            pairs["selected"] = pairs.index.isin(selected)
            comparison = {"trait": column.label, "against": against}
            support = {"environments": linked["environment"].nunique(), "caution": _caution(pairs, against, selected)}
            gains.append(comparison | _gain(pairs) | support)
            all_pairs.append(pairs.reset_index(names="entry").assign(**comparison))
    table = pd.DataFrame(gains, columns=[*COLUMNS, "caution"])
    return RealisedGains(table, pd.concat(all_pairs) if all_pairs else pd.DataFrame(), tuple(dict.fromkeys(notes)))


def _caution(pairs: pd.DataFrame, against: str, selected: pd.Index) -> Message | str:
    """Say so if too few entries were retested for a gain to speak for the list. Checks are few by design."""
    n_selected = int(pairs["selected"].sum())
    n_others = len(pairs) - n_selected
    if n_selected < FEW_ENTRIES or n_selected < len(selected) / 2:
        return Message("realised.few_selected", n=n_selected, n_listed=len(selected))
    if against != "checks" and n_others < FEW_ENTRIES:
        return Message("realised.few_others", count=n_others)
    return ""


def _as_listed(plots: pd.DataFrame, now: Phenotypes, shortlist: ShortlistResult, library: Library) -> pd.DataFrame:
    """Give new plots as records under the shortlist's names of its entries and checks."""
    listed = [*shortlist.entries["entry"], *shortlist.checks["entry"]]
    listed_lines = {library.facts.line_name(name): name for name in listed}
    names = plots["line"].map(listed_lines).fillna(plots["line"])
    if shortlist.summary.unit == "family":
        renamed = present_labels(shortlist.summary.spec.columns[0].run, "family", library)
        families = plots["family"].replace({new: old for old, new in renamed.items()})
        names = families.where(plots["line"].map(now.lines["entry_type"]) == CANDIDATE, names)
    return pd.DataFrame({"line": names, "environment": plots["trial"], "value": plots["value"], "weight": 1.0})


def _check_means(shortlist: ShortlistResult, column: Column) -> pd.Series:
    """Give the values of the chosen checks or, if none were chosen, of all."""
    checks = shortlist.checks.set_index("entry")
    if shortlist.has_chosen_checks:
        checks = checks[checks["chosen"]]
    return checks[VALUE + column.label].dropna()


def _linking_records(records: pd.DataFrame, selected: pd.Index, others: pd.Index) -> pd.DataFrame:
    """Keep the records of those connected sets of trials that hold both selected entries and others."""
    groups = records["environment"].map(line_values(records).environments["group"])
    with_selected = set(groups[records["line"].isin(selected)])
    with_others = set(groups[records["line"].isin(others)])
    return records[groups.isin(with_selected & with_others)]


def _gain(pairs: pd.DataFrame) -> dict[str, float]:
    """Compare the selected entries' means with the others', with Welch's 95% interval where both sides vary."""
    selected = pairs[pairs["selected"]]
    others = pairs[~pairs["selected"]]
    gain = {
        "predicted": selected["predicted"].mean() - others["predicted"].mean(),
        "realised": selected["observed"].mean() - others["observed"].mean(),
        "selected": len(selected),
        "others": len(others),
        "r": np.nan,
    }
    if selected["observed"].nunique() > 1 and others["observed"].nunique() > 1:
        test = scipy.stats.ttest_ind(selected["observed"], others["observed"], equal_var=False)
        gain["low"], gain["high"] = test.confidence_interval()
    if len(pairs) >= MIN_ENTRIES_TO_CORRELATE and pairs[["predicted", "observed"]].nunique().min() > 1:
        gain["r"] = pairs["predicted"].corr(pairs["observed"])
    return gain
