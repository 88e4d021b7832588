"""How well predictions agree with observed values, in one group of lines."""

import math

import numpy as np

from gs_core.domain.messages import phrase
from gs_core.domain.rounding import is_constant, with_ties

TOP_SHARE = 0.1
METRICS = {
    "r": phrase("Predictive ability (r)"),
    "spearman": phrase("Spearman"),
    "rmse": phrase("RMSE"),
    "mae": phrase("MAE"),
    "r2": phrase("R²"),
    "slope": phrase("Slope"),
    "ndcg": phrase("nDCG@k"),
    "top10_found": phrase("Top 10% found"),
    "top10_gain": phrase("Gain of the top 10%"),
}
ERROR_METRICS = ("rmse", "mae", "r2")
IN_TRAITS_UNIT = ("rmse", "mae", "top10_gain")


def top_count(n_lines: int) -> int:
    """Return the number of lines in the top 10%, rounded up."""
    return math.ceil(round(TOP_SHARE * n_lines, 9))


def measure(
    observed: np.ndarray, predicted: np.ndarray, *, lower_is_better: bool = False, k: int | None = None
) -> dict[str, float]:
    """Return the `METRICS` of one group of lines, with NaN for those that are undefined.

    nDCG looks at the best `k` lines, by default the top 10%.
    """
    errors = observed - predicted
    scores = dict.fromkeys(METRICS, math.nan)
    scores.update(rmse=math.sqrt(np.mean(errors**2)), mae=np.mean(np.abs(errors)))
    if is_constant(observed):
        return scores
    scores["r2"] = 1 - np.mean(errors**2) / observed.var()
    if is_constant(predicted):
        return scores
    sign = -1 if lower_is_better else 1
    merit = sign * with_ties(observed)
    forecast = sign * with_ties(predicted)
    r = correlation(observed, predicted)
    n_top = top_count(len(observed))
    is_top = np.arange(len(observed)) < n_top
    true_ranking = Ranking(merit)
    ranking = Ranking(forecast)
    picked = ranking.share_out(is_top)
    scores.update(
        r=r,
        spearman=correlation(true_ranking.ranks, ranking.ranks),
        slope=r * observed.std() / predicted.std(),
        ndcg=_ndcg(merit - merit.min(), ranking, k or n_top),
        top10_found=picked @ true_ranking.share_out(is_top) / n_top,
        top10_gain=picked @ merit / n_top - merit.mean(),
    )
    return scores


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return Pearson's correlation of two arrays that both vary."""
    first = first - first.mean()
    second = second - second.mean()
    return float(np.clip(first @ second / np.linalg.norm(first) / np.linalg.norm(second), -1, 1))


class Ranking:
    """Lines ranked with the highest score first. Tied lines get the mean of their ranks."""

    def __init__(self, scores: np.ndarray) -> None:
        _, self.tie, self.counts = np.unique(-scores, return_inverse=True, return_counts=True)
        self.starts = self.counts.cumsum() - self.counts
        self.ranks = (self.starts + (self.counts + 1) / 2)[self.tie]

    def share_out(self, by_rank: np.ndarray) -> np.ndarray:
        """Give each line the value of its rank. Tied lines share the values of their ranks evenly."""
        return (np.add.reduceat(by_rank.astype(float), self.starts) / self.counts)[self.tie]


def _ndcg(gains: np.ndarray, ranking: Ranking, k: int) -> float:
    """Return the normalised discounted cumulative gain of the first `k` ranks."""
    positions = np.arange(len(gains))
    discounts = (positions < k) / np.log2(positions + 2)
    return float(ranking.share_out(discounts) @ gains / (discounts @ np.sort(gains)[::-1]))
