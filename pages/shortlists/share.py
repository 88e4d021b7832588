"""Saving a version, and the files and the link that are made from one."""

from functools import partial
from urllib.parse import urlencode

import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.common.spreadsheets import csv_bytes
from gs_core.features.shortlists import ShortlistResult, entry_table
from gs_core.features.shortlists.report import Heading, html_report, workbook
from gs_core.store.shortlists import Shortlist, Version
from pages.common.display import when
from pages.common.downloads import EXCEL_TYPE, download, file_stem
from pages.common.messages import SHOWN, show_error
from pages.common.visitor import has_sign_in
from pages.shortlists.library import is_twin, shown_version, worked_out

SAVING_ERROR = "error of saving a version"


def share(shortlist: Shortlist, version: Version | None, shown: ShortlistResult) -> None:
    """Offer a version's files and link. A working copy that differs from the latest version is saved first."""
    if SAVING_ERROR in st.session_state:
        show_error(st.session_state.pop(SAVING_ERROR))
    if version is None:
        version = shortlist.latest_version()
        if version is None or not is_twin(version, shown):
            _save_form(shortlist, shown)
            return
    stem = file_stem(shortlist.name[:80], f"v{version.number}")
    _files(shortlist, version, stem)
    _link(shortlist, version)


def _save_form(shortlist: Shortlist, shown: ShortlistResult) -> None:
    note_key = f"{shortlist.id} note"

    # A callback still has the list that was on show, whereas the next drawing has whatever is stored by then.
    def save() -> None:
        try:
            shortlist.save_as_seen(shown, st.session_state[note_key], partial(worked_out, shortlist.project))
        except SHOWN as error:
            st.session_state[SAVING_ERROR] = error

    st.write(tr("What you share is a saved version, which never changes."))
    with st.form("save version", border=False):
        st.text_input(
            tr("Note"), placeholder=tr("What this version is for, or what changed"), max_chars=300, key=note_key
        )
        st.form_submit_button(
            tr("Save as version {number}", number=len(shortlist.versions()) + 1),
            key=f"{shortlist.id} save",
            on_click=save,
            type="primary",
            icon=":material/save:",
            disabled=not shortlist.project.is_editable,
        )


def _files(shortlist: Shortlist, version: Version, stem: str) -> None:
    result = shown_version(shortlist.project, version)
    heading = Heading(shortlist.name, shortlist.project.name, version.number, when(version.created), version.shown_note)
    st.write(tr("This is version {number}, saved {when}.", number=version.number, when=heading.saved))
    with st.container(horizontal=True):
        download(tr("Download report (HTML)"), lambda: html_report(result, heading), f"{stem}.html", "text/html")
        download(tr("Download workbook (Excel)"), lambda: workbook(result, heading), f"{stem}.xlsx", EXCEL_TYPE)
        rows = entry_table(result, selected_only=True)
        download(tr("Download list (CSV)"), lambda: csv_bytes(rows), f"{stem}.csv", "text/csv")
    st.caption(tr("The report opens in any browser, with no network and nothing installed, and prints as it is."))


def _link(shortlist: Shortlist, version: Version) -> None:
    st.subheader(tr("Link"), anchor=False)
    query = urlencode({"project": shortlist.project.id, "shortlist": shortlist.id, "version": version.number})
    st.code(f"{st.context.url or '/shortlists'}?{query}", language=None, wrap_lines=True)
    if has_sign_in():
        st.caption(tr("It opens this version for the people that the project is shared with."))
    else:
        st.caption(tr("It opens this version for anyone who can reach this server."))
