"""One trait's tables and sentences as a reader sees them, on the page, in the report and in the workbook.

Each function takes a result of one trait, as `SeasonsResult.of_trait` gives it.
"""

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK
from gs_core.features.seasons.result import LocationsSummary, SeasonsResult, TraitSummary
from gs_core.methods.seasons.locations import ALIKE
from gs_core.methods.seasons.means import LINE, LOCATION, PRODUCT, TRIAL, YEAR
from gs_core.methods.seasons.verdicts import VERDICTS

TERMS = {
    LINE: "Line",
    YEAR: "Line × year",
    LOCATION: "Line × location",
    PRODUCT: "Line × location × year",
    TRIAL: "Line × trial",
}
GAIN_METHODS = {
    "cohorts": "Cohorts, from all trials",
    "two_slopes": "Genetic and other trends together",
    "controls": "New lines against the checks",
    "retests": "Through retested lines, without the checks",
}


def _summary(result: SeasonsResult) -> TraitSummary:
    (summary,) = result.summary.traits.values()
    return summary


def _headed(table: pd.DataFrame, **headings: str) -> pd.DataFrame:
    """Give the named columns, in that order, under their headings."""
    return table[list(headings)].rename(columns=headings)


def trial_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each trial's statistics and verdict."""
    return _headed(
        result.trials,
        trial="Trial",
        year="Year",
        location="Location",
        verdict="Verdict",
        lines="Lines",
        mean="Mean",
        cv_percent="CV%",
        heritability="Heritability",
        missing="Missing plots",
        linking_lines="Linking lines",
        linking_years="In other years",
        agreement="Agreement",
        reason="Why",
    )


def verdicts_in_words(result: SeasonsResult) -> Message:
    """Count the trials, the lines and the verdicts."""
    verdicts = result.trials["verdict"].value_counts()
    return Message(
        "seasons.overview",
        count=len(result.trials),
        n_lines=result.means["line"].nunique(),
        verdicts=[f"{number:,} {verdict}" for verdict, number in verdicts.items()],
    )


def worst_trials_first(result: SeasonsResult) -> list[str]:
    """List the trials from the worst verdict to the best."""
    return list(result.trials.sort_values("verdict", key=lambda verdicts: verdicts.map(VERDICTS.index))["trial"])


def variance_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give the variances that could be measured, with their standard errors and shares."""
    summary = _summary(result)
    variances = pd.Series(summary.variances, dtype=float).reindex(list(TERMS)).dropna()
    columns = {
        "Source": variances.index.map(TERMS),
        "Variance": variances,
        "SE": pd.Series(summary.standard_errors, variances.index, dtype=float),
        "% of their sum": (100 * variances / variances.sum()).round(),
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def line_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each line's value over all years and locations, with the checks first and then the best."""
    lines = result.lines.sort_values("entry_type", key=lambda kinds: kinds != CHECK, kind="stable")
    sheet = _headed(
        lines,
        line="Line",
        entry_type="Type",
        family="Family",
        rank="Rank",
        value="Value",
        se="SE",
        reliability="Reliability",
        trials="Trials",
        first_year="First year",
        last_year="Last year",
    )
    return sheet.assign(Group=lines["group"]) if lines["group"].nunique() > 1 else sheet


def of_latest_year(sheet: pd.DataFrame, result: SeasonsResult) -> pd.DataFrame:
    """Keep the rows of the checks, and of the lines that were not last grown before the latest year."""
    lines = result.lines
    is_gone = (lines["last_year"] < lines["last_year"].max()).fillna(False) & (lines["entry_type"] != CHECK)
    is_kept = sheet["Line"].isin(lines.loc[~is_gone, "line"])
    return sheet[is_kept | sheet["Type"].eq(CHECK)] if "Type" in sheet else sheet[is_kept]


def model_in_words(result: SeasonsResult) -> Message:
    """Say what the lines' values rest on."""
    summary = _summary(result)
    if summary.relatives == "markers":
        return Message("seasons.values_with_markers", share=summary.additive_share)
    if summary.relatives == "pedigree":
        return Message("seasons.values_with_pedigree", share=summary.additive_share)
    return Message("seasons.values_from_records")


def location_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each location's group, its fit, and the accuracy that closing it would lose."""
    return _headed(
        result.locations.sort_values(["group", "location"]),
        location="Location",
        group="Group",
        trials="Trials",
        lines="Lines",
        genetic_variance="Genetic variance",
        explained="Explained",
        accuracy_lost="Accuracy lost if closed",
    )


def locations_in_words(summary: LocationsSummary) -> Message:
    """Say what a group is, how well the factors fit, and how accurate the open sites are together."""
    network = [] if summary.accuracy is None else [Message("seasons.network_accuracy", accuracy=summary.accuracy)]
    return Message(
        "seasons.about_locations", alike=ALIKE, count=summary.factors, share=summary.explained, network=network
    )


def correlation_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give the genetic correlation of each two locations."""
    return _headed(
        result.correlations,
        location_1="Location",
        location_2="Other location",
        correlation="Genetic correlation",
        shared_lines="Lines at both",
    )


def stability_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each line's overall performance and instability, in the order of the lines' values."""
    ordered = result.lines[["line", "entry_type"]].merge(result.stability)
    return _headed(
        ordered,
        line="Line",
        entry_type="Type",
        performance="Overall performance",
        instability="Instability",
        locations="Locations",
    )


def region_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give the ranking of each region, beside the lines' overall ranks."""
    overall = result.lines[["line", "entry_type", "rank"]].rename(columns={"rank": "overall"})
    return _headed(
        result.regions.merge(overall, on="line"),
        region="Region",
        line="Line",
        entry_type="Type",
        rank="Rank",
        overall="Overall rank",
        value="Value",
        se="SE",
        trials="Trials in the region",
    )


def gain_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each estimator's gain a year."""
    gain = result.gain.assign(method=result.gain["method"].map(GAIN_METHODS))
    return _headed(gain, method="Estimator", slope="Gain a year", low="Lowest", high="Highest", percent="% a year")


def link_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Count the lines that link each year to earlier ones."""
    return _headed(
        result.year_links, year="Year", lines="Lines", shared="Grown in an earlier year", checks="Checks among those"
    )


def gain_in_words(result: SeasonsResult) -> Message | None:
    """Give the range of the realised gain and what it rests on. None if there is no range."""
    ((trait, summary),) = result.summary.traits.items()
    gain = summary.gain
    if gain is None or gain.low is None or gain.high is None:
        return None
    target = result.summary.spec.target(trait)
    verdict = []
    if target.optimum is None and (gain.low > 0 or gain.high < 0):
        is_progress = (gain.high < 0) == target.lower_is_better
        verdict.append(Message("seasons.gain_is_progress") if is_progress else Message("seasons.gain_is_loss"))
    if gain.by_release:
        return Message("seasons.gain_by_release", low=gain.low, high=gain.high, verdict=verdict)
    return Message("seasons.gain_by_test", low=gain.low, high=gain.high, verdict=verdict, count=gain.linking_lines)
