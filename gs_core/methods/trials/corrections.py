"""How one trait's plot values are prepared: moisture, units, covariates and plots to leave out."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.domain.traits import Target
from gs_core.methods.trials.set_aside import screen_traits, set_aside_notes
from gs_core.methods.trials.transformation import Transformation, scale_in_words, transformed

Spatial = Literal["none", "splines", "neighbours"]
SPATIAL_DESCRIPTIONS: dict[Spatial, Message] = {
    "none": Message("adjustment.design"),
    "splines": Message("adjustment.splines"),
    "neighbours": Message("adjustment.neighbours"),
}
KG_HA_IN_LB_ACRE = 0.45359237 / 0.40468564224
# Each conversion's new unit and factor. The PER_PLOT factors must still be divided by the plot's area in m².
PER_PLOT = {phrase("kg a plot to t/ha"): ("t/ha", 10.0), phrase("g a plot to kg/ha"): ("kg/ha", 10.0)}
CONVERSIONS = {
    **PER_PLOT,
    phrase("kg/ha to t/ha"): ("t/ha", 0.001),
    phrase("lb/acre to kg/ha"): ("kg/ha", KG_HA_IN_LB_ACRE),
    phrase("cwt/acre to t/ha"): ("t/ha", KG_HA_IN_LB_ACRE / 10),
    phrase("bu/acre of 60 lb (wheat, soybean) to kg/ha"): ("kg/ha", 60 * KG_HA_IN_LB_ACRE),
    phrase("bu/acre of 56 lb (maize, sorghum) to kg/ha"): ("kg/ha", 56 * KG_HA_IN_LB_ACRE),
    phrase("bu/acre of 48 lb (barley) to kg/ha"): ("kg/ha", 48 * KG_HA_IN_LB_ACRE),
    phrase("bu/acre of 32 lb (oats) to kg/ha"): ("kg/ha", 32 * KG_HA_IN_LB_ACRE),
}


@dataclass(frozen=True)
class Moisture:
    """A correction to a `standard` moisture, from the `trait` with each plot's. Both are in % of fresh weight."""

    trait: str
    standard: float = 13.0

    def __post_init__(self) -> None:
        if not 0 <= self.standard < 100:
            raise InputError(Message("adjustment.bad_moisture"))


@dataclass(frozen=True)
class Adjustment:
    """How a trait's plot values are corrected before and during the fit of their trial.

    Values are multiplied by `factor`, which puts them in `unit`, and are then transformed. `excluded` has the keys of
    the records to leave out. `kept` has those of the records that the screening for gross errors and wrong units must
    not change. If `screened` is False, there is no screening.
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
            raise InputError(Message("adjustment.bad_factor"))

    def __str__(self) -> str:
        return str(self.description)

    @property
    def further_traits(self) -> tuple[str, ...]:
        """The other traits whose values go into the correction: the covariates, and then the moisture."""
        return (*self.covariates, self.moisture.trait) if self.moisture else self.covariates

    def fitted_target(self, target: Target, trait: str) -> Target:
        """Put a target, whose optimum is in the unit of the files, on the scale on which the trait is fitted."""
        if target.optimum is None:
            return target
        (optimum,) = transformed(pd.Series([target.optimum * self.factor]), self.transformation, trait)
        return Target("optimum", float(optimum))

    @property
    def description(self) -> Message:
        """What the values are adjusted for, as in "the design, 13% moisture"."""
        parts = [SPATIAL_DESCRIPTIONS[self.spatial]]
        parts += [Message("adjustment.covariate", name=name) for name in self.covariates]
        if self.moisture:
            parts.append(Message("adjustment.moisture", standard=self.moisture.standard))
        if self.factor != 1:
            parts.append(Message("adjustment.factor", factor=self.factor))
        if self.excluded:
            parts.append(Message("adjustment.excluded", count=len(self.excluded)))
        if self.kept and self.screened:
            parts.append(Message("adjustment.kept", count=len(self.kept)))
        if self.transformation != "none":
            parts.append(scale_in_words(self.transformation))
        if not self.screened:
            parts.append(Message("adjustment.unscreened"))
        return Message("adjustment.parts", parts=parts)


def labelled_values(phenotypes: Phenotypes, values: pd.Series) -> pd.DataFrame:
    """The records that have a value, with `value` and `is_check`. Parents count as checks.

    Without a column of plots, row and column name the plot, unless they seem to be the positions of single plants. The
    records are sorted by their labels, so that no result depends on the order of the file.
    """
    plots = phenotypes.plots.assign(value=values).dropna(subset="value")
    plots["is_check"] = plots["line"].map(phenotypes.lines["entry_type"]) != CANDIDATE
    if not phenotypes.has("plot") and phenotypes.has("row") and phenotypes.has("column"):
        positions = "row " + plots["row"] + ", column " + plots["column"]
        blocked = phenotypes.has("replicate") or phenotypes.has("block")
        positions_repeat = plots.duplicated(["trial", "line", "row", "column", "cycle"], keep=False).mean() > 0.5
        # Trees may each have a position of their own, and then it names no plot.
        if positions_repeat or not (blocked or phenotypes.has("plant")):
            plots["plot"] = positions.where((plots["row"] != "") & (plots["column"] != ""), "")
    return plots.sort_values(["trial", "line", "replicate", "block", "row", "column", "value"])


def screen_inputs(phenotypes: Phenotypes, trait: str, adjustment: Adjustment) -> tuple[Phenotypes, pd.DataFrame]:
    """Screen the trait, its covariates and its moisture. Return the screened phenotypes, and what changed."""
    names = [trait, *adjustment.further_traits]
    traits = list(dict.fromkeys(phenotypes.find_trait(name) for name in names))
    screened, table = screen_traits(phenotypes, traits, kept=adjustment.kept, screened=adjustment.screened)
    # A record that the user excluded keeps its value, so that it can be listed and restored.
    excluded = phenotypes.values[phenotypes.values.index.isin(adjustment.excluded)]
    values = screened.values.fillna(excluded) if len(excluded) else screened.values
    return replace(screened, values=values), table[~table["record"].isin(adjustment.excluded)]


def corrected_plots(
    phenotypes: Phenotypes, trait: str, adjustment: Adjustment, notes: list[Message]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Screen and correct a trait. Return its records, with `value`, `se` and `excluded`, and their covariates.

    Records that the screening sets aside are not among them. `screen_inputs` lists those.
    """
    trait = phenotypes.find_trait(trait)
    covariates = list(dict.fromkeys(phenotypes.find_trait(name) for name in adjustment.covariates))
    moisture = phenotypes.find_trait(adjustment.moisture.trait) if adjustment.moisture else None
    if trait in (*covariates, moisture):
        raise InputError(Message("adjustment.for_itself", trait=trait))
    phenotypes, changes = screen_inputs(phenotypes, trait, adjustment)
    notes += set_aside_notes(changes)
    values = phenotypes.values[trait] * adjustment.factor
    if moisture and adjustment.moisture:
        water = checked_percentages(phenotypes, moisture, values.notna())
        n_lacking = int((values.notna() & water.isna()).sum())
        if n_lacking:
            notes.append(Message("trials.column_missing", column=moisture, count=n_lacking))
        values = values * (100 - water) / (100 - adjustment.moisture.standard)
    plots = labelled_values(phenotypes, transformed(values, adjustment.transformation, trait))
    if plots.empty:
        raise InputError(Message("trials.no_values", file=phenotypes.source, trait=trait))
    plots["se"] = _reported_errors(phenotypes, trait, values[plots.index], adjustment.transformation)
    plots["excluded"] = plots.index.isin(adjustment.excluded)
    notes += _lost_choice_notes(adjustment, phenotypes.plots.index)
    return plots, phenotypes.values.loc[plots.index, covariates]


def _lost_choice_notes(adjustment: Adjustment, records: pd.Index) -> list[Message]:
    """Say how many of the records that the user excluded or kept are no longer in the files."""
    notes = []
    n_excluded = len(set(adjustment.excluded).difference(records))
    if n_excluded:
        notes.append(Message("adjustment.exclusions_lost", count=n_excluded))
    n_kept = len(set(adjustment.kept).difference(records))
    if n_kept:
        notes.append(Message("adjustment.kept_lost", count=n_kept))
    return notes


def _reported_errors(
    phenotypes: Phenotypes, trait: str, values: pd.Series, transformation: Transformation
) -> pd.Series:
    """Put the standard errors that the file gave with its means on the scale of the fit.

    Each error is multiplied by the ratio of the corrected value in `values` to the file's value. It is then
    transformed, as the change in the transformed value over one standard error.
    """
    if trait not in phenotypes.reported_errors:
        return pd.Series(math.nan, values.index)
    reported = phenotypes.reported_errors[trait].reindex(values.index)
    scales = (values / reported["value"].where(reported["value"] != 0)).abs()
    scales = scales.fillna(scales.groupby(phenotypes.plots["trial"]).transform("median"))
    one_error_higher = values + reported["se"] * scales
    return transformed(one_error_higher, transformation, trait) - transformed(values, transformation, trait)


def checked_percentages(phenotypes: Phenotypes, trait: str, used: pd.Series) -> pd.Series:
    """A trait's values in the records `used`, which are refused unless they look like percentages."""
    values = phenotypes.values[trait].where(used)
    impossible = values[(values < 0) | (values >= 100)]
    if len(impossible):
        place = phenotypes.place(str(impossible.index[0]), trait)
        raise InputError(Message("adjustment.not_a_percentage", place=place, value=impossible.iloc[0]))
    if 0 < values.max() < 1:
        raise InputError(Message("adjustment.fractions", file=phenotypes.source, column=trait))
    return values
