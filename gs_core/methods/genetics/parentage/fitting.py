"""When parents fit: Mendelian errors, weighed against the genotyping noise of the data at hand."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from gs_core.methods.genetics.parentage.calls import INDEPENDENT_MARKERS, lod_scale

# The error rate of true trios that is assumed until the data show theirs, and the number of trios that it counts for.
USUAL_NOISE = 0.005
USUAL_TRIOS = 5
# A trio with more errors than this says nothing of the noise, unless its family shows that it is true.
MOST_NOISE = 0.08
LEAST_NOISE = 0.002
# Parents are allowed errors at this share of a diploid's markers, beside twice the noise: seed lots are never pure.
ALLOWANCE = 0.02
# A line inherits whole segments, so its likeness to a pair counts as this many markers. More would favour its nearest
# sibs over its parents. Errors count in full, each with this LOD.
SEGMENTS = 40
LOD_OF_AN_ERROR = 1.7
SIGNIFICANT = 0.001
FEWEST_MARKERS = 10
# Direct offspring have at least this share of the heterozygosity that their parents lead one to expect.
DIRECT_HETEROZYGOSITY = 0.85
# A parent that gave its own allele at under this share of the markers where it has one gave nothing.
GAVE_NOTHING = 0.15


def noise_of(errors: pd.Series, most: float = MOST_NOISE) -> float:
    """Estimate the error rate of true parents from the rates of recorded ones, of which some are wrong."""
    return max(LEAST_NOISE, float(np.median([*errors[errors <= most], *[USUAL_NOISE] * USUAL_TRIOS])))


def are_too_many(errors: pd.Series, markers: pd.Series, rate: float | np.ndarray | pd.Series) -> np.ndarray:
    """Mark the counts of errors that this rate cannot explain."""
    return scipy.stats.binom.sf(np.rint(errors) - 1, np.rint(markers), np.minimum(rate, 1)) < SIGNIFICANT


def exceed(
    errors: pd.Series, markers: pd.Series, noise: float | np.ndarray | pd.Series, allowance: float
) -> np.ndarray:
    """Mark the counts of errors that are above twice the noise plus the allowance, and cannot be chance."""
    is_above = errors > markers * (2 * noise + allowance)
    return np.asarray(is_above) & are_too_many(errors, markers, 1.5 * noise + allowance / 4)


@dataclass(frozen=True)
class Noise:
    """The error rates of true trios: of `direct` offspring, and of `later` generations, where fewer errors show."""

    direct: float
    later: float
    ploidy: int

    @classmethod
    def among(cls, trios: pd.DataFrame, ploidy: int, most: float = MOST_NOISE) -> "Noise":
        """Estimate the rates from trios that are mostly true, and have a column `direct`."""
        trios = trios[trios["markers"] >= FEWEST_MARKERS]
        later = noise_of(trios["errors_later"] / trios["markers"], most)
        direct = noise_of((trios["errors_direct"] / trios["markers"])[trios["direct"]], most)
        return cls(max(direct, later), later, ploidy)

    @property
    def allowance(self) -> float:
        """The `ALLOWANCE` at this ploidy. A wrong parent causes fewer errors in a polyploid."""
        return ALLOWANCE * 2 / max(self.ploidy, 2)

    def judged(self, trios: pd.DataFrame) -> pd.DataFrame:
        """Add to trios with a column `direct` their `errors`, `error` rate, `lod` and `noise`, and two judgements.

        A trio `fails` if its errors rule the parents out, and `is_clean` if noise alone explains them.
        """
        direct = trios["direct"]
        errors = trios["errors_direct"].where(direct, trios["errors_later"])
        noise = np.where(direct, self.direct, self.later)
        markers = trios["markers"]
        likelihood = trios["lod_direct"].where(direct, trios["lod_later"])
        weight = SEGMENTS / markers.clip(SEGMENTS, INDEPENDENT_MARKERS)
        surplus = (errors - noise * markers) * lod_scale(markers.to_numpy()) * np.log(10)
        return trios.assign(
            errors=errors,
            error=errors / markers,
            noise=noise,
            lod=weight * likelihood - (1 - weight) * LOD_OF_AN_ERROR * surplus,
            fails=exceed(errors, markers, noise, self.allowance),
            is_clean=errors <= self.clean_errors(markers, noise),
        )

    def clean_errors(self, markers: np.ndarray | pd.Series, noise: float | np.ndarray) -> np.ndarray:
        """Return the most errors that noise alone would cause at so many markers."""
        expected = np.asarray(markers) * (1.25 * noise + self.allowance / 10)
        return expected + 2.5 * np.sqrt(expected)


def share_given(trios: pd.DataFrame, parent: str, noise: float = USUAL_NOISE) -> pd.Series:
    """Return how often the line has an allele that only this parent has.

    NaN if the parent has no more of those than wrong calls would give it, as the recurrent parent of a backcross.
    """
    n_own = trios[f"only_{parent}"]
    return trios[f"from_{parent}"] / n_own.where(n_own > 5 * noise * trios["markers"])


def are_lopsided(trios: pd.DataFrame) -> pd.Series:
    """Mark the trios in which one parent seems to have given nothing."""
    return (share_given(trios, "mother") <= GAVE_NOTHING) | (share_given(trios, "father") <= GAVE_NOTHING)
