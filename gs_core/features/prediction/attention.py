"""The attention maps of a network that uses weather: which windows, variables and regions it looked at."""

import numpy as np
import pandas as pd

from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.features.prediction.summary import AttentionAgreement
from gs_core.methods.models.contract import Model

# A map has a peak if its largest weight is more than this many times its mean.
PEAK_RATIO = 1.05
MAP_CELL = ["axis", "item", "window"]


def attention_maps(model: Model, plan: Plan, trait: TraitPlan) -> pd.DataFrame | None:
    """Get each ensemble member's map for each training environment with weather. None if the model has no maps."""
    trained = trait.learned.records["environment"].unique()
    return model.attention(plan.inputs.environments.with_weather.intersection(trained), plan.inputs)


def attention_table(maps: pd.DataFrame) -> pd.DataFrame:
    """Average the members' maps for each environment, and over all environments under the name ""."""
    by_environment = maps.groupby(["environment", *MAP_CELL], sort=False, as_index=False)["weight"].mean()
    overall = maps.groupby(MAP_CELL, sort=False, as_index=False)["weight"].mean().assign(environment="")
    return pd.concat([by_environment, overall], ignore_index=True)


def attention_agreement(maps: pd.DataFrame) -> dict[str, AttentionAgreement]:
    """Measure, for each axis, how far the members' maps agree. Empty if the ensemble has one member."""
    by_member = maps.groupby([*MAP_CELL, "member"], sort=False)["weight"].mean().unstack("member", sort=False)
    if by_member.shape[1] <= 1:
        return {}
    return {axis: _agreement(weights) for axis, weights in by_member.groupby("axis")}


def _agreement(weights: pd.DataFrame) -> AttentionAgreement:
    """Compare maps that are laid out as cells × members. A member without a peak agrees with none."""
    peaked = weights.loc[:, weights.max() > PEAK_RATIO * weights.mean()]
    n_members = weights.shape[1]
    n_peaked = peaked.shape[1]
    _, _, peak_window = weights.mean(axis=1).idxmax()
    same_peak = sum(abs(window - peak_window) <= 1 for _, _, window in peaked.idxmax())
    correlations = peaked.corr().to_numpy()[np.triu_indices(n_peaked, 1)]
    return AttentionAgreement(
        r=float(correlations.mean()) if len(correlations) else None,
        same_peak=int(same_peak),
        members=n_members,
        flat=n_members - n_peaked,
    )
