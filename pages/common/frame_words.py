"""Translates the few words that Streamlit itself writes into its widgets, and tells the browser the reader's locale.

Streamlit has no setting for either, so a script in the page does both.
"""

from gs_core.domain.language import reader
from gs_core.domain.messages import phrase, tr
from pages.common.scripts import call_script

# Exactly as Streamlit writes them. A text may have one placeholder.
FRAME_WORDS = (
    phrase("{size} per file"),
    phrase("{size} per file • ZIP"),
    phrase("Add files"),
    phrase("Add row"),
    phrase("Add: {name}"),
    phrase("Autosize"),
    phrase("Choose an option"),
    phrase("Choose options"),
    phrase("Choose or add an option"),
    phrase("Choose or add options"),
    phrase("Clear all"),
    phrase("Clear value"),
    phrase("Close"),
    phrase("Close fullscreen"),
    phrase("Connecting"),
    phrase("Connection error"),
    phrase("Copy to clipboard"),
    phrase("Decrement"),
    phrase("Delete row(s)"),
    phrase("Drag and drop a file here"),
    phrase("Drag and drop files here"),
    phrase("Format"),
    phrase("Fullscreen"),
    phrase("Help for {label}"),
    phrase("Hide column"),
    phrase("Increment"),
    phrase("No options to select"),
    phrase("No results"),
    phrase("Open"),
    phrase("Pin column"),
    phrase("Press Ctrl+Enter to apply"),
    phrase("Press Enter to apply"),
    phrase("Press Enter to submit form"),
    phrase("Remove {name}"),
    phrase("Search"),
    phrase("Select {number} matches"),
    phrase("Select all"),
    phrase("Show/hide columns"),
    phrase("Skip to main content"),
    phrase("Sort ascending"),
    phrase("Sort descending"),
    phrase("Statistics"),
    phrase("Stop"),
    phrase("Type to search"),
    phrase("Unpin column"),
    phrase("Upload"),
)


def translate_frame() -> None:
    """Add the script that sets the page's locale, and translates Streamlit's words whenever they are drawn."""
    words = {english: tr(english) for english in FRAME_WORDS if tr(english) != english}
    call_script("frame_words.js", "translateFrame", reader().tag, words)
