"""How well held-out lines were put in classes."""

import numpy as np
import pandas as pd

from gs_core.domain.messages import phrase
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.validation.scoring import RESAMPLES

CLASS_METRICS = {
    "accuracy": phrase("Share in the right class"),
    "commonest": phrase("Share of the commonest class"),
    "precision": phrase("Precision"),
    "recall": phrase("Recall"),
    "specificity": phrase("Specificity"),
    "f1": phrase("F1"),
    "mcc": phrase("MCC"),
    "auc": phrase("AUC"),
}


def class_scores(observed: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """The `CLASS_METRICS` of predicted probabilities. `observed` has each line's class, as a column of those.

    Of two classes the higher is the positive one. Of more, each that was observed is in turn, and they are averaged.
    """
    from sklearn import metrics

    n_lines, n_classes = probabilities.shape
    predicted = probabilities.argmax(axis=1)
    sizes = np.bincount(observed, minlength=n_classes)
    scores = dict.fromkeys(CLASS_METRICS, np.nan)
    scores |= {"accuracy": float(np.mean(predicted == observed)), "commonest": sizes.max() / n_lines, "mcc": 0.0}
    if sizes.max() == n_lines:
        return scores
    positives = [1] if n_classes == 2 else list(np.flatnonzero(sizes))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        observed, predicted, labels=positives, average="macro", zero_division=0
    )
    specificities = [np.mean(predicted[observed != positive] != positive) for positive in positives]
    areas = [metrics.roc_auc_score(observed == positive, probabilities[:, positive]) for positive in positives]
    return scores | {
        "precision": precision,
        "recall": recall,
        "specificity": float(np.mean(specificities)),
        "f1": f1,
        "mcc": metrics.matthews_corrcoef(observed, predicted),
        "auc": float(np.mean(areas)),
    }


def classification_metrics(observed: np.ndarray, probabilities: np.ndarray, repeats: np.ndarray) -> pd.DataFrame:
    """A row for each metric, with its value, se, low, high and n.

    The value is the mean over the repeats of the validation. The bootstrap resamples each repeat's lines in turn.
    """
    rows_of_repeats = [np.flatnonzero(repeats == repeat) for repeat in np.unique(repeats)]
    n_lines = len(rows_of_repeats[0])
    generator = np.random.default_rng(0)
    resamples = [generator.choice(rows_of_repeats[at % len(rows_of_repeats)], n_lines) for at in range(RESAMPLES)]

    def scores_of(samples: list[np.ndarray]) -> pd.DataFrame:
        return pd.DataFrame(class_scores(observed[rows], probabilities[rows]) for rows in samples)

    value = scores_of(rows_of_repeats).mean()
    se = scores_of(resamples).std()
    bounds = {"low": value - NORMAL_REACH * se, "high": value + NORMAL_REACH * se}
    table = pd.DataFrame({"value": value, "se": se, **bounds, "n": n_lines})
    return table.dropna(subset="value").reset_index(names="metric")
