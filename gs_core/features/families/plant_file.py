"""One file of plant records, with the user's ticks.

A tick is a decision that the user made in the page: True to select, False to discard, None for undecided. Ticks are
stored by plant key. A correction of the file may change the keys, so the ticks of earlier versions are carried over:
each is moved to the key that its plant has now.
"""

from dataclasses import dataclass, field, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plants import Plants
from gs_core.features.data import FileRef, Files
from gs_core.ingest.phenotypes.plants import PlantOptions, read_plants, ticked_plants, ticks_by_key
from gs_core.methods.selection.plants.identity import plants_of_same_rows, same_plants


@dataclass(frozen=True, eq=False)
class CarriedTicks:
    """The `ticks` of a file's earlier versions, by their plants' present keys.

    `unplaced` has the labels, the traits and the `tick` of each ticked plant that was not found again.
    """

    ticks: dict[str, bool | None]
    unplaced: pd.DataFrame


@dataclass(frozen=True)
class PlantFile:
    """An uploaded file of plant records, and how to read it.

    `earlier` has the versions in which the user ticked plants before the file or its labels were corrected, the oldest
    first. They are kept whole, so that a tick which finds no plant now may find it after a further correction.
    """

    file: FileRef
    options: PlantOptions = field(default_factory=PlantOptions)
    earlier: "tuple[PlantFile, ...]" = ()

    @property
    def n_ticks(self) -> int:
        """The number of ticks that were made in this version and in the earlier ones."""
        return sum(len(version.options.ticks) for version in (*self.earlier, self))

    def read(self, files: Files) -> Plants:
        """Read the plants, with the user's ticks in place of the file's decisions."""
        if not self.n_ticks:
            return self._unticked(files)
        return files.once(self, lambda: self._ticked(files))

    def corrected(self, file: FileRef, options: PlantOptions) -> "PlantFile":
        """Return this entry with a corrected file or other reading options. A version with ticks moves to `earlier`.

        Going back to the file and options of the last earlier version restores that version.
        """
        earlier = (*self.earlier, replace(self, earlier=())) if self.options.ticks else self.earlier
        options = replace(options, ticks={})
        if earlier and earlier[-1].file == file and replace(earlier[-1].options, ticks={}) == options:
            return replace(earlier[-1], earlier=earlier[:-1])
        return PlantFile(file, options, earlier)

    def carried_ticks(self, files: Files) -> CarriedTicks:
        """Find the plants that were ticked in the earlier versions. A later tick overrules an earlier one."""
        return files.once(
            ("carried ticks", self.earlier, self.file, self._options_without_ticks), lambda: self._carry(files)
        )

    @property
    def unticked(self) -> "PlantFile":
        """The same file and reading options, without the ticks of this or any earlier version."""
        return PlantFile(self.file, self._options_without_ticks)

    @property
    def _options_without_ticks(self) -> PlantOptions:
        return replace(self.options, ticks={})

    def _unticked(self, files: Files) -> Plants:
        unticked = self.unticked
        return files.once(unticked, lambda: read_plants(files.source(self.file), unticked.options))

    def _ticked(self, files: Files) -> Plants:
        plants = self._unticked(files)
        carried = self.carried_ticks(files)
        plants = ticked_plants(plants, carried.ticks | ticks_by_key(self.options.ticks, plants.labels.index))
        if carried.unplaced.empty:
            return plants
        note = Message("plants.ticks_not_carried", file=plants.source, count=len(carried.unplaced))
        return replace(plants, notes=(*plants.notes, note))

    def _carry(self, files: Files) -> CarriedTicks:
        """Match each earlier version's plants with the present ones, and move its ticks to the present keys."""
        plants = self._unticked(files)
        ticks: dict[str, bool | None] = {}
        unplaced = []
        for version in self.earlier:
            try:
                before = version._unticked(files)
            except InputError:
                # That version can no longer be read, so its ticks are matched by key alone.
                ticks |= ticks_by_key(version.options.ticks, plants.labels.index)
                continue
            is_same_table = version.file == self.file and version.options.table.sheet == self.options.table.sheet
            matches = plants_of_same_rows(before, plants) if is_same_table else same_plants(before, plants)
            lost = {}
            for key, tick in ticks_by_key(version.options.ticks, before.labels.index).items():
                # A tick that had no plant even in its own version keeps its key, which a present plant may have.
                if key in matches or key not in before.labels.index:
                    ticks[matches.get(key, key)] = tick
                else:
                    lost[key] = tick
            if lost:
                unplaced.append(_listed(before, lost))
        return CarriedTicks(ticks, pd.concat(unplaced, ignore_index=True) if unplaced else pd.DataFrame())


def _listed(plants: Plants, ticks: dict[str, bool | None]) -> pd.DataFrame:
    """The ticked plants, each with its tick in words, its labels and its traits."""
    words = {True: "select", False: "discard", None: "undecided"}
    labels = plants.labels.loc[list(ticks), (plants.labels != "").any()]
    table = pd.DataFrame({"tick": [words[tick] for tick in ticks.values()]}, index=labels.index).join(labels)
    return table.join(plants.traits.rename(columns=lambda name: f"{name} (trait)" if name in table else name))
