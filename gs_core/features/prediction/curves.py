"""Learning curves: the accuracy with fewer training lines, and with fewer markers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.keys import seed_for
from gs_core.features.prediction.held_out import HeldOut
from gs_core.features.prediction.leaderboard import leading_scope
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.methods.validation.scoring import score
from gs_core.methods.validation.splits import Split

LINES = "training lines"
MARKERS = "markers"
LINE_SHARES = (1 / 8, 1 / 4, 1 / 2)
MARKER_SHARES = (1 / 64, 1 / 16, 1 / 4)
# A point needs this many lines or markers.
SMALLEST_SIZE = 20


@dataclass(frozen=True, eq=False)
class CurvePoint:
    """The first repeat's folds, trained on `size` lines or markers. `axis` says which of the two."""

    axis: str
    size: int
    plan: Plan
    splits: tuple[Split, ...]


def curve_points(plan: Plan, trait: TraitPlan, seed: int) -> Iterator[CurvePoint]:
    """Draw the random subsets of lines and of markers for one trait's curves.

    Smaller sets lie within the larger ones, which makes the curves smoother. Fixed markers are in every set.
    """
    generator = np.random.default_rng(seed_for(seed, "curves"))
    splits = _first_repeat(trait)
    line_codes, lines = pd.factorize(trait.records["line"], sort=True)
    # Each line gets a random number from 0 to 1, and a subset has the lines whose number is below its share.
    line_quantiles = (generator.permutation(len(lines)) / len(lines))[line_codes]
    for share in LINE_SHARES:
        thinned = tuple(replace(split, training=split.training & (line_quantiles < share)) for split in splits)
        size = _mean_training_size(plan, trait, thinned)
        if size >= SMALLEST_SIZE and min(_training_sizes(plan, trait, thinned)) >= SMALLEST_SIZE / 2:
            yield CurvePoint(LINES, size, plan, thinned)

    genotypes = plan.inputs.genotypes
    if not genotypes:
        return
    markers = np.array(plan.inputs.markers.panel.markers)
    shuffled = generator.permutation(len(markers))
    is_fixed = np.isin(markers[shuffled], plan.inputs.fixed_markers)
    fixed_first = shuffled[np.argsort(~is_fixed, kind="stable")]
    for share in MARKER_SHARES:
        size = int(share * len(markers))
        if size >= SMALLEST_SIZE:
            subset = markers[np.sort(fixed_first[:size])].tolist()
            inputs = replace(plan.inputs, genotypes=genotypes.at_markers(subset))
            yield CurvePoint(MARKERS, size, replace(plan, inputs=inputs), splits)


def curve_table(
    folds: Sequence[tuple[CurvePoint, HeldOut]], plan: Plan, predictions: pd.DataFrame, metrics: pd.DataFrame
) -> pd.DataFrame:
    """Give the predictive ability at each point. A curve's last point is the first repeat of the run's validation."""
    parts = [fold.rows.assign(axis=point.axis, size=point.size) for point, fold in folds]
    chosen = [choice.name for choice in plan.models]
    for trait in plan.traits:
        splits = _first_repeat(trait)
        rows = predictions[predictions["model"].isin(chosen) & (predictions["trait"] == trait.trait)]
        rows = rows[rows["repeat"] == splits[0].repeat]
        parts.append(rows.assign(axis=LINES, size=_mean_training_size(plan, trait, splits)))
        if plan.inputs.genotypes:
            parts.append(rows.assign(axis=MARKERS, size=plan.n_markers))

    points = []
    for (name, model, axis, size), rows in pd.concat(parts).groupby(["trait", "model", "axis", "size"]):
        scope = leading_scope(metrics[metrics["trait"] == name])
        r = score(rows, scope, lower_is_better=False, k=None).set_index("metric").reindex(["r"]).loc["r"]
        points.append((name, model, axis, size, scope, r["value"], r["se"]))
    return pd.DataFrame(points, columns=["trait", "model", "axis", "size", "scope", "r", "se"])


def _first_repeat(trait: TraitPlan) -> tuple[Split, ...]:
    return tuple(split for split in trait.splits if split.repeat == trait.splits[0].repeat and not split.secondary)


def _training_sizes(plan: Plan, trait: TraitPlan, splits: Sequence[Split]) -> list[int]:
    """Count the lines that each split trains on."""
    lines = trait.scorable
    if plan.validation.by_default and plan.validation.by_environment:
        # Such a scheme scores only the families to rank, but trains on the others too.
        lines = lines.union(trait.trained.difference(plan.rankable))
    return [int(lines.isin(trait.records.loc[split.training, "line"]).sum()) for split in splits]


def _mean_training_size(plan: Plan, trait: TraitPlan, splits: Sequence[Split]) -> int:
    return round(float(np.mean(_training_sizes(plan, trait, splits))))
