"""What a user has settled about a phenotype file."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, CHECK, PARENT
from gs_core.ingest.tables.entry_types import usual_entry_type
from gs_core.ingest.tables.filters import RowFilter
from gs_core.ingest.tables.roles import Role
from gs_core.ingest.tables.table import TableOptions


@dataclass(frozen=True)
class SameTrait:
    """A column, times `factor`, is this `trait`. With the column's own name, it stays a trait apart."""

    trait: str
    factor: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.factor < np.inf:
            raise InputError(Message("trait.factor_not_positive"))


@dataclass(frozen=True)
class PhenotypeOptions:
    """What the user has settled about a phenotype file.

    `entry_types` says what some values of the entry-type column mean. `checks` and `parents` list all the values that
    mean those; None leaves them to the usual words.

    `stacked` names a long table's columns of trait names and values. With `one_trait`, the trait columns are that trait
    in different environments. With `sheet_is_environment`, the sheet's name joins the environment's. `classes` lists,
    for a trait in words, its classes from the lowest.

    `year` and `location` each name a column, or are `FROM_NAMES` or `NOWHERE`; None leaves them to a proposal. They
    stand beside `roles`, because one column may name the environment and give its year as well.

    `same_traits` joins columns to traits of other files. Files that are `one_trial` are not kept apart as seasons.

    Where a returned field book names another line than its design, `sown` says which is right, by `sowing_key`.
    `units` are those that the file's source gave its traits.
    """

    table: TableOptions = field(default_factory=TableOptions)
    roles: dict[str, Role] = field(default_factory=dict)
    filters: tuple[RowFilter, ...] = ()
    checks: tuple[str, ...] | None = None
    parents: tuple[str, ...] | None = None
    stacked: tuple[str, ...] = ()
    one_trait: str | None = None
    sheet_is_environment: bool = False
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    year: str | None = None
    location: str | None = None
    entry_types: dict[str, str] = field(default_factory=dict)
    same_traits: dict[str, SameTrait] = field(default_factory=dict)
    one_trial: bool = False
    sown: dict[str, Literal["book", "file"]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)


def entry_type(value: str, options: PhenotypeOptions) -> str | None:
    """Give the entry type that the user says a value means, or else its usual one. None if neither tells."""
    if value in options.entry_types:
        return options.entry_types[value]
    usual = usual_entry_type(value)
    for kind, chosen in ((CHECK, options.checks), (PARENT, options.parents)):
        if chosen is not None and value in chosen:
            return kind
        if chosen is not None and usual == kind:
            usual = CANDIDATE
    return usual or (None if options.checks is None else CANDIDATE)
