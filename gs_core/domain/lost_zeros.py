"""Matches labels of which a spreadsheet has made numbers, so that 010 became 10, and 2.10 became 2.1."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")


@dataclass(frozen=True)
class ZeroMatches:
    """`matches` leads from a label to its one other spelling. `ambiguous` leads to the several that it may have."""

    matches: dict[str, str]
    ambiguous: dict[str, list[str]]


def match_despite_zeros(labels: Iterable[str], known: Iterable[str]) -> ZeroMatches:
    """Match labels to known ones that are the same number. A label may have several parts, joined by tabs.

    Two labels that differ are never given one match.
    """
    own_spellings, known_spellings = _by_number(labels), _by_number(known)
    no_zeros_left = all(own == [number] for number, own in own_spellings.items())
    found = ZeroMatches({}, {})
    for number, own in own_spellings.items():
        others = known_spellings.get(number, [])
        if len(own) == len(others) == 1:
            if own != others:
                found.matches[own[0]] = others[0]
        elif len(own) > 1 and others == [number]:
            found.ambiguous.update(dict.fromkeys(own, own))
        elif len(others) > 1 and (no_zeros_left or not set(own) <= set(others)):
            found.ambiguous.update(dict.fromkeys(own, others))
    return found


def _by_number(labels: Iterable[str]) -> dict[str, list[str]]:
    spellings = defaultdict(list)
    for label in sorted(set(labels)):
        spellings["\t".join(map(_without_zeros, label.split("\t")))].append(label)
    return spellings


def _without_zeros(label: str) -> str:
    if not NUMBER.fullmatch(label):
        return label
    whole, _, fraction = label.partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".removesuffix(".")
