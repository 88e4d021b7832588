"""The glossary, to read and search."""

import streamlit as st

from pages.common.glossary import GLOSSARY


def glossary_view() -> None:
    """Show the glossary's entries that contain a searched word, first those that have it in their term."""
    text = st.text_input("Look up", placeholder="A word, such as reliability", width=400).strip().casefold()
    in_term = [term for term in GLOSSARY if text in term.casefold()]
    in_meaning = [term for term, meaning in GLOSSARY.items() if text in meaning.casefold()]
    found = dict.fromkeys(in_term + in_meaning)
    st.markdown("\n\n".join(f"**{term}.** {GLOSSARY[term]}" for term in found) or "No entry has that word.")
