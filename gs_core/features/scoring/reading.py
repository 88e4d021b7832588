"""What a breeder needs beside the scores of new lines: how far to trust them, and how they stand against the checks."""

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.prediction import FitResult, rows_where
from gs_core.features.scoring.result import ScoringResult
from gs_core.methods.validation.replay import NEW
from gs_core.methods.validation.splits import WITH_KNOWN_LINES


def accuracy_for_new_lines(result: ScoringResult, fit: FitResult) -> Message:
    """Say what the validation of the `fit` that gave these scores found for lines that had no record."""
    validation = fit.run.summary.spec.validation
    if validation is None or fit.verdict is None:
        return Message("accuracy.not_validated")
    if validation.scheme not in WITH_KNOWN_LINES:
        found = fit.verdict.verdict
    else:
        new_lines = rows_where(fit.run.replay, trait=fit.trait, model=fit.model, lines=NEW)
        if new_lines.empty or new_lines["r"].isna().all():
            return Message("scores.validated_on_known_lines")
        row = new_lines.iloc[0]
        found = Message("scores.replayed", r=row["r"], low=row["r_low"], high=row["r_high"])
    if result.summary.marker_overlap.is_complete and not result.summary.sparse:
        return Message("scores.accuracy", found=found)
    return Message("scores.accuracy_with_all_markers", found=found)


def scores_with_checks(result: ScoringResult, fit: FitResult, checks: pd.DataFrame) -> pd.DataFrame:
    """Give one fit's scores with `entry_type` and `over_checks`, under the `checks` rows of its training ranking.

    Scores from a refit are on another fit's scale than those rows, so they get no checks.
    """
    scores = fit.rows(result.ranking)
    if checks.empty or result.summary.spec.refit:
        return scores.assign(entry_type="", over_checks=float("nan"))
    pinned = checks[[*checks.columns.intersection(scores.columns).drop("rank"), "entry_type"]]
    candidates = scores[~scores["line"].isin(checks["line"])]
    table = pd.concat([pinned, candidates], ignore_index=True)[[*scores.columns, "entry_type"]]
    return table.assign(entry_type=table["entry_type"].fillna(""), over_checks=table["gebv"] - checks["gebv"].mean())
