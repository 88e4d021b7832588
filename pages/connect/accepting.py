"""Fetched files on their way into the project's data, with what they would change."""

from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from gs_core.domain.messages import tr
from gs_core.features.common.table_words import column_heading
from gs_core.features.data import DataSpec, SiteFile, Source, load_dataset
from gs_core.features.fetching import DataFile, other_changes, trials_held_twice
from gs_core.store.fetches import data_with, keep_fetched
from gs_core.store.projects import Project
from pages.common.display import show_table
from pages.common.drafts import revision_of
from pages.common.loading import RememberedFiles
from pages.common.messages import guarded, show_notes, show_question
from pages.common.routes import go_to
from pages.data.changes_view import changes_view
from pages.data.uploads import confirm, draft_of, start_over_from


@dataclass(frozen=True, eq=False)
class Offer:
    """A fetch's files by kind, as `sources` and as the `entries` that say how to read them.

    They replace the files of earlier fetches of the same `slot`. `address` is the server's.
    """

    slot: str
    address: str
    spec: object
    sources: dict[str, Source]
    entries: dict[str, DataFile]
    replies: pd.DataFrame
    displaced_weather: tuple[SiteFile, ...] = ()

    def added_to(self, project: Project, data: DataSpec) -> DataSpec:
        """Give these data with the fetch's files, and without the uploaded weather that those displace."""
        displaced = [entry.file for entry in self.displaced_weather]
        kept = tuple(entry for entry in data.weather if entry.file not in displaced)
        return data_with(project, replace(data, weather=kept), self.slot, self.entries)


def offer_as_data(project: Project, offer: Offer) -> None:
    """Show what the files change, and offer to accept them as a new version or to review them on the Data page."""
    revision_of(project, "data", DataSpec)
    confirmed = project.data()
    if confirmed and offer.added_to(project, confirmed.spec) == confirmed.spec:
        st.success(
            tr("Version {number} of the data has all of this.", number=confirmed.number), icon=":material/check:"
        )
        return
    draft = draft_of(project)
    data = offer.added_to(project, draft)
    is_settled = False
    if data.phenotypes:
        with guarded():
            is_settled = _review(project, data, offer)
    # Accepting must not confirm, unseen, other changes that wait on the Data page.
    if data != offer.added_to(project, confirmed.spec if confirmed else DataSpec()):
        st.caption(tr("The Data page has other changes that are not confirmed, so review them there together."))
        is_settled = False
    disabled = not project.is_editable
    with st.container(horizontal=True):
        label = tr("Accept as a new version")
        is_accepted = is_settled and st.button(label, type="primary", icon=":material/check:", disabled=disabled)
        kind = "secondary" if is_settled else "primary"
        is_reviewed = st.button(tr("Review on the Data page"), type=kind, disabled=disabled)  # type: ignore[arg-type]
    if is_accepted or is_reviewed:
        keep_fetched(project, offer.slot, offer.address, offer.spec, offer.sources, offer.replies)
    if is_accepted:
        confirm(project, data)
        st.rerun()
    if is_reviewed:
        start_over_from(project, data)
        go_to("data")


def _review(project: Project, data: DataSpec, offer: Offer) -> bool:
    """Show the changes, notes and questions of the data with the fetched files. True if nothing has to be asked."""
    files = RememberedFiles(project, list(offer.sources.values()))
    dataset = load_dataset(data, files)
    confirmed = project.data()
    if confirmed and confirmed.spec.phenotypes != data.phenotypes:
        st.subheader(tr("Changes since version {number}", number=confirmed.number), anchor=False)
        changes_view(project, confirmed, data, files)
    if confirmed and len(changes := other_changes(confirmed.spec, data, files)):
        st.markdown(tr("These places, dates, parents and units have changed:"))
        show_table(changes, {name: column_heading(name) for name in changes}, 250)
    earlier_notes = load_dataset(confirmed.spec, files).notes if confirmed else ()
    show_notes(note for note in dataset.notes if note not in earlier_notes)
    questions = [question.message for question in dataset.phenotypes.questions]
    if "phenotypes" in offer.entries:
        name = next(
            entry.file.name for entry in data.phenotypes if entry.file.sha256 == offer.sources["phenotypes"].sha256
        )
        questions += trials_held_twice(dataset.phenotypes, name)
    for question in questions:
        show_question(question)
    return bool(dataset.phenotypes.traits) and not questions
