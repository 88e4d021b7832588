"""Choices about blocks: for a marker run, for the Train page's predictors, and for the comparison of both."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.plain import from_json
from gs_core.features.data import Dataset
from gs_core.features.markers import (
    CATALOGUE,
    FIXED_MARKERS,
    LONGEST_BLOCK,
    LOWEST_LIMIT,
    MOST_PERMUTATIONS,
    PREDICTORS,
    STANDARD,
    BlockMethod,
    BlockRules,
    MarkerRules,
    MarkersSpec,
    Predictors,
    ScanFilter,
)
from gs_core.features.prediction import ModelChoice, PredictionSpec, Validation
from gs_core.store.projects import DataVersion, Project
from pages.common.glossary import explain
from pages.common.job_card import follow_jobs
from pages.common.launching import launch_button, launch_here
from pages.common.loading import outcome_of
from pages.markers.view import View
from pages.prediction import model_views
from pages.trials.settings import latest_adjustments

METHODS: dict[BlockMethod, str] = {"spine": "Solid spine of LD", "windows": "Fixed windows"}
UNPHASED = (
    "Calls are not phased. A heterozygous line gets the copies to be expected over the pairs of common haplotypes "
    "that fit it."
)


def block_rules(before: BlockRules, key: str) -> BlockRules:
    with st.container(horizontal=True):
        method = st.selectbox(
            "Blocks by",
            METHODS,
            list(METHODS).index(before.method),
            METHODS.__getitem__,
            help=explain("Blocks by"),
            key=f"{key} method",
        )
        rules = replace(before, method=method)
        if method == "windows":
            rules = replace(
                rules,
                window=st.number_input(
                    "Markers in a window",
                    2,
                    LONGEST_BLOCK,
                    before.window,
                    help=explain("Markers in a window"),
                    key=f"{key} window",
                ),
            )
        else:
            least = st.number_input(
                "Least D′", 0.0, 1.0, before.least_d_prime, 0.05, help=explain("Least D′"), key=f"{key} d"
            )
            most = st.number_input(
                "Most recombinants (%)",
                0.0,
                100.0,
                100 * before.most_recombinants,
                1.0,
                "%g",
                f"{key} most",
                explain("Most recombinants (%)"),
            )
            rules = replace(rules, least_d_prime=least, most_recombinants=most / 100)
        return replace(
            rules,
            tag_r2=st.number_input(
                "r² for tag SNPs", 0.0, 1.0, before.tag_r2, 0.05, help=explain("r² for tag SNPs"), key=f"{key} r2"
            ),
        )


def launch_form(project: Project, data: DataVersion, dataset: Dataset, earlier: MarkersSpec | None) -> None:
    key, known = f"markers {data.id}", dataset.phenotypes.traits
    before = earlier or MarkersSpec(project.draft("train", PredictionSpec) or PredictionSpec(data.spec, (), ()))
    left, right = st.columns(2)
    usual = [trait for trait in before.training.traits if trait in known] or known[:1]
    traits = left.multiselect("Traits", known, usual, wrap=True, key=f"{key} traits")
    usual = [trait for trait in before.training.lower_is_better if trait in traits]
    lower = right.multiselect(
        "Less is better for", traits, usual, placeholder="None", help=explain("Direction"), key=f"{key} lower {traits}"
    )
    rules = block_rules(before.blocks, key)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        permutations = st.number_input(
            "Permutations",
            0,
            MOST_PERMUTATIONS,
            before.permutations,
            help=explain("Permutations"),
            width=160,
            key=f"{key} n",
        )
        fewest_carriers = st.number_input(
            "Fewest carriers",
            LOWEST_LIMIT,
            None,
            before.tested.fewest_carriers,
            help=explain("Fewest carriers"),
            width=160,
            key=f"{key} carriers",
        )
        leave_out = st.toggle(
            "Leave the tested chromosome out of the kinship",
            before.leave_out,
            help=explain("Leave the tested chromosome out of the kinship"),
            key=f"{key} out",
        )
        bayes = st.toggle(
            "Also fit all markers at once",
            before.bayes,
            help=explain("Also fit all markers at once"),
            key=f"{key} bayes",
        )
    if not traits:
        raise InputError("Choose a trait.")
    adjustments = {trait: own for trait, own in latest_adjustments(project).items() if trait in traits}
    training = PredictionSpec(data.spec, tuple(traits), (), tuple(lower), adjustments=adjustments)
    # A limit on the allele frequency holds for the tests too if the user has raised it on the Data page.
    tested = ScanFilter(fewest_carriers, by_frequency=data.spec.markers.min_maf > MarkerRules.min_maf)
    spec = MarkersSpec(training, rules, True, leave_out, permutations, bayes, tested=tested)
    if launch_button(project, spec, "Start"):
        launch_here(project, spec)


def offer_comparison(view: View) -> None:
    project, counts = view.project, view.outcome.summary
    spec = replace(
        view.spec.training,
        traits=(view.trait,),
        models=(ModelChoice(STANDARD),),
        validation=Validation(n_folds=5, repeats=10, all_predictors=True),
        predictors=Predictors(blocks=view.spec.blocks),
    )
    st.write(
        f"Of {counts['markers']:,} markers, {counts['tags']:,} are tag SNPs, and {counts['in_blocks']:,} lie in "
        f"{counts['blocks']:,} blocks. Haplotypes have been reported to predict up to 7% better than SNPs, and often "
        "do no better. See what your data show."
    )
    st.caption(f"{UNPHASED} The Train page offers the same switch for any model.")
    jobs = [job for job in project.jobs() if job.kind == "prediction" and from_json(PredictionSpec, job.spec) == spec]
    if done := [job for job in jobs if job in project.runs("prediction")]:
        model_views.leaderboard(outcome_of(project, done[0]), view.trait)
    elif jobs:
        follow_jobs(project, jobs[:1])
    elif launch_button(project, spec, "Compare SNPs and haplotypes", explain("Compare SNPs and haplotypes")):
        project.launch(spec)
        st.rerun()


def predictor_choice(
    dataset: Dataset, earlier: PredictionSpec, models: tuple[ModelChoice, ...], key: str
) -> tuple[Predictors, tuple[str, ...]]:
    """For the Train page: what the models learn from, and the markers to fix."""
    if dataset.genotypes is not None and any(FIXED_MARKERS in CATALOGUE[choice.name].abilities for choice in models):
        fixed = list(earlier.fixed_markers)
        return Predictors(), tuple(
            st.multiselect(
                "Fixed markers", fixed, fixed, help=explain("Fixed markers"), accept_new_options=True, wrap=True
            )
        )
    if dataset.genotypes is None or dataset.marker_map is None:
        return Predictors(), ()
    before, kinds = earlier.predictors, list(PREDICTORS)[: 2 + (dataset.genotypes.ploidy == 2)]
    at = kinds.index(before.kind) if before.kind in kinds else 0
    kind = st.radio(
        "Learn from",
        kinds,
        at,
        PREDICTORS.__getitem__,
        horizontal=True,
        help=explain("Learn from"),
        key=f"{key} predictors",
    )
    if kind == "snps":
        return Predictors(blocks=before.blocks), ()
    with st.expander("Blocks and tags"):
        rules, top = block_rules(before.blocks, key), None
        if kind == "haplotypes":
            top = st.number_input(
                "Only the most important blocks",
                1,
                None,
                before.top_blocks,
                placeholder="All",
                help=explain("Only the most important blocks"),
                key=f"{key} top",
            )
    return Predictors(kind, rules, top), ()
