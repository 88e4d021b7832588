"""Genetic values in each environment and at each site, from a model that tells environments apart."""

from dataclasses import replace

import pandas as pd

from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.selection.stability import MIN_ENVIRONMENTS, finlay_wilkinson


def environment_tables(model: Model, plan: Plan, trait: TraitPlan, *, knows_levels: bool) -> dict[str, pd.DataFrame]:
    """Make one fit's table `by_environment` and, where the data allow, `stability` and `by_site`.

    A `gebv` is a deviation from the training lines' mean in that environment. In an untested environment,
    `predicted` is blank unless the model `knows_levels`, that is, can predict an environment's mean.
    """
    environments = plan.inputs.environments
    lines = plan.ranked.union(trait.trained)
    records = trait.learned.records
    tested = pd.Index(sorted(records.loc[records["line"].isin(trait.trained), "environment"].unique()))
    trials = environments.table.index[~environments.table["past_season"]]
    untested = trials.intersection(environments.with_weather).difference(tested)

    grid = _predict_grid(model, lines, tested.append(untested), trait.trait, plan.inputs)
    means = grid.loc[trait.trained].mean()
    predicted = grid.loc[plan.ranked]
    rows = pd.DataFrame({"gebv": (predicted - means).unstack(), "predicted": predicted.unstack()})
    rows = rows.rename_axis(["environment", "line"]).reset_index()
    rows["tested"] = rows["environment"].isin(tested)
    rows["predicted"] = rows["predicted"].where(rows["tested"] | knows_levels)
    # An optimum is for the mean over environments, so each environment's lies as far from its own mean.
    merits = trait.target.about(model.report.mean).merits(rows["gebv"])
    ranks = merits.groupby(rows["environment"]).rank(method="first", ascending=False).astype(int)
    tables = {"by_environment": rows.assign(rank=ranks).sort_values(["environment", "rank"], ignore_index=True)}

    means_differ = means[tested].std() > 1e-6 * predicted.std().mean()
    if len(tested) >= MIN_ENVIRONMENTS and means_differ:
        tables["stability"] = finlay_wilkinson(predicted[tested], means).rename_axis("line").reset_index()
    if model.used_weather:
        sites = _site_table(model, plan, trait, lines)
        if len(sites):
            tables["by_site"] = sites
    return tables


def weather_table(plan: Plan) -> pd.DataFrame:
    """List the weather that the models saw in each trial, by window and variable."""
    environments = plan.inputs.environments
    past_seasons = environments.table.index[environments.table["past_season"]]
    trials = environments.with_weather.difference(past_seasons)
    cells = pd.MultiIndex.from_product(
        [trials, range(len(environments.windows)), environments.variables], names=["environment", "window", "variable"]
    )
    return cells.to_frame(index=False).assign(value=environments.weather_of(trials).ravel())


def _predict_grid(model: Model, lines: pd.Index, environments: pd.Index, trait: str, inputs: Inputs) -> pd.DataFrame:
    """Predict every line in every environment, as lines × environments."""
    targets = pd.MultiIndex.from_product([lines, environments], names=["line", "environment"]).to_frame(index=False)
    predicted = model.predict(targets.assign(trait=trait), inputs)["predicted"].to_numpy()
    return pd.DataFrame(predicted.reshape(len(lines), -1), index=lines, columns=environments)


def _site_table(model: Model, plan: Plan, trait: TraitPlan, lines: pd.Index) -> pd.DataFrame:
    """Predict next year at each location that has two whole seasons on record, under the weather of each season.

    The soil and management are the location's latest. The table summarises each line's values over the seasons.
    """
    environments = plan.inputs.environments
    seasons = environments.table.loc[environments.with_weather]
    seasons = seasons[(seasons["location"] != "") & seasons["whole_season"]].sort_values("start", kind="stable")
    seasons = seasons.drop_duplicates(["location", "start"])
    seasons = seasons[seasons["location"].duplicated(keep=False)]
    if seasons.empty:
        return pd.DataFrame()
    # The seasons get new names, so that the model cannot recall what happened in those trials.
    names = pd.Index([f"\t{name}" for name in seasons.index])
    latest_at_location = seasons.index.to_series().groupby(seasons["location"]).transform("last")
    next_year = environments.table["year"].max() + 1
    scenarios = replace(
        environments,
        table=seasons.assign(past_season=True, occasion="", year=next_year).set_axis(names),
        ground=environments.ground.reindex(latest_at_location).set_axis(names),
        weather=environments.weather_of(seasons.index),
    )
    grid = _predict_grid(model, lines, names, trait.trait, plan.inputs.in_environments(scenarios))
    deviations = (grid - grid.loc[trait.trained].mean()).loc[plan.ranked]
    by_site = deviations.T.groupby(seasons["location"].to_numpy())
    statistics = {"gebv": "mean", "sd": "std", "low": "min", "high": "max", "seasons": "count"}
    table = pd.DataFrame({column: by_site.agg(statistic).stack() for column, statistic in statistics.items()})
    return table.rename_axis(["location", "line"]).reset_index()
