"""What each statistic and setting means, in breeders' words."""

import tomllib
from functools import cache

from gs_core.domain.language import Reader, read_by, reader
from gs_core.domain.messages import tr
from pages.common.routes import ASSETS

GLOSSARY: dict[str, str] = tomllib.loads((ASSETS / "glossary.toml").read_text(encoding="utf-8"))


def explain(term: str) -> str:
    """Give the reader's words for the entry of an English term. Raises KeyError if the glossary has none."""
    return tr(GLOSSARY[term])


def glossary() -> dict[str, str]:
    """Give the terms and their meanings in the reader's language, in which a translated label finds its help."""
    return _glossary_in(reader().language)


@cache
def _glossary_in(language: str) -> dict[str, str]:
    with read_by(Reader(language)):
        return {tr(term): tr(meaning) for term, meaning in GLOSSARY.items()}
