from dataclasses import replace
from typing import Any

import streamlit as st

from gs_core.analyses.dataset import SITE_READERS, DataSpec, GenotypeFile, PhenotypeFile, SiteFile, lines_named
from gs_core.data.errors import InputError
from gs_core.genetics.panel import choose_panel
from gs_core.readers.source import Source
from gs_core.workspace.projects import Project
from pages.parts.genotype_file import genotype_file
from pages.parts.loading import dataset_of, marker_statistics_of, sheets_of
from pages.parts.marker_filters import marker_filters
from pages.parts.messages import code, guarded, show_notes
from pages.parts.phenotype_file import phenotype_file
from pages.parts.routes import go_to
from pages.parts.session import require_project
from pages.parts.site_file import site_file
from pages.parts.weather_view import season_rules, weather_view

KINDS = {
    "genotypes": (GenotypeFile, "A table of lines and markers, coded 0/1/2, -1/0/1, 0/1 or 0 to the ploidy."),
    "phenotypes": (PhenotypeFile, "A row for each line or plot, and a column for each trait."),
    "environments": (SiteFile, "A row for each: its name, location, year, planting and harvest dates, and management."),
    "weather": (SiteFile, "A row for each day or hour, by environment or by location. Temperatures in °C."),
    "soil": (SiteFile, "A row for each environment, location or horizon."),
    "map": (SiteFile, "Each marker's chromosome and position, to name regions of the genome."),
}


def draft_of(project: Project) -> DataSpec:
    confirmed = project.data()
    return project.draft("data", DataSpec) or (confirmed.spec if confirmed else DataSpec())


def start_over_from(project: Project, spec: DataSpec) -> None:
    """A new revision gives every widget a new key, so that it takes its value from the draft."""
    project.save_draft("data", spec)
    st.session_state["data revision"] = st.session_state.get("data revision", 0) + 1


def take_uploads(project: Project, kind: str, key: str) -> None:
    draft = draft_of(project)
    entries = list(getattr(draft, kind))
    for upload in st.session_state[key]:
        file = project.files.add(Source(upload.name, upload.getvalue()))
        # A workbook may come again for another of its sheets.
        another_sheet = file in draft.files and len(sheets_of(project, file)) > 1
        if another_sheet or file.name not in [entry.file.name for entry in entries]:
            entries.append(KINDS[kind][0](file))
            continue
        entries = [replace(entry, file=file) if entry.file.name == file.name else entry for entry in entries]
        st.toast(f"{code(file.name)} replaces the earlier file of that name, with the same settings.", duration="long")
    start_over_from(project, replace(draft, **{kind: tuple(entries)}))  # type: ignore[arg-type]
    st.session_state[f"{kind} uploads"] = st.session_state.get(f"{kind} uploads", 0) + 1


def file_card(project: Project, draft: DataSpec, kind: str, at: int) -> Any:
    entries, card = getattr(draft, kind), st.container(border=True)
    with card, st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{kind.capitalize()}** {code(entries[at].file.name)}", width="stretch")
        without = replace(draft, **{kind: entries[:at] + entries[at + 1 :]})
        st.button("Remove", key=f"remove {kind} {at}", on_click=start_over_from, args=(project, without))
    return card


def read_files(project: Project, draft: DataSpec, key: str) -> tuple[DataSpec, bool]:
    """The draft as the widgets now have it, and whether every file can be read."""
    cards = {kind: [file_card(project, draft, kind, at) for at in range(len(getattr(draft, kind)))] for kind in KINDS}
    phenotypes, genotypes = [], []
    for at, (card, records) in enumerate(zip(cards["phenotypes"], draft.phenotypes, strict=True)):
        with card:
            phenotypes.append(phenotype_file(project, records, f"{key} phenotypes {at} {records.file.sha256}"))
    readings = [reading for _, reading in phenotypes if reading]
    for at, (card, calls) in enumerate(zip(cards["genotypes"], draft.genotypes, strict=True)):
        with card:
            own_key = f"{key} genotypes {at} {calls.file.sha256}"
            genotypes.append(genotype_file(project, calls, lines_named(readings), own_key))
    found: dict[str, list] = {"genotypes": genotypes, "phenotypes": phenotypes, **{kind: [] for kind in SITE_READERS}}
    for kind in SITE_READERS:
        for at, (card, table) in enumerate(zip(cards[kind], getattr(draft, kind), strict=True)):
            with card:
                found[kind].append(site_file(project, kind, table, f"{key} {kind} {at} {table.file.sha256}"))
    entries: dict = {kind: tuple(entry for entry, _ in pairs) for kind, pairs in found.items()}
    return replace(draft, **entries), all(read for pairs in found.values() for _, read in pairs)


def review(project: Project, spec: DataSpec, key: str) -> DataSpec:
    """Shows what the files hold together, and raises if they cannot be used."""
    if spec.weather:
        st.header("Weather", anchor=False)
        spec = replace(spec, seasons=season_rules(spec.seasons, key))
        project.save_draft("data", spec)
    dataset = dataset_of(project, spec)
    if spec.weather:
        weather_view(dataset.environments, key)
    if spec.genotypes:
        genotypes, statistics = dataset.require_genotypes(), marker_statistics_of(project, spec)
        st.header("Marker filters", anchor=False)
        spec = replace(spec, markers=marker_filters(genotypes, statistics, spec.markers, key))
        project.save_draft("data", spec)
        n_kept = len(choose_panel(genotypes, statistics, spec.markers).markers)
    st.header("Together", anchor=False)
    counts = {f"Lines {name}": n for name, n in dataset.line_counts.items() if name != "both"}
    counts |= {"Lines with both": dataset.line_counts["both"], "Markers kept": n_kept if spec.genotypes else 0}
    for column, (label, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        column.metric(label, f"{count:,}", border=True)
    show_notes(dataset.notes)
    if not dataset.phenotypes.traits:
        raise InputError(f"{dataset.phenotypes.source}: no trait can be used. Choose a column of numbers as a trait.")
    return spec


st.title("Data", anchor=False)
project = require_project()
draft, confirmed = draft_of(project), project.data()
key = f"{project.id} {st.session_state.get('data revision', 0)}"

places = [*st.columns(2)]
with st.expander("Environments, weather, soil and a map (optional)", key=f"{project.id} further files"):
    places += [*st.columns(2), *st.columns(2)]
for column, (kind, (_, about)) in zip(places, KINDS.items(), strict=True):
    upload_key = f"{project.id} {kind} {st.session_state.get(f'{kind} uploads', 0)}"
    column.file_uploader(
        kind.capitalize(), None, True, upload_key, on_change=take_uploads, args=(project, kind, upload_key)
    )
    column.caption(about if kind in SITE_READERS else f"{about} CSV, TSV (also gzipped) or Excel.")

if draft.files:
    st.header("What was read", anchor=False)
spec, readable = read_files(project, draft, key)
if spec != draft:
    project.save_draft("data", spec)
ready = False
if not spec.phenotypes:
    st.info("Add a phenotype file. You will see what was read before anything is used.", icon=":material/upload:")
elif readable:
    with guarded():
        spec, ready = review(project, spec, key), True
    if not spec.genotypes:
        st.info(
            "Trials and Families need no markers. To predict from markers, add a genotype file.",
            icon=":material/upload:",
        )

with st.container(horizontal=True, vertical_alignment="center"):
    if spec.files and st.button("Confirm and go on", type="primary", disabled=not ready, icon=":material/check:"):
        project.confirm_data(spec)
        if spec.genotypes or spec.weather:
            go_to("train")
        lines = dataset_of(project, spec).phenotypes.plots
        whole_families = (lines["family"] != "").any() and (
            lines["line"].is_unique or lines["line"].equals(lines["family"])
        )
        go_to("families" if whole_families else "trials")
    if confirmed and spec != confirmed.spec:
        st.button("Discard changes", on_click=start_over_from, args=(project, confirmed.spec))
        st.caption(f"Until you confirm, new runs use version {confirmed.number} of the data. Earlier runs keep theirs.")
