"""What each statistic and setting means, in breeders' words."""

import tomllib

from pages.common.routes import ASSETS

GLOSSARY: dict[str, str] = tomllib.loads((ASSETS / "glossary.toml").read_text(encoding="utf-8"))


def explain(term: str) -> str:
    return GLOSSARY[term]
