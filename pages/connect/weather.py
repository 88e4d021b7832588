"""The tab that fetches daily weather by coordinates, and offers it as the project's data."""

from functools import partial

import streamlit as st

from gs_core.domain.messages import Message, phrase, tr, tr_as, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.data import MOST_PAST_YEARS, DataSpec, FileRef, SiteFile, SiteOptions
from gs_core.features.fetching import (
    ARCHIVES,
    USUAL_PAST_SEASONS,
    WEATHER,
    WeatherPlan,
    WeatherResult,
    WeatherSpec,
    changed_since,
    environments_of,
    plan_weather,
    sowings_in,
    utc_today,
    weather_source,
)
from gs_core.features.fetching.figures import site_map
from gs_core.store.fetches import launch_fetch, resume_fetch, taken_by
from gs_core.store.jobs import Job
from gs_core.store.projects import Project
from gs_core.store.staleness import spec_of
from pages.common.display import plot, show_table, when
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, once_for, result_of
from pages.common.messages import code, for_page, guarded, show_notes, show_question
from pages.connect.accepting import Offer, offer_as_data
from pages.connect.reaching import check_reachable, latest_fetch, resume_button
from pages.connect.weather_typing import typing_form
from pages.data.uploads import draft_of

OPEN_METEO_LINK = phrase("[Weather data by Open-Meteo.com](https://open-meteo.com/)")
UPLOADS = {False: phrase("Replace it"), True: phrase("Keep it, and fetch what it lacks")}


def weather_view(project: Project) -> None:
    """Show the latest fetch, and then the sites with the choices for a new one."""
    run = latest_fetch(project, WEATHER, partial(_offer_to_resume, project))
    if run:
        _result(project, run)
        st.divider()
    data = draft_of(project)
    if not data.phenotypes and not data.environments:
        st.info(
            tr(
                "First add trials, or a table of environments with coordinates and planting dates. Upload them on "
                "the Data page, or fetch them from a database."
            ),
            icon=":material/info:",
        )
        return
    spec = _choices(project, data)
    plan = once_for(project, ("weather plan", spec), partial(plan_weather, spec))
    if plan.sites:
        plot(site_map(plan.sites), "sites")
        st.caption(tr("Outlines from Natural Earth. Drawing this map sends nothing anywhere."))
    for doubt in plan.doubts:
        show_question(doubt)
    show_notes(plan.notes)
    with guarded():
        typing_form(project, data)
    if plan.requests:
        _fetch_button(project, spec, plan)
    else:
        st.info(tr("There is no weather to fetch yet."), icon=":material/info:")


def _uploads(project: Project, data: DataSpec) -> tuple[SiteFile, ...]:
    """List the data's files of weather that no fetch gave."""
    fetched = {taken.files["weather"].sha256 for taken in taken_by(project) if taken.slot == WEATHER}
    return tuple(entry for entry in data.weather if entry.file.sha256 not in fetched)


def _choices(project: Project, data: DataSpec) -> WeatherSpec:
    """Ask for the service, the past seasons and the fate of uploaded weather, as the last fetch had them."""
    last = next((spec_of(job) for job in project.jobs() if job.kind == WEATHER), None)
    uploads = _uploads(project, data)
    first, second, third = st.columns(3, vertical_alignment="bottom")
    label = phrase("Source of weather")
    service = first.selectbox(
        tr(label),
        ARCHIVES,
        list(ARCHIVES).index(last.service) if last else 0,
        lambda name: ARCHIVES[name].title,
        help=explain(label),
    )
    label = phrase("Past seasons")
    past_seasons = second.number_input(
        tr(label), 0, MOST_PAST_YEARS, last.past_seasons if last else USUAL_PAST_SEASONS, help=explain(label)
    )
    keeps_uploads = False
    if uploads:
        label = phrase("Weather that you uploaded")
        chosen = int(bool(last and last.keeps_uploads))
        keeps_uploads = third.selectbox(
            tr(label), UPLOADS, chosen, lambda keeps: tr(UPLOADS[keeps]), help=explain(label)
        )
    if keeps_uploads:
        st.caption(tr("Sources differ in their biases, which a model can take for differences between environments."))
    table = environments_of(data, RememberedFiles(project), uploads if keeps_uploads else ())
    address = ARCHIVES[service].address()
    today = utc_today().isoformat()
    return WeatherSpec(service, address, today, sowings_in(table), past_seasons, data.seasons.days, keeps_uploads)


def _fetch_button(project: Project, spec: WeatherSpec, plan: WeatherPlan) -> None:
    """State the terms, and launch the fetch once the visitor has agreed to send these very sites to this host."""
    if spec.service == "open-meteo":
        terms = Message("weather_fetch.open_meteo_terms", calls=plan.calls, quota=spec.archive.calls_a_day)
        st.warning(f"{for_page(terms)} {tr(OPEN_METEO_LINK)}", icon=":material/gavel:")
    plan.check(spec.archive)
    if not project.is_editable:
        st.info(tr("Only the project's editors can fetch weather."), icon=":material/visibility:")
        return
    check_reachable(spec.address)
    sent = content_key(project.id, spec.address, plan.sites)
    label = tr_count(
        "Send the coordinates and dates of {count:,} site to {host}",
        "Send the coordinates and dates of {count:,} sites to {host}",
        len(plan.sites),
        host=code(spec.host),
    )
    agrees = st.checkbox(label, key=f"consent {sent}")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(tr("Fetch the weather"), type="primary", icon=":material/cloud_download:", disabled=not agrees):
            launch_fetch(project, spec)
            st.rerun()
        seasons = tr_count("{count:,} season", "{count:,} seasons", len(plan.seasons))
        requests = tr_count("{count:,} request", "{count:,} requests", len(plan.requests))
        st.caption(tr("{seasons} in {requests}. No names and no records are sent.", seasons=seasons, requests=requests))


def _offer_to_resume(project: Project, job: Job) -> None:
    """Offer to resume a fetch, but only at the address that its service has here. An imported job may name any."""
    spec = spec_of(job)
    if spec.address != spec.archive.address():
        st.caption(tr("{service} has another address now, so start a new fetch.", service=spec.archive.title))
        return
    if resume_button(job):
        with guarded():
            check_reachable(spec.address)
            resume_fetch(project, job)
            st.rerun()
    st.caption(tr("That sends the remaining coordinates to {host}.", host=code(spec.host)))


def _result(project: Project, run: Job) -> None:
    """Show what a fetch brought, and offer it as the project's weather."""
    result = result_of(project, run, WeatherResult)
    spec = result.summary.spec
    fetched = tr_count(
        "The weather of {count:,} season was fetched from {host} on {moment}.",
        "The weather of {count:,} seasons was fetched from {host} on {moment}.",
        len(result.seasons),
        host=code(spec.host),
        moment=when(run.created),
    )
    st.markdown(fetched)
    link = tr(OPEN_METEO_LINK) if spec.service == "open-meteo" else ""
    st.caption(f"{for_page(result.summary.credit)} {link}")
    show_notes(result.notes)
    with guarded():
        changed = changed_since(spec, sowings_in(environments_of(draft_of(project), RememberedFiles(project))))
        if changed:
            show_question(Message("weather_fetch.changed_since", environments=changed))
    with st.expander(tr("The seasons")):
        headings = {
            "name": tr("Place"),
            "kind": tr("Kind"),
            "first": tr_as("date", "From"),
            "last": tr_as("date", "To"),
            "days": tr("Days"),
        }
        show_table(result.seasons, headings | {"complete_days": tr("Days with all values")}, 300)
    source = once_for(project, ("fetched files", run.id), partial(weather_source, result))
    entry = SiteFile(FileRef(source.name, source.sha256), SiteOptions(fetched_for=spec.points))
    displaced = () if spec.keeps_uploads else _uploads(project, draft_of(project))
    displaced = tuple(upload for upload in displaced if upload.file.sha256 != source.sha256)
    if displaced:
        names = ", ".join(code(upload.file.name) for upload in displaced)
        warning = tr(
            "This weather takes the place of {files}, so that sources do not mix. Earlier versions keep theirs.",
            files=names,
        )
        st.warning(warning, icon=":material/swap_horiz:")
    offer = Offer(WEATHER, spec.address, spec, {"weather": source}, {"weather": entry}, result.replies, displaced)
    with guarded():
        offer_as_data(project, offer)
