"""The rules with which a new shortlist, and a trait that is added to one, start."""

from dataclasses import replace

from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.shortlists.columns import offered_traits
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.shortlists.targets import following, target_of
from gs_core.features.shortlists.values import values_of
from gs_core.methods.selection.shortlist.rules import Goal, Rules


def starting_from(source: Column, library: Library) -> ShortlistSpec:
    """Propose a shortlist of the entries that still exist, with every trait of the source's run and model.

    All the weight is on the first trait, and every trait follows the project's target.
    """
    spec = ShortlistSpec((), Rules(checks_by_records=False), candidates="existing")
    for trait in offered_traits(source, library):
        column = source.of_trait(trait)
        goal = Goal(weight=0.0 if spec.columns else 1.0)
        spec = spec.with_column(column, following(goal, target_of(column, library)))
    return spec


def mean_of(column: Column, library: Library) -> float:
    """Give the mean of a column's values, from which an optimum starts."""
    return float(values_of(column, library).table["value"].mean())


def goal_for_added(column: Column, rules: Rules, library: Library) -> Goal:
    """Give an added trait the project's target, and a weight or desired gain of one standard deviation's worth."""
    goal = following(Goal(weight=1.0), target_of(column, library))
    if not rules.per_unit:
        return goal
    table = values_of(column, library).table
    sd = table.loc[table["entry_type"] == CANDIDATE, "value"].std()
    if not sd > 0:
        return goal
    weight = sd if rules.states_gains else 1 / sd
    return replace(goal, weight=float(f"{weight:.3g}"))
