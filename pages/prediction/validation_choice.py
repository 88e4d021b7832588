"""Choosing how accuracy is measured."""

from dataclasses import replace
from typing import cast

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data import FileRef, Source
from gs_core.features.prediction import MAX_FOLDS, MAX_REPEATS, Scheme, Validation, ValidationOffer
from gs_core.store.projects import Project
from pages.common.display import template_button
from pages.common.glossary import explain

FOLDS_FROM_FILE = "own"
NO_VALIDATION = "none"
LABELS = {
    "auto": "Whatever suits these lines (auto)",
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
    FOLDS_FROM_FILE: "My own folds",
    NO_VALIDATION: "No validation",
}
# What a breeder may want to decide, by the scheme that tests a ranking for that use.
DECISIONS = {
    "auto": "Which lines to advance, or to use as parents",
    "within-family": "Which untested siblings to keep in each family",
    "new-families": "Which lines to keep from families that were never tested",
    "new-parents": "Which hybrids to make from new parents",
}


def decision_choice(offer: ValidationOffer, earlier: Validation | None, key: str) -> None:
    """Ask what the ranking is for. The answer sets the scheme, and a scheme that an expert sets changes the answer."""
    decisions = [scheme for scheme in DECISIONS if scheme in offer.schemes]
    if len(decisions) == 1:
        return
    scheme = _scheme_in_session(offer, earlier, key)
    st.session_state[f"{key} decision"] = scheme if scheme in decisions else None

    def follow() -> None:
        st.session_state[f"{key} scheme"] = st.session_state[f"{key} decision"]

    st.radio(
        "What do you want to decide?",
        decisions,
        index=None,
        format_func=DECISIONS.__getitem__,
        help=explain("What do you want to decide?"),
        key=f"{key} decision",
        on_change=follow,
    )


def validation_choice(
    project: Project, offer: ValidationOffer, earlier: Validation | None, key: str
) -> Validation | None:
    """Ask how to validate the models, with the `earlier` choices filled in. None stands for no validation."""
    scheme_column, folds_column, repeats_column, ndcg_column = st.columns([2, 1, 1, 1])
    with scheme_column:
        option = _scheme_choice(offer, earlier, key)
    if option == NO_VALIDATION:
        st.caption("Faster, but nothing will tell you how far to trust the ranking.")
        return None
    earlier = earlier or Validation()
    ndcg_k = ndcg_column.number_input(
        "k for nDCG",
        min_value=1,
        value=earlier.ndcg_k,
        placeholder="Top 10%",
        help=explain("k for nDCG"),
        key=f"{key} k",
    )
    if option == FOLDS_FROM_FILE:
        validation = Validation(folds=_folds_file(project, earlier.folds, key), ndcg_k=ndcg_k)
        return _with_further_checks(validation, offer, earlier, key)

    scheme = cast(Scheme, option)
    resolved = offer.resolve(scheme)
    meaning = offer.meaning(scheme).worded("page")
    if resolved is None:
        st.caption(meaning)
        return Validation(scheme)
    st.caption(f"Here that is **{resolved}**. {meaning}" if scheme == "auto" else meaning)
    validation = Validation(scheme, ndcg_k=ndcg_k)
    if offer.allows_past_weather(scheme):
        past_weather = _toggle("Predict from past years' weather", earlier.past_weather, f"{key} past")
        validation = replace(validation, past_weather=past_weather)
    if offer.draws_folds(scheme):
        n_folds = folds_column.number_input(
            "Folds",
            min_value=2,
            max_value=MAX_FOLDS,
            value=offer.proposed_folds(scheme, earlier.n_folds),
            help=explain("Folds"),
            key=f"{key} {resolved} folds",
        )
        repeats = repeats_column.number_input(
            "Repeats",
            min_value=1,
            max_value=MAX_REPEATS,
            value=earlier.repeats,
            help=explain("Repeats"),
            key=f"{key} repeats",
        )
        validation = replace(validation, n_folds=n_folds, repeats=repeats)
    return _with_further_checks(validation, offer, earlier, key)


def _options(offer: ValidationOffer) -> list[str]:
    return [name for name in LABELS if name in (*offer.schemes, FOLDS_FROM_FILE, NO_VALIDATION)]


def _scheme_in_session(offer: ValidationOffer, earlier: Validation | None, key: str) -> str:
    """Give the option that is chosen, after filling in the `earlier` one, or auto for one that is not offered."""
    if earlier is None:
        last = NO_VALIDATION
    elif earlier.folds:
        last = FOLDS_FROM_FILE
    else:
        last = earlier.scheme
    if st.session_state.setdefault(f"{key} scheme", last) not in _options(offer):
        st.session_state[f"{key} scheme"] = "auto"
    return st.session_state[f"{key} scheme"]


def _scheme_choice(offer: ValidationOffer, earlier: Validation | None, key: str) -> str:
    """Ask who is held out. Returns a key of `LABELS`."""
    _scheme_in_session(offer, earlier, key)
    return st.selectbox(
        "Who is held out",
        _options(offer),
        format_func=LABELS.__getitem__,
        help=explain("Who is held out"),
        key=f"{key} scheme",
    )


def _folds_file(project: Project, earlier: FileRef | None, key: str) -> FileRef:
    """Ask for a file of folds. Raises an InputError until there is one."""
    upload = st.file_uploader(
        "Folds: a table with the columns line and fold", key=f"{key} folds file", disabled=not project.is_editable
    )
    template_button("folds")
    file = project.files.add(Source(upload.name, upload.getvalue())) if upload else earlier
    if file is None:
        raise InputError(Message("scheme.no_folds_file"))
    st.text(f"Folds from {file.name}")
    return file


def _with_further_checks(validation: Validation, offer: ValidationOffer, earlier: Validation, key: str) -> Validation:
    """Ask about learning curves, known helper traits and other predictors, as far as they are offered."""
    helpers_known = False
    all_predictors = False
    with st.container(horizontal=True):
        curves = _toggle("Also try fewer lines and fewer markers", earlier.curves, f"{key} curves")
        if offer.allows_known_helpers(validation.scheme):
            helpers_known = _toggle("Held-out lines keep their helper traits", earlier.helpers_known, f"{key} known")
        if offer.can_compare_predictors:
            all_predictors = _toggle("Also try tag SNPs and haplotypes", earlier.all_predictors, f"{key} all")
    return replace(validation, curves=curves, helpers_known=helpers_known, all_predictors=all_predictors)


def _toggle(label: str, value: bool, key: str) -> bool:
    return st.toggle(label, value=value, help=explain(label), key=key)
