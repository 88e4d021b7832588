"""What the chosen models are given beside the records, and which lines each can predict."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError, listed
from gs_core.features.data import Dataset
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.catalogue.entry import FIXED_MARKERS, UNGENOTYPED, Entry
from gs_core.methods.genetics.ancestry import every_cross
from gs_core.methods.genetics.ld import NO_MAP
from gs_core.methods.models.contract import Inputs

MOST_CROSSES = 250_000
CURES = {
    "pedigree": "a pedigree. Add one (--pedigree)",
    "parents": "hybrids, each with its two parents. Name their columns (--column mother=NAME --column father=NAME)",
    "omics": "a table of omics. Add one (--omics)",
}


def reach_of(entry: Entry, dataset: Dataset, inputs: Inputs) -> pd.Index:
    """The lines that a model can predict."""
    if "parents" in entry.needs and inputs.hybrids is not None:
        return inputs.hybrids.index
    if UNGENOTYPED not in entry.abilities:
        return dataset.predictable
    if not entry.needs:
        return inputs.related_lines.union(dataset.genotyped).union(dataset.phenotyped)
    return inputs.related_lines.union(dataset.genotyped) if "genotypes" in entry.needs else inputs.related_lines


def inputs_for(spec: PredictionSpec, dataset: Dataset, entries: Iterable[Entry]) -> Inputs:
    needs = {need for entry in entries for need in entry.needs}
    if "genotypes" in needs or ("relationships" in needs and dataset.relationship is None):
        dataset.require_genotypes()
    if len(dataset.genotyped):
        dataset.require_shared_lines()
    inputs = dataset.inputs(spec.data.markers)
    for entry in entries:
        for need in CURES.keys() & set(entry.needs) - inputs.offers:
            raise InputError(f"{entry.title} needs {CURES[need]}, or choose another model.")
    inputs = _with_chosen_markers(spec, inputs, entries)
    if "parents" not in needs or (hybrids := inputs.hybrids) is None:
        return inputs
    if (n_crosses := hybrids["mother"].nunique() * hybrids["father"].nunique()) > MOST_CROSSES:
        raise InputError(
            f"These parents make {n_crosses:,} crosses, and the limit is {MOST_CROSSES:,}. Filter the rows."
        )
    return replace(inputs, hybrids=every_cross(hybrids))


def _with_chosen_markers(spec: PredictionSpec, inputs: Inputs, entries: Iterable[Entry]) -> Inputs:
    compared, fixing = (
        spec.validation and spec.validation.all_predictors,
        [own for own in entries if FIXED_MARKERS in own.abilities],
    )
    if compared and spec.predictors.kind != "snps":
        raise InputError("A comparison of predictors (--compare-predictors) starts from all SNPs, so choose those.")
    if compared or spec.predictors.kind != "snps":
        if inputs.genotypes is None or inputs.marker_map is None:
            raise InputError(NO_MAP)
        if fixing:
            raise InputError(f"{fixing[0].title} works on all SNPs (--predictors).")
    if bool(fixing) != bool(spec.fixed_markers):
        raise InputError(
            "Name the markers to fix (--fixed-marker), and choose GBLUP with fixed markers (--model gblup-fixed)."
        )
    if fixing and (absent := sorted(set(spec.fixed_markers) - set(inputs.markers.panel.markers))):
        raise InputError(f"{listed(absent)} cannot be fixed: no marker that passes the filters has that name.")
    return replace(inputs, fixed_markers=spec.fixed_markers)
