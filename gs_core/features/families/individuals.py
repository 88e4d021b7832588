"""The plants' individual BLUPs, as a check on the families' quotas."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.families.quotas import Quotas
from gs_core.methods.trials import blupi

SIB_KINDS = tuple(blupi.WITHIN_FAMILY)


@dataclass(frozen=True, eq=False)
class Individuals:
    """`plants` has each plant's `blup`, the best first. `heritability` is that within families, at most 1.

    `agreement` compares the best plants with the quotas, and is None where there is no family variance.
    """

    plants: pd.DataFrame
    heritability: float
    agreement: blupi.Agreement | None
    notes: list[Message]


def rank_individuals(quotas: Quotas, sibs: blupi.Sibs) -> Individuals:
    """Rank the plants that can be taken by their own BLUPs. The quotas' ranking must have a table of plants."""
    ranking = quotas.ranking
    if quotas.plants is None:
        raise ValueError("individual BLUPs need records of single plants")
    target = ranking.summary.target_of_effects
    heritability = blupi.within_family_heritability(ranking.summary.variances, sibs)
    plants = quotas.plants.assign(blup=blupi.individual_blups(quotas.plants, ranking.effects, heritability))
    plants = plants.sort_values("blup", key=target.merits, ascending=False, kind="stable")
    if heritability == 0:
        note = Message("individuals.no_variance")
        return Individuals(plants, heritability, agreement=None, notes=[note])
    notes = []
    if heritability > 1:
        notes.append(Message("individuals.heritability_capped", sibs=sibs))
    agreement = blupi.agreement(plants["family"], target.merits(plants["blup"]), quotas.by_family)
    return Individuals(plants, min(heritability, 1), agreement, notes)
