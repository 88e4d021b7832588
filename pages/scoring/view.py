"""Scoring new candidates with a finished run, on the Results page."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.plain import content_key, from_json
from gs_core.features.common.outcome import Outcome
from gs_core.features.common.reference import Reference
from gs_core.features.data import (
    DataSpec,
    FileRef,
    GenotypeFile,
    Known,
    SiteFile,
    Source,
    genotypes_and_maps,
    samples_of,
)
from gs_core.features.prediction import PredictionSpec
from gs_core.features.scoring import (
    SWAPPED,
    USED,
    Alignment,
    ScoringSpec,
    check_overlap,
    line_up,
    overlap_counts,
    saved_models,
)
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import decimals_for, downloads, figure_card, share_column, show_table, template_button
from pages.common.glossary import explain
from pages.common.launching import launch_button, launch_here
from pages.common.loading import outcome_of, remembered
from pages.common.messages import code, guarded, show_notes
from pages.common.run_picker import run_picker
from pages.common.visitor import is_local
from pages.data.genotype_file import genotype_file
from pages.data.names_view import repeat_choices
from pages.data.uploads import at_path
from pages.prediction.accuracy_view import of

number = st.column_config.NumberColumn


def scored_run(project: Project) -> str | None:
    """The run whose scores the address asks for."""
    jobs = [job for job in project.jobs() if job.id == st.query_params.get("scores") and job.kind == "scoring"]
    return from_json(ScoringSpec, jobs[0].spec).origin if jobs else None


@remembered
def _saved(project: Project, run: Job) -> tuple[FileRef, Reference]:
    fitted = project.fitted(run)
    return fitted, saved_models(fitted, project.files)[1]


@remembered
def _lined_up(project: Project, run: Job, data: DataSpec, same_alleles: bool) -> tuple[Alignment, list[str]]:
    notes: list[str] = []
    return line_up(data, _saved(project, run)[1], project.files, notes, same_alleles=same_alleles), notes


def scoring_view(project: Project, run: Job, trained: PredictionSpec, trait: str, model: str, label: str) -> None:
    def is_own(job: Job) -> bool:
        return from_json(ScoringSpec, job.spec).origin == run.id

    earlier = [job for job in project.jobs() if job.kind == "scoring" and is_own(job)]
    if project.is_editable:
        with st.expander("Candidates to score", not earlier, key=f"{run.id} candidates {len(earlier)}"), guarded():
            _launcher(project, run, trained)
    elif not earlier:
        st.caption("No new lines have been scored with this run. An editor of the project can do that.")
    if picked := run_picker(project, "scoring", is_own, "Scores"):
        _scores(outcome_of(project, picked[0]), trait, model, label)


def _candidates(project: Project, run: Job) -> DataSpec:
    """The files given so far. They outlast the browser tab, and serve every run of the project."""
    data, turn = project.draft("candidates", DataSpec) or DataSpec(), st.session_state.get("candidate uploads", 0)
    about = "Genotypes of the new lines, in any format, and their map if the markers have other names."
    sources = [
        Source(upload.name, upload.getvalue()) for upload in st.file_uploader(about, None, True, f"candidates {turn}")
    ]
    template_button("genotypes")
    if is_local() and (typed := st.text_input("Or the path of a file on this computer", key=f"candidates path {turn}")):
        sources.append(at_path(typed))
    if sources:
        calls, maps = (dict.fromkeys(map(project.files.add, own)) for own in genotypes_and_maps(sources))
        genotypes = tuple(map(GenotypeFile, calls)) or data.genotypes
        project.save_draft("candidates", DataSpec(genotypes, map=tuple(map(SiteFile, maps))))
        st.session_state["candidate uploads"] = turn + 1
        st.rerun()
    return data


def _launcher(project: Project, run: Job, trained: PredictionSpec) -> None:
    data, (fitted, reference) = _candidates(project, run), _saved(project, run)
    known, read = Known(markers=frozenset(reference.genotypes.markers)), []
    for entry in data.genotypes:
        st.markdown(f"**Candidates** {code(entry.file.name)}")
        read.append(genotype_file(project, entry, known, f"candidates {entry.file.sha256}"))
    for table in data.map:
        st.markdown(f"**Map** {code(table.file.name)}")
    current = version.spec if (version := project.data()) else trained.data
    data = replace(data, genotypes=tuple(entry for entry, _ in read), aliases=current.aliases)
    project.save_draft("candidates", data)
    if not read or not all(readable for _, readable in read):
        return
    key = f"{run.id} {content_key([entry.file for entry in data.genotypes])}"
    samples, parts = samples_of(data, project.files, known)
    if len(samples.repeats):
        data = replace(data, repeats=repeat_choices(samples.repeats, data.repeats, key))
        project.save_draft("candidates", data)
    in_letters = reference.genotypes.counted_alleles and all(part.genotypes.counted_alleles for part in parts)
    same_alleles = not in_letters and st.checkbox(
        "These calls count the same alleles as the training genotypes did",
        help=explain("Same alleles"),
        key=f"{key} same",
    )
    alignment, notes = _lined_up(project, run, data, same_alleles)
    _overlap(overlap_counts(alignment))
    show_notes(notes)
    refit = not alignment.used.all() and st.toggle(
        "Refit on the shared markers", help=explain("Refit on the shared markers"), key=f"{key} refit"
    )
    check_overlap(alignment, refit=refit)
    spec = ScoringSpec(fitted, data, same_alleles, trained if refit else None, run.id)
    if launch_button(project, spec, "Score candidates"):
        st.query_params["run"] = run.id
        launch_here(project, spec)


def _overlap(counts: dict[str, int]) -> None:
    shown = {
        "Markers in the model": f"{counts['in the model']:,}",
        "Shared": f"{counts['shared']:,} ({counts['shared'] / counts['in the model']:.0%})",
        "Swapped alleles, flipped": f"{counts.get(SWAPPED, 0):,}",
        "Matched by position": f"{counts['matched by position']:,}",
    }
    for column, (label, value) in zip(st.columns(len(shown)), shown.items(), strict=True):
        figure_card(column, label, value)


def _scores(outcome: Outcome, trait: str, model: str, label: str) -> None:
    ranking, markers = of(outcome.tables["ranking"], trait=trait, model=model), outcome.tables["markers"]
    fit = next(fit for fit in outcome.summary["fits"] if (fit["trait"], fit["model"]) == (trait, model))
    show_notes([*outcome.summary["notes"], *fit["notes"]])
    counts, places = outcome.summary["overlap"], decimals_for(ranking["gebv"])
    kept = (
        ""
        if fit["agreement"] is None
        else f" With those alone, the training lines' values correlate {fit['agreement']:.3f} with their full ones."
    )
    verb = "Refitted" if outcome.summary["spec"]["refit"] else "Scored"
    st.caption(f"{verb} on {counts['shared']:,} of the model's {counts['in the model']:,} markers.{kept}")
    columns = {
        "rank": number("Rank", format="%d"),
        "line": "Line",
        "gebv": number(label, format=places),
        "gebv_low": number("95% from", format=places),
        "gebv_high": number("to", format=places),
        "reliability": share_column("Reliability"),
        "breeding_value": number("Breeding value", format=places),
        "breeding_value_reliability": number("Reliability as a parent", format="%.2f"),
        "call_rate": number("Call rate", format="percent", step=0.001),
        "distance": number("Distance", format="%.2f", help=explain("Distance")),
        "note": "Note",
    }
    notes = ranking["unlike_training"].map({True: "Unlike the training lines", False: ""})
    rows = ranking.assign(note=notes)
    show_table(rows, {name: column for name, column in columns.items() if name in rows})
    downloads(ranking, "scores", trait, model)
    if len(doubtful := markers[~markers["status"].isin(USED) | markers["ambiguous_strand"]]):
        downloads(doubtful, "unused or ambiguous markers")
