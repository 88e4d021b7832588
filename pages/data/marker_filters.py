"""Marker filters and imputation on the Data page, with what they do to the markers."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr
from gs_core.features.data import (
    CONSTANT,
    KEPT,
    TOO_MANY_MISSING,
    TOO_RARE,
    Dataset,
    Imputation,
    MarkerRules,
    expecting_imputation,
    has_several_panels,
    marker_counts,
    with_failure_rates,
)
from pages.common.glossary import explain
from pages.common.routes import go_to

IMPUTATIONS: dict[Imputation, str] = {
    "auto": phrase("Automatic"),
    "mean": phrase("The marker's mean"),
    "commonest": phrase("The marker's commonest call"),
    "knn": phrase("The five most similar lines' calls"),
}


def marker_filters(dataset: Dataset, statistics: pd.DataFrame, rules: MarkerRules, key: str) -> MarkerRules:
    """Draw the marker filters, with how many markers each drops. Give the rules as they are now set."""
    genotypes = dataset.require_genotypes()
    rare, missing, filling = st.columns(3, border=True)
    label = tr("Drop if minor allele frequency is at most (%)")
    about = explain("Minor allele frequency")
    if genotypes.ploidy > 2:
        label = tr("Drop if lines outside the commonest dosage are at most (%)")
        about = explain("Commonest dosage")
    min_maf = rare.number_input(label, 0.0, 49.0, 100 * rules.min_maf, 1.0, "%g", help=about, key=f"{key} rare")
    max_missing = missing.number_input(
        tr("Drop if missing in more than (%)"),
        0.0,
        100.0,
        100 * rules.max_missing,
        5.0,
        "%g",
        help=explain("Drop if missing in more than (%)"),
        key=f"{key} missing",
    )
    at = list(IMPUTATIONS).index(rules.imputation)
    imputation = filling.selectbox(
        tr("Fill missing calls with"),
        IMPUTATIONS,
        at,
        lambda name: tr(IMPUTATIONS[name]),
        help=explain("Fill missing calls with"),
        key=f"{key} by",
    )
    rules = MarkerRules(round(min_maf / 100, 10), round(max_missing / 100, 10), imputation)
    failure_rates = expecting_imputation(dataset, rules).failure_rates
    counts = marker_counts(with_failure_rates(statistics, failure_rates), rules, len(genotypes.lines))
    n_rare, n_constant = counts[TOO_RARE], counts[CONSTANT]
    rare.caption(tr("{rare:,} dropped as too rare, and {constant:,} as constant", rare=n_rare, constant=n_constant))
    missing.caption(tr("{markers:,} dropped", markers=counts[TOO_MANY_MISSING]))
    n_filled, n_kept = counts["calls imputed"], counts[KEPT]
    filling.caption(tr("{calls:,} calls filled, in the {markers:,} markers kept", calls=n_filled, markers=n_kept))
    if has_several_panels(dataset):
        _several_panels(are_imputed=failure_rates is not None)
    return rules


def _several_panels(*, are_imputed: bool) -> None:
    """Say what a run will do with several panels, and point to the page that shows their imputation."""
    if are_imputed:
        st.info(
            tr(
                "The genotypes hold several marker panels. A run imputes them before these filters, if a test on "
                "hidden calls shows that to be clearly better than the mean. A marker's missing calls then count "
                "only in the lines whose panel has it. The numbers above are from the calls as read, and a run's may "
                "differ."
            ),
            icon=":material/barcode:",
        )
    else:
        st.warning(
            tr("The genotypes hold several marker panels. Choose **Automatic** to have them imputed from linkage."),
            icon=":material/barcode:",
        )
    if st.button(tr("See the imputation and its accuracy")):
        go_to("genotypes")
