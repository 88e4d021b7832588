"""What a shortlist is expected to change in each trait, against the candidates and against the checks."""

import pandas as pd

from gs_core.methods.selection.shortlist.indices import Index
from gs_core.methods.selection.shortlist.pool import Pool
from gs_core.methods.selection.shortlist.rules import Rules


def expected_gains(pool: Pool, index: Index, selected: pd.Index, rules: Rules) -> pd.DataFrame:
    """Give, by trait, the means of the candidates, the list and the checks, the gains, and the index's weights.

    A trait with an `optimum` also has the mean distance of the candidates' and the list's values from that.
    `progress` is positive where the list is better than the candidates, whatever the trait's target.
    """
    candidates = pool.values[pool.is_candidate]
    mean = candidates.mean()
    sd = candidates.std()
    list_mean = pool.values.loc[selected].mean()
    best_estimates = index.joint.values if index.joint else pool.values
    change = best_estimates.loc[selected].mean() - best_estimates[pool.is_candidate].mean()
    # Where the candidates' values are all alike, nothing is known of the change.
    change = change.where(sd > 1e-9 * candidates.abs().max())
    # A percentage means nothing for a trait that lies around or below zero.
    has_ratios = (mean > 2 * sd) & mean.index.to_series().map(pool.has_ratios)
    check_mean = pool.check_values(rules.checks or pool.checks).mean()

    targets = {trait: rules.goal(trait).target for trait in mean.index}
    merits = pd.DataFrame({trait: target.merits(best_estimates[trait]) for trait, target in targets.items()})
    optima = pd.Series({trait: target.optimum for trait, target in targets.items()}, dtype=float)
    distances = (pool.values - optima).abs()
    columns = {
        "candidates": mean,
        "selected": list_mean,
        "change": change,
        "per_cent": (100 * change / mean).where(has_ratios),
        "in_sd": change / sd,
        "checks": check_mean,
        "over_checks": list_mean - check_mean,
        "per_cent_of_checks": (100 * list_mean / check_mean).where(has_ratios & (check_mean > 0)),
        "optimum": optima,
        "distance_of_candidates": distances[pool.is_candidate].mean(),
        "distance_of_selected": distances.loc[selected].mean(),
        "progress": (merits.loc[selected].mean() - merits[pool.is_candidate].mean()).where(change.notna()),
        "index_weight": index.weights.reindex(mean.index, fill_value=0.0),
        "own_weight": index.single_trait_weights,
        "lower_is_better": [target.lower_is_better for target in targets.values()],
    }
    return pd.DataFrame(columns).rename_axis("trait")
