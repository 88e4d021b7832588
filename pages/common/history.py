"""Makes one press of the browser's Back button undo one click.

Streamlit adds an entry to the browser's history for each change of the address. A page that fills in its project or
lesson after it opens would leave several, and Back would seem to do nothing.
"""

import streamlit as st

SCRIPT = """<script>if (!window.winnowHistory) {
    window.winnowHistory = true;
    const push = history.pushState;
    let acted = true;
    for (const action of ['click', 'keydown']) addEventListener(action, () => { acted = true; }, true);
    history.pushState = (...entry) => {
        (acted ? push : history.replaceState).apply(history, entry);
        acted = false;
    };
}</script>"""


def keep_one_entry_per_action() -> None:
    """Add the script that allows one entry in the browser's history for each click or key press."""
    st.sidebar.html(SCRIPT, unsafe_allow_javascript=True)
