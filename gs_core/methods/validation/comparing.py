"""Whether one model ranks better than another, from their predictions of the same held-out lines."""

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.validation.gains import environment_correlations, paired_gain, years_of_occasions
from gs_core.methods.validation.scoring import (
    MIN_FAMILIES_FOR_SPREAD,
    POOLED,
    RESAMPLES,
    WITHIN_ENVIRONMENT,
    Group,
    group_of,
    groups_in,
)

# A difference in r that is smaller than this matters to nobody, however sure it is.
TRIVIAL = 0.002


def _mean_correlation(group: Group, lines: np.ndarray | slice = slice(None)) -> float:
    """Return r among these lines, averaged over repeats. Predictions that do not differ count as r = 0."""
    if not group.has_ranking:
        return 0.0
    x = group.predicted[lines] - group.predicted[lines].mean(axis=0)
    y = group.observed[lines] - group.observed[lines].mean(axis=0)
    lengths = np.linalg.norm(x, axis=0) * np.linalg.norm(y)
    return float(np.mean(y @ x / np.where(lengths > 0, lengths, np.inf)))


def gain_over(rows: pd.DataFrame, others: pd.DataFrame, scope: str) -> dict[str, float | None]:
    """Return the gain in r of one model's held-out `rows` over the `others`, with its 95% interval.

    The interval is taken over environments, over families if there are enough, and otherwise over lines.
    """
    if scope == WITHIN_ENVIRONMENT:
        model_r = environment_correlations(rows, rows[["predicted"]])["predicted"]
        reference_r = environment_correlations(others, others[["predicted"]])["predicted"]
        return paired_gain(model_r - reference_r, years_of_occasions(rows))
    if scope == POOLED:
        tables = [(rows, others)]
    else:
        tables = list(zip(groups_in(rows, scope), groups_in(others, scope), strict=True))
    pairs = [(group_of(first), group_of(second)) for first, second in tables]
    differences = pd.Series([_mean_correlation(first) - _mean_correlation(second) for first, second in pairs])
    if len(pairs) >= MIN_FAMILIES_FOR_SPREAD:
        return paired_gain(differences)
    gain = float(differences.mean())
    half_width = float(NORMAL_REACH * _bootstrap_gains(pairs).std(ddof=1))
    return {"gain": gain, "low": gain - half_width, "high": gain + half_width}


def _bootstrap_gains(pairs: list[tuple[Group, Group]]) -> np.ndarray:
    """Resample the lines of each pair of groups, and return the mean difference in r of every draw."""
    generator = np.random.default_rng(0)
    draws = np.zeros(RESAMPLES)
    for first, second in pairs:
        samples = generator.integers(len(first.observed), size=(RESAMPLES, len(first.observed)))
        for draw, lines in enumerate(samples):
            draws[draw] += (_mean_correlation(first, lines) - _mean_correlation(second, lines)) / len(pairs)
    return draws


def standing(gain: dict[str, float | None], reference: str | Message) -> Message:
    """Say how a model stands against a reference, in words that complete "The model is …"."""
    low = gain["low"]
    high = gain["high"]
    size = abs(gain["gain"] or 0)
    if low is None or high is None:
        return Message("standing.unknown", reference=reference)
    if low > 0 and size >= TRIVIAL:
        return Message("standing.better", reference=reference)
    if high < 0 and size >= TRIVIAL:
        return Message("standing.worse", reference=reference)
    return Message("standing.not_clearly_better", reference=reference)


def shortcut_verdict(gain: dict[str, float | None]) -> Message:
    """Say whether a model clearly beats one that sees only how related the lines are, given its gain over that."""
    if gain["low"] is not None and gain["low"] > 0:
        return Message("verdict.beats_relatedness", gain=gain["gain"])
    return Message("verdict.may_be_relatedness", gain=gain["gain"])
