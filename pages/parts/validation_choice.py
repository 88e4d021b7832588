"""Choosing how accuracy is measured."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from gs_core.analyses.dataset import Dataset
from gs_core.analyses.prediction.spec import MAX_FOLDS, MAX_REPEATS, Validation
from gs_core.data.errors import InputError
from gs_core.readers.source import Source
from gs_core.validation.splits import ENVIRONMENT_SCHEMES, HYBRID_SCHEMES, SCHEMES, WITHOUT_FOLDS
from gs_core.workspace.projects import Project
from pages.parts.display import template_button
from pages.parts.glossary import explain

OWN, NONE = "own", "none"
LABELS = {
    "kfold": "Random lines (kfold)",
    "within-family": "New siblings (within-family)",
    "new-families": "New families (new-families)",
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
        "new-parents": dataset.hybrids is not None,
    }
    possible |= dict.fromkeys(ENVIRONMENT_SCHEMES, len(years) > 1)
    possible["new-environments"] = _trials(dataset)["occasion"].nunique() > 1
    possible |= dict.fromkeys(("new-years", "new-both", "forward"), years.notna().all() and years.nunique() > 1)
    return [name for name in LABELS if possible.get(name, True)]


def validation_choice(
    project: Project, dataset: Dataset, earlier: Validation | None, n_families: int, key: str
) -> Validation | None:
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
    scheme, meaning = next(
        pair for pair in (SCHEMES | HYBRID_SCHEMES | ENVIRONMENT_SCHEMES).items() if pair[0] == chosen
    )
    st.caption(meaning)
    if scheme in WITHOUT_FOLDS:
        past = scheme == "forward" and bool(dataset.environments.variables)
        past = past and st.toggle(
            "Predict from past years' weather",
            earlier.past_weather,
            help=explain("Predict from past years' weather"),
            key=f"{key} past",
        )
        return Validation(scheme, ndcg_k=k, past_weather=past)
    groups = {"new-families": n_families, "new-environments": _trials(dataset)["occasion"].nunique()}
    usual = min(earlier.n_folds, groups.get(scheme, MAX_FOLDS))
    n_folds = folds.number_input("Folds", 2, MAX_FOLDS, usual, help=explain("Folds"), key=f"{key} {scheme} folds")
    n_repeats = repeats.number_input(
        "Repeats", 1, MAX_REPEATS, earlier.repeats, help=explain("Repeats"), key=f"{key} repeats"
    )
    return Validation(scheme, n_folds, n_repeats, ndcg_k=k)


def further_checks(
    validation: Validation, earlier: Validation | None, key: str, *, has_helpers: bool, has_map: bool
) -> Validation:
    earlier = earlier or Validation()
    with st.container(horizontal=True):
        curves = st.toggle(
            "Also try fewer lines and fewer markers",
            earlier.curves,
            help=explain("Also try fewer lines and fewer markers"),
            key=f"{key} curves",
        )
        known = has_helpers and st.toggle(
            "Held-out lines keep their helper traits",
            earlier.helpers_known,
            help=explain("Held-out lines keep their helper traits"),
            key=f"{key} known",
        )
        compared = has_map and st.toggle(
            "Also try tag SNPs and haplotypes",
            earlier.all_predictors,
            help=explain("Also try tag SNPs and haplotypes"),
            key=f"{key} all",
        )
    return replace(validation, all_predictors=compared, curves=curves, helpers_known=known)
