"""Runs a function from one of the scripts in `assets` in the visitor's browser."""

import json

import streamlit as st

from pages.common.routes import ASSETS


def call_script(file: str, function: str, *arguments: object) -> None:
    """Add the script `file` to the page, and call its `function` with these arguments, which JSON can hold."""
    script = (ASSETS / file).read_text(encoding="utf-8")
    call = f"{function}({', '.join(map(json.dumps, arguments))});"
    st.sidebar.html(f"<script>{{{script}{call}}}</script>", unsafe_allow_javascript=True)
