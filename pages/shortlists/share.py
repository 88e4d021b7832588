"""Saving a version, and the files and the link made from one."""

import json
from urllib.parse import urlencode

import streamlit as st

from gs_core.domain.plain import content_key, to_json
from gs_core.features.common.outcome import Outcome
from gs_core.features.common.spreadsheets import csv_bytes
from gs_core.features.shortlists import for_people
from gs_core.features.shortlists.report import Heading, field_book, field_layout, html_report, workbook
from gs_core.store.shortlists import Shortlist, Version
from pages.common.display import EXCEL_TYPE, download, file_stem, when
from pages.common.glossary import explain
from pages.common.visitor import has_sign_in
from pages.shortlists.library import saved_outcome


def share(shortlist: Shortlist, version: Version | None, shown: Outcome) -> None:
    versions = shortlist.versions()
    if version is None and versions and json.loads(to_json(versions[-1].spec)) == shown.summary["spec"]:
        version = versions[-1]
    if version is None:
        st.write("What you share is a saved version, which never changes.")
        with st.form("save version", border=False):
            note = st.text_input("Note", placeholder="What this version is for, or what changed", max_chars=300)
            if st.form_submit_button(
                f"Save as version {len(versions) + 1}",
                type="primary",
                icon=":material/save:",
                disabled=not shortlist.project.is_editable,
            ):
                shortlist.save_version(shown, " ".join(note.split()))
                st.rerun()
        return
    outcome, stem = saved_outcome(version), file_stem(shortlist.name[:80], f"v{version.number}")
    heading = Heading(shortlist.name, shortlist.project.name, version.number, when(version.created), version.note)
    st.write(f"This is version {version.number}, saved {heading.saved}.")
    with st.container(horizontal=True):
        download("Download report (HTML)", lambda: html_report(outcome, heading), f"{stem}.html", "text/html")
        download("Download workbook (Excel)", lambda: workbook(outcome, heading), f"{stem}.xlsx", EXCEL_TYPE)
        rows = for_people(outcome, selected_only=True)
        download("Download list (CSV)", lambda: csv_bytes(rows), f"{stem}.csv", "text/csv")
    st.caption("The report opens in any browser, with no network and nothing installed, and prints as it is.")
    who = "the people that the project is shared with" if has_sign_in() else "anyone who can reach this server"
    st.subheader("Link", anchor=False)
    query = urlencode({"project": shortlist.project.id, "shortlist": shortlist.id, "version": version.number})
    st.code(f"{st.context.url or '/shortlists'}?{query}", None, wrap_lines=True)
    st.caption(f"It opens this version for {who}.")
    _field(outcome, version, stem)


def _field(outcome: Outcome, version: Version, stem: str) -> None:
    st.subheader("Field Book", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        site = st.text_input("Site", placeholder="Each gets its own order", max_chars=40, width=190)
        replicates = st.number_input("Replicates", 1, 20, 1, help=explain("Replicates"), width=130)
        row_length = st.number_input("Plots in a row", 1, 1000, 10, width=130)
        checks = st.toggle("With the checks", True) if outcome.tables["checks"]["chosen"].any() else False
    key = "W" + content_key(version.id[:8], site.strip(), replicates, row_length, checks)[:8]
    field = field_layout(outcome, key, replicates, row_length, checks=checks)
    field = field.assign(site=site.strip()) if site.strip() else field
    name = f"{file_stem(stem, site.strip() or 'field')}.csv"
    download("Download field (Field Book)", lambda: field_book(field), name, "text/csv")
    st.caption(
        "Randomised complete blocks. On import, the unique ID is `plot_id`, and the order is `row`, then `plot`."
    )
