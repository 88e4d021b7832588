"""What each kind of run offers a shortlist, brought to one shape."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, quoted
from gs_core.domain.phenotypes import CANDIDATE, CHECK
from gs_core.domain.plants import LABELS
from gs_core.features.common.error_factors import ERROR_FACTORS, factors_in
from gs_core.features.families import SelectorResult
from gs_core.features.shortlists.spec import Column, Library, Run, ShortlistSpec
from gs_core.methods.catalogue import CATALOGUE, title_of
from gs_core.methods.catalogue.entry import SEVERAL_TRAITS
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.selection.plants.selector import METHODS
from gs_core.methods.selection.shortlist.rules import Goal
from gs_core.methods.trials import blupi
from gs_core.methods.trials.single import ENTRY

KINDS = ("prediction", "scoring", "trials", "families", "selector")
PROBABILITY = "probability of selection"
GENETIC_VALUE, BREEDING_VALUE = "Genetic value", "Breeding value"
SHAPE = {"value": np.nan, "error_variance": np.nan, "reliability": np.nan, "family": "", "entry_type": CANDIDATE}


@dataclass(frozen=True, eq=False)
class Values:
    """`table` is by entry, with the columns of `SHAPE`. `unit` is line, family or plant."""

    table: pd.DataFrame
    unit: str
    adjusted: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    checks: tuple[str, ...] = ()
    is_joint: bool = False
    error_factors: pd.DataFrame | None = None


def models_of(run: Run) -> dict[str, str]:
    """The choices of `Column.model`, with their titles. The first is the one proposed."""
    tables = run.outcome.tables
    if run.kind == "selector":
        best_first = tables["metrics"].sort_values("error_rate", kind="stable").itertuples()
        return {f"{own.version} {own.method}": f"{METHODS[own.method]}, traits as {own.version}" for own in best_first}
    if run.kind == "families":
        plants = blupi.WITHIN_FAMILY if "plants" in tables else ()
        return {"": "Family BLUP"} | {sibs: f"Individual BLUP of {sibs} plants" for sibs in plants}
    if run.kind == "trials":
        return {"": "BLUP from the trials"}
    return {fit["model"]: title_of(fit["model"]) for fit in run.outcome.summary["fits"]}


def traits_of(run: Run, model: str, library: Library) -> dict[str, bool]:
    """With whether less is better."""
    summary = run.outcome.summary
    if run.kind == "selector":
        measured = run.outcome.tables["distributions"]["trait"].unique()
        return dict.fromkeys([PROBABILITY, *measured], False)
    if run.kind == "families":
        spec = run.spec
        parts = {} if model or len(spec.traits) == 1 else {name: spec.weights.get(name, 1) < 0 for name in spec.traits}
        return {spec.label: spec.lower_is_better} | {name: less != spec.lower_is_better for name, less in parts.items()}
    if run.kind == "trials":
        return {summary["trait"]: False}
    return {own["trait"]: own["lower_is_better"] for own in library.trained(run).outcome.summary["traits"]}


def traits_with_breeding_values(run: Run, model: str) -> set[str]:
    """Those for which this model of the run gives what lines pass on, apart from their whole genetic values."""
    ranking = run.outcome.tables.get("ranking")
    if ranking is None or "breeding_value" not in ranking:
        return set()
    return set(ranking.loc[ranking["breeding_value"].notna() & (ranking["model"] == model), "trait"].unique())


def kind_of_values(column: Column, library: Library) -> str:
    """Which of its run's two kinds of value a column holds, or "" if the run has only one."""
    if column.breeding_values:
        return BREEDING_VALUE
    has_both = column.trait in traits_with_breeding_values(library.run(column.run), column.model)
    return GENETIC_VALUE if has_both else ""


def environments_of(run: Run, model: str) -> list[str]:
    rows = run.outcome.tables.get("by_environment")
    return [] if rows is None else list(rows.loc[rows["model"] == model, "environment"].unique())


def offered_traits(pattern: Column, library: Library) -> dict[str, bool]:
    """Those of the pattern's run and model that have its kind of value, with whether less is better."""
    run = library.run(pattern.run)
    traits = traits_of(run, pattern.model, library)
    if not pattern.breeding_values:
        return traits
    wanted = traits_with_breeding_values(run, pattern.model)
    if not wanted:
        raise InputError(f"{quoted(run.title)} gives no breeding values apart from its predictions.")
    return {trait: less for trait, less in traits.items() if trait in wanted}


def starting_from(pattern: Column, library: Library) -> ShortlistSpec:
    """Every trait of the pattern's run and model, with all the weight on the first."""
    spec = ShortlistSpec(())
    for at, (trait, less) in enumerate(offered_traits(pattern, library).items()):
        spec = spec.with_column(pattern.of_trait(trait), Goal(float(at == 0), less))
    return spec


def from_another_run(spec: ShortlistSpec, pattern: Column, library: Library) -> tuple[Column, ...]:
    """With every trait that the pattern's run has taken from there."""
    run = library.run(pattern.run)
    traits, places = traits_of(run, pattern.model, library), ["", *environments_of(run, pattern.model)]
    if not (taken := [own for own in spec.columns if own.trait in traits and own.environment in places]):
        raise InputError(f"{quoted(run.title)} has none of this shortlist's traits. Choose another run.")
    source: dict[str, Any] = {"run": pattern.run, "model": pattern.model, "plants": pattern.plants}
    if not traits_with_breeding_values(run, pattern.model):
        source["breeding_values"] = False
    return tuple(replace(own, **source) if own in taken else own for own in spec.columns)


def values_of(column: Column, library: Library) -> Values:
    run = library.run(column.run)
    readers = {"trials": _of_trials, "families": _of_families, "selector": _of_selector}
    found = readers.get(run.kind, _of_ranking)(run, column, library)
    table = found.table.assign(**{name: blank for name, blank in SHAPE.items() if name not in found.table})
    if table["value"].isna().all():
        raise InputError(f"{quoted(run.title)} has no values of {quoted(column.label)} to select on.")
    return replace(found, table=table[list(SHAPE)].fillna({"family": "", "entry_type": CANDIDATE}))


def _rows(table: pd.DataFrame, key: str, **wanted: str) -> pd.DataFrame:
    return table[(table[list(wanted)] == list(wanted.values())).all(axis=1)].set_index(key)


def _checks(rows: pd.DataFrame) -> tuple[str, ...]:
    return tuple(rows.index[rows["entry_type"] != CANDIDATE])


def _of_ranking(run: Run, column: Column, library: Library) -> Values:
    tables, which = run.outcome.tables, {"trait": column.trait, "model": column.model}
    rows = _rows(tables["ranking"], "line", **which)
    if column.environment:
        local = _rows(tables["by_environment"], "line", environment=column.environment, **which)
        # The level of an untested environment is unknown, so its values stay deviations.
        return Values(rows[["family", "entry_type"]].assign(value=local["predicted"].fillna(local["gebv"])), "line")
    if column.breeding_values:
        rows = _as_parents(rows)
    errors = ((rows["gebv_high"] - rows["gebv"]) / NORMAL_REACH) ** 2
    adjusted = _rows(library.trained(run).outcome.tables["adjusted_means"], "line", trait=column.trait)
    if run.kind == "scoring":
        rows = rows.assign(entry_type=adjusted["entry_type"])
    is_joint = SEVERAL_TRAITS in CATALOGUE[column.model].abilities
    return Values(
        rows.assign(value=rows["predicted"], error_variance=errors),
        "line",
        adjusted["value"],
        _checks(adjusted),
        is_joint,
        factors_in(run.outcome.all_tables.get(ERROR_FACTORS), column.trait, column.model),
    )


def _as_parents(ranking: pd.DataFrame) -> pd.DataFrame:
    """With breeding values in the place of genetic values. They are blank if the model gave none."""
    names = {"breeding_value": "gebv", "breeding_value_high": "gebv_high", "breeding_value_reliability": "reliability"}
    found = ranking.reindex(columns=list(names)).rename(columns=names)
    mean = ranking["predicted"] - ranking["gebv"]
    return ranking.assign(**found, predicted=mean + found["gebv"])


def _of_trials(run: Run, column: Column, library: Library) -> Values:
    rows, summary = run.outcome.tables["entries"].set_index("entry"), run.outcome.summary
    errors = (1 - rows["reliability"]) * (summary.get("variances", {}).get(ENTRY) or np.nan)
    values = (rows["blup"] + summary.get("mean", np.nan)).fillna(rows["blue"].where(rows["entry_type"] != CANDIDATE))
    return Values(rows.assign(value=values, error_variance=errors), "line", rows["blue"], _checks(rows))


def _of_families(run: Run, column: Column, library: Library) -> Values:
    tables, summary = run.outcome.tables, run.outcome.summary
    rows = _rows(tables["values"], "family", trait=column.trait)
    rows = rows.assign(error_variance=rows["pev"], entry_type=rows["is_check"].map({True: CHECK, False: CANDIDATE}))
    if not column.model:
        return Values(rows, "family", rows["value"], _checks(rows))
    plants = tables["plants"]
    heritability = blupi.within_family_heritability(summary["variances"], column.model)  # type: ignore[arg-type]
    values = blupi.individual_blups(plants, rows["value"], heritability)
    return Values(plants.assign(value=values).set_axis(_plant_names(plants)), "plant", rows["value"], _checks(rows))


def _of_selector(run: Run, column: Column, library: Library) -> Values:
    plants = (column.plants or run.spec.plants).read(library.files)
    if column.trait == PROBABILITY:
        version, method = column.model.split()
        selector = SelectorResult.decoded(run.outcome).summary.selectors[version]
        values = selector.score(plants, method)["probability"]  # type: ignore[arg-type]
    elif column.trait in plants.records and plants.is_measured(column.trait):
        values = plants.traits[column.trait]
    else:
        raise InputError(f"{plants.source} has no numbers for {quoted(column.trait)}. Remove that trait.")
    return Values(plants.labels.assign(value=values).set_axis(_plant_names(plants.labels)), "plant")


def _plant_names(plants: pd.DataFrame) -> pd.Index:
    """A plant's own name if that tells it from the others, and else all that says where it stands."""
    labels = plants.rename(columns={"environment": "site"}).reindex(columns=LABELS, fill_value="")
    for own in (labels["line"], labels["plant"]):
        if own.is_unique and (own != "").all() and not own.str.startswith("row ").all():
            return pd.Index(own)
    order = ["family", *(name for name in LABELS if name != "family" and labels[name].nunique() > 1)]
    parts = [labels[name] if name in ("family", "site", "line") else f"{name} " + labels[name] for name in order]
    names = parts[0].str.cat(parts[1:], sep=" / ") if parts[1:] else parts[0]
    again = names.groupby(names).cumcount()
    return pd.Index(names.mask(again > 0, names + " #" + (again + 1).astype(str)))
