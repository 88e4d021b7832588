"""With no terms typed, `winnow trial` fits the design, and writes it under the names that typed models use."""

from dataclasses import replace

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.trials.result import CombinedSummary, TrialsResult
from gs_core.methods.trials.model import RESIDUAL
from gs_core.methods.trials.single import ENTRY


def trials_as_typed(result: TrialsResult, column: str) -> TrialsResult:
    """Add `pev` and `predicted` to the entries, and name the entry variance after the entries' column.

    A check is predicted by its BLUE. Over several trials, the residual variance is the mean of theirs.
    """
    summary = result.summary
    if not isinstance(summary, CombinedSummary) or result.entries["blup"].isna().all():
        raise InputError(Message("typed.unreplicated", column=column))
    entries = result.entries.copy()
    entries.insert(3, "pev", (1 - entries["reliability"]) * summary.variances[ENTRY])
    entries.insert(4, "predicted", (summary.mean + entries["blup"]).fillna(entries["blue"]))
    summary = summary.with_term_renamed(ENTRY, column)
    if RESIDUAL not in summary.variances:
        residual = float(np.mean([fits.random.variances[RESIDUAL] for fits in summary.trials.values()]))
        summary = replace(
            summary,
            variances=summary.variances | {RESIDUAL: residual},
            standard_errors=summary.standard_errors | {RESIDUAL: None},
        )
    return replace(result, summary=summary, entries=entries)
