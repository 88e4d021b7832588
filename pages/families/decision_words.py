"""The values found in a plant file's decision column, and what the user means by each."""

import pandas as pd
import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_count
from gs_core.features.families import MOST_DECISION_WORDS, Decision, PlantOptions, decision_words, with_meanings
from pages.common.messages import code

MEANINGS: dict[Decision, str] = {
    "select": phrase("Select"),
    "discard": phrase("Discard"),
    "undecided": phrase("Undecided"),
}


def ask_meanings(cells: pd.Series, options: PlantOptions, key: str) -> PlantOptions:
    """Ask what each word of the decision column means, and return the options with the answers."""
    words = decision_words(cells, options)
    if not words:
        return options
    if len(words) > MOST_DECISION_WORDS:
        st.info(
            tr(
                "{column} has {n_words:,} different values. Check that it is the column of decisions.",
                column=code(cells.name),
                n_words=len(words),
            )
        )
        return options
    has_unusual_words = any(word.usual is None or word.key in options.meanings for word in words)
    chosen = []
    with st.expander(tr("Words for decisions"), expanded=has_unusual_words, key=f"{key} {cells.name} words"):
        st.caption(tr("Your choices are kept for this project's next file. A blank cell is undecided."))
        with st.container(horizontal=True):
            for word in words:
                before = options.meanings.get(word.key, word.usual)
                meaning = st.selectbox(
                    tr_count(
                        "{word} in {count:,} row", "{word} in {count:,} rows", word.n_rows, word=code(word.spelling)
                    ),
                    MEANINGS,
                    list(MEANINGS).index(before) if before else None,
                    format_func=lambda meaning: tr(MEANINGS[meaning]),
                    placeholder=tr("Say what it means"),
                    key=f"{key} word {word.key} {word.usual}",
                    width=220,
                )
                chosen.append(meaning)
    return with_meanings(options, words, chosen)
