"""The tab that browses a server, fetches its studies, and offers them as the project's data."""

from functools import partial

import streamlit as st

from gs_core.domain.messages import phrase, tr, tr_as, tr_count
from gs_core.domain.plain import from_json
from gs_core.features.common.table_words import column_heading
from gs_core.features.data import FileRef
from gs_core.features.fetching import BRAPI, BrapiResult, BrapiSpec, brapi_entries, brapi_sources, catalogue
from gs_core.store.fetches import launch_fetch, resume_fetch, taken_by
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from gs_core.store.staleness import spec_of
from pages.common.display import open_tab, show_table, when
from pages.common.glossary import explain
from pages.common.loading import once_for, result_of
from pages.common.messages import code, guarded, show_notes
from pages.common.options import distinct
from pages.connect.accepting import Offer, offer_as_data
from pages.connect.reaching import check_reachable, latest_fetch, resume_button
from pages.connect.signing_in import Connection, connection_of

ID_COLUMNS = ("study", "variable", "variant_set")


def trials_view(project: Project) -> None:
    """Take the choice of studies, and show the latest fetch."""
    connection = connection_of(project)
    if connection:
        with guarded():
            _choice(project, connection)
    run = latest_fetch(project, BRAPI, partial(_offer_to_resume, project, connection))
    if run:
        _result(project, run)


def _labels(listed: list[catalogue.Listed]) -> dict[str, str]:
    return distinct({item.id: f"{item.name} ({item.about})" if item.about else item.name for item in listed})


def _choice(project: Project, connection: Connection) -> None:
    """Browse the server, and fetch the chosen studies together with those that the project has from it."""
    server = connection.server
    # A fetch of genotypes alone says nothing of the studies.
    earlier = [from_json(BrapiSpec, taken.spec) for taken in taken_by(project) if taken.slot == server.base]
    with_studies = [spec for spec in earlier if spec.studies]
    before = with_studies[-1] if with_studies else BrapiSpec(server)
    key = f"{project.id} {server.base} {len(with_studies)}"
    chosen = st.session_state.setdefault(f"{key} chosen", dict.fromkeys(before.studies))
    _browse(connection, chosen, key)
    variant_sets: list[str] = []
    # Breedbase is slow to list its genotypes, and may fail to. It can still give its trials.
    if server.kind == "gigwa" or st.toggle(tr("Fetch genotypes too")):
        with guarded():
            variant_sets = _choose_variant_sets(connection)
    n_new = len(set(chosen) - set(before.studies))
    is_fetching = any(job.kind == BRAPI and job.active for job in project.jobs())
    label = phrase("Accept fewer records than the server counts")
    with st.container(horizontal=True, vertical_alignment="center"):
        is_wanted = st.button(
            tr("Refresh") if before.studies and not n_new and not variant_sets else tr("Fetch"),
            type="primary",
            icon=":material/cloud_download:",
            disabled=is_fetching or not (chosen or variant_sets),
        )
        if server.kind != "gigwa":
            st.caption(_chosen_in_words(len(chosen), len(chosen) - n_new), width="content")
        with st.popover(tr("More"), type="tertiary"):
            accepts_incomplete = st.checkbox(tr(label), help=explain(label))
    if is_wanted:
        check_reachable(server.base)
        launch_fetch(
            project, BrapiSpec(server, tuple(chosen), tuple(variant_sets), accepts_incomplete), connection.token
        )
        st.rerun()


def _chosen_in_words(n_chosen: int, n_again: int) -> str:
    if not n_again:
        return tr_count("{count:,} study chosen.", "{count:,} studies chosen.", n_chosen)
    return tr_count(
        "{count:,} study chosen, of which {again:,} are fetched again.",
        "{count:,} studies chosen, of which {again:,} are fetched again.",
        n_chosen,
        again=n_again,
    )


def _choose_variant_sets(connection: Connection) -> list[str]:
    sets = _labels(connection.remembered(catalogue.variant_sets))
    if not sets:
        st.caption(tr("The server lists no genotypes."))
        return []
    label = phrase("Genotypes to fetch")
    return st.multiselect(
        tr(label),
        sets,
        format_func=sets.__getitem__,
        placeholder=tr_as("nothing chosen", "None"),
        help=explain(label),
    )


def _browse(connection: Connection, chosen: dict[str, None], key: str) -> None:
    """Show a programme's studies to be ticked. `chosen` keeps the ticks of all programmes and trials."""
    programmes = _labels(connection.remembered(catalogue.programmes))
    if not programmes:
        st.info(tr("The server lists no programme. Some show nothing until you sign in."), icon=":material/info:")
        return
    if connection.server.kind == "gigwa":
        return
    left, right = st.columns(2)
    programme = left.selectbox(tr("Programme"), programmes, format_func=programmes.__getitem__)
    trials = _labels(connection.remembered(catalogue.trials, programme))
    trial = right.selectbox(tr("Trial or folder"), trials, None, trials.__getitem__, placeholder=tr("All"))
    studies = _labels(connection.remembered(catalogue.studies, programme, trial))
    box = f"{key} {programme} {trial}"

    def tick() -> None:
        for study in studies.keys() - set(st.session_state[box]):
            chosen.pop(study, None)
        chosen.update(dict.fromkeys(st.session_state[box]))

    st.session_state[box] = [study for study in chosen if study in studies]
    placeholder = tr_count("Choose among {count:,} study", "Choose among {count:,} studies", len(studies))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect(
            tr("Studies"),
            studies,
            format_func=studies.__getitem__,
            placeholder=placeholder,
            help=explain("Studies"),
            wrap=True,
            key=box,
            on_change=tick,
        )
        st.button(
            tr("Choose all {count:,}", count=len(studies)),
            icon=":material/done_all:",
            disabled=studies.keys() <= chosen.keys(),
            on_click=chosen.update,
            args=[dict.fromkeys(studies)],
        )


def _offer_to_resume(project: Project, connection: Connection | None, job: Job) -> None:
    """Offer to resume a fetch, but only with a token that was given for its very server."""
    server = spec_of(job).server
    if connection is None or connection.server.base != server.base:
        st.caption(tr("To resume it, connect to {server}.", server=code(server.base)))
    elif resume_button(job):
        check_reachable(server.base)
        resume_fetch(project, job, connection.token)
        st.rerun()


def _result(project: Project, run: Job) -> None:
    """Show what a fetch brought, and offer it as the project's data."""
    result = result_of(project, run, BrapiResult)
    spec = result.summary.spec
    st.divider()
    st.markdown(tr("Fetched from {server} on {moment}.", server=code(spec.server.base), moment=when(run.created)))
    show_notes(result.notes)
    sources = once_for(project, ("fetched files", run.id), lambda: brapi_sources(result))
    entries = brapi_entries(result, {kind: FileRef(file.name, file.sha256) for kind, file in sources.items()})
    # A project that was exported without its genotypes may have nothing left of the fetch.
    with guarded():
        if sources:
            offer_as_data(
                project, Offer(spec.server.base, spec.server.base, spec, sources, entries, result.all_replies)
            )
    every = {
        phrase("Studies"): result.studies,
        phrase("Traits"): result.traits,
        phrase("Pedigree"): result.pedigree,
        phrase("Genotypes"): result.variant_sets,
    }
    tables = {name: table for name, table in every.items() if table is not None}
    name, tab = open_tab(list(tables), f"fetched tab {len(tables)}")
    with tab:
        headings = {
            column: tr("ID on the server") if column in ID_COLUMNS else column_heading(column)
            for column in tables[name]
        }
        show_table(tables[name], headings, 300, save_as=tr(name).lower())
