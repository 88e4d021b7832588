"""What a user asks of the design of a cheap panel."""

from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.domain.pedigree import all_parents
from gs_core.features.data import DataSpec, GenotypeSet
from gs_core.methods.imputation.from_parents import DENSE
from gs_core.methods.imputation.planned_crosses import Offspring

PANEL_SIZES = (10, 5000)
USUAL_SIZE = 300
MOST_PARENTS = 200


@dataclass(frozen=True)
class PanelSpec:
    """A panel of `size` markers for crosses among the `parents`. It has the `required` markers, whatever they tell.

    It serves any pair of the parents or, with `recorded_crosses`, those that the pedigree has. Without a kind of
    `offspring`, inbred parents give doubled haploids, and heterozygous ones F1s.
    """

    data: DataSpec
    parents: tuple[str, ...]
    size: int = USUAL_SIZE
    offspring: Offspring | None = None
    recorded_crosses: bool = False
    required: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        """The run's name in lists of jobs."""
        return tr("Panel of {markers:,} markers for {parents:,} parents", markers=self.size, parents=len(self.parents))


def possible_parents(loaded: GenotypeSet) -> pd.Index:
    """List the lines with enough calls to be imputed from. Refuse data for which no panel can be designed."""
    if loaded.genotypes.ploidy != 2:
        raise InputError(Message("panel_design.not_diploid"))
    if loaded.marker_map is None:
        raise InputError(Message("panel_design.no_map"))
    return loaded.genotypes.line_index[loaded.genotypes.call_rates >= DENSE]


def proposed_parents(loaded: GenotypeSet) -> tuple[str, ...]:
    """Propose the dense lines that the pedigree has as parents or, failing those, all dense lines if they are few."""
    dense = possible_parents(loaded)
    parents = dense[dense.isin(all_parents(loaded.pedigree))]
    if len(parents) < 2:
        parents = dense
    return tuple(parents) if len(parents) <= MOST_PARENTS else ()


def checked_crosses(spec: PanelSpec, loaded: GenotypeSet) -> list[tuple[str, str]]:
    """List the crosses that the panel is for. Refuse a spec that cannot be met."""
    lacking = pd.Index(spec.parents).difference(possible_parents(loaded))
    if len(lacking):
        raise InputError(Message("panel_design.parents_not_dense", lines=lacking, least=DENSE))
    parents = sorted(set(spec.parents))
    if not 2 <= len(parents) <= MOST_PARENTS:
        raise InputError(Message("panel_design.parents_out_of_range", most=MOST_PARENTS))
    unknown = pd.Index(spec.required).difference(list(loaded.genotypes.markers))
    if len(unknown):
        raise InputError(Message("panel_design.unknown_markers", markers=unknown))
    least = max(PANEL_SIZES[0], len(set(spec.required)))
    if not least <= spec.size <= PANEL_SIZES[1]:
        raise InputError(Message("panel_design.size_out_of_range", least=least, most=PANEL_SIZES[1]))
    if not spec.recorded_crosses:
        return list(combinations(parents, 2))
    recorded = recorded_crosses(loaded, spec.parents)
    if not recorded:
        raise InputError(Message("panel_design.no_recorded_cross"))
    return recorded


def recorded_crosses(loaded: GenotypeSet, parents: tuple[str, ...]) -> list[tuple[str, str]]:
    """List the pedigree's crosses between two of these parents. Reciprocal crosses count as one."""
    if loaded.pedigree is None:
        return []
    pairs = loaded.pedigree[["mother", "father"]].drop_duplicates()
    pairs = pairs[pairs.isin(parents).all(axis=1) & (pairs["mother"] != pairs["father"])]
    return sorted({(min(pair), max(pair)) for pair in pairs.to_numpy()})
