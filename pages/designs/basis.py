"""The choice of the variances that a trial is planned with, and differences in their unit."""

import math

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.data import DataSpec
from gs_core.features.designs import HERITABILITIES, Basis, basis_from, heritability_of, typical_basis
from gs_core.features.registry import analysis_of
from gs_core.features.trials import TrialsResult, TrialsSpec, fitted_unit, run_trials
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from gs_core.store.staleness import spec_of
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, once_for, phenotypes_of, result_of
from pages.common.messages import code
from pages.common.staleness import staleness_of

# Trials that take longer than this to fit, with the start of a job, are left to the Trials page.
MOST_SECONDS = 20


def chosen_basis(project: Project, data: DataSpec) -> Basis:
    """Ask for the trait whose variances to plan with. With none, or one that gives none, ask for a heritability."""
    traits = _traits_in_plots(project, data)
    runs = _latest_runs(project)
    basis = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if traits:
            usual = next((trait for trait in runs if trait in traits), traits[0])
            label = phrase("Plan with the variances of")
            placeholder = tr("A typical trait")
            trait = st.selectbox(
                tr(label), traits, traits.index(usual), help=explain(label), placeholder=placeholder, width=300
            )
            basis = _own_basis(project, data, trait, runs.get(trait))
        if basis is None:
            label = phrase("Heritability of one plot")
            usual_share = round(heritability_of(typical_basis().variances), 2)
            basis = typical_basis(
                st.slider(tr(label), *HERITABILITIES, usual_share, 0.05, help=explain(label), width=300)
            )
    return basis


def _traits_in_plots(project: Project, data: DataSpec) -> list[str]:
    if not data.phenotypes:
        return []
    phenotypes = phenotypes_of(project, data)
    return list(phenotypes.traits) if phenotypes.has_design else []


def _latest_runs(project: Project) -> dict[str, Job]:
    """Give each trait's latest fit on Trials that is not out of date, the newest first."""
    staleness = staleness_of(project)
    runs: dict[str, Job] = {}
    for run in project.runs("trials"):
        if not staleness.reasons(run):
            runs |= {trait: run for trait in spec_of(run).adjustments if trait not in runs}
    return runs


def _own_basis(project: Project, data: DataSpec, trait: str, run: Job | None) -> Basis | None:
    """Give a trait's variances from its run or, if it has none and its trials are small, from a fit made here."""
    spec = TrialsSpec(data.records_only, trait)
    files = RememberedFiles(project)
    if run is None and analysis_of(spec).cost(spec, files).seconds > MOST_SECONDS:
        advice = phrase("Fit {trait} on Trials to plan with its variances. Until then, typical ones are used.")
        st.caption(tr(advice, trait=code(trait)))
        return None

    def work_out() -> Basis | None:
        try:
            result = result_of(project, run, TrialsResult).by_trait.get(trait) if run else run_trials(spec, files)
        except InputError:
            return None
        return basis_from(result, fitted_unit(unit, result.summary.spec.adjustment)) if result else None

    unit = facts_of(project).unit(trait)
    with st.spinner(tr("Estimating the variances...")):
        basis = once_for(project, ("planning variances", run.id if run else spec, trait, unit), work_out)
    if basis is None:
        st.caption(
            tr("The trials of {trait} give no variances on its own scale, so typical ones are used.", trait=code(trait))
        )
    return basis


def unit_of(basis: Basis) -> str:
    """Name the unit of differences and gains, which may be users' text."""
    return (basis.unit or tr("units of {trait}", trait=basis.trait)) if basis.trait else tr("genetic SD")


def difference_in_words(difference: float | None, basis: Basis) -> str:
    """Write a difference to three digits or more, and as a percentage of the trait's mean where that has a meaning."""
    if difference is None:
        return tr("Unknown")
    decimals = max(0, 2 - math.floor(math.log10(difference)))
    number = local_number(difference, f",.{decimals}f")
    if not basis.trait:
        return tr("{difference} SD", difference=number)
    return f"{number} ({local_number(difference / basis.mean, '.0%')})" if basis.mean else number


def about_basis(basis: Basis) -> str:
    """Say, in Markdown, where the variances come from and what unit differences have."""
    heritability = tr("One plot has a heritability of {share:.2f}.", share=heritability_of(basis.variances))
    if not basis.trait:
        return tr("Differences are in genetic standard deviations (SD), for a typical trait.") + f" {heritability}"
    sentences = [
        tr("The variances are those of {trait} in this project's trials.", trait=code(basis.trait)),
        heritability,
    ]
    if not basis.has_interaction:
        sentences.append(tr("The trials do not measure G × E, which is taken as half the genetic variance."))
    unit = code(basis.unit) if basis.unit else tr("the trait's unit")
    if basis.mean:
        sentences.append(tr("Differences are in {unit}, and in per cent of its mean.", unit=unit))
    else:
        sentences.append(tr("Differences are in {unit}.", unit=unit))
    return " ".join(sentences)
