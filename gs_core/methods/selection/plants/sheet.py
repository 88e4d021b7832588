"""A sheet on which to score the plants of the chosen families. Filled in, it is read back as it is."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.lost_zeros import match_despite_zeros
from gs_core.domain.messages import Message
from gs_core.domain.plants import LABELS, PLACE, Plants
from gs_core.methods.selection.plants.picking import in_field_order

CANE_TRAITS = ("stalk_number", "diameter_mm", "height_m", "internode", "bud", "cracks", "smut", "vigour")
MAX_ROWS = 500_000


def scoring_sheet(plots: pd.DataFrame, plants: pd.DataFrame | int, traits: Sequence[str]) -> pd.DataFrame:
    """Make a row for each plant of the plots, with blank columns for the traits and the decision.

    `plants` is the table of the plants on record, or else the number of plants in a plot.
    """
    taken = [trait for trait in traits if trait.strip().casefold() in (*LABELS, "decision")]
    if taken:
        raise InputError(Message("sheet.column_taken", columns=taken))
    places = plots.rename(columns={"environment": "site"})[[*PLACE, "family"]]
    if isinstance(plants, int):
        if len(places) * plants > MAX_ROWS:
            raise InputError(Message("sheet.too_long", most=MAX_ROWS))
        rows = places.merge(pd.DataFrame({"plant": [str(number + 1) for number in range(plants)]}), how="cross")
    else:
        rows = places.merge(plants.rename(columns={"environment": "site"})[[*places, "plant"]])
    rows = in_field_order(rows.assign(line=""))
    sheet = rows.loc[:, (rows != "").any()].reset_index(drop=True)
    for column in (*traits, "decision"):
        sheet[column] = None
    return sheet


def labelled_as_in_trial(plants: Plants, plots: pd.DataFrame, recorded: pd.DataFrame | None) -> Plants:
    """Give labels back the zeros that a spreadsheet dropped, so that the family 10 is again the trial's 010.

    `plots` and `recorded` are the trial's tables of plots and, if it has them, of plants. The result has notes only
    on what was matched and on what is ambiguous. Its plants keep their keys.
    """
    known = dict(plots.rename(columns={"environment": "site"})[[*PLACE, "family"]].items())
    if recorded is not None:
        known["plant"] = recorded["plant"]
    labels = plants.labels.copy()
    notes = []
    for role, in_trial in known.items():
        matching = match_despite_zeros(labels[role].unique(), in_trial.astype(str).unique())
        if matching.matches:
            labels[role] = labels[role].map(matching.matches).fillna(labels[role])
            notes.append(
                Message(
                    "sheet.zeros_restored",
                    file=plants.source,
                    role=role,
                    labels=matching.matches,
                    matches=matching.matches.values(),
                )
            )
        if matching.ambiguous:
            label, candidates = next(iter(matching.ambiguous.items()))
            notes.append(
                Message(
                    "sheet.zeros_ambiguous",
                    file=plants.source,
                    role=role,
                    labels=matching.ambiguous,
                    label=label,
                    candidates=candidates,
                )
            )
    return replace(plants, labels=labels, notes=tuple(notes))
