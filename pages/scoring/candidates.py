"""The form that takes new candidates' genotypes, shows how they match a saved model, and launches their scoring."""

from dataclasses import replace
from functools import partial

import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, phrase, tr, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.common.reference import Reference
from gs_core.features.data import DataSpec, FileRef, FilesInMemory, GenotypeFile, SiteFile, Source, samples_of
from gs_core.features.prediction import PredictionSpec
from gs_core.features.scoring import (
    DRAFT,
    MarkerOverlap,
    ScoringSpec,
    align_candidates,
    alleles_are_stated,
    check_refit,
    known_markers,
    marker_overlap,
    saved_models,
    sparse_panels,
    with_pedigree,
    with_uploads,
)
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import figure_card
from pages.common.downloads import template_button
from pages.common.drafts import keep_edits
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here
from pages.common.loading import remembered
from pages.common.messages import code, show_notes
from pages.common.visitor import is_local
from pages.data.genotype_file import genotype_file
from pages.data.names_view import repeat_choices
from pages.data.uploads import ask_about_namesakes, at_path, with_entries

HEADINGS = {"genotypes": phrase("Candidates"), "map": phrase("Map"), "pedigree": phrase("Pedigree")}


def candidates_form(project: Project, run: Job, trained: PredictionSpec) -> None:
    """Gather the candidates' files and the choices for scoring them with a `run`, whose spec is `trained`."""
    data = _uploaded_files(project)
    if ask_about_namesakes(data, partial(project.save_draft, DRAFT)):
        return
    models, reference = _saved_model(project, run)
    known = known_markers(reference)
    form = content_key(data.files)
    entries = []
    all_readable = True
    for given in data.genotypes:
        _file_heading(project, data, "genotypes", given)
        entry, is_readable = genotype_file(project, given, known, f"candidates {given.file.sha256}")
        entries.append(entry)
        all_readable = all_readable and is_readable
    for table in data.map:
        _file_heading(project, data, "map", table)
    for table in data.pedigree:
        _file_heading(project, data, "pedigree", table)
    version = project.data()
    settled = version.spec if version else trained.data
    data = replace(data, genotypes=tuple(entries), aliases=settled.aliases, swaps=settled.swaps)
    if not entries or not all_readable:
        keep_edits(project, DRAFT, data, form)
        return

    key = f"{run.id} {form}"
    try:
        samples, readings = samples_of(data, project.files, known)
        if len(samples.repeats):
            data = replace(data, repeats=repeat_choices(samples.repeats, data.repeats, key))
    finally:
        keep_edits(project, DRAFT, data, form)
    same_alleles = False
    if not alleles_are_stated(reference, [reading.genotypes for reading in readings]):
        same_alleles = st.checkbox(
            tr("These calls count the same alleles as the training genotypes did"),
            help=explain("Same alleles"),
            key=f"{key} same",
        )
    overlap, n_sparse, notes = _overlap_with_model(project, run, data, same_alleles)
    _overlap_cards(overlap)
    show_notes(notes)
    refit = False
    if not overlap.is_complete:
        label = phrase("Refit on the shared markers")
        refit = st.toggle(tr(label), help=explain(label), key=f"{key} refit")
    if refit:
        check_refit(overlap)
    if n_sparse and not refit:
        data = with_pedigree(data, settled)
        _pedigree_choice(project, data, n_sparse)
    else:
        data = replace(data, pedigree=())
    fitted = FileRef(models.name, models.sha256)
    spec = ScoringSpec(fitted, data, same_alleles, refit=trained if refit else None, origin=run.id)
    if launch_button(project, spec, tr("Score candidates"), unsaved=[models]):
        st.query_params["run"] = run.id
        launch_here(project, spec)


def _pedigree_choice(project: Project, data: DataSpec, n_sparse: int) -> None:
    """Say that sparse candidates will be imputed, and with which pedigree. Take one of their own in its place."""
    names = ", ".join(code(entry.file.name) for entry in data.pedigree)
    lacking = tr_count(
        "Lacking many of the model's markers: {count:,} candidate.",
        "Lacking many of the model's markers: {count:,} candidates.",
        n_sparse,
    )
    pedigree = tr("any pedigree that the model was trained with")
    if names:
        pedigree = tr("the pedigree in {files}", files=names)
    imputed = tr(
        "They are imputed if a test shows that to be better, from the model's lines, any dense parents among these "
        "files, and {pedigree}.",
        pedigree=pedigree,
    )
    st.caption(f"{lacking} {imputed}")
    n_uploads = st.session_state.get("candidate uploads", 0)
    upload = st.file_uploader(tr("A pedigree of the new lines (optional)"), key=f"candidates pedigree {n_uploads}")
    if upload:
        entry = SiteFile(project.files.add(Source(upload.name, upload.getvalue())))
        # A file that is no pedigree is refused before it joins the draft.
        project.files.site_table("pedigree", entry)
        project.save_draft(DRAFT, replace(project.draft(DRAFT, DataSpec) or DataSpec(), pedigree=(entry,)))
        st.session_state["candidate uploads"] = n_uploads + 1
        st.rerun()


def _file_heading(project: Project, data: DataSpec, kind: str, entry: GenotypeFile | SiteFile) -> None:
    """Name one of the candidates' files, beside a button that removes it. Scores already made from it stay."""
    without = with_entries(data, kind, [other for other in getattr(data, kind) if other != entry])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{tr(HEADINGS[kind])}** {code(entry.file.name)}", width="stretch")
        st.button(
            tr("Remove"), key=f"remove {kind} {entry.file.sha256}", on_click=project.save_draft, args=(DRAFT, without)
        )


def _uploaded_files(project: Project) -> DataSpec:
    """Take uploads, and return the files given so far. They outlast the browser tab, and serve every run."""
    data = project.draft(DRAFT, DataSpec) or DataSpec()
    # A new key empties the widgets after each upload.
    n_uploads = st.session_state.get("candidate uploads", 0)
    uploads = st.file_uploader(
        tr("Genotypes of the new lines, in any format, and their map if the markers have other names."),
        accept_multiple_files=True,
        key=f"candidates {n_uploads}",
    )
    sources = [Source(upload.name, upload.getvalue()) for upload in uploads]
    template_button("genotypes")
    if is_local():
        path = st.text_input(tr("Or the path of a file on this computer"), key=f"candidates path {n_uploads}")
        if path:
            sources.append(at_path(path))
    if sources:
        project.save_draft(DRAFT, with_uploads(data, sources, project.files.add))
        st.session_state["candidate uploads"] = n_uploads + 1
        st.rerun()
    return data


@remembered
def _saved_model(project: Project, run: Job) -> tuple[Source, Reference]:
    """The run's models as one file, and their reference genotypes."""
    models = project.zipped_models(run)
    files = FilesInMemory()
    _, reference = saved_models(files.add(models), files)
    return models, reference


@remembered
def _overlap_with_model(
    project: Project, run: Job, data: DataSpec, same_alleles: bool
) -> tuple[MarkerOverlap, int, list[Message]]:
    """The markers that the candidates share with the run's model, the number on sparse panels, and the notes."""
    _, reference = _saved_model(project, run)
    notes: list[Message] = []
    alignment = align_candidates(data, reference, project.files, notes, same_alleles=same_alleles)
    n_sparse = sum(len(panel.lines) for panel in sparse_panels(alignment.genotypes, reference))
    return marker_overlap(alignment), n_sparse, notes


def _overlap_cards(overlap: MarkerOverlap) -> None:
    figures = {
        tr("Markers in the model"): local_number(overlap.in_model, ","),
        tr("Shared"): f"{local_number(overlap.shared, ',')} ({overlap.shared / overlap.in_model:.0%})",
        tr("Swapped alleles, flipped"): local_number(overlap.swapped, ","),
        tr("Matched by position"): local_number(overlap.matched_by_position, ","),
    }
    for column, (label, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        figure_card(column, label, value)
