"""Which lines make a cohort, which link the years, and which results selection cannot have touched."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

# A line tested in this many years has outlasted the stages of a programme, and can stand in for a check.
LONG_STANDING_YEARS = 5


def with_cohorts(cells: pd.DataFrame, released: pd.Series | None) -> pd.DataFrame:
    """Add each cell's `cohort` (a year, or NaN), its `group` and its line's year of release, `released`.

    A cohort is the lines first tested in one year. Checks belong to none, nor do the lines of the first year, some of
    which are older and already selected, nor varieties released before their first test. If most lines have a year
    of release, that year makes the cohorts instead.

    Lines of a group vary about one mean. Each cohort is a group, and so is each check and each older variety. Other
    lines are grouped by their first year.
    """
    first_tested = cells.groupby("line")["year"].transform("min")
    release = pd.Series(np.nan, cells.index) if released is None else cells["line"].map(released).astype(float)
    cells = cells.assign(released=release)
    first_year = cells["year"].min()
    if is_dated_by_release(cells):
        stands_alone = cells["is_check"]
        cohort = release.mask(stands_alone)
        if cohort.min() == first_year:
            # Dates that begin just when the trials do are years of first test, so the first hides older lines.
            cohort = cohort.mask(cohort == first_year)
    else:
        stands_alone = cells["is_check"] | (release < first_tested)
        cohort = first_tested.mask(stands_alone | (first_tested == first_year))
    keys = pd.DataFrame(
        {"cohort": cohort, "line": cells["line"].where(stands_alone), "first": first_tested.where(cohort.isna())}
    )
    return cells.assign(cohort=cohort, group=keys.groupby(list(keys), dropna=False).ngroup())


def is_dated_by_release(cells: pd.DataFrame) -> bool:
    """Whether most of the lines other than checks have a year of release."""
    return bool(cells[~cells["is_check"]].drop_duplicates("line")["released"].notna().mean() > 0.5)


def links_by_year(cells: pd.DataFrame) -> pd.DataFrame:
    """Count each year's `lines`, those `shared` with earlier years, and the `checks` among the shared."""
    tested = cells.dropna(subset="year").drop_duplicates(["line", "year"])
    is_shared = tested["year"] > tested.groupby("line")["year"].transform("min")
    counts = pd.DataFrame({"year": tested["year"], "lines": 1, "shared": is_shared})
    counts["checks"] = is_shared & tested["is_check"]
    return counts.groupby("year", as_index=False).sum().astype(int)


def connected(cells: pd.DataFrame) -> pd.DataFrame:
    """Keep the set of trials, connected through their groups, in which the most cohorts can be compared."""
    if cells.empty:
        return cells
    trials = pd.factorize(cells["trial"])[0]
    groups = pd.factorize(cells["group"])[0] + trials.max() + 1
    graph = sparse.coo_array((np.ones(len(cells)), (trials, groups)), shape=(groups.max() + 1,) * 2)
    parts = connected_components(graph, directed=False)[1][trials]
    return cells[parts == cells["cohort"].groupby(parts).nunique().idxmax()]


def _is_old(cells: pd.DataFrame) -> pd.Series:
    """Mark the cells of checks, and of varieties released before their first test or tested in unknown years."""
    first_tested = cells.groupby("line")["year"].transform("min")
    return cells["is_check"] | (cells["released"] < first_tested) | (first_tested < 0)


def _stands_in(cells: pd.DataFrame) -> pd.Series:
    """Mark the cells of long-standing lines, which stand in for checks if no check was grown in two years."""
    n_years = cells.groupby("line")["year"].transform("nunique")
    has_checks = (cells["is_check"] & (n_years > 1)).any()
    return ~_is_old(cells) & (n_years >= min(LONG_STANDING_YEARS, cells["year"].nunique())) & (not has_checks)


def unselected(cells: pd.DataFrame) -> pd.DataFrame:
    """Keep the results that are there whatever they showed: every line's first year, and all years of the controls.

    Controls are the checks or their stand-ins, and the varieties released before their first test.
    """
    is_first_year = cells["year"] == cells.groupby("line")["year"].transform("min")
    stands_in = _stands_in(cells)
    is_kept = _is_old(cells) | stands_in | is_first_year
    if not is_dated_by_release(cells):
        # A newcomer went on for its first year's result, so that stays with its cohort, and links nothing.
        as_control = stands_in & ~(is_first_year & cells["cohort"].notna())
        cells = cells.assign(
            group=cells["group"].mask(as_control, cells["group"].max() + 1 + cells["line"]),
            line=cells["line"].mask(as_control, cells["line"].max() + 1 + cells["line"]),
            cohort=cells["cohort"].mask(as_control),
        )
    return cells[is_kept]


def retested(cells: pd.DataFrame, *, has_controls: bool) -> pd.DataFrame:
    """Keep the results that compare cohorts without the controls.

    A newcomer that became a stand-in keeps its first two years, or else its cohort would lose its best. If there are
    no controls, every line keeps only those, since all results would give the first estimator again.
    """
    is_early = cells.groupby("line")["year"].rank(method="dense") <= 2
    if not has_controls:
        return cells[is_early]
    return cells[~_is_old(cells) & (~_stands_in(cells) | (is_early & cells["cohort"].notna()))]
