"""A sheet on which to score the plants of the chosen families. Once filled in, it can be uploaded as plant records."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.lost_zeros import match_despite_zeros
from gs_core.domain.messages import Message
from gs_core.domain.plants import FIELD_LABELS, PLACE, POSITION, Plants
from gs_core.domain.spelling import spelled_alike
from gs_core.methods.selection.plants.picking import in_field_order

CANE_TRAITS = ("stalk_number", "diameter_mm", "height_m", "internode", "bud", "cracks", "smut", "vigour")
MAX_ROWS = 500_000


def scoring_sheet(plots: pd.DataFrame, plants: pd.DataFrame | int, traits: Sequence[str]) -> pd.DataFrame:
    """Make a row for each plant of the plots, with blank columns for the traits and the decision.

    `plants` is the trial's table of individual plants, or else the number of plants in a plot. Field rows and columns
    are copied from that table, or else from the plots.
    """
    taken = [trait for trait in traits if trait.strip().casefold() in (*FIELD_LABELS, "decision")]
    if taken:
        raise InputError(Message("sheet.column_taken", columns=taken))
    places = _field_labels(plots).drop(columns="plant")
    if isinstance(plants, int):
        if len(places) * plants > MAX_ROWS:
            raise InputError(Message("sheet.too_long", most=MAX_ROWS))
        rows = places.merge(pd.DataFrame({"plant": [str(number + 1) for number in range(plants)]}), how="cross")
    else:
        rows = places[[*PLACE, "family"]].merge(_field_labels(plants))
    rows = in_field_order(rows[FIELD_LABELS])
    sheet = rows.loc[:, (rows != "").any()].reset_index(drop=True)
    for column in (*traits, "decision"):
        sheet[column] = None
    return sheet


def _field_labels(table: pd.DataFrame) -> pd.DataFrame:
    """The `FIELD_LABELS` of a trial's plots or plants, blank where it has none."""
    return table.rename(columns={"environment": "site"}).reindex(columns=FIELD_LABELS, fill_value="")


def labelled_as_in_trial(plants: Plants, plots: pd.DataFrame, recorded: pd.DataFrame | None) -> Plants:
    """Spell labels as the trial does, so that the family 10 is again the trial's 010, and hs1 is HS1.

    `plots` and `recorded` are the trial's tables of plots and, if it has them, of plants. The result has notes only
    on what was matched and on what is ambiguous. Its plants keep their keys.
    """
    known = dict(plots.rename(columns={"environment": "site"})[[*PLACE, "family"]].items())
    if recorded is not None:
        known["plant"] = recorded["plant"]
    labels = plants.labels.copy()
    notes = []
    for role, in_trial in known.items():
        respelled = _respellings(labels[role], in_trial.astype(str))
        if respelled:
            labels[role] = labels[role].map(respelled).fillna(labels[role])
            notes.append(
                Message(
                    "sheet.spelling_matched",
                    file=plants.source,
                    role=role,
                    labels=respelled,
                    matches=respelled.values(),
                )
            )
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


def _respellings(labels: pd.Series, in_trial: pd.Series) -> dict[str, str]:
    """The trial's spelling of each label that has another in the file."""
    matches = spelled_alike(labels.unique(), in_trial.unique())
    return {label: match for label, match in matches.items() if label != match}


def placed_as_in_trial(plants: Plants, plots: pd.DataFrame, recorded: pd.DataFrame | None) -> Plants:
    """Fill in missing field rows and columns from the same plant in the trial, or else from the same plot.

    The plants must already have the trial's spelling of labels. `plots` and `recorded` are as in
    `labelled_as_in_trial`.
    """
    labels = plants.labels.copy()
    tables = [(plots, ["family"])] if recorded is None else [(recorded, ["family", "plant"]), (plots, ["family"])]
    own_names = labels["line"].where(labels["line"] != "", labels["plant"] if plants.are_labelled else "")
    for table, naming in tables:
        unplaced = (labels[POSITION] == "").all(axis=1)
        positions = _positions(labels.assign(plant=own_names), _field_labels(table), naming)
        labels.loc[unplaced, POSITION] = positions[unplaced]
    return replace(plants, labels=labels)


def _positions(labels: pd.DataFrame, in_trial: pd.DataFrame, naming: list[str]) -> pd.DataFrame:
    """Look up each plant's row and column by its place and the labels in `naming`. Blank unless the match is certain.

    If the trial has several plot numbers, the file must give the plot, and the site if there are several. Otherwise it
    must give every label of place that varies in the trial. The family alone is not enough, since the file could be
    from another season.
    """
    shared = [label for label in PLACE if (labels[label] != "").any() and (in_trial[label] != "").any()]
    needed = [label for label in PLACE if in_trial[label].nunique() > 1]
    if "plot" in needed:
        needed = [label for label in needed if label in ("site", "plot")]
    if not shared or not set(needed) <= set(shared):
        return pd.DataFrame("", labels.index, POSITION)
    keys = [*shared, *naming]
    certain = in_trial[[*keys, *POSITION]].drop_duplicates().drop_duplicates(keys, keep=False)
    return labels[keys].merge(certain, how="left")[POSITION].fillna("").set_axis(labels.index)
