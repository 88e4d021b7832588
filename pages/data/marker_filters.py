"""Marker filters and imputation on the Data page, with what they do to the markers."""

import pandas as pd
import streamlit as st

from gs_core.domain.genotypes import Genotypes
from gs_core.features.data import CONSTANT, KEPT, TOO_MANY_MISSING, TOO_RARE, Imputation, MarkerRules, marker_counts
from pages.common.glossary import explain

IMPUTATIONS: dict[Imputation, str] = {
    "mean": "The marker's mean",
    "commonest": "The marker's commonest call",
    "knn": "The five most similar lines' calls",
}


def marker_filters(genotypes: Genotypes, statistics: pd.DataFrame, rules: MarkerRules, key: str) -> MarkerRules:
    """Draw the marker filters, with how many markers each drops, and give the rules as they are now set."""
    rare, missing, filling = st.columns(3, border=True)
    label = "Drop if minor allele frequency is at most (%)"
    about = explain("Minor allele frequency")
    if genotypes.ploidy > 2:
        label = "Drop if lines outside the commonest dosage are at most (%)"
        about = explain("Commonest dosage")
    min_maf = rare.number_input(label, 0.0, 49.0, 100 * rules.min_maf, 1.0, "%g", help=about, key=f"{key} rare")
    max_missing = missing.number_input(
        "Drop if missing in more than (%)",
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
        "Fill missing calls with",
        IMPUTATIONS,
        at,
        IMPUTATIONS.__getitem__,
        help=explain("Fill missing calls with"),
        key=f"{key} by",
    )
    rules = MarkerRules(round(min_maf / 100, 10), round(max_missing / 100, 10), imputation)
    counts = marker_counts(statistics, rules, len(genotypes.lines))
    rare.caption(f"{counts[TOO_RARE]:,} dropped as too rare, and {counts[CONSTANT]:,} as constant")
    missing.caption(f"{counts[TOO_MANY_MISSING]:,} dropped")
    filling.caption(f"{counts['calls imputed']:,} calls filled, in the {counts[KEPT]:,} markers kept")
    return rules
