"""Which of a project's runs and shortlists are out of date, and why. Nothing here changes the store."""

from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plain import from_json
from gs_core.features.crosses import CrossesSpec
from gs_core.features.data import DataSpec, Present
from gs_core.features.registry import analyses
from gs_core.features.shortlists import ShortlistSpec
from gs_core.store.hand_over import following_shortlist
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project, trial_set_of
from gs_core.store.shortlists import Shortlist, shortlists_of


def spec_of(job: Job) -> Any:
    """Read the spec of a job of any kind."""
    return from_json(analyses()[job.kind].spec, job.spec)


class Staleness:
    """Compares a project's runs with its `present` state. A run is stale if a new one would get other input."""

    def __init__(self, project: Project, present: Present) -> None:
        self.project = project
        self.present = present
        self._updated: dict[str, Any] = {}

    def updated_spec(self, run: Job) -> Any:
        """Give the spec that asks a run's question of the present project. It still names the same origin, if any."""
        with suppress(InputError):
            return self.successor_spec(run)
        return self._on_present(run)

    def successor_spec(self, run: Job) -> Any:
        """Give the `updated_spec`, but raise InputError for crosses whose shortlist no longer gives any parents."""
        spec = self._on_present(run)
        shortlist = self.shortlist_behind(spec)
        return following_shortlist(spec, shortlist, self.present) if shortlist else spec

    def _on_present(self, run: Job) -> Any:
        """Move a run's spec to the present data and facts, whatever has become of any shortlist behind it."""
        if run.id not in self._updated:
            self._updated[run.id] = analyses()[run.kind].updating.updated(spec_of(run), self.present)
        return self._updated[run.id]

    def shortlist_behind(self, spec: object) -> Shortlist | None:
        """Give the shortlist that a spec of crosses follows. None for any other spec, or if the list was deleted."""
        if isinstance(spec, CrossesSpec) and spec.shortlist:
            return self._shortlists.get(spec.shortlist)
        return None

    @cached_property
    def _shortlists(self) -> dict[str, Shortlist]:
        return {shortlist.id: shortlist for shortlist in shortlists_of(self.project)}

    def origin(self, run: Job) -> Job | None:
        """Give the run that this one started from, if there is one."""
        return self.project.job(getattr(self._on_present(run), "origin", ""))

    def reasons(self, run: Job) -> list[Message]:
        """Say what has changed since a run was made. Nothing has if the list is empty."""
        origin = self.origin(run)
        reasons = self.reasons(origin) if origin else []
        then = spec_of(run)
        now = self._on_present(run)
        if then != now:
            data_changes = _data_changes(then.data, now.data, self.present) if hasattr(then, "data") else []
            reasons += data_changes or [Message("stale.choices")]
        if shortlist := self.shortlist_behind(now):
            reasons += self.shortlist_reasons(shortlist.spec) or self._hand_over_changes(now, shortlist)
        return list(dict.fromkeys(reasons))

    def _hand_over_changes(self, spec: CrossesSpec, shortlist: Shortlist) -> list[Message]:
        """Say if a shortlist would now hand over other lines, values, weights or targets than these."""
        with suppress(InputError):
            if following_shortlist(spec, shortlist, self.present) == spec:
                return []
        return [Message("stale.shortlist", name=shortlist.name)]

    def stale_sources(self, spec: ShortlistSpec) -> list[Job]:
        """List the stale runs from which a shortlist takes values."""
        sources = map(self.project.job, dict.fromkeys(column.run for column in spec.columns))
        return [run for run in sources if run and self.reasons(run)]

    def shortlist_reasons(self, spec: ShortlistSpec) -> list[Message]:
        """Say what has changed since the runs behind a shortlist were made."""
        return list(dict.fromkeys(reason for run in self.stale_sources(spec) for reason in self.reasons(run)))

    @cached_property
    def stale_shortlists(self) -> list[Shortlist]:
        """The shortlists whose working copies rest on a stale run."""
        return [shortlist for shortlist in self._shortlists.values() if self.stale_sources(shortlist.spec)]

    def runs_to_update(self, also: Job | None = None) -> list[Job]:
        """List the stale runs that are still in use, in the order in which the user asked for them.

        In use are the newest run on each subject, the runs behind the shortlists, and `also`. Older tries are left.
        """
        newest: dict[Hashable, Job] = {}
        for run in self.project.jobs_as_asked():
            if run.state == DONE:
                newest.setdefault(self._subject(run), run)
        in_use = [*newest.values(), *([also] if also else [])]
        in_use += [run for shortlist in self.stale_shortlists for run in self.stale_sources(shortlist.spec)]
        stale = {step.id: step for run in in_use for step in (self.origin(run), run) if step and self.reasons(step)}
        asked = {job_id: succession.asked for job_id, succession in self.project.successions().items()}
        return sorted(stale.values(), key=lambda run: asked.get(run.id, run.created))

    def _subject(self, run: Job) -> Hashable:
        """Identify the question that a run answers, in the present names."""
        spec = self.updated_spec(run)
        trial_set = trial_set_of(spec)
        return run.kind, analyses()[run.kind].updating.subject(spec), trial_set.name if trial_set else None


def _data_changes(then: DataSpec, now: DataSpec, present: Present) -> list[Message]:
    """Say how the data that a new run would get differ from those of an earlier one."""
    changes = []
    if not present.facts.version:
        changes.append(Message("stale.draft"))
    elif then.as_analysed != now.as_analysed:
        changes.append(Message("stale.files", version=present.facts.version))
    else:
        if then.excluded != now.excluded:
            changes.append(Message("stale.exclusions"))
        if then.left_out != now.left_out:
            changes.append(Message("stale.left_out"))
        if any(now.derivation_of(trait) != then.derivation_of(trait) for trait in then.derived):
            changes.append(Message("stale.formulas"))
        if not changes and then.clones != now.clones:
            changes.append(Message("stale.clones"))
    if then.checks != now.checks:
        changes.append(Message("stale.checks"))
    if now.trial_set and then.trial_set != now.trial_set:
        changes.append(Message("stale.trial_set", name=now.trial_set.name))
    return changes
