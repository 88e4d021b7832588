"""The tab that checks parents: true F1s and selfs, the likeliest parents, and swapped samples."""

import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.data import DataSpec
from gs_core.features.parentage import PARENTAGE, ParentageResult, ParentageSpec, family_table, lines_to_look_at
from gs_core.store.projects import Project
from pages.common.display import figure_card, open_tab, share_column, show_table
from pages.common.downloads import downloads
from pages.common.launching import launch_button, launch_here
from pages.common.loading import result_of
from pages.common.messages import guarded, show_notes
from pages.common.run_picker import run_picker
from pages.genotypes.parent_columns import PARENT_COLUMNS, finding_columns
from pages.genotypes.parent_corrections import accepted_view, corrections_view

TABS = (phrase("Findings"), phrase("By cross"), phrase("All lines"))


def parents_view(project: Project, data: DataSpec) -> None:
    """Offer the check, show its latest run, and take corrections."""
    st.markdown(
        tr(
            "Checks each genotyped line against its recorded parents, tells true F1s from selfs, and looks for the "
            "likeliest parents among all the genotyped lines. Without a pedigree it only looks for parents."
        )
    )
    # These come first, so that they can be undone even if the data cannot be read with them.
    accepted_view(project, data)
    with guarded():
        spec = ParentageSpec(data)
        if launch_button(project, spec, tr("Check parents")):
            launch_here(project, spec)
    picked = run_picker(project, PARENTAGE)
    if picked:
        run, _ = picked
        _result_view(project, data, result_of(project, run, ParentageResult), run.id)


def _result_view(project: Project, data: DataSpec, result: ParentageResult, key: str) -> None:
    summary = result.summary
    counts = {
        tr("Parents fit"): summary.verdicts["fits"],
        tr("Parents contradicted"): summary.verdicts["contradicted"],
        tr("Parents not checked"): summary.verdicts["unknown"],
        tr("Confident corrections"): summary.confident,
    }
    for column, (label, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        figure_card(column, label, local_number(count, ","))
    st.caption(
        tr(
            "From {markers:,} markers. True parents are taken to mismatch at {noise:.1%} of them.",
            markers=summary.markers,
            noise=summary.noise,
        )
    )
    show_notes(result.notes)
    name, tab = open_tab(TABS, "parents tab")
    with tab, guarded():
        if name == "Findings":
            _findings_view(project, data, result, key)
        elif name == "By cross":
            _crosses_view(result)
        else:
            show_table(result.parents, finding_columns(), lines=PARENT_COLUMNS)
            downloads(result.parents, tr("parents"))


def _findings_view(project: Project, data: DataSpec, result: ParentageResult, key: str) -> None:
    found = lines_to_look_at(result.parents)
    if found.empty:
        st.markdown(tr("**The markers contradict no recorded parent, and show no new one.**"))
        return
    show_table(found, finding_columns(), 320, save_as=tr("findings"), lines=PARENT_COLUMNS)
    if len(result.doubted_parents):
        st.subheader(tr("Parents whose progeny go against them"), anchor=False)
        columns = {
            "parent": tr("Parent"),
            "progeny": tr("Progeny checked"),
            "contradicted": tr("Contradicted"),
            "stands_in": tr("Fits in its place"),
        }
        show_table(result.doubted_parents, columns, 250, lines=["parent", "stands_in"])
    corrections_view(project, data, result, key)


def _crosses_view(result: ParentageResult) -> None:
    crosses = family_table(result.parents)
    if crosses.empty:
        st.markdown(tr("**No genotyped line has a recorded parent.**"))
        return
    columns = {
        "recorded_mother": tr("Recorded mother"),
        "recorded_father": tr("Recorded father"),
        "lines": tr("Lines"),
        "fit": tr("Parents fit"),
        "true_f1s": tr("True F1s"),
        "selfs": tr("Selfs"),
        "others": tr("Other parents"),
        "unknown": tr("Parents not checked"),
        "contradicted": share_column(tr("Share contradicted")),
    }
    show_table(crosses, columns, save_as=tr("crosses checked"), lines=PARENT_COLUMNS)
