"""From the numbers in a genotype file to dosages between 0 and the ploidy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase

CodingName = Literal["dosage", "centred", "binary", "dart"]
CODINGS: dict[CodingName, str] = {
    "dosage": phrase("0 to the ploidy"),
    "centred": "-1/0/1",
    "binary": "0/1",
    "dart": phrase("DArT's 0/2/1"),
}
MAX_PLOIDY = 32
# Regression-based imputation overshoots the range a little.
OVERSHOOT = 0.25


@dataclass(frozen=True)
class Coding:
    """How the numbers in a genotype file stand for dosages."""

    name: CodingName
    ploidy: int

    @property
    def bounds(self) -> tuple[int, int]:
        """The lowest and the highest number that the file may hold."""
        return {"dosage": (0, self.ploidy), "centred": (-1, 1), "binary": (0, 1), "dart": (0, 2)}[self.name]

    def dosages(self, values: np.ndarray) -> np.ndarray:
        """Convert the file's numbers to dosages between 0 and the ploidy."""
        low, high = self.bounds
        if self.name == "dart":
            # 1 is the SNP homozygote, and 2 the heterozygote.
            values = np.where(values > 0, 3 - values, values)
        return (np.clip(values, low, high) - low) * (self.ploidy / (high - low))

    def __str__(self) -> str:
        return f"0 to {self.ploidy}" if self.name == "dosage" else f"{CODINGS[self.name]}, read as 0 to {self.ploidy}"


def coding_in_words(coding: str) -> Message:
    """Turn the text of a `Coding`, by which readings and saved models are compared, into a message."""
    name, _, ploidy = coding.rpartition("0 to ")
    if not name:
        return Message("coding.dosages", ploidy=ploidy)
    return Message("coding.converted", name=name.removesuffix(", read as "), ploidy=ploidy)


def find_coding(
    values: np.ndarray,
    counts: np.ndarray,
    *,
    name: CodingName | None,
    ploidy: int | None,
    locate: Callable[[np.ndarray], Message],
) -> Coding:
    """Find the coding of a file whose distinct `values` (NaN if missing) occur `counts` times.

    A `name` or a `ploidy` that the user gave is only checked. `locate` names the first cell whose value is marked in a
    mask over `values`.

    `locate` names the first cell whose value is marked in a mask over `values`.
    """
    if ploidy is not None and not 1 <= ploidy <= MAX_PLOIDY:
        raise InputError(Message("coding.bad_ploidy", most=MAX_PLOIDY))
    called = ~np.isnan(values)
    fractional = called & (values != np.rint(values))
    # A stray 1.5 among whole calls is a slip or an average, and says nothing of the range.
    slack = np.where(fractional, OVERSHOOT, 0)
    low = np.nanmin(values + slack)
    high = np.nanmax(values - slack)
    if name is None:
        if low < 0 and high <= 1:
            name = "centred"
        elif np.nanmax(values) <= 1:
            name = "binary"
        else:
            name = "dosage"
    if ploidy is None:
        ploidy = 2 if name != "dosage" or high <= 2 else _polyploid_level(values, counts, high, locate)
    coding = Coding(name, ploidy)
    outside = (values + slack < coding.bounds[0]) | (values - slack > coding.bounds[1])
    if outside.any():
        raise InputError(Message("coding.outside", cell=locate(outside), coding=coding_in_words(str(coding))))
    return coding


def _polyploid_level(
    values: np.ndarray, counts: np.ndarray, high: float, locate: Callable[[np.ndarray], Message]
) -> int:
    """Infer the ploidy of dosages that exceed 2 from the highest dosage, `high`, or raise InputError.

    The ploidy must be even, every dosage from 2 up to it must occur, and over 0.5% of the calls must exceed 2.
    Otherwise the data may be diploid, with a number as the code for a missing call. `counts` says how often each value
    occurs.
    """
    called = ~np.isnan(values)
    level = math.ceil(high)
    seen = set(np.rint(values[called]))
    common = counts[values > 2].sum() > 0.005 * counts[called].sum()
    if common and level <= MAX_PLOIDY and level % 2 == 0 and seen.issuperset(range(2, level)):
        return level
    raise InputError(Message("coding.not_polyploid", cell=locate(values == np.nanmax(values))))
