"""A shortlist beside another version or another run, and beside the next season's records."""

import streamlit as st

from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.common.table_words import column_heading, with_code_words, with_headings
from gs_core.features.shortlists import (
    ShortlistResult,
    compare_shortlists,
    from_another_run,
    realised_gains,
    with_run_titles,
)
from gs_core.features.shortlists.figures import predicted_against_realised
from gs_core.store.shortlists import Shortlist, Version, shortlists_of
from pages.common.display import numbers_table, plot
from pages.common.downloads import downloads
from pages.common.loading import phenotypes_of
from pages.common.messages import show_notes
from pages.common.session import current_data
from pages.shortlists.library import is_twin, library_of, saved_result, worked_out
from pages.shortlists.lists import version_title
from pages.shortlists.sources import source_choice, usable_runs

WITH_VERSION = phrase("A saved version")
WITH_RUN = phrase("The same rules on another run")
GAIN_HEADINGS = {
    "trait": phrase("Trait"),
    "against": phrase("Against"),
    "predicted": phrase("Predicted gain"),
    "realised": phrase("Realised gain"),
    "low": phrase("95% from"),
    "high": phrase("To"),
    "selected": phrase("Of the list"),
    "others": phrase("Others"),
    "environments": phrase("Environments"),
    "r": phrase("Correlation"),
    "caution": phrase("Caution"),
}


def compare(shortlist: Shortlist, version: Version | None, shown: ShortlistResult) -> None:
    """Compare the list that is shown with a saved version, or with what its rules give on another run."""
    if st.radio(tr("Compare with"), (WITH_VERSION, WITH_RUN), format_func=tr, horizontal=True) == WITH_VERSION:
        _compare_with_version(shortlist, version, shown)
    else:
        _compare_with_run(shortlist, shown)


def _compare_with_version(shortlist: Shortlist, shown_version: Version | None, shown: ShortlistResult) -> None:
    this_list_first = sorted(shortlists_of(shortlist.project), key=lambda other: other.id != shortlist.id)
    versions = {}
    for other in this_list_first:
        for version in reversed(other.versions()):
            if version != shown_version and not is_twin(version, shown):
                versions[f"{other.name}, {version_title(version)}"] = version
    if not versions:
        st.info(
            tr("No saved version differs from this list. Versions are saved under **Share**."), icon=":material/info:"
        )
        return
    title = st.selectbox(tr("From this version to the list shown"), versions)
    _show_changes(shortlist, before=saved_result(versions[title]), after=shown)


def _compare_with_run(shortlist: Shortlist, shown: ShortlistResult) -> None:
    project = shortlist.project
    runs = usable_runs(project)
    if not runs:
        return
    source = source_choice(project, runs, "compare")
    other = worked_out(project, from_another_run(shown.summary.spec, source, library_of(project)))
    st.caption(tr("From the list shown to the one that this run would give."))
    _show_changes(shortlist, before=shown, after=other)


def _show_changes(shortlist: Shortlist, *, before: ShortlistResult, after: ShortlistResult) -> None:
    library = library_of(shortlist.project)
    changes = compare_shortlists(with_run_titles(before, library), with_run_titles(after, library))
    counts = {"entered": changes.n_entered, "left": changes.n_left, "stayed": changes.n_stayed}
    st.markdown(tr("**{entered:,}** entered, **{left:,}** left, and **{stayed:,}** stayed.", **counts))
    if not changes.moves.empty:
        moves = with_headings(changes.moves)
        numbers_table(moves, lines=[column_heading("entry")] if after.summary.unit == "line" else [])
        downloads(moves, tr("changes"), shortlist.name)
    if not changes.changed_rules.empty:
        st.subheader(tr("What was changed"), anchor=False)
        numbers_table(with_headings(changes.changed_rules), save_as=tr("changed rules"))


def next_season(shortlist: Shortlist, version: Version | None) -> None:
    """Show the gains that a version, or else the latest one, realised in the records added since its runs."""
    project = shortlist.project
    version = version or shortlist.latest_version()
    data = current_data(project)
    if version is None or data is None:
        advice = tr("Save a version under **Share**. Once later records are added on the Data page, they test it here.")
        st.info(advice, icon=":material/info:")
        return
    gains, pairs, notes = realised_gains(saved_result(version), phenotypes_of(project, data.spec), library_of(project))
    show_notes(notes)
    if gains.empty:
        advice = tr(
            "No new records test version {number} yet. Add them on the Data page and confirm them. They need "
            "an environment or a file of their own, and some of the list beside other candidates or checks.",
            number=version.number,
        )
        st.info(advice, icon=":material/info:")
        return
    st.caption(
        tr(
            "Version {number}, on records that its runs did not have. A gain is the mean of the list's retested "
            "entries less that of the others. The interval allows for differences among entries, and not among "
            "seasons.",
            number=version.number,
        )
    )
    title_of = version.spec.title_of
    table = with_code_words(gains.assign(trait=gains["trait"].map(title_of)))
    table = table.rename(columns=lambda name: tr(GAIN_HEADINGS[name]))
    cautioned = gains[gains["caution"] != ""]
    show_notes(Message("about.trait", trait=row.trait, note=row.caution) for row in cautioned.itertuples())
    numbers_table(table.drop(columns=tr("Caution")))
    downloads(table, tr("realised gain"), shortlist.name)
    trait = st.selectbox(tr("Trait"), gains["trait"].unique(), format_func=title_of, key="realised trait")
    plot(predicted_against_realised(pairs, trait), "realised_gain")
