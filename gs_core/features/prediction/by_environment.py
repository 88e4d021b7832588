"""What a model that knows environments adds to a ranking: each environment, each site over its seasons, and maps."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.selection.stability import MIN_ENVIRONMENTS, finlay_wilkinson

FLAT = 1.05


def environment_tables(model: Model, plan: Plan, trait: TraitPlan, *, knows_levels: bool) -> dict[str, pd.DataFrame]:
    """A `gebv` is a deviation from the training lines' mean in that environment."""
    environments, lines = plan.inputs.environments, plan.ranked.union(trait.trained)
    records = trait.learned.records
    tested = pd.Index(sorted(records.loc[records["line"].isin(trait.trained), "environment"].unique()))
    listed = environments.table.index[~environments.table["past_season"]]
    untested = listed.intersection(environments.with_weather).difference(tested)
    predicted = _grid(model, lines, tested.append(untested), trait.trait, plan.inputs)
    means = predicted.loc[trait.trained].mean()
    predicted = predicted.loc[plan.ranked]
    rows = pd.DataFrame({"gebv": (predicted - means).unstack(), "predicted": predicted.unstack()})
    rows = rows.rename_axis(["environment", "line"]).reset_index()
    rows["tested"] = rows["environment"].isin(tested)
    rows["predicted"] = rows["predicted"].where(rows["tested"] | knows_levels)
    ranks = rows.groupby("environment")["gebv"].rank(method="first", ascending=trait.lower_is_better).astype(int)
    tables = {"by_environment": rows.assign(rank=ranks).sort_values(["environment", "rank"], ignore_index=True)}
    if len(tested) >= MIN_ENVIRONMENTS and means[tested].std() > 1e-6 * predicted.std().mean():
        tables["stability"] = finlay_wilkinson(predicted[tested], means).rename_axis("line").reset_index()
    if model.used_weather and len(sites := _by_site(model, plan, trait, lines)):
        tables["by_site"] = sites
    return tables


def _grid(model: Model, lines: pd.Index, environments: pd.Index, trait: str, inputs: Inputs) -> pd.DataFrame:
    targets = pd.MultiIndex.from_product([lines, environments], names=["line", "environment"]).to_frame(index=False)
    predicted = model.predict(targets.assign(trait=trait), inputs)["predicted"].to_numpy()
    return pd.DataFrame(predicted.reshape(len(lines), -1), lines, environments)


def _by_site(model: Model, plan: Plan, trait: TraitPlan, lines: pd.Index) -> pd.DataFrame:
    """A year to come at each location, with its latest soil and management, under each whole season on record."""
    known = plan.inputs.environments
    facts = known.table.loc[known.with_weather]
    facts = facts[(facts["location"] != "") & facts["whole_season"]].sort_values("start", kind="stable")
    facts = facts.drop_duplicates(["location", "start"])
    facts = facts[facts["location"].duplicated(keep=False)]
    if facts.empty:
        return pd.DataFrame()
    # Under new names, so that the model cannot recall what happened in those trials.
    names = pd.Index([f"\t{name}" for name in facts.index])
    latest = facts.index.to_series().groupby(facts["location"]).transform("last")
    seasons = replace(
        known,
        table=facts.assign(past_season=True, occasion="", year=known.table["year"].max() + 1).set_axis(names),
        ground=known.ground.reindex(latest).set_axis(names),
        weather=known.weather_of(facts.index),
    )
    grid = _grid(model, lines, names, trait.trait, plan.inputs.in_environments(seasons))
    by_site = (grid - grid.loc[trait.trained].mean()).loc[plan.ranked].T.groupby(facts["location"].to_numpy())
    figures = {"gebv": "mean", "sd": "std", "low": "min", "high": "max", "seasons": "count"}
    table = pd.DataFrame({name: by_site.agg(how).stack() for name, how in figures.items()})
    return table.rename_axis(["location", "line"]).reset_index()


def attention_tables(model: Model, plan: Plan, trait: TraitPlan) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The members' mean map for each environment and, under "", for all. And how far the members agree."""
    environments = plan.inputs.environments.with_weather.intersection(trait.learned.records["environment"].unique())
    if (maps := model.attention(environments, plan.inputs)) is None:
        return {}, {}
    cell = ["axis", "item", "window"]
    by_member = maps.groupby([*cell, "member"], sort=False)["weight"].mean().unstack("member", sort=False)
    overall = maps.groupby(cell, sort=False, as_index=False)["weight"].mean().assign(environment="")
    each = maps.groupby(["environment", *cell], sort=False, as_index=False)["weight"].mean()
    agreement = {axis: _agreement(members) for axis, members in by_member.groupby("axis") if members.shape[1] > 1}
    return {"attention": pd.concat([each, overall], ignore_index=True)}, {"agreement": agreement}


def _agreement(maps: pd.DataFrame) -> dict[str, Any]:
    """A member that spreads its attention evenly has no peak, and agrees with none."""
    peaked = maps.loc[:, maps.max() > FLAT * maps.mean()]
    near = [abs(cell[2] - maps.mean(axis=1).idxmax()[2]) <= 1 for cell in peaked.idxmax()]
    r = peaked.corr().to_numpy()[np.triu_indices(len(near), 1)]
    counts = {"same_peak": int(sum(near)), "members": maps.shape[1], "flat": maps.shape[1] - len(near)}
    return {"r": float(r.mean()) if len(r) else None, **counts}


def weather_table(plan: Plan) -> pd.DataFrame:
    """What the models saw, for the environments that are trials."""
    environments = plan.inputs.environments
    names = environments.with_weather.difference(environments.table.index[environments.table["past_season"]])
    labels = {"environment": names, "window": range(len(environments.windows)), "variable": environments.variables}
    table = pd.MultiIndex.from_product(list(labels.values()), names=list(labels)).to_frame(index=False)
    return table.assign(value=environments.weather_of(names).ravel())
