"""Models that are saved as their training data and seed, and fitted again on loading: they have no safe format."""

from abc import abstractmethod
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from gs_core.data.context import Context
from gs_core.data.genotypes import Genotypes
from gs_core.data.relationship import Relationship
from gs_core.genetics.matrix import MarkerMatrix
from gs_core.models.contract import FitReport, Inputs, Model, State, panel_state, restore_panel


class Refitted(Model):
    """`learned` keeps, as JSON values, what was slow to find, so that `learn` can skip it the second time."""

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        self.records, self.inputs, self.seed = records, inputs, context.seed
        self.learned: dict[str, Any] = {}
        self.learn(context)

    @abstractmethod
    def learn(self, context: Context) -> None:
        """From `records` and `inputs`."""

    def lines_used(self) -> pd.Index:
        """Those whose markers `learn` looks at."""
        return pd.Index(self.records["line"].unique())

    def state(self) -> State:
        inputs, records = self.inputs, self.records
        facts = {
            "records": {name: records[name].tolist() for name in ("line", "environment", "trait")},
            "seed": self.seed,
            "learned": self.learned,
            "report": asdict(self.report),
            **{name: _table_facts(getattr(inputs, name)) for name in ("pedigree", "hybrids")},
            "omics": {name: [list(table.index), list(table)] for name, table in inputs.omics.items()},
        }
        arrays = {name: records[name].to_numpy(float) for name in ("value", "weight")}
        arrays |= {f"omics {at}": table.to_numpy() for at, table in enumerate(inputs.omics.values())}
        state = State(facts, arrays)
        if inputs.relationship:
            state |= State({"related": list(inputs.relationship.line_index)}, {"related": inputs.relationship.values})
        if inputs.genotypes is None:
            return state
        lines = inputs.markers.select(inputs.markers.line_index.intersection(self.lines_used()))
        return (
            state
            | panel_state(inputs.markers.panel)
            | State({"lines": list(lines.lines)}, {"dosages": lines.dosages()})
        )

    def restore(self, state: State) -> None:
        facts, arrays = state.facts, state.arrays
        self.records = pd.DataFrame(facts["records"] | {name: arrays[name] for name in ("value", "weight")})
        pedigree, hybrids = (facts[name] and pd.DataFrame(**facts[name]) for name in ("pedigree", "hybrids"))
        omics = {
            name: pd.DataFrame(arrays[f"omics {at}"], *axes) for at, (name, axes) in enumerate(facts["omics"].items())
        }
        related = Relationship(pd.Index(facts["related"]), arrays["related"]) if "related" in facts else None
        self.inputs = Inputs(relationship=related, pedigree=pedigree, hybrids=hybrids, omics=omics)
        if "lines" in facts:
            panel = restore_panel(state)
            genotypes = Genotypes(
                tuple(facts["lines"]), panel.markers, arrays["dosages"], panel.ploidy, panel.counted_alleles
            )
            self.inputs = replace(self.inputs, genotypes=genotypes)
            vars(self.inputs)["markers"] = MarkerMatrix(genotypes, panel)
        self.seed, self.learned = facts["seed"], facts["learned"]
        self.learn(Context(self.seed, "cpu"))
        self.report = FitReport(**facts["report"] | {"notes": tuple(facts["report"]["notes"])})


def _table_facts(table: pd.DataFrame | None) -> dict[str, list] | None:
    return None if table is None else table.to_dict("split")
