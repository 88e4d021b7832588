"""Choices about blocks, for a marker run and for the Train page's predictors."""

from dataclasses import replace

import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.features.data import Dataset
from gs_core.features.markers import (
    LONGEST_BLOCK,
    BlockMethod,
    BlockRules,
    Predictors,
    predictor_kinds,
    takes_fixed_markers,
)
from gs_core.features.prediction import ModelChoice, PredictionSpec
from pages.common.glossary import explain

METHODS: dict[BlockMethod, str] = {"spine": phrase("Solid spine of LD"), "windows": phrase("Fixed windows")}
UNPHASED = phrase(
    "Calls are not phased. A heterozygous line gets the copies to be expected over the pairs of common "
    "haplotypes that fit it."
)


def block_rules(before: BlockRules, key: str) -> BlockRules:
    """Ask how blocks and tag SNPs are to be found."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = st.selectbox(
            tr("Blocks by"),
            METHODS,
            index=list(METHODS).index(before.method),
            format_func=lambda method: tr(METHODS[method]),
            help=explain("Blocks by"),
            key=f"{key} method",
        )
        rules = _window_rules(before, key) if method == "windows" else _spine_rules(before, key)
        tag_r2 = st.number_input(
            tr("r² for tag SNPs"), 0.0, 1.0, before.tag_r2, step=0.05, help=explain("r² for tag SNPs"), key=f"{key} r2"
        )
    return replace(rules, method=method, tag_r2=tag_r2)


def _window_rules(before: BlockRules, key: str) -> BlockRules:
    window = st.number_input(
        tr("Markers in a window"),
        2,
        LONGEST_BLOCK,
        before.window,
        help=explain("Markers in a window"),
        key=f"{key} window",
    )
    return replace(before, window=window)


def _spine_rules(before: BlockRules, key: str) -> BlockRules:
    d_prime = st.number_input(
        tr("Least D′"), 0.0, 1.0, before.least_d_prime, step=0.05, help=explain("Least D′"), key=f"{key} d"
    )
    percent = st.number_input(
        tr("Most recombinants (%)"),
        min_value=0.0,
        max_value=100.0,
        value=100 * before.most_recombinants,
        step=1.0,
        format="%g",
        help=explain("Most recombinants (%)"),
        key=f"{key} most",
    )
    return replace(before, least_d_prime=d_prime, most_recombinants=percent / 100)


def predictor_choice(
    dataset: Dataset, earlier: PredictionSpec, models: tuple[ModelChoice, ...], key: str
) -> tuple[Predictors, tuple[str, ...]]:
    """Ask what the models learn from or, if a model can fix markers, which markers to fix. Returns both."""
    if takes_fixed_markers(dataset, models):
        before = list(earlier.fixed_markers)
        fixed = st.multiselect(
            tr("Fixed markers"), before, before, help=explain("Fixed markers"), accept_new_options=True, wrap=True
        )
        return Predictors(), tuple(fixed)
    return _predictors(dataset, earlier.predictors, key), ()


def _predictors(dataset: Dataset, before: Predictors, key: str) -> Predictors:
    kinds = predictor_kinds(dataset)
    if not kinds:
        return Predictors()
    kind = st.radio(
        tr("Learn from"),
        list(kinds),
        index=list(kinds).index(before.kind) if before.kind in kinds else 0,
        format_func=lambda kind: tr(kinds[kind]),
        horizontal=True,
        help=explain("Learn from"),
        key=f"{key} predictors",
    )
    if kind == "snps":
        return Predictors(blocks=before.blocks)
    top_blocks = None
    with st.expander(tr("Blocks and tags")):
        rules = block_rules(before.blocks, key)
        if kind == "haplotypes":
            top_blocks = st.number_input(
                tr("Only the most important blocks"),
                min_value=1,
                value=before.top_blocks,
                placeholder=tr_as("blocks", "All"),
                help=explain("Only the most important blocks"),
                key=f"{key} top",
            )
    return Predictors(kind, rules, top_blocks)
