"""The tab that lists what the project has taken from servers, with the replies that it came from."""

from functools import partial

import streamlit as st

from gs_core.domain.messages import tr, tr_as
from gs_core.features.data import FileRef
from gs_core.store.fetches import taken_by
from gs_core.store.projects import Project
from pages.common.downloads import download
from pages.common.messages import code

MEDIA_TYPE = "application/octet-stream"


def fetched_view(project: Project) -> None:
    """List the fetches that were taken into the data, the latest first, and offer each one's files."""
    taken = taken_by(project)[::-1]
    if not taken:
        st.info(tr("Nothing has been taken from a server yet."), icon=":material/info:")
        return
    labels = [
        f"{len(taken) - at}. {fetch.source}, {fetch.fetched[:16].replace('T', ' ')} UTC"
        for at, fetch in enumerate(taken)
    ]
    fetch = taken[labels.index(st.selectbox(tr_as("noun", "Fetch"), labels))]
    held = project.files.held()
    with st.container(horizontal=True):
        for file in fetch.files.values():
            if file.sha256 in held:
                download(
                    tr("Download {name}", name=code(file.name)), partial(_content, project, file), file.name, MEDIA_TYPE
                )
        # Gzipped files that follow each other are one gzipped file.
        replies = [file for file in (fetch.replies, fetch.call_replies) if file and file.sha256 in held]
        download(tr("Download the replies"), partial(_content, project, *replies), fetch.replies.name, MEDIA_TYPE)
    st.caption(
        tr(
            "The replies are as {source} gave them, each with its request and time. They are kept and exported with "
            "the project, so its runs can be repeated with no network.",
            source=code(fetch.source),
        )
    )


def _content(project: Project, *files: FileRef) -> bytes:
    content = b""
    for file in files:
        with project.files.source(file).as_given() as stream:
            content += stream.read()
    return content
