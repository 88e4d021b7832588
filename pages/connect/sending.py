"""The tab that sends a shortlist, or a meeting's decisions, to the server as a list."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from gs_core.domain.messages import tr, tr_count
from gs_core.features.advancement import standing_records
from gs_core.features.common.table_words import code_word
from gs_core.features.fetching import (
    BRAPI,
    LONGEST_DESCRIPTION,
    LONGEST_NAME,
    BrapiResult,
    Client,
    LineList,
    decided_lists,
    lines_on_server,
    names_on_server,
    send_list,
)
from gs_core.store.projects import Project
from gs_core.store.shortlists import Shortlist, shortlists_of
from gs_core.store.staleness import spec_of
from pages.common.display import show_table
from pages.common.facts import facts_of
from pages.common.loading import result_of
from pages.common.messages import code
from pages.common.options import distinct
from pages.connect.signing_in import Connection, connection_of
from pages.shortlists.library import worked_out


def sending_view(project: Project) -> None:
    """Ask for a list, show how the server will get it, and send it only on a click."""
    lists = _lists_of(project)
    if not lists:
        st.info(
            tr("Make a shortlist or record a meeting first. Its lines can then be sent as a list."),
            icon=":material/info:",
        )
        return
    connection = connection_of(project)
    if connection is None:
        return
    labels = distinct({key: title for key, (title, _) in lists.items()})
    asked = st.query_params.get("send", "")
    position = next((at for at, key in enumerate(labels) if key.startswith(asked)), 0)
    chosen = st.selectbox(tr("List to send"), labels, position, labels.__getitem__)
    title, lines = lists[chosen]
    left, right = st.columns([1, 2])
    name = left.text_input(tr("Name on the server"), title[:LONGEST_NAME], LONGEST_NAME, f"list name {chosen}")
    about = tr("From the Winnow project {name}", name=project.name)[:LONGEST_DESCRIPTION]
    description = right.text_input(tr("Description"), about, LONGEST_DESCRIPTION, f"list about {chosen}")
    found = connection.remembered(lines_on_server, lines(), _known_lines(project, connection))
    problems = {"problem": tr("Left out because")} if found["problem"].notna().any() else {}
    show_table(found, {"line": tr("Line"), "item": tr("Sent as"), **problems}, 300)
    items = tuple(dict.fromkeys(found.loc[found["problem"].isna(), "item"]))
    _send_button(connection, LineList(name, description, items), int(found["problem"].notna().sum()))


def _lists_of(project: Project) -> dict[str, tuple[str, Callable[[], tuple[str, ...]]]]:
    """Give the title of each list that can be sent, and the function that gives its lines, by a lasting key."""
    facts = facts_of(project)
    lists: dict[str, tuple[str, Callable[[], tuple[str, ...]]]] = {}
    for shortlist in shortlists_of(project):
        lists[shortlist.id] = shortlist.name, partial(_selected, shortlist)
    for record in reversed(standing_records(facts)):
        for decision, lines in decided_lists(record.meeting, facts).items():
            title = f"{record.meeting.title}: {code_word(decision)}"
            lists[f"{record.meeting.id} {decision}"] = title, partial(tuple, lines)
    return lists


def _selected(shortlist: Shortlist) -> tuple[str, ...]:
    names = worked_out(shortlist.project, shortlist.spec).selected_entries
    return tuple(dict.fromkeys(map(facts_of(shortlist.project).line_name, names)))


def _known_lines(project: Project, connection: Connection) -> dict[str, list[tuple[str, str]]]:
    """Give the names and IDs of the lines in the latest fetch of studies from this server."""
    data = project.data()
    for run in project.runs(BRAPI):
        if spec_of(run).server.base == connection.server.base and spec_of(run).studies:
            return names_on_server(result_of(project, run, BrapiResult), data.spec.aliases if data else {})
    return {}


def _send_button(connection: Connection, lines: LineList, n_left_out: int) -> None:
    """Say what will be sent, and send it on a click. A list that this visit has sent is not offered again."""
    host = code(connection.server.host)
    size = tr_count("{count:,} line", "{count:,} lines", len(lines.items))
    sent = st.session_state.setdefault("sent lists", {})
    if (connection.server, lines) in sent:
        st.success(tr("The list {name} is on {host}, with {lines}.", name=code(lines.name), host=host, lines=size))
        return
    plan = tr("This makes a new list of **{lines}** on {host}.", lines=size, host=host)
    if n_left_out:
        plan = tr(
            "This makes a new list of **{lines}** on {host}, and leaves out {count:,}.",
            lines=size,
            host=host,
            count=n_left_out,
        )
    st.markdown(plan)
    if st.button(tr("Send the list"), type="primary", icon=":material/cloud_upload:"):

        def send(client: Client) -> None:
            # Recorded at once, since another click could end this drawing of the page.
            sent[connection.server, lines] = send_list(client, lines)

        connection.ask(send)
        st.rerun()
    st.caption(tr("Winnow writes nothing else to a server: no values, and no change to any record that is there."))
