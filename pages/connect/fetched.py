"""The tab that lists what the project has taken from servers, with the replies that it came from."""

from functools import partial

import streamlit as st

from gs_core.features.data import FileRef
from gs_core.store.fetches import taken_by
from gs_core.store.projects import Project
from pages.common.display import download
from pages.common.messages import code


def fetched_view(project: Project) -> None:
    """List the fetches that were taken into the data, the latest first, and offer each one's files."""
    taken = taken_by(project)[::-1]
    if not taken:
        st.info("Nothing has been taken from a server yet.", icon=":material/info:")
        return
    labels = [
        f"{len(taken) - at}. {fetch.source}, {fetch.fetched[:16].replace('T', ' ')} UTC"
        for at, fetch in enumerate(taken)
    ]
    fetch = taken[labels.index(st.selectbox("Fetch", labels))]
    with st.container(horizontal=True):
        for kind, file in (*fetch.files.items(), ("replies", fetch.replies)):
            download(f"Download the {kind}", partial(_content, project, file), file.name, "application/octet-stream")
    st.caption(
        f"The replies are as {code(fetch.source)} gave them, each with its request and time. They are kept and "
        "exported with the project, so its runs can be repeated with no network."
    )


def _content(project: Project, file: FileRef) -> bytes:
    with project.files.source(file).as_given() as stream:
        return stream.read()
