"""The glossary, to read and search."""

import streamlit as st

from pages.common.glossary import GLOSSARY


def glossary_view() -> None:
    text = st.text_input("Look up", placeholder="A word, such as reliability", width=400).strip().casefold()
    named = [term for term in GLOSSARY if text in term.casefold()]
    found = dict.fromkeys([*named, *(term for term, meaning in GLOSSARY.items() if text in meaning.casefold())])
    st.markdown("\n\n".join(f"**{term}.** {GLOSSARY[term]}" for term in found) or "No entry has that word.")
