"""A project's files of plant records, and what the user has said about their columns and words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import spelling_key
from gs_core.domain.messages import Message
from gs_core.domain.plants import Plants
from gs_core.features.data import FileRef, Files
from gs_core.ingest.phenotypes.plants import Decision, PlantOptions, PlantRole, plant_roles, read_plants, usual_meaning

# More values than this are names or scores, in a column that was chosen by mistake.
MOST_DECISION_WORDS = 30


@dataclass(frozen=True)
class PlantFile:
    """An uploaded file of plant records, and how to read it."""

    file: FileRef
    options: PlantOptions = field(default_factory=PlantOptions)

    def read(self, files: Files) -> Plants:
        """Read the plants, with the user's ticks in place of the file's decisions."""
        return files.once(self, lambda: read_plants(files.source(self.file), self.options))


@dataclass(frozen=True)
class PlantFiles:
    """A project's files of plants. The first is the one in hand.

    `roles` and `meanings` have the user's corrections to the proposals for any file, and a new file starts from them.
    """

    files: tuple[PlantFile, ...] = ()
    roles: dict[str, PlantRole] = field(default_factory=dict)
    meanings: dict[str, Decision] = field(default_factory=dict)

    def led_by(self, entry: PlantFile) -> "PlantFiles":
        """Put a file in hand, in place of any other of the same name."""
        others = (other for other in self.files if other.file.name != entry.file.name)
        return replace(self, files=(entry, *others))

    def learning_from(self, entry: PlantFile, proposed: dict[str, PlantRole]) -> "PlantFiles":
        """Remember where the roles of a file differ from those `proposed` for it, and what its words mean."""
        before = next(other.options for other in self.files if other.file.name == entry.file.name)
        now = entry.options
        changed = {column for column, role in now.roles.items() if role != before.roles.get(column)}
        roles = {column: role for column, role in self.roles.items() if column not in changed}
        roles |= {column: role for column, role in now.roles.items() if role != proposed[column]}
        withdrawn = before.meanings.keys() - now.meanings.keys()
        meanings = {word: meaning for word, meaning in self.meanings.items() if word not in withdrawn}
        return replace(self, roles=roles, meanings=meanings | now.meanings)

    def entry_for(self, file: FileRef) -> PlantFile:
        """How to read an upload: as the file of its name that it replaces, or else with the user's corrections."""
        for entry in self.files:
            if entry.file.name == file.name:
                return PlantFile(file, replace(entry.options, meanings=self.meanings | entry.options.meanings))
        return PlantFile(file, PlantOptions(roles=self.roles, meanings=self.meanings))


def propose_roles(cells: pd.DataFrame, earlier: dict[str, PlantRole]) -> dict[str, PlantRole]:
    """A role for each column. The `earlier` roles stand as they are if they are for exactly these columns."""
    return earlier if earlier.keys() == set(cells) else plant_roles(cells, earlier)


def roles_by_column(columns_by_role: Mapping[PlantRole, str]) -> dict[str, PlantRole]:
    """Turn the column chosen for each role into the role of each column, refusing a column chosen twice."""
    repeated = [column for column, count in Counter(columns_by_role.values()).items() if count > 1]
    if repeated:
        raise InputError(Message("plant_file.column_twice", columns=repeated))
    return {column: role for role, column in columns_by_role.items()}


@dataclass(frozen=True)
class DecisionWord:
    """A value of the decision column. `key` is what its spellings share, and `spelling` is the commonest of them.

    `usual` is what the word means unless the user says otherwise, and None for a word that Winnow does not know.
    """

    key: str
    spelling: str
    n_rows: int
    usual: Decision | None


def decision_words(cells: pd.Series, options: PlantOptions) -> list[DecisionWord]:
    """The words in a decision column, without the blank."""
    counts = cells.value_counts()
    words = []
    for key, spellings in counts.groupby(counts.index.map(spelling_key), sort=False):
        if key:
            commonest = spellings.index[0]
            usual = usual_meaning(commonest, options.table.missing)
            words.append(DecisionWord(key, commonest, int(spellings.sum()), usual))
    return words


def with_meanings(
    options: PlantOptions, words: Sequence[DecisionWord], chosen: Sequence[Decision | None]
) -> PlantOptions:
    """Record the meaning chosen for each word. Only meanings that are not the word's usual one are kept."""
    meanings = dict(options.meanings)
    for word, meaning in zip(words, chosen, strict=True):
        if meaning is None or meaning == word.usual:
            meanings.pop(word.key, None)
        else:
            meanings[word.key] = meaning
    return replace(options, meanings=meanings)
