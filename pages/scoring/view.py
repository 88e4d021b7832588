"""Scoring new candidates with a finished run, on the Results page."""

import streamlit as st

from gs_core.domain.messages import tr, tr_as, tr_count
from gs_core.domain.phenotypes import CHECK
from gs_core.domain.plain import from_json
from gs_core.features.prediction import FitResult, verdict_in_unit
from gs_core.features.scoring import ScoringResult, ScoringSpec, accuracy_for_new_lines, scores_with_checks
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from pages.common.display import decimals_for, share_column, show_table
from pages.common.downloads import downloads
from pages.common.glossary import explain
from pages.common.loading import result_of
from pages.common.messages import for_page, guarded, show_notes
from pages.common.run_picker import run_picker
from pages.prediction.ranking_table import ranking_of, scale_of, with_class_words
from pages.prediction.units import column_in_unit, unit_of
from pages.scoring.candidates import candidates_form

number = st.column_config.NumberColumn


def scored_run(project: Project) -> str | None:
    """Give the ID of the prediction run behind the scores that the page's address names, if it names any."""
    for job in project.jobs():
        if job.kind == "scoring" and job.id == st.query_params.get("scores"):
            return from_json(ScoringSpec, job.spec).origin
    return None


def scoring_view(project: Project, run: Job, fit: FitResult) -> None:
    """Offer to score new candidates with a run's saved models, and show the scores that one of its fits gave."""

    def used_this_run(job: Job) -> bool:
        return from_json(ScoringSpec, job.spec).origin == run.id

    earlier = [job for job in project.jobs() if job.kind == "scoring" and used_this_run(job)]
    if project.is_editable:
        key = f"{run.id} candidates {len(earlier)}"
        with st.expander(tr("Candidates to score"), expanded=not earlier, key=key), guarded():
            candidates_form(project, run, fit.run.summary.spec)
    elif not earlier:
        st.caption(tr("No new lines have been scored with this run. An editor of the project can do that."))
    picked = run_picker(project, "scoring", used_this_run, tr_as("of new lines", "Scores"))
    if picked:
        scoring_run, _ = picked
        _scores(project, result_of(project, scoring_run, ScoringResult), fit)


def _scores(project: Project, result: ScoringResult, fit: FitResult) -> None:
    """Show one fit's scores under its checks, with its accuracy, direction and mean."""
    summary = result.summary
    scored = summary.fit(fit.trait, fit.model)
    show_notes([*summary.notes, *scored.notes])
    overlap = summary.marker_overlap
    counts = {"shared": overlap.shared, "total": overlap.in_model}
    caption = tr("Scored on {shared:,} of the model's {total:,} markers.", **counts)
    if summary.spec.refit:
        caption = tr("Refitted on {shared:,} of the model's {total:,} markers.", **counts)
    if scored.imputed:
        caption = tr_count(
            "Scored on the model's {total:,} markers, with {count:,} line imputed.",
            "Scored on the model's {total:,} markers, with {count:,} lines imputed.",
            summary.sparse,
            total=overlap.in_model,
        )
    elif scored.agreement is not None and scored.accuracy is None:
        caption += " " + tr(
            "With those alone, the training lines' values correlate {r:.3f} with their full ones.", r=scored.agreement
        )
    st.caption(caption)

    unit = unit_of(project, fit)
    st.info(for_page(verdict_in_unit(accuracy_for_new_lines(result, fit), unit)), icon=":material/lightbulb:")

    trained = ranking_of(project, fit)
    ranking = scores_with_checks(result, fit, trained[trained["entry_type"] == CHECK])
    text = st.text_input(tr("Search scored lines"), placeholder=tr("Part of a name"), width=400).strip()
    ranking = ranking[ranking["line"].str.contains(text, case=False, regex=False) | (ranking["entry_type"] == CHECK)]
    decimals = decimals_for(ranking["gebv"])
    columns = {
        "rank": number(tr("Rank"), format="%d"),
        "line": tr("Line"),
        "entry_type": tr("Type"),
        "gebv": column_in_unit(fit.value_name, unit, decimals),
        "gebv_low": number(tr("95% from"), format=decimals),
        "gebv_high": number(tr("to"), format=decimals),
        "over_checks": column_in_unit(tr("Over the checks"), unit, decimals),
        "reliability": share_column(tr("Reliability")),
        "breeding_value": column_in_unit(tr("Breeding value"), unit, decimals),
        "breeding_value_reliability": number(tr("Reliability as a parent"), format="%.2f"),
        "call_rate": number(tr("Call rate"), format="percent", step=0.001),
        "distance": number(tr("Distance"), format="%.2f", help=explain("Distance")),
        "note": tr("Note"),
    }
    rows = ranking.assign(note=ranking["unlike_training"].map({True: tr("Unlike the training lines"), False: ""}))
    show_table(rows, {name: column for name, column in columns.items() if name in rows})
    st.caption(scale_of(project, fit, scored.mean))
    downloads(with_class_words(ranking, fit), tr_as("of new lines", "scores"), fit.trait, fit.model)
    if len(result.doubtful_markers):
        downloads(result.doubtful_markers, tr("unused or ambiguous markers"))
