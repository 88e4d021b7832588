"""The files of a project: upload them, see what was read, and confirm it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from gs_core.domain.errors import InputError
from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, phrase, tr, tr_count
from gs_core.features.data import (
    INPUT_KINDS,
    KINDS,
    SITE_READERS,
    DataSpec,
    choose_panel,
    expecting_imputation,
    first_analysis,
    lines_named,
    sheet_of_records,
    with_failure_rates,
    with_matching_lines,
)
from gs_core.store.projects import Project
from pages.common.display import figure_card
from pages.common.drafts import revision_of
from pages.common.loading import RememberedFiles, dataset_of, marker_statistics_of, names_of, once_for, sheets_of
from pages.common.messages import code, guarded, show_notes
from pages.common.routes import go_to
from pages.common.visitor import is_local
from pages.data.changes_view import changes_view
from pages.data.genes_view import genes_view
from pages.data.genotype_file import genotype_file
from pages.data.marker_filters import marker_filters
from pages.data.names_view import names_view, repeat_choices
from pages.data.phenotype_file import phenotype_file
from pages.data.quality_view import quality_view
from pages.data.seasons import season_choices
from pages.data.site_file import site_file
from pages.data.uploads import (
    ask_about_namesakes,
    confirm,
    draft_of,
    keep_changes,
    path_form,
    redraw_if_asked,
    start_over_from,
    title_of_kind,
    upload_messages,
    uploader,
    with_entries,
)
from pages.data.weather_view import season_rules, weather_view


def file_card(project: Project, draft: DataSpec, kind: str, at: int) -> Any:
    """Draw the frame of one file, with its name and buttons, and give it for the file's widgets to go into."""
    entries = getattr(draft, kind)
    card = st.container(border=True)
    with card, st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title_of_kind(kind)}** {code(entries[at].file.name)}", width="stretch")
        sheets = sheets_of(project, entries[at].file) if kind == "phenotypes" else ()
        if len(sheets) > 1 and entries[at].options.table.sheet is None and not sheet_of_records(sheets):
            each = with_entries(draft, kind, entries[:at] + entries[at].for_sheets(sheets) + entries[at + 1 :])
            st.button(
                tr("Take every sheet, each as an environment"),
                key=f"sheets {at}",
                on_click=start_over_from,
                args=(project, each),
            )
        without = with_entries(draft, kind, entries[:at] + entries[at + 1 :])
        st.button(tr("Remove"), key=f"remove {kind} {at}", on_click=start_over_from, args=(project, without))
    return card


def read_files(project: Project, draft: DataSpec, key: str) -> tuple[DataSpec, bool]:
    """Draw every file. Give the draft as the widgets now have it, and whether every file can be read."""
    cards = {kind: [file_card(project, draft, kind, at) for at in range(len(getattr(draft, kind)))] for kind in KINDS}
    phenotypes = []
    genotypes = []
    for at, (card, records) in enumerate(zip(cards["phenotypes"], draft.phenotypes, strict=True)):
        with card:
            phenotypes.append(phenotype_file(project, records, f"{key} phenotypes {at} {records.file.sha256}"))
    readings = [reading for _, reading in phenotypes if reading]
    for at, (card, calls) in enumerate(zip(cards["genotypes"], draft.genotypes, strict=True)):
        with card:
            file_key = f"{key} genotypes {at} {calls.file.sha256}"
            genotypes.append(genotype_file(project, calls, lines_named(readings), file_key))
    found: dict[str, list] = {"genotypes": genotypes, "phenotypes": phenotypes, **{kind: [] for kind in SITE_READERS}}
    for kind in SITE_READERS:
        for at, (card, table) in enumerate(zip(cards[kind], getattr(draft, kind), strict=True)):
            with card:
                found[kind].append(site_file(project, kind, table, f"{key} {kind} {at} {table.file.sha256}"))
    entries: dict = {kind: tuple(entry for entry, _ in pairs) for kind, pairs in found.items()}
    return replace(draft, **entries), all(read for pairs in found.values() for _, read in pairs)


def match_lines(project: Project, spec: DataSpec) -> None:
    """Start over with another column of line names, if the other files show that the proposed one is wrong."""

    def matched() -> tuple[DataSpec, list[Message]]:
        notes: list[Message] = []
        return with_matching_lines(spec, RememberedFiles(project), notes), notes

    better, notes = once_for(project, ("matching lines", spec), matched)
    if notes and project.is_editable:
        st.session_state["upload notes"] = notes
        start_over_from(project, better)
        st.rerun()


def review(project: Project, spec: DataSpec, key: str) -> DataSpec:
    """Draw what the files hold together, and give the spec as it is now set. Data that cannot be used are refused."""
    if len(spec.phenotypes) > 1:
        st.header(tr("Seasons"), anchor=False)
        spec = season_choices(spec, [RememberedFiles(project).phenotypes(entry) for entry in spec.phenotypes], key)
        keep_changes(project, spec)
    if spec.genotypes or spec.relationship:
        st.header(tr("Names"), anchor=False)
        names = names_of(project, spec)
        names_view(spec, names, partial(start_over_from, project), key)
        if len(names.repeats):
            spec = replace(spec, repeats=repeat_choices(names.repeats, spec.repeats, key))
            keep_changes(project, spec)
    if spec.weather:
        st.header(tr("Weather"), anchor=False)
        spec = replace(spec, seasons=season_rules(spec.seasons, key))
        keep_changes(project, spec)
    dataset = dataset_of(project, spec)
    if spec.weather:
        weather_view(dataset.environments, key)
    if spec.relationship:
        dataset.require_shared_lines()
    if spec.genotypes:
        genotypes = dataset.require_genotypes()
        statistics = marker_statistics_of(project, spec)
        st.header(tr("Marker filters"), anchor=False)
        spec = replace(spec, markers=marker_filters(dataset, statistics, spec.markers, key))
        keep_changes(project, spec)
        statistics = with_failure_rates(statistics, expecting_imputation(dataset, spec.markers).failure_rates)
        n_kept = len(choose_panel(genotypes, statistics, spec.markers).markers)
    if spec.known_genes:
        st.header(tr("Known genes"), anchor=False)
        genes_view(dataset.known_genes)
    st.header(tr("Together"), anchor=False)
    counts = {
        tr("Lines genotyped"): dataset.line_counts["genotyped"],
        tr("Lines phenotyped"): dataset.line_counts["phenotyped"],
        tr("Lines with both"): dataset.line_counts["both"],
        tr("Markers kept"): n_kept if spec.genotypes else 0,
    }
    for column, (label, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        figure_card(column, label, local_number(count, ","))
    show_notes(dataset.notes)
    if not dataset.phenotypes.traits:
        raise InputError(Message("data.no_usable_trait", file=dataset.phenotypes.source))
    confirmed = project.data()
    if confirmed and (confirmed.spec.phenotypes, confirmed.spec.aliases) != (spec.phenotypes, spec.aliases):
        st.header(tr("Changes since version {number}", number=confirmed.number), anchor=False)
        changes_view(project, confirmed, spec)
    st.header(tr("Quality"), anchor=False)
    quality_view(project, spec, dataset, key)
    return spec


def has_coordinates(project: Project, draft: DataSpec) -> bool:
    """Whether a table of environments that can be read gives any coordinates."""
    for entry in draft.environments:
        with suppress(InputError):
            rows = RememberedFiles(project).site_table("environments", entry).rows
            if rows[["latitude", "longitude"]].notna().all(axis=1).any():
                return True
    return False


def files_view(project: Project) -> None:
    """Take uploads, show what was read, and offer to confirm it."""
    draft = draft_of(project)
    confirmed = project.data()
    key = f"{revision_of(project, 'data', DataSpec)} {st.session_state.get('data revision', 0)}"

    places = [*st.columns(2)]
    with st.expander(tr("Environments, weather, soil, a map and more (optional)"), key=f"{project.id} further files"):
        n_further = len(INPUT_KINDS) - len(places)
        places += [*st.columns(n_further // 2), *st.columns(n_further - n_further // 2)]
        if is_local():
            path_form(project)
    for column, kind in zip(places, INPUT_KINDS.values(), strict=True):
        with column:
            uploader(project, kind.name, kind.about.worded("page"))
            if (
                kind.name == "weather"
                and has_coordinates(project, draft)
                and st.button(tr("Or fetch it by coordinates"), icon=":material/cloud_download:", type="tertiary")
            ):
                go_to("connect", step="weather")
    upload_messages()
    if ask_about_namesakes(draft, partial(start_over_from, project)):
        st.stop()

    if draft.files:
        st.header(tr("What was read"), anchor=False)
    spec, readable = read_files(project, draft, key)
    if spec != draft:
        keep_changes(project, spec)
    redraw_if_asked(project, spec)
    ready = False
    if not spec.phenotypes:
        st.info(
            tr("Add a phenotype file. You will see what was read before anything is used."), icon=":material/upload:"
        )
        if spec.genotypes and readable and st.button(tr("Impute, or check parents, without phenotypes")):
            go_to("genotypes")
    elif readable:
        with guarded():
            match_lines(project, spec)
            spec = review(project, spec, key)
            is_confirmed = confirmed is not None and spec == confirmed.spec
            ready = is_confirmed or not dataset_of(project, spec).phenotypes.questions
        if not (spec.genotypes or spec.relationship or spec.pedigree):
            st.info(
                tr("Trials and Families need no markers. To predict from markers, add a genotype file."),
                icon=":material/upload:",
            )

    with st.bottom, st.container(horizontal=True, vertical_alignment="center"):
        if spec.files and st.button(
            tr("Confirm and go on"),
            type="primary",
            disabled=not (ready and project.is_editable),
            icon=":material/check:",
        ):
            spec = confirm(project, spec)
            go_to(first_analysis(spec, dataset_of(project, spec).phenotypes))
        if spec.phenotypes and not ready:
            st.caption(tr("A message on this page says what has to be settled first."))
        elif ready and dataset_of(project, spec).notes:
            notes = dataset_of(project, spec).notes
            advice = tr_count(
                "First read the {count:,} note under **Together**, and look at the **Quality**.",
                "First read the {count:,} notes under **Together**, and look at the **Quality**.",
                len(notes),
            )
            st.caption(advice)
        if confirmed and spec != confirmed.spec:
            st.button(tr("Discard changes"), on_click=start_over_from, args=(project, confirmed.spec))
            in_use = phrase("Until you confirm, new runs use version {number} of the data. Earlier runs keep theirs.")
            st.caption(tr(in_use, number=confirmed.number))
