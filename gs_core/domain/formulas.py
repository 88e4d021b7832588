"""Arithmetic over traits, such as `"Cane yield" * "Brix" / 100`.

Python's parser orders the operations, and sees only placeholders, known functions and signs. Nothing is executed:
the tree is walked, and each operation is looked up in a table.
"""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.formula_words import Word, words_in_formula
from gs_core.domain.messages import Message

HIGHEST_POWER = 100
OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
OF_ONE_VALUE: dict[str, np.ufunc] = {"abs": np.abs, "sqrt": np.sqrt, "exp": np.exp, "ln": np.log, "log10": np.log10}
OF_SEVERAL_VALUES: dict[str, np.ufunc] = {"min": np.minimum, "max": np.maximum}
OPENING = Word("sign", "(")
CLOSING = Word("sign", ")")


@dataclass(frozen=True)
class Formula:
    """The words of a formula that can be worked out."""

    words: tuple[Word, ...]

    @classmethod
    def read(cls, typed: str, traits: Sequence[str] = (), own_name: str = "") -> "Formula":
        """Read a formula over these traits, or raise InputError. One that `str` wrote needs no list of traits.

        `own_name` is that of the trait which the formula gives.
        """
        formula = cls(words_in_formula(typed, traits, own_name))
        if not formula.inputs:
            raise InputError(Message("formula.no_trait"))
        if formula.words.count(OPENING) != formula.words.count(CLOSING):
            raise InputError(Message("formula.brackets"))
        for first, second in pairwise(formula.words):
            if first.ends_a_value and (second.kind != "sign" or second == OPENING):
                raise InputError(Message("formula.sign_missing", first=first.text, second=second.text))
        # Working it out for no plots finds every other fault.
        formula.worked_out(pd.DataFrame(columns=list(formula.inputs), dtype=float))
        return formula

    def __str__(self) -> str:
        text = ""
        previous = None
        for word in self.words:
            if word.kind == "trait":
                text += '"' + word.text.replace('"', '""') + '"'
            elif word.text == ",":
                text += ", "
            elif word.text in ("+", "-", "*", "/") and previous and previous.ends_a_value:
                text += f" {word.text} "
            else:
                text += word.text
            previous = word
        return text

    @property
    def inputs(self) -> tuple[str, ...]:
        """The traits that the formula names, each once."""
        return tuple(dict.fromkeys(word.text for word in self.words if word.kind == "trait"))

    def carried(self, present_name: Callable[[str], str], converted_by: Callable[[str], float]) -> "Formula":
        """Give the formula that has the same values after its traits were renamed, or multiplied by some factor."""
        words = []
        for word in self.words:
            if word.kind != "trait":
                words.append(word)
                continue
            trait = Word("trait", present_name(word.text))
            factor = converted_by(word.text)
            if factor == 1:
                words.append(trait)
            else:
                words += [OPENING, trait, Word("sign", "/"), Word("number", f"{factor:.12g}"), CLOSING]
        return Formula(tuple(words))

    def worked_out(self, values: pd.DataFrame) -> pd.Series:
        """Work the formula out for each row. It is NaN where an input is, or where any step has no finite result."""
        operands: dict[str, np.ndarray] = {}
        parts = []
        for word in self.words:
            if word.kind in ("sign", "function"):
                parts.append("**" if word.text == "^" else word.text)
                continue
            parts.append(f"x{len(operands)}")
            operands[parts[-1]] = np.asarray(values[word.text] if word.kind == "trait" else word.text, dtype=float)
        try:
            tree = ast.parse(" ".join(parts), mode="eval").body
        except SyntaxError as error:
            raise InputError(Message("formula.malformed")) from error
        with np.errstate(all="ignore"):
            return pd.Series(_value_of(tree, operands), values.index, dtype=float)


def _value_of(node: ast.expr, operands: dict[str, np.ndarray]) -> np.ndarray:
    """Work out one branch of a formula's tree, and refuse any that is not plain arithmetic."""
    match node:
        case ast.Name(id=name) if name in operands:
            return operands[name]
        case ast.UnaryOp(op=sign, operand=operand):
            return _applied(OPERATORS[type(sign)], _value_of(operand, operands))
        case ast.BinOp(left=left, op=sign, right=right):
            first = _value_of(left, operands)
            second = _value_of(right, operands)
            if isinstance(sign, ast.Pow) and second.ndim == 0 and not abs(second) <= HIGHEST_POWER:
                raise InputError(Message("formula.power_too_high", most=HIGHEST_POWER))
            return _applied(OPERATORS[type(sign)], first, second)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return _called(name, [_value_of(argument, operands) for argument in arguments])
    raise InputError(Message("formula.malformed"))


def _called(function: str, arguments: list[np.ndarray]) -> np.ndarray:
    """Apply a function, and refuse the wrong number of values."""
    if function in OF_SEVERAL_VALUES:
        if len(arguments) < 2:
            raise InputError(Message("formula.takes_several", function=function))
        return reduce(OF_SEVERAL_VALUES[function], arguments)
    if len(arguments) != 1:
        raise InputError(Message("formula.takes_one", function=function))
    return _applied(OF_ONE_VALUE[function], arguments[0])


def _applied(operation: np.ufunc, *arguments: np.ndarray) -> np.ndarray:
    """Take one step. What is missing or infinite gives NaN, even where numpy has a limit, as for NaN^0 or 1/inf."""
    result = operation(*arguments)
    is_known = np.isfinite(result)
    for argument in arguments:
        is_known = is_known & np.isfinite(argument)
    return np.where(is_known, result, np.nan)
