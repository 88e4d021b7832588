"""Finds trials, or replicates of one, that were recorded in other units than the rest.

A part is a trial or one of its replicates. Its `level` is its median absolute value, and its `spread` is a robust SD. A
trait is steady if its coefficient of variation is below MOST_STEADY_CV.
"""

import numpy as np
import pandas as pd

from gs_core.methods.trials.usual_range import OCTILE

FEWEST_RECORDS = 6
# Seasons differ severalfold. Sorted by level, parts are on one scale until a level jumps by more than this factor.
WIDEST_NATURAL_GAP = 5
# The least ratio between two scales' levels that is taken for a change of unit.
LEAST_RATIO = 7.5
# Counts, disease and deviations from a mean have no steady level, and differ far more between trials.
LEAST_RATIO_IF_UNSTEADY = 200
MOST_STEADY_CV = 0.4


def unit_factors(records: pd.DataFrame) -> pd.Series:
    """For each record, the power of ten that puts it on the scale of most trials: 1 for nearly all.

    `records` has `value`, and whole numbers for `cycle`, `trial` and `replicate`. A change of unit multiplies the
    level and the spread alike. A noisy trial changes only the spread, and a poor one mostly the level.
    """
    values = records["value"].where((records["value"] != 0) & (records["trial"] >= 0))
    has_zeros = (records["value"] == 0).groupby(records["trial"]).transform("mean") > 0.25
    values = values.mask(has_zeros)
    in_replicate = values.groupby(records["replicate"]).transform("count")
    divisible = in_replicate.groupby(records["trial"]).transform("min") >= FEWEST_RECORDS
    # A trial is judged replicate by replicate if each has enough records, and otherwise as one part.
    part = records["replicate"].where(divisible, records["replicate"].groupby(records["trial"]).transform("min"))

    deviations = (values - values.groupby(part).transform("median")).abs()
    parts = pd.DataFrame(
        {
            "cycle": records["cycle"].groupby(part).first(),
            "trial": records["trial"].groupby(part).first(),
            "level": values.abs().groupby(part).median(),
            "spread": deviations.groupby(part).quantile(0.75) / OCTILE,
            "whole_numbers": (records["value"] % 1 == 0).groupby(part).all(),
        }
    )
    # Small, variable counts are never rescaled, however large the counts of other trials are.
    small_count = parts["whole_numbers"] & (parts["level"] < 20) & (parts["spread"] > MOST_STEADY_CV * parts["level"])
    parts = parts[(parts["spread"] > 0) & ~small_count]
    factors = [_factors(of_cycle) for _, of_cycle in parts.groupby("cycle")]
    if not factors:
        return pd.Series(1.0, records.index)
    return part.map(pd.concat(factors)).fillna(1.0)


def _factors(parts: pd.DataFrame) -> pd.Series:
    """The factor of each trial or replicate, from its `level` and `spread`."""
    parts = parts.sort_values("level", kind="stable")
    scale = (parts["level"] / parts["level"].shift() > WIDEST_NATURAL_GAP).cumsum()
    factors = pd.Series(1.0, parts.index)
    # The common scale is that of most trials, whose parts share one vote. A tie goes to the first trial by name.
    votes = 1 / parts.groupby("trial")["trial"].transform("size")
    support = votes.groupby(scale).transform("sum").round(6).sort_index()
    common = scale[support.idxmax()]
    usual = parts.loc[scale == common, ["level", "spread"]].median()
    for _, others in parts[scale != common].groupby(scale):
        typical = others[["level", "spread"]].median()
        # The poorest trial of the common scale shows how low a season can go.
        could_be_poor = 1 < parts.loc[scale == common, "level"].min() / typical["level"] < LEAST_RATIO
        if _differ_in_unit(typical, usual) and not could_be_poor:
            factors[others.index] = 10.0 ** np.round(np.log10(usual["level"] / typical["level"]))
    return factors


def _differ_in_unit(first: pd.Series, second: pd.Series) -> bool:
    """Whether the level and the spread of two groups of trials differ as a change of unit would make them."""
    small, large = sorted([first, second], key=lambda group: group["level"])
    level_ratio = large["level"] / small["level"]
    spread_ratio = large["spread"] / small["spread"]
    if level_ratio >= LEAST_RATIO_IF_UNSTEADY:
        return bool(spread_ratio >= np.sqrt(level_ratio))
    steady = all(group["spread"] < MOST_STEADY_CV * group["level"] for group in (small, large))
    # A change of unit scales level and spread equally, whereas drought lowers the spread less than the level. A tenfold
    # fall could be drought, so there the two ratios must match closely.
    leeway = 1.5 if level_ratio < 30 else 4
    return bool(steady and level_ratio >= LEAST_RATIO and 1 / leeway < spread_ratio / level_ratio < leeway)
