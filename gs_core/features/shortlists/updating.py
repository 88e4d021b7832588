"""Moves a shortlist to the runs that have brought its own up to date, and to the present files of plants."""

from collections.abc import Mapping
from dataclasses import replace

from gs_core.features.families import PlantFiles
from gs_core.features.shortlists.identities import present_labels
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.rescaling import rescaled
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.shortlists.values import values_of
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
        rules = rescaled(rules, column, moved, library)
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


def _relabelled(rules: Rules, old: str, new: str) -> Rules:
    goals = {new if label == old else label: goal for label, goal in rules.goals.items()}
    limits = {new if label == old else label: limit for label, limit in rules.limits.items()}
    return replace(rules, goals=goals, limits=limits)
