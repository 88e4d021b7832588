"""A project's files of plant records, and what the user has said about their columns and decision words.

A tick is a decision to select or discard a plant that the user made in the page, and not in the file.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import spelling_key
from gs_core.domain.messages import Message
from gs_core.features.data import FileRef
from gs_core.features.families.plant_file import PlantFile
from gs_core.ingest.phenotypes.plants import Decision, PlantOptions, PlantRole, plant_roles, usual_meaning

# More values than this are names or scores, in a column that was chosen by mistake.
MOST_DECISION_WORDS = 30
# A file's name: its stem, any number such as a browser gives to a second download, and its ending.
FILE_NAME = re.compile(r"(?P<stem>.*?)(?: ?\([0-9]+\))?(?P<ending>(?:\.[^.]+)?(?:\.(?:gz|bz2|xz|zip))?)", re.DOTALL)


@dataclass(frozen=True)
class PlantFiles:
    """A project's files of plants. The first of `files` is the current one, which the Families page works on.

    A file name stands for one season's plants: a corrected upload keeps the name, and no other file gets it, even after
    a removal. `removed` files can be restored. `waiting` is an upload whose name is taken, until the user says whether
    it is a correction or a new season.

    `roles` has the column roles that the user chose against Winnow's proposal, in any file, and `meanings` has what the
    user said that each decision word means. A new file starts from both.
    """

    files: tuple[PlantFile, ...] = ()
    roles: dict[str, PlantRole] = field(default_factory=dict)
    meanings: dict[str, Decision] = field(default_factory=dict)
    removed: tuple[PlantFile, ...] = ()
    waiting: FileRef | None = None

    @property
    def current(self) -> PlantFile:
        """The file that the page works on. There must be at least one file."""
        return self.files[0]

    def with_current(self, entry: PlantFile) -> "PlantFiles":
        """Make `entry` the current file. It replaces any file of its name, including a removed one."""
        return replace(self, files=(entry, *_others(self.files, entry)), removed=_others(self.removed, entry))

    def without(self, entry: PlantFile) -> "PlantFiles":
        """Move a file, with its ticks, to `removed`."""
        return replace(self, files=_others(self.files, entry), removed=(entry, *self.removed))

    def namesakes(self, upload: FileRef) -> list[PlantFile]:
        """The files, removed or not, that have an upload's name, apart from its case and a number in brackets."""
        return [entry for entry in (*self.files, *self.removed) if _plain_name(entry.file) == _plain_name(upload)]

    def with_upload(self, upload: FileRef) -> "PlantFiles":
        """Make an upload the current file or, if its name is taken, keep it `waiting`.

        If a file of that name has the same content, that file becomes the current one instead.
        """
        namesakes = self.namesakes(upload)
        for entry in namesakes:
            if entry.file.sha256 == upload.sha256:
                return self.with_current(entry)
        waiting = replace(self, waiting=upload)
        return waiting if namesakes else waiting.with_new_season()

    def with_new_season(self) -> "PlantFiles":
        """Make the waiting upload the current file, as a new file without ticks and with a name of its own."""
        assert self.waiting is not None
        taken = {entry.file.name.casefold() for entry in (*self.files, *self.removed)}
        stem, ending = _name_parts(self.waiting)
        name = self.waiting.name
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem} ({number}){ending}"
        options = PlantOptions(roles=self.roles, meanings=self.meanings)
        return self.without_upload().with_current(PlantFile(replace(self.waiting, name=name), options))

    def with_correction_of(self, entry: PlantFile) -> "PlantFiles":
        """Replace `entry` by the waiting upload, which inherits its name, reading options and ticks."""
        assert self.waiting is not None
        options = replace(entry.options, meanings=self.meanings | entry.options.meanings)
        return self.without_upload().with_current(entry.corrected(replace(self.waiting, name=entry.file.name), options))

    def without_upload(self) -> "PlantFiles":
        """Forget the waiting upload."""
        return replace(self, waiting=None)

    def with_choices_remembered(self, entry: PlantFile, proposed: dict[str, PlantRole]) -> "PlantFiles":
        """Update `roles` and `meanings`, from which the next file starts, with the user's latest choices for a file.

        `entry` has the new choices, and the file of its name in `files` has the previous ones. A role is remembered
        only if it differs from the one that Winnow `proposed`. A choice that the user has taken back is forgotten.
        """
        before = next(other.options for other in self.files if other.file.name == entry.file.name)
        now = entry.options
        roles = self.roles
        if now.roles != before.roles:
            changed = {column for column, role in now.roles.items() if role != before.roles.get(column)}
            roles = {column: role for column, role in roles.items() if column not in changed}
            roles |= {column: role for column, role in now.roles.items() if role != proposed[column]}
        withdrawn = before.meanings.keys() - now.meanings.keys()
        meanings = {word: meaning for word, meaning in self.meanings.items() if word not in withdrawn}
        return replace(self, roles=roles, meanings=meanings | now.meanings)


def _others(entries: Sequence[PlantFile], entry: PlantFile) -> tuple[PlantFile, ...]:
    return tuple(other for other in entries if other.file.name != entry.file.name)


def _name_parts(file: FileRef) -> tuple[str, str]:
    parts = FILE_NAME.fullmatch(file.name)
    assert parts is not None
    return parts["stem"], parts["ending"]


def _plain_name(file: FileRef) -> str:
    return "".join(_name_parts(file)).casefold()


def propose_roles(cells: pd.DataFrame, earlier: dict[str, PlantRole]) -> dict[str, PlantRole]:
    """Return the `earlier` roles if they cover exactly these columns. Otherwise propose roles, starting from them."""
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
        if meaning == meanings.get(word.key, word.usual):
            continue
        if meaning is None or meaning == word.usual:
            meanings.pop(word.key, None)
        else:
            meanings[word.key] = meaning
    return replace(options, meanings=meanings)
