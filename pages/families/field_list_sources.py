"""Step 3, last part: the selector, the method and the ranking that the field list rests on."""

import time
from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import Message, tr
from gs_core.features.families import FieldListChoices, RunChoice, ScoredMethod, SelectorResult
from gs_core.store.field_list import run_in_use
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from gs_core.store.run_names import run_title
from pages.common.display import when
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import explain, glossary
from pages.common.messages import show_notes
from pages.common.options import distinct
from pages.common.staleness import mark_out_of_date, staleness_of

DRAFT = "field list"


class ChoicesForm:
    """Asks for the field list's choices. Each is stored when the user changes it, and not before."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.key = revision_of(project, DRAFT, FieldListChoices)
        self.choices = project.draft(DRAFT, FieldListChoices) or FieldListChoices()

    def selector(self) -> tuple[Project, Job] | None:
        """Ask which selector to use. Those of other projects are offered too, since each season may have its own."""
        project = self.project
        owners = [project, *(other for other in project.workspace.projects() if other.id != project.id)]
        runs = {run.id: (owner, run) for owner in owners for run in owner.runs("selector")}
        if not runs and any(job.kind == "selector" and job.active for job in project.jobs()):
            st.info(
                tr("The selector is still being trained. Follow it under **Selector**."), icon=":material/schedule:"
            )
            return None
        if not runs:
            st.info(tr("Train a selector under **Selector** first."), icon=":material/info:")
            return None
        choice = self.choices.selector
        home = next((owner for owner in owners if choice and owner.job(choice.run)), project)
        current = run_in_use(staleness_of(home), "selector", choice)
        labels = {key: f"{run_title(run)} ({owner.name}, {when(run.created)})" for key, (owner, run) in runs.items()}
        chosen = self._run_box(tr("Selector"), labels, current, lambda new: replace(self.choices, selector=new))
        if chosen is None and choice:
            show_notes([Message("field_list.selector_gone")])
        return runs[chosen] if chosen else None

    def method(self, result: SelectorResult) -> ScoredMethod:
        """Ask which of a selector's methods to use."""
        offered = result.offered
        wanted = self.choices.method
        shown = wanted if wanted in offered else result.proposed.title
        key = f"{self.key} method {shown} {list(offered)}"
        title = st.selectbox(
            tr("Method"),
            list(offered),
            list(offered).index(shown),
            tr,
            help=explain("Selector method"),
            key=key,
            on_change=lambda: self._keep(replace(self.choices, method=st.session_state[key])),
        )
        if wanted and wanted not in offered and title == shown:
            show_notes([Message("field_list.method_gone", method=wanted, proposed=shown)])
        return offered[title]

    def ranking(self, runs: list[Job]) -> Job | None:
        """Ask which of the rankings gives the quotas. None if the one chosen has been deleted."""
        current = run_in_use(staleness_of(self.project), "families", self.choices.ranking)
        labels = {run.id: f"{len(runs) - at}. {run_title(run)} ({when(run.created)})" for at, run in enumerate(runs)}
        chosen = self._run_box(tr("Quotas from"), labels, current, lambda new: replace(self.choices, ranking=new))
        return next((run for run in runs if run.id == chosen), None)

    def fills_quotas(self, *, usual: bool) -> bool:
        """Ask whether to fill the quotas. `usual` is the answer until the user has given one."""
        shown = usual if self.choices.fills_quotas is None else self.choices.fills_quotas
        key = f"{self.key} quotas {shown}"
        return st.toggle(
            tr("Fill the quotas of step 2"),
            shown,
            help=explain("Quota"),
            key=key,
            on_change=lambda: self._keep(replace(self.choices, fills_quotas=st.session_state[key])),
        )

    def _run_box(
        self, label: str, labels: dict[str, str], current: Job | None, changed: Callable[[RunChoice], FieldListChoices]
    ) -> str | None:
        """Draw a select box of runs that starts afresh whenever the run in use changes, as it does by an update."""
        labels = distinct(labels)
        key = f"{self.key} {label} {current and current.id}"

        def record() -> None:
            if st.session_state[key]:
                self._keep(changed(RunChoice(st.session_state[key], time.time())))

        index = list(labels).index(current.id) if current else None
        about = glossary().get(label)
        return st.selectbox(label, labels, index, labels.__getitem__, key=key, help=about, on_change=record)

    def _keep(self, choices: FieldListChoices) -> None:
        self.choices = choices
        keep_draft(self.project, DRAFT, choices)


def mark_stale_sources(sources: list[tuple[Project, Job]]) -> None:
    """Mark the list as out of date if any of these runs is, with one button for each project that they are of."""
    for owner in {owner.id: owner for owner, _ in sources}.values():
        staleness = staleness_of(owner)
        stale = [run for other, run in sources if other.id == owner.id and staleness.reasons(run)]
        if stale:
            reasons = [_reason(run, staleness.reasons(run)) for run in stale]
            updated_anyway = {run.id for run in staleness.runs_to_update()}
            older_try = next((run for run in stale if run.id not in updated_anyway), None)
            mark_out_of_date(owner, reasons, f"field list {owner.id}", older_try)


def _reason(run: Job, changes: list[Message]) -> Message:
    if run.kind == "selector":
        return Message("field_list.stale_selector")
    return Message("field_list.stale_ranking", run=run_title(run), reasons=changes)
