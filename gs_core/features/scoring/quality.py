"""Which candidates have enough calls to be scored, and how far each is from the training lines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.scoring.overlap import LEAST_OVERLAP
from gs_core.features.scoring.sparse import SparsePanel
from gs_core.methods.genetics.alignment import Alignment
from gs_core.methods.genetics.identity import UNLIKE, remoteness


def candidate_quality(
    alignment: Alignment, panels: Sequence[SparsePanel], training: Genotypes, notes: list[Message]
) -> pd.DataFrame:
    """Give the call rate and the distance from the training lines of each candidate with enough calls to be scored.

    A line of one of the sparse `panels` is judged at that panel's markers, and any other at all the shared ones. The
    call rate is given over all the shared ones.
    """
    candidates = alignment.genotypes
    others = candidates.line_index.difference([line for panel in panels for line in panel.lines], sort=False)
    groups = [(others, alignment.used), *((panel.lines, panel.typed) for panel in panels)]
    judged = pd.concat([_judged(candidates.select(lines), training, typed) for lines, typed in groups if len(lines)])
    quality = judged.loc[candidates.line_index]
    too_few_calls = quality["call_rate"] < LEAST_OVERLAP
    if too_few_calls.all():
        raise InputError(Message("scoring.too_few_calls", least=LEAST_OVERLAP))
    quality["call_rate"] = np.rint(candidates.call_rates * len(candidates.markers)) / alignment.used.sum()
    quality["unlike_training"] = (quality["distance"] > UNLIKE) & ~too_few_calls
    unscored = quality.index[too_few_calls]
    if len(unscored):
        notes.append(Message("scoring.not_scored", least=LEAST_OVERLAP, count=len(unscored), lines=unscored))
    unlike = quality.index[quality["unlike_training"]]
    if len(unlike):
        notes.append(Message("scoring.unlike_training", count=len(unlike), lines=unlike))
    return quality[~too_few_calls]


def _judged(candidates: Genotypes, training: Genotypes, typed: np.ndarray) -> pd.DataFrame:
    """Give some candidates' call rates, and their distances from the training lines, at the marked markers."""
    markers = pd.Index(training.markers)[typed]
    calls = candidates.at_markers(markers)
    distances = remoteness(calls, training.at_markers(markers))
    return pd.DataFrame({"call_rate": calls.call_rates, "distance": distances}, calls.line_index)
