"""What the user has said of a project's plots and traits, and what that means for any version of its data.

A fact is stated in the names and record keys of the version that the user was looking at. Facts are only ever added,
and a later one overrules an earlier one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from gs_core.domain.messages import Message
from gs_core.domain.traits import Direction, Trait
from gs_core.features.data.identities.changes import changed_values
from gs_core.features.data.identities.snapshot import Snapshot
from gs_core.features.data.traits import unit_in_heading


@dataclass(frozen=True)
class Exclusions:
    """Of the plots in one version of the data, exactly these `records` are to be left out for this trait."""

    trait: str
    records: tuple[str, ...]


@dataclass(frozen=True)
class TraitDirection:
    """More or less of this trait is better."""

    trait: str
    direction: Direction


@dataclass(frozen=True)
class TraitUnit:
    """This trait is in this unit, whatever its heading says."""

    trait: str
    unit: str


Fact = Exclusions | TraitDirection | TraitUnit
# The names under which facts are stored.
FACT_KINDS: dict[str, type[Fact]] = {"exclusions": Exclusions, "direction": TraitDirection, "unit": TraitUnit}
F = TypeVar("F", bound=Fact)


@dataclass(frozen=True)
class Statement:
    """A fact with the number of the data version in which it was stated, by whom, and when in Unix time."""

    fact: Fact
    version: int
    actor: str
    created: float


@dataclass(frozen=True)
class ExcludedPlots:
    """The record keys of a trait's excluded plots in one version of the data, and what the user should know of them."""

    records: tuple[str, ...] = ()
    notes: tuple[Message, ...] = ()


class Facts:
    """A project's statements, the oldest first, as they apply to one `version` of its data.

    `snapshot_of` gives any version's snapshot by its number. It is called only when that version is needed.
    """

    def __init__(self, statements: Sequence[Statement], version: int, snapshot_of: Callable[[int], Snapshot]) -> None:
        self.statements = statements
        self.version = version
        self.snapshot_of = snapshot_of
        self._excluded: dict[str, ExcludedPlots] = {}
        self._carried: dict[tuple[str, ...], tuple[str, ...]] = {}

    def trait_name(self, name: str) -> str:
        """Give the present name of a trait, from its name in this or any earlier version."""
        return self.snapshot_of(self.version).trait(name) if self.version > 1 else name

    def line_name(self, name: str) -> str:
        """Give the present name of a line, from its name in this or any earlier version."""
        return self.snapshot_of(self.version).line(name) if self.version > 1 else name

    def _about(self, trait: str, kind: type[F]) -> list[tuple[F, int]]:
        """List the facts of one kind about a trait, each with the version in which it was stated."""
        return [
            (statement.fact, statement.version)
            for statement in self.statements
            if isinstance(statement.fact, kind) and self.trait_name(statement.fact.trait) == trait
        ]

    def direction(self, trait: str) -> Direction | None:
        """Say whether more or less of a trait is better. None if the user has not said."""
        stated = self._about(trait, TraitDirection)
        return stated[-1][0].direction if stated else None

    def unit(self, heading: str) -> str:
        """Give the unit of the trait that has or had this heading, or "" if that is unknown.

        A unit that was stated under one heading does not hold under another, which may stand for converted values.
        """
        stated = [fact for fact, _ in self._about(self.trait_name(heading), TraitUnit) if fact.trait == heading]
        return stated[-1].unit if stated else unit_in_heading(heading)

    def described(self, trait: Trait) -> Trait:
        """Add what the user has said to a trait as the files describe it."""
        return replace(trait, unit=self.unit(trait.name), direction=self.direction(trait.name))

    def traits_with_exclusions(self) -> list[str]:
        """List the traits for which the user has ever excluded or restored a plot."""
        stated = [statement.fact for statement in self.statements if isinstance(statement.fact, Exclusions)]
        return list(dict.fromkeys(self.trait_name(fact.trait) for fact in stated))

    def excluded(self, trait: str) -> ExcludedPlots:
        """Find the plots that are excluded for a trait, wherever their records now stand."""
        if trait not in self._excluded:
            self._excluded[trait] = self._find_excluded(trait)
        return self._excluded[trait]

    def _find_excluded(self, trait: str) -> ExcludedPlots:
        stated = self._about(trait, Exclusions)
        if not any(fact.records for fact, _ in stated):
            return ExcludedPlots()
        plot_ids: set[int] = set()
        for fact, version in stated:
            snapshot = self.snapshot_of(version)
            measured = snapshot.plots.values.reindex(columns=[fact.trait])[fact.trait].notna()
            plot_ids -= set(snapshot.ids.loc[measured, "plot_id"].tolist())
            plot_ids |= snapshot.plot_ids(fact.records)
        now = self.snapshot_of(self.version)
        records = tuple(now.ids.index[now.ids["plot_id"].isin(plot_ids)])
        last_version = stated[-1][1]
        if last_version == self.version:
            return ExcludedPlots(records)
        return ExcludedPlots(records, _changes_to(plot_ids, trait, self.snapshot_of(last_version), now))

    def carried_if_unchanged(self, records: tuple[str, ...]) -> tuple[str, ...]:
        """Replace the keys of earlier versions' records by their present keys, where no value has changed since.

        Any other key stays as it is. This suits a record that was kept as typed, since a new value was never judged.
        """
        if not records or self.version == 1:
            return records
        if records not in self._carried:
            self._carried[records] = self._carry(records)
        return self._carried[records]

    def _carry(self, records: tuple[str, ...]) -> tuple[str, ...]:
        present = {record: record for record in records}
        now = self.snapshot_of(self.version)
        unplaced = {record for record in present if record not in now.ids.index}
        for version in range(self.version - 1, 0, -1):
            if not unplaced:
                break
            then = self.snapshot_of(version)
            plot_ids = then.ids.loc[then.ids.index.intersection(list(unplaced)), "plot_id"]
            changed = set(changed_values(then, now).dropna(subset="before")["record"])
            for record, present_record in plot_ids.map(now.records).dropna().items():
                if present_record not in changed:
                    present[record] = present_record
            unplaced -= set(plot_ids.index)
        return tuple(dict.fromkeys(present.values()))


def _changes_to(excluded: set[int], trait: str, then: Snapshot, now: Snapshot) -> tuple[Message, ...]:
    """Tell of the excluded plots that have a new value, or are gone, since the user last chose which to exclude."""
    notes = []
    changed = changed_values(then, now).dropna(subset=["before", "now"])
    is_excluded = changed["record"].map(now.ids["plot_id"]).isin(excluded)
    corrected = changed[is_excluded & (changed["trait"] == trait)]
    if len(corrected):
        first = corrected.iloc[0]
        notes.append(
            Message(
                "exclusions.corrected",
                count=len(corrected),
                trait=trait,
                file=first["file"],
                row=first["row"],
                before=first["before"],
                now=first["now"],
            )
        )
    is_gone = then.ids["plot_id"].isin(excluded) & ~then.ids["plot_id"].isin(now.ids["plot_id"])
    if is_gone.any():
        lines = then.plots.labels.loc[is_gone, "line"].unique()
        notes.append(Message("exclusions.gone", count=is_gone.sum(), trait=trait, lines=lines))
    return tuple(notes)
