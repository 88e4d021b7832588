"""What a saved model keeps of its training data, to line new candidates up with them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.environments import FACTS, Environments
from gs_core.domain.genotypes import Genotypes
from gs_core.methods.models.contract import Inputs, State

MOST_LINES = 2000
LABELS = ("lines", "markers", "counted_alleles", "other_alleles", "places")


@dataclass(frozen=True, eq=False)
class Reference:
    """`genotypes` are a sample of the `trained` lines, at the model's markers. `coding` is as in `Dataset`."""

    genotypes: Genotypes
    trained: tuple[str, ...]
    coding: str
    imputation: str
    environments: Environments
    maturity_groups: pd.Series

    @classmethod
    def of(cls, inputs: Inputs, coding: str) -> "Reference":
        matrix, trained = inputs.markers, sorted(inputs.frequent_lines)
        sample = [trained[at] for at in np.sort(np.random.default_rng(0).permutation(len(trained))[:MOST_LINES])]
        genotypes = matrix.genotypes.select(sample).at_markers(matrix.panel.markers)
        groups = inputs.maturity_groups[inputs.maturity_groups != ""]
        placed = with_places(genotypes, inputs.marker_map)
        return cls(placed, tuple(trained), coding, inputs.rules.imputation, inputs.environments, groups)

    def state(self) -> State:
        known = self.environments
        table = known.table.assign(start=known.table["start"].astype(str)).astype(object)
        facts = {
            **{name: list(getattr(self.genotypes, name)) for name in LABELS},
            "ploidy": self.genotypes.ploidy,
            "trained": list(self.trained),
            "coding": self.coding,
            "imputation": self.imputation,
            "maturity_groups": self.maturity_groups.to_dict(),
            "environments": table.where(known.table.notna(), None).to_dict("index"),
            "properties": list(known.ground.columns),
            "variables": list(known.variables),
            "edges": list(known.edges),
        }
        ground = known.ground.reindex(table.index).to_numpy(float)
        return State(facts, {"dosages": self.genotypes.dosages, "ground": ground, "weather": known.weather})

    @classmethod
    def restore(cls, state: State) -> "Reference":
        facts, arrays = state.facts, state.arrays
        labels = {name: tuple(facts[name]) for name in LABELS}
        genotypes = Genotypes(dosages=arrays["dosages"], ploidy=facts["ploidy"], **labels)
        table = pd.DataFrame.from_dict(facts["environments"], "index").reindex(columns=list(FACTS))
        table = table.astype({name: float for name, blank in FACTS.items() if blank is np.nan})
        ground = pd.DataFrame(arrays["ground"], table.index, facts["properties"])
        environments = Environments(table, ground, arrays["weather"], tuple(facts["variables"]), tuple(facts["edges"]))
        groups = pd.Series(facts["maturity_groups"], dtype=str)
        return cls(genotypes, tuple(facts["trained"]), facts["coding"], facts["imputation"], environments, groups)


def with_places(genotypes: Genotypes, marker_map: pd.DataFrame | None) -> Genotypes:
    """From the map, if the genotype files gave none."""
    if genotypes.places or marker_map is None:
        return genotypes
    places = marker_map["chromosome"] + ":" + marker_map["position"].map("{:.15g}".format)
    return replace(genotypes, places=tuple(places.reindex(list(genotypes.markers)).fillna("")))
