"""Lines against chosen checks, and any two lines head to head."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.seasons import (
    MEASURES,
    CheckChoice,
    SeasonsResult,
    against_table,
    check_options,
    checks_in_use,
    pairing_of,
    propose_measure,
    propose_pair,
)
from gs_core.features.seasons.figures import head_to_head
from gs_core.store.projects import Project
from pages.common.display import numbers_table, plot
from pages.common.downloads import downloads
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.messages import code
from pages.common.options import narrowed
from pages.seasons.line_sheets import lines_to_show

DRAFT = "checks by trait"
CAPTIONS = {
    "percent": phrase(
        "Each line's value over the mean of the checks' values. A trait with negative values has no per cent."
    ),
    "difference": phrase("Each line's value less the mean of the checks' values, in the trait's unit."),
    "value": phrase("Each line's value over all years and locations, in the trait's unit."),
    "chance_better": phrase("The chance, in per cent, that the line's true value is better than the checks' mean."),
    "chance_in_new_trial": phrase(
        "The chance, in per cent, that the line beats the checks' mean in one trial of a new year."
    ),
}


def check_choice_of(project: Project) -> CheckChoice:
    """Give the checks that the project's editors have chosen, under the present names."""
    facts = facts_of(project)
    stored = project.draft(DRAFT, CheckChoice) or CheckChoice()
    return stored.renamed(facts.trait_name, facts.line_name)


def checks_view(project: Project, result: SeasonsResult, by_trait: str, key: str) -> None:
    """Show one row a line and one column a trait, against the checks chosen for each trait."""
    checks = _checks_choice(project, result, key)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        position = list(MEASURES).index(propose_measure(result, checks))
        measure = st.selectbox(
            tr("Show as"), MEASURES, position, lambda measure: tr(MEASURES[measure]), width=280, key=f"{key} {position}"
        )
        table = against_table(result, checks, measure, by_trait)
        shown = lines_to_show(table, result, "against")
    numbers_table(shown, 520)
    st.caption(tr("{meaning:term} The best in {trait} come first.", meaning=CAPTIONS[measure], trait=code(by_trait)))
    downloads(table, tr("table"), tr(MEASURES[measure]), traits=list(checks))


def _checks_choice(project: Project, result: SeasonsResult, key: str) -> dict[str, list[str]]:
    """Ask for each trait's checks. An editor's choice is kept for the project, and so for its report."""
    checks = checks_in_use(result, check_choice_of(project).as_in(result, facts_of(project)))

    def keep(trait: str, box: str) -> None:
        chosen = check_choice_of(project).by_trait | {trait: tuple(st.session_state[box])}
        project.save_draft(DRAFT, CheckChoice(chosen))

    with st.expander(tr("Checks for each trait"), expanded=not all(checks.values()), key=f"{key} checks"):
        for trait, in_use in checks.items():
            # The box starts afresh whenever the stored choice changes.
            box = f"{key} checks {trait} {in_use}"
            checks[trait] = st.multiselect(
                tr("Checks for {trait}", trait=code(trait)),
                narrowed(check_options(result, trait), f"{key} checks {trait} search", in_use),
                in_use,
                placeholder=tr("Choose lines to compare with. The most tested come first"),
                help=explain("Checks for each trait"),
                wrap=True,
                key=box,
                on_change=keep,
                args=(trait, box),
            )
    return checks


def head_to_head_view(result: SeasonsResult, trait: str, key: str) -> None:
    """Ask for two lines, and compare them over the trials that hold both and by the model."""
    names = pd.Index(result.means["line"].value_counts().index)
    first, second = propose_pair(result, trait)
    left, right = st.columns(2)
    with left:
        line = _line_choice(tr("Line"), names, first, f"{key} line")
    with right:
        other = _line_choice(tr("Against"), names, second, f"{key} other")
    if line == other:
        st.info(tr("Choose two different lines."), icon=":material/info:")
        return
    pairing = pairing_of(result, line, other)
    numbers_table(pairing.traits, save_as=tr("head to head"))
    st.caption(
        tr(
            "Wins and means are of the trials that hold both lines. The expected difference and the chances use "
            "every trial, and allow for luck. One new trial adds luck of its own, so that chance lies nearer to 50."
        )
    )
    trials = pairing.trials[pairing.trials["trait"] == trait]
    if trials.empty:
        st.caption(tr("No trial of {trait} holds both lines.", trait=code(trait)))
        return
    left, right = st.columns(2, gap="medium")
    with left:
        plot(head_to_head(trials, line, other), "head_to_head")
    with right:
        headings = {
            "trial": tr("Trial"),
            "year": tr("Year"),
            "value": tr("Its mean"),
            "other_value": tr("The other's"),
            "wins": tr("Wins"),
        }
        numbers_table(trials[list(headings)].rename(columns=headings), 380, save_as=tr("trials of both"))


def _line_choice(label: str, names: pd.Index, proposed: str, key: str) -> str:
    """Ask for a line. The one on show stays an option, so that a search does not replace it."""
    on_show = st.session_state.get(key, proposed)
    options = narrowed(names, f"{key} search", [on_show])
    return st.selectbox(label, options, options.index(on_show), key=key)
