"""What the user has said of a project's plots, trials, lines and traits, and what it means for any version of the data.

A fact is stated in the names and record keys of the version that the user was looking at. Facts are only ever added,
and a later one overrules an earlier one.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from gs_core.domain.messages import Message
from gs_core.domain.traits import Direction, Target, Trait
from gs_core.features.data.decisions import Meeting, Stages
from gs_core.features.data.derived import DerivedTrait, present_derived_traits, with_derived
from gs_core.features.data.files import DataSpec, Origin, TrialSet
from gs_core.features.data.identities.changes import changed_values, renamed_labels, unit_factor
from gs_core.features.data.identities.snapshot import Snapshot
from gs_core.features.data.left_out import LeftOutTrial, TrialsLeftOut, still_left_out
from gs_core.features.data.promotions import ClonesWithdrawn, Promotion, withdrawn_numbers
from gs_core.features.data.statuses import DROPPED_STATUS, StatedStatus
from gs_core.features.data.traits import unit_in_heading


@dataclass(frozen=True)
class Exclusions:
    """These `records` are to be left out for this trait, and those `restored` are to count again."""

    trait: str
    records: tuple[str, ...]
    restored: tuple[str, ...] = ()


@dataclass(frozen=True)
class TraitDirection:
    """More or less of this trait is better, or a value near its `optimum`."""

    trait: str
    direction: Direction
    optimum: float | None = None


@dataclass(frozen=True)
class TraitUnit:
    """This trait is in this unit, whatever its heading says."""

    trait: str
    unit: str


@dataclass(frozen=True)
class NamedChecks:
    """These lines are checks or, without `are_checks`, what the files say that they are."""

    lines: tuple[str, ...]
    are_checks: bool = True


@dataclass(frozen=True)
class LineStatus:
    """These lines are kept or dropped, whatever the trials suggest. With no `status`, the trials decide again."""

    lines: tuple[str, ...]
    status: StatedStatus | None

    @property
    def statuses(self) -> dict[str, StatedStatus | None]:
        """The status of each of the lines."""
        return dict.fromkeys(self.lines, self.status)


# A `TrialSet` replaces any earlier one of its name, and an empty one removes that.
Fact = (
    Exclusions
    | TraitDirection
    | TraitUnit
    | NamedChecks
    | LineStatus
    | TrialSet
    | Stages
    | Meeting
    | TrialsLeftOut
    | DerivedTrait
    | Promotion
    | ClonesWithdrawn
)
# The names under which facts are stored.
FACT_KINDS: dict[str, type[Fact]] = {
    "exclusions": Exclusions,
    "direction": TraitDirection,
    "unit": TraitUnit,
    "checks": NamedChecks,
    "status": LineStatus,
    "trial set": TrialSet,
    "stages": Stages,
    "meeting": Meeting,
    "left out": TrialsLeftOut,
    "derived trait": DerivedTrait,
    "promotion": Promotion,
    "clones withdrawn": ClonesWithdrawn,
}
F = TypeVar("F", bound=Fact)
TraitFact = TypeVar("TraitFact", Exclusions, TraitDirection, TraitUnit)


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
    `files_by_version` has the files of every version, the oldest first.
    """

    def __init__(
        self,
        statements: Sequence[Statement],
        version: int,
        snapshot_of: Callable[[int], Snapshot],
        files_by_version: Sequence[DataSpec] = (),
    ) -> None:
        self.statements = statements
        self.version = version
        self.snapshot_of = snapshot_of
        self.files_by_version = files_by_version
        self._excluded: dict[str, ExcludedPlots] = {}
        self._carried: dict[tuple[str, ...], tuple[str, ...]] = {}

    def trait_name(self, name: str) -> str:
        """Give the present name of a trait, from its name in this or any earlier version."""
        return self.snapshot_of(self.version).trait(name) if self.version > 1 else name

    def line_name(self, name: str) -> str:
        """Give the present name of a line, from its name in this or any earlier version."""
        return self.snapshot_of(self.version).line(name) if self.version > 1 else name

    def _of_kind(self, kind: type[F]) -> list[tuple[F, int]]:
        """List the facts of one kind, each with the version in which it was stated."""
        return [
            (statement.fact, statement.version) for statement in self.statements if isinstance(statement.fact, kind)
        ]

    def _about(self, trait: str, kind: type[TraitFact]) -> list[tuple[TraitFact, int]]:
        """List the facts of one kind about a trait, each with the version in which it was stated."""
        return [(fact, version) for fact, version in self._of_kind(kind) if self.trait_name(fact.trait) == trait]

    def applied_to(self, data: DataSpec) -> DataSpec:
        """Add what the user has said of their records to this version's files, so that every analysis obeys it."""
        excluded = {trait: self.excluded(trait).records for trait in self.traits_with_exclusions()}
        stated = replace(
            data,
            checks=self.checks,
            excluded={trait: keys for trait, keys in excluded.items() if keys},
            left_out=tuple(entry.in_spec for entry in self.left_out_trials),
            derived={},
            clones=self._origins(before=self.version),
        )
        return with_derived(stated, self.derived_traits)

    @cached_property
    def clones(self) -> dict[str, Origin]:
        """The clones that were promoted and not withdrawn, by their present names."""
        return {clone.line: clone for clone in self._origins(before=self.version + 1) if not clone.is_withdrawn}

    def _origins(self, before: int) -> tuple[Origin, ...]:
        """List the clones that were promoted before a version of the data, with all names as they now are.

        No clone takes the name of an existing line, so the data in which it was promoted cannot name it.
        """
        withdrawn = withdrawn_numbers(statement.fact for statement in self.statements)
        origins = []
        for promotion, version in self._of_kind(Promotion):
            if version >= before:
                continue
            families = self.present_families(list(promotion.scored), version)
            for clone in promotion.clones:
                line, mother, father = map(self.line_name, (clone.number, clone.mother, clone.father))
                family = families.get(clone.family, clone.family)
                origins.append(Origin(line, family, mother, father, clone.number in withdrawn))
        return tuple(origins)

    def present_families(self, families: Sequence[str], version: int) -> dict[str, str]:
        """Lead from the names that some families had in a version to their present ones."""
        return dict(zip(families, self._followed_labels(families, "family", version), strict=True))

    @cached_property
    def derived_traits(self) -> list[DerivedTrait]:
        """The derived traits, with formulas over the present names and units of their inputs."""
        return present_derived_traits(self)

    @property
    def derived(self) -> dict[str, str]:
        """The formula of each derived trait."""
        return {trait.name: trait.formula for trait in self.derived_traits}

    @cached_property
    def left_out_trials(self) -> tuple[LeftOutTrial, ...]:
        """The trials that are left out, under their present names, in the order in which the user said so."""
        return still_left_out(self)

    @cached_property
    def checks(self) -> tuple[str, ...]:
        """The lines that the user has named as checks, in the order of their names."""
        is_check = {
            self.line_name(line): fact.are_checks for fact, _ in self._of_kind(NamedChecks) for line in fact.lines
        }
        return tuple(sorted(line for line in is_check if is_check[line]))

    @cached_property
    def statuses(self) -> dict[str, StatedStatus]:
        """The status of each line that the user has marked as kept or dropped, in a meeting or outside one.

        A meeting's drop lapses once the line gets a new plot in a later year.
        """
        latest: dict[str, StatedStatus | None] = {}
        for statement in self.statements:
            if isinstance(statement.fact, LineStatus | Meeting):
                latest |= {self.line_name(line): status for line, status in statement.fact.statuses.items()}
            if isinstance(statement.fact, Meeting):
                latest |= dict.fromkeys(self._planted_after_drop(statement.fact, statement.version))
        return {line: status for line, status in latest.items() if status}

    def _planted_after_drop(self, meeting: Meeting, version: int) -> set[str]:
        """Name the lines that a meeting dropped in a version, but that have since got plots in a later year."""
        if meeting.season is None or self.version == version:
            return set()
        dropped = {self.line_name(line) for line, status in meeting.statuses.items() if status == DROPPED_STATUS}
        now = self.snapshot_of(self.version)
        plots = now.plots.labels[~now.ids["plot_id"].isin(self.snapshot_of(version).ids["plot_id"])]
        return dropped.intersection(plots.loc[plots["year"] > meeting.season, "line"])

    def statuses_of(self, lines: Iterable[str]) -> dict[str, StatedStatus]:
        """Give the stated statuses of those of the lines that have one. They may be named as in any version."""
        if not self.statuses:
            return {}
        return {line: self.statuses[name] for line in lines if (name := self.line_name(line)) in self.statuses}

    @cached_property
    def trial_sets(self) -> dict[str, TrialSet]:
        """The named sets of trials, by name, without those that were removed."""
        latest = {fact.name: fact for fact, _ in self._of_kind(TrialSet)}
        return {name: self.trial_set_now(fact) for name, fact in latest.items() if not fact.is_empty}

    def trial_set_now(self, earlier: TrialSet) -> TrialSet:
        """Give a set as it was last defined, even if it was removed since, under its trials' present names."""
        definitions = [
            (fact, version)
            for fact, version in self._of_kind(TrialSet)
            if fact.name == earlier.name and not fact.is_empty
        ]
        if not definitions:
            return earlier
        fact, version = definitions[-1]
        if version == self.version:
            return fact
        then = self.snapshot_of(version)
        now = self.snapshot_of(self.version)
        trial_ids = then.trials.index[then.trials.isin(fact.trials)]
        # A trial whose file is away is left out for now, since another trial may have its name.
        trials = now.trials.reindex(trial_ids).dropna()
        locations = self._present_labels(fact.locations, "location", version)
        return replace(fact, trials=tuple(trials), locations=locations)

    def _present_labels(self, names: Sequence[str], label: str, version: int) -> tuple[str, ...]:
        """Give the present names of some locations or families of a version, each once."""
        return tuple(dict.fromkeys(self._followed_labels(names, label, version)))

    def _followed_labels(self, names: Sequence[str], label: str, version: int) -> Sequence[str]:
        """Follow the names of locations or families from one version through every later one."""
        for earlier in range(version, self.version):
            present = set(self.snapshot_of(earlier + 1).plots.labels[label])
            if not present.issuperset(names):
                renamed = renamed_labels(self.snapshot_of(earlier), self.snapshot_of(earlier + 1), label)
                names = [renamed.get(name, name) for name in names]
        return names

    def family_names(self, data: DataSpec, families: tuple[str, ...] | None) -> tuple[str, ...] | None:
        """Give the present names of some families of earlier data. None stands for all, and stays None."""
        if families is None:
            return None
        return self._present_labels(families, "family", self.version_of(data))

    def version_of(self, data: DataSpec) -> int:
        """Find the latest version that has these data's phenotypes. It is the present one if none has."""
        numbers = range(len(self.files_by_version), 0, -1)
        matching = (number for number in numbers if self.files_by_version[number - 1].phenotypes == data.phenotypes)
        return next(matching, self.version)

    def target(self, trait: str) -> Target | None:
        """Say what is wanted of a trait. None if the user has not said."""
        stated = self._about(trait, TraitDirection)
        if not stated:
            return None
        fact, version = stated[-1]
        if fact.optimum is None:
            return Target(fact.direction)
        factor = self.unit_factor_from(version, fact.trait)
        return Target(fact.direction, float(f"{fact.optimum * factor:.12g}"))

    def unit_factor_since(self, data: DataSpec, trait: str) -> float:
        """Give the factor by which a trait of some earlier data has since been converted. It is 1 if it has not."""
        return self.unit_factor_from(self.version_of(data), trait)

    def unit_factor_from(self, version: int, trait: str) -> float:
        """Give the factor by which a trait of an earlier version has since been converted. It is 1 if it has not."""
        if version == self.version:
            return 1.0
        return unit_factor(self.snapshot_of(version), self.snapshot_of(self.version), trait)

    def unit(self, heading: str) -> str:
        """Give the unit of the trait that has or had this heading, or "" if that is unknown.

        A stated unit lapses when the trait's values are converted, and yields to one that a new heading names.
        """
        for fact, version in reversed(self._about(self.trait_name(heading), TraitUnit)):
            is_former_heading = heading != self.trait_name(heading)
            if fact.trait == heading and is_former_heading:
                return fact.unit
            is_overruled = fact.trait != heading and bool(unit_in_heading(heading))
            if not is_former_heading and not is_overruled and self.unit_factor_from(version, fact.trait) == 1:
                return fact.unit
        files = self.files_by_version[self.version - 1].phenotypes if self.files_by_version else ()
        from_source = (entry.options.units[heading] for entry in files if heading in entry.options.units)
        return next(from_source, unit_in_heading(heading))

    def described(self, trait: Trait) -> Trait:
        """Add what the user has said to a trait as the files describe it."""
        return replace(trait, unit=self.unit(trait.name), target=self.target(trait.name))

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
            plot_ids -= snapshot.plot_ids(fact.restored)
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
