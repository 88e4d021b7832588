"""What a shortlist wants of each trait: the project's target, unless the list has an aim of its own."""

from dataclasses import replace

from gs_core.domain.messages import Message
from gs_core.domain.traits import MORE, Target
from gs_core.features.prediction import PredictionResult
from gs_core.features.shortlists.columns import traits_of
from gs_core.features.shortlists.identities import unit_factor_since
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.shortlists.values import adjustment_of, environment_mean
from gs_core.methods.selection.shortlist.rules import Goal, Rules


def stated_target(column: Column, library: Library) -> Target | None:
    """Give the project's target for a column's trait, on the scale of its values. None if the user has stated none."""
    target = library.facts.target(library.facts.trait_name(column.trait))
    if target is None or target.optimum is None:
        return target
    in_unit_of_run = Target("optimum", target.optimum / unit_factor_since(column, library))
    fitted = adjustment_of(column, library).fitted_target(in_unit_of_run, column.trait)
    return _in_environment(fitted, column, library)


def target_of(column: Column, library: Library) -> Target:
    """Give the project's target for a column or, if the user has stated none, that of the column's run."""
    stated = stated_target(column, library)
    if stated:
        return stated
    of_run = traits_of(library.run(column.run), column.model, library).get(column.trait, MORE)
    return _in_environment(of_run, column, library)


def _in_environment(target: Target, column: Column, library: Library) -> Target:
    """Move an optimum to a column's environment, where it lies as far from the mean as it does over all of them."""
    if target.optimum is None or not column.environment:
        return target
    result = library.run(column.run).result_as(PredictionResult)
    fit = next(fit for fit in result.summary.fits if (fit.trait, fit.model) == (column.trait, column.model))
    return target.about(fit.mean - (environment_mean(column, library) or 0.0))


def following(goal: Goal, target: Target) -> Goal:
    """Make a goal follow the project, whose target is now this one."""
    return replace(goal, lower_is_better=target.lower_is_better, optimum=target.optimum, follows_project=True)


def applied_rules(spec: ShortlistSpec, library: Library) -> Rules:
    """Give a spec's rules, with the present target in each goal that follows the project."""
    goals = dict(spec.rules.goals)
    for column in spec.columns:
        goal = spec.rules.goal(column.label)
        if goal.follows_project:
            goals[column.label] = following(goal, target_of(column, library))
    return replace(spec.rules, goals=goals)


def differing_aims(spec: ShortlistSpec, library: Library) -> dict[str, Message]:
    """Say, by label, where the list has an aim of its own that is not the target stated for the project."""
    notes = {}
    for column in spec.columns:
        goal = spec.rules.goal(column.label)
        if goal.follows_project or column.label in spec.rules.held:
            continue
        stated = stated_target(column, library)
        if stated and stated != goal.target:
            notes[column.label] = Message(
                "shortlist.own_aim", trait=column.label, own=goal.target.description, stated=stated.description
            )
    return notes
