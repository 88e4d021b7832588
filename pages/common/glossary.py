"""What each statistic and setting means, in breeders' words."""

import tomllib

from pages.common.routes import ASSETS

GLOSSARY: dict[str, str] = tomllib.loads((ASSETS / "glossary.toml").read_text(encoding="utf-8"))


def explain(term: str) -> str:
    """Give the glossary's entry for a term. Raises KeyError if it has none."""
    return GLOSSARY[term]
