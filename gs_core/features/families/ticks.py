"""Decisions that the user ticks in a table of plants. They overrule those of the file."""

from dataclasses import replace

import pandas as pd

from gs_core.domain.messages import phrase
from gs_core.domain.plants import FIELD_LABELS, Plants
from gs_core.features.data import Files
from gs_core.features.families.plant_file import PlantFile
from gs_core.ingest.phenotypes.plants import ticks_by_key
from gs_core.methods.selection.plants.picking import in_field_order

SELECT = phrase("Select")
DISCARD = phrase("Discard")
DECISION_NAMES = {1: "select", 0: "discard"}


def labels_in_use(plants: Plants) -> list[str]:
    """The labels, such as site and plot, that any plant has."""
    return [name for name in FIELD_LABELS if (plants.labels[name] != "").any()]


def plants_to_tick(plants: Plants) -> pd.DataFrame:
    """The plants' labels and traits in field order. A trait named as a label or a tick box gets a trailing space."""
    labels = in_field_order(plants.labels)[labels_in_use(plants)]
    taken = (*labels, SELECT, DISCARD)
    return labels.join(plants.traits.rename(columns=lambda name: f"{name} " if name in taken else name))


def tick_boxes(plants: Plants) -> pd.DataFrame:
    """Each plant's two boxes, ticked as it is now decided."""
    return pd.DataFrame({SELECT: plants.decisions == 1, DISCARD: plants.decisions == 0})


def ticks_made(before: pd.DataFrame, after: pd.DataFrame) -> dict[str, bool | None]:
    """The decision for each plant whose boxes changed: True to select, False to discard, and None for undecided.

    Where both boxes are ticked, the new tick wins. Two new ticks leave a plant undecided.
    """
    changed = after[(after != before).any(axis=1)]
    both_ticked = changed.all(axis=1).to_numpy()[:, None]
    superseded = before.loc[changed.index].to_numpy() & both_ticked
    boxes = changed & ~superseded
    return {plant: None if select == discard else bool(select) for plant, select, discard in boxes.itertuples()}


def with_ticks(entry: PlantFile, plants: Plants, made: dict[str, bool | None]) -> PlantFile:
    """The file with these ticks added to its earlier ones."""
    ticks = ticks_by_key(entry.options.ticks, plants.decisions.index) | made
    return replace(entry, options=replace(entry.options, ticks=ticks))


def without_unplaced_ticks(entry: PlantFile, files: Files) -> PlantFile:
    """The file with the ticks that have found their plants, and without its earlier versions."""
    ticks = entry.carried_ticks(files).ticks | entry.options.ticks
    return PlantFile(entry.file, replace(entry.options, ticks=ticks))


def without_ticks(entry: PlantFile) -> PlantFile:
    """The file with its own decisions only, and none that was ticked in it or in an earlier version."""
    return PlantFile(entry.file, replace(entry.options, ticks={}))
