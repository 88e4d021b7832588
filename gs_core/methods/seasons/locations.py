"""What the factor-analytic model says of the locations, and of the lines' stability over them."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from gs_core.methods.mixed.links import linked_groups, shared_entries
from gs_core.methods.seasons.factors import FactorFit
from gs_core.methods.seasons.means import YEAR
from gs_core.methods.seasons.variances import VarianceFit

# A location gets loadings only if this many of its lines also stand elsewhere. Beyond MOST_LOCATIONS, only those with
# the most such lines do.
FEWEST_LINKING_LINES = 10
MOST_LOCATIONS = 100
# Any two locations of a group have at least this genetic correlation.
ALIKE = 0.8
# Overall performance is absent if over MOST_OPPOSITE of the first loadings are below −OPPOSITE times their mean size.
MOST_OPPOSITE = 0.1
OPPOSITE = 0.2
# The stability of a line that few locations have seen is shrunk to nothing, so it would pass for the most stable.
FEWEST_LOCATIONS_FOR_STABILITY = 3
# A location whose genetic variance is under this share of the mean has no correlations.
NO_VARIANCE = 1e-3


def comparable_locations(cells: pd.DataFrame) -> pd.Index:
    """List the locations that common lines link well enough for a correlation. Unknown locations are not among them."""
    grown = cells.loc[cells["location"] != "", ["line", "location"]].drop_duplicates()
    n_linking = grown.loc[grown.duplicated("line", keep=False), "location"].value_counts()
    grown = grown[grown["location"].isin(n_linking[n_linking >= FEWEST_LINKING_LINES].index[:MOST_LOCATIONS])]
    if grown.empty:
        return pd.Index([], dtype=str)
    groups = linked_groups(grown["location"], grown["line"])
    return pd.Index(grown.loc[groups == np.bincount(groups).argmax(), "location"].unique())


def correlations(fit: FactorFit) -> pd.DataFrame:
    """Give the genetic correlations, as locations × locations. They are NaN for a location with no genetic variance."""
    G = fit.genetic_covariance
    variances = G.diagonal()
    deviations = np.sqrt(np.where(variances > NO_VARIANCE * variances.mean(), variances, np.nan))
    names = fit.at.means.locations
    return pd.DataFrame(np.clip(G / np.outer(deviations, deviations), -1, 1), names, names)


def correlation_table(fit: FactorFit) -> pd.DataFrame:
    """Give a row for each two locations, with their genetic correlation and the number of lines that both have seen."""
    means = fit.at.means
    grown = pd.DataFrame({"location": means.location, "line": means.line}).drop_duplicates().sort_values("location")
    n_shared = shared_entries(grown["location"], grown["line"]).toarray()
    first, second = np.triu_indices(len(means.locations), 1)
    columns = {
        "location_1": means.locations[first],
        "location_2": means.locations[second],
        "correlation": correlations(fit).to_numpy()[first, second],
        "shared_lines": n_shared[first, second],
    }
    return pd.DataFrame(columns)


def location_table(fit: FactorFit) -> pd.DataFrame:
    """Give each location the share of its genetic variance that the factors explain, its group and its loadings."""
    between = correlations(fit)
    variances = fit.genetic_covariance.diagonal()
    table = pd.DataFrame(index=between.index.rename("location"))
    table["explained"] = 1 - fit.specific / np.where(between.notna().any(), variances, np.nan)
    table["group"] = _groups(between)
    table["genetic_variance"] = variances
    table["specific_variance"] = fit.specific
    for number, loadings in enumerate(fit.loadings.T, start=1):
        table[f"loading_{number}"] = loadings
    return table


def _groups(between: pd.DataFrame) -> pd.Series:
    """Number the groups of locations that rank lines alike, by complete linkage. The largest group is the first."""
    distances = squareform(1 - between.fillna(0).to_numpy(), checks=False)
    clusters = pd.Series(fcluster(linkage(distances, "complete"), 1 - ALIKE, "distance"), between.index)
    by_size = clusters.value_counts().index
    return clusters.map({cluster: number for number, cluster in enumerate(by_size, start=1)})


def performance_and_stability(fit: FactorFit) -> pd.DataFrame | None:
    """Give each line its overall performance and its instability (Smith and Cullis 2018), in the trait's unit.

    Overall performance is the first factor's part of the line's value at the average location. Instability is the root
    mean square, over the locations, of the later factors' part or, with one factor, of the specific effects. None if
    the first factor has opposite signs at too many locations to stand for performance.
    """
    means = fit.at.means
    first_loadings = fit.loadings[:, 0]
    if np.mean(first_loadings < -OPPOSITE * np.abs(first_loadings).mean()) > MOST_OPPOSITE:
        return None
    # As in the trials' means, the average cell is the origin.
    scores = fit.at.scores - fit.at.scores[means.line].mean(axis=0)
    if fit.at.n_factors > 1:
        departures = scores[:, 1:] @ fit.loadings[:, 1:].T
    else:
        departures = np.zeros((len(means.lines), len(means.locations)))
        np.add.at(departures, (means.line, means.location), fit.specific[means.location] * fit.at.Py / means.unit)
    table = pd.DataFrame(index=means.lines.rename("line"))
    table["performance"] = means.table["value"].mean() + first_loadings.mean() * scores[:, 0]
    table["instability"] = np.sqrt((departures**2).mean(axis=1))
    table["locations"] = means.table.groupby("line")["location"].nunique()
    table["instability"] = table["instability"].where(table["locations"] >= FEWEST_LOCATIONS_FOR_STABILITY)
    return table


def accuracy_by_network(fit: FactorFit | VarianceFit, locations: pd.Index) -> tuple[float, pd.Series]:
    """Give the accuracy of a new line's mean value at these locations, and that accuracy with each one closed.

    The line is tested for one year, in one trial at each open location, which has the location's median error. The aim
    stays the mean over all the locations, since growers still farm where a site is closed.
    """
    means = fit.at.means
    places = means.locations.get_indexer(locations)
    G = fit.genetic_covariance[np.ix_(places, places)] / means.unit**2
    interactions = fit.at.covariance.interactions
    of_one_trial = sum(variance for term, variance in interactions.items() if term != YEAR)
    errors = pd.Series(means.error).groupby(means.location).median()[places].to_numpy()
    of_the_year = interactions.get(YEAR, 0) + fit.at.covariance.variance_shared_in_year
    V = G + of_the_year + np.diag(of_one_trial + errors)
    with_aim = G.mean(axis=1)

    def accuracy(is_open: np.ndarray) -> float:
        explained = with_aim[is_open] @ np.linalg.solve(V[np.ix_(is_open, is_open)], with_aim[is_open])
        return float(np.sqrt(explained / G.mean())) if G.mean() > 0 else np.nan

    without = pd.Series([accuracy(locations != closed) for closed in locations], locations)
    return accuracy(np.ones(len(locations), bool)), without
