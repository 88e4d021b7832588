"""How the locations differ: the factor-analytic model's tables, and a ranking for each of the breeder's regions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.domain.traits import Target
from gs_core.features.seasons.line_tables import ranks
from gs_core.features.seasons.result import LocationsSummary
from gs_core.methods.seasons.factors import FactorFit, fit_factors, most_factors
from gs_core.methods.seasons.kin import MOST_COMPONENTS_OF_FACTORS, Relatives
from gs_core.methods.seasons.locations import (
    FEWEST_LINKING_LINES,
    accuracy_by_network,
    comparable_locations,
    correlation_table,
    location_table,
    performance_and_stability,
)
from gs_core.methods.seasons.means import LOCATION, Means
from gs_core.methods.seasons.predictions import regional_values
from gs_core.methods.seasons.variances import VarianceFit, fit_variances

# A site counts as open if it had a trial in this many of the latest years, since the last may be only partly in.
OPEN_YEARS = 2
# With less of the genetic variance explained, the user is told that a further factor may help.
ENOUGH_EXPLAINED = 0.7


@dataclass(frozen=True, eq=False)
class Places:
    """The model over the locations, if one could be fitted. `preferred` is its fit if that beats the plain model."""

    summary: LocationsSummary | None = None
    preferred: FactorFit | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


def compare_locations(
    fit: VarianceFit, relatives: Relatives | None, n_factors: int, notes: list[Message], on_step: Callable[[], None]
) -> Places:
    """Fit as many of the factors as the locations allow, to the locations that common lines link. Adds to `notes`."""
    cells = _with_places(fit.at.means.table)
    locations = comparable_locations(cells)
    most = most_factors(len(locations))
    if not most:
        notes.append(Message("seasons.few_locations", lines=FEWEST_LINKING_LINES))
        return Places()
    if LOCATION not in fit.variances and cells["error"].isna().all():
        notes.append(Message("seasons.locations_or_errors"))
        return Places()
    if most < n_factors:
        notes.append(Message("seasons.fewer_factors", n_locations=len(locations), count=most))
    is_used = cells["location"].isin(locations)
    if not is_used.all():
        omitted = cells["location"].where(cells["location"] != "", cells["trial"])[~is_used]
        notes.append(Message("seasons.locations_omitted", locations=omitted.unique(), lines=FEWEST_LINKING_LINES))
    # The factors are compared with the plain model of just the same cells and relationships.
    alike = fit
    if relatives or not is_used.all():
        fewer = relatives.leading(MOST_COMPONENTS_OF_FACTORS) if relatives else None
        alike = fit_variances(Means.of(cells[is_used]), fewer, on_step)
    factors = fit_factors(alike, min(n_factors, most), on_step)

    is_preferred = factors.aic < alike.aic
    accuracy, without = accuracy_by_network(factors if is_preferred else alike, _open_sites(cells[is_used]))
    total_variance = factors.genetic_covariance.trace()
    summary = LocationsSummary(
        factors=factors.at.n_factors,
        explained=float(1 - factors.specific.sum() / total_variance) if total_variance else 0.0,
        log_likelihood=factors.log_likelihood,
        aic_gain=alike.aic - factors.aic,
        accuracy=None if np.isnan(accuracy) else accuracy,
        converged=factors.converged,
    )
    counts = cells.groupby("location").agg(trials=("trial", "nunique"), lines=("line", "nunique"))
    tables = {
        "locations": location_table(factors).join(counts).assign(accuracy_lost=accuracy - without).reset_index(),
        "correlations": correlation_table(factors),
    }
    stability = performance_and_stability(factors)
    if stability is None:
        notes.append(Message("seasons.no_common_performance"))
    else:
        tables["stability"] = stability.reset_index()
    notes += _warnings(summary, alike, most)
    return Places(summary, factors if is_preferred else None, tables)


def _with_places(cells: pd.DataFrame) -> pd.DataFrame:
    """Let trials stand for locations if none has a location, unless they are known to be of several years."""
    if (cells["location"] == "").all() and cells["year"].nunique() <= 1:
        return cells.assign(location=cells["trial"])
    return cells


def _open_sites(cells: pd.DataFrame) -> pd.Index:
    """List the locations that are still in use, or whose trials have no year."""
    last_years = cells.groupby("location")["year"].max()
    return last_years.index[~(last_years <= last_years.max() - OPEN_YEARS)]


def _warnings(summary: LocationsSummary, alike: VarianceFit, most: int) -> list[Message]:
    """Say what limits the reading of the correlations."""
    notes = []
    if not summary.converged:
        notes.append(Message("reml.not_converged"))
    if summary.aic_gain <= 0:
        notes.append(Message("seasons.locations_alike"))
    elif summary.explained < ENOUGH_EXPLAINED and summary.factors < most:
        notes.append(Message("seasons.little_explained", share=summary.explained))
    if LOCATION not in alike.variances:
        notes.append(Message("seasons.locations_of_one_year"))
    return notes


def region_table(
    regions: Mapping[str, tuple[str, ...]],
    fit: VarianceFit,
    preferred: FactorFit | None,
    lines: pd.DataFrame,
    target: Target,
    notes: list[Message],
) -> pd.DataFrame:
    """Rank the lines for each region, by the factors if they are `preferred` and cover it, and else by the plain `fit`.

    `trials` counts a line's trials in the region. A line that no common trial links to the region gets no row.
    """
    means = fit.at.means
    described = lines.set_index("line")
    tables = []
    for name, places in regions.items():
        locations = means.locations.intersection(list(places))
        if locations.empty:
            notes.append(Message("seasons.region_empty", region=name))
            continue
        chosen = preferred if preferred and locations.isin(preferred.at.means.locations).all() else fit
        if chosen is fit and not fit.variances.get(LOCATION):
            notes.append(Message("seasons.region_as_overall", region=name))
        predictions = regional_values(chosen.at, locations)
        n_trials = means.table.loc[means.locations.isin(locations)[means.location], "line"].value_counts()
        table = pd.DataFrame({"value": predictions.values, "se": predictions.error_variances**0.5})
        table = table[described["group"][table.index] == described["group"][n_trials.index].mode()[0]]
        table["rank"] = ranks(table["value"], described["entry_type"] == CANDIDATE, target)
        table["trials"] = n_trials.reindex(table.index, fill_value=0)
        best_first = target.merits(table["value"]).sort_values(ascending=False).index
        tables.append(table.loc[best_first].rename_axis("line").reset_index().assign(region=name))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
