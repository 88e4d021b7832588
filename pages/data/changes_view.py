"""What new files change in the data that were confirmed."""

import pandas as pd
import streamlit as st

from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, tr
from gs_core.features.common.table_words import column_heading
from gs_core.features.data import DataChanges, DataSpec, Files, changes_between
from gs_core.store.history import DataHistory
from gs_core.store.projects import DataVersion, Project
from pages.common.display import figure_card, show_table
from pages.common.facts import history_of
from pages.common.loading import once_for
from pages.common.messages import for_page


def changes_view(project: Project, confirmed: DataVersion, spec: DataSpec, files: Files | None = None) -> None:
    """Show which plots of the confirmed data these files keep, and which values and names differ.

    `files` has the content of any that the project does not hold yet.
    """

    def compare() -> DataChanges:
        history = DataHistory(project, files) if files else history_of(project)
        return changes_between(history.snapshot(confirmed.number), history.snapshot_if_confirmed(spec))

    changes = once_for(project, ("changes", confirmed.id, spec.records_only), compare)
    counts = {
        tr("Plots recognised"): changes.n_kept,
        tr("Plots added"): changes.n_added,
        tr("Plots gone"): changes.n_removed,
        tr("Values changed"): len(changes.values),
    }
    for column, (label, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        figure_card(column, label, local_number(count, ","), term="Changes to the data")
    if len(changes.values):
        columns = {name: column_heading(name) for name in changes.values if name != "record"}
        show_table(changes.values, columns, 250, save_as=tr("changed values"))
    renamed = [
        {"kind": kind, "before": before, "now": now}
        for kind, names in (
            (tr("Trial"), changes.renamed_trials),
            (tr("Line"), changes.renamed_lines),
            (tr("Trait"), changes.renamed_traits),
        )
        for before, now in names.items()
    ]
    if renamed:
        st.caption(for_page(Message("identities.renamed", count=len(renamed))))
        show_table(pd.DataFrame(renamed), {"kind": tr("What"), "before": tr("Name before"), "now": tr("Name now")}, 250)
