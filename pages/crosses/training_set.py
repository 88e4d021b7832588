"""Step 3: which lines to phenotype next."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.errors import counted
from gs_core.features.crosses import (
    DEFAULT_HERITABILITY,
    MAX_HERITABILITY,
    MAX_SIZE,
    MIN_HERITABILITY,
    CrossesSpec,
    TrainingSetResult,
    TrainingSetSpec,
    check_sizes,
    known_and_candidates,
    propose_training_set,
    starting_weights,
)
from gs_core.features.crosses.figures import cdmean_by_size
from gs_core.features.data import Dataset
from gs_core.features.prediction import PredictionSpec
from gs_core.store.projects import DataVersion, Project
from pages.common.display import downloads, plot, show_table
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import dataset_of, once_for, result_of
from pages.common.messages import guarded
from pages.common.run_picker import run_picker
from pages.crosses.choices import families_among


def lines_to_phenotype(project: Project, data: DataVersion) -> None:
    """Show the choices for a training set, and the lines of a finished run."""
    earlier = launched(project, TrainingSetSpec)
    with st.expander("The trial to plan", not earlier, key=f"training set {len(earlier)}"), guarded():
        dataset = dataset_of(project, data.spec)
        before = project.draft("training set", TrainingSetSpec) or _proposal(project, data, dataset)
        spec = _choices(dataset, replace(before, data=data.spec), f"training set {data.id}")
        project.save_draft("training set", spec)
        known, candidates = once_for(project, ("candidates", spec), lambda: known_and_candidates(spec, dataset))
        check_sizes(spec.size, known, candidates)
        among = f"Among {counted(len(candidates), 'candidate')}, beside {counted(len(known), 'line')} with records."
        if launch_button(project, spec, "Choose lines", among):
            launch_here(project, spec)
    if picked := run_picker(project, "training set"):
        _show_lines(result_of(project, picked[0], TrainingSetResult))


def _proposal(project: Project, data: DataVersion, dataset: Dataset) -> TrainingSetSpec:
    weights = starting_weights(project.draft("crosses", CrossesSpec), launched(project, PredictionSpec))
    return propose_training_set(data.spec, dataset, preferred_traits=weights)


def _choices(dataset: Dataset, before: TrainingSetSpec, key: str) -> TrainingSetSpec:
    st.caption("Finds the lines whose records would tell most about all the candidates, good and poor alike.")
    traits = [None, *dataset.phenotypes.traits]
    with st.container(horizontal=True):
        size = st.number_input(
            "Lines to phenotype", 2, MAX_SIZE, before.size, 10, help=explain("Lines to phenotype"), key=f"{key} size"
        )
        trait = st.selectbox(
            "Add to the records of",
            traits,
            traits.index(before.trait) if before.trait in traits else 0,
            lambda trait: trait or "(none: start afresh)",
            help=explain("Add to the records of"),
            key=f"{key} trait",
        )
        heritability = st.number_input(
            "Heritability",
            min_value=MIN_HERITABILITY,
            max_value=MAX_HERITABILITY,
            value=before.heritability,
            step=0.05,
            placeholder="From the records" if trait else f"{DEFAULT_HERITABILITY:g}",
            help=explain("Heritability to plan for"),
            key=f"{key} h",
        )
        families = families_among("Candidate families", dataset, dataset.genotyped, before.families, key)
    return replace(before, size=size, trait=trait, heritability=heritability, families=families)


def _show_lines(result: TrainingSetResult) -> None:
    lines = result.lines
    summary = result.summary
    last = lines.iloc[-1]
    cards = {
        "With the chosen lines": (last["cdmean"], f"{len(lines):,} of {summary.candidates:,} candidates"),
        "With random lines": (
            last["random_mean"],
            f"{last['random_low']:.3f} to {last['random_high']:.3f} in {summary.random_sets} sets",
        ),
        "With no new records": (summary.start, f"{counted(summary.known, 'line')} with records"),
    }
    for column, (name, (value, beside)) in zip(st.columns(3), cards.items(), strict=True):
        column.metric(name, f"{value:.3f}", beside, "off", border=True, help=explain("CDmean"), delta_arrow="off")
    stated = summary.spec.heritability
    heritability = f"{summary.heritability:.2f}" if stated is None else f"{stated:g}"
    st.caption(
        "CDmean: the mean reliability with which a candidate is told from the candidates' mean, expected from the "
        f"relationships alone at a heritability of {heritability}. It includes telling families "
        "apart, which is easier than ranking sibs."
    )
    left, right = st.columns([2, 3])
    with left:
        reached = st.column_config.NumberColumn("CDmean so far", format="%.3f")
        show_table(lines, {"order": "Order", "line": "Line", "family": "Family", "cdmean": reached}, 380)
    with right:
        plot(cdmean_by_size(lines), "cdmean")
    downloads(lines, "lines to phenotype")
