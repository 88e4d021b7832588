"""Gives a saved fit of the default model the genotypes that came after it was trained.

Records of lines without markers reach a candidate through its own markers, if it is such a line, or through genotyped
relatives in the pedigree. The saved fit solves its equations anew when it is restored, so with the candidates among its
genotyped lines it gives what training with them would give, at the variances and allele frequencies that it has.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, stacked
from gs_core.features.common.fitted import FittedModel
from gs_core.methods.catalogue import DEFAULT
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.models.combined.kinship import MOST_ANCHORS
from gs_core.methods.models.contract import State
from gs_core.methods.models.saved_inputs import restore_inputs


def with_late_genotypes(fitted: FittedModel, candidates: Genotypes) -> FittedModel:
    """Add the candidates' genotypes to a fit of the default model, or to an ensemble that holds one.

    The fit is returned unchanged if all its tested lines had markers, or if it has no default model on all SNPs.
    """
    facts = fitted.state.facts
    if not fitted.unmarked or fitted.is_on_other_predictors:
        return fitted
    members = facts.get("members", {})
    if fitted.name == DEFAULT:
        state = fitted.state | _added_calls(fitted.state, fitted.unmarked, candidates)
    elif DEFAULT in members:
        # An ensemble keeps each member's facts under "members", and its arrays under the member's name.
        member = State(members[DEFAULT], fitted.state.arrays_under(f"{DEFAULT}/"))
        added = _added_calls(member, fitted.unmarked, candidates)
        member_arrays = {f"{DEFAULT}/{name}": array for name, array in added.arrays.items()}
        state = fitted.state | State({"members": members | {DEFAULT: member.facts | added.facts}}, member_arrays)
    else:
        return fitted
    still_unmarked = pd.Index(fitted.unmarked).difference(candidates.line_index)
    return replace(fitted, state=state, unmarked=tuple(still_unmarked))


def _added_calls(state: State, unmarked: tuple[str, ...], candidates: Genotypes) -> State:
    """Give the saved lines and dosages, followed by those of the candidates that are `unmarked` or in the pedigree."""
    saved = restore_inputs(state)
    assert saved.genotypes is not None
    new = candidates.line_index.difference(saved.genotypes.line_index)
    tested = new.intersection(list(unmarked))
    relatives = new.intersection(saved.related_lines).difference(tested)
    late = candidates.select([*tested, *relatives[spread_over(len(relatives), MOST_ANCHORS)]])
    dosages = stacked(saved.genotypes.dosages, late.at_markers(saved.genotypes.markers).dosages)
    unrecovered = [genotypes.unrecovered_in(genotypes.line_index) for genotypes in (saved.genotypes, late)]
    arrays = {"dosages": dosages, "unrecovered": np.concatenate(unrecovered)}
    return State({"lines": [*saved.genotypes.lines, *late.lines]}, arrays)
