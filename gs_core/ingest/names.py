"""The words by which column headings and cell values are recognised, read from words.toml.

Each constant is a tuple of the words for one meaning, with the surest sign of that meaning first.
"""

import re
import tomllib
from importlib import resources


def _with_endings(rows: list[str]) -> tuple[str, ...]:
    """Expand rows of the form "stems + endings" into words. A row without a + has only stems.

    "line clone + id" gives line, lineid, clone and cloneid, in that order.
    """
    words = []
    for row in rows:
        stems, _, endings = row.partition("+")
        words += [stem + ending for stem in stems.split() for ending in ("", *endings.split())]
    return tuple(words)


def _section(name: str) -> dict[str, tuple[str, ...]]:
    """Read one section of the vocabulary, as the words for each meaning."""
    return {meaning: _with_endings(rows) for meaning, rows in _VOCABULARY[name].items()}


_VOCABULARY = tomllib.loads(resources.files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
HEADINGS = _section("headings")
TIME = _section("time")
WEATHER = _section("weather")
VALUES = _section("values")
SUMMARIES = _section("summaries")
TRAITS = _section("traits")
UNITS: dict[str, dict[str, float]] = _VOCABULARY["units"]

LINE = HEADINGS["line"] + HEADINGS["entry_number"]
MARKER = HEADINGS["marker"]
FAMILY = HEADINGS["family"]
ENTRY_TYPE = HEADINGS["entry_type"]
ENVIRONMENT = HEADINGS["environment"]
LOCATION = HEADINGS["location"]
YEAR = HEADINGS["year"]
TRIAL = HEADINGS["experiment"]
REMARKS = HEADINGS["remarks"]
TRAIT_NAME = HEADINGS["trait_name"]
VALUE = HEADINGS["value"]
BREEDBASE_LABELS = HEADINGS["breedbase_labels"]
SYNONYMS = HEADINGS["synonyms"]
MOTHER = HEADINGS["mother"]
FATHER = HEADINGS["father"]
CROSS = HEADINGS["cross"]
MAP = HEADINGS["map"]
QUALITY = HEADINGS["quality"]
DECISION = HEADINGS["decision"]
MATURITY_GROUP = HEADINGS["maturity_group"]
RELEASED = HEADINGS["released"]
PLANTING = HEADINGS["planting"]
HARVEST = HEADINGS["harvest"]
PREVIOUS_HARVEST = HEADINGS["previous_harvest"]
NO_MEASURE = HEADINGS["no_measure"]
SOIL_TOP = HEADINGS["soil_top"]
SOIL_BOTTOM = HEADINGS["soil_bottom"]
SOIL_DEPTH = HEADINGS["soil_depth"]
# Headings of columns that describe a record and are never traits, such as rep, plot, date, mother and notes.
BOOKKEEPING = HEADINGS["bookkeeping"] + REMARKS
ABOUT_A_MEASUREMENT = HEADINGS["about_a_measurement"] + REMARKS
ROW_LABELS = {
    role: HEADINGS[role] for role in ("experiment", "replicate", "block", "row", "column", "plot", "plant", "cycle")
}
SUMMARY_ROW = SUMMARIES["statistics"]
SELECTED = VALUES["selected"]
DISCARDED = VALUES["discarded"]

YEAR_VALUE = r"((?:19|20|21)[0-9]{2})"
MANAGEMENT = re.compile(
    r"irrig|nitrogen|nrate|fertili|density|seedrate|spacing|tillage|previouscrop|treatment|management"
)
SOIL_PROPERTY = re.compile(r"clay|sand|silt|soil|organic|bulkdensity|^(ph|om|cec)$")
