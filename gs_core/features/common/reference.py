"""What a saved model keeps of its training data, so that new candidates can be aligned to them."""

from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd

from gs_core.domain.environments import FACTS, Environments
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.pedigree import all_parents
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.linkage import Linkage, MapRules, Unit, linkage_of
from gs_core.methods.imputation.from_parents import DENSE
from gs_core.methods.models.contract import Inputs, State

MOST_LINES = 2000
MOST_RELATIVES = 500
# The fields of `Genotypes` that are text.
LABELS = ("lines", "markers", "counted_alleles", "other_alleles", "places")


@dataclass(frozen=True, eq=False)
class Reference:
    """The training data as far as scoring needs them.

    `genotypes` are a sample of the `trained` lines, at the model's markers. `coding` is as in `Dataset`.
    Sparse candidates are imputed from those lines and from further dense `relatives`, with the `pedigree` and the
    `linkage` between the markers. `families` names those lines' families. Models of format 1 have none of these.
    """

    genotypes: Genotypes
    trained: tuple[str, ...]
    coding: str
    imputation: str
    environments: Environments
    maturity_groups: pd.Series
    relatives: Genotypes | None = None
    pedigree: pd.DataFrame | None = None
    linkage: Linkage | None = None
    families: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))

    @classmethod
    def of(cls, inputs: Inputs, coding: str, calls: Genotypes | None = None, unit: Unit | None = None) -> "Reference":
        """Take the reference from a run's inputs, with the genotypes of at most `MOST_LINES` training lines.

        If the inputs' panels were imputed, the `calls` as read are kept. `unit` is from the map's heading.
        """
        trained = sorted(inputs.frequent_lines)
        positions = np.random.default_rng(0).permutation(len(trained))[:MOST_LINES]
        sample = [trained[position] for position in np.sort(positions)]
        calls = calls or inputs.markers.genotypes
        markers = inputs.markers.panel.markers
        genotypes = calls.select(sample).at_markers(markers)
        relatives = _dense_relatives(calls, sample, inputs.pedigree)
        linkage, _ = linkage_of(inputs.marker_map, pd.Index(markers), MapRules(), unit)
        return cls(
            genotypes=with_places(genotypes, inputs.marker_map),
            trained=tuple(trained),
            coding=coding,
            imputation=inputs.rules.imputation,
            environments=inputs.environments,
            maturity_groups=inputs.maturity_groups[inputs.maturity_groups != ""],
            relatives=calls.select(relatives).at_markers(markers) if len(relatives) else None,
            pedigree=inputs.pedigree,
            linkage=linkage if linkage.placed.any() else None,
            families=inputs.families[inputs.families.index.isin([*sample, *relatives])],
        )

    def state(self) -> State:
        """Turn the reference into JSON values and arrays."""
        environments = self.environments
        table = environments.table.assign(start=environments.table["start"].astype(str)).astype(object)
        facts = {
            **{name: list(getattr(self.genotypes, name)) for name in LABELS},
            "ploidy": self.genotypes.ploidy,
            "trained": list(self.trained),
            "coding": self.coding,
            "imputation": self.imputation,
            "maturity_groups": self.maturity_groups.to_dict(),
            "environments": table.where(environments.table.notna(), None).to_dict("index"),
            "properties": list(environments.ground.columns),
            "variables": list(environments.variables),
            "edges": list(environments.edges),
            "relatives": list(self.relatives.lines) if self.relatives else [],
            "pedigree": None if self.pedigree is None else self.pedigree.to_dict("split"),
            "families": self.families.to_dict(),
        }
        ground = environments.ground.reindex(table.index).to_numpy(float)
        arrays = {"dosages": self.genotypes.dosages, "ground": ground, "weather": environments.weather}
        if self.relatives:
            arrays["relatives"] = self.relatives.dosages
        if self.linkage:
            arrays |= {f"linkage/{part.name}": getattr(self.linkage, part.name) for part in fields(Linkage)}
        return State(facts, arrays)

    @classmethod
    def restore(cls, state: State) -> "Reference":
        """Rebuild a reference from what `state` gave."""
        facts = state.facts
        arrays = state.arrays
        labels = {name: tuple(facts[name]) for name in LABELS}
        genotypes = Genotypes(dosages=arrays["dosages"], ploidy=facts["ploidy"], **labels)
        table = pd.DataFrame.from_dict(facts["environments"], "index").reindex(columns=list(FACTS))
        table = table.astype({name: float for name, blank in FACTS.items() if blank is np.nan})
        ground = pd.DataFrame(arrays["ground"], table.index, facts["properties"])
        environments = Environments(table, ground, arrays["weather"], tuple(facts["variables"]), tuple(facts["edges"]))
        relatives = None
        if facts.get("relatives"):
            relatives = replace(genotypes, lines=tuple(facts["relatives"]), dosages=arrays["relatives"])
        linkage = state.arrays_under("linkage/")
        return cls(
            genotypes=genotypes,
            trained=tuple(facts["trained"]),
            coding=facts["coding"],
            imputation=facts["imputation"],
            environments=environments,
            maturity_groups=pd.Series(facts["maturity_groups"], dtype=str),
            relatives=relatives,
            pedigree=pd.DataFrame(**facts["pedigree"]) if facts.get("pedigree") else None,
            linkage=Linkage(**linkage) if linkage else None,
            families=pd.Series(facts.get("families", {}), dtype=str),
        )


def _dense_relatives(calls: Genotypes, sample: list[str], pedigree: pd.DataFrame | None) -> pd.Index:
    """Choose up to `MOST_RELATIVES` dense lines outside the sample, with the pedigree's parents first."""
    dense = calls.line_index[calls.call_rates >= DENSE].difference(sample)
    is_parent = dense.isin(all_parents(pedigree))
    parents = dense[is_parent][:MOST_RELATIVES]
    others = dense[~is_parent]
    return parents.union(others[spread_over(len(others), MOST_RELATIVES - len(parents))])


def with_places(genotypes: Genotypes, marker_map: pd.DataFrame | None) -> Genotypes:
    """Give the markers their places, as chromosome:position, from a map. Places from the genotype files are kept."""
    if genotypes.places or marker_map is None:
        return genotypes
    places = marker_map["chromosome"] + ":" + marker_map["position"].map("{:.15g}".format)
    return replace(genotypes, places=tuple(places.reindex(list(genotypes.markers)).fillna("")))
