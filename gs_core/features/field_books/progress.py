"""How much of a field book has come back."""

import pandas as pd

from gs_core.domain.designs import FIELD_KEY_LENGTH, FieldBook
from gs_core.domain.phenotypes import FILLER, Phenotypes


def plots_with_values(book: FieldBook, phenotypes: Phenotypes) -> pd.DataFrame:
    """Tabulate each site's `location`, its `plots` other than fillers, those `with_values`, and their `traits`."""
    is_of_book = phenotypes.plots["experiment"].str.endswith(book.key[:FIELD_KEY_LENGTH])
    records = phenotypes.plots[is_of_book]
    is_measured = phenotypes.values[is_of_book].notna()
    sites = []
    for location, planned in book.plots[book.plots["type"] != FILLER].groupby("location", sort=False):
        at_site = is_measured[records["location"] == location]
        n_measured = len(records.loc[at_site.index[at_site.any(axis=1)], ["row", "column"]].drop_duplicates())
        sites.append((location, len(planned), n_measured, ", ".join(at_site.columns[at_site.any()])))
    return pd.DataFrame(sites, columns=["location", "plots", "with_values", "traits"])
