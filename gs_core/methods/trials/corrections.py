"""How one trait's plot values are prepared: moisture, units, covariates and plots to leave out."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from gs_core.domain.errors import InputError, counted, quoted
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.methods.trials.screening import Screening, screen
from gs_core.methods.trials.set_aside import screen_traits, set_aside_notes
from gs_core.methods.trials.transformation import DESCRIPTIONS, Transformation, transformed

Spatial = Literal["none", "splines", "neighbours"]
KG_HA_IN_LB_ACRE = 0.45359237 / 0.40468564224
# By name: the new unit, and the factor. That of a plot's weight is still to be divided by its area in m².
PER_PLOT = {"kg a plot to t/ha": ("t/ha", 10.0), "g a plot to kg/ha": ("kg/ha", 10.0)}
CONVERSIONS = {
    **PER_PLOT,
    "kg/ha to t/ha": ("t/ha", 0.001),
    "lb/acre to kg/ha": ("kg/ha", KG_HA_IN_LB_ACRE),
    "cwt/acre to t/ha": ("t/ha", KG_HA_IN_LB_ACRE / 10),
    **{
        f"bu/acre of {pounds} lb ({crops}) to kg/ha": ("kg/ha", pounds * KG_HA_IN_LB_ACRE)
        for pounds, crops in ((60, "wheat, soybean"), (56, "maize, sorghum"), (48, "barley"), (32, "oats"))
    },
}


@dataclass(frozen=True)
class Moisture:
    """`trait` holds each plot's moisture, and `standard` is that to correct to. Both are in % of the fresh weight."""

    trait: str
    standard: float = 13.0

    def __post_init__(self) -> None:
        if not 0 <= self.standard < 100:
            raise InputError("The standard moisture must be from 0 to below 100%.")


@dataclass(frozen=True)
class Adjustment:
    """Values are multiplied by `factor`, which puts them in `unit`, and are then transformed.

    `excluded` and `kept` name rows of `Phenotypes.plots`: those to leave out, and those that the screening for gross
    errors and other units must leave as typed. With `screened` off it leaves them all.
    """

    spatial: Spatial = "none"
    covariates: tuple[str, ...] = ()
    moisture: Moisture | None = None
    factor: float = 1.0
    unit: str = ""
    excluded: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    screened: bool = True
    transformation: Transformation = "none"

    def __post_init__(self) -> None:
        if not 0 < self.factor < math.inf:
            raise InputError("The factor that converts the unit must be above zero.")

    def __str__(self) -> str:
        parts = [
            {"none": "the design", "splines": "the design and splines", "neighbours": "the design and neighbours"}[
                self.spatial
            ],
            *(f"covariate {quoted(name)}" for name in self.covariates),
            f"{self.moisture.standard:g}% moisture" if self.moisture else "",
            f"values times {self.factor:g}" if self.factor != 1 else "",
            f"{counted(len(self.excluded), 'record')} excluded" if self.excluded else "",
            f"{counted(len(self.kept), 'record')} kept as typed" if self.kept and self.screened else "",
            f"on the scale of {DESCRIPTIONS[self.transformation]}" if self.transformation != "none" else "",
            "" if self.screened else "all records as typed",
        ]
        return ", ".join(filter(None, parts))


def labelled_values(phenotypes: Phenotypes, values: pd.Series) -> pd.DataFrame:
    """The rows that have a value, in an order that owes nothing to the file's. Parents count as checks."""
    plots = phenotypes.plots.assign(value=values).dropna(subset="value")
    plots["is_check"] = plots["line"].map(phenotypes.lines["entry_type"]) != CANDIDATE
    if not phenotypes.has("plot") and phenotypes.has("row") and phenotypes.has("column"):
        spots = "row " + plots["row"] + ", column " + plots["column"]
        blocked = phenotypes.has("replicate") or phenotypes.has("block")
        shared = plots.duplicated(["trial", "line", "row", "column", "cycle"], keep=False).mean() > 0.5
        # Trees may each have a position of their own, and then it names no plot.
        if shared or not (blocked or phenotypes.has("plant")):
            plots["plot"] = spots.where((plots["row"] != "") & (plots["column"] != ""), "")
    return plots.sort_values(["trial", "line", "replicate", "block", "row", "column", "value"])


def screen_trait(phenotypes: Phenotypes, trait: str, adjustment: Adjustment) -> Screening:
    """Screen a trait's values as they were typed, before any correction can disguise a 0 or a 999."""
    typed = phenotypes.values[trait]
    if not adjustment.screened:
        return Screening.unchanged(typed)
    found = screen(phenotypes.plots.assign(value=typed), adjustment.kept)
    excluded = list(adjustment.excluded)
    # A record that the user excluded stays in the table, so that it can be restored.
    values = found.values.fillna(typed[typed.index.isin(excluded)])
    return Screening(values, found.findings.drop(excluded, errors="ignore"))


def screen_inputs(phenotypes: Phenotypes, trait: str, adjustment: Adjustment) -> tuple[Phenotypes, pd.DataFrame]:
    """The phenotypes with the trait, its covariates and its moisture screened, and the table of what changed."""
    names = [trait, *adjustment.covariates, *([adjustment.moisture.trait] if adjustment.moisture else [])]
    traits = list(dict.fromkeys(phenotypes.find_trait(name) for name in names))
    screened, table = screen_traits(phenotypes, traits, kept=adjustment.kept, screened=adjustment.screened)
    # A record that the user excluded keeps its value, so that it can be listed and restored.
    excluded = phenotypes.values[phenotypes.values.index.isin(adjustment.excluded)]
    values = screened.values.fillna(excluded) if len(excluded) else screened.values
    return replace(screened, values=values), table[~table["record"].isin(adjustment.excluded)]


def corrected_plots(
    phenotypes: Phenotypes, trait: str, adjustment: Adjustment, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with their `value` and whether they are `excluded`, and their covariates.

    Records that the screening sets aside are not among them. `screen_inputs` lists those.
    """
    trait = phenotypes.find_trait(trait)
    covariates = list(dict.fromkeys(phenotypes.find_trait(name) for name in adjustment.covariates))
    moisture = phenotypes.find_trait(adjustment.moisture.trait) if adjustment.moisture else None
    if trait in (*covariates, moisture):
        raise InputError(f"{quoted(trait)} cannot be corrected for itself. Choose another covariate or moisture.")
    phenotypes, changes = screen_inputs(phenotypes, trait, adjustment)
    notes += set_aside_notes(changes)
    values = phenotypes.values[trait] * adjustment.factor
    if moisture and adjustment.moisture:
        water = checked_percentages(phenotypes, moisture, values.notna())
        if lacking := int((values.notna() & water.isna()).sum()):
            notes.append(f"{quoted(moisture)} is missing for {counted(lacking, 'record')}: left out.")
        values = values * (100 - water) / (100 - adjustment.moisture.standard)
    plots = labelled_values(phenotypes, transformed(values, adjustment.transformation, trait))
    if plots.empty:
        raise InputError(f"{phenotypes.source}: no row has a value for {quoted(trait)}. Choose another trait.")
    plots["se"] = _reported_errors(phenotypes, trait, values[plots.index], adjustment.transformation)
    plots["excluded"] = plots.index.isin(adjustment.excluded)
    if gone := len(set(adjustment.excluded).difference(phenotypes.plots.index)):
        notes.append(f"The files have changed, so {counted(gone, 'earlier exclusion')} could not be applied.")
    if gone := len(set(adjustment.kept).difference(phenotypes.plots.index)):
        notes.append(f"The files have changed, so {counted(gone, 'record')} kept earlier had to be screened afresh.")
    return plots, phenotypes.values.loc[plots.index, covariates]


def _reported_errors(
    phenotypes: Phenotypes, trait: str, values: pd.Series, transformation: Transformation
) -> pd.Series:
    """The standard errors that came with the means, rescaled as those were to give `values`, and then transformed."""
    if trait not in phenotypes.reported_errors:
        return pd.Series(math.nan, values.index)
    typed = phenotypes.reported_errors[trait].reindex(values.index)
    scales = (values / typed["value"].where(typed["value"] != 0)).abs()
    scales = scales.fillna(scales.groupby(phenotypes.plots["trial"]).transform("median"))
    return transformed(values + typed["se"] * scales, transformation, trait) - transformed(
        values, transformation, trait
    )


def checked_percentages(phenotypes: Phenotypes, trait: str, used: pd.Series) -> pd.Series:
    values = phenotypes.values[trait].where(used)
    for key, value in values[(values < 0) | (values >= 100)].head(1).items():
        raise InputError(f"{phenotypes.place(str(key), trait)}: {value:g} is no percentage from 0 to below 100.")
    if 0 < values.max() < 1:
        raise InputError(
            f"{phenotypes.source}, column {quoted(trait)}: every value is below 1, so these look like fractions. "
            "Give percentages, such as 14 for 14%."
        )
    return values
