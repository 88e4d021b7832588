"""What a saved model keeps of its inputs: relatives, omics, and the markers of the lines that it learned from."""

from dataclasses import replace

import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.domain.relationship import Relationship
from gs_core.methods.genetics.matrix import MarkerMatrix
from gs_core.methods.models.contract import Inputs, State, panel_state, restore_panel


def inputs_state(inputs: Inputs, lines: pd.Index) -> State:
    """Write the pedigree, hybrids, omics and relationships, and the dosages of these `lines`, as a state."""
    facts = {
        "pedigree": _table_facts(inputs.pedigree),
        "hybrids": _table_facts(inputs.hybrids),
        "omics": {name: [list(table.index), list(table)] for name, table in inputs.omics.items()},
    }
    state = State(facts, {f"omics {number}": table.to_numpy() for number, table in enumerate(inputs.omics.values())})
    if inputs.relationship:
        state |= State({"related": list(inputs.relationship.line_index)}, {"related": inputs.relationship.values})
    if inputs.genotypes is None:
        return state
    rows = inputs.markers.select(inputs.markers.line_index.intersection(lines))
    return state | panel_state(inputs.markers.panel) | State({"lines": list(rows.lines)}, {"dosages": rows.dosages()})


def restore_inputs(state: State) -> Inputs:
    """Rebuild the inputs that `inputs_state` wrote."""
    facts = state.facts
    arrays = state.arrays
    pedigree = _table_from(facts["pedigree"])
    hybrids = _table_from(facts["hybrids"])
    omics = {}
    for number, (name, (lines, columns)) in enumerate(facts["omics"].items()):
        omics[name] = pd.DataFrame(arrays[f"omics {number}"], lines, columns)
    related = Relationship(pd.Index(facts["related"]), arrays["related"]) if "related" in facts else None
    inputs = Inputs(relationship=related, pedigree=pedigree, hybrids=hybrids, omics=omics)
    if "lines" not in facts:
        return inputs
    panel = restore_panel(state)
    genotypes = Genotypes(tuple(facts["lines"]), panel.markers, arrays["dosages"], panel.ploidy, panel.counted_alleles)
    inputs = replace(inputs, genotypes=genotypes)
    # Fills the cached property, since quality control on the saved lines alone would choose another panel.
    vars(inputs)["markers"] = MarkerMatrix(genotypes, panel)
    return inputs


def _table_facts(table: pd.DataFrame | None) -> dict[str, list] | None:
    return None if table is None else table.to_dict("split")


def _table_from(facts: dict[str, list] | None) -> pd.DataFrame | None:
    return None if facts is None else pd.DataFrame(**facts)
