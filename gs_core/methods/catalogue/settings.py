"""The settings that a model may have: whole numbers, real numbers and named choices."""

import math
from dataclasses import dataclass
from typing import ClassVar, get_args

from gs_core.domain.errors import InputError
from gs_core.domain.language import local_number
from gs_core.domain.messages import Message, phrase, tr
from gs_core.methods.models.choices import YesOrNo

SettingValue = int | float | str
# One model's values, by the setting's name. A choice is held by its name.
Settings = dict[str, SettingValue]
# What a reader is shown for each choice that a setting may have.
CHOICE_WORDS = {
    "no": phrase("no"),
    "yes": phrase("yes"),
    "dosage": phrase("dosage"),
    "one-hot": phrase("one-hot"),
    "frequency": phrase("frequency"),
    "blend": phrase("blend"),
    "start": phrase("start"),
    "none": phrase("none"),
}


@dataclass(frozen=True)
class WholeNumber:
    """A setting that is a count, from `low` to `high`."""

    kind: ClassVar[str] = "whole number"

    name: str
    label: str
    default: int
    low: int
    high: int
    help: str

    def check(self, given: SettingValue, model: str) -> int:
        """Read a number or its text. Raises an InputError, which names the `model`, unless it is whole and in range."""
        value = _as_number(given)
        if not (self.low <= value <= self.high and value.is_integer()):
            raise InputError(
                Message(
                    "model.setting_not_whole",
                    model=model,
                    setting=self.name,
                    low=self.low,
                    high=self.high,
                    given=str(given),
                )
            )
        return int(value)


@dataclass(frozen=True)
class RealNumber:
    """A setting that is any number from `low` to `high`."""

    kind: ClassVar[str] = "real number"

    name: str
    label: str
    default: float
    low: float
    high: float
    help: str

    def check(self, given: SettingValue, model: str) -> float:
        """Read a number or its text. Raises an InputError, which names the `model`, unless it is in range."""
        value = _as_number(given)
        if not self.low <= value <= self.high:
            raise InputError(
                Message(
                    "model.setting_out_of_range",
                    model=model,
                    setting=self.name,
                    low=self.low,
                    high=self.high,
                    given=str(given),
                )
            )
        return value


@dataclass(frozen=True)
class Choice:
    """A setting that is one of some named `choices`. Unless they are given, they are no and yes."""

    kind: ClassVar[str] = "choice"

    name: str
    label: str
    default: str
    help: str
    choices: tuple[str, ...] = get_args(YesOrNo)

    def check(self, given: SettingValue, model: str) -> str:
        """Name the choice that a user gave by name, in any case, or by its position from 0.

        Raises an InputError, which names the `model`, if there is no such choice.
        """
        word = str(given).strip().casefold()
        for position, choice in enumerate(self.choices):
            if word in (choice, str(position)):
                return choice
        raise InputError(
            Message(
                "model.setting_not_a_choice", model=model, setting=self.name, choices=self.choices, given=str(given)
            )
        )


Setting = WholeNumber | RealNumber | Choice


def shown(value: SettingValue) -> str:
    """Write a setting's value for a reader: a choice by name, and a number without trailing zeros."""
    return tr(CHOICE_WORDS[value]) if isinstance(value, str) else local_number(value, "g")


def _as_number(given: SettingValue) -> float:
    """Convert a value to a number. Text that is no number gives NaN, which lies in no range."""
    try:
        return float(given)
    except ValueError:
        return math.nan
