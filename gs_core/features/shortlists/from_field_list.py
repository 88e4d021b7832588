"""The hand-over from the field list of the Families page.

Quotas alone would not give its plants. It also culls, asks for a least probability, puts the breeder's decisions first,
and may move places between families. So a shortlist takes the picked plants themselves.
"""

from dataclasses import dataclass, replace

from gs_core.features.families import PlantFile, SelectorResult
from gs_core.features.shortlists.columns import PROBABILITY
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.shortlists.values import plant_names


@dataclass(frozen=True)
class PickedPlants:
    """The `keys` of the plants that a field list picks from a file.

    `run` and `model` name its selector as a `Column` does. They are "" if that is another project's.
    """

    plants: PlantFile
    keys: tuple[str, ...]
    run: str = ""
    model: str = ""


def can_take_field_list(spec: ShortlistSpec, library: Library) -> bool:
    """Say whether a shortlist's entries are the plants of a file, as a field list's are."""
    return _is_of_selector(spec.columns[0], library)


def _is_of_selector(column: Column, library: Library) -> bool:
    return isinstance(library.run(column.run).result, SelectorResult)


def with_field_list(spec: ShortlistSpec, picked: PickedPlants, library: Library) -> ShortlistSpec:
    """Fill a shortlist with a field list's plants, and take its file and selector. Limits and overrides still apply."""
    labels = picked.plants.read(library.files).labels
    names = plant_names(labels)[labels.index.isin(picked.keys)]

    def moved(column: Column) -> Column:
        if not _is_of_selector(column, library):
            return column
        if column.trait == PROBABILITY and picked.run:
            return replace(column, plants=picked.plants, run=picked.run, model=picked.model)
        return replace(column, plants=picked.plants)

    rules = replace(spec.rules, family_mode="field list", field_list=tuple(names))
    return replace(spec, columns=tuple(map(moved, spec.columns)), rules=rules)
