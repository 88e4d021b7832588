"""With no terms typed, `trial` and `families` fit the design, and write it under the names that typed models use."""

import numpy as np

from gs_core.domain.errors import InputError, quoted
from gs_core.features.common.outcome import Outcome
from gs_core.methods.trials.model import RESIDUAL
from gs_core.methods.trials.single import ENTRY, FAMILY


def families_as_typed(outcome: Outcome, column: str) -> Outcome:
    """The outcome of `run_families`, with the family variance under the name of its column."""
    return Outcome(outcome.tables, _with_term_renamed(outcome.summary, FAMILY, column))


def trials_as_typed(outcome: Outcome, column: str) -> Outcome:
    """The outcome of `run_trials`, with `pev` and `predicted`, and the entry variance under the name of its column.

    A check is predicted by its BLUE. Over several trials, the residual variance is the mean of theirs.
    """
    entries, summary = outcome.tables["entries"], outcome.summary
    if entries["blup"].isna().all():
        raise InputError(
            f"No effects of {quoted(column)} can be predicted, because it has about one plot or one record a level. "
            "Add replicates or trials, or ask for the adjusted means (--design)."
        )
    entries = entries.copy()
    entries.insert(3, "pev", (1 - entries["reliability"]) * summary["variances"][ENTRY])
    entries.insert(4, "predicted", (summary["mean"] + entries["blup"]).fillna(entries["blue"]))
    summary = _with_term_renamed(summary, ENTRY, column)
    if RESIDUAL not in summary["variances"]:
        residuals = [fits["random"]["variances"][RESIDUAL] for fits in summary["trials"].values()]
        summary["variances"][RESIDUAL] = float(np.mean(residuals))
        summary["standard_errors"][RESIDUAL] = None
    return Outcome(outcome.tables | {"entries": entries}, summary)


def _with_term_renamed(summary: dict, term: str, name: str) -> dict:
    """A copy of the summary. The term keeps its name if another term already has the new one."""
    names = {} if name in summary["variances"] else {term: name}
    renamed = {
        key: {names.get(own, own): value for own, value in summary[key].items()}
        for key in ("variances", "standard_errors")
    }
    return summary | renamed
