"""Every model by name. Pages, the command line and the tests know models only from here."""

from gs_core.methods.catalogue.key import ModelKey, title_of
from gs_core.methods.catalogue.listing import (
    BASELINES,
    CATALOGUE,
    DEFAULT,
    ENTRIES,
    GROUPS,
    MAIN_EFFECT,
    PHENOTYPES_ALONE,
    RELATEDNESS,
    STANDARD,
    entry_of,
    find_model,
    recommended,
    settings_in_words,
)

__all__ = [
    "BASELINES",
    "CATALOGUE",
    "DEFAULT",
    "ENTRIES",
    "GROUPS",
    "MAIN_EFFECT",
    "PHENOTYPES_ALONE",
    "RELATEDNESS",
    "STANDARD",
    "ModelKey",
    "entry_of",
    "find_model",
    "recommended",
    "settings_in_words",
    "title_of",
]
