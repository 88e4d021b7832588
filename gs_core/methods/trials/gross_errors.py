"""Finds gross errors: typing errors, and lost plots entered as 0.

A record is first compared with its trial, by medians and quantiles, which other errors cannot mask. A suspect is then
compared with its line's other plots, because a true extreme repeats and an error does not. Plots that agree with a
suspect "bear it out".

A record's `score` is its signed distance from the trial's median in robust SDs, and its `ratio` is its value over that
median. `usual_ranges` supplies the other columns that describe its trial.
"""

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.messages import Message
from gs_core.methods.trials.usual_range import OCTILE, usual_ranges

ZERO = Message("screening.lone_zero")
TOO_HIGH = Message("screening.too_high")
TOO_LOW = Message("screening.too_low")
# Distances from the trial's median, in robust standard deviations. A record near a tenth of the median may have a
# misplaced decimal point, and is a suspect sooner. Every suspect must also be far once skewness is allowed for.
FAR = 7
FAR_IF_A_TENTH = 5
FAR_IF_SKEWED = 4.5
VERY_FAR = 12
# One tail is taken to be at most this many times as long as the other.
MOST_STRETCH = 6
# A suspect is this many times as far out as the last ordinary record, and so is no part of a long tail.
GAP = 1.5
# Records of a line bear each other out if errors would coincide so in fewer than this share of data sets.
CHANCE = 0.05
# Another plot agrees with a zero if it is below this share of its trial's median.
FAILED_RATIO = 0.4
# Another plot agrees with a far record if it lies on the same side, and more than this share as far out.
AGREEING_SHARE = 0.35


def gross_errors(records: pd.DataFrame) -> np.ndarray:
    """For each record, the reason why it is a gross error, or "" if it is none.

    `records` has `value`, and whole numbers for `line`, `trial` and `plot`. Where `by_family` holds, `line`
    stands for a family: sibs can bear a record out, but cannot contradict it.
    """
    reasons = np.full(len(records), "", object)
    if records["value"].nunique() < 2:
        return reasons
    records = records.reset_index(drop=True)
    records = records.join(usual_ranges(records["value"], records["trial"]), on="trial")
    deviation = records["value"] - records["median"]
    records["score"] = deviation / records["spread_above"].where(deviation > 0, records["spread_below"])
    records["ratio"] = records["value"] / records["median"].where(records["median"] != 0)

    zeros = records[(records["value"] == 0) & records["zero_is_suspect"]]
    if len(zeros):
        reasons[_lost_plots(zeros, records)] = ZERO
    far = _beyond_a_gap(records.drop(zeros.index))
    if len(far):
        errors = _unsupported(far, records)
        reasons[errors] = [TOO_HIGH if score > 0 else TOO_LOW for score in records.loc[errors, "score"]]
    return reasons


def _beyond_a_gap(records: pd.DataFrame) -> pd.DataFrame:
    """The records that are far from their trial's median, with clear space between them and the rest."""
    tails = records[(records["score"].abs() > FAR_IF_A_TENTH / GAP) & ~records["has_true_zeros"]]
    tails = tails.assign(distance=tails["score"].abs(), side=np.sign(tails["score"])).sort_values("distance")
    sides = [tails["trial"], tails["side"]]
    previous = tails["distance"].groupby(sides).shift(fill_value=0)
    limit = np.where(tails["ratio"].between(0.05, 0.15), FAR_IF_A_TENTH, FAR)
    after_gap = (tails["distance"] > limit) & (tails["distance"] >= GAP * previous)
    # Each tail is sorted outwards, so `cummax` also takes every record beyond the first gap.
    far = tails[after_gap.groupby(sides).cummax()]
    # An amount, such as a yield or a count, is (almost) never negative.
    is_amount = (records["value"] < 0).mean() < 0.02
    return far[_distance_if_skewed(far, is_amount=is_amount) > FAR_IF_SKEWED]


def _distance_if_skewed(far: pd.DataFrame, *, is_amount: bool) -> pd.Series:
    """How far out each record is if its tail is lognormal, and so long by nature.

    With a tail `stretch` times as long as the other, a record at d standard deviations is at
    1.15 ln(1 + (stretch - 1) d / 1.15) / ln(stretch) on the normal scale. An amount that starts at zero is given the
    upper tail that its coefficient of variation implies. Any other tail is given the trait's own skew.
    """
    in_upper_tail_of_amount = (far["side"] > 0) & (far["median"] > 0) & is_amount
    stretch = (far["skew"] ** far["side"]).clip(1.001, MOST_STRETCH)
    stretch = stretch.mask(in_upper_tail_of_amount, 1 + OCTILE * far["spread_above"] / far["median"])
    return OCTILE * np.log1p((stretch - 1) * far["distance"] / OCTILE) / np.log(stretch)


def _lost_plots(zeros: pd.DataFrame, records: pd.DataFrame) -> pd.Index:
    """The zeros that are not borne out by failures of the same line elsewhere."""
    pairs = _other_plots(zeros, records)
    evidence = _evidence(zeros, pairs.assign(agrees=pairs["other_ratio"] < FAILED_RATIO), records)
    true_failure = evidence["unanimous"] | evidence["beyond_chance"]
    contradicted = ~true_failure & evidence["has_others"]
    uncheckable = ~true_failure & ~evidence["has_others"] & zeros["zero_is_remote"]
    # Where the zeros that can be checked are mostly failures, so are those that cannot.
    if zeros.loc[true_failure, "line"].nunique() > max(zeros.loc[contradicted, "line"].nunique(), 2):
        return zeros.index[contradicted]
    return zeros.index[contradicted | uncheckable]


def _unsupported(far: pd.DataFrame, records: pd.DataFrame) -> pd.Index:
    """Return the far records that are errors: neither their line's other plots nor a group of lines bears them out."""
    pairs = _other_plots(far, records)
    evidence = _evidence(far, pairs.assign(agrees=pairs["other_score"] / pairs["score"] > AGREEING_SHARE), records)
    wrong_magnitude = (far["distance"] > VERY_FAR) & ~far["ratio"].between(0.2, 4)
    borne_out = evidence["beyond_chance"] | (evidence["unanimous"] & ~wrong_magnitude)
    # Many lines out on one side are a group, such as the carriers of a major gene.
    n_plots = far.groupby(["trial", "side"])["plot"].transform("nunique")
    in_group = (n_plots > 3) & (n_plots > 0.025 * far["size"])
    contradicted = evidence["has_others"] & ~borne_out & (wrong_magnitude | ~in_group)
    uncheckable = ~evidence["has_others"] & ~borne_out & wrong_magnitude & ~in_group
    return far.index[contradicted | uncheckable]


def _other_plots(suspects: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    """A row for each suspect `record` and each other plot of its line, with that plot's median score and ratio."""
    of_lines = records[records["line"].isin(suspects["line"])]
    plots = of_lines.groupby(["line", "plot"], as_index=False).agg(
        other_trial=("trial", "min"), other_score=("score", "median"), other_ratio=("ratio", "median")
    )
    suspect_plots = suspects[["line", "trial", "plot", "score"]].rename_axis("record").reset_index()
    pairs = suspect_plots.merge(plots.rename(columns={"plot": "other_plot"}), on="line")
    return pairs[pairs["plot"] != pairs["other_plot"]]


def _evidence(suspects: pd.DataFrame, pairs: pd.DataFrame, records: pd.DataFrame) -> pd.DataFrame:
    """For each suspect: whether its line has other plots, whether all agree, and whether more do than by chance.

    Errors do coincide: with 2% of plots lost, some line in 300 is likely to lose two. The suspects with which no
    plot agrees give the rate of errors, and that gives the number of such coincidences to expect.
    """

    def tally(chosen: pd.DataFrame) -> pd.DataFrame:
        counts = chosen.groupby("record")["agrees"].agg(others="size", agreeing="sum")
        return counts.reindex(suspects.index, fill_value=0)

    everywhere = tally(pairs)
    in_trial = tally(pairs[pairs["trial"] == pairs["other_trial"]])
    n_plots = records["plot"].nunique()
    alone = (everywhere["others"] > 0) & (everywhere["agreeing"] == 0)
    error_rate = suspects.loc[alone, "plot"].nunique() / n_plots
    beyond_chance = pd.Series(False, suspects.index)
    for counts in (everywhere, in_trial):
        plots = counts["others"] + 1
        coincidences = n_plots / plots * scipy.special.bdtrc(counts["agreeing"], plots, error_rate)
        beyond_chance |= (counts["agreeing"] > 0) & (coincidences < CHANCE)
    has_others = (everywhere["others"] > 0) & ~suspects["by_family"]
    unanimous = (everywhere["others"] > 0) & (everywhere["agreeing"] == everywhere["others"])
    return pd.DataFrame({"has_others": has_others, "unanimous": unanimous, "beyond_chance": beyond_chance})
