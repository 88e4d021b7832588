"""The glossary, to read and search."""

import streamlit as st

from gs_core.domain.labels import unaccented
from gs_core.domain.messages import tr
from pages.common.glossary import glossary


def glossary_view() -> None:
    """Show the glossary's entries that contain a searched word, first those that have it in their term."""
    text = st.text_input(tr("Look up"), placeholder=tr("A word, such as reliability"), width=400).strip()
    meanings = dict(sorted(glossary().items(), key=lambda entry: _searchable(entry[0])))
    in_term = [term for term in meanings if _searchable(text) in _searchable(term)]
    in_meaning = [term for term, meaning in meanings.items() if _searchable(text) in _searchable(meaning)]
    found = dict.fromkeys(in_term + in_meaning)
    st.markdown("\n\n".join(f"**{term}.** {meanings[term]}" for term in found) or tr("No entry has that word."))


def _searchable(text: str) -> str:
    return unaccented(text).casefold()
