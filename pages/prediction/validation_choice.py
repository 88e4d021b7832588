"""Choosing how accuracy is measured."""

from dataclasses import replace
from typing import cast

import pandas as pd
import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.features.data import Dataset, Source
from gs_core.features.prediction import (
    ENVIRONMENT_SCHEMES,
    MAX_FOLDS,
    MAX_REPEATS,
    MEANINGS,
    NOTHING_TO_VALIDATE,
    WITHOUT_FOLDS,
    Scheme,
    Validation,
)
from gs_core.store.projects import Project
from pages.common.display import template_button
from pages.common.glossary import explain

AUTO, OWN, NONE = "auto", "own", "none"
LABELS = {
    AUTO: "Whatever suits these lines (auto)",
    "replay": "Each year, ranked from the years before (replay)",
    "kfold": "Random lines (kfold)",
    "within-family": "New siblings (within-family)",
    "new-families": "New families (new-families)",
    "ranked-families": "The families to rank (ranked-families)",
    "new-parents": "Hybrids of new parents (new-parents)",
    "gaps": "Known lines, in the trials that they missed (gaps)",
    "new-lines": "New lines, in this set of trials (new-lines)",
    "new-environments": "Known lines, in an untested trial (new-environments)",
    "new-years": "Known lines, in another year (new-years)",
    "new-both": "New lines, next year (new-both)",
    "forward": "Next year, from earlier years only (forward)",
    OWN: "My own folds",
    NONE: "No validation",
}


def _trials(dataset: Dataset) -> pd.DataFrame:
    return dataset.environments.facts(pd.Index(dataset.phenotypes.records["environment"].unique()))


def possible_schemes(dataset: Dataset, n_families: int) -> list[str]:
    years = _trials(dataset)["year"]
    possible = {
        "within-family": n_families > 0,
        "new-families": n_families > 1,
        "ranked-families": n_families > 0,
        "new-parents": dataset.hybrids is not None,
    }
    possible |= dict.fromkeys(ENVIRONMENT_SCHEMES, len(years) > 1)
    possible["new-environments"] = _trials(dataset)["occasion"].nunique() > 1
    possible |= dict.fromkeys(("new-years", "new-both", "forward"), years.notna().all() and years.nunique() > 1)
    possible["replay"] = years.nunique() > 1
    return [name for name in LABELS if possible.get(name, True)]


def validation_choice(
    project: Project, dataset: Dataset, earlier: Validation | None, suited: Scheme | None, n_families: int, key: str
) -> Validation | None:
    """`suited` is the scheme that auto stands for."""
    options = possible_schemes(dataset, n_families)
    last = NONE if earlier is None else OWN if earlier.folds else earlier.scheme
    earlier = earlier or Validation()
    which, folds, repeats, top = st.columns([2, 1, 1, 1])
    at = options.index(last) if last in options else 0
    chosen = which.selectbox(
        "Who is held out", options, at, LABELS.__getitem__, help=explain("Who is held out"), key=f"{key} scheme"
    )
    if chosen == NONE:
        st.caption("Faster, but nothing will tell you how far to trust the ranking.")
        return None
    k = top.number_input(
        "k for nDCG", 1, None, earlier.ndcg_k, placeholder="Top 10%", help=explain("k for nDCG"), key=f"{key} k"
    )
    if chosen == OWN:
        upload = st.file_uploader(
            "Folds: a table with the columns line and fold", key=f"{key} folds file", disabled=not project.is_editable
        )
        template_button("folds")
        file = project.files.add(Source(upload.name, upload.getvalue())) if upload else earlier.folds
        if file is None:
            raise InputError("Upload your folds, or choose another scheme.")
        st.text(f"Folds from {file.name}")
        return Validation(folds=file, ndcg_k=k)
    named = cast(Scheme, chosen)
    scheme = suited if chosen == AUTO else named
    if scheme is None:
        st.caption(NOTHING_TO_VALIDATE)
        return Validation(named)
    st.caption(f"Here that is **{scheme}**. {MEANINGS[scheme]}" if chosen == AUTO else MEANINGS[scheme])
    if scheme in WITHOUT_FOLDS:
        past = scheme == "forward" and bool(dataset.environments.variables)
        past = past and st.toggle(
            "Predict from past years' weather",
            earlier.past_weather,
            help=explain("Predict from past years' weather"),
            key=f"{key} past",
        )
        return Validation(named, ndcg_k=k, past_weather=past)
    groups = {"new-families": n_families, "new-environments": _trials(dataset)["occasion"].nunique()}
    usual = max(2, min(earlier.n_folds, groups.get(scheme, MAX_FOLDS)))
    n_folds = folds.number_input("Folds", 2, MAX_FOLDS, usual, help=explain("Folds"), key=f"{key} {scheme} folds")
    n_repeats = repeats.number_input(
        "Repeats", 1, MAX_REPEATS, earlier.repeats, help=explain("Repeats"), key=f"{key} repeats"
    )
    return Validation(named, n_folds, n_repeats, ndcg_k=k)


def further_checks(
    validation: Validation,
    earlier: Validation | None,
    suited: Scheme | None,
    key: str,
    *,
    has_helpers: bool,
    has_map: bool,
) -> Validation:
    scheme = suited if validation.scheme == AUTO else validation.scheme
    if scheme is None:
        return validation
    earlier = earlier or Validation()
    with st.container(horizontal=True):
        curves = st.toggle(
            "Also try fewer lines and fewer markers",
            earlier.curves,
            help=explain("Also try fewer lines and fewer markers"),
            key=f"{key} curves",
        )
        known = (
            has_helpers
            and scheme != "replay"
            and st.toggle(
                "Held-out lines keep their helper traits",
                earlier.helpers_known,
                help=explain("Held-out lines keep their helper traits"),
                key=f"{key} known",
            )
        )
        compared = has_map and st.toggle(
            "Also try tag SNPs and haplotypes",
            earlier.all_predictors,
            help=explain("Also try tag SNPs and haplotypes"),
            key=f"{key} all",
        )
    return replace(validation, all_predictors=compared, curves=curves, helpers_known=known)
