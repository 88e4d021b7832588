"""Whether a data set's genotypes hold several marker panels, and how its markers are then filtered."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, are_missing, blocks
from gs_core.features.data.dataset import Dataset
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.imputation.panels import FEWEST_LINES, Panel, panels_of

# A panel is sparse if it lacks this share of the markers.
MANY_LACKED = 0.2
# Imputation changes every line's dosages, so it takes this many sparse lines, or this share of all, to be worth it.
MANY_LINES = 10
MANY_LINES_SHARE = 0.05
_FAILURES: WeakKeyDictionary[Dataset, pd.Series | None] = WeakKeyDictionary()


def sparse_among(panels: Sequence[Panel], markers: np.ndarray) -> list[Panel]:
    """Pick the panels that lack many of the marked markers.

    A line or two with few calls, among more lines with many, are failed samples and no panel.
    """
    fewest_lines = min(FEWEST_LINES, max((len(panel.rows) for panel in panels), default=0))
    return [
        panel for panel in panels if len(panel.rows) >= fewest_lines and (~panel.typed[markers]).mean() >= MANY_LACKED
    ]


def has_several_panels(dataset: Dataset) -> bool:
    """Whether more than a few lines lack, all alike, many of the markers that other lines have."""
    return _failure_rates(dataset) is not None


def expecting_imputation(dataset: Dataset, rules: MarkerRules) -> Dataset:
    """Give the data with the `failure_rates` by which their markers are filtered once their panels are imputed.

    Nothing is imputed here. Data that these rules would not have imputed are given back as they are.
    """
    if rules.imputation != "auto" or not has_several_panels(dataset):
        return dataset
    return replace(dataset, failure_rates=_failure_rates(dataset))


def _failure_rates(dataset: Dataset) -> pd.Series | None:
    """Give each marker's share of missing calls among the lines whose panel has it. None without a sparse panel."""
    if dataset.failure_rates is not None:
        return dataset.failure_rates
    if dataset not in _FAILURES:
        # Inferred hybrids come last. Those of one parent share its gaps, and would pass for a panel.
        n_typed = len(dataset.genotyped) - len(dataset.inferred_hybrids)
        _FAILURES[dataset] = _failures_in(dataset.genotypes, n_typed) if dataset.genotypes else None
    return _FAILURES[dataset]


def _failures_in(genotypes: Genotypes, n_lines: int) -> pd.Series | None:
    if genotypes.call_rates[:n_lines].min(initial=1) > 1 - MANY_LACKED:
        return None
    panels = panels_of(genotypes.dosages[:n_lines])
    sparse = sparse_among(panels, np.any([panel.typed for panel in panels], axis=0))
    if sum(len(panel.rows) for panel in sparse) < min(MANY_LINES, MANY_LINES_SHARE * n_lines):
        return None
    n_tried, n_called = np.zeros((2, len(genotypes.markers)))
    for panel in panels:
        n_tried += len(panel.rows) * panel.typed
        for part in blocks(len(panel.rows), len(genotypes.markers)):
            n_called += (~are_missing(genotypes.dosages[panel.rows[part]])).sum(axis=0) * panel.typed
    return pd.Series(1 - n_called / np.maximum(n_tried, 1), list(genotypes.markers))
