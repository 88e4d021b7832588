"""Which of a shortlist's entries compete, by what the user has said of checks, statuses and sets of trials."""

from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, tr
from gs_core.domain.phenotypes import CHECK
from gs_core.features.data import AVAILABLE, TrialSet, is_in_set, line_statuses
from gs_core.features.families import SEASON_COLUMNS, FamiliesResult, with_seasons
from gs_core.features.prediction import PredictionResult, ranked_statuses
from gs_core.features.shortlists.columns import ranks_lines
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.result import ShortlistResult
from gs_core.features.shortlists.spec import Candidates, Column, ShortlistSpec
from gs_core.features.shortlists.values import plant_names
from gs_core.methods.selection.shortlist.pool import Fault, Pool, Unit, count_of


def with_candidates(pool: Pool, spec: ShortlistSpec, library: Library) -> Pool:
    """Mark the project's checks and the entries' statuses in a pool, and pass over the entries that do not compete."""
    pool = _with_named_checks(pool, library)
    if pool.unit == "line":
        statuses: pd.DataFrame | None = _statuses(pool.entries.index, spec, library)
    else:
        statuses = _seasons(spec.columns[0], library)
    if statuses is None:
        return pool
    statuses = statuses.reindex(pool.entries.index)
    passed_over = _passed_over(statuses["status"][pool.is_under_test].dropna(), spec, library)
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


def _seasons(column: Column, library: Library) -> pd.DataFrame | None:
    """Give the status and last year of a column's families or plants. None if they are all of the latest season."""
    result = library.run(column.run).result
    records = library.records_behind(column.run)
    if not isinstance(result, FamiliesResult) or records is None:
        return None
    ranking = with_seasons(result, records)
    if not ranking.has_earlier_seasons:
        return None
    if column.model and ranking.plants is not None:
        return ranking.plants[SEASON_COLUMNS].set_axis(plant_names(ranking.plants))
    return ranking.families.set_index("family")[SEASON_COLUMNS]


def _passed_over(statuses: pd.Series, spec: ShortlistSpec, library: Library) -> list[Fault]:
    """Find the entries that the spec's choice of candidates leaves out, each for one reason."""
    if spec.candidates == "all":
        return []
    faults = []
    is_entry = pd.Series(True, statuses.index)
    if spec.candidates == "trial set" and ranks_lines(spec.columns[0], library):
        present_names = statuses.index.to_series().map(library.facts.line_name)
        is_entry = present_names.isin(_entries_of(spec.trial_set, library))
        faults.append(Fault(~is_entry, Message("shortlist.outside_set", name=spec.trial_set)))
    for status in sorted(set(statuses).difference(AVAILABLE)):
        faults.append(Fault(is_entry & (statuses == status), Message("shortlist.status", status=status)))
    return faults


def _entries_of(name: str, library: Library) -> list[str]:
    """List the lines that stand in a set of trials, in the project's latest data."""
    if library.data is None:
        return []
    plots = library.dataset(library.data.records_only).phenotypes.plots
    return list(plots.loc[is_in_set(plots, library.facts.trial_set_now(TrialSet(name))), "line"].unique())


def _left_out(pool: Pool) -> list[Message]:
    counts = {fault.reason: int(fault.is_broken.sum()) for fault in pool.passed_over}
    return [Message("shortlist.n_left_out", n=n, reason=reason) for reason, n in counts.items() if n]


def candidate_choices(spec: ShortlistSpec, library: Library) -> dict[str, tuple[Candidates, str]]:
    """Give the `candidates` and `trial_set` that a spec can have, by title. Empty if all its entries always compete."""
    first = spec.columns[0]
    if not ranks_lines(first, library):
        if _seasons(first, library) is None:
            return {}
        return {tr("The latest season"): ("existing", ""), tr("All seasons"): ("all", "")}
    choices: dict[str, tuple[Candidates, str]] = {
        tr("Lines that still exist"): ("existing", ""),
        tr("All lines"): ("all", ""),
    }
    for name in filter(None, [*library.facts.trial_sets, spec.trial_set]):
        choices[tr("Entries of {name}", name=name)] = ("trial set", name)
    return choices


def candidates_in_words(spec: ShortlistSpec, unit: Unit) -> Message:
    """Say which entries compete, as in "the lines that still exist"."""
    if unit != "line":
        if spec.candidates == "all":
            return Message("shortlist.all_entries")
        return Message("shortlist.current_families") if unit == "family" else Message("shortlist.current_plants")
    if spec.candidates == "trial set":
        return Message("shortlist.entries_of_set", name=spec.trial_set)
    return Message("shortlist.all_lines") if spec.candidates == "all" else Message("shortlist.existing_lines")


def scope_in_words(spec: ShortlistSpec, pool: Pool, library: Library) -> Message | None:
    """Say which entries compete, how many were left out and why, and which values rest on a set of trials alone."""
    sentences = []
    if "status" in pool.entries:
        sentences.append(Message("shortlist.candidates_are", candidates=candidates_in_words(spec, pool.unit)))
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


def gone_notes(statuses: pd.Series, unit: Unit) -> list[Message]:
    """Count the entries on a list, which have these statuses, that no longer exist."""
    counts = statuses[~statuses.isin(AVAILABLE)].value_counts()
    on_list = count_of(unit, len(statuses))
    return [Message("shortlist.gone", count=n, lines=on_list, status=status) for status, n in counts.items()]


def with_gone_notes(shortlist: ShortlistResult, library: Library) -> ShortlistResult:
    """Add the `gone_notes` to a saved list of lines that recorded no statuses. Its numbers stay as they are."""
    summary = shortlist.summary
    if summary.unit != "line" or "status" in shortlist.entries:
        return shortlist
    statuses = _statuses(pd.Index(shortlist.selected_entries), summary.spec, library)["status"]
    return replace(shortlist, summary=replace(summary, notes=(*summary.notes, *gone_notes(statuses, summary.unit))))
