"""Moves a shortlist to the runs that have brought its own up to date."""

from collections.abc import Mapping
from dataclasses import replace

from gs_core.features.data import Present
from gs_core.features.shortlists.spec import Column, ShortlistSpec


def updated_shortlist(spec: ShortlistSpec, successors: Mapping[str, str], present: Present) -> ShortlistSpec:
    """Take each column from its run's successor, if it has one, with the same rules under the lines' present names.

    A required allele stays with its marker run, since another run may number its haplotypes otherwise.
    """
    facts = present.facts

    def moved(column: Column) -> Column:
        if column.run not in successors:
            return column
        return replace(column, run=successors[column.run], trait=facts.trait_name(column.trait))

    rules = spec.rules
    if spec.columns[0].run in successors:
        overrides = {facts.line_name(entry): override for entry, override in rules.overrides.items()}
        rules = replace(rules, overrides=overrides, checks=tuple(dict.fromkeys(map(facts.line_name, rules.checks))))
    return replace(spec, columns=tuple(map(moved, spec.columns)), rules=rules)
