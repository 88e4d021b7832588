"""Years and locations in the names of environments, such as `FL_2014`, `2014-FL` and `STP15`."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gs_core.domain.labels import keyword
from gs_core.ingest import names

SEPARATORS = " _-–./:,()'"
# A season that spans two years, such as 2014-15 or 14/15, is dated by the first.
FULL_YEAR = re.compile(r"(?<!\d)(19[5-9]\d|20[0-4]\d)(?:[-–/](?:19|20)?\d\d)?(?!\d)")
SHORT_YEAR = re.compile(r"(?<!\d)(\d\d)(?:[-–/]\d\d)?(?!\d)")
FIRST_SHORT_YEAR_OF_1900S = 50
# Lower numbers than 05 are far more often counters than years.
LIKELY_SHORT_YEARS = frozenset([*range(5, 40), *range(80, 100)])
# Words that number things, and name no place.
COUNTING_WORDS = frozenset(
    names.ENVIRONMENT + names.LOCATION + names.TRIAL + names.ROW_LABELS["replicate"] + names.ROW_LABELS["block"]
) | {"exp", "test", "field", "sheet", "nursery", "stage", "cycle"}
# Before two digits these are more often numbered than dated, although `Harvest2014` and `Farm2014` hold a year.
NUMBERED_THINGS = COUNTING_WORDS | {
    "area", "batch", "bed", "bench", "box", "camp", "campo", "cut", "day", "ensaio", "ensayo", "entry", "essai", "farm",
    "gen", "generation", "greenhouse", "group", "harvest", "house", "lot", "month", "num", "number", "ort", "paddock",
    "panel", "parcel", "parcela", "pen", "period", "phase", "planting", "plot", "pop", "population", "range", "region",
    "round", "row", "run", "sample", "section", "series", "sitio", "sowing", "standort", "strip", "time", "tray",
    "treatment", "trt", "unit", "versuch", "week", "zone",
}  # fmt: skip
# One or two letters before a number, as in `E14` or `TR14`, are a counter's prefix as often as a place.
FEWEST_LETTERS = 3


class DatedName(NamedTuple):
    """The year in a name, and the `rest` of the name, such as `FL` of `FL_2014`."""

    year: int
    rest: str


def dated_names(labels: Collection[str], *, known_years: Mapping[str, float] | None = None) -> dict[str, DatedName]:
    """Find the year in each name, if every name safely holds one. Otherwise the result is empty.

    Four digits are a year unless they number something, as in `E2001`. Two digits are a year if they agree with the
    `known_years` of the names or, where none are known, if different places share them, as `STP15` and `CRM15` do, or
    one named place has several, as `Hancock15` and `Hancock16` have.
    """
    found = _split_all(labels, FULL_YEAR)
    if found:
        return {} if any(_is_numbered(label) for label in labels) else found
    found = _split_all(labels, SHORT_YEAR)
    if known_years:
        agree = all(known_years.get(label) == name.year for label, name in found.items())
        return found if agree else {}
    return found if _short_years_are_safe(found.values()) else {}


def stated_years(labels: Collection[str]) -> dict[str, DatedName]:
    """Find the four-digit or two-digit year in labels that the user says hold years. Empty if any label lacks one."""
    return _split_all(labels, FULL_YEAR) or _split_all(labels, SHORT_YEAR)


def undated_few(labels: Collection[str]) -> list[str]:
    """List the labels without a year, if most labels hold a year. These few stop the years from being read."""
    dated = [label for label in labels if FULL_YEAR.search(label)]
    if 2 * len(dated) <= len(labels):
        dated = list(dated_names([label for label in labels if _has_place_and_short_year(label)]))
    return [label for label in labels if label not in dated] if 2 * len(dated) > len(labels) else []


def _has_place_and_short_year(label: str) -> bool:
    name = _split_all([label], SHORT_YEAR).get(label)
    return name is not None and name.year % 100 in LIKELY_SHORT_YEARS and is_place(name.rest)


def is_place(text: str) -> bool:
    """Whether text could name a location: `FL` and `ARH1` could, and `E3`, `Trial` and `Year` could not."""
    letters = "".join(character for character in text if character.isalpha())
    return len(letters) > 1 and keyword(letters) not in (*COUNTING_WORDS, *names.YEAR)


def _split_all(labels: Collection[str], pattern: re.Pattern[str]) -> dict[str, DatedName]:
    """Split each label into its year and the rest. The result is empty unless each has exactly one year."""
    found = {}
    for label in labels:
        matches = list(pattern.finditer(label))
        if len({match[1] for match in matches}) != 1:
            return {}
        pieces = [piece.strip(SEPARATORS) for piece in pattern.split(label)[::2]]
        found[label] = DatedName(_in_full(int(matches[0][1])), " ".join(piece for piece in pieces if piece))
    return found


def _in_full(year: int) -> int:
    """Give a year of two digits its century."""
    if year >= 100:
        return year
    return year + (1900 if year >= FIRST_SHORT_YEAR_OF_1900S else 2000)


def _is_numbered(label: str) -> bool:
    """Whether a label's four digits are a serial number, as in `E2001` or `Trial2001`, and not a year as in `Y2001`."""
    match = re.fullmatch(r"([^\W\d_]+)\d{4}", label)
    return match is not None and not is_place(match[1]) and keyword(match[1]) not in ("y", *names.YEAR)


def _short_years_are_safe(found: Collection[DatedName]) -> bool:
    """Whether two digits are likely years: several places share them, or one named place has several."""
    pairs = {(name.year, name.rest.casefold()) for name in found}
    places_by_year = Counter(year for year, _ in pairs)
    if not all(year % 100 in LIKELY_SHORT_YEARS for year in places_by_year):
        return False
    places_share_a_year = max(places_by_year.values(), default=0) > 1
    if places_share_a_year and all(is_place(place) and place.isalpha() for _, place in pairs):
        return True
    years_by_place = Counter(place for _, place in pairs)
    a_place_has_several_years = max(years_by_place.values(), default=0) > 1
    return a_place_has_several_years and all(_is_place_name(name.rest) for name in found)


def _is_place_name(text: str) -> bool:
    """Whether text surely names a place: `Hancock` and `St. Paul` are; `TR`, `Plot` and `YieldTrial` are not."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    words = re.findall(r"[^\W_]+", spaced)
    letters = "".join(words)
    if not letters.isalpha() or len(letters) < FEWEST_LETTERS or not is_place(letters):
        return False
    return not any(keyword(word) in NUMBERED_THINGS for word in (letters, *words))
