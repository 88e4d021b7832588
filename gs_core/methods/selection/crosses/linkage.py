"""Genetic distances between markers, from a map in any unit."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, counted

Unit = Literal["cM", "M", "Mb", "bp"]
# A chromosome has one or two crossovers a gamete whatever its size in bases, so no one rate suits all crops.
USUAL_CHROMOSOME = 150
PLAUSIBLE_CHROMOSOME, LEAST_BASES = (20, 1000), 10_000


@dataclass(frozen=True)
class MapRules:
    """What is None is found from the map."""

    unit: Unit | None = None
    cm_per_mb: float | None = None

    def __post_init__(self) -> None:
        if self.cm_per_mb is not None and not 0 < self.cm_per_mb <= 1000:
            raise InputError("The recombination rate (--cm-per-mb) must be above 0 and at most 1,000 cM for each Mb.")


@dataclass(frozen=True, eq=False)
class Linkage:
    """`order` puts the markers in map order, and `gaps` are the morgans before each of them in that order.

    A gap is infinite at the start of a chromosome, and around a marker that is not `placed`.
    """

    order: np.ndarray
    gaps: np.ndarray
    placed: np.ndarray

    @classmethod
    def of(cls, chromosomes: pd.Series, centimorgans: pd.Series) -> "Linkage":
        codes, places = pd.factorize(chromosomes)[0], centimorgans.to_numpy(float)
        order = np.lexsort((places, codes))
        gaps = np.diff(places[order], prepend=np.nan) / 100
        gaps[np.isnan(gaps) | (np.diff(codes[order], prepend=-2) != 0)] = np.inf
        return cls(order, gaps, ~np.isnan(places))


def linkage_of(
    marker_map: pd.DataFrame | None, markers: pd.Index, rules: MapRules, named_unit: Unit | None = None
) -> tuple[Linkage, list[str]]:
    """With what was assumed. `named_unit` is the one in the heading of the map's positions."""
    if marker_map is None or not markers.isin(marker_map.index).any():
        nowhere = pd.Series(np.nan, markers)
        return Linkage.of(nowhere, nowhere), []
    said: list[str] = []
    centimorgans = _centimorgans(marker_map, rules, named_unit, said)
    length = _usual_length(centimorgans, marker_map["chromosome"])
    if not PLAUSIBLE_CHROMOSOME[0] <= length <= PLAUSIBLE_CHROMOSOME[1]:
        said.append(
            f"That makes a chromosome about {length:.3g} cM long, which is unusual. Check the unit (--map-unit)."
        )
    return Linkage.of(marker_map["chromosome"].reindex(markers), centimorgans.reindex(markers)), said


def _centimorgans(marker_map: pd.DataFrame, rules: MapRules, named: Unit | None, said: list[str]) -> pd.Series:
    positions, chromosomes = marker_map["position"], marker_map["chromosome"]
    # PLINK fills the column with zeros where there is no genetic map.
    if "cm" in marker_map and marker_map["cm"].nunique() > 1 and rules.unit not in ("Mb", "bp"):
        filled = pd.concat([_between(rows) for _, rows in marker_map.groupby("chromosome")])
        said.append(f"Distances come from the map's genetic positions, in {'morgans' if rules.unit == 'M' else 'cM'}.")
        if n_filled := int(filled.count() - marker_map["cm"].count()):
            said.append(f"{counted(n_filled, 'marker')} without one got it from their neighbours' physical positions.")
        return filled * (100 if rules.unit == "M" else 1)
    unit = rules.unit or named or ("bp" if positions.max() > LEAST_BASES else "cM")
    told = "are in" if rules.unit or named else "name no unit, and by their size are taken to be in"
    said.append(f"The map's positions {told} {'morgans' if unit == 'M' else unit} (--map-unit).")
    if unit in ("cM", "M"):
        return positions * (100 if unit == "M" else 1)
    megabases = positions / (1e6 if unit == "bp" else 1)
    rate = rules.cm_per_mb or USUAL_CHROMOSOME / (_usual_length(megabases, chromosomes) or 1)
    why = "" if rules.cm_per_mb else f", which makes a typical chromosome {USUAL_CHROMOSOME} cM long"
    said.append(
        f"Without a genetic map, crossovers are taken to fall evenly at {rate:.3g} cM per Mb{why} (--cm-per-mb)."
    )
    return megabases * rate


def _between(rows: pd.DataFrame) -> pd.Series:
    """One chromosome's genetic positions, with the gaps filled linearly."""
    known = rows.dropna().sort_values("position")
    if known["cm"].nunique() < 2:
        return rows["cm"]
    return rows["cm"].fillna(pd.Series(np.interp(rows["position"], known["position"], known["cm"]), rows.index))


def _usual_length(positions: pd.Series, chromosomes: pd.Series) -> float:
    """Weighted by length, so that scaffolds count for little."""
    ends = positions.groupby(chromosomes).max()
    return float((ends**2).sum() / (ends.sum() or 1))
