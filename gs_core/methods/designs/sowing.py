"""What is to be sown at one site, and the checks that it can be."""

import math
from dataclasses import dataclass

import numpy as np

from gs_core.domain.designs import RESOLVABLE, FieldDesign, Ground
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message

MOST_ENTRIES = 5_000
MOST_PLOTS = 20_000
MOST_REPLICATES = 50
# The search inverts a matrix with a row for each block, or for each row and column of each replicate.
MOST_BLOCKS = 2_000
MOST_GROUND_PLOTS = 250_000


@dataclass(frozen=True, eq=False)
class Sowing:
    """One site's entries, design and ground. `copies` and `is_check` have a value for each entry.

    `copies` are the entries' plots: all equal in a resolvable design, and in an augmented one 1 for tests and the
    number of blocks for checks. Without a `ground` or a `block_size`, one is chosen. `block_size` applies to alpha and
    partially replicated designs. With `fillers`, spare plots within the trial's rectangle are listed too.

    `kinship` is entries × entries, on any scale. A `quick` search is short, and serves to compare designs.
    """

    design: FieldDesign
    copies: np.ndarray
    is_check: np.ndarray
    ground: Ground | None = None
    block_size: int | None = None
    fillers: bool = True
    kinship: np.ndarray | None = None
    quick: bool = False


def plots_needed(sowing: Sowing) -> int:
    """The number of usable plots that the entries take up."""
    return int(np.sum(sowing.copies))


def check_sowing(sowing: Sowing) -> None:
    """Raise `InputError` if the copies do not suit the design, pass a limit, or do not fit on the ground."""
    n_entries = len(sowing.copies)
    if n_entries < 2:
        raise InputError(Message("sowing.too_few_entries"))
    if n_entries > MOST_ENTRIES:
        raise InputError(Message("sowing.too_many_entries", entries=n_entries, most=MOST_ENTRIES))
    if sowing.copies.min() < 1:
        raise InputError(Message("sowing.entry_without_plot"))
    if plots_needed(sowing) > MOST_PLOTS:
        raise InputError(Message("sowing.too_many_plots", plots=plots_needed(sowing), most=MOST_PLOTS))
    if sowing.design in RESOLVABLE:
        _check_replicates(sowing)
    if sowing.design == "augmented":
        _check_augmented(sowing)
    if sowing.ground is not None:
        _check_ground(sowing.ground)
        _check_room(sowing, sowing.ground)


def _check_replicates(sowing: Sowing) -> None:
    if np.ptp(sowing.copies) > 0:
        raise InputError(Message("sowing.unequal_replicates"))
    if sowing.copies[0] == 1 and sowing.design != "rcbd":
        raise InputError(Message("sowing.one_replicate"))
    if sowing.copies[0] > MOST_REPLICATES:
        raise InputError(Message("sowing.too_many_replicates", most=MOST_REPLICATES))


def _check_augmented(sowing: Sowing) -> None:
    of_checks = sowing.copies[sowing.is_check]
    if len(of_checks) == 0:
        raise InputError(Message("sowing.augmented_without_checks"))
    if np.ptp(of_checks) > 0 or (sowing.copies[~sowing.is_check] > 1).any():
        raise InputError(Message("sowing.not_augmented"))
    if of_checks[0] > MOST_BLOCKS:
        raise InputError(Message("sowing.too_many_blocks", most=MOST_BLOCKS))


def _check_ground(ground: Ground) -> None:
    if min(ground.rows, ground.columns) < 1 or ground.rows * ground.columns > MOST_GROUND_PLOTS:
        raise InputError(
            Message("sowing.ground_size", rows=ground.rows, columns=ground.columns, most=MOST_GROUND_PLOTS)
        )
    for row, column in ground.unusable:
        if not (1 <= row <= ground.rows and 1 <= column <= ground.columns):
            raise InputError(
                Message("sowing.unusable_outside", row=row, column=column, rows=ground.rows, columns=ground.columns)
            )


def _check_room(sowing: Sowing, ground: Ground) -> None:
    lacking = plots_needed(sowing) - ground.n_usable
    if lacking > 0:
        raise InputError(
            Message(
                "sowing.too_few_plots",
                needed=plots_needed(sowing),
                usable=ground.n_usable,
                rows=ground.rows + math.ceil(lacking / ground.columns),
                columns=ground.columns + math.ceil(lacking / ground.rows),
                instead=_what_fits(sowing, ground.n_usable),
            )
        )


def _what_fits(sowing: Sowing, n_usable: int) -> list[Message]:
    """The largest trials of the same kind that fit on so many plots."""
    n_entries = len(sowing.copies)
    fits = []
    if sowing.design in RESOLVABLE:
        n_replicates = int(sowing.copies[0])
        if n_usable // n_entries >= (1 if sowing.design == "rcbd" else 2):
            fits.append(Message("sowing.replicates_that_fit", count=n_usable // n_entries, entries=n_entries))
        if n_usable // n_replicates >= 2:
            fits.append(Message("sowing.entries_that_fit", entries=n_usable // n_replicates, count=n_replicates))
        return fits
    lacking = plots_needed(sowing) - n_usable
    if lacking < (sowing.copies[~sowing.is_check] == 1).sum():
        fits.append(Message("sowing.fewer_entries_fit", entries=n_entries - lacking))
    if n_usable > n_entries:
        fits.append(Message("sowing.repeats_that_fit", count=n_usable - n_entries))
    return fits
