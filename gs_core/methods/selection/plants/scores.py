"""How well held-out probabilities match the breeder's decisions."""

import math
from dataclasses import asdict, dataclass, fields

import numpy as np
import pandas as pd
import scipy

from gs_core.domain.messages import Message
from gs_core.methods.mixed.intervals import NORMAL_REACH

CUT_OFF = 0.5
SIGNIFICANCE = 0.05


@dataclass(frozen=True, kw_only=True)
class ClassificationScores:
    """A selector's calls against the breeder's decisions. A figure that is undefined is None.

    The baseline gives every plant the commoner decision, and `p_value` tests whether the selector errs less than it.
    `auc_low` and `auc_high` are 95% limits.
    """

    plants: int
    true_select: int
    false_select: int
    false_discard: int
    true_discard: int
    error_rate: float
    baseline_error_rate: float
    p_value: float
    precision: float | None
    recall: float | None
    specificity: float | None
    f1: float | None
    mcc: float | None
    auc: float | None
    auc_low: float | None
    auc_high: float | None

    def as_row(self) -> dict[str, float]:
        """The scores as a row of a table, with NaN for those that are undefined."""
        return {name: math.nan if value is None else value for name, value in asdict(self).items()}

    @classmethod
    def from_row(cls, row: pd.Series) -> "ClassificationScores":
        """Read back a row that `as_row` gave. Further columns are ignored."""
        scores = row[[field.name for field in fields(cls)]].astype(object)
        return cls(**scores.where(scores.notna(), None).to_dict())

    @property
    def beats_baseline(self) -> bool:
        """Whether the selector errs less than the baseline, beyond chance."""
        return self.p_value < SIGNIFICANCE


def classification_scores(selected: np.ndarray, probabilities: np.ndarray) -> ClassificationScores:
    """Score probabilities of selection against the decisions. A probability above `CUT_OFF` is a call to select."""
    from sklearn import metrics

    called = probabilities > CUT_OFF
    confusion = metrics.confusion_matrix(selected, called, labels=[False, True])
    (true_discard, false_select), (false_discard, true_select) = confusion.tolist()
    precisions, recalls, f1_scores, _ = metrics.precision_recall_fscore_support(
        selected, called, labels=[True, False], zero_division=np.nan
    )
    mcc = None
    if confusion.sum(axis=0).all() and confusion.sum(axis=1).all():
        mcc = float(metrics.matthews_corrcoef(selected, called))

    # McNemar's exact test against the baseline: only where the two differ can one of them win.
    if 2 * selected.sum() <= len(selected):
        wins = true_select
        losses = false_select
    else:
        wins = true_discard
        losses = false_discard

    auc = auc_low = auc_high = None
    if min(selected.sum(), (~selected).sum()) >= 2:
        auc = float(metrics.roc_auc_score(selected, probabilities))
        half_width = NORMAL_REACH * _auc_standard_error(selected, probabilities)
        auc_low = max(auc - half_width, 0.0)
        auc_high = min(auc + half_width, 1.0)
    return ClassificationScores(
        plants=len(selected),
        true_select=true_select,
        false_select=false_select,
        false_discard=false_discard,
        true_discard=true_discard,
        error_rate=(false_discard + false_select) / len(selected),
        baseline_error_rate=float(min(selected.mean(), 1 - selected.mean())),
        p_value=float(scipy.stats.binom.sf(wins - 1, wins + losses, 0.5)),
        precision=_if_defined(precisions[0]),
        recall=_if_defined(recalls[0]),
        specificity=_if_defined(recalls[1]),
        f1=_if_defined(f1_scores[0]),
        mcc=mcc,
        auc=auc,
        auc_low=auc_low,
        auc_high=auc_high,
    )


def _if_defined(score: float) -> float | None:
    return None if math.isnan(score) else float(score)


def _auc_standard_error(selected: np.ndarray, probabilities: np.ndarray) -> float:
    """DeLong's standard error, from each plant's placement: the share of the other class that it outranks."""
    ranks = scipy.stats.rankdata(probabilities)
    variance = 0.0
    for in_class in (selected, ~selected):
        placements = (ranks[in_class] - scipy.stats.rankdata(probabilities[in_class])) / (~in_class).sum()
        variance += placements.var(ddof=1) / len(placements)
    return math.sqrt(variance)


def roc_curve(selected: pd.Series, probabilities: pd.Series) -> pd.DataFrame:
    """The `false_select_rate` and the `recall` at every cut-off, from the highest down."""
    from sklearn import metrics

    false_select_rate, recall, _ = metrics.roc_curve(selected, probabilities, drop_intermediate=False)
    return pd.DataFrame({"false_select_rate": false_select_rate, "recall": recall})


def verdict(scores: ClassificationScores, title: Message | str) -> Message:
    """Say in a sentence or two whether the selector of this title can be trusted."""
    mostly_selected = 2 * (scores.true_select + scores.false_discard) > scores.plants
    baseline = Message("selector.select_all") if mostly_selected else Message("selector.discard_all")
    errors = Message("selector.errors", error_rate=scores.error_rate, count=scores.plants)
    baseline_rate = scores.baseline_error_rate
    if scores.beats_baseline:
        return Message(
            "selector.beats_baseline", title=title, errors=errors, baseline=baseline, baseline_rate=baseline_rate
        )
    advice = Message("selector.do_not_use")
    if scores.auc_low is not None and scores.auc_low > 0.5:
        advice = Message("selector.orders_well", auc=scores.auc)
    return Message(
        "selector.no_better", title=title, errors=errors, baseline=baseline, baseline_rate=baseline_rate, advice=advice
    )
