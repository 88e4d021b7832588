"""What a refresh changes besides the plots: the environments' places and dates, the parents, and the units."""

import pandas as pd

from gs_core.domain.language import local_number
from gs_core.domain.messages import phrase, tr
from gs_core.features.data import DataSpec, Files

CHANGE_COLUMNS = ("of", "what", "before", "now")
COMPARED = {
    "environments": {
        "latitude": phrase("Latitude"),
        "longitude": phrase("Longitude"),
        "start": phrase("Planting"),
        "days": phrase("Days to harvest"),
    },
    "pedigree": {"mother": phrase("Mother"), "father": phrase("Father")},
}


def other_changes(before: DataSpec, after: DataSpec, files: Files) -> pd.DataFrame:
    """List, with the `CHANGE_COLUMNS`, what differs for the environments, lines and traits that both data have."""
    old = _facts_in(before, files)
    new = _facts_in(after, files)
    changes = [(*key, old[key], now) for key, now in new.items() if key in old and old[key] != now]
    return pd.DataFrame(changes, columns=CHANGE_COLUMNS)


def _facts_in(data: DataSpec, files: Files) -> dict[tuple[str, str], str]:
    """Write each compared fact as text, by the name of its environment, line or trait and by what it is."""
    facts = {(trait, tr("Unit")): unit for entry in data.phenotypes for trait, unit in entry.options.units.items()}
    for kind, titles in COMPARED.items():
        for entry in getattr(data, kind):
            rows = files.site_table(kind, entry).rows
            for column, title in titles.items():
                facts |= {(name, tr(title)): _as_text(value) for name, value in rows[column].items()}
    return facts


def _as_text(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    return local_number(value, ".10g") if isinstance(value, float) else str(value)
