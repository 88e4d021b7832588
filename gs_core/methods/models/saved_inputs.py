"""What a saved model keeps of its inputs: relatives, omics, and the markers of the lines that it learned from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import MISSING, Genotypes, blocks
from gs_core.domain.relationship import Relationship
from gs_core.methods.genetics.matrix import MarkerMatrix, MarkerRows
from gs_core.methods.models.contract import Inputs, State, panel_state, restore_panel

# Where the four calls of a byte lie, and the two bits of a missing call.
SHIFTS = np.array([0, 2, 4, 6], np.uint8)
PACKED_MISSING = 3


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
    return state | genotypes_state(rows)


def genotypes_state(lines: MarkerRows) -> State:
    """Write some lines' names, panel and dosages. Whole diploid calls are packed, four to a byte."""
    panel = lines.matrix.panel
    state = panel_state(panel) | State({"lines": list(lines.lines)}, {})
    if lines.matrix.genotypes.unrecovered is not None:
        state |= State({}, {"unrecovered": lines.matrix.genotypes.unrecovered_in(lines.lines)})
    if panel.ploidy > 2 or lines.matrix.genotypes.dosages.dtype != np.int8:
        return state | State({}, {"dosages": lines.dosages()})
    packed = np.zeros((len(lines), -(-lines.n_markers // len(SHIFTS))), np.uint8)
    for part in blocks(len(lines), lines.n_markers):
        codes = lines[part].dosages().view(np.uint8).clip(max=PACKED_MISSING)
        for place, shift in enumerate(SHIFTS):
            in_place = codes[:, place :: len(SHIFTS)]
            packed[part, : in_place.shape[1]] |= in_place << shift
    return state | State({}, {"packed_dosages": packed})


def restore_markers(state: State) -> MarkerMatrix:
    """Rebuild the lines that `genotypes_state` wrote. Plain `dosages` are used if the state has them."""
    panel = restore_panel(state)
    dosages = state.arrays.get("dosages")
    if dosages is None:
        packed = state.arrays["packed_dosages"]
        codes = np.arange(256, dtype=np.uint8)[:, None] >> SHIFTS & 3
        calls_of_byte = np.where(codes == PACKED_MISSING, MISSING, codes.astype(np.int8)).astype(np.int8)
        dosages = np.empty((len(packed), len(panel.markers)), np.int8)
        for part in blocks(*dosages.shape):
            calls = calls_of_byte.take(packed[part], axis=0)
            dosages[part] = calls.reshape(len(calls), -1)[:, : len(panel.markers)]
    genotypes = Genotypes(tuple(state.facts["lines"]), panel.markers, dosages, panel.ploidy, panel.counted_alleles)
    if "unrecovered" in state.arrays:
        genotypes = replace(genotypes, unrecovered=pd.Series(state.arrays["unrecovered"], genotypes.line_index))
    return MarkerMatrix(genotypes, panel)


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
    markers = restore_markers(state)
    inputs = replace(inputs, genotypes=markers.genotypes)
    # Fills the cached property, since quality control on the saved lines alone would choose another panel.
    vars(inputs)["markers"] = markers
    return inputs


def _table_facts(table: pd.DataFrame | None) -> dict[str, list] | None:
    return None if table is None else table.to_dict("split")


def _table_from(facts: dict[str, list] | None) -> pd.DataFrame | None:
    return None if facts is None else pd.DataFrame(**facts)
