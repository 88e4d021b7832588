"""Applies a shortlist's rules to its pool of candidates, and describes the result."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.language import ENGLISH, read_by
from gs_core.domain.messages import Message
from gs_core.features.shortlists.accuracy import accuracy_in_words, cautions
from gs_core.features.shortlists.candidates import candidates_in_words, gone_notes, scope_in_words
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.methods import kinds_in_words, methods_in_words, source_in_words
from gs_core.features.shortlists.result import ENTRY_COLUMNS, ERROR, VALUE, ShortlistResult, ShortlistSummary
from gs_core.features.shortlists.spec import ShortlistSpec
from gs_core.features.shortlists.targets import applied_rules, differing_aims
from gs_core.methods.selection.shortlist.deciding import Decision, decide
from gs_core.methods.selection.shortlist.pool import Pool
from gs_core.methods.selection.shortlist.rules import Rules, heading_of


@read_by(ENGLISH)
def make_shortlist(spec: ShortlistSpec, pool: Pool, library: Library) -> ShortlistResult:
    """Select from the pool that `gather` made of the spec, by the spec's rules and the project's targets."""
    rules = applied_rules(spec, library)
    decision = decide(pool, rules)
    applied = replace(spec, rules=_with_checks_named(rules, pool))
    summary = ShortlistSummary(
        spec=spec,
        unit=pool.unit,
        traits=tuple(pool.values.columns),
        weighted=tuple(spec.rules.weights),
        candidates=int(pool.is_candidate.sum()),
        selected=int(decision.entries["selected"].sum()),
        diversity=decision.diversity,
        bounds=decision.bounds,
        rules=_rules_in_words(applied, pool, decision, library),
        kinds=kinds_in_words(spec, library),
        accuracy={column.label: accuracy_in_words(column, library) for column in spec.columns},
        cautions=cautions(spec, library),
        methods=methods_in_words(applied, pool, library),
        scope=scope_in_words(spec, pool, library),
        deviations=pool.deviations,
        notes=_notes(spec, pool, decision, library),
    )
    return ShortlistResult(
        summary=summary,
        entries=_entry_table(pool, decision),
        gains=decision.gains.reset_index(),
        checks=_check_table(pool, applied.rules.checks),
        genetic_correlations=_genetic_correlations(pool),
    )


def _entry_table(pool: Pool, decision: Decision) -> pd.DataFrame:
    """Join the decision on each entry to its values and their standard errors."""
    values = pool.values.add_prefix(VALUE)
    standard_errors = np.sqrt(pool.error_variances).add_prefix(ERROR)
    entries = decision.entries.join([values, standard_errors]).rename_axis("entry").reset_index()
    return entries[[*ENTRY_COLUMNS, *entries.columns.drop(ENTRY_COLUMNS)]]


def _with_checks_named(rules: Rules, pool: Pool) -> Rules:
    """Put the pool's checks into rules that name none, so that the rules in words say which were used."""
    return replace(rules, checks=rules.checks or pool.checks)


def _notes(spec: ShortlistSpec, pool: Pool, decision: Decision, library: Library) -> tuple[Message, ...]:
    """Collect the warnings: of the pool and the decision, of lines that are gone, of deviations and of own aims."""
    notes = [*pool.notes, *decision.notes]
    if "status" in decision.entries:
        notes += gone_notes(decision.entries.loc[decision.entries["selected"], "status"].dropna(), pool.unit)
    if pool.deviations:
        notes.append(Message("shortlist.deviations", traits=pool.deviations))
    notes += [note for label, note in differing_aims(spec, library).items() if label in spec.rules.weights]
    return tuple(notes)


def _check_table(pool: Pool, chosen: tuple[str, ...]) -> pd.DataFrame:
    """Give the values of the chosen checks, followed by those of the other checks and the parents."""
    names = list(dict.fromkeys([*chosen, *pool.checks, *pool.known_checks]))
    checks = pool.check_values(names).add_prefix(VALUE)
    checks = checks.assign(chosen=checks.index.isin(chosen), is_check=checks.index.isin(pool.checks))
    return checks.reset_index(names="entry")


def _genetic_correlations(pool: Pool) -> pd.DataFrame | None:
    """Turn the pool's genetic covariances into correlations, which are blank for a trait without variance."""
    if pool.genetic is None:
        return None
    sd = np.sqrt(np.diag(pool.genetic))
    sd = np.where(sd > 0, sd, np.nan)
    correlations = pool.genetic / np.outer(sd, sd)
    return correlations.add_prefix(VALUE).reset_index(names="trait")


def _rules_in_words(spec: ShortlistSpec, pool: Pool, decision: Decision, library: Library) -> dict[str, Message]:
    """Word all that shapes the list, by name: rules, required alleles, sources of values and forced entries."""
    words = spec.rules.in_words()
    if "status" in pool.entries and spec.candidates != "all":
        words[heading_of(Message("rule.candidates"))] = candidates_in_words(spec, pool.unit)
    for trait, limit in spec.rules.active_limits.items():
        if limit.of_checks:
            words[heading_of(Message("rule.limit_on", trait=trait))] = Message(
                "rule.relative_limit", limit=limit.description, bounds=decision.bounds[trait].description
            )
    for requirement, allele in zip(spec.required, pool.required_alleles, strict=True):
        words[heading_of(Message("rule.must_carry", name=requirement.name))] = allele
    for column in spec.columns:
        words[heading_of(Message("rule.values_of", trait=column.label))] = source_in_words(column, library)
    for entry, override in spec.rules.overrides.items():
        words[heading_of(Message("rule.decision_on", entry=entry))] = Message(
            "rule.decision", direction=override.direction, reason=override.reason
        )
    return words
