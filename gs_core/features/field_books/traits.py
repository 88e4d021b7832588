"""The traits that a field book asks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword, spelling_key
from gs_core.domain.language import reader
from gs_core.domain.messages import Message, phrase, tr
from gs_core.features.data import DataSpec, Files, load_dataset
from gs_core.ingest.phenotypes.field_books import NOT_MEASURED
from gs_core.ingest.tables.numbers import is_number

TraitFormat = Literal["numeric", "percent", "counter", "categorical", "boolean", "date", "text", "photo"]
TRAIT_FORMATS: tuple[TraitFormat, ...] = get_args(TraitFormat)


FORMAT_NAMES: dict[TraitFormat, str] = {
    "numeric": phrase("numeric"),
    "percent": phrase("percent"),
    "counter": phrase("counter"),
    "categorical": phrase("categorical"),
    "boolean": phrase("boolean"),
    "date": phrase("date"),
    "text": phrase("text"),
    "photo": phrase("photo"),
}
PROPOSED_DETAILS = re.compile(r"So far (-?\d+\.?\d*(?:e[-+]\d+)?) to (-?\d+\.?\d*(?:e[-+]\d+)?)")


@dataclass(frozen=True)
class BookTrait:
    """A trait to record, with the Field Book app's `format`. The app refuses a number outside the bounds.

    `details` is shown beside the trait in the app. `categories` are those of a categorical trait, from the lowest.
    """

    name: str
    format: TraitFormat = "numeric"
    minimum: float | None = None
    maximum: float | None = None
    details: str = ""
    categories: tuple[str, ...] = ()

    @property
    def worded_details(self) -> str:
        """The `details` in the reader's words if they are still as proposed, and otherwise as the user typed them."""
        proposed = PROPOSED_DETAILS.fullmatch(self.details)
        if proposed is None:
            return self.details
        lowest, highest = (number.replace(".", reader().decimal_mark) for number in proposed.groups())
        return tr("So far {lowest} to {highest}", lowest=lowest, highest=highest)


@dataclass(frozen=True)
class ChosenTraits:
    """The traits that the user last chose for a book."""

    traits: tuple[BookTrait, ...]

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        """The categories of each trait that is scored in words, by which it is read when it comes back."""
        categorical = [trait for trait in self.traits if trait.format == "categorical"]
        return {trait.name: trait.categories for trait in categorical if not all(map(is_number, trait.categories))}


def proposed_traits(data: DataSpec, files: Files) -> tuple[BookTrait, ...]:
    """Propose the traits that the data's files have. Derived traits are worked out, and need no column.

    No trait gets a maximum, since next season may well exceed the last.
    """
    if not data.phenotypes:
        return ()
    phenotypes = load_dataset(data.as_confirmed.records_only, files).phenotypes
    classes = {name.casefold(): words for entry in data.phenotypes for name, words in entry.options.classes.items()}
    traits = []
    for name in phenotypes.traits:
        values = phenotypes.values[name].dropna()
        if keyword(name) in NOT_MEASURED or values.empty:
            continue
        words = classes.get(name.casefold(), ())
        if not words:
            minimum = 0.0 if values.min() >= 0 else None
            traits.append(BookTrait(name, minimum=minimum, details=f"So far {values.min():.4g} to {values.max():.4g}"))
        elif any("/" in word for word in words):
            traits.append(BookTrait(name, "text", details=", ".join(words)))
        else:
            traits.append(BookTrait(name, "categorical", categories=words))
    return tuple(traits)


def check_traits(traits: Sequence[BookTrait]) -> None:
    """Refuse traits that a book or the app could not take, or that could not be told apart when they come back."""
    seen = set()
    for trait in traits:
        if not trait.name.strip() or keyword(trait.name) in NOT_MEASURED or spelling_key(trait.name) in seen:
            raise InputError(Message("book.trait_name_taken", trait=trait.name))
        seen.add(spelling_key(trait.name))
        if trait.minimum is not None and trait.maximum is not None and trait.minimum >= trait.maximum:
            raise InputError(Message("book.trait_bounds", trait=trait.name))
        if trait.format == "categorical" and (not trait.categories or "/" in "".join(trait.categories)):
            raise InputError(Message("book.trait_categories", trait=trait.name))
