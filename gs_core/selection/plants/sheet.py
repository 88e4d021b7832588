"""A sheet on which to score the plants of the chosen families. Filled in, it is read back as it is."""

from collections.abc import Sequence

import pandas as pd

from gs_core.data.errors import InputError, listed
from gs_core.data.plants import LABELS, PLACE
from gs_core.selection.plants.picking import in_field_order

CANE_TRAITS = ("stalk_number", "diameter_mm", "height_m", "internode", "bud", "cracks", "smut", "vigour")
MAX_ROWS = 500_000


def scoring_sheet(plots: pd.DataFrame, plants: pd.DataFrame | int, traits: Sequence[str]) -> pd.DataFrame:
    """A row for each plant of the plots: those on record, or else so many to a plot."""
    if taken := [trait for trait in traits if trait.strip().casefold() in (*LABELS, "decision")]:
        raise InputError(f"The sheet has a column {listed(taken)} already. Give the trait another name.")
    places = plots.rename(columns={"environment": "site"})[[*PLACE, "family"]]
    if isinstance(plants, int):
        if len(places) * plants > MAX_ROWS:
            raise InputError(f"The sheet would have over {MAX_ROWS:,} rows. Choose fewer sites or families.")
        rows = places.merge(pd.DataFrame({"plant": [str(number + 1) for number in range(plants)]}), how="cross")
    else:
        rows = places.merge(plants.rename(columns={"environment": "site"})[[*places, "plant"]])
    rows = in_field_order(rows.assign(line=""))
    return rows.loc[:, (rows != "").any()].assign(**dict.fromkeys([*traits, "decision"])).reset_index(drop=True)
