"""Runs, pools and saved lists, kept between clicks so that moving a weight only applies the rules again."""

from functools import partial

from gs_core.domain.errors import InputError
from gs_core.domain.messages import phrase
from gs_core.domain.plain import to_json
from gs_core.features.shortlists import (
    Library,
    Pool,
    ShortlistResult,
    ShortlistSpec,
    gather,
    make_shortlist,
    with_gone_notes,
    with_recognised_words,
    with_run_titles,
)
from gs_core.store.projects import Project
from gs_core.store.run_names import run_title
from gs_core.store.shortlists import Version, finished_run
from pages.common.caching import KEYS, cached
from pages.common.facts import facts_of
from pages.common.loading import RememberedFiles, dataset_of

CACHE_KEYS = KEYS | {ShortlistSpec: to_json, Version: lambda version: str(version.folder)}
_run = cached(24, phrase("Reading..."))(finished_run)


def library_of(project: Project) -> Library:
    """Give the project's library, which remembers the runs and the data that it has read."""
    latest = project.data()
    return Library(
        run=lambda run_id: _run(project, run_id),
        files=RememberedFiles(project),
        dataset=lambda data: dataset_of(project, data),
        drafts=project,
        facts=facts_of(project),
        data=latest.spec if latest else None,
        shown_title=partial(_shown_title, project),
    )


def _shown_title(project: Project, run_id: str, title: str) -> str:
    """Translate the title that a shortlist has for a run, unless the run was renamed since."""
    run = project.job(run_id)
    return run_title(run) if run and run.title == title else title


@cached(8, phrase("Gathering the candidates..."), CACHE_KEYS)
def _pool(project: Project, spec: ShortlistSpec, revision: tuple[int, ...]) -> Pool:
    return gather(spec, library_of(project))


def pool_of(project: Project, spec: ShortlistSpec) -> Pool:
    """Give a spec's candidates. They are gathered anew after a new fact, version of the data or upload."""
    facts = facts_of(project)
    return _pool(project, spec.without_rules, (facts.version, len(facts.statements), len(project.files.held())))


def worked_out(project: Project, spec: ShortlistSpec) -> ShortlistResult:
    """Make the shortlist that a spec gives now."""
    return make_shortlist(spec, pool_of(project, spec), library_of(project))


@cached(12, phrase("Reading..."), CACHE_KEYS)
def saved_result(version: Version) -> ShortlistResult:
    """Read the shortlist that a version holds."""
    return with_recognised_words(version.result())


def shown_version(project: Project, version: Version) -> ShortlistResult:
    """Read a version for the page and its reports, which say how many of its lines no longer exist."""
    saved = with_run_titles(saved_result(version), library_of(project))
    try:
        return with_gone_notes(saved, library_of(project))
    except InputError:
        # A version needs no run or file to open.
        return saved


def is_twin(version: Version, shown: ShortlistResult) -> bool:
    """Say whether a version holds the very list that is shown."""
    return version.spec == shown.summary.spec and saved_result(version).fingerprint == shown.fingerprint
