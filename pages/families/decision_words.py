"""The values found in a plant file's decision column, and what the user means by each."""

import pandas as pd
import streamlit as st

from gs_core.domain.errors import counted
from gs_core.domain.labels import spelling_key
from gs_core.features.families import Decision, PlantOptions, usual_meaning
from pages.common.messages import code

MEANINGS: dict[Decision, str] = {"select": "Select", "discard": "Discard", "undecided": "Undecided"}
# More values than this are names or scores, in a column that was chosen by mistake.
MOST_WORDS = 30


def decision_words(cells: pd.Series, options: PlantOptions, key: str) -> dict[str, Decision]:
    """The options' meanings, with the choices made here. Only those that are not a word's usual meaning are kept."""
    counts = cells.value_counts()
    words = counts.groupby(counts.index.map(spelling_key), sort=False)
    spellings = {word: own for word, own in words if word}
    if not spellings:
        return options.meanings
    if len(spellings) > MOST_WORDS:
        st.info(
            f"{code(cells.name)} has {len(spellings):,} different values. Check that it is the column of decisions."
        )
        return options.meanings
    meanings = dict(options.meanings)
    usual = {word: usual_meaning(own.index[0], options.table.missing) for word, own in spellings.items()}
    has_own_words = any(usual[word] is None or word in meanings for word in spellings)
    with st.expander("Words for decisions", expanded=has_own_words, key=f"{key} {cells.name} words"):
        st.caption("Your choices are kept for this project's next file. A blank cell is undecided.")
        with st.container(horizontal=True):
            for word, own in spellings.items():
                before = meanings.pop(word, usual[word])
                meaning = st.selectbox(
                    f"{code(own.index[0])} in {counted(int(own.sum()), 'row')}",
                    MEANINGS,
                    list(MEANINGS).index(before) if before else None,
                    MEANINGS.__getitem__,
                    placeholder="Say what it means",
                    key=f"{key} word {word} {usual[word]}",
                    width=220,
                )
                if meaning and meaning != usual[word]:
                    meanings[word] = meaning
    return meanings
