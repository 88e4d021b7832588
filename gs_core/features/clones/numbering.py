"""Gives plants their numbers as clones. A number is given once, and so is a plant."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.matching import SPOILT
from gs_core.domain.messages import Message
from gs_core.domain.plants import FIELD_LABELS, POSITION, Plants
from gs_core.domain.spelling import plain_spelling
from gs_core.features.clones.register import promotions_of
from gs_core.features.data import (
    Clone,
    ClonesWithdrawn,
    Dataset,
    Facts,
    Files,
    Promotion,
    Series,
    number_key,
    parents_of_families,
    withdrawn_numbers,
)
from gs_core.features.families import PlantFile
from gs_core.methods.selection.plants.identity import plants_of_same_rows, same_plants

LONGEST_PREFIX = 20
MOST_DIGITS = 9
LONGEST_REASON = 200
PREFIX = re.compile(r"[^\W_][\w ./-]*")


@dataclass(frozen=True, eq=False)
class ChosenPlants:
    """The plants to promote, by their `keys` among the `labels` of all plants that were scored.

    `source` names their records. Where those are a file of plants, that is the `file`.
    """

    labels: pd.DataFrame
    keys: tuple[str, ...]
    source: str
    file: PlantFile | None = None


def names_in_use(dataset: Dataset, facts: Facts) -> set[str]:
    """Gather every name that a new clone may not take: those of the data and their aliases, and all numbers given."""
    names = {*dataset.phenotypes.lines.index, *dataset.phenotypes.plots["family"].unique(), *dataset.genotyped}
    if dataset.pedigree is not None:
        names.update(dataset.pedigree.index, dataset.pedigree.to_numpy().ravel())
    names.update(*(data.aliases for data in facts.files_by_version))
    names.update(facts.snapshot_of(facts.version).register.lines)
    names.update(clone.number for promotion, _ in promotions_of(facts) for clone in promotion.clones)
    return names - {""}


def last_series(facts: Facts, year: int) -> Series:
    """Give the series of the last promotion or, before the first, one that is named after this year."""
    promotions = promotions_of(facts)
    return promotions[-1][0].series if promotions else Series(f"C{year % 100:02}-")


def next_count(prefix: str, width: int, in_use: Iterable[str]) -> int:
    """Give the count that follows the highest one in use with this prefix, or 1 if there is none."""
    counts = [0]
    for name in in_use:
        digits = re.search(r"[0-9]+$", name)
        if digits is None:
            continue
        # A prefix that ends in a digit runs into the count.
        for count in (int(digits[0][-MOST_DIGITS:]), int(digits[0][-width:])):
            if number_key(Series(prefix, width=width).number(count)) == number_key(name):
                counts.append(count)
    return max(counts) + 1


def propose_promotion(
    chosen: ChosenPlants, series: Series, dataset: Dataset, facts: Facts, files: Files
) -> tuple[Promotion, list[Message]]:
    """Number, in field order, those of the chosen plants that are not yet clones. The notes name the others.

    Raises InputError if the series cannot serve, or if it would give a name that is in use.
    """
    labels = chosen.labels.reindex(columns=FIELD_LABELS, fill_value="")
    promoted = promoted_already(chosen, facts, files)
    keys = [key for key in chosen.keys if key not in promoted]
    places = labels.loc[keys].to_dict("index")
    keys.sort(key=lambda key: [natural_order(label) for label in places[key].values()])
    numbers = [series.number(series.first + position) for position in range(len(keys))]
    _check_series(series, numbers, names_in_use(dataset, facts))

    families = [places[key]["family"] for key in keys]
    parents = parents_of_families(families, dataset.phenotypes, dataset.pedigree).to_dict("index")
    clones = []
    for number, key, family in zip(numbers, keys, families, strict=True):
        place = {name: label for name, label in places[key].items() if label and name != "family"}
        clones.append(Clone(number, family, parents[family]["mother"], parents[family]["father"], place, key))
    scored = {str(family): int(count) for family, count in labels["family"].value_counts().items()}
    if chosen.file:
        promotion = Promotion(
            series, tuple(clones), chosen.source, scored, chosen.file.file, chosen.file.unticked.options
        )
    else:
        promotion = Promotion(series, tuple(clones), chosen.source, scored)
    earlier = [promoted[key] for key in chosen.keys if key in promoted]
    notes = [Message("clones.promoted_already", count=len(earlier), numbers=sorted(earlier))] if earlier else []
    return promotion, notes


def _check_series(series: Series, numbers: list[str], in_use: Collection[str]) -> None:
    if series.prefix and (len(series.prefix) > LONGEST_PREFIX or not PREFIX.fullmatch(series.prefix)):
        raise InputError(Message("clones.bad_prefix", longest=LONGEST_PREFIX))
    if not 1 <= series.width <= MOST_DIGITS or not 0 <= series.first < 10**MOST_DIGITS:
        raise InputError(Message("clones.bad_count", most=MOST_DIGITS))
    taken = {number_key(name): name for name in sorted(in_use)}
    for number in numbers:
        if SPOILT.fullmatch(number):
            raise InputError(Message("clones.like_a_date", number=number))
        if number_key(number) in taken:
            free = series.number(next_count(series.prefix, series.width, in_use))
            raise InputError(Message("clones.number_taken", number=number, name=taken[number_key(number)], free=free))


def promoted_already(chosen: ChosenPlants, facts: Facts, files: Files) -> dict[str, str]:
    """Give the number of each plant that is a clone already, by its key, even if its file was corrected since."""
    withdrawn = withdrawn_numbers(statement.fact for statement in facts.statements)
    numbers: dict[str, str] = {}
    for promotion, statement in promotions_of(facts):
        clones = [clone for clone in promotion.clones if clone.number not in withdrawn]
        if not clones:
            continue
        families = facts.present_families(list(promotion.scored), statement.version)
        keys = _at_same_place(clones, families, chosen.labels) | _in_same_file(promotion, chosen, files)
        if promotion.source == chosen.source and not chosen.file:
            keys |= {clone.key: clone.key for clone in clones}
        numbers |= {keys[clone.key]: clone.number for clone in clones if clone.key in keys}
    return numbers


def _in_same_file(promotion: Promotion, chosen: ChosenPlants, files: Files) -> dict[str, str]:
    """Follow a promotion's plants into a correction of their file, or into a file with the same scores."""
    if promotion.file is None or chosen.file is None:
        return {}
    with suppress(InputError):
        before = PlantFile(promotion.file, promotion.options).read(files)
        after = chosen.file.read(files)
        is_same_sheet = promotion.options.table.sheet == chosen.file.options.table.sheet
        if promotion.file.sha256 == chosen.file.file.sha256 and is_same_sheet:
            return plants_of_same_rows(before, after)
        matches = same_plants(before, after)
        return matches if promotion.source == chosen.source else _with_same_scores(matches, before, after)
    return {}


def _with_same_scores(matches: dict[str, str], before: Plants, after: Plants) -> dict[str, str]:
    """Keep the matches of plants that have equal scores in both files. Another season may repeat their labels."""
    traits = before.traits.columns.intersection(after.traits.columns)
    old = before.traits.loc[list(matches), traits].map(str).to_numpy()
    new = after.traits.loc[list(matches.values()), traits].map(str).to_numpy()
    are_equal = (old == new).all(axis=1) & (len(traits) > 0)
    return {key: match for (key, match), is_equal in zip(matches.items(), are_equal, strict=True) if is_equal}


def _at_same_place(clones: list[Clone], families: dict[str, str], labels: pd.DataFrame) -> dict[str, str]:
    """Find mother plants in any records, such as those of the ratoon, by their family, place and own label."""
    before = pd.DataFrame(
        [clone.labels | {"family": families.get(clone.family, clone.family)} for clone in clones],
        [clone.key for clone in clones],
    ).fillna("")
    shared = [name for name in FIELD_LABELS if name in before and name in labels and (labels[name] != "").any()]
    is_placed = "plot" in shared or "line" in shared or set(POSITION) <= set(shared)
    if not is_placed or not {"line", "plant"} & set(shared):
        return {}

    def described(table: pd.DataFrame) -> pd.Series:
        plain = {
            label: " ".join(number_key(plain_spelling(label))) for label in pd.unique(table[shared].values.ravel())
        }
        return pd.Series(["\t".join(map(plain.__getitem__, row)) for row in table[shared].values], table.index)

    keys = {place: key for key, place in described(labels).drop_duplicates(keep=False).items()}
    return {key: keys[place] for key, place in described(before).items() if place in keys}


def withdrawing(numbers: Collection[str], reason: str, facts: Facts) -> ClonesWithdrawn:
    """Make the fact that withdraws those of these clones that still stand. Raises InputError if none does."""
    withdrawn = withdrawn_numbers(statement.fact for statement in facts.statements)
    given = [clone.number for promotion, _ in promotions_of(facts) for clone in promotion.clones]
    wanted = set(numbers) - withdrawn
    standing = tuple(number for number in given if number in wanted)
    if not standing:
        raise InputError(Message("clones.none_to_withdraw"))
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(Message("clones.no_reason", longest=LONGEST_REASON))
    return ClonesWithdrawn(standing, reason)
