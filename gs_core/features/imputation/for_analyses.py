"""Imputes the panels of a data set for the analyses that rest on a model's markers, if that is worth it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import Dataset, DataSpec, Files, expecting_imputation, load_genotype_set
from gs_core.features.imputation.cost import filling_cost
from gs_core.features.imputation.kept import Imputation, imputation_of, is_kept
from gs_core.features.imputation.result import in_words
from gs_core.features.imputation.run import POOR
from gs_core.methods.genetics.ancestry import with_hybrids
from gs_core.methods.imputation.accuracy import FEW_GAPS, Accuracy

# An imputation is clearly better than the markers' means if its errors are at most this share of theirs.
MOST_ERROR = 0.85


class _PartOf(Monitor):
    """Reports a piece of work as the share of a larger one that a context stands for."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def progress(self, done: float, stage: Message) -> None:
        replace(self.context, stage=stage).progress(done)


def will_impute(dataset: Dataset, data: DataSpec) -> bool:
    """Whether `with_imputed_panels` has an imputation to make or to look up."""
    return dataset.imputed is None and expecting_imputation(dataset, data.markers).failure_rates is not None


def panels_cost(dataset: Dataset, data: DataSpec, files: Files) -> Cost:
    """Estimate the cost of `with_imputed_panels`, and of holding what it gives."""
    if dataset.genotypes is None or not will_impute(dataset, data):
        return Cost()
    n_dosages = dataset.genotypes.dosages.size
    held = Cost(2e-8 * n_dosages, 4 * n_dosages / GIGABYTE)
    return held if is_kept(data, files) else held + filling_cost(load_genotype_set(data, files))


def with_imputed_panels(dataset: Dataset, data: DataSpec, files: Files, context: Context) -> Dataset:
    """Give the data with their `imputed` genotypes, and with a note on the accuracy.

    Data with one panel, and those whose rules name another way to fill, are given back as they are. If the test on
    hidden calls does not find the imputation clearly better than the markers' means, only a note is added.
    """
    if dataset.genotypes is None or not will_impute(dataset, data):
        return dataset
    imputation = imputation_of(data, files, _PartOf(context))
    result = imputation.result
    if not result.summary.tests or not is_clearly_better(result.summary.tests[0]):
        found = in_words(result.summary.tests[0]) if result.summary.tests else Message("imputation.no_test")
        return replace(dataset, notes=(*dataset.notes, Message("imputation.not_used", found=found)))

    sparse = result.lines[result.lines["imputed"] >= FEW_GAPS]
    used = Message(
        "imputation.used",
        count=len(sparse),
        share=sparse["imputed"].mean(),
        n_markers=result.summary.markers,
        found=in_words(result.summary.tests[0]),
    )
    notes = [note for note in dataset.notes if note.id != "calls.mostly_missing"]
    return replace(
        expecting_imputation(dataset, data.markers),
        imputed=_for_models(imputation, dataset),
        imputation=used,
        notes=tuple(dict.fromkeys([*notes, used, *result.summary.notes])),
    )


def is_clearly_better(test: Accuracy) -> bool:
    """Whether a test found far smaller errors than the markers' means make, and not only between families."""
    return test.rmse <= MOST_ERROR * test.rmse_marker_mean and (test.headline or 0) >= POOR


def _for_models(imputation: Imputation, dataset: Dataset) -> Genotypes:
    """Give the imputed dosages of the data's lines and markers. Inferred hybrids are inferred again."""
    assert dataset.genotypes is not None
    genotypes = imputation.genotypes
    if genotypes.markers != dataset.genotypes.markers:
        genotypes = genotypes.at_markers(dataset.genotypes.markers)
    unrecovered = imputation.result.lines.set_index("line")["unrecovered"].astype(float)
    if dataset.hybrids is not None and len(dataset.inferred_hybrids):
        hybrids = dataset.hybrids.loc[dataset.inferred_hybrids]
        genotypes = with_hybrids(genotypes, hybrids)
        of_parents = [unrecovered[hybrids[side]].to_numpy() for side in ("mother", "father")]
        unrecovered = pd.concat([unrecovered, pd.Series(np.mean(of_parents, axis=0), hybrids.index)])
    return replace(genotypes, unrecovered=unrecovered)
