"""How well held-out lines were put in classes."""

import numpy as np
import pandas as pd
import scipy

from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.validation.scoring import RESAMPLES

CLASS_METRICS = {
    "accuracy": "Share in the right class",
    "commonest": "Share of the commonest class",
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "f1": "F1",
    "mcc": "MCC",
    "auc": "AUC",
}


def class_scores(observed: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """`observed` is codes. Of two classes the higher is the positive one; of more, each is in turn."""
    n, n_classes = probabilities.shape
    counts = np.bincount(observed * n_classes + probabilities.argmax(axis=1), minlength=n_classes**2).reshape(
        n_classes, -1
    )
    right, truly, called = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    rank_sums = (scipy.stats.rankdata(probabilities, axis=0) * (observed[:, None] == np.arange(n_classes))).sum(axis=0)
    judged = (truly > 0) & (truly < n) & ((np.arange(n_classes) > 0) | (n_classes > 2))
    spread = np.sqrt(float(n**2 - called @ called) * float(n**2 - truly @ truly))

    def mean(above: np.ndarray, below: np.ndarray) -> float:
        return float(np.mean(above[judged] / np.maximum(below[judged], 1))) if judged.any() else np.nan

    return {
        "accuracy": right.sum() / n,
        "commonest": truly.max() / n,
        "precision": mean(right, called),
        "recall": mean(right, truly),
        "specificity": mean(n - truly - called + right, n - truly),
        "f1": mean(2 * right, truly + called),
        "mcc": (n * right.sum() - called @ truly) / spread if spread else 0.0,
        "auc": mean(rank_sums - truly * (truly + 1) / 2, truly * (n - truly)),
    }


def classification_metrics(observed: np.ndarray, probabilities: np.ndarray, repeats: np.ndarray) -> pd.DataFrame:
    """metric, value, se, low, high and n. Repeats are averaged, and the bootstrap takes them in turn."""
    parts, generator = [np.flatnonzero(repeats == own) for own in np.unique(repeats)], np.random.default_rng(0)
    samples = [generator.choice(parts[at % len(parts)], len(parts[0])) for at in range(RESAMPLES)]
    found, drawn = (
        pd.DataFrame(class_scores(observed[rows], probabilities[rows]) for rows in own) for own in (parts, samples)
    )
    value, reach = found.mean(), NORMAL_REACH * drawn.std()
    table = pd.DataFrame(
        {"value": value, "se": drawn.std(), "low": value - reach, "high": value + reach, "n": len(parts[0])}
    )
    return table.dropna(subset="value").reset_index(names="metric")
