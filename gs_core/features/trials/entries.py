"""The entries of fitted trials as the breeder reads them: checks first, then the best, with who is still grown."""

import numpy as np
import pandas as pd

from gs_core.domain.messages import tr
from gs_core.domain.phenotypes import CHECK
from gs_core.domain.traits import MORE
from gs_core.features.data import Dataset, Facts, line_statuses
from gs_core.features.trials.result import CombinedSummary, TrialsResult

LABELS = ["entry", "family", "entry_type", "status", "last_year"]
# In the table of all traits, each trait's columns stand under these prefixes.
VALUE = "value of "
RELIABILITY = "reliability of "
OVER_CHECKS = "over the checks in "


def entries_as_read(result: TrialsResult, records: Dataset, facts: Facts) -> pd.DataFrame:
    """Give one trait's entries: the checks, and then the others with the best for the trait's target first.

    The added `value` is a candidate's BLUP plus the candidates' mean, and any other entry's BLUE. `over_checks` is the
    value less the checks' mean value, within each group of linked trials. `records` are the run's data.
    """
    summary = result.summary
    entries = result.entries
    names = pd.Index(entries["entry"])
    statuses = line_statuses(records, names, names, facts.statuses_of(names))[["status", "last_year"]]
    entries = entries.join(statuses, on="entry")
    is_check = (entries["entry_type"] == CHECK) | entries["entry"].map(facts.line_name).isin(facts.checks)
    entries["entry_type"] = entries["entry_type"].mask(is_check, CHECK)
    mean = summary.mean if isinstance(summary, CombinedSummary) else np.nan
    entries["value"] = (entries["blup"] + mean).fillna(entries["blue"])
    check_means = entries["value"].where(is_check).groupby(entries["group"]).transform("mean")
    entries["over_checks"] = entries["value"] - check_means
    target = summary.spec.adjustment.fitted_target(facts.target(facts.trait_name(summary.trait)) or MORE, summary.trait)
    order = pd.DataFrame(
        {"is_check": is_check, "has_blup": entries["blup"].notna(), "merit": target.merits(entries["value"])}
    )
    return entries.loc[order.sort_values(list(order), ascending=False, kind="stable").index].reset_index(drop=True)


def all_traits_table(result: TrialsResult, records: Dataset, facts: Facts) -> pd.DataFrame:
    """Join the traits of a job: a row an entry, in the first trait's order, with `LABELS` and each trait's columns."""
    by_trait = {trait: entries_as_read(of_trait, records, facts) for trait, of_trait in result.by_trait.items()}
    table = pd.concat(entries[LABELS] for entries in by_trait.values()).drop_duplicates("entry")
    table = table.sort_values("entry_type", key=lambda types: types != CHECK, kind="stable", ignore_index=True)
    for prefix, column in ((VALUE, "value"), (OVER_CHECKS, "over_checks"), (RELIABILITY, "reliability")):
        for trait, entries in by_trait.items():
            table[prefix + trait] = table["entry"].map(entries.set_index("entry")[column])
    return table


def all_traits_headings(result: TrialsResult) -> dict[str, str]:
    """Give the reader's words for each trait's columns in `all_traits_table`."""
    headings = {}
    for trait in result.by_trait:
        headings[VALUE + trait] = tr("value of {trait}", trait=trait)
        headings[RELIABILITY + trait] = tr("reliability of {trait}", trait=trait)
        headings[OVER_CHECKS + trait] = tr("over the checks in {trait}", trait=trait)
    return headings
