"""Matches labels of which a spreadsheet has made numbers, so that 010 became 10, and 2.10 became 2.1."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")


@dataclass(frozen=True)
class ZeroMatches:
    """The labels that match known ones once zeros are disregarded.

    `matches` leads from a label to its one other spelling. `ambiguous` leads to the several that it may have.
    """

    matches: dict[str, str]
    ambiguous: dict[str, list[str]]


def match_despite_zeros(labels: Iterable[str], known: Iterable[str]) -> ZeroMatches:
    """Match labels to known ones that are the same number. A label may have several parts, joined by tabs.

    Two labels that differ are never given one match.
    """
    label_spellings = _by_number(labels)
    known_spellings = _by_number(known)
    no_zeros_left = all(spellings == [number] for number, spellings in label_spellings.items())
    found = ZeroMatches({}, {})
    for number, spellings in label_spellings.items():
        others = known_spellings.get(number, [])
        if len(spellings) == len(others) == 1:
            if spellings != others:
                found.matches[spellings[0]] = others[0]
        elif len(spellings) > 1 and others == [number]:
            found.ambiguous.update(dict.fromkeys(spellings, spellings))
        elif len(others) > 1 and (no_zeros_left or not set(spellings) <= set(others)):
            found.ambiguous.update(dict.fromkeys(spellings, others))
    return found


def _by_number(labels: Iterable[str]) -> dict[str, list[str]]:
    """Group the labels by their spelling without needless zeros."""
    spellings = defaultdict(list)
    for label in sorted(set(labels)):
        spellings["\t".join(map(_without_zeros, label.split("\t")))].append(label)
    return spellings


def _without_zeros(label: str) -> str:
    if not NUMBER.fullmatch(label):
        return label
    whole, _, fraction = label.partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".removesuffix(".")
