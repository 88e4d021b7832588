"""The checks of a family trial, pinned above the families, and the families' gains over them."""

import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE, CHECK
from gs_core.features.families.result import FamiliesResult
from gs_core.methods.trials.single import CHECKS

GAIN_OVER_CHECKS = "gain_over_checks"


def check_rows(ranking: FamiliesResult) -> pd.DataFrame:
    """The checks and parents, with their `entry_type` and their effects as deviations from the families' mean.

    It is empty if the design cannot compare them with the families.
    """
    summary = ranking.summary
    values = ranking.values
    if "entry_type" not in values:
        values = values.assign(entry_type=values["is_check"].map({True: CHECK, False: CANDIDATE}))
    is_check = values["is_check"].astype(bool)
    # The families' BLUPs add up to zero, so the mean of their values is the mean from which effects deviate.
    means = values[~is_check].groupby("trait")["value"].mean()
    means[summary.trait] = summary.mean
    checks = values[is_check & (CHECKS not in summary.left_out)]
    checks = checks.assign(effect=checks["value"] - means.reindex(checks["trait"]).to_numpy())
    table = checks.loc[checks["trait"] == summary.trait, ["family", "entry_type", "effect"]]
    for trait, rows in checks[checks["trait"] != summary.trait].groupby("trait"):
        table[f"effect on {trait}"] = table["family"].map(rows.set_index("family")["effect"])
    return table.sort_values(["entry_type", "family"], ignore_index=True)


def gains_over_checks(ranking: FamiliesResult, effects: pd.Series) -> pd.Series | None:
    """Each effect less the checks' mean effect or, with an optimum, how much nearer to it than they are on average.

    Parents do not count as checks. None if there are no checks.
    """
    rows = check_rows(ranking)
    of_checks = rows.loc[rows["entry_type"] == CHECK, "effect"]
    if of_checks.empty:
        return None
    target = ranking.summary.target_of_effects
    if target.optimum is None:
        return effects - of_checks.mean()
    return target.merits(effects) - target.merits(of_checks).mean()


def with_checks_pinned(ranking: FamiliesResult, families: pd.DataFrame) -> pd.DataFrame:
    """Put the checks and parents above a table of families, without a rank, and add each row's gain over the checks."""
    checks = check_rows(ranking)
    if checks.empty:
        return families
    whole_numbers = dict.fromkeys(families.select_dtypes("integer"), "Int64")
    table = pd.concat([checks, families.assign(entry_type=CANDIDATE)], ignore_index=True)
    table = table[[*families, "entry_type"]].astype(whole_numbers)
    gains = gains_over_checks(ranking, table["effect"])
    if gains is not None:
        table[GAIN_OVER_CHECKS] = gains
    return table
