"""Step 3: which lines to phenotype next."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, phrase, tr, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.crosses import (
    DEFAULT_HERITABILITY,
    MAX_HERITABILITY,
    MAX_SIZE,
    MIN_HERITABILITY,
    CrossesSpec,
    TrainingSetResult,
    TrainingSetSpec,
    check_sizes,
    gone_lines,
    known_and_candidates,
    preferred_traits,
    propose_training_set,
)
from gs_core.features.crosses.figures import cdmean_by_size
from gs_core.features.data import Dataset, lost_trait_notes
from gs_core.features.prediction import PredictionSpec
from gs_core.store.projects import DataVersion, Project
from pages.common.display import plot, show_table
from pages.common.downloads import downloads
from pages.common.drafts import keep_edits
from pages.common.facts import facts_of
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here, launched
from pages.common.loading import dataset_of, once_for, result_of
from pages.common.messages import guarded, show_notes
from pages.common.routes import nothing_yet
from pages.common.run_picker import run_picker
from pages.crosses.choices import families_among

AFRESH = phrase("(none: start afresh)")


def lines_to_phenotype(project: Project, data: DataVersion) -> None:
    """Show the choices for a training set, and the lines of a finished run."""
    earlier = launched(project, TrainingSetSpec)
    if not data.spec.genotypes and not data.spec.relationship and not earlier:
        advice = tr("The lines to phenotype are chosen by their markers. Add them.")
        nothing_yet(tr("No genotypes yet"), advice, "data", tr("Go to Data"))
    facts = facts_of(project)
    with st.expander(tr("The trial to plan"), not earlier, key=f"training set {len(earlier)}"), guarded():
        dataset = dataset_of(project, data.spec)
        spec = _edited_spec(project, data, dataset)
        known, candidates = once_for(project, ("candidates", spec), lambda: known_and_candidates(spec, dataset))
        check_sizes(spec.size, known, candidates)
        n_candidates = tr_count("{count:,} candidate", "{count:,} candidates", len(candidates))
        among = tr("Among {candidates}, beside {lines}.", candidates=n_candidates, lines=_with_records(len(known)))
        if launch_button(project, spec, tr("Choose lines"), among):
            project.save_draft("training set", spec)
            launch_here(project, spec)
    if picked := run_picker(project, "training set"):
        result = result_of(project, picked[0], TrainingSetResult)
        chosen = pd.Index(result.lines["line"])
        with guarded():
            records = dataset_of(project, result.summary.spec.data.records_only)
            show_notes(gone_lines(chosen, records, chosen, facts))
        _show_lines(result)


def _with_records(n_lines: int) -> str:
    return tr_count("{count:,} line with records", "{count:,} lines with records", n_lines)


def _edited_spec(project: Project, data: DataVersion, dataset: Dataset) -> TrainingSetSpec:
    """Draw the choices, starting from the draft or a proposal, and keep any edit of them."""
    facts = facts_of(project)
    draft = project.draft("training set", TrainingSetSpec)
    preferred = preferred_traits(project.draft("crosses", CrossesSpec), launched(project, PredictionSpec))
    if draft is None:
        before = propose_training_set(data.spec, dataset, map(facts.trait_name, preferred), facts.statuses)
    else:
        trait = facts.trait_name(draft.trait) if draft.trait else None
        before = replace(draft, data=data.spec, trait=trait, statuses=facts.statuses)
    # A spec that differs only because the project has changed is no edit.
    form = content_key(data.spec, facts.statuses, preferred)
    spec = _choices(dataset, before, f"training set {data.id}")
    keep_edits(project, "training set", spec or before, form)
    if spec is None:
        raise InputError(Message("crosses.no_trait"))
    return spec


def _choices(dataset: Dataset, before: TrainingSetSpec, key: str) -> TrainingSetSpec | None:
    """Ask for the trial's size, trait and families. None while a trait that the data have lost is not replaced."""
    st.caption(tr("Finds the lines whose records would tell most about all the candidates, good and poor alike."))
    show_notes(lost_trait_notes(dataset.phenotypes, [before.trait] if before.trait else []))
    traits = [AFRESH, *dataset.phenotypes.traits]
    shown = before.trait or AFRESH
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input(
            tr("Lines to phenotype"),
            2,
            MAX_SIZE,
            before.size,
            10,
            help=explain("Lines to phenotype"),
            key=f"{key} size",
        )
        chosen = st.selectbox(
            tr("Add to the records of"),
            traits,
            traits.index(shown) if shown in traits else None,
            format_func=lambda trait: tr(AFRESH) if trait == AFRESH else trait,
            help=explain("Add to the records of"),
            key=f"{key} trait",
        )
        trait = None if chosen == AFRESH else chosen
        heritability = st.number_input(
            tr("Heritability"),
            min_value=MIN_HERITABILITY,
            max_value=MAX_HERITABILITY,
            value=before.heritability,
            step=0.05,
            placeholder=tr("From the records") if trait else local_number(DEFAULT_HERITABILITY, "g"),
            help=explain("Heritability to plan for"),
            key=f"{key} h",
        )
        families = families_among(tr("Candidate families"), dataset, dataset.genotyped, before.families, key)
    if chosen is None:
        return None
    return replace(before, size=size, trait=trait, heritability=heritability, families=families)


def _show_lines(result: TrainingSetResult) -> None:
    lines = result.lines
    summary = result.summary
    last = lines.iloc[-1]
    among = tr("{n_chosen:,} of {total:,} candidates", n_chosen=len(lines), total=summary.candidates)
    spread = tr(
        "{low:.3f} to {high:.3f} in {n_sets} sets",
        low=last["random_low"],
        high=last["random_high"],
        n_sets=summary.random_sets,
    )
    cards = {
        tr("With the chosen lines"): (last["cdmean"], among),
        tr("With random lines"): (last["random_mean"], spread),
        tr("With no new records"): (summary.start, _with_records(summary.known)),
    }
    for column, (name, (value, beside)) in zip(st.columns(3), cards.items(), strict=True):
        column.metric(
            name, local_number(value, ".3f"), beside, "off", border=True, help=explain("CDmean"), delta_arrow="off"
        )
    stated = summary.spec.heritability
    planned = stated or summary.heritability
    assert planned is not None, "a run stores any heritability that it estimated"
    heritability = local_number(planned, "g" if stated else ".2f")
    st.caption(
        tr(
            "CDmean: the mean reliability with which a candidate is told from the candidates' mean, expected from the "
            "relationships alone at a heritability of {heritability}. It includes telling families apart, which is "
            "easier than ranking sibs.",
            heritability=heritability,
        )
    )
    left, right = st.columns([2, 3])
    with left:
        reached = st.column_config.NumberColumn(tr("CDmean so far"), format="%.3f")
        show_table(lines, {"order": tr("Order"), "line": tr("Line"), "family": tr("Family"), "cdmean": reached}, 380)
    with right:
        plot(cdmean_by_size(lines), "cdmean")
    downloads(lines, tr("lines to phenotype"))
