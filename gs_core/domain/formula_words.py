"""Splits a formula, as a breeder types it, into traits, numbers, functions and signs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message

LONGEST_FORMULA = 1000
MOST_WORDS = 200
# Each function's spellings lead to the one that is shown.
FUNCTIONS = {
    "min": "min", "max": "max", "abs": "abs", "sqrt": "sqrt", "exp": "exp", "ln": "ln", "log": "ln", "log10": "log10",
}  # fmt: skip
SIGNS = {
    "**": "^", "^": "^", "*": "*", "×": "*", "·": "*", "/": "/", "÷": "/", "+": "+",
    "-": "-", "\u2212": "-", "\u2013": "-", "(": "(", ")": ")", ",": ",", ";": ",",
}  # fmt: skip
SUPERSCRIPTS = {"²": "2", "³": "3"}
QUOTED = re.compile(r'"((?:[^"]|"")*)"|“([^”]*)”|`([^`]*)`|\'([^\']*)\'')
NUMBER = re.compile(r"(?:[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# 1,000 and 1.000 are a thousand in one country, and one in another.
THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3}|\.000)")
CALL = re.compile(r"(\w+) ?(?=\()")
TIMES = re.compile(r"[xX](?![^\W0-9])")
UNKNOWN_NAME = re.compile(r"\w[\w. ]*")
# A unit in brackets, or the ontology's ID that Breedbase puts after a bar.
HEADING_END = re.compile(r" ?(?:\(.*\)|\[.*\]|\|.*)$")


@dataclass(frozen=True)
class Word:
    """One part of a formula, in its standard spelling. A trait is spelled as its heading is."""

    kind: Literal["trait", "number", "function", "sign"]
    text: str

    @property
    def ends_a_value(self) -> bool:
        """Whether a sign such as + or * may follow."""
        return self.kind in ("trait", "number") or self == Word("sign", ")")


def words_in_formula(typed: str, traits: Sequence[str], own_name: str = "") -> tuple[Word, ...]:
    """Split a formula over these traits into its words. Raises InputError for whatever is unknown or ambiguous.

    A trait's name needs no quotes, whatever signs it holds, because the longest name that fits is taken. Letter case
    and accents do not count, and a unit in brackets may be left off. A name in quotes may be that of no trait.
    `own_name` is that of the trait which the formula gives. It is recognised, but never suggested.
    """
    if len(typed) > LONGEST_FORMULA:
        raise InputError(Message("formula.too_long", letters=LONGEST_FORMULA, words=MOST_WORDS))
    rest = clean(typed).removeprefix("=").strip()
    spellings = _spellings([*traits, own_name] if own_name else traits)
    words: list[Word] = []
    while rest:
        found, length = _next_words(rest, words, spellings, own_name, commas_part_values=";" not in typed)
        words += found
        rest = rest[length:].lstrip()
        if len(words) > MOST_WORDS:
            raise InputError(Message("formula.too_long", letters=LONGEST_FORMULA, words=MOST_WORDS))
    return tuple(words)


def _next_words(
    rest: str, before: Sequence[Word], spellings: dict[str, list[str]], own_name: str, *, commas_part_values: bool
) -> tuple[list[Word], int]:
    """Read the start of what is left of a formula. Give its words, and the number of letters that they take."""
    if quoted := QUOTED.match(rest):
        name = next(group for group in quoted.groups() if group is not None).replace('""', '"')
        return [Word("trait", _one_trait(name, spellings.get(_folded(name), [name])))], quoted.end()
    if before and before[-1].ends_a_value and TIMES.match(rest):
        return [Word("sign", "*")], 1
    name = _longest_name(rest, spellings)
    call = CALL.match(rest)
    if call and call[1].lower() in FUNCTIONS and len(name) <= call.end():
        return [Word("function", FUNCTIONS[call[1].lower()])], call.end()
    number = NUMBER.match(rest)
    if number and len(name) <= number.end():
        return [_number(number[0], commas_part_values and _is_in_a_list(before))], number.end()
    if name:
        return [Word("trait", _one_trait(rest[: len(name)], spellings[name]))], len(name)
    if rest[0] in SUPERSCRIPTS:
        return [Word("sign", "^"), Word("number", SUPERSCRIPTS[rest[0]])], 1
    if sign := next((sign for sign in SIGNS if rest.startswith(sign)), None):
        return [Word("sign", SIGNS[sign])], len(sign)
    if unknown := UNKNOWN_NAME.match(rest):
        traits = dict.fromkeys(trait for alike in spellings.values() for trait in alike if trait != own_name)
        functions = dict.fromkeys(FUNCTIONS.values())
        raise InputError(Message("formula.unknown_name", name=unknown[0].strip(), traits=traits, functions=functions))
    raise InputError(Message("formula.unknown_sign", sign=rest[0]))


def _folded(text: str) -> str:
    """Drop letter case and accents, and take an underscore for a space. The text keeps its length."""
    return "".join(unicodedata.normalize("NFD", letter.lower())[0] for letter in text).replace("_", " ")


def _spellings(traits: Sequence[str]) -> dict[str, list[str]]:
    """List, for each folded name, the traits that it may mean. A whole heading comes before a shortened one."""
    whole = defaultdict(list)
    shortened = defaultdict(list)
    for trait in dict.fromkeys(traits):
        whole[_folded(trait)].append(trait)
        shortened[_folded(HEADING_END.sub("", trait) or trait)].append(trait)
    return {**shortened, **whole}


def _longest_name(rest: str, spellings: dict[str, list[str]]) -> str:
    """Find the longest folded name with which the text starts, other than in the middle of a word. "" if none."""
    folded = _folded(rest)
    fitting = []
    for name in spellings:
        following = rest[len(name) : len(name) + 1]
        goes_on = (following.isalnum() or following == "_") and following not in SUPERSCRIPTS
        if folded.startswith(name) and any(map(str.isalpha, name)) and not (goes_on and name[-1].isalnum()):
            fitting.append(name)
    return max(fitting, key=len, default="")


def _one_trait(typed: str, candidates: list[str]) -> str:
    """Choose among the traits that a name may mean. Of several, only one spelled exactly so will do."""
    if typed in candidates:
        return typed
    if len(candidates) > 1:
        raise InputError(Message("formula.several_traits", name=typed, traits=candidates))
    return candidates[0]


def _number(typed: str, comma_may_part_values: bool) -> Word:
    """Read a number with a decimal point or comma, and refuse one that could be read in two ways."""
    if "," in typed and comma_may_part_values:
        with_point = typed.replace(",", ".")
        raise InputError(Message("formula.comma_in_list", number=typed, one=with_point, two=typed.replace(",", "; ")))
    if THOUSANDS_OR_DECIMALS.fullmatch(typed):
        decimal = f"{float(typed.replace(',', '.')):g}"
        raise InputError(Message("formula.thousands", number=typed, large=re.sub("[.,]", "", typed), small=decimal))
    return Word("number", typed.replace(",", "."))


def _is_in_a_list(before: Sequence[Word]) -> bool:
    """Whether the innermost bracket that these words leave open is that of min or max."""
    opened_by: list[Word | None] = []
    for previous, word in zip((None, *before), before, strict=False):
        if word == Word("sign", "("):
            opened_by.append(previous)
        elif word == Word("sign", ")") and opened_by:
            opened_by.pop()
    return bool(opened_by) and opened_by[-1] in (Word("function", "min"), Word("function", "max"))
