"""The whole catalogue of models as one table."""

import pandas as pd

from gs_core.domain.labels import words_of
from gs_core.domain.messages import phrase, tr
from gs_core.features.prediction.offers import ModelOffer
from gs_core.methods.catalogue import GROUPS

NEEDS = {
    "genotypes": phrase("markers"),
    "relationships": phrase("markers or a relationship matrix"),
    "pedigree": phrase("a pedigree"),
    "parents": phrase("the hybrids' parents"),
    "omics": phrase("omics"),
    "environments": phrase("several environments"),
    "weather": phrase("weather"),
}


def catalogue_table(offer: ModelOffer, search: str = "") -> pd.DataFrame:
    """Tabulate the models whose words hold each word of `search`, with what they need. Those on offer come first.

    The words are the reader's, and accents do not count. A model is also found by its English title.

    `seconds` is the time of one fit with the default settings, and is missing for a model that is not offered. A model
    whose library is lacking has that, and the cure, in place of its `description`.
    """
    offered = [*offer.recommended, *(entry for entries in offer.others.values() for entry in entries)]
    rows = []
    for group, entries in GROUPS.items():
        for entry in entries:
            needs = ", ".join(tr(NEEDS[need]) for need in entry.needs) or tr("records alone")
            if entry.library:
                needs = tr("{needs}; the library {library}", needs=needs, library=entry.library)
            title = tr(entry.title)
            description = tr(entry.description)
            words = " ".join(words_of(f"{entry.name} {entry.title} {title} {tr(group)} {needs} {description}"))
            if all(word in words for word in words_of(search)):
                seconds = offer.seconds(entry, {}) if entry in offered else float("nan")
                lack = entry.known_lack()
                about = lack.worded("page") if lack else description
                rows.append((title, tr(group), needs, entry in offered, seconds, about))
    table = pd.DataFrame(rows, columns=["model", "group", "needs", "is_offered", "seconds", "description"])
    return table.sort_values("is_offered", ascending=False, kind="stable", ignore_index=True)
