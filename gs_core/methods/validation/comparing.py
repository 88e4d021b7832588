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


def _r(group: Group, lines: np.ndarray | slice = slice(None)) -> float:
    """Averaged over repeats. Predictions that do not differ rank no better than chance."""
    x, y = (own[lines] - own[lines].mean(axis=0) for own in (group.predicted, group.observed))
    lengths = np.linalg.norm(x, axis=0) * np.linalg.norm(y)
    return float(np.mean(y @ x / np.where(lengths > 0, lengths, np.inf))) * group.ranks


def gain_over(rows: pd.DataFrame, others: pd.DataFrame, scope: str) -> dict[str, float | None]:
    """In r, with its 95% interval: over environments, over families if there are enough, and else over lines."""
    if scope == WITHIN_ENVIRONMENT:
        ours, theirs = (environment_correlations(own, own[["predicted"]])["predicted"] for own in (rows, others))
        return paired_gain(ours - theirs, years_of_occasions(rows))
    parts = ([own] if scope == POOLED else groups_in(own, scope) for own in (rows, others))
    pairs = [(group_of(first), group_of(second)) for first, second in zip(*parts, strict=True)]
    differences = pd.Series([_r(first) - _r(second) for first, second in pairs])
    if len(pairs) >= MIN_FAMILIES_FOR_SPREAD:
        return paired_gain(differences)
    generator, draws = np.random.default_rng(0), np.zeros(RESAMPLES)
    for first, second in pairs:
        samples = generator.integers(len(first.observed), size=(RESAMPLES, len(first.observed)))
        draws += [(_r(first, lines) - _r(second, lines)) / len(pairs) for lines in samples]
    gain, reach = float(differences.mean()), float(NORMAL_REACH * draws.std(ddof=1))
    return {"gain": gain, "low": gain - reach, "high": gain + reach}


def standing(gain: dict[str, float | None], reference: str | Message) -> Message:
    """The words that complete "The model is …"."""
    low, high, size = gain["low"], gain["high"], abs(gain["gain"] or 0)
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
