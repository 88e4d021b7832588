"""Genetic distances between markers, from a map in any unit."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

Unit = Literal["cM", "M", "Mb", "bp"]
# A chromosome has one or two crossovers a gamete whatever its size in bases, so no one rate suits all crops.
TYPICAL_CHROMOSOME_CM = 150
MIN_PLAUSIBLE_CM = 20
MAX_PLAUSIBLE_CM = 1000
# A map that names no unit is taken to be in base pairs if a position exceeds this.
MIN_BASE_PAIRS = 10_000
MORGANS = Message("linkage.morgans")


@dataclass(frozen=True)
class MapRules:
    """The unit of a map's positions, and the recombination rate for a physical map. None means inferred."""

    unit: Unit | None = None
    cm_per_mb: float | None = None

    def __post_init__(self) -> None:
        if self.cm_per_mb is not None and not 0 < self.cm_per_mb <= 1000:
            raise InputError(Message("linkage.bad_rate"))


@dataclass(frozen=True, eq=False)
class Linkage:
    """The genetic distances between neighbouring markers.

    `order` puts the markers in map order, and `gaps` are the morgans before each of them in that order.
    A gap is infinite at the start of a chromosome, and around a marker that is not `placed`.
    """

    order: np.ndarray
    gaps: np.ndarray
    placed: np.ndarray

    @classmethod
    def of(cls, chromosomes: pd.Series, centimorgans: pd.Series) -> "Linkage":
        """Build it from each marker's chromosome and position in cM, which is NaN for an unplaced marker."""
        codes = pd.factorize(chromosomes)[0]
        positions = centimorgans.to_numpy(float)
        order = np.lexsort((positions, codes))
        gaps = np.diff(positions[order], prepend=np.nan) / 100
        starts_chromosome = np.diff(codes[order], prepend=-2) != 0
        gaps[np.isnan(gaps) | starts_chromosome] = np.inf
        return cls(order, gaps, ~np.isnan(positions))


def linkage_of(
    marker_map: pd.DataFrame | None, markers: pd.Index, rules: MapRules, named_unit: Unit | None = None
) -> tuple[Linkage, list[Message]]:
    """Return the linkage between the markers, and what was assumed about the map.

    `named_unit` is the unit in the heading of the map's positions, if it has one.
    """
    if marker_map is None or not markers.isin(marker_map.index).any():
        nowhere = pd.Series(np.nan, markers)
        return Linkage.of(nowhere, nowhere), []
    assumptions: list[Message] = []
    centimorgans = _centimorgans(marker_map, rules, named_unit, assumptions)
    length = _typical_length(centimorgans, marker_map["chromosome"])
    if not MIN_PLAUSIBLE_CM <= length <= MAX_PLAUSIBLE_CM:
        assumptions.append(Message("linkage.unusual_length", length=length))
    return Linkage.of(marker_map["chromosome"].reindex(markers), centimorgans.reindex(markers)), assumptions


def _centimorgans(
    marker_map: pd.DataFrame, rules: MapRules, named: Unit | None, assumptions: list[Message]
) -> pd.Series:
    """Convert the map's positions to cM, and add what that assumes to `assumptions`."""
    positions = marker_map["position"]
    chromosomes = marker_map["chromosome"]
    # PLINK fills the column with zeros where there is no genetic map.
    if "cm" in marker_map and marker_map["cm"].nunique() > 1 and rules.unit not in ("Mb", "bp"):
        filled = pd.concat([_interpolated_cm(rows) for _, rows in marker_map.groupby("chromosome")])
        assumptions.append(Message("linkage.genetic_positions", unit=MORGANS if rules.unit == "M" else "cM"))
        n_filled = int(filled.count() - marker_map["cm"].count())
        if n_filled:
            assumptions.append(Message("linkage.interpolated", count=n_filled))
        return filled * (100 if rules.unit == "M" else 1)
    unit = rules.unit or named or ("bp" if positions.max() > MIN_BASE_PAIRS else "cM")
    unit_name = MORGANS if unit == "M" else unit
    if rules.unit or named:
        assumptions.append(Message("linkage.unit_known", unit=unit_name))
    else:
        assumptions.append(Message("linkage.unit_guessed", unit=unit_name))
    if unit in ("cM", "M"):
        return positions * (100 if unit == "M" else 1)
    megabases = positions / (1e6 if unit == "bp" else 1)
    rate = rules.cm_per_mb or TYPICAL_CHROMOSOME_CM / (_typical_length(megabases, chromosomes) or 1)
    if rules.cm_per_mb:
        assumptions.append(Message("linkage.rate_given", rate=rate))
    else:
        assumptions.append(Message("linkage.rate_guessed", rate=rate, length=TYPICAL_CHROMOSOME_CM))
    return megabases * rate


def _interpolated_cm(rows: pd.DataFrame) -> pd.Series:
    """Return one chromosome's genetic positions, with missing ones interpolated from the physical positions."""
    known = rows.dropna().sort_values("position")
    if known["cm"].nunique() < 2:
        return rows["cm"]
    return rows["cm"].fillna(pd.Series(np.interp(rows["position"], known["position"], known["cm"]), rows.index))


def _typical_length(positions: pd.Series, chromosomes: pd.Series) -> float:
    """Return the mean length of a chromosome, weighted by length so that scaffolds count for little."""
    ends = positions.groupby(chromosomes).max()
    return float((ends**2).sum() / (ends.sum() or 1))
