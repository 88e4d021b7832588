"""Every page and tab, with every kind of run, in Portuguese."""

import shutil

import pytest

from gs_core.domain.language import read_by, reader_for
from gs_core.methods.catalogue import ENTRIES
from gs_core.store.projects import Workspace
from pages.common.routes import RESULT_PAGES, ROUTES
from tests.foreign_words import WORD, foreign_words, texts_on
from tests.pages.driver import every_tab
from tests.whole_project import stored_state


@pytest.fixture
def project(stored_workspace, home):
    shutil.copytree(stored_workspace, home)
    return Workspace().projects()[0]


# By route, the words of a user or a server that are no upload's, or that the page shows as a file has them.
GIVEN_WORDS = {
    "data": {"family", "location", "marker", "replicate"},
    "connect": {"from", "numerical", "phenotypes", "utc"},
    "designs": {"list", "trial"},
    "families": {"decision", "family"},
    "home": {"list", "trial"},
    "jobs": {"trial"},
    "markers": {"list"},
    "shortlists": {"list"},
}


def words_of_the_user(project):
    uploads = [path.read_text(encoding="utf-8", errors="ignore") for path in project.files.folder.glob("uploads/*")]
    # The column names that every file has would hide labels that were left in English.
    ours = {"line", "family", "replicate", "plant", "decision", "trial", "year", "location", "marker", "position"}
    return set(WORD.findall(" ".join(uploads).lower())) - ours


@pytest.mark.parametrize("route", ROUTES)
def test_a_page_has_no_english_and_stores_nothing(project, route):
    runs = [{RESULT_PAGES[run.kind][1]: run.id} for run in project.jobs() if RESULT_PAGES[run.kind][0] == route]
    before = stored_state(project)
    texts = set()
    for query in runs or [{}]:
        # AppTest formats the chosen options again, outside the page's thread.
        with read_by(reader_for("pt-BR")):
            for page in every_tab(route, locale="pt-BR", **query):
                assert not page.error
                texts.update(texts_on(page))
    # Citations, and the note that the user gave to a shortlist's version.
    for quoted in ["The first", *(entry.paper for entry in ENTRIES)]:
        texts = {text.replace(quoted, "") for text in texts}
    assert stored_state(project) == before
    given = words_of_the_user(project).union(GIVEN_WORDS.get(route, ()))
    assert len(texts) > 5 and foreign_words(texts, "pt_BR", given) == {}
