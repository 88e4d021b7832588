"""How well held-out probabilities match the breeder's decisions. A figure that is undefined is NaN."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy

from gs_core.methods.mixed.intervals import NORMAL_REACH

CUT_OFF = 0.5


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def classification_scores(selected: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    called = probabilities > CUT_OFF
    hits, misses = int(np.sum(called & selected)), int(np.sum(~called & selected))
    alarms, rejections = int(np.sum(called & ~selected)), int(np.sum(~called & ~selected))
    margins = (hits + alarms) * (hits + misses) * (rejections + alarms) * (rejections + misses)
    # McNemar's exact test against giving every plant the commoner decision: only where they differ can one win.
    wins, losses = (hits, alarms) if 2 * selected.sum() <= len(selected) else (rejections, misses)
    area, reach = _area(selected, probabilities)
    return {
        "plants": len(selected),
        "true_select": hits,
        "false_select": alarms,
        "false_discard": misses,
        "true_discard": rejections,
        "error_rate": (misses + alarms) / len(selected),
        "baseline_error_rate": min(selected.mean(), 1 - selected.mean()),
        "p_value": float(scipy.stats.binom.sf(wins - 1, wins + losses, 0.5)),
        "precision": _share(hits, hits + alarms),
        "recall": _share(hits, hits + misses),
        "specificity": _share(rejections, rejections + alarms),
        "f1": _share(2 * hits, 2 * hits + alarms + misses),
        "mcc": _share(hits * rejections - alarms * misses, math.sqrt(margins)),
        "auc": area,
        "auc_low": float(np.clip(area - reach, 0, 1)),
        "auc_high": float(np.clip(area + reach, 0, 1)),
    }


def _area(selected: np.ndarray, probabilities: np.ndarray) -> tuple[float, float]:
    """The area under the ROC curve, and half its 95% interval by DeLong's placements."""
    if min(selected.sum(), (~selected).sum()) < 2:
        return math.nan, math.nan
    ranks = scipy.stats.rankdata(probabilities)
    above, below = (
        (ranks[own] - scipy.stats.rankdata(probabilities[own])) / (~own).sum() for own in (selected, ~selected)
    )
    return above.mean(), NORMAL_REACH * math.sqrt(above.var(ddof=1) / len(above) + below.var(ddof=1) / len(below))


def roc_curve(selected: pd.Series, probabilities: pd.Series) -> pd.DataFrame:
    passed = pd.DataFrame({"false_select_rate": ~selected, "recall": selected}).groupby(-probabilities).sum().cumsum()
    return pd.concat([passed.head(1) * 0, passed], ignore_index=True) / passed.iloc[-1]


def beats_baseline(scores: Mapping[str, float]) -> bool:
    return scores["p_value"] < 0.05


def verdict(scores: Mapping[str, float], title: str) -> str:
    mostly_selected = 2 * (scores["true_select"] + scores["false_discard"]) > scores["plants"]
    baseline = f"{'selecting' if mostly_selected else 'discarding'} everything"
    errors = f"{scores['error_rate']:.1%} of {scores['plants']:,.0f} plants that it had not seen"
    if beats_baseline(scores):
        return f"{title} disagrees with you on {errors}, where {baseline} would on {scores['baseline_error_rate']:.1%}."
    found = (
        f"{title} is no better than {baseline}, beyond chance: it disagrees with you on {errors}, against "
        f"{scores['baseline_error_rate']:.1%}."
    )
    if scores["auc_low"] > 0.5:
        return f"{found} Its probabilities do put the plants in a better order than chance (AUC {scores['auc']:.2f})."
    return f"{found} Do not pick plants by it."
