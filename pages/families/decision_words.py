"""The values found in a plant file's decision column, and what the user means by each."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted
from gs_core.features.families import MOST_DECISION_WORDS, Decision, PlantOptions, decision_words, with_meanings
from pages.common.messages import code

MEANINGS: dict[Decision, str] = {"select": "Select", "discard": "Discard", "undecided": "Undecided"}


def ask_meanings(cells: pd.Series, options: PlantOptions, key: str) -> PlantOptions:
    """Ask what each word of the decision column means, and return the options with the answers."""
    words = decision_words(cells, options)
    if not words:
        return options
    if len(words) > MOST_DECISION_WORDS:
        st.info(f"{code(cells.name)} has {len(words):,} different values. Check that it is the column of decisions.")
        return options
    has_unusual_words = any(word.usual is None or word.key in options.meanings for word in words)
    chosen = []
    with st.expander("Words for decisions", expanded=has_unusual_words, key=f"{key} {cells.name} words"):
        st.caption("Your choices are kept for this project's next file. A blank cell is undecided.")
        with st.container(horizontal=True):
            for word in words:
                before = options.meanings.get(word.key, word.usual)
                meaning = st.selectbox(
                    f"{code(word.spelling)} in {counted(word.n_rows, 'row')}",
                    MEANINGS,
                    list(MEANINGS).index(before) if before else None,
                    format_func=MEANINGS.__getitem__,
                    placeholder="Say what it means",
                    key=f"{key} word {word.key} {word.usual}",
                    width=220,
                )
                chosen.append(meaning)
    return with_meanings(options, words, chosen)
