"""Finds the plants of a file again in a corrected version of it. A plant is matched only where that is certain."""

from collections.abc import Iterator

import pandas as pd

from gs_core.domain.lost_zeros import match_despite_zeros
from gs_core.domain.plants import FIELD_LABELS, PLACE, POSITION, Plants
from gs_core.domain.spelling import plain_spelling

NAMES = ["line", "plant"]


def same_plants(before: Plants, after: Plants) -> dict[str, str]:
    """Map the key of each plant `before` a correction to its key `after` it.

    A description is a plant's values of some labels and traits. Two plants are the same if they share a description
    that no other plant of either file has. Several descriptions are tried in turn, the strictest first.
    """
    matches: dict[str, str] = {}
    for labels, traits in _descriptions(before, after):
        if len(matches) == min(len(before.labels), len(after.labels)):
            break
        found = _unique_matches(_describe(before, labels, traits), _describe(after, labels, traits))
        taken = set(matches.values())
        matches |= {old: new for old, new in found.items() if old not in matches and new not in taken}
    if not before.are_labelled and _is_in_same_order(before, after):
        return plants_of_same_rows(before, after) | matches
    return matches


def plants_of_same_rows(before: Plants, after: Plants) -> dict[str, str]:
    """Match the plants that have the same rows, in two readings of one table."""

    def rows_of(plants: Plants) -> pd.Series:
        rows = plants.file_rows.groupby(level=0).agg(["min", "max", "size"])
        return _joined(rows.astype(str))

    return _unique_matches(rows_of(before), rows_of(after))


def _descriptions(before: Plants, after: Plants) -> Iterator[tuple[list[str], list[str]]]:
    """Yield each description to try, as (labels, traits), the strictest first."""
    shared = _shared_labels(before, after)
    traits = _shared_traits(before, after)
    names = [label for label in shared if label in NAMES]
    has_position = set(POSITION) <= set(shared)
    if names:
        yield shared, []
        # The position was corrected.
        yield [label for label in shared if label not in POSITION], []
    if "line" in names:
        yield names + [label for label in shared if label == "family"], []
    if not traits:
        return
    if not names:
        yield shared, traits
    # The family or the name was corrected, and the plant stands where it did and has the same scores.
    if has_position or "plot" in shared:
        yield [label for label in shared if label in (*PLACE, *POSITION, "plant")], traits
    if not names and has_position and _have_own_positions(before, shared) and _have_own_positions(after, shared):
        yield shared, []


def _shared_labels(before: Plants, after: Plants) -> list[str]:
    """The labels that both files give. Plant names made from row numbers do not count, as sorting changes them."""
    labels = FIELD_LABELS
    if not (before.are_labelled and after.are_labelled):
        labels = [label for label in FIELD_LABELS if label not in NAMES]
    return [label for label in labels if (before.labels[label] != "").any() and (after.labels[label] != "").any()]


def _shared_traits(before: Plants, after: Plants) -> list[str]:
    """The plain spellings of the traits that both files have."""
    return sorted(set(map(plain_spelling, before.records)) & set(map(plain_spelling, after.records)))


def _have_own_positions(plants: Plants, labels: list[str]) -> bool:
    """Whether every plant has a position of its own, as a tree has, and not that of a plot."""
    is_placed = (plants.labels[POSITION] != "").all(axis=None)
    return bool(is_placed and not plants.labels.duplicated(labels).any())


def _is_in_same_order(before: Plants, after: Plants) -> bool:
    """Whether both files agree in labels and scores row by row, so that identical plants match by their rows."""
    labels = _shared_labels(before, after)
    traits = _shared_traits(before, after)
    if not traits or before.file_rows.tolist() != after.file_rows.tolist():
        return False
    rows_before = _describe(before, labels, traits)[before.file_rows.index]
    return rows_before.tolist() == _describe(after, labels, traits)[after.file_rows.index].tolist()


def _describe(plants: Plants, labels: list[str], traits: list[str]) -> pd.Series:
    """Write these labels and traits of each plant as one text."""
    columns = {plain_spelling(column): column for column in plants.records}
    scores = [plants.traits[columns[trait]].map(str) for trait in traits]
    return _joined(pd.concat([plants.labels[labels], *scores], axis=1))


def _joined(table: pd.DataFrame) -> pd.Series:
    rows = zip(*(column.tolist() for _, column in table.items()), strict=True)
    return pd.Series(list(map("\t".join, rows)), index=table.index, dtype=object)


def _unique_matches(before: pd.Series, after: pd.Series) -> dict[str, str]:
    """Match the keys whose descriptions are equal and unique: exactly, or else despite spelling and lost zeros."""
    matches = _equal_once(before, after)
    if len(matches) == min(len(before), len(after)):
        return matches
    plain_before = _in_plain_spelling(before)
    plain_after = _in_plain_spelling(after)
    with_zeros = match_despite_zeros(plain_before, plain_after).matches
    alike = _equal_once(plain_before.map(lambda text: with_zeros.get(text, text)), plain_after)
    taken = set(matches.values())
    return {old: new for old, new in alike.items() if new not in taken} | matches


def _equal_once(before: pd.Series, after: pd.Series) -> dict[str, str]:
    """Map old keys to new keys, for the descriptions that occur exactly once in each file."""
    keys_after = {text: key for key, text in after.drop_duplicates(keep=False).items()}
    return {key: keys_after[text] for key, text in before.drop_duplicates(keep=False).items() if text in keys_after}


def _in_plain_spelling(descriptions: pd.Series) -> pd.Series:
    parts = descriptions.str.split("\t")
    plain = {part: plain_spelling(part) for part in parts.explode().unique()}
    return parts.map(lambda row: "\t".join(plain[part] for part in row))
