"""The whole catalogue of models as one table."""

import pandas as pd

from gs_core.features.prediction.offers import ModelOffer
from gs_core.methods.catalogue import GROUPS

NEEDS = {
    "genotypes": "markers",
    "relationships": "markers or a relationship matrix",
    "pedigree": "a pedigree",
    "parents": "the hybrids' parents",
    "omics": "omics",
    "environments": "several environments",
    "weather": "weather",
}


def catalogue_table(offer: ModelOffer, search: str = "") -> pd.DataFrame:
    """Tabulate the models whose words hold each word of `search`, with what they need. Those on offer come first.

    `seconds` is the time of one fit with the default settings, and is missing for a model that is not offered. A model
    whose library is lacking has that, and the cure, in place of its `description`.
    """
    offered = [*offer.recommended, *(entry for entries in offer.others.values() for entry in entries)]
    rows = []
    for group, entries in GROUPS.items():
        for entry in entries:
            needs = ", ".join(NEEDS[need] for need in entry.needs) or "records alone"
            if entry.library:
                needs += f"; the library {entry.library}"
            words = f"{entry.name} {entry.title} {group} {needs} {entry.description}".casefold()
            if all(word in words for word in search.casefold().split()):
                seconds = offer.seconds(entry, {}) if entry in offered else float("nan")
                about = str(entry.known_lack() or entry.description)
                rows.append((entry.title, group, needs, entry in offered, seconds, about))
    table = pd.DataFrame(rows, columns=["model", "group", "needs", "is_offered", "seconds", "description"])
    return table.sort_values("is_offered", ascending=False, kind="stable", ignore_index=True)
