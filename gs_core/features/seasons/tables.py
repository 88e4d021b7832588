"""One trait's tables and sentences as a reader sees them, on the page, in the report and in the workbook.

Each function takes a result of one trait, as `SeasonsResult.of_trait` gives it.
"""

import pandas as pd

from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.phenotypes import CHECK
from gs_core.features.common.table_words import code_word, with_code_words
from gs_core.features.seasons.result import LocationsSummary, SeasonsResult, TraitSummary
from gs_core.methods.seasons.locations import ALIKE
from gs_core.methods.seasons.means import LINE, LOCATION, PRODUCT, TRIAL, YEAR
from gs_core.methods.seasons.verdicts import VERDICTS

TERMS = {
    LINE: phrase("Line"),
    YEAR: phrase("Line × year"),
    LOCATION: phrase("Line × location"),
    PRODUCT: phrase("Line × location × year"),
    TRIAL: phrase("Line × trial"),
}
GAIN_METHODS = {
    "cohorts": phrase("Cohorts, from all trials"),
    "two_slopes": phrase("Genetic and other trends together"),
    "controls": phrase("New lines against the checks"),
    "retests": phrase("Through retested lines, without the checks"),
}


def _summary(result: SeasonsResult) -> TraitSummary:
    (summary,) = result.summary.traits.values()
    return summary


def _headed(table: pd.DataFrame, **headings: str) -> pd.DataFrame:
    """Give the named columns, in that order, under their headings."""
    return with_code_words(table[list(headings)]).rename(columns=headings)


def trial_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each trial's statistics and verdict."""
    return _headed(
        result.trials,
        trial=tr("Trial"),
        year=tr("Year"),
        location=tr("Location"),
        verdict=tr("Verdict"),
        lines=tr("Lines"),
        mean=tr("Mean"),
        cv_percent="CV%",
        heritability=tr("Heritability"),
        missing=tr("Missing plots"),
        linking_lines=tr("Linking lines"),
        linking_years=tr("In other years"),
        agreement=tr("Agreement"),
        reason=tr("Why"),
    )


def verdicts_in_words(result: SeasonsResult) -> Message:
    """Count the trials, the lines and the verdicts."""
    verdicts = result.trials["verdict"].value_counts()
    return Message(
        "seasons.overview",
        count=len(result.trials),
        n_lines=result.means["line"].nunique(),
        verdicts=[
            tr("{number:,} {verdict:code}", number=number, verdict=verdict) for verdict, number in verdicts.items()
        ],
    )


def worst_trials_first(result: SeasonsResult) -> list[str]:
    """List the trials from the worst verdict to the best."""
    return list(result.trials.sort_values("verdict", key=lambda verdicts: verdicts.map(VERDICTS.index))["trial"])


def variance_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give the variances that could be measured, with their standard errors and shares."""
    summary = _summary(result)
    variances = pd.Series(summary.variances, dtype=float).reindex(list(TERMS)).dropna()
    columns = {
        tr("Source"): variances.index.map(TERMS).map(tr),
        tr("Variance"): variances,
        tr("SE"): pd.Series(summary.standard_errors, variances.index, dtype=float),
        tr("% of their sum"): (100 * variances / variances.sum()).round(),
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def line_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each line's value over all years and locations, with the checks first and then the best."""
    lines = result.lines.sort_values("entry_type", key=lambda kinds: kinds != CHECK, kind="stable")
    sheet = _headed(
        lines,
        line=tr("Line"),
        entry_type=tr("Type"),
        family=tr("Family"),
        rank=tr("Rank"),
        value=tr("Value"),
        se=tr("SE"),
        reliability=tr("Reliability"),
        trials=tr("Trials"),
        first_year=tr("First year"),
        last_year=tr("Last year"),
    )
    return sheet.assign(**{tr("Group"): lines["group"]}) if lines["group"].nunique() > 1 else sheet


def of_latest_year(sheet: pd.DataFrame, result: SeasonsResult) -> pd.DataFrame:
    """Keep the rows of the checks, and of the lines that were not last grown before the latest year."""
    lines = result.lines
    is_gone = (lines["last_year"] < lines["last_year"].max()).fillna(False) & (lines["entry_type"] != CHECK)
    is_kept = sheet[tr("Line")].isin(lines.loc[~is_gone, "line"])
    return sheet[is_kept | sheet[tr("Type")].eq(code_word(CHECK))] if tr("Type") in sheet else sheet[is_kept]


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
        location=tr("Location"),
        group=tr("Group"),
        trials=tr("Trials"),
        lines=tr("Lines"),
        genetic_variance=tr("Genetic variance"),
        explained=tr("Explained"),
        accuracy_lost=tr("Accuracy lost if closed"),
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
        location_1=tr("Location"),
        location_2=tr("Other location"),
        correlation=tr("Genetic correlation"),
        shared_lines=tr("Lines at both"),
    )


def stability_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each line's overall performance and instability, in the order of the lines' values."""
    ordered = result.lines[["line", "entry_type"]].merge(result.stability)
    return _headed(
        ordered,
        line=tr("Line"),
        entry_type=tr("Type"),
        performance=tr("Overall performance"),
        instability=tr("Instability"),
        locations=tr("Locations"),
    )


def region_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give the ranking of each region, beside the lines' overall ranks."""
    overall = result.lines[["line", "entry_type", "rank"]].rename(columns={"rank": "overall"})
    return _headed(
        result.regions.merge(overall, on="line"),
        region=tr("Region"),
        line=tr("Line"),
        entry_type=tr("Type"),
        rank=tr("Rank"),
        overall=tr("Overall rank"),
        value=tr("Value"),
        se=tr("SE"),
        trials=tr("Trials in the region"),
    )


def gain_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Give each estimator's gain a year."""
    gain = result.gain.assign(method=result.gain["method"].map(GAIN_METHODS).map(tr))
    return _headed(
        gain,
        method=tr("Estimator"),
        slope=tr("Gain a year"),
        low=tr("Lowest"),
        high=tr("Highest"),
        percent=tr("% a year"),
    )


def link_sheet(result: SeasonsResult) -> pd.DataFrame:
    """Count the lines that link each year to earlier ones."""
    return _headed(
        result.year_links,
        year=tr("Year"),
        lines=tr("Lines"),
        shared=tr("Grown in an earlier year"),
        checks=tr("Checks among those"),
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
