"""The hand-over from a shortlist: its selected lines become the parents, and its index gives the weights."""

from dataclasses import replace

from gs_core.features.crosses.spec import MAX_PARENTS, CrossesSpec
from gs_core.features.data import DataSpec
from gs_core.features.prediction import PredictionSpec
from gs_core.features.shortlists import ShortlistResult


def shortlist_parents(shortlist: ShortlistResult, data: DataSpec) -> tuple[str, ...]:
    """Return the selected entries if they can be crossed, and otherwise none.

    They can if they are lines, there are from 2 to `MAX_PARENTS` of them, and the data have genotypes.
    """
    selected = shortlist.selected_entries
    if data.genotypes and shortlist.summary.unit == "line" and 2 <= len(selected) <= MAX_PARENTS:
        return selected
    return ()


def crosses_from_shortlist(shortlist: ShortlistResult, data: DataSpec, draft: CrossesSpec | None) -> CrossesSpec:
    """Return the `draft`, or the default spec, with the shortlist's lines as parents and its index as weights."""
    parents = shortlist_parents(shortlist, data)
    weights = _trait_weights(shortlist)
    if draft is None:
        return CrossesSpec(PredictionSpec(data, (), ()), weights, parents)
    return replace(draft, weights=weights, parents=parents)


def _trait_weights(shortlist: ShortlistResult) -> dict[str, float]:
    """Sum the index weights of the columns that measure each trait, each rounded to four digits."""
    by_label = shortlist.gains.set_index("trait")["own_weight"]
    weights: dict[str, float] = {}
    for column in shortlist.summary.spec.columns:
        weight = by_label[column.label]
        if weight:
            weights[column.trait] = weights.get(column.trait, 0) + float(f"{weight:.4g}")
    return weights
