"""Which lines a training set is chosen from, and how many of them are proposed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.crosses.training_set_spec import TrainingSetSpec
from gs_core.features.data import Dataset, DataSpec, StatedStatus, line_statuses
from gs_core.features.prediction import line_table

MAX_CANDIDATES = 6000
MAX_LINES = 10_000
# With fewer untested lines than this, the proposal is a new training set, not an addition to the records.
MIN_UNTESTED = 10


def known_and_candidates(spec: TrainingSetSpec, dataset: Dataset) -> tuple[pd.Index, pd.Index]:
    """Return the genotyped lines that have records of the spec's trait, and the candidates, which still exist."""
    lines = line_table(dataset).loc[dataset.genotyped.sort_values()]
    recorded: Iterable[str] = []
    if spec.trait:
        recorded = dataset.phenotypes.records_of(dataset.phenotypes.find_trait(spec.trait))["line"]
    is_known = lines.index.isin(recorded)
    is_candidate = (lines["entry_type"] == CANDIDATE) & ~is_known
    is_candidate &= line_statuses(dataset, lines.index, dataset.genotyped, spec.statuses)["is_available"]
    if spec.families is not None:
        is_candidate &= lines["family"].isin(spec.families)
    return lines.index[is_known], lines.index[is_candidate]


def check_sizes(size: int, known: pd.Index, candidates: pd.Index) -> None:
    """Raise an InputError if there are too few candidates to leave a choice, or too many lines to compute with."""
    if len(candidates) <= size:
        raise InputError(
            Message("training_set.no_choice", wanted=Message("count.lines", count=size), count=len(candidates))
        )
    if len(candidates) > MAX_CANDIDATES or len(known) + len(candidates) > MAX_LINES:
        raise InputError(
            Message(
                "training_set.too_large",
                n_candidates=len(candidates),
                n_known=len(known),
                most_candidates=MAX_CANDIDATES,
                most_lines=MAX_LINES,
            )
        )


def propose_training_set(
    data: DataSpec,
    dataset: Dataset,
    preferred_traits: Iterable[str] = (),
    statuses: Mapping[str, StatedStatus] | None = None,
) -> TrainingSetSpec:
    """Propose to phenotype at most a third of the candidates.

    They add to the records of the first preferred trait that the data have, or else of the data's first trait,
    unless those records leave hardly a line untested.
    """
    traits = dataset.phenotypes.traits
    trait = next((trait for trait in (*preferred_traits, *traits) if trait in traits), None)
    spec = TrainingSetSpec(data, trait=trait, statuses=dict(statuses or {}))
    _, candidates = known_and_candidates(spec, dataset)
    if len(candidates) < MIN_UNTESTED:
        spec = replace(spec, trait=None)
        _, candidates = known_and_candidates(spec, dataset)
    return replace(spec, size=max(2, min(spec.size, len(candidates) // 3)))
