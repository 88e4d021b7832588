"""Whether the parents of a mating plan still exist."""

import pandas as pd

from gs_core.features.crosses.result import CrossesResult
from gs_core.features.data import ONLY_IN_PEDIGREE, Dataset, Facts, line_statuses


def present_statuses(lines: pd.Index, predicted: CrossesResult, records: Dataset, facts: Facts) -> pd.DataFrame:
    """Give the `line_statuses` of some of a run's parents, by the present `records`, under their names in that run."""
    parents = predicted.parents
    if "status" in parents:
        parents = parents[parents["status"] != ONLY_IN_PEDIGREE]
    # The records come without genotypes, so the run tells which lines are more than a name in the pedigree.
    known = pd.Index(parents["line"]).map(facts.line_name)
    names_now = lines.map(facts.line_name)
    statuses = line_statuses(records, names_now.unique(), known, facts.statuses)
    return statuses.loc[names_now].set_axis(lines)


def plan_with_statuses(plan: pd.DataFrame, statuses: pd.DataFrame) -> pd.DataFrame:
    """Add the status of each cross's female and male to a plan."""
    status = statuses["status"]
    return plan.assign(female_status=plan["female"].map(status), male_status=plan["male"].map(status))
