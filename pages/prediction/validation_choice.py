"""Choosing how accuracy is measured."""

from dataclasses import replace
from typing import cast

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.common.table_words import code_word
from gs_core.features.data import FileRef, Source
from gs_core.features.prediction import MAX_FOLDS, MAX_REPEATS, Scheme, Validation, ValidationOffer
from gs_core.store.projects import Project
from pages.common.downloads import template_button
from pages.common.glossary import explain

FOLDS_FROM_FILE = "own"
NO_VALIDATION = "none"
LABELS = {
    "auto": phrase("Whatever suits these lines"),
    "replay": phrase("Each year, ranked from the years before"),
    "kfold": phrase("Random lines"),
    "within-family": phrase("New siblings"),
    "new-families": phrase("New families"),
    "ranked-families": phrase("The families to rank"),
    "new-parents": phrase("Hybrids of new parents"),
    "gaps": phrase("Known lines, in the trials that they missed"),
    "new-lines": phrase("New lines, in this set of trials"),
    "new-environments": phrase("Known lines, in an untested trial"),
    "new-years": phrase("Known lines, in another year"),
    "new-both": phrase("New lines, next year"),
    "forward": phrase("Next year, from earlier years only"),
    FOLDS_FROM_FILE: phrase("My own folds"),
    NO_VALIDATION: phrase("No validation"),
}
# What a breeder may want to decide, by the scheme that tests a ranking for that use.
DECISIONS = {
    "auto": phrase("Which lines to advance, or to use as parents"),
    "within-family": phrase("Which untested siblings to keep in each family"),
    "new-families": phrase("Which lines to keep from families that were never tested"),
    "new-parents": phrase("Which hybrids to make from new parents"),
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
        tr("What do you want to decide?"),
        decisions,
        index=None,
        format_func=lambda scheme: tr(DECISIONS[scheme]),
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
        st.caption(tr("Faster, but nothing will tell you how far to trust the ranking."))
        return None
    earlier = earlier or Validation()
    ndcg_k = ndcg_column.number_input(
        tr("k for nDCG"),
        min_value=1,
        value=earlier.ndcg_k,
        placeholder=tr("Top 10%"),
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
    st.caption(
        tr("Here that is **{scheme}**. {meaning}", scheme=code_word(resolved), meaning=meaning)
        if scheme == "auto"
        else meaning
    )
    validation = Validation(scheme, ndcg_k=ndcg_k)
    if offer.allows_past_weather(scheme):
        past_weather = _toggle(phrase("Predict from past years' weather"), earlier.past_weather, f"{key} past")
        validation = replace(validation, past_weather=past_weather)
    if offer.draws_folds(scheme):
        n_folds = folds_column.number_input(
            tr("Folds"),
            min_value=2,
            max_value=MAX_FOLDS,
            value=offer.proposed_folds(scheme, earlier.n_folds),
            help=explain("Folds"),
            key=f"{key} {resolved} folds",
        )
        repeats = repeats_column.number_input(
            tr("Repeats"),
            min_value=1,
            max_value=MAX_REPEATS,
            value=earlier.repeats,
            help=explain("Repeats"),
            key=f"{key} repeats",
        )
        validation = replace(validation, n_folds=n_folds, repeats=repeats)
    return _with_further_checks(validation, offer, earlier, key)


def _label_of(option: str) -> str:
    """Describe an option. A scheme's name follows, since messages and records call it by that."""
    label = tr(LABELS[option])
    return label if option in (FOLDS_FROM_FILE, NO_VALIDATION) else f"{label} ({code_word(option)})"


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
        tr("Who is held out"),
        _options(offer),
        format_func=_label_of,
        help=explain("Who is held out"),
        key=f"{key} scheme",
    )


def _folds_file(project: Project, earlier: FileRef | None, key: str) -> FileRef:
    """Ask for a file of folds. Raises an InputError until there is one."""
    upload = st.file_uploader(
        tr("Folds: a table with the columns line and fold"), key=f"{key} folds file", disabled=not project.is_editable
    )
    template_button("folds")
    file = project.files.add(Source(upload.name, upload.getvalue())) if upload else earlier
    if file is None:
        raise InputError(Message("scheme.no_folds_file"))
    st.text(tr("Folds from {file}", file=file.name))
    return file


def _with_further_checks(validation: Validation, offer: ValidationOffer, earlier: Validation, key: str) -> Validation:
    """Ask about learning curves, known helper traits and other predictors, as far as they are offered."""
    helpers_known = False
    all_predictors = False
    with st.container(horizontal=True):
        curves = _toggle(phrase("Also try fewer lines and fewer markers"), earlier.curves, f"{key} curves")
        if offer.allows_known_helpers(validation.scheme):
            helpers_known = _toggle(
                phrase("Held-out lines keep their helper traits"), earlier.helpers_known, f"{key} known"
            )
        if offer.can_compare_predictors:
            all_predictors = _toggle(phrase("Also try tag SNPs and haplotypes"), earlier.all_predictors, f"{key} all")
    return replace(validation, curves=curves, helpers_known=helpers_known, all_predictors=all_predictors)


def _toggle(term: str, value: bool, key: str) -> bool:
    return st.toggle(tr(term), value=value, help=explain(term), key=key)
