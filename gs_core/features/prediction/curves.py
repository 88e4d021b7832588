"""Accuracy with fewer training lines, and with fewer markers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.keys import seed_for
from gs_core.features.prediction.accuracy import HeldOut
from gs_core.features.prediction.leaderboard import leading_scope
from gs_core.features.prediction.plan import Plan, TraitPlan
from gs_core.methods.validation.scoring import score
from gs_core.methods.validation.splits import Split

LINES, MARKERS = "training lines", "markers"
LINE_SHARES, MARKER_SHARES, FEWEST = (1 / 8, 1 / 4, 1 / 2), (1 / 64, 1 / 16, 1 / 4), 20


@dataclass(frozen=True, eq=False)
class Point:
    """One point of a curve: the first repeat's folds, with a part of what they train on."""

    axis: str
    size: int
    plan: Plan
    splits: tuple[Split, ...]


def _first_repeat(trait: TraitPlan) -> tuple[Split, ...]:
    return tuple(split for split in trait.splits if split.repeat == trait.splits[0].repeat and not split.secondary)


def _training_sizes(plan: Plan, trait: TraitPlan, splits: Sequence[Split]) -> list[int]:
    """A default scheme across trials scores only the families to rank, and the others count as training lines too."""
    lines = trait.scorable
    if plan.validation.by_default and plan.validation.by_environment:
        lines = lines.union(trait.trained.difference(plan.rankable))
    return [int(lines.isin(trait.records.loc[split.training, "line"]).sum()) for split in splits]


def _lines_trained(plan: Plan, trait: TraitPlan, splits: Sequence[Split]) -> int:
    return round(float(np.mean(_training_sizes(plan, trait, splits))))


def curve_points(plan: Plan, trait: TraitPlan, seed: int) -> Iterator[Point]:
    """Smaller sets lie within the larger ones, which makes the curves smoother. Fixed markers are in all."""
    generator, splits = np.random.default_rng(seed_for(seed, "curves")), _first_repeat(trait)
    codes, names = pd.factorize(trait.records["line"], sort=True)
    places = (generator.permutation(len(names)) / len(names))[codes]
    for share in LINE_SHARES:
        thinned = tuple(replace(split, training=split.training & (places < share)) for split in splits)
        size = _lines_trained(plan, trait, thinned)
        if size >= FEWEST and min(_training_sizes(plan, trait, thinned)) >= FEWEST / 2:
            yield Point(LINES, size, plan, thinned)
    if genotypes := plan.inputs.genotypes:
        markers = np.array(plan.inputs.markers.panel.markers)
        order = generator.permutation(len(markers))
        order = order[np.argsort(~np.isin(markers[order], plan.inputs.fixed_markers), kind="stable")]
        for size in (size for share in MARKER_SHARES if (size := int(share * len(markers))) >= FEWEST):
            inputs = replace(plan.inputs, genotypes=genotypes.at_markers(markers[np.sort(order[:size])].tolist()))
            yield Point(MARKERS, size, replace(plan, inputs=inputs), splits)


def curve_table(points: Sequence[tuple[Point, HeldOut]], plan: Plan, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each curve ends in the run's own first repeat."""
    parts = [own.rows.assign(axis=point.axis, size=point.size) for point, own in points]
    predictions, chosen = tables["predictions"], [choice.name for choice in plan.models]
    for trait in plan.traits:
        splits = _first_repeat(trait)
        rows = predictions[predictions["model"].isin(chosen) & (predictions["trait"] == trait.trait)]
        rows = rows[rows["repeat"] == splits[0].repeat]
        parts.append(rows.assign(axis=LINES, size=_lines_trained(plan, trait, splits)))
        if plan.inputs.genotypes:
            parts.append(rows.assign(axis=MARKERS, size=len(plan.inputs.markers.panel.markers)))
    found, keys = [], ["trait", "model", "axis", "size"]
    for key, rows in pd.concat(parts).groupby(keys):
        scope = leading_scope(tables["metrics"][tables["metrics"]["trait"] == key[0]])
        scores = score(rows, scope, lower_is_better=False, k=None).set_index("metric").reindex(["r"])
        found.append((*key, scope, *scores.loc["r", ["value", "se"]]))
    return pd.DataFrame(found, columns=[*keys, "scope", "r", "se"])
