"""Moves a shortlist to the runs that have brought its own up to date, and to the present files of plants."""

from collections.abc import Mapping
from dataclasses import replace

from gs_core.features.families import PlantFiles
from gs_core.features.shortlists.identities import present_labels, unit_factor_since
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.shortlists.values import adjustment_of, environment_mean, values_of
from gs_core.methods.selection.shortlist.rules import Rules


def updated_shortlist(spec: ShortlistSpec, successors: Mapping[str, str], library: Library) -> ShortlistSpec:
    """Take each column from its run's successor, if it has one, with the same rules in the present names and units.

    A required allele stays with its marker run, since another run may number its haplotypes otherwise.
    """
    rules = spec.rules
    if spec.columns[0].run in successors:
        rules = _in_present_names(rules, spec.columns[0], library)
    columns = []
    labels = set(spec.labels)
    for column in spec.columns:
        if column.run not in successors:
            columns.append(column)
            continue
        moved = _moved(column, successors[column.run], library)
        if moved.label in labels:
            moved = replace(moved, label=column.label)
        labels.add(moved.label)
        rules = _rescaled(
            rules, column.label, _scale_change(column, moved, library), _mean_gained(column, moved, library)
        )
        rules = _relabelled(rules, column.label, moved.label)
        columns.append(moved)
    return with_present_plants(replace(spec, columns=tuple(columns), rules=rules), library)


def with_present_plants(spec: ShortlistSpec, library: Library) -> ShortlistSpec:
    """Apply each selector to its file of plants as that now stands, where a file of the same name has replaced it."""
    uploaded = library.drafts.draft("plants", PlantFiles) or PlantFiles()
    by_name = {entry.file.name: entry for entry in uploaded.files}

    def present(column: Column) -> Column:
        if column.plants is None:
            return column
        return replace(column, plants=by_name.get(column.plants.file.name, column.plants))

    return replace(spec, columns=tuple(map(present, spec.columns)))


def _moved(column: Column, successor: str, library: Library) -> Column:
    """Give the same column of a later run, under the present names of its trait and environment."""
    environment = column.environment
    if environment:
        environment = present_labels(column.run, "environment", library).get(environment, environment)
    moved = replace(column, run=successor).of_trait(library.facts.trait_name(column.trait), environment)
    is_renamed = (moved.trait, moved.environment) != (column.trait, column.environment)
    return moved if is_renamed else replace(moved, label=column.label)


def _in_present_names(rules: Rules, first: Column, library: Library) -> Rules:
    """Call the lines and families that the rules name by their present names."""
    line_name = library.facts.line_name
    families = present_labels(first.run, "family", library) if rules.by_family or rules.overrides else {}
    if families and values_of(first, library).unit == "family":
        overrides = {families.get(entry, entry): override for entry, override in rules.overrides.items()}
    else:
        overrides = {line_name(entry): override for entry, override in rules.overrides.items()}
    return replace(
        rules,
        overrides=overrides,
        checks=tuple(dict.fromkeys(map(line_name, rules.checks))),
        by_family={families.get(family, family): places for family, places in rules.by_family.items()},
    )


def _scale_change(old: Column, new: Column, library: Library) -> float:
    """Give the factor between two columns' units. It is 1 on a transformed scale, which has no such factor."""
    before = adjustment_of(old, library)
    after = adjustment_of(new, library)
    if before.transformation != "none":
        return 1.0
    return unit_factor_since(old, library) * after.factor / before.factor


def _mean_gained(old: Column, new: Column, library: Library) -> float:
    """Give the mean that a column of deviations has gained, where its environment has since been tested. Else 0."""
    if not old.environment or environment_mean(old, library) is not None:
        return 0.0
    return environment_mean(new, library) or 0.0


def _rescaled(rules: Rules, label: str, factor: float, shift: float) -> Rules:
    """Convert what the rules state in a trait's unit: its limit, its optimum, and a weight or gain per unit."""
    if factor == 1 and shift == 0:
        return rules

    def converted(level: float | None) -> float | None:
        return None if level is None else float(f"{level * factor + shift:.12g}")

    goal = rules.goal(label)
    weight = goal.weight
    if rules.per_unit:
        weight = weight * factor if rules.states_gains else weight / factor
    goals = rules.goals | {label: replace(goal, weight=weight, optimum=converted(goal.optimum))}
    limits = dict(rules.limits)
    if label in limits and not limits[label].of_checks:
        limits[label] = replace(limits[label], least=converted(limits[label].least), most=converted(limits[label].most))
    return replace(rules, goals=goals, limits=limits)


def _relabelled(rules: Rules, old: str, new: str) -> Rules:
    goals = {new if label == old else label: goal for label, goal in rules.goals.items()}
    limits = {new if label == old else label: limit for label, limit in rules.limits.items()}
    return replace(rules, goals=goals, limits=limits)
