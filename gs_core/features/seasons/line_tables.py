"""The tables of the lines: overall, by year, and against the checks."""

import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE, CHECK
from gs_core.domain.traits import Target
from gs_core.methods.mixed.links import linked_groups
from gs_core.methods.seasons.comparisons import chances_against, head_to_head
from gs_core.methods.seasons.predictions import Predictions, reliabilities, values_by_year
from gs_core.methods.seasons.variances import VarianceFit

# Of more checks than this, the table against the checks has those with the most trials.
MOST_CHECKS = 20


def ranks(values: pd.Series, is_candidate: pd.Series, target: Target) -> pd.Series:
    """Rank the candidates, with the best as 1. Other lines get no rank."""
    return target.merits(values).where(is_candidate).rank(ascending=False, method="min").astype("Int64")


def line_table(fit: VarianceFit, overall: Predictions, described: pd.DataFrame, target: Target) -> pd.DataFrame:
    """Give each line its value and its history, the best first. `described` has the lines' families and entry types.

    Trials that no common line links are separate groups, and each group is ranked by itself.
    """
    cells = fit.at.means.table
    table = cells.groupby("line").agg(first_year=("year", "min"), trials=("trial", "size"), last_year=("year", "max"))
    table = table.astype("Int64").join(described[["family", "entry_type"]])
    if described["released"].notna().any():
        table["released"] = described["released"].astype("Int64")
    table["value"] = overall.values
    table["se"] = overall.error_variances**0.5
    table["reliability"] = reliabilities(fit)
    table["group"] = pd.Series(linked_groups(cells["trial"], cells["line"])).groupby(cells["line"]).first()
    is_candidate = table["entry_type"] == CANDIDATE
    table["rank"] = table.groupby("group")["value"].transform(lambda values: ranks(values, is_candidate, target))
    order = table.assign(merit=-target.merits(table["value"])).sort_values(["group", "merit"]).index
    return table.loc[order].reset_index()


def without_values(lines: pd.DataFrame) -> pd.DataFrame:
    """Blank all that would rank the lines of a `line_table`, and put them in the order of their names."""
    nothing = float("nan")
    blank = lines.assign(value=nothing, se=nothing, reliability=nothing, rank=pd.Series(pd.NA, lines.index, "Int64"))
    return blank.sort_values("line")


def year_table(fit: VarianceFit, lines: pd.DataFrame, target: Target) -> pd.DataFrame:
    """Give each line's mean in each of its years, with its `rank` among that year's candidate `lines`."""
    described = lines.set_index("line")
    table = values_by_year(fit).astype({"year": int})
    is_candidate = table["line"].map(described["entry_type"]) == CANDIDATE
    rivals = [table["year"], table["line"].map(described["group"])]
    table["rank"] = table["value"].groupby(rivals).transform(lambda values: ranks(values, is_candidate, target))
    table["lines"] = is_candidate.groupby(rivals).transform("sum")
    return table


def checks_among(lines: pd.DataFrame) -> list[str]:
    """List the checks of a table of lines, with the most tested first."""
    checks = lines[lines["entry_type"] == CHECK]
    return list(checks.sort_values(["trials", "line"], ascending=[False, True])["line"])


def comparable_with(others: list[str], lines: pd.DataFrame) -> pd.Index:
    """List the further lines that common trials link, directly or not, to all of the `others`."""
    groups = lines.set_index("line")["group"]
    if groups[others].nunique() > 1:
        return groups.index[:0]
    return groups.index[groups == groups[others[0]]].drop(others)


def against_checks(fit: VarianceFit, overall: Predictions, lines: pd.DataFrame, target: Target) -> pd.DataFrame:
    """Compare each line with each check: over the trials that hold both, and by the model."""
    tables = []
    for check in checks_among(lines)[:MOST_CHECKS]:
        chances = chances_against(overall, [check], target, fit.variance_in_a_trial)
        table = chances.loc[comparable_with([check], lines)].join(head_to_head(fit.at.means.table, check, target))
        table = table.fillna({"trials": 0}).astype({"trials": int, "wins": "Int64"})
        tables.append(table.drop(columns=["mean", "other_mean"]).assign(check=check).reset_index(names="line"))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
