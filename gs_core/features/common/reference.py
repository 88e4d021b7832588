"""What a saved model keeps of its training data, so that new candidates can be aligned to them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.environments import FACTS, Environments
from gs_core.domain.genotypes import Genotypes
from gs_core.methods.models.contract import Inputs, State

MOST_LINES = 2000
# The fields of `Genotypes` that are text.
LABELS = ("lines", "markers", "counted_alleles", "other_alleles", "places")


@dataclass(frozen=True, eq=False)
class Reference:
    """The training data as far as scoring needs them.

    `genotypes` are a sample of the `trained` lines, at the model's markers. `coding` is as in `Dataset`.
    """

    genotypes: Genotypes
    trained: tuple[str, ...]
    coding: str
    imputation: str
    environments: Environments
    maturity_groups: pd.Series

    @classmethod
    def of(cls, inputs: Inputs, coding: str) -> "Reference":
        """Take the reference from a run's inputs, with the genotypes of at most `MOST_LINES` training lines."""
        trained = sorted(inputs.frequent_lines)
        positions = np.random.default_rng(0).permutation(len(trained))[:MOST_LINES]
        sample = [trained[position] for position in np.sort(positions)]
        genotypes = inputs.markers.genotypes.select(sample).at_markers(inputs.markers.panel.markers)
        return cls(
            genotypes=with_places(genotypes, inputs.marker_map),
            trained=tuple(trained),
            coding=coding,
            imputation=inputs.rules.imputation,
            environments=inputs.environments,
            maturity_groups=inputs.maturity_groups[inputs.maturity_groups != ""],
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
        }
        ground = environments.ground.reindex(table.index).to_numpy(float)
        return State(facts, {"dosages": self.genotypes.dosages, "ground": ground, "weather": environments.weather})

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
        return cls(
            genotypes=genotypes,
            trained=tuple(facts["trained"]),
            coding=facts["coding"],
            imputation=facts["imputation"],
            environments=environments,
            maturity_groups=pd.Series(facts["maturity_groups"], dtype=str),
        )


def with_places(genotypes: Genotypes, marker_map: pd.DataFrame | None) -> Genotypes:
    """Give the markers their places, as chromosome:position, from a map. Places from the genotype files are kept."""
    if genotypes.places or marker_map is None:
        return genotypes
    places = marker_map["chromosome"] + ":" + marker_map["position"].map("{:.15g}".format)
    return replace(genotypes, places=tuple(places.reindex(list(genotypes.markers)).fillna("")))
