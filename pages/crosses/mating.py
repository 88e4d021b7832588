"""Step 2: which of the predicted crosses to make."""

import streamlit as st

from gs_core.domain.plain import from_json
from gs_core.features.crosses import (
    CrossesResult,
    MatingResult,
    MatingRules,
    MatingSpec,
    check_rules,
    mating_sources,
    propose_rules,
    remember_parents,
    under_names,
)
from gs_core.features.crosses.figures import gain_against_coancestry
from gs_core.features.data import FileRef
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import DataVersion, Project
from pages.common.display import downloads, figure_card, open_tab, plot, show_table, when
from pages.common.drafts import keep_draft, revision_of
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here
from pages.common.loading import remembered, result_of
from pages.common.messages import guarded, literal, show_notes
from pages.common.run_picker import chosen_run, run_picker
from pages.crosses.mating_choices import mating_choices
from pages.crosses.predicting import cross_columns

# The draft with the male sterility and forbidden partners of every line that was ever a parent.
PARENT_FACTS = "mating"


def planned_run(project: Project) -> str | None:
    """Return the ID of the run of crosses behind the mating plan that the address names, if it names one."""
    for job in project.jobs():
        if job.kind == "mating" and job.id == st.query_params.get("plan"):
            return from_json(MatingSpec, job.spec).origin
    return None


def mating_plan(project: Project, data: DataVersion) -> None:
    """Show the rules of a plan for the chosen run of crosses, and the plans already made from it."""
    run = chosen_run(project, "crosses")
    if run is None:
        st.info("Predict the crosses first. A plan then chooses among them.", icon=":material/info:")
        return

    def is_from_run(job: Job) -> bool:
        return from_json(MatingSpec, job.spec).origin == run.id

    predicted = result_of(project, run, CrossesResult)
    plans = [job for job in project.jobs() if job.kind == "mating" and is_from_run(job)]
    needs_plan = not plans or not (plans[0].active or plans[0].state == DONE)
    st.caption(f"From: {literal(run.title)} ({when(run.created)}).")
    with st.expander("Rules of the plan", needs_plan, key=f"mating {run.id} {len(plans)} {needs_plan}"), guarded():
        _launch_form(project, run, predicted)
    if picked := run_picker(project, "mating", is_from_run, "Plan"):
        _show_plan(result_of(project, picked[0], MatingResult), predicted.summary.spec.criterion)


def _launch_form(project: Project, run: Job, predicted: CrossesResult) -> None:
    """Ask for the rules, keep them as a draft, and offer to make the plan."""
    draft = f"mating {run.id}"
    facts = under_names(project.draft(PARENT_FACTS, MatingRules), predicted.parent_names, facts_of(project).line_name)
    before = project.draft(draft, MatingRules) or propose_rules(predicted, facts)
    rules = mating_choices(predicted, before, revision_of(project, draft, MatingRules))
    keep_draft(project, draft, rules)
    project.save_draft(PARENT_FACTS, remember_parents(facts, rules, predicted.parent_names))
    check_rules(predicted, rules)
    if not project.is_editable:
        return
    crosses, coancestry = _stored_tables(project, run)
    spec = MatingSpec(crosses, coancestry, predicted.summary.lower_is_better, rules, run.id)
    if launch_button(project, spec, "Make the plan"):
        st.query_params["run"] = run.id
        launch_here(project, spec)


@remembered
def _stored_tables(project: Project, run: Job) -> list[FileRef]:
    """Store the run's crosses and coancestries among the project's files, where a job can read them."""
    return [project.files.add(source) for source in mating_sources(result_of(project, run, CrossesResult))]


def _show_plan(result: MatingResult, criterion: str) -> None:
    summary = result.summary
    show_notes(result.notes)
    gain_label = "Mean usefulness" if summary.spec.rules.merit == "usefulness" else "Mean of the crosses"
    _show_figures(result, gain_label)
    name, tab = open_tab(["Crosses to make", "Gain and diversity", "Use of parents"], "mating tab")
    with tab:
        if name == "Crosses to make":
            reversible = st.column_config.CheckboxColumn("Either way round", help=explain("Either way round"))
            columns = {"female": "Female", "male": "Male", "reversible": reversible, **cross_columns(result.plan)}
            show_table(result.plan, columns)
            downloads(result.plan, "mating plan", criterion)
        elif name == "Gain and diversity":
            frontier = result.frontier
            plot(gain_against_coancestry(frontier, summary.limit, f"{gain_label}, {criterion}"), "frontier")
            st.caption(
                f"Of these {len(frontier)} plans, {frontier['proved'].sum()} were proved the best under their limits. "
                "To have another of them, make a plan with its coancestry, rounded up, as the limit."
            )
            downloads(frontier, "frontier", criterion)
        else:
            show_table(result.uses, {"line": "Parent", "crosses": "Crosses"})
            downloads(result.uses, "use of parents", criterion)


def _show_figures(result: MatingResult, gain_label: str) -> None:
    """Show the plan's gain, coancestry and number of parents, and whether it was proved the best."""
    summary = result.summary
    left, middle, right = st.columns(3)
    unlimited = f"{summary.unlimited_gain:+.4g} with no limit on coancestry"
    figure_card(left, gain_label, f"{summary.gain:+.4g}", unlimited, "Mean of the plan")
    figure_card(middle, "Coancestry", f"{summary.coancestry:.4f}", f"the limit is {summary.limit:.4f}", "Coancestry")
    most_used = f"in up to {result.uses['crosses'].max()} of the crosses"
    figure_card(right, "Parents used", f"{summary.parents:,}", most_used, "Parents used")
    if summary.proved:
        st.caption("The search proved that no plan under these rules is better.")
    else:
        st.info(
            "The time ran out before this plan was proved the best. It keeps to every rule, and no plan that does can "
            f"beat it by more than {abs(summary.bound - summary.gain):.2g}.",
            icon=":material/timer:",
        )
