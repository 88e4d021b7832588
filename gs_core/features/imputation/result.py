"""The report on an imputation. The dosages are too large for a result, and are written or kept apart."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.imputation.spec import ImputationSpec
from gs_core.methods.imputation.accuracy import Accuracy
from gs_core.methods.imputation.hidden_calls import CUT, EXPECTED, WHOLE_MARKERS


@dataclass(frozen=True, kw_only=True)
class ImputationSummary(Summary):
    """The numbers of `lines`, `markers` and `gaps` filled, and of the lines that each of the `methods` filled.

    `tests` are on hidden calls, with the most telling first. `accuracy` is the correlation of that one, within families
    if there are any. It is None if nothing could be tested.
    """

    spec: ImputationSpec
    lines: int
    markers: int
    gaps: int
    methods: dict[str, int]
    accuracy: float | None
    tests: tuple[Accuracy, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class ImputationResult(Result):
    """The `panels` that were found, how the `lines` and `markers` fared, and the first test by chromosome."""

    summary: ImputationSummary
    panels: Annotated[pd.DataFrame, Columns("panel", "lines", "markers", "imputed", "accuracy")]
    lines: Annotated[
        pd.DataFrame,
        Columns("line", "panel", "imputed", "method", "accuracy", "unrecovered", "parents_doubted", "did_badly"),
    ]
    chromosomes: Annotated[pd.DataFrame, Columns("chromosome", "calls", "r", "r_within_families", "did_badly")]
    markers: Annotated[pd.DataFrame, Columns("marker", "counted_allele", "other_allele", "chromosome", "place")]


def in_words(test: Accuracy) -> Message:
    """Say what a test hid, and how well that was imputed."""
    if test.test == EXPECTED:
        return Message("imputation.accuracy_expected", panel=test.panel, r=test.headline or 0)
    if test.test == CUT:
        hid = Message("imputation.test_by_cutting", lines=test.lines, panel=test.panel)
    elif test.test == WHOLE_MARKERS:
        hid = Message("imputation.test_on_markers", lines=test.lines, panel=test.panel)
    else:
        hid = Message("imputation.test_on_own_calls", lines=test.lines, panel=test.panel)
    if test.r_within_families is None:
        return Message("imputation.accuracy", hid=hid, r=test.r or 0)
    return Message("imputation.accuracy_within_families", hid=hid, r=test.r_within_families)
