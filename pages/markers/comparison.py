"""Whether haplotypes or tag SNPs predict a trait better than all SNPs."""

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.domain.plain import from_json
from gs_core.features.markers import comparison_spec
from gs_core.features.prediction import PredictionResult, PredictionSpec
from pages.common.glossary import explain
from pages.common.job_card import follow_jobs
from pages.common.launching import launch_button
from pages.common.loading import result_of
from pages.markers.choices import UNPHASED
from pages.markers.view import View
from pages.prediction import model_views


def offer_comparison(view: View) -> None:
    """Offer a cross-validation of the three kinds of predictors, and show its progress and then its leaderboard."""
    project = view.project
    counts = view.findings.result.summary
    spec = comparison_spec(view.spec, view.trait)
    if counts.blocks is not None:
        st.write(
            tr(
                "Of {markers:,} markers, {tags:,} are tag SNPs, and {in_blocks:,} lie in {blocks:,} blocks. "
                "Haplotypes have been reported to predict up to 7% better than SNPs, and often do no better. See "
                "what your data show.",
                markers=counts.markers,
                tags=counts.tags,
                in_blocks=counts.in_blocks,
                blocks=counts.blocks,
            )
        )
    st.caption(tr(UNPHASED) + " " + tr("The Train page offers the same switch for any model."))
    jobs = [job for job in project.jobs() if job.kind == "prediction" and from_json(PredictionSpec, job.spec) == spec]
    finished = [job for job in jobs if job in project.runs("prediction")]
    if finished:
        model_views.leaderboard(result_of(project, finished[0], PredictionResult), view.trait)
    elif jobs:
        follow_jobs(project, jobs[:1])
    elif launch_button(project, spec, tr("Compare SNPs and haplotypes"), explain("Compare SNPs and haplotypes")):
        project.launch(spec)
        st.rerun()
