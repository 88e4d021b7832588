"""The models of one run side by side, each against the same reference on the same held-out lines."""

import pandas as pd

from gs_core.features.prediction.replaying import in_cells_of
from gs_core.methods.catalogue import CATALOGUE, MAIN_EFFECT, ON, PHENOTYPES_ALONE, STANDARD, title_of
from gs_core.methods.validation.comparing import gain_over, standing
from gs_core.methods.validation.scoring import POOLED, WITHIN_ENVIRONMENT, WITHIN_FAMILY

COLUMNS = ["trait", "model", "scope", "r", "se", "against", "gain", "low", "high", "verdict", "seconds"]


def leading_scope(metrics: pd.DataFrame) -> str:
    return next(scope for scope in (WITHIN_ENVIRONMENT, WITHIN_FAMILY, POOLED) if (metrics["scope"] == scope).any())


def leaderboard(predictions: pd.DataFrame, metrics: pd.DataFrame, seconds: pd.Series) -> pd.DataFrame:
    """The best first. `seconds` is the mean time of a fit, by model and trait.

    A reference that could rank only the genotyped lines has no r, and the gains over it are for those lines.
    """
    found = []
    for trait, rows in predictions.groupby("trait", sort=False):
        own = metrics[metrics["trait"] == trait]
        by_model = {
            name: part
            for name, part in rows.groupby("model", sort=False)
            if name.partition(ON)[0] in (*CATALOGUE, MAIN_EFFECT, PHENOTYPES_ALONE)
        }
        scope, reference = (
            leading_scope(own),
            next(name for name in (MAIN_EFFECT, STANDARD, *by_model) if name in by_model),
        )
        r = own[(own["scope"] == scope) & (own["metric"] == "r")].set_index("model").reindex(list(by_model))
        for name in r.sort_values("value", ascending=False, kind="stable").index:
            row = {"trait": trait, "model": name, "scope": scope, "r": r.at[name, "value"], "se": r.at[name, "se"]}
            against = name.partition(ON)[0] if ON in name else reference
            row |= {"against": against, "verdict": "the reference", "seconds": seconds[name, trait]}
            if name != against:
                ours, theirs, title = by_model[name], by_model[against], title_of(against)
                if len(theirs) < len(ours):
                    ours, title = in_cells_of(ours, theirs), f"{title} on the genotyped lines"
                gain = gain_over(ours, theirs, scope)
                row |= {**gain, "verdict": standing(gain, title)}
            found.append(row)
    return pd.DataFrame(found, columns=COLUMNS).astype(dict.fromkeys(["gain", "low", "high"], float))
