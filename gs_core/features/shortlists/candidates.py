"""Which of a shortlist's entries compete, by what the user has said of checks, statuses and sets of trials."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK
from gs_core.features.data import AVAILABLE, DROPPED_STATUS, TrialSet, is_in_set, line_statuses
from gs_core.features.prediction import PredictionResult, ranked_statuses
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.result import ShortlistResult
from gs_core.features.shortlists.spec import Candidates, ShortlistSpec
from gs_core.methods.selection.shortlist.pool import Fault, Pool, count_of


def with_candidates(pool: Pool, spec: ShortlistSpec, library: Library) -> Pool:
    """Mark the project's checks and the lines' statuses in a pool, and pass over the lines that do not compete."""
    pool = _with_named_checks(pool, library)
    if pool.unit != "line":
        return pool
    statuses = _statuses(pool.entries.index, spec, library)
    passed_over = _passed_over(statuses["status"][pool.is_under_test], spec, library)
    pool = replace(
        pool,
        entries=pool.entries.join(statuses[["status", "last_year"]]),
        passed_over=tuple(
            Fault(is_out.reindex(pool.entries.index, fill_value=False), reason) for is_out, reason in passed_over
        ),
    )
    if passed_over and not pool.is_candidate.any():
        raise InputError(Message("shortlist.no_candidates", left_out=_left_out(pool)))
    return pool


def _with_named_checks(pool: Pool, library: Library) -> Pool:
    """Make checks of the lines that the user has named, before or after the runs."""
    facts = library.facts
    if not facts.checks:
        return pool
    names = pool.entries.index.union(pool.adjusted.index)
    named = list(names[names.map(facts.line_name).isin(facts.checks)])
    entry_types = pool.entries["entry_type"].mask(pool.entries.index.isin(named), CHECK)
    return replace(
        pool,
        entries=pool.entries.assign(entry_type=entry_types),
        checks=tuple(dict.fromkeys([*pool.checks, *named])),
        known_checks=tuple(dict.fromkeys([*pool.known_checks, *named])),
    )


def _statuses(lines: pd.Index, spec: ShortlistSpec, library: Library) -> pd.DataFrame:
    """Give the lines' `line_statuses`, by the data of the first column's run and what the user has said since."""
    run = library.run(spec.columns[0].run)
    records = library.records_behind(run.id)
    assert records is not None
    if isinstance(run.result, PredictionResult):
        return ranked_statuses(run.result, records, library.facts).reindex(lines)
    # A line that was scored has markers, and one that was in a trial needs none.
    return line_statuses(records, lines, lines, library.facts.statuses_of(lines))


def _passed_over(statuses: pd.Series, spec: ShortlistSpec, library: Library) -> list[Fault]:
    """Find the lines that the spec's choice of candidates leaves out, each for one reason."""
    if spec.candidates == "all":
        return []
    if spec.candidates == "existing":
        gone = sorted(set(statuses).difference(AVAILABLE))
        return [Fault(statuses == status, Message("shortlist.status", status=status)) for status in gone]
    present_names = statuses.index.to_series().map(library.facts.line_name)
    is_entry = present_names.isin(_entries_of(spec.trial_set, library))
    return [
        Fault(~is_entry, Message("shortlist.outside_set", name=spec.trial_set)),
        Fault(is_entry & (statuses == DROPPED_STATUS), Message("shortlist.status", status=DROPPED_STATUS)),
    ]


def _entries_of(name: str, library: Library) -> list[str]:
    """List the lines that stand in a set of trials, in the project's latest data."""
    if library.data is None:
        return []
    plots = library.dataset(library.data.records_only).phenotypes.plots
    return list(plots.loc[is_in_set(plots, library.facts.trial_set_now(TrialSet(name))), "line"].unique())


def _left_out(pool: Pool) -> list[Message]:
    counts = {fault.reason: int(fault.is_broken.sum()) for fault in pool.passed_over}
    return [Message("shortlist.n_left_out", n=n, reason=reason) for reason, n in counts.items() if n]


def candidate_choices(spec: ShortlistSpec, trial_sets: Iterable[str]) -> dict[str, tuple[Candidates, str]]:
    """Give the `candidates` and `trial_set` that a spec can have, by title. Its own set is always one."""
    choices: dict[str, tuple[Candidates, str]] = {"Lines that still exist": ("existing", ""), "All lines": ("all", "")}
    for name in filter(None, [*trial_sets, spec.trial_set]):
        choices[f"Entries of {name}"] = ("trial set", name)
    return choices


def candidates_in_words(spec: ShortlistSpec) -> Message:
    """Say which lines compete, as in "the lines that still exist"."""
    if spec.candidates == "trial set":
        return Message("shortlist.entries_of_set", name=spec.trial_set)
    return Message("shortlist.all_lines") if spec.candidates == "all" else Message("shortlist.existing_lines")


def scope_in_words(spec: ShortlistSpec, pool: Pool, library: Library) -> Message | None:
    """Say which lines compete, how many were left out and why, and which values rest on a set of trials alone."""
    sentences = []
    if pool.unit == "line":
        sentences.append(Message("shortlist.candidates_are", candidates=candidates_in_words(spec)))
    left_out = _left_out(pool)
    if left_out:
        sentences.append(Message("shortlist.left_out", left_out=left_out))
    labels_by_set: dict[str, list[str]] = {}
    for column in spec.columns:
        training = library.training_result(column.run)
        trial_set = training.summary.spec.data.trial_set if training else None
        if trial_set:
            labels_by_set.setdefault(trial_set.name, []).append(column.label)
    sentences += [Message("shortlist.from_set", traits=labels, name=name) for name, labels in labels_by_set.items()]
    return Message("shortlist.sentences", sentences=sentences) if sentences else None


def gone_notes(statuses: pd.Series) -> list[Message]:
    """Count the lines on a list, which have these statuses, that no longer exist."""
    counts = statuses[~statuses.isin(AVAILABLE)].value_counts()
    on_list = count_of("line", len(statuses))
    return [Message("shortlist.gone", count=n, lines=on_list, status=status) for status, n in counts.items()]


def with_gone_notes(shortlist: ShortlistResult, library: Library) -> ShortlistResult:
    """Add the `gone_notes` to a saved list of lines that recorded no statuses. Its numbers stay as they are."""
    summary = shortlist.summary
    if summary.unit != "line" or "status" in shortlist.entries:
        return shortlist
    statuses = _statuses(pd.Index(shortlist.selected_entries), summary.spec, library)["status"]
    return replace(shortlist, summary=replace(summary, notes=(*summary.notes, *gone_notes(statuses))))
