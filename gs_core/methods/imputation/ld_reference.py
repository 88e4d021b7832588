"""The standardised calls from which imputation by local LD learns."""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.genotypes import blocks


@dataclass(frozen=True, eq=False)
class Reference:
    """Standardised calls as markers × lines. A score that was not `called` is 0 until it is imputed."""

    scores: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    called: np.ndarray

    @classmethod
    def of(cls, calls: np.ndarray) -> "Reference":
        """Standardise float32 calls, as markers × lines with NaN for a gap, in place."""
        called = ~np.isnan(calls)
        n_calls = called.sum(axis=1).clip(1).astype(np.float32)
        calls[~called] = 0
        means = calls.sum(axis=1) / n_calls
        calls -= means[:, None]
        calls *= called
        sds = np.sqrt(np.einsum("ij,ij->i", calls, calls) / n_calls)
        sds[sds < 1e-3] = 0
        calls /= np.where(sds > 0, sds, np.inf)[:, None]
        return cls(calls, means, sds, called)

    def standardised(self, calls: np.ndarray, markers: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Put other lines' calls at some markers, as markers × lines, on the scale of `scores`."""
        sds = self.sds[markers, None]
        scores = (calls - self.means[markers, None]) / np.where(sds > 0, sds, np.inf)
        return np.where(np.isnan(scores), 0, scores)

    def scores_at(self, markers: np.ndarray) -> np.ndarray:
        """Return the scores of some markers, which are in order, without a copy if they are all."""
        return self.scores if len(markers) == len(self.scores) else self.scores[markers]

    def at_markers(self, markers: np.ndarray) -> "Reference":
        """Take some markers."""
        return Reference(self.scores[markers], self.means[markers], self.sds[markers], self.called[markers])

    def dosages(self, markers: np.ndarray, lines: np.ndarray) -> np.ndarray:
        """Give back some lines' dosages at some markers, with the gaps as they were filled."""
        return np.asarray(self.scores[np.ix_(markers, lines)] * self.sds[markers, None] + self.means[markers, None])

    def part(self, markers: np.ndarray, lines: np.ndarray) -> "Reference":
        """Take some markers and lines, standardised anew by those lines' calls."""
        called = self.called[np.ix_(markers, lines)]
        scores = np.empty(called.shape, np.float32)
        means, sds = np.empty((2, len(markers)), np.float32)
        for rows in blocks(len(markers), len(lines)):
            dosages = self.dosages(markers[rows], lines)
            known = Reference.of(np.where(called[rows], dosages, np.nan))
            scores[rows], means[rows], sds[rows] = known.standardised(dosages), known.means, known.sds
        return Reference(scores, means, sds, called)
