"""Step 2: which of the predicted crosses to make."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, phrase, tr, tr_as
from gs_core.domain.plain import from_json
from gs_core.features.crosses import (
    CrossesResult,
    MatingResult,
    MatingRules,
    MatingSpec,
    among_parents,
    check_rules,
    drafts_after_edit,
    gone_notes,
    plan_spec,
    plan_with_statuses,
    present_statuses,
    rules_of_run,
)
from gs_core.features.crosses.figures import gain_against_coancestry
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import Project
from gs_core.store.run_names import run_title
from pages.common.display import figure_card, open_tab, plot, show_table, when
from pages.common.downloads import downloads
from pages.common.drafts import CHANGED
from pages.common.facts import present_of
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import dataset_of, result_of
from pages.common.messages import for_page, guarded, literal, show_notes
from pages.common.run_picker import chosen_run, run_picker
from pages.common.staleness import mark_out_of_date, staleness_of
from pages.crosses.mating_choices import mating_choices
from pages.crosses.predicting import cross_columns, with_trait_words

GAIN_LABELS = {
    "usefulness": phrase("Mean usefulness"),
    "mean": phrase("Mean of the crosses"),
    "distance": phrase("Mean distance from the optimum"),
}


def planned_run(project: Project) -> str | None:
    """Return the ID of the run of crosses behind the mating plan that the address names, if it names one."""
    for job in project.jobs():
        if job.kind == "mating" and job.id == st.query_params.get("plan"):
            return from_json(MatingSpec, job.spec).origin
    return None


def mating_plan(project: Project) -> None:
    """Show the rules of a plan for the chosen run of crosses, and the plans already made from it."""
    run = chosen_run(project, "crosses")
    if run is None:
        st.info(tr("Predict the crosses first. A plan then chooses among them."), icon=":material/info:")
        return

    def is_from_run(job: Job) -> bool:
        return from_json(MatingSpec, job.spec).origin == run.id

    predicted = result_of(project, run, CrossesResult)
    plans = [job for job in project.jobs() if job.kind == "mating" and is_from_run(job)]
    needs_plan = not plans or not (plans[0].active or plans[0].state == DONE)
    st.caption(tr("From: {run} ({time}).", run=literal(run_title(run)), time=when(run.created)))
    if not any(plan.state == DONE for plan in plans):
        mark_out_of_date(project, staleness_of(project).reasons(run), run.id, run)
    with st.expander(tr("Rules of the plan"), needs_plan, key=f"mating {run.id} {len(plans)} {needs_plan}"), guarded():
        _launch_form(project, run, predicted)
    if picked := run_picker(project, "mating", is_from_run, tr_as("noun", "Plan")):
        plan = picked[0]
        is_current = not staleness_of(project).reasons(plan)
        result = result_of(project, plan, MatingResult)
        present = present_of(project)
        with guarded():
            records = dataset_of(project, present.data.records_only)
            statuses = present_statuses(pd.Index(result.uses["line"]), predicted, records, present.facts)
            _show_plan(result, statuses, predicted.summary.spec.criterion, is_current=is_current)


def _launch_form(project: Project, run: Job, predicted: CrossesResult) -> None:
    """Ask for the rules, store any edit of them, and offer to make the plan."""
    present = present_of(project)
    name_now = present.facts.line_name
    parents = predicted.parent_names
    project_rules = rules_of_run(run.id, predicted, launched(project, MatingSpec), present)
    shown = among_parents(project_rules, parents, name_now)
    rules = among_parents(mating_choices(predicted, shown, _form_key(run, shown)), parents)
    if rules != shown and project.is_editable:
        for name, content in drafts_after_edit(run.id, predicted, project_rules, rules, present).items():
            project.save_draft(name, content)
        project_rules = rules_of_run(run.id, predicted, launched(project, MatingSpec), present)
        _mark_as_seen(run, among_parents(project_rules, parents, name_now))
    spec, sources = plan_spec(predicted, run.id, project_rules, name_now)
    spec = spec.without_dropped(present.facts)
    if spec.dropped:
        st.caption(for_page(Message("mating.dropped_left_out", count=len(spec.dropped), lines=spec.dropped)))
    check_rules(predicted, replace(spec, rules=rules).binding_rules)
    if launch_button(project, spec, tr("Make the plan"), unsaved=sources):
        st.query_params["run"] = run.id
        launch_here(project, spec)


def _form_key(run: Job, stored: MatingRules) -> str:
    """Give a prefix for the keys of the rules' widgets, which changes when the rules were changed elsewhere.

    The widgets then load the stored rules, so that what they held before is never taken for an edit.
    """
    seen, revision = st.session_state.get(f"mating {run.id} seen", (stored, 0))
    if stored != seen:
        revision += 1
        st.toast(tr(CHANGED), icon=":material/group:", duration="long")
    st.session_state[f"mating {run.id} seen"] = stored, revision
    return f"mating {run.id} rules {revision}"


def _mark_as_seen(run: Job, stored: MatingRules) -> None:
    """Record that the rules now stored are this visitor's own."""
    _, revision = st.session_state[f"mating {run.id} seen"]
    st.session_state[f"mating {run.id} seen"] = stored, revision


def _show_plan(result: MatingResult, statuses: pd.DataFrame, criterion: str, *, is_current: bool) -> None:
    """Show a plan, with the present `statuses` of its parents."""
    summary = result.summary
    show_notes([*result.notes, *gone_notes(statuses)])
    gain_label = tr(GAIN_LABELS[summary.spec.rules.merit])
    _show_figures(result, gain_label)
    if is_current:
        _show_proof(result)
    tabs = [phrase("Crosses to make"), phrase("Gain and diversity"), phrase("Use of parents")]
    if summary.limit is None:
        tabs.remove("Gain and diversity")
    name, tab = open_tab(tabs, "mating tab")
    with tab:
        if name == "Crosses to make":
            reversible = st.column_config.CheckboxColumn(tr("Either way round"), help=explain("Either way round"))
            columns = {
                "female": tr("Female"),
                "male": tr("Male"),
                "reversible": reversible,
                **cross_columns(result.plan),
            }
            if not statuses["is_available"].all():
                columns |= {"female_status": tr("Female's status"), "male_status": tr("Male's status")}
            plan = plan_with_statuses(result.plan, statuses)
            show_table(plan, columns)
            downloads(with_trait_words(plan), tr("mating plan"), criterion)
        elif name == "Gain and diversity" and summary.limit is not None:
            frontier = result.frontier
            plot(gain_against_coancestry(frontier, summary.limit, f"{gain_label}, {criterion}"), "frontier")
            if is_current:
                st.caption(
                    tr(
                        "Of these {total} plans, {n_proved} were proved the best under their limits. To have another "
                        "of them, make a plan with its coancestry, rounded up, as the limit.",
                        total=len(frontier),
                        n_proved=frontier["proved"].sum(),
                    )
                )
            downloads(frontier, tr("frontier"), criterion)
        else:
            uses = result.uses.join(statuses[["status", "last_year"]], on="line")
            last_year = st.column_config.NumberColumn(tr("Last grown"), format="%d")
            show_table(
                uses, {"line": tr("Parent"), "crosses": tr("Crosses"), "status": tr("Status"), "last_year": last_year}
            )
            downloads(uses, tr("use of parents"), criterion)


def _show_figures(result: MatingResult, gain_label: str) -> None:
    """Show the plan's gain, coancestry and number of parents."""
    summary = result.summary
    left, middle, right = st.columns(3)
    digits = ".4g" if summary.spec.rules.merit == "distance" else "+.4g"
    if summary.coancestry is None:
        figure_card(left, gain_label, local_number(summary.gain, digits), term="Mean of the plan")
        figure_card(middle, tr("Coancestry"), tr_as("coancestry", "Unknown"), term="Coancestry")
    else:
        unlimited = tr("{gain} with no limit on coancestry", gain=local_number(summary.unlimited_gain, digits))
        figure_card(left, gain_label, local_number(summary.gain, digits), unlimited, term="Mean of the plan")
        limit = tr("the limit is {limit:.4f}", limit=summary.limit)
        figure_card(middle, tr("Coancestry"), local_number(summary.coancestry, ".4f"), limit, term="Coancestry")
    most_used = tr("in up to {most} of the crosses", most=result.uses["crosses"].max())
    figure_card(right, tr("Parents used"), local_number(summary.parents, ","), most_used, term="Parents used")


def _show_proof(result: MatingResult) -> None:
    """Say whether the plan was proved the best. That holds only while the plan is up to date."""
    summary = result.summary
    if summary.proved:
        st.caption(tr("The search proved that no plan under these rules is better."))
    else:
        st.info(
            tr(
                "The time ran out before this plan was proved the best. It keeps to every rule, and no plan that "
                "does can beat it by more than {margin:.2g}.",
                margin=abs(summary.bound - summary.gain),
            ),
            icon=":material/timer:",
        )
