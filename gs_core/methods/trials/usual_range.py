"""What is usual in each trial, from medians and quantiles, which a few gross errors cannot distort."""

import numpy as np
import pandas as pd

# An eighth of a normal distribution lies beyond this many standard deviations.
OCTILE = 1.15
# A trait is taken for a score if its values span at most SCORE_STEPS steps from zero, and for a count if they are whole
# numbers below HIGHEST_COUNT. A step is the median gap between distinct values.
SCORE_STEPS = 20
HIGHEST_COUNT = 200
# Zeros count as many above these shares: of one trial's records, and of all the records of a count.
MANY_ZEROS = 0.1
MANY_ZEROS_IN_ALL = 0.06


def usual_ranges(values: pd.Series, trials: pd.Series) -> pd.DataFrame:
    """Describe each trial: its `size`, `median` and spread on either side, and what a zero can mean there.

    | column | meaning |
    |---|---|
    | `spread_above`, `spread_below` | robust standard deviations, which err on the wide side |
    | `skew` | how many times longer the upper tail is than the lower, in the median trial |
    | `zero_is_suspect` | zeros are few, and are not the low end of the other values |
    | `zero_is_remote` | zeros are so few and so far that they are in doubt with no other evidence |
    | `has_true_zeros` | zeros are part of the trait, as in a count of lodged plants |
    """
    step = float(np.median(np.diff(np.unique(values))))
    highest_usual = float(values.abs().quantile(0.98, interpolation="lower"))
    by_trial = values.groupby(trials)
    table = pd.DataFrame({"size": by_trial.size(), "median": by_trial.median()})
    table["high"] = by_trial.quantile(0.875, interpolation="lower")
    table["low"] = by_trial.quantile(0.125, interpolation="higher")
    commonest = values.groupby([trials, values]).size().groupby(level=0).max()
    table["mostly_tied"] = commonest > table["size"] / 3
    return table[["size", "median"]].join(
        [_spreads(table, step, highest_usual), _zeros(values, trials, table, step, highest_usual)]
    )


def _spreads(table: pd.DataFrame, step: float, highest_usual: float) -> pd.DataFrame:
    """Each trial's spread above and below its median, and the trait's skew.

    No trial's spread is taken to be less than the median trial's, or than the usual `step` between values.
    """
    above = (table["high"] - table["median"]) / OCTILE
    below = (table["median"] - table["low"]) / OCTILE
    both = (above + below) / 2
    least = both.clip(lower=max(both.median(), 2 * step if highest_usual <= SCORE_STEPS * step else step))
    # Many equal values make a spread look small, so it is then at least two steps, and 15% of the 98th percentile.
    least = least.mask(table["mostly_tied"], least.clip(lower=max(2 * step, 0.15 * highest_usual)))
    # A spread from few records may be too small by chance.
    allowance = 1 + 2 / table["size"] + 6 / table["size"].sum()
    return pd.DataFrame(
        {
            "spread_above": np.maximum(above, least) * allowance,
            "spread_below": np.maximum(below, least) * allowance,
            "skew": ((above + step / 2) / (below + step / 2)).median(),
        }
    )


def _zeros(
    values: pd.Series, trials: pd.Series, table: pd.DataFrame, step: float, highest_usual: float
) -> pd.DataFrame:
    """What a zero means in each trial, as the three columns that `usual_ranges` describes."""
    is_zero = values == 0
    n_zeros = is_zero.groupby(trials).sum()
    many = (n_zeros > 2) & (n_zeros > MANY_ZEROS * table["size"])
    is_count = (values % 1 == 0).mean() > 0.99 and highest_usual < HIGHEST_COUNT
    few_for_a_count = ~many & (is_zero.sum() <= max(2, MANY_ZEROS_IN_ALL * len(values)))
    few = few_for_a_count if is_count else n_zeros <= table["size"] / 4

    others = values.mask(is_zero).groupby(trials)
    lowest = others.quantile(0.05, interpolation="higher")
    share_of_median = lowest / others.median()
    # In a trial that nearly failed, the values run on down to zero.
    n_near_zero = (~is_zero & (values < 0.2 * others.transform("median"))).groupby(trials).sum()
    runs_to_zero = (share_of_median < 0.5) & (2 * n_near_zero >= n_zeros)
    clear_of_zero = (lowest >= 6 * step) & (share_of_median > 0.33) & ~runs_to_zero
    # Zero is one of a score's classes, and the far end of a percentage that is mostly at or near its ceiling.
    is_score = highest_usual <= SCORE_STEPS * step
    at_ceiling = table["mostly_tied"] & (table["high"] == values.groupby(trials).max())
    near_hundred = (table["high"] >= 95) & (highest_usual <= 100)
    suspect = few & clear_of_zero & ~at_ceiling & ~near_hundred & (not is_score)
    return pd.DataFrame(
        {
            "zero_is_suspect": suspect,
            "zero_is_remote": ~many & (share_of_median > 0.4),
            "has_true_zeros": many & ~suspect,
        }
    )
