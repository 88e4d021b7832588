"""Step 2: which of the predicted crosses to make."""

from collections.abc import Collection

import pandas as pd
import streamlit as st

from gs_core.domain.plain import from_json
from gs_core.features.common.outcome import Outcome
from gs_core.features.crosses import (
    MAX_CROSSES,
    MAX_SECONDS,
    CrossesSpec,
    MatingRules,
    MatingSpec,
    allowed_crosses,
    mating_sources,
)
from gs_core.features.crosses.figures import gain_against_coancestry
from gs_core.features.data import FileRef
from gs_core.store.jobs import DONE, Job
from gs_core.store.projects import DataVersion, Project
from pages.common.display import downloads, figure_card, open_tab, plot, show_table, when
from pages.common.drafts import keep_draft, revision_of
from pages.common.glossary import GLOSSARY, explain
from pages.common.launching import launch_button, launch_here
from pages.common.loading import outcome_of, remembered
from pages.common.messages import code, guarded, literal, show_notes
from pages.common.run_picker import chosen_run, run_picker
from pages.crosses.predicting import criterion, cross_columns


def planned_run(project: Project) -> str | None:
    """The crosses whose plan the address asks for."""
    jobs = [job for job in project.jobs() if job.id == st.query_params.get("plan") and job.kind == "mating"]
    return from_json(MatingSpec, jobs[0].spec).origin if jobs else None


@remembered
def _stored_crosses(project: Project, run: Job) -> list[FileRef]:
    return list(map(project.files.add, mating_sources(outcome_of(project, run))))


def mating_plan(project: Project, data: DataVersion) -> None:
    if (run := chosen_run(project, "crosses")) is None:
        st.info("Predict the crosses first. A plan then chooses among them.", icon=":material/info:")
        return

    def is_own(job: Job) -> bool:
        return from_json(MatingSpec, job.spec).origin == run.id

    predicted, draft = outcome_of(project, run), f"mating {run.id}"
    crosses, parents = predicted.tables["crosses"], list(predicted.tables["parents"]["line"])
    earlier = [job for job in project.jobs() if job.kind == "mating" and is_own(job)]
    st.caption(f"From: {literal(run.title)} ({when(run.created)}).")
    to_do = not earlier or not (earlier[0].active or earlier[0].state == DONE)
    with st.expander("Rules of the plan", to_do, key=f"{draft} {len(earlier)} {to_do}"), guarded():
        before = project.draft(draft, MatingRules) or _first_rules(project, crosses)
        rules = _rules(crosses, parents, before, revision_of(project, draft, MatingRules))
        keep_draft(project, draft, rules)
        _remember_parents(project, rules, parents)
        allowed_crosses(crosses, pd.Index(parents), rules)
        if project.is_editable:
            tables, coancestry = _stored_crosses(project, run)
            spec = MatingSpec(tables, coancestry, predicted.summary["lower_is_better"], rules, run.id)
            if launch_button(project, spec, "Make the plan"):
                st.query_params["run"] = run.id
                launch_here(project, spec)
    if picked := run_picker(project, "mating", is_own, "Plan"):
        rules = from_json(MatingSpec, picked[0].spec).rules
        _plan(outcome_of(project, picked[0]), rules, criterion(from_json(CrossesSpec, run.spec)))


def _remember_parents(project: Project, rules: MatingRules, parents: list[str]) -> None:
    """What is known of lines that are no parents here stays as it was."""
    last = project.draft("mating", MatingRules) or MatingRules()
    sterile = (*(name for name in last.male_sterile if name not in parents), *rules.male_sterile)
    forbidden = dict(rules.forbidden)
    for name, others in last.forbidden.items():
        if unseen := [other for other in others if name not in parents or other not in parents]:
            forbidden[name] = (*forbidden.get(name, ()), *unseen)
    project.save_draft("mating", MatingRules(male_sterile=sterile, forbidden=forbidden))


def _first_rules(project: Project, crosses: pd.DataFrame) -> MatingRules:
    """What is known of the parents themselves carries over from the last plan."""
    last, n_with_sd = project.draft("mating", MatingRules) or MatingRules(), crosses["sd"].count()
    return MatingRules(
        max(1, min(MatingRules.n_crosses, len(crosses) // 3)),
        merit="usefulness" if 2 * n_with_sd > len(crosses) else "mean",
        male_sterile=last.male_sterile,
        forbidden=last.forbidden,
    )


def _rules(crosses: pd.DataFrame, parents: list[str], before: MatingRules, key: str) -> MatingRules:
    def among(label: str, earlier: Collection[str], place: str, offered: list[str] = parents) -> list[str]:
        usual = [name for name in offered if name in earlier]
        return st.multiselect(
            label, offered, usual, placeholder="None", help=GLOSSARY.get(label), wrap=True, key=f"{key} {place}"
        )

    with st.container(horizontal=True):
        n_crosses = st.number_input(
            "Crosses to make", 1, MAX_CROSSES, before.n_crosses, help=explain("Crosses to make"), key=f"{key} n"
        )
        most = st.number_input(
            "Most crosses of a parent",
            1,
            MAX_CROSSES,
            before.max_uses,
            help=explain("Most crosses of a parent"),
            key=f"{key} most",
        )
        limit = st.number_input(
            "Limit on coancestry",
            0.0,
            None,
            before.max_coancestry,
            0.01,
            "%g",
            f"{key} limit",
            explain("Limit on coancestry"),
            placeholder="Halfway",
        )
        merits = ["usefulness", "mean"] if crosses["sd"].count() else ["mean"]
        at = merits.index(before.merit)
        merit = st.selectbox("Plan on", merits, at, str.capitalize, help=explain("Plan on"), key=f"{key} merit")
        seconds = st.number_input(
            "Seconds to search", 1, MAX_SECONDS, int(before.seconds), 10, None, f"{key} s", explain("Seconds to search")
        )
    left, middle, right = st.columns(3)
    with left:
        sterile = among("Male-sterile parents", before.male_sterile, "sterile")
    with middle:
        forbidden = {
            name: tuple(
                among(
                    f"Never cross {code(name)} with",
                    before.forbidden.get(name, ()),
                    f"not {name}",
                    [other for other in parents if other != name],
                )
            )
            for name in among("Parents with forbidden partners", before.forbidden, "forbidden")
        }
    with right:
        uses = {
            name: st.number_input(
                f"Most crosses of {code(name)}",
                0,
                MAX_CROSSES,
                before.uses.get(name, 1),
                help=explain("Most crosses of a parent"),
                key=f"{key} of {name}",
            )
            for name in among("Parents with a limit of their own", before.uses, "own")
        }
    return MatingRules(n_crosses, most, limit, merit, uses, tuple(sterile), forbidden, seconds)  # type: ignore[arg-type]


def _plan(outcome: Outcome, rules: MatingRules, label: str) -> None:
    plan, frontier, summary = outcome.tables["plan"], outcome.tables["frontier"], outcome.summary
    show_notes(summary["notes"])
    gain = "Mean usefulness" if rules.merit == "usefulness" else "Mean of the crosses"
    cards = {
        gain: (f"{summary['gain']:+.4g}", f"{summary['unlimited_gain']:+.4g} with no limit on coancestry"),
        "Coancestry": (f"{summary['coancestry']:.4f}", f"the limit is {summary['limit']:.4f}"),
        "Parents used": (
            f"{summary['parents']:,}",
            f"in up to {outcome.tables['uses']['crosses'].max()} of the crosses",
        ),
    }
    for column, (name, (value, beside)) in zip(st.columns(3), cards.items(), strict=True):
        figure_card(column, name, value, beside, "Mean of the plan" if name == gain else name)
    if summary["proved"]:
        st.caption("The search proved that no plan under these rules is better.")
    else:
        st.info(
            "The time ran out before this plan was proved the best. It keeps to every rule, and no plan that does can "
            f"beat it by more than {abs(summary['bound'] - summary['gain']):.2g}.",
            icon=":material/timer:",
        )
    name, tab = open_tab(["Crosses to make", "Gain and diversity", "Use of parents"], "mating tab")
    with tab:
        if name == "Crosses to make":
            turned = st.column_config.CheckboxColumn("Either way round", help=explain("Either way round"))
            show_table(plan, {"female": "Female", "male": "Male", "reversible": turned, **cross_columns(plan)})
            downloads(plan, "mating plan", label)
        elif name == "Gain and diversity":
            plot(gain_against_coancestry(frontier, summary["limit"], f"{gain}, {label}"), "frontier")
            st.caption(
                f"Of these {len(frontier)} plans, {frontier['proved'].sum()} were proved the best under their limits. "
                "To have another of them, make a plan with its coancestry, rounded up, as the limit."
            )
            downloads(frontier, "frontier", label)
        else:
            show_table(outcome.tables["uses"], {"line": "Parent", "crosses": "Crosses"})
            downloads(outcome.tables["uses"], "use of parents", label)
