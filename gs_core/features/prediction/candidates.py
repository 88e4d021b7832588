"""A ranking as the breeder reads it: which lines can still be chosen, and how they stand against the checks."""

import pandas as pd

from gs_core.domain.phenotypes import CHECK
from gs_core.features.data import Dataset, Facts, line_statuses
from gs_core.features.prediction.fit_result import FitResult
from gs_core.features.prediction.result import PredictionResult


def ranked_statuses(result: PredictionResult, records: Dataset, facts: Facts) -> pd.DataFrame:
    """Give the `line_statuses` of a run's ranked lines, by its own data and what the user has said of them since.

    `records` are the run's data, which may be without their genotypes.
    """
    assert result.ranking is not None
    rows = result.ranking.drop_duplicates("line").set_index("line")
    genotyped = rows.index if result.summary.spec.data.relationship else rows.index[rows["call_rate"].notna()]
    return line_statuses(records, rows.index, genotyped, facts.statuses_of(rows.index))


def ranking_as_read(fit: FitResult, records: Dataset, facts: Facts) -> pd.DataFrame:
    """Give a fit's ranking with the statuses and the checks that the user has stated, before the run or after it.

    `over_checks` is a line's value less the mean of the checks' values, and is blank if no check is ranked.
    """
    ranking = fit.ranking.drop(columns=["status", "last_year"], errors="ignore")
    ranking = ranking.join(ranked_statuses(fit.run, records, facts), on="line")
    is_named = ranking["line"].map(facts.line_name).isin(facts.checks)
    ranking["entry_type"] = ranking["entry_type"].mask(is_named, CHECK)
    ranking["over_checks"] = ranking["gebv"] - ranking.loc[ranking["entry_type"] == CHECK, "gebv"].mean()
    return ranking


def under_checks(table: pd.DataFrame, ranking: pd.DataFrame, *, only_available: bool) -> pd.DataFrame:
    """Put the checks first in another table of a fit's lines and their `gebv`, such as that of one environment.

    The table gains `over_checks`, and each line's `entry_type` and `status` from the fit's `ranking_as_read`.
    """
    table = table.join(ranking.set_index("line")[["entry_type", "status", "is_available"]], on="line")
    is_check = table["entry_type"] == CHECK
    table["over_checks"] = table["gebv"] - table.loc[is_check, "gebv"].mean()
    others = table[~is_check & table["is_available"]] if only_available else table[~is_check]
    return pd.concat([table[is_check], others]).drop(columns="is_available")
