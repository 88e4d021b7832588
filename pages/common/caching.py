"""The cache that all visitors share.

Its keys are specs with content hashes, because Streamlit hashes only a sample of a large array.
"""

from collections.abc import Callable, Mapping
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import streamlit as st

from gs_core.domain.language import ENGLISH, read_by
from gs_core.domain.messages import tr
from gs_core.domain.plain import to_json
from gs_core.features.data import DataSpec, FileRef, GenotypeFile, PhenotypeFile, SiteFile, TableOptions
from gs_core.store.jobs import Job
from gs_core.store.projects import Project

P = ParamSpec("P")
T = TypeVar("T")
KEYS: dict = {
    **dict.fromkeys([DataSpec, FileRef, GenotypeFile, PhenotypeFile, SiteFile, TableOptions], to_json),
    Project: lambda project: str(project.files.folder),
    Job: lambda job: job.id,
}


def cached(most: int, waiting: str = "", keys: Mapping[Any, Any] = KEYS) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a decorator that keeps a function's latest `most` answers, and shows the phrase `waiting` while it works.

    The function runs in English, so that no visitor gets another's language. Its answer is worded when it is shown.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        in_english = read_by(ENGLISH)(function)

        @cache
        def with_spinner(words: str) -> Callable[P, T]:
            # Streamlit finds a cache by the function's name and source, so all languages share one.
            keeping = st.cache_resource(hash_funcs=dict(keys), max_entries=most, show_spinner=words or False)
            return keeping(in_english)

        @wraps(function)
        def answer(*arguments: P.args, **named: P.kwargs) -> T:
            return with_spinner(tr(waiting))(*arguments, **named)

        return answer

    return decorate
