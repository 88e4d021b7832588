"""What the chosen models are given beside the records, and which lines each can predict."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data import Dataset
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.catalogue.entry import FIXED_MARKERS, UNGENOTYPED, Entry
from gs_core.methods.genetics.ancestry import every_cross
from gs_core.methods.genetics.ld import NO_MAP
from gs_core.methods.models.contract import Inputs

MOST_CROSSES = 250_000


def reach_of(entry: Entry, dataset: Dataset, inputs: Inputs) -> pd.Index:
    """List the lines that a model can predict."""
    if "parents" in entry.needs and inputs.hybrids is not None:
        return inputs.hybrids.index
    if UNGENOTYPED not in entry.abilities:
        return dataset.predictable
    # A model that needs no particular kind of data predicts from whatever a line has.
    if not entry.needs:
        return inputs.related_lines.union(dataset.genotyped).union(dataset.phenotyped)
    if "genotypes" in entry.needs:
        return inputs.related_lines.union(dataset.genotyped)
    return inputs.related_lines


def inputs_for(spec: PredictionSpec, dataset: Dataset, entries: Sequence[Entry]) -> Inputs:
    """Gather the markers, pedigree and other inputs for these models. Raises an InputError if one lacks what it needs.

    For a model of hybrids, the inputs hold every cross of the tested hybrids' parents.
    """
    needs = {need for entry in entries for need in entry.needs}
    if "genotypes" in needs or ("relationships" in needs and dataset.relationship is None):
        dataset.require_genotypes()
    if len(dataset.genotyped):
        dataset.require_shared_lines()
    inputs = dataset.inputs(spec.data.markers)
    for entry in entries:
        _check_needs(entry, inputs)
    _check_predictors(spec, inputs, entries)
    inputs = replace(inputs, fixed_markers=spec.fixed_markers)
    if "parents" not in needs or inputs.hybrids is None:
        return inputs
    n_crosses = inputs.hybrids["mother"].nunique() * inputs.hybrids["father"].nunique()
    if n_crosses > MOST_CROSSES:
        raise InputError(Message("prediction.too_many_crosses", n_crosses=n_crosses, most=MOST_CROSSES))
    return replace(inputs, hybrids=every_cross(inputs.hybrids))


def _check_needs(entry: Entry, inputs: Inputs) -> None:
    """Raise an InputError if a model needs a pedigree, hybrids' parents or omics that the inputs lack."""
    unmet = set(entry.needs) - inputs.offers
    if "pedigree" in unmet:
        raise InputError(Message("prediction.needs_pedigree", model=entry.title))
    if "parents" in unmet:
        raise InputError(Message("prediction.needs_parents", model=entry.title))
    if "omics" in unmet:
        raise InputError(Message("prediction.needs_omics", model=entry.title))


def _check_predictors(spec: PredictionSpec, inputs: Inputs, entries: Sequence[Entry]) -> None:
    """Raise an InputError if the spec's predictors or fixed markers do not suit its models or its data."""
    compares_predictors = spec.validation is not None and spec.validation.all_predictors
    on_all_snps = spec.predictors.kind == "snps"
    with_fixed_markers = [entry for entry in entries if FIXED_MARKERS in entry.abilities]
    if compares_predictors and not on_all_snps:
        raise InputError(Message("prediction.comparison_needs_snps"))
    if compares_predictors or not on_all_snps:
        if inputs.genotypes is None or inputs.marker_map is None:
            raise InputError(NO_MAP)
        if with_fixed_markers:
            raise InputError(Message("prediction.fixed_needs_snps", model=with_fixed_markers[0].title))
    if bool(with_fixed_markers) != bool(spec.fixed_markers):
        raise InputError(Message("prediction.fixed_markers_unpaired"))
    if with_fixed_markers:
        absent = sorted(set(spec.fixed_markers) - set(inputs.markers.panel.markers))
        if absent:
            raise InputError(Message("prediction.fixed_markers_unknown", markers=absent))
