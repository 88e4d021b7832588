"""Individual BLUP (BLUPI) from a family model, for families of unrelated, non-inbred parents.

A plant's residual in the family model includes its additive deviation from its family. The BLUP of that additive
deviation is the residual times the within-family heritability, exactly as in an individual model.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from gs_core.methods.trials.model import RESIDUAL

Sibs = Literal["half-sib", "full-sib"]
# The additive variance within families, as a multiple of that between them.
WITHIN_FAMILY: dict[Sibs, int] = {"half-sib": 3, "full-sib": 1}


def within_family_heritability(variances: Mapping[str, float], sibs: Sibs) -> float:
    """The additive share of the variance between plants of a family.

    It is above 1 if the families differ more than sibs of this kind can.
    """
    between_plants = variances.get("plant", variances[RESIDUAL])
    return WITHIN_FAMILY[sibs] * variances["family"] / between_plants if between_plants else float("inf")


def individual_blups(plants: pd.DataFrame, effects: pd.Series, heritability: float) -> pd.Series:
    """Each plant's BLUP: its family's effect, plus the heritable part of its `deviation`."""
    return plants["family"].map(effects) + min(heritability, 1) * plants["deviation"]


@dataclass(frozen=True, eq=False)
class Agreement:
    """How far quotas (BLUPIS) and individual BLUP (BLUPI) take plants from the same families.

    `counts` has, by family, the plants that each method takes, and `r` is their correlation. `shared` is the share of
    places that they agree on.
    """

    counts: pd.DataFrame
    shared: float
    r: float | None


def agreement(families: pd.Series, merit: pd.Series, quota: pd.Series) -> Agreement:
    """Compare the quotas with the families of as many plants, taken by their individual `merit`."""
    taken = families[merit.nlargest(int(quota.sum())).index].value_counts()
    counts = pd.DataFrame({"blupis": quota, "blupi": taken.reindex(quota.index, fill_value=0)})
    # Families that neither method takes would only flatter the correlation.
    counts = counts[counts.any(axis=1)]
    r = None
    if len(counts) > 2 and counts.nunique().min() > 1:
        r = float(counts["blupis"].corr(counts["blupi"]))
    return Agreement(counts, float(counts.min(axis=1).sum() / quota.sum()), r)
