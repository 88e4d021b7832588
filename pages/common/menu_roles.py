"""Makes screen readers take the menu for what it is: links under headings.

Streamlit puts the sections of a menu inside one list, between the list and its items, which is not a valid list.
"""

import streamlit as st

SCRIPT = """<script>if (!window.winnowMenu) {
    const setRoles = () => {
        const menu = document.querySelector('[data-testid=stSidebarNav]');
        if (!menu) return;
        menu.role = 'navigation';
        for (const part of menu.querySelectorAll(':is(ul, li):not([role])')) part.role = 'none';
    };
    window.winnowMenu = new MutationObserver(setRoles);
    window.winnowMenu.observe(document.body, {childList: true, subtree: true});
    setRoles();
}</script>"""


def set_menu_roles() -> None:
    """Add the script that gives the menu its roles whenever it is drawn."""
    st.sidebar.html(SCRIPT, unsafe_allow_javascript=True)
