"""What stands in the place of a parent without naming one plant: marks for unknown, for mixed pollen, and for self."""

import re
from collections.abc import Collection

import pandas as pd

from gs_core.domain.labels import words_of
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.tables.numbers import is_missing, is_unknown

SIDES = ["mother", "father"]
OPEN_POLLINATED = frozenset(names.VALUES["open_pollinated"])
POLLEN_MIX = frozenset(names.VALUES["pollen_mix"])
ABOUT_A_PARENT = frozenset(names.VALUES["about_a_parent"])
UNKNOWN = frozenset(names.VALUES["unknown_parent"]) | OPEN_POLLINATED | POLLEN_MIX
SELFED = frozenset(names.VALUES["selfed"])
SELFING_SIGN = "⊗"
UNKNOWN_CODE = re.compile(r"(0+|-1|-9+)([.,]0+)?")
CROSS_SIGN = re.compile(r"/(?:[0-9]{1,2}/)?|×|\s[xX]\s|\*[2-9]|[2-9]\*")


def joined_words(label: str) -> str:
    """Write a label without case, accents, spaces or punctuation, keeping letters of every script."""
    return "".join(words_of(label))


def is_selfed(label: str) -> bool:
    """Tell whether a parent's cell or a cross type says that the plant was selfed."""
    return label in (SELFING_SIGN, "(X)", "(x)") or joined_words(label) in SELFED


def is_unknown_mark(label: str, missing: Collection[str] = ()) -> bool:
    """Tell whether a label is a mark such as `?`, `0`, `O.P.` or `pai desconhecido`, or is among those `missing`."""
    words = words_of(label)
    label = label.strip()
    if is_missing(label, missing) or UNKNOWN_CODE.fullmatch(label):
        return True
    if not any(character.isalnum() for character in label):
        return label != SELFING_SIGN
    if joined_words(label) in UNKNOWN or re.sub("[0-9]+$", "", joined_words(label)) in POLLEN_MIX:
        return True
    if re.sub("(19|20)[0-9]{2}$", "", joined_words(label)) in OPEN_POLLINATED and " " in label:
        return True
    telling = [word for word in words if word not in ABOUT_A_PARENT]
    if not telling:
        return False
    return "".join(telling) in UNKNOWN or all(word in UNKNOWN for word in telling)


def unknown_parents(parents: pd.DataFrame, missing: Collection[str] = (), *, from_crosses: bool = False) -> set[str]:
    """Find the labels in a table of mothers and fathers, indexed by line, that name no one plant.

    A label such as `NA/NA` is unknown if all its parts are marks. If the parents were split `from_crosses`, one such
    part is enough: two crosses written `A/?` need not be the same. A line that has parents of its own in the table is
    real whatever its name, unless that is a code such as 0 or is among the marks `missing`.
    """
    marks = set()
    for label in set(parents.to_numpy().ravel()) - {""}:
        parts = [is_unknown_mark(part, missing) for part in CROSS_SIGN.split(label) if part.strip()]
        if is_unknown_mark(label, missing) or all(parts) or (from_crosses and any(parts)):
            marks.add(label)
    bred = parents.index[~parents.isin({"", *marks}).all(axis=1)]
    return marks - {line for line in bred if not UNKNOWN_CODE.fullmatch(line) and not is_missing(line, missing)}


def without_marks(parents: pd.DataFrame, marks: set[str], file: str, notes: list[Message]) -> pd.DataFrame:
    """Blank the `marks` for an unknown parent among mothers and fathers, and replace `self` by the other parent.

    The marks that might have been meant as names are listed in a note.
    """
    plain = {mark for mark in marks if is_unknown(mark) or UNKNOWN_CODE.fullmatch(mark) or mark.casefold() == "unknown"}
    if marks - plain:
        notes.append(Message("pedigree.unknown_parents", file=file, marks=sorted(marks - plain)))
    selfed = parents.isin({label for label in set(parents.to_numpy().ravel()) if is_selfed(label)})
    named = parents.mask(parents.isin(marks) | selfed, "")
    other_parent = named[SIDES[::-1]].to_numpy()
    return named.mask(selfed.to_numpy(), other_parent)
