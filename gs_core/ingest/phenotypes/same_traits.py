"""One trait under another heading, or in another unit, in another season's file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword, keywords_in, words_of
from gs_core.domain.messages import Message
from gs_core.domain.questions import TraitQuestion
from gs_core.ingest import names
from gs_core.ingest.phenotypes.options import SameTrait
from gs_core.ingest.phenotypes.reading import PhenotypeReading

MEANINGS = {word: meaning for meaning, words in names.TRAITS.items() for word in words}
UNITS = {unit: (quantity, size) for quantity, sizes in names.UNITS.items() for unit, size in sizes.items()}
# Seasons in one unit seldom differ by more than this factor, and two units seldom by less.
LIKE_LEVELS = 2.5


@dataclass(frozen=True)
class Heading:
    """What a trait's heading names, in one word for all its synonyms, and the keyword of its unit, or ""."""

    meaning: str
    unit: str


@dataclass(frozen=True)
class PossibleJoin:
    """A `column` of the file at `file_number`, and the earlier traits that it could be.

    `factors` has what would convert it to each, or None if that is unknown. `join` is what was settled, if anything.
    `question` is set if it is likely to be one of them.
    """

    file_number: int
    column: str
    factors: dict[str, float | None]
    join: SameTrait | None
    question: TraitQuestion | None


def heading_of(trait: str) -> Heading:
    """Split a trait's heading into meaning and unit: `Yield (t/ha)` and `Rendimiento t/ha` give yield and tha."""
    words = [word for word in keywords_in(trait) if not re.fullmatch(names.YEAR_VALUE, word)]
    for start in range(1, len(words)):
        unit = "".join(words[start:])
        if unit in UNITS:
            stem = "".join(words[:start])
            return Heading(MEANINGS.get(stem, stem), unit)
    stem = keyword(re.sub(r"[(\[].*", "", trait)) if re.search(r"\S\s*[(\[]", trait) else "".join(words)
    return Heading(MEANINGS.get(stem, stem), "")


def with_joined_traits(readings: Sequence[PhenotypeReading], notes: list[Message]) -> list[PhenotypeReading]:
    """Rename and convert the columns that the user joined, or that differ from an earlier file's only in spelling."""
    joined: list[PhenotypeReading] = []
    for reading in readings:
        earlier_traits = [trait for earlier in joined for trait in earlier.values]
        joined.append(_renamed(reading, _joins(reading, earlier_traits), notes))
    return joined


def possible_joins(readings: Sequence[PhenotypeReading]) -> list[PossibleJoin]:
    """List each column that no earlier file has, in a file that lacks one of the earlier files' traits."""
    joined = with_joined_traits(readings, [])
    found = []
    for number, reading in enumerate(readings):
        levels = {
            trait: values.abs().median() for earlier in joined[:number] for trait, values in earlier.values.items()
        }
        lacking = [trait for trait in levels if trait not in reading.values and trait not in reading.problems]
        joins = _joins(reading, list(levels))
        new = [column for column in reading.values if column not in levels]
        # A field book was offered the project's traits, so a new name in it is a new trait.
        may_be_renamed = bool(lacking and new) and not reading.returned
        is_another_trial = may_be_renamed and _is_another_trial(reading, joined[:number])
        unfilled = [trait for trait in lacking if trait not in joined[number].values]
        if not lacking:
            continue
        for column in new:
            level = reading.values[column].abs().median() or math.nan
            factors = {trait: _factor(column, trait, levels[trait] / level) for trait in lacking}
            likely = [trait for trait in unfilled if _are_synonyms(column, trait)]
            if is_another_trial and not likely:
                is_only_pair = len(lacking) == len(new) == 1
                comparable = [trait for trait in unfilled if is_only_pair or factors[trait]]
                likely = [trait for trait in comparable if not _are_known_to_differ(column, trait)]
            question = TraitQuestion(reading.file, column, likely[0], factors[likely[0]]) if likely else None
            found.append(PossibleJoin(number, column, factors, joins.get(column), question))
    return found


def unjoined_traits(readings: Sequence[PhenotypeReading], notes: list[Message]) -> list[TraitQuestion]:
    """Ask about the columns that are likely to be an earlier file's traits, and name the others in a note."""
    unsettled = [possible for possible in possible_joins(readings) if possible.join is None]
    for number, reading in enumerate(readings):
        unasked = [possible for possible in unsettled if possible.file_number == number and not possible.question]
        adds_to_a_book = bool(unasked and reading.returned) and not _is_another_trial(reading, readings[:number])
        if unasked and not adds_to_a_book:
            notes.append(
                Message(
                    "trait.not_in_earlier_files",
                    file=reading.file,
                    columns=(possible.column for possible in unasked),
                    traits=unasked[0].factors,
                )
            )
    return [possible.question for possible in unsettled if possible.question]


def are_at_one_level(first: PhenotypeReading, second: PhenotypeReading, column: str) -> bool:
    """Whether a column of two files has values of a like size, and so presumably one unit."""
    smaller, larger = sorted(reading.values[column].abs().median() for reading in (first, second))
    return bool(larger <= LIKE_LEVELS * smaller)


def _joins(reading: PhenotypeReading, earlier_traits: list[str]) -> dict[str, SameTrait]:
    """Find the trait that each column joins: by the user's word, or by a spelling like an earlier trait's."""
    by_spelling = {trait_spelling(trait): trait for trait in earlier_traits if trait not in reading.values}
    chosen = {trait_spelling(column): join for column, join in reading.options.same_traits.items()}
    joins = {}
    for column in reading.values:
        if column in reading.options.same_traits or trait_spelling(column) in chosen:
            joins[column] = reading.options.same_traits.get(column) or chosen[trait_spelling(column)]
        elif column not in earlier_traits and trait_spelling(column) in by_spelling:
            joins[column] = SameTrait(by_spelling[trait_spelling(column)])
    return joins


def trait_spelling(trait: str) -> str:
    """The same for headings that differ only in letter case, accents, spaces and punctuation."""
    return "".join(words_of(trait.replace("%", " percent "))) or trait


def _renamed(reading: PhenotypeReading, joins: dict[str, SameTrait], notes: list[Message]) -> PhenotypeReading:
    """Rename and convert a file's joined columns, with their standard errors."""
    changes = {column: join for column, join in joins.items() if join != SameTrait(column)}
    if not changes:
        return reading
    renaming = {column: join.trait for column, join in changes.items()}
    factors = pd.Series({column: join.factor for column, join in changes.items()})
    values, errors = (
        (table * factors.reindex(table.columns, fill_value=1.0)).rename(columns=renaming)
        for table in (reading.values, reading.errors)
    )
    twice = values.columns[values.columns.duplicated()]
    if len(twice):
        raise InputError(Message("trait.joined_twice", file=reading.file, trait=twice[0]))
    for column, join in changes.items():
        if join.factor == 1:
            notes.append(Message("trait.joined", file=reading.file, column=column, trait=join.trait))
        else:
            notes.append(
                Message("trait.converted", file=reading.file, column=column, factor=join.factor, trait=join.trait)
            )
    return replace(reading, values=values, errors=errors)


def _are_synonyms(column: str, trait: str) -> bool:
    """Whether two headings name one trait, whatever their units."""
    return heading_of(column).meaning == heading_of(trait).meaning != ""


def _are_known_to_differ(column: str, trait: str) -> bool:
    """Whether both headings are known words, such as height and yield."""
    return {heading_of(column).meaning, heading_of(trait).meaning} <= names.TRAITS.keys()


def _is_another_trial(reading: PhenotypeReading, earlier: Sequence[PhenotypeReading]) -> bool:
    """Whether a file is a further season's, and not further traits of the lines and trials that are there already."""
    labels = [label for label in ("line", "environment", "year") if reading.rows[label].replace("", None).notna().any()]
    known = pd.MultiIndex.from_frame(pd.concat(other.rows[labels] for other in earlier))
    shares_traits = any(trait in other.values for other in earlier for trait in reading.values)
    return shares_traits or pd.MultiIndex.from_frame(reading.rows[labels]).isin(known).mean() < 0.5


def _factor(column: str, trait: str, ratio_of_levels: float) -> float | None:
    """What converts the column to the trait's unit, as the headings or else the levels of the two show."""
    units = heading_of(column).unit, heading_of(trait).unit
    if units[0] == units[1] and units[0]:
        return 1.0
    if all(units):
        quantity, size = UNITS[units[0]]
        other_quantity, other_size = UNITS[units[1]]
        return size / other_size if quantity == other_quantity and not math.isnan(size / other_size) else None
    for factor in (1.0, 1000.0, 0.001):
        if 1 / LIKE_LEVELS <= ratio_of_levels / factor <= LIKE_LEVELS:
            return factor
    return None
