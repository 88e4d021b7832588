"""The traits behind a server's variables: their headings, units and scales."""

from collections import Counter

import pandas as pd

from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.ingest.brapi.client import Client, Record, at, list_at, text_at

TRAIT_COLUMNS = ("trait", "variable", "unit", "scale", "minimum", "maximum", "categories")


def read_traits(client: Client, named: dict[str, str], taken: tuple[str, ...]) -> pd.DataFrame:
    """Describe the variables that observations have `named`, by ID, with the `TRAIT_COLUMNS`.

    Each trait has its variable's name. Where that is `taken`, or two variables share it, the ID is put after it.
    """
    records = {variable: _variable(client, variable) for variable in named}
    rows = [_trait(variable, name, records[variable]) for variable, name in named.items()]
    undescribed = [row["trait"] for row in rows if not records[row["variable"]]]
    if undescribed:
        client.notes.append(Message("brapi.variables_undescribed", traits=undescribed))
    uses = Counter(name.casefold() for name in (*taken, *(row["trait"] for row in rows)))
    for row in rows:
        if uses[row["trait"].casefold()] > 1:
            row["trait"] += f" [{row['variable']}]"
    return pd.DataFrame(rows, columns=TRAIT_COLUMNS, dtype=str)


def _variable(client: Client, variable: str) -> Record:
    with client.optional():
        return client.one("variables", "observationVariableDbId", variable)
    return {}


def _trait(variable: str, observed_as: str, record: Record) -> dict[str, str]:
    scale = at(record, "scale")
    limits = at(scale, "validValues")
    categories = [
        "=".join(dict.fromkeys(filter(None, (text_at(category, "value"), text_at(category, "label")))))
        for category in list_at(limits, "categories")
    ]
    return {
        "trait": clean(observed_as or text_at(record, "observationVariableName")) or variable,
        "variable": variable,
        "unit": text_at(scale, "units"),
        "scale": text_at(scale, "dataType"),
        # Version 2.0 has min and max.
        "minimum": text_at(limits, "minimumValue") or text_at(limits, "min"),
        "maximum": text_at(limits, "maximumValue") or text_at(limits, "max"),
        "categories": "; ".join(filter(None, categories)),
    }
